"""English terms, after StreamSage's section 2.1: lemmatised nouns, and adjectives mapped to their nouns.

Letter case is never read from the text, which may have none. Brill's lexicon says which words take a capital.
"""

import zlib
from functools import cache
from importlib.metadata import distribution
from itertools import repeat

import numpy as np

from storyseg.arrays import Floats, Ints
from storyseg.languages import Language, Terms
from storyseg.settings import Settings
from storyseg.text import Units, fold, unfold, unit_ids

WORDS_PER_SECOND = 3.3
_MAX_REMEMBERED_WORDS = 500_000
_NO_TERM, _UNSEEN = -1, -2
_FUNCTION_WORDS = "the and that this with have you they from are it"  # none is common in a neighbouring language
# An adjective's ending, and the endings that its noun may have instead.
_DERIVATIONS = (
    ("ical", ("y", "ics", "ic", "")),
    ("ic", ("", "y", "e", "a")),
    ("ial", ("y", "e", "")),
    ("al", ("", "e")),
    ("ian", ("ia", "", "e", "y", "a")),
    ("an", ("a", "o", "e", "any")),
    ("ese", ("", "a", "on")),
    ("ish", ("ain", "ey", "en", "land", "eland", "tland")),
    ("i", ("", "ia")),
)

_term_of_unit: dict[int, int] = {}


@cache
def _tags() -> dict[str, str]:
    """Each word's usual part of speech. Read as a file, because importing TextBlob takes a second."""
    lexicon = distribution("textblob").locate_file("textblob/en/en-lexicon.txt").read_text(encoding="utf-8")
    return {word: tag for word, _, tag in map(str.partition, lexicon.splitlines(), repeat(" "))}


def term_of(word: str) -> str | None:
    """The term that a lower-case word counts as, if any."""
    word = word.removesuffix("'s")
    if len(word) < 3 or not word.isalpha():
        return None
    tags = _tags()
    tag = tags.get(word) or tags.get(word.capitalize()) or ("VB" if word.endswith(("ly", "ed", "ing")) else "NN")
    if tag in ("NNS", "NNPS"):
        import simplemma

        word = simplemma.lemmatize(word if word in tags else word.capitalize(), lang="en").lower()
    if tag.startswith(("NN", "JJ")) and word not in tags and tags.get(word.capitalize()) == "JJ":
        return _noun_of(word.capitalize()) or word
    if tag == "JJ":
        return _noun_of(word)
    return word if tag.startswith("NN") else None


def _noun_of(adjective: str) -> str | None:
    for ending, replacements in _DERIVATIONS:
        stem = adjective.removesuffix(ending)
        if stem != adjective and len(stem) >= (2 if adjective.istitle() else 4):
            for noun in (stem + replacement for replacement in replacements):
                if _tags().get(noun, "").startswith("NN") and len(noun) > 3:
                    return term_of(noun.lower())
    return None


def tokenise(codes: Ints, units: Units, settings: Settings) -> tuple[Terms, Ints]:
    if len(_term_of_unit) > _MAX_REMEMBERED_WORDS:
        _term_of_unit.clear()
    keys = units.ids.tolist()
    ids = np.fromiter(map(_term_of_unit.get, keys, repeat(_UNSEEN)), np.int32, len(keys))
    for unit in np.flatnonzero(ids == _UNSEEN).tolist():
        if keys[unit] not in _term_of_unit:
            term = term_of(_spelling(codes, units, unit))
            _term_of_unit[keys[unit]] = _term_id(term) if term else _NO_TERM
        ids[unit] = _term_of_unit[keys[unit]]
    for line in settings.user_dictionary:
        if line.strip() and len(word := unit_ids(line.split()[0])) == 1:
            ids[units.ids == word[0]] = _term_id(unfold(fold(line.split()[0])))
    keep = np.flatnonzero(ids >= 0)
    return Terms(ids[keep], units.offsets[keep], units.lengths[keep]), units.offsets


def _term_id(term: str) -> int:
    return zlib.crc32(term.encode()) >> 1


def _spelling(codes: Ints, units: Units, unit: int) -> str:
    return unfold(codes[units.offsets[unit] : units.offsets[unit] + units.lengths[unit]])


@cache
def _function_words() -> Ints:
    return unit_ids(_FUNCTION_WORDS)


def recognises(codes: Ints, classes: Ints, units: Units) -> bool:
    probes = np.arange(0, len(units.ids), len(units.ids) // 400 + 1)
    if (units.ids[probes, None] == _function_words()).sum() >= 0.07 * len(probes):
        return True
    words = [word for unit in probes if (word := _spelling(codes, units, unit).removesuffix("'s")).isalpha()]
    if len(words) < 8:  # too few to tell a name from a foreign word
        return all(word.isascii() for word in words)
    return sum(word in _tags() or word.capitalize() in _tags() for word in words) >= 0.75 * len(words)


def speaking_time(units: Units) -> Floats:
    return np.full(len(units.ids), 1 / WORDS_PER_SECOND)


LANGUAGE = Language(
    "en",
    recognises,
    tokenise,
    speaking_time,
    tolerance=50 / WORDS_PER_SECOND,
    title_length=80,
    titles_are_clauses=False,
)
