"""Lexical cohesion across each gap, in time and memory linear in the length of the program.

A band holds a value for each sentence `b` and each `d` below its width: first for the pair of sentences `b - d`
and `b`, and once summed for all pairs from the one to the other.
"""

import numpy as np

from storyseg.arrays import Floats, Ints, compiled

BAND_SECONDS, MAX_BAND = 240, 128
# Seconds before and after the gap. A window holds one sentence at least.
WINDOWS = np.array(
    [(0, 0), (8, 8), (20, 20), (45, 45), (110, 110), (30, 0), (0, 30), (45, 8), (8, 45), (100, 20), (20, 100)]
)
LINK_SECONDS = np.array([3.0, 15.0, 45.0, 150.0, np.inf])
MIN_WEIGHT = 0.5
MAX_REPEATS = 6  # earlier uses of a word that are paired with each use
_SLOTS = 1 << 15


def band_width(clock: Floats) -> int:
    size = len(clock) - 1
    return int(min(size, MAX_BAND, 8 + BAND_SECONDS * size / max(1, clock[-1])))


@compiled
def pair_words(ids: Ints, weights: Floats, bounds: Ints, clock: Floats, products: Floats, links: Floats) -> None:
    """Pair each word with its earlier uses.

    `products` gains tf-idf dot products. `links` gains the weight of each link to the nearest use, by its length:
    at the sentence where it ends, at the one where it starts, and at the gaps that it crosses.
    """
    latest = np.full(_SLOTS, -1, np.int32)
    previous, sentences = np.empty(len(ids), np.int32), np.empty(len(ids), np.int32)
    totals = np.empty(len(products), np.float32)
    width, reaches = products.shape[1], len(LINK_SECONDS)
    for sentence in range(len(products)):
        total = np.float32(0)
        for word in range(bounds[sentence], bounds[sentence + 1]):
            weight = weights[word]
            if weight < MIN_WEIGHT:
                continue
            slot = ids[word] & _SLOTS - 1
            earlier = latest[slot] if latest[slot] >= 0 and ids[latest[slot]] == ids[word] else -1
            latest[slot], previous[word], sentences[word] = word, earlier, sentence
            products[sentence, 0] += weight * weight
            total += weight
            if earlier >= 0 and sentences[earlier] < sentence:
                seconds, reach = clock[sentence] - clock[sentences[earlier] + 1], 0
                while seconds > LINK_SECONDS[reach]:
                    reach += 1
                links[sentence, reach] += weight
                links[sentences[earlier], reaches + reach] += weight
            repeat = 1
            while earlier >= 0 and repeat <= MAX_REPEATS and sentence - sentences[earlier] < width:
                products[sentence, sentence - sentences[earlier]] += weight * weight / repeat
                earlier, repeat = previous[earlier], repeat + 1
        totals[sentence] = total
    crossing = np.zeros(reaches, np.float32)
    for sentence in range(len(products)):
        for reach in range(reaches):
            ending, starting = links[sentence, reach], links[sentence, reaches + reach]
            links[sentence, reach] = np.sqrt(ending / (totals[sentence] + 5))
            links[sentence, reaches + reach] = np.sqrt(starting / (totals[sentence] + 5))
            links[sentence, 2 * reaches + reach] = np.log1p(max(0, crossing[reach]) / 5) / 4
            crossing[reach] += starting - ending


@compiled
def pair_vectors(vectors: Floats, products: Floats) -> None:
    for sentence in range(len(products)):
        own = vectors[sentence]
        for distance in range(min(sentence + 1, products.shape[1])):
            other, total = vectors[sentence - distance], np.float32(0)
            for dimension in range(len(own)):
                total += own[dimension] * other[dimension]
            products[sentence, distance] = 2 * total if distance else total


@compiled
def window_cosines(blocks: Floats, clock: Floats, cosines: Floats) -> None:
    """The cosine between each pair of windows. `blocks` comes as a band of products, and is summed in place."""
    for sentence in range(len(blocks)):
        total = np.float32(0)
        for distance in range(min(sentence + 1, blocks.shape[1])):
            total += blocks[sentence, distance]
            blocks[sentence, distance] = total + blocks[sentence - 1, distance - 1] if distance else total
    size, width = blocks.shape
    most = width // 2 if width < size else size  # sentences in a window
    for window in range(len(WINDOWS)):
        start = end = 0
        for gap in range(1, size):
            # A window takes the sentences whose middles it reaches.
            start, end = max(start, gap - most), max(end, gap)
            while start < gap - 1 and clock[start] + clock[start + 1] < 2 * (clock[gap] - WINDOWS[window, 0]):
                start += 1
            while end + 1 < min(size, gap + most) and clock[end + 1] + clock[end + 2] < 2 * (
                clock[gap] + WINDOWS[window, 1]
            ):
                end += 1
            before, after = blocks[gap - 1, gap - 1 - start], blocks[end, end - gap]
            across = blocks[end, end - start] - before - after
            cosines[gap, window] = across / (2 * np.sqrt(max(before * after, 0)) + 1)
