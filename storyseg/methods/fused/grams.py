"""Hashed n-grams of a program's units, exact and by sound or stem."""

from typing import NamedTuple

import numpy as np

from storyseg.analysis.document import Document
from storyseg.arrays import Floats, Ints, compiled

EXACT_1, EXACT_2, LOOSE_2, LOOSE_3, LOOSE_1, SHINGLE = range(6)
ORDERS = np.array([1, 2, 2, 3, 1, 8])


class Grams(NamedTuple):
    ids: Ints  # a row for each kind above: the hash of the n-gram that ends at each unit
    words: Ints  # the row whose n-grams are about a word long
    bounds: Ints  # each sentence's first unit, followed by the total
    clock: Floats  # the nominal time of each gap, followed by the total


def find_grams(document: Document) -> Grams:
    transcript = document.transcript
    units, language = transcript.units, transcript.language
    ids = np.empty((len(ORDERS), len(units.ids)), np.int32)
    _hash_grams(units.ids, language.loose_ids(transcript.codes, units), ids)
    words = ids[LOOSE_2 if language.units_per_word == 2 else LOOSE_1]
    return Grams(ids, words, document.unit_bounds, transcript.unit_clock[document.unit_bounds])


@compiled
def _hash_grams(exact: Ints, loose: Ints, ids: Ints) -> None:
    mixer, mask = 0x2545F4914F6CDD1D, 0x7FFFFFFF
    exact_1 = loose_1 = loose_2 = shingle = 0
    for at in range(len(exact)):
        exact_2 = (exact_1 * 3 + exact[at]) * mixer
        loose_3 = (loose_2 * 5 + loose[at]) * mixer
        loose_2 = (loose_1 * 7 + loose[at]) * mixer
        exact_1, loose_1 = exact[at] * mixer, (loose[at] + 1) * mixer
        shingle = shingle << 8 ^ loose_1 >> 32 & 0xFFFF  # a unit has been shifted out after eight more
        ids[EXACT_1, at], ids[EXACT_2, at] = exact_1 >> 32 & mask, exact_2 >> 32 & mask
        ids[LOOSE_1, at], ids[LOOSE_2, at] = loose_1 >> 32 & mask, loose_2 >> 32 & mask
        ids[LOOSE_3, at], ids[SHINGLE, at] = loose_3 >> 32 & mask, (shingle ^ shingle >> 31) * mixer >> 32 & mask
