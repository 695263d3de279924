"""How alike the whole segments on either side of a candidate boundary are.

The network sees a minute or two around a gap, where a clip or a handover looks like a new story. The segments that a
cut would make show whether the topic goes on.
"""

from typing import NamedTuple

import numpy as np

from storyseg.arrays import Floats, Ints, compiled, subroutine
from storyseg.methods.fused.cohesion import MIN_WEIGHT

MAX_SECONDS = 300  # of a segment that are read
_SLOTS = 1 << 14


class Words(NamedTuple):
    """A program's words, one for each unit."""

    ids: Ints  # the low bits are enough
    weights: Floats
    bounds: Ints  # each sentence's first unit, followed by the total


@compiled
def compare_sides(gaps: Ints, chances: Floats, times: Floats, words: Words) -> tuple[Floats, Floats]:
    """For each candidate, the cosine between its two sides and the seconds of the shorter one.

    Only the order of the `chances` matters.
    """
    edges, cosines, shorter = np.empty((len(gaps), 2), np.int64), np.empty(len(gaps)), np.empty(len(gaps))
    _find_sides(gaps, chances, times, edges, shorter)
    _cosines(words.ids, words.weights, words.bounds, gaps, edges, cosines)
    return cosines, shorter


@subroutine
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


@subroutine
def _cosines(words: Ints, weights: Floats, bounds: Ints, gaps: Ints, edges: Ints, cosines: Floats) -> None:
    """Between the words on either side of each gap, with the square roots of their counts."""
    counts = np.zeros(_SLOTS, np.uint32)  # those before the gap in the low half, and those after it in the high
    for index in range(len(gaps)):
        first, middle, last = bounds[edges[index, 0]], bounds[gaps[index]], bounds[edges[index, 1]]
        earlier, later = words[first:middle], words[middle:last]
        for word in earlier:
            counts[word & _SLOTS - 1] += 1
        for word in later:
            counts[word & _SLOTS - 1] += 1 << 16
        own, across = weights[first:middle], np.float32(0)
        for word in range(len(earlier)):
            both = counts[earlier[word] & _SLOTS - 1]
            across += _square(own[word]) * np.sqrt(np.float32(both >> 16) / np.float32(max(1, both & 0xFFFF)))
        for word in words[first:last]:
            counts[word & _SLOTS - 1] = 0
        cosines[index] = across / np.sqrt(_squared_length(own) * _squared_length(weights[middle:last]))


@subroutine
def _square(weight: np.float32) -> np.float32:
    return weight * weight * np.float32(weight >= MIN_WEIGHT)


@subroutine
def _squared_length(weights: Floats) -> np.float32:
    total = np.float32(1e-3)
    for word in range(len(weights)):
        total += _square(weights[word])
    return total
