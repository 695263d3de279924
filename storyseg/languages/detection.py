"""Which language a text is in, and where a bilingual program changes from one to the other."""

from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from storyseg.arrays import Floats, Ints, compiled, subroutine
from storyseg.languages import chinese, english, get_language
from storyseg.languages.text import HAN, LETTER, Units, unfold, unit_ids

UNDETERMINED = "und"
SAMPLE_CHARACTERS = 3000
MIN_STRETCH_SECONDS = 30  # less is a quotation or a clip
# Stretches are told apart by what is quick to see: characters, English words, or other words.
_CHARACTERS, _ENGLISH, _OTHER_WORDS = range(3)
_FUNCTION_WORDS = "the and of to that this with have has you they from were it it's for are be by but not what at she"
_SLOTS = 1 << 12
# The seconds that a unit counts against each kind of stretch.
_CHARACTER_COSTS, _FUNCTION_WORD_COSTS, _WORD_COSTS = (0.0, 0.2, 0.2), (0.3, 0.0, 1.4), (0.3, 0.12, 0.0)


class Stretch(NamedTuple):
    """A run of utterances in one language."""

    language: str
    first: int
    end: int


def detect_language(codes: Ints, classes: Ints, units: Units) -> str:
    if not len(units.ids) or chinese.recognises(codes, classes, units.offsets):
        return "yue" if chinese.is_cantonese(codes) else "zh"
    if english.recognises(codes, units):
        return "en"
    import py3langid  # a second to load, which Mandarin and English never pay

    middle = max(0, (len(codes) - SAMPLE_CHARACTERS) // 2)
    code: str = py3langid.classify(unfold(codes[middle : middle + SAMPLE_CHARACTERS]))[0]
    return UNDETERMINED if code == "zxx" else code


def find_stretches(codes: Ints, classes: Ints, units: Units, offsets: Ints, stated: str | None) -> list[Stretch]:
    """`offsets` is where each utterance starts, followed by the text's length. A stated language names its own kind."""
    count = len(offsets) - 1
    kinds = np.zeros(count, np.uint8)
    if count == 1 or not _label_utterances(classes, units.ids, units.offsets, offsets, _function_words(), kinds):
        return [Stretch(stated or detect_language(codes, classes, units), 0, count)]

    unit_kinds = kinds.repeat(np.diff(units.offsets.searchsorted(offsets)))
    names = {_kind_of(stated): stated} if stated else {}
    for kind in set(kinds.tolist()) - set(names):
        own = np.flatnonzero(kinds.repeat(np.diff(offsets)) == kind)
        ids, starts, lengths = (column[unit_kinds == kind] for column in units)
        names[kind] = detect_language(codes[own], classes[own], Units(ids, own.searchsorted(starts), lengths))
    languages = np.array([names[kind] for kind in kinds.tolist()])
    edges = [0, *(1 + np.flatnonzero(languages[1:] != languages[:-1])).tolist(), count]
    return [Stretch(str(languages[first]), first, end) for first, end in pairwise(edges)]


def _kind_of(code: str) -> int:
    if get_language(code).units_per_word > 1:
        return _CHARACTERS
    return _ENGLISH if code == "en" else _OTHER_WORDS


@cache
def _function_words() -> Ints:
    table, ids = np.full(_SLOTS, -1, np.int64), unit_ids(_FUNCTION_WORDS)
    table[ids % _SLOTS] = ids
    return table


@compiled
def _label_utterances(classes: Ints, ids: Ints, starts: Ints, offsets: Ints, function_words: Ints, kinds: Ints) -> int:
    """Writes the cheapest kind for each utterance, by Viterbi's algorithm, and returns the number of changes.

    A change costs half of the shortest stretch.
    """
    totals, stayed, unit = np.zeros(3), np.empty((len(kinds), 3), np.bool_), 0
    for utterance in range(len(kinds)):
        characters = known = words = 0
        while unit < len(ids) and starts[unit] < offsets[utterance + 1]:
            kind, common = classes[starts[unit]], function_words[ids[unit] & _SLOTS - 1] == ids[unit]
            characters, known = characters + (kind == HAN), known + common
            words, unit = words + ((kind == LETTER) > common), unit + 1
        kinds[utterance] = _cheapest(totals)  # for now, the kind that a change here would come from
        changed = totals[kinds[utterance]] + MIN_STRETCH_SECONDS / 2
        for kind in range(3):
            stayed[utterance, kind] = totals[kind] < changed
            cost = characters * _CHARACTER_COSTS[kind] + known * _FUNCTION_WORD_COSTS[kind] + words * _WORD_COSTS[kind]
            totals[kind] = min(totals[kind], changed) + cost
    current, changes = _cheapest(totals), 0
    for utterance in range(len(kinds) - 1, -1, -1):
        earlier = current if stayed[utterance, current] else int(kinds[utterance])
        kinds[utterance], current, changes = current, earlier, changes + (utterance > 0 and earlier != current)
    return changes


@subroutine
def _cheapest(totals: Floats) -> int:
    best = int(totals[1] < totals[0])
    return 2 if totals[2] < totals[best] else best
