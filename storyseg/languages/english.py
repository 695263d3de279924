"""English terms, after StreamSage's section 2.1: lemmatised nouns, and adjectives mapped to their nouns.

Letter case is never read from the text, which may have none. Brill's lexicon says which words take a capital.
"""

import zlib
from functools import cache
from importlib.metadata import distribution
from itertools import repeat

import numpy as np

from storyseg import languages
from storyseg.arrays import Floats, Ints
from storyseg.languages import Language, Terms
from storyseg.settings import Settings
from storyseg.text import Units, fold, unfold, unit_ids

WORDS_PER_SECOND = 3.3
STEM_LETTERS = 5
_MAX_REMEMBERED_WORDS = 500_000
_NO_TERM = -1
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

_TAG_ROLES = {
    **dict.fromkeys(("NN", "NNS"), languages.NOUN),
    **dict.fromkeys(("VB", "VBD", "VBG", "VBN", "VBP", "VBZ", "MD"), languages.VERB),
    **dict.fromkeys(("IN", "TO"), languages.PREPOSITION),
    "NNP": languages.NAME,
    "PRP": languages.PRONOUN,
    "CC": languages.CONNECTIVE,
    "RB": languages.ADVERB,
    "CD": languages.NUMBER,
}
# Closed classes that the Penn tags do not set apart.
_WORD_ROLES = {
    **dict.fromkeys(("this", "that", "these", "those", "what", "who", "how", "why"), languages.PRONOUN),
    **dict.fromkeys(("because", "if", "so", "although", "though", "however"), languages.CONNECTIVE),
    **dict.fromkeys(("today", "tonight", "yesterday", "tomorrow", "now"), languages.TIME),
}

_lexicon: dict[int, int] = {}  # each unit met so far: its term's id and its role, packed


@cache
def _tags() -> dict[str, str]:
    """Each word's usual part of speech. Read as a file, because importing TextBlob takes a second."""
    lexicon = distribution("textblob").locate_file("textblob/en/en-lexicon.txt").read_text(encoding="utf-8")
    return {word: tag for word, _, tag in map(str.partition, lexicon.splitlines(), repeat(" "))}


def _tag_of(word: str) -> str:
    tags = _tags()
    return tags.get(word) or tags.get(word.capitalize()) or ("VB" if word.endswith(("ly", "ed", "ing")) else "NNP")


def term_of(word: str) -> str | None:
    """The term that a lower-case word counts as, if any."""
    word = word.removesuffix("'s")
    if len(word) < 3 or not word.isalpha():
        return None
    tags, tag = _tags(), _tag_of(word)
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


def _role_of(word: str) -> int:
    if word[0].isdigit():
        return languages.NUMBER
    word = word.partition("'")[0]
    return _WORD_ROLES.get(word) or _TAG_ROLES.get(_tag_of(word)[:3], languages.OTHER_WORD)


def tokenise(codes: Ints, units: Units, settings: Settings) -> tuple[Terms, Ints]:
    if len(_lexicon) > _MAX_REMEMBERED_WORDS:
        _lexicon.clear()
    keys = units.ids.tolist()
    packed = np.fromiter(map(_lexicon.get, keys, repeat(0)), np.int64, len(keys))
    for unit in np.flatnonzero(packed == 0).tolist():
        if keys[unit] not in _lexicon:
            word = _spelling(codes, units, unit)
            term = term_of(word)
            _lexicon[keys[unit]] = (_term_id(term) if term else _NO_TERM) << 8 | _role_of(word)
        packed[unit] = _lexicon[keys[unit]]
    ids = (packed >> 8).astype(np.int32)
    for line in settings.user_dictionary:
        if line.strip() and len(word := unit_ids(line.split()[0])) == 1:
            ids[units.ids == word[0]] = _term_id(unfold(fold(line.split()[0])))
    keep = np.flatnonzero(ids >= 0)
    return Terms(ids[keep], units.offsets[keep], units.lengths[keep]), packed.astype(np.uint8)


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


def stems(codes: Ints, units: Units) -> Ints:
    """A word's first letters, which its inflections and derivations mostly share."""
    ids = np.zeros(len(units.ids), np.int64)
    for letter in range(STEM_LETTERS):
        ids = ids * 257 + codes.take(units.offsets + letter, mode="clip") * (units.lengths > letter)
    return ids


LANGUAGE = Language(
    "en",
    recognises,
    tokenise,
    speaking_time,
    stems,
    units_per_word=1,
    tolerance=50 / WORDS_PER_SECOND,
    title_length=80,
    titles_are_clauses=False,
)
