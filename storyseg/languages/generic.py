"""Languages without a lexicon. A word's length or script stands in for its part of speech."""

import numpy as np

from storyseg import languages
from storyseg.arrays import HASH_FACTOR, Floats, Ints, compiled
from storyseg.languages import Language, Terms
from storyseg.languages.text import DIGIT, HAN, HAN_FIRST, HAN_LAST, HIRAGANA, Units, classify
from storyseg.settings import Settings

WORDS_PER_SECOND = 3.3
TOLERANCE_SECONDS = 15.0
# Languages written without spaces: the characters in a typical word, and those spoken in a second.
UNSPACED = {"ja": (2, 6.5), **dict.fromkeys(("th", "lo", "km", "my"), (3, 12.0))}
MAX_TERM_CHARACTERS = 24
# From each code point on, the letters of a stem. Scripts that write no vowels, or whole syllables, need fewer.
_SCRIPT_STARTS, _STEM_LETTERS = np.array([0, 0x590, 0x1E00, 0xAC00]), np.array([5, 4, 5, 2])
_MASK = 0x7FFFFFFF


def language_for(code: str) -> Language:
    if code not in UNSPACED:
        return Language(code, _tokenise_words, _word_seconds, _stems, 1, TOLERANCE_SECONDS, 80)
    word, rate = UNSPACED[code]

    def speaking_time(units: Units) -> Floats:
        return units.lengths / rate

    return Language(code, _tokenise_runs, speaking_time, lambda _, units: units.ids, word, TOLERANCE_SECONDS, 20 * word)


def _word_seconds(units: Units) -> Floats:
    return np.full(len(units.ids), 1 / WORDS_PER_SECOND)


def _stem_letters(codes: Ints, units: Units) -> Ints:
    return _STEM_LETTERS[_SCRIPT_STARTS.searchsorted(codes.take(units.offsets), "right") - 1]


def _stems(codes: Ints, units: Units) -> Ints:
    return _hash_spans(codes, units.offsets, np.minimum(units.lengths, _stem_letters(codes, units)))


def _tokenise_words(codes: Ints, units: Units, settings: Settings) -> tuple[Terms, Ints]:
    """In every language the commonest words are short. The others are terms."""
    letters = _stem_letters(codes, units)
    roles = np.where(units.lengths >= np.maximum(2, letters - 1), languages.NOUN, languages.PREPOSITION)
    roles[classify(codes.take(units.offsets)) == DIGIT] = languages.NUMBER
    kept = (roles == languages.NOUN) & (units.lengths >= letters)
    offsets, lengths = units.offsets[kept], units.lengths[kept]
    ids = _hash_spans(codes, offsets, np.minimum(lengths, letters[kept] + letters[kept] // 4))
    return Terms(ids.astype(np.int32), offsets, lengths), roles.astype(np.uint8)


def _tokenise_runs(codes: Ints, units: Units, settings: Settings) -> tuple[Terms, Ints]:
    """A term is a run of one script. Japanese writes its grammar in hiragana, and its nouns otherwise."""
    firsts = codes.take(units.offsets)
    classes = classify(firsts)
    grammar = (firsts >= HIRAGANA[0]) & (firsts <= HIRAGANA[1])
    scripts = np.select(
        [grammar, (firsts >= HAN_FIRST) & (firsts <= HAN_LAST), classes == HAN], [1, 2, 3], -classes.astype(int)
    )
    ends = units.offsets + units.lengths
    opens = np.ones(len(firsts), np.bool_)
    opens[1:] = (scripts[1:] != scripts[:-1]) | (units.offsets[1:] != ends[:-1])
    roles = np.select(
        [grammar, classes == DIGIT, opens],
        [languages.PREPOSITION, languages.NUMBER, languages.NOUN],
        languages.INSIDE_WORD,
    )
    offsets = units.offsets[opens]
    lengths = ends[np.roll(opens, -1)] - offsets
    kept = (roles[opens] == languages.NOUN) & (lengths > 1) & (lengths <= MAX_TERM_CHARACTERS)
    offsets, lengths = offsets[kept], lengths[kept]
    ids = _hash_spans(codes, offsets, lengths.astype(np.int64))
    return Terms(ids.astype(np.int32), offsets, lengths), roles.astype(np.uint8)


@compiled
def _hash_spans(codes: Ints, offsets: Ints, lengths: Ints) -> Ints:
    ids = np.zeros(len(offsets), np.int64)
    for span in range(len(ids)):
        for at in range(offsets[span], offsets[span] + lengths[span]):
            ids[span] = (ids[span] + codes[at]) * HASH_FACTOR >> 20 & _MASK
    return ids
