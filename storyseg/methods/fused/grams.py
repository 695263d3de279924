"""Hashed n-grams of a program's units, exact and by sound or stem."""

from typing import NamedTuple

import numpy as np

from storyseg.analysis.document import Document
from storyseg.arrays import Floats, Ints, compiled

EXACT_1, EXACT_2, LOOSE_2, LOOSE_3 = range(4)
ORDERS = np.array([1, 2, 2, 3])


class Grams(NamedTuple):
    """Each hash is that of the n-gram that ends at a unit."""

    buckets: Ints  # of 16 bits: a row for each kind above
    words: Ints  # loose n-grams that are about a word long
    shingles: Ints  # of eight units
    bounds: Ints  # each sentence's first unit, followed by the total
    clock: Floats  # the nominal time of each gap, followed by the total


def find_grams(document: Document) -> Grams:
    transcript = document.transcript
    units, language = transcript.units, transcript.language
    hashes = _hash_grams(units.ids, language.loose_ids(transcript.codes, units), language.units_per_word == 2)
    return Grams(*hashes, document.unit_bounds, transcript.unit_clock.take(document.unit_bounds))


@compiled
def _hash_grams(exact: Ints, loose: Ints, words_are_pairs: bool) -> tuple[Ints, Ints, Ints]:
    buckets = np.empty((len(ORDERS), len(exact)), np.uint16)
    words, shingles = np.empty(len(exact), np.int32), np.empty(len(exact), np.int32)
    mixer, mask = 0x2545F4914F6CDD1D, 0x7FFFFFFF
    exact_1 = loose_1 = loose_2 = shingle = 0
    for at in range(len(exact)):
        exact_2 = (exact_1 * 3 + exact[at]) * mixer
        loose_3 = (loose_2 * 5 + loose[at]) * mixer
        loose_2 = (loose_1 * 7 + loose[at]) * mixer
        exact_1, loose_1 = exact[at] * mixer, (loose[at] + 1) * mixer
        shingle = shingle << 8 ^ loose_1 >> 32 & 0xFFFF  # a unit has been shifted out after eight more
        buckets[EXACT_1, at], buckets[EXACT_2, at] = exact_1 >> 32, exact_2 >> 32
        buckets[LOOSE_2, at], buckets[LOOSE_3, at] = loose_2 >> 32, loose_3 >> 32
        words[at] = (loose_2 if words_are_pairs else loose_1) >> 32 & mask
        shingles[at] = (shingle ^ shingle >> 31) * mixer >> 32 & mask
    return buckets, words, shingles
