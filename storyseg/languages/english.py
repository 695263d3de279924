"""English terms, after StreamSage's section 2.1: lemmatised nouns, and adjectives mapped to their nouns.

Letter case is never read from the text, which may have none. Brill's lexicon says which words take a capital.
"""

import re
import zlib
from functools import cache
from itertools import repeat

import numpy as np

from storyseg import languages
from storyseg.arrays import Floats, Ints, compiled
from storyseg.languages import Language, Terms
from storyseg.languages.derived import Tables, kept_on_disk
from storyseg.languages.lexicon import Lexicon, read_entries, read_package_data
from storyseg.languages.text import Units, classify, find_units, fold, unfold, unit_ids
from storyseg.settings import Settings

WORDS_PER_SECOND = 3.3
STEM_LETTERS = 5
_NO_TERM = -1
_FUNCTION_WORDS = "the and that this with have you they from were it"  # none is common in a neighbouring language
# An adjective's ending, and the endings that its noun may have instead.
_DERIVATIONS = (
    ("ical", ("y", "ics", "ic", "")),
    ("ic", ("", "y", "e", "a")),
    ("ial", ("y", "e", "")),
    ("al", ("", "e")),
)
_PLACE_DERIVATIONS = (
    ("ian", ("y", "ia", "", "e", "a")),
    ("ean", ("ea", "e")),
    ("an", ("a", "o", "any")),
    ("ese", ("a", "", "on")),
    ("ish", ("ain", "ey", "en", "land", "eland", "tland")),
    ("i", ("", "ia")),
)
_INFLECTED = re.compile(r"(.+)(?:ly|ed|ing)")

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


@cache
def _lexicon() -> Lexicon:
    return Lexicon(*_listed_words())


@kept_on_disk("textblob", "simplemma", "opencc")
def _listed_words() -> tuple[Ints, Ints]:
    """The id and the description of each word in Brill's lexicon."""
    codes = fold(" ".join(sorted({word.lower() for word in _tags() if word.isalpha()})))
    units = find_units(codes, classify(codes))
    return units.ids, np.array(list(map(_describe, _spellings(codes, units, np.arange(len(units.ids))))))


@cache
def _tags() -> dict[str, str]:
    """Each word's usual part of speech."""
    lexicon = read_package_data("textblob", "en/en-lexicon.txt")
    return {word: tag for word, _, tag in map(str.partition, lexicon.splitlines(), repeat(" "))}


@cache
def _singulars() -> dict[str, str]:
    return dict(_lemmatised_plurals()[0].tolist())


@kept_on_disk("textblob", "simplemma")
def _lemmatised_plurals() -> Tables:
    import simplemma  # takes a third of a second to load

    plurals = [word for word, tag in _tags().items() if tag == "NNS"]
    return (np.array([(word, simplemma.lemmatize(word, lang="en").lower()) for word in plurals]),)


def _tag_of(word: str) -> str:
    tags = _tags()
    tag = tags.get(word) or tags.get(word.capitalize())
    if tag is None and (form := _INFLECTED.fullmatch(word)):
        return "VB" if any(stem in tags for stem in (form[1], form[1] + "e", form[1][:-1])) else "NNP"
    return tag or "NNP"


def term_of(word: str) -> str | None:
    """The term that a lower-case word counts as, if any."""
    word = word.removesuffix("'s")
    if len(word) < 3 or not word.isalpha():
        return None
    tags, tag = _tags(), _tag_of(word)
    name = word.capitalize()
    if tags.get(word) == "JJ" or (word not in tags and name not in tags):
        return _noun_of(word) or (word if tag == "NNP" else None)
    if word not in tags and tag.startswith(("NN", "JJ")):  # a name, or an adjective that takes a capital
        singular = name.removesuffix("s")
        return _noun_of(singular) or (singular.lower() if tag.endswith("S") and singular in tags else word)
    if tag == "NNS":
        lemma = _singulars()[word]
        return lemma if lemma in tags or not word.endswith("ves") else word[:-3] + "fe"
    return word if tag.startswith("NN") else None


def _noun_of(adjective: str) -> str | None:
    for ending, replacements in _PLACE_DERIVATIONS if adjective.istitle() else _DERIVATIONS:
        stem = adjective.removesuffix(ending)
        if stem != adjective and len(stem) >= (2 if adjective.istitle() else 4):
            for noun in (stem + replacement for replacement in replacements):
                if _tags().get(noun, "").startswith("NN") and len(noun) > 3:
                    return noun.lower()
    return None


def _describe(word: str) -> int:
    """A word's term and role, packed."""
    if not word.isalpha() and any(map(str.isdigit, word)):
        return _NO_TERM << 8 | languages.NUMBER
    term, head = term_of(word), word.partition("'")[0]
    role = _WORD_ROLES.get(head) or _TAG_ROLES.get(_tag_of(head)[:3], languages.OTHER_WORD)
    return (_term_id(term) if term else _NO_TERM) << 8 | role


def tokenise(codes: Ints, units: Units, settings: Settings) -> tuple[Terms, Ints]:
    packed = _lexicon().look_up(units.ids, lambda new: list(map(_describe, _spellings(codes, units, new))))
    ids = (packed >> 8).astype(np.int32)
    for word, _, _ in read_entries(settings.user_dictionary):
        if len(word_ids := unit_ids(word)) == 1:
            alike = np.flatnonzero(units.ids == word_ids[0])
            ids[alike[[each == word for each in _spellings(codes, units, alike)]]] = _term_id(word)
    keep = np.flatnonzero(ids >= 0)
    return Terms(ids[keep], units.offsets[keep], units.lengths[keep]), packed.astype(np.uint8)


def _term_id(term: str) -> int:
    return zlib.crc32(term.encode()) >> 1


def _spellings(codes: Ints, units: Units, chosen: Ints) -> list[str]:
    text, spans = unfold(codes), zip(units.offsets[chosen].tolist(), units.lengths[chosen].tolist(), strict=True)
    return [text[start : start + length] for start, length in spans]


@cache
def _function_words() -> Ints:
    return unit_ids(_FUNCTION_WORDS)


def recognises(codes: Ints, units: Units) -> bool:
    probes = np.arange(0, len(units.ids), len(units.ids) // 400 + 1)
    if (units.ids[probes, None] == _function_words()).sum() >= 0.07 * len(probes):
        return True
    words = [word for each in _spellings(codes, units, probes) if (word := each.removesuffix("'s")).isalpha()]
    if len(words) < 8:  # too few to tell a name from a foreign word
        return 2 * sum(map(str.isascii, words)) >= len(words)
    return sum(word in _tags() or word.capitalize() in _tags() for word in words) >= 0.7 * len(words)


def speaking_time(units: Units) -> Floats:
    return np.full(len(units.ids), 1 / WORDS_PER_SECOND)


@compiled
def stems(codes: Ints, units: Units) -> Ints:
    """A word's first letters, which its inflections and derivations mostly share."""
    ids, offsets, lengths = np.empty(len(units.ids), np.int64), units.offsets, units.lengths
    for unit in range(len(ids)):
        stem = 0
        for letter in range(STEM_LETTERS):  # always all, since a loop's end that varies is costly to foresee
            code, counts = codes[np.uint32(min(offsets[unit] + letter, len(codes) - 1))], letter < lengths[unit]
            stem += (stem * 256 + code) * counts
        ids[unit] = stem
    return ids


LANGUAGE = Language(
    "en",
    tokenise,
    speaking_time,
    stems,
    units_per_word=1,
    tolerance=50 / WORDS_PER_SECOND,
    title_length=80,
)
