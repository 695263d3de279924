"""Languages. A module in `_MODULES` defines `LANGUAGE` for one with a lexicon. The rest are `generic`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from importlib import import_module
from typing import NamedTuple

from storyseg.arrays import Floats, Ints
from storyseg.languages.text import Units
from storyseg.settings import Settings

# Cantonese and Wu share most nouns with Mandarin, whose dictionary therefore serves them too.
_MODULES = {"zh": "chinese", "yue": "chinese", "wuu": "chinese", "en": "english"}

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
    tokenise: Callable[[Ints, Units, Settings], tuple[Terms, Ints]]  # the terms, and each unit's role
    speaking_time: Callable[[Units], Floats]  # seconds for each unit at the nominal rate
    loose_ids: Callable[[Ints, Units], Ints]  # for each unit, an id that its mishearings or inflections share
    units_per_word: int
    tolerance: float  # TDT's tolerance for text without times, in nominal seconds
    title_length: int  # characters


def share_lexicon(code: str, other: str) -> bool:
    return _MODULES.get(code, code) == _MODULES.get(other, other)


@lru_cache(maxsize=256)
def get_language(code: str) -> Language:
    if code not in _MODULES:
        language: Language = import_module(f"{__name__}.generic").language_for(code)
        return language
    return replace(import_module(f"{__name__}.{_MODULES[code]}").LANGUAGE, code=code)
