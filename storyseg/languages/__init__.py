"""Languages. Each is a module here that defines `LANGUAGE`, and is named in `_MODULES` and `settings.LANGUAGES`."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import NamedTuple

from storyseg.arrays import Floats, Ints
from storyseg.errors import UnusableInputError
from storyseg.languages.text import Units
from storyseg.settings import LANGUAGES, Settings

_MODULES = {"zh": "chinese", "en": "english"}

# A unit's role: the part of speech of the word that it starts, in classes that languages share.
INSIDE_WORD, OTHER_WORD, PRONOUN, CONNECTIVE, ADVERB, PREPOSITION, NAME, NOUN, VERB, NUMBER, TIME = ROLES = range(11)


class Terms(NamedTuple):
    """Candidate terms in text order. An id is a hash of the term, the same in every process."""

    ids: Ints
    offsets: Ints
    lengths: Ints


@dataclass(frozen=True)
class Language:
    code: str
    recognises: Callable[[Ints, Ints, Units], bool]  # given folded characters, their classes and units
    tokenise: Callable[[Ints, Units, Settings], tuple[Terms, Ints]]  # the terms, and each unit's role
    speaking_time: Callable[[Units], Floats]  # seconds for each unit at the nominal rate
    loose_ids: Callable[[Ints, Units], Ints]  # for each unit, an id that its mishearings or inflections share
    units_per_word: int
    tolerance: float  # TDT's tolerance for text without times, in nominal seconds
    title_length: int  # characters
    titles_are_clauses: bool


def get_language(code: str) -> Language:
    if code not in _MODULES:
        raise UnusableInputError(f"unsupported language {code!r}: only {' and '.join(LANGUAGES)} are supported")
    language: Language = import_module(f"{__name__}.{_MODULES[code]}").LANGUAGE
    return language


def detect_language(codes: Ints, classes: Ints, units: Units) -> Language:
    for language in map(get_language, _MODULES):
        if not len(units.ids) or language.recognises(codes, classes, units):
            return language
    raise UnusableInputError(f"unsupported language: the text is not in {' or '.join(LANGUAGES)}")
