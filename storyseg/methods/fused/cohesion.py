"""Lexical cohesion across each gap, in time and memory linear in the length of the program.

A band holds a value for each `d` below its width and each sentence `b`: first for the pair of sentences `b - d`
and `b`, and once summed for all pairs from the one to the other. It has a row for each `d`, so that a loop can take
many sentences at once.
"""

import numpy as np

from storyseg.arrays import Floats, Ints, subroutine

BAND_SECONDS, MAX_BAND = 240, 128
# Seconds before and after the gap. A window holds one sentence at least.
WINDOWS = np.array(
    [(0, 0), (8, 8), (20, 20), (45, 45), (110, 110), (30, 0), (0, 30), (45, 8), (8, 45), (100, 20), (20, 100)]
)
_REACHES = np.unique(WINDOWS)
_BACK, _AHEAD = _REACHES.searchsorted(WINDOWS.T).copy()
LINK_SECONDS = np.array([3.0, 15.0, 45.0, 150.0, np.inf])
MIN_WEIGHT = 0.5
MAX_REPEATS = 6  # earlier uses of a word that are paired with each use
_SLOTS = 1 << 15
_AXES = 8  # of the vectors, that are multiplied in one pass


@subroutine
def band_width(clock: Floats) -> int:
    size = len(clock) - 1
    return int(min(size, MAX_BAND, 8 + BAND_SECONDS * size / max(1, clock[-1])))


@subroutine
def pair_words(ids: Ints, weights: Floats, bounds: Ints, clock: Floats, products: Floats, links: Floats) -> None:
    """Pair each word with its earlier uses.

    `products` gains tf-idf dot products. `links` gains the weight of each link to the nearest use, by its length:
    at the sentence where it ends, at the one where it starts, and at the gaps that it crosses.
    """
    (width, size), reaches = products.shape, len(LINK_SECONDS)
    # Whether a word counts, and whether it came before, cannot be foreseen. So both lists are made without branches.
    kept, sentences, count = np.empty(len(ids) + 2, np.uint32), np.empty(len(ids) + 2, np.int32), np.uint32(1)
    totals = np.empty(size, np.float32)
    for sentence in range(size):
        total = square = np.float32(0)
        for word in range(np.uint32(bounds[sentence]), np.uint32(bounds[sentence + 1])):
            counts = weights[word] >= MIN_WEIGHT
            weight = weights[word] * np.float32(counts)
            kept[count], sentences[count], count = word, sentence, np.uint32(count + counts)
            total, square = total + weight, square + weight * weight
        totals[sentence], products[0, sentence] = total, square
    kept[0], sentences[0] = 0, -width  # stands for no earlier use
    latest, previous = np.zeros(_SLOTS, np.uint32), np.zeros(count, np.uint32)
    repeated, repeats = np.empty(count, np.uint32), np.uint32(0)
    for use in range(np.uint32(1), count):
        own = ids[kept[use]]
        earlier, latest[own & _SLOTS - 1] = latest[own & _SLOTS - 1], use
        previous[use] = earlier * (ids[kept[earlier]] == own)
        repeated[repeats], repeats = use, np.uint32(repeats + (previous[use] > 0))
    for use in repeated[:repeats]:
        weight, sentence, earlier = weights[kept[use]], sentences[use], previous[use]
        source, reach = np.uint32(sentences[earlier]), 0
        for limit in range(reaches - 1):
            reach += clock[sentence] - clock[source + 1] > LINK_SECONDS[limit]
        links[sentence, reach] += weight * np.float32(source < sentence)
        links[source, reaches + reach] += weight * np.float32(source < sentence)
        for repeat in range(1, MAX_REPEATS + 1):
            distance = sentences[use] - sentences[earlier]
            if distance >= width:
                break
            products[np.uint32(distance), sentence] += weight * weight * np.float32(1 / repeat)
            earlier = previous[earlier]
    crossing = np.zeros(reaches, np.float32)
    for sentence in range(size):
        scale = np.float32(1 / (totals[sentence] + 5))
        for reach in range(reaches):
            ending, starting = links[sentence, reach], links[sentence, reaches + reach]
            links[sentence, reach] = np.sqrt(ending * scale)
            links[sentence, reaches + reach] = np.sqrt(starting * scale)
            links[sentence, 2 * reaches + reach] = np.log(np.float32(1 + max(0, crossing[reach]) / 5)) / 4
            crossing[reach] += starting - ending


@subroutine
def pair_vectors(vectors: Floats, products: Floats) -> None:
    """`products` gains dot products. The vectors' length is a multiple of `_AXES`."""
    size, axes = len(vectors), np.empty((_AXES, len(vectors)), np.float32)
    for first in range(0, vectors.shape[1], _AXES):
        for sentence in range(size):
            for axis in range(_AXES):
                axes[axis, sentence] = vectors[sentence, np.uint64(first + axis)]
        for distance in range(len(products)):
            row, both_ways = products[distance, distance:], np.float32(2 if distance else 1)
            for earlier in range(len(row)):
                total = np.float32(0)
                for axis in range(_AXES):
                    total += axes[axis, earlier] * axes[axis, np.uint64(earlier + distance)]
                row[earlier] += both_ways * total


@subroutine
def find_windows(clock: Floats, width: int) -> Ints:
    """By side, reach and gap, how many sentences a window takes: those whose middles it reaches."""
    size = len(clock) - 1
    most = width // 2 if width < size else size
    middles, taken = (clock[:-1] + clock[1:]) / 2, np.zeros((2, len(_REACHES), size), np.uint8)
    for reach in range(len(_REACHES)):
        before, after = taken[0, reach], taken[1, reach]
        before[1:], after[1:] = 1, 1
        for distance in range(2, most + 1):  # by distance, so that many gaps are compared at once
            earlier, later, found = middles[: size - distance], middles[distance:], 0
            ends, starts, back, ahead = clock[distance:], clock[1:], before[distance:], after[1:]
            for at in range(size - distance):
                reached = earlier[at] >= ends[at] - _REACHES[reach], later[at] < starts[at] + _REACHES[reach]
                back[at] += reached[0]
                ahead[at] += reached[1]
                found |= reached[0] | reached[1]
            if not found:
                break
    return taken


@subroutine
def window_cosines(blocks: Floats, windows: Ints) -> Floats:
    """The cosine between each pair of windows. `blocks` comes as a band of products, and is summed in place."""
    size, totals = blocks.shape[1], blocks[0].copy()
    for distance in range(1, len(blocks)):
        row, nearer, own = blocks[distance, distance:], blocks[distance - 1, distance - 1 :], totals[distance:]
        for at in range(len(row)):
            own[at] += row[at]
            row[at] = own[at] + nearer[at]
    cosines, squares = np.zeros((size, len(WINDOWS)), np.float32), np.zeros((size, len(WINDOWS)), np.float32)
    for window in range(len(WINDOWS)):
        backs, aheads = windows[0, _BACK[window]], windows[1, _AHEAD[window]]
        for gap in range(1, size):
            back, ahead = backs[gap], aheads[gap]
            end = np.uint32(gap + ahead - 1)
            before, after = blocks[np.uint32(back - 1), np.uint32(gap - 1)], blocks[np.uint32(ahead - 1), end]
            cosines[gap, window] = blocks[np.uint32(back + ahead - 1), end] - before - after
            squares[gap, window] = before * after
    across, products = cosines.ravel(), squares.ravel()
    for at in range(len(across)):
        across[at] /= np.float32(2) * np.sqrt(np.maximum(products[at], np.float32(0))) + np.float32(1)
    return cosines
