"""How alike the whole segments on either side of a candidate boundary are.

The network sees a minute or two around a gap, where a clip or a handover looks like a new story. The segments that a
cut would make show whether the topic goes on.
"""

from typing import NamedTuple

import numpy as np

from storyseg.arrays import Floats, Ints, compiled
from storyseg.methods.fused.cohesion import MIN_WEIGHT

MAX_SECONDS = 300  # of a segment that are read
_SLOTS = 1 << 14


class Words(NamedTuple):
    """A program's words, one for each unit."""

    ids: Ints  # the low bits are enough
    weights: Floats
    bounds: Ints  # each sentence's first unit, followed by the total


def compare_sides(gaps: Ints, chances: Floats, times: Floats, words: Words) -> tuple[Floats, Floats]:
    """For each candidate, the cosine between its two sides and the seconds of the shorter one."""
    edges, (cosines, shorter) = np.empty((len(gaps), 2), np.int64), np.empty((2, len(gaps)))
    _find_sides(gaps, chances.astype(np.float64, copy=False), times, edges, shorter)
    _cosines(*words, gaps, edges, cosines)
    return cosines, shorter


@compiled
def _find_sides(gaps: Ints, chances: Floats, times: Floats, edges: Ints, shorter: Floats) -> None:
    """A side runs to the nearest likelier candidate, so no threshold comes into it."""
    for index in range(len(gaps)):
        gap = gaps[index]
        for side in range(2):
            step = 2 * side - 1
            edge, other = max(0, gap + step), index + step
            while 0 < edge < len(times) - 1 and abs(times[edge] - times[gap]) < MAX_SECONDS:
                if 0 <= other < len(gaps) and gaps[other] == edge:
                    if chances[other] >= chances[index]:
                        break
                    other += step
                edge += step
            edges[index, side] = edge
        shorter[index] = min(times[gap] - times[edges[index, 0]], times[edges[index, 1]] - times[gap])


@compiled
def _cosines(words: Ints, weights: Floats, bounds: Ints, gaps: Ints, edges: Ints, cosines: Floats) -> None:
    """Between the words on either side of each gap, with the square roots of their counts."""
    counts = np.zeros((_SLOTS, 2), np.float32)
    for index in range(len(gaps)):
        first, middle, last = bounds[edges[index, 0]], bounds[gaps[index]], bounds[edges[index, 1]]
        before = after = np.float32(1e-3)
        across = np.float32(0)
        for word in range(middle, last):
            counts[words[word] & _SLOTS - 1, 1] += 1
            after += weights[word] * weights[word] * (weights[word] >= MIN_WEIGHT)
        for word in range(first, middle):
            counts[words[word] & _SLOTS - 1, 0] += 1
        for word in range(first, middle):
            slot = words[word] & _SLOTS - 1
            square = weights[word] * weights[word] * (weights[word] >= MIN_WEIGHT)
            before += square
            across += square * np.sqrt(counts[slot, 1] / counts[slot, 0])
        for word in range(first, last):
            counts[words[word] & _SLOTS - 1, 0] = counts[words[word] & _SLOTS - 1, 1] = 0
        cosines[index] = across / np.sqrt(before * after)
