"""Mandarin terms, after section 5.1 of Chan, Xie and Meng: nouns, and unknown words made of single characters."""

import unicodedata
import zlib
from collections.abc import Iterator
from functools import cache, lru_cache

import msgspec
import numpy as np

from storyseg import languages
from storyseg.arrays import Floats, Ints, compiled, copies, look_up, subroutine
from storyseg.errors import UsageError
from storyseg.languages import Language, Terms
from storyseg.languages.derived import kept_on_disk
from storyseg.languages.dictionary import (
    MAX_ADDED_CHARACTERS,
    MAX_ADDED_WORDS,
    RULES,
    SPELLED,
    Dictionary,
    Entry,
    build_trie,
    slots_for,
)
from storyseg.languages.lexicon import read_entries, read_package_data
from storyseg.languages.text import DIGIT, HAN_FIRST, HAN_LAST, HIRAGANA, KATAKANA, Units, fold
from storyseg.settings import Settings

CHARACTERS_PER_SECOND = 5
MAX_UNKNOWN_WORD = 4
_NOUN_TAGS = ("n", "vn", "an", "j", "eng")
_GRAMMAR_TAGS = ("c", "d", "e", "f", "m", "o", "p", "r", "u", "y")
_COPULAS = "是有说要会能到"  # tagged as verbs, but no more part of a name than a preposition is
_CANTONESE, CANTONESE_SHARE = "嘅咗喺唔佢哋嘢冇啲嚟咁噉嗰乜睇", 0.015  # function words that Mandarin lacks
_PLAIN, _TERM, _SINGLE = (use << 4 for use in range(3))  # a word's traits are its use and its role
_USE, _ROLE = 0xF0, 0x0F
_JIEBA_PREFIXES = 500_000  # of the words in its dictionary
# What each byte adds to a CRC-32, so that compiled code gives a word the id that `zlib.crc32` does.
_CRC_STEPS = np.array([zlib.crc32(bytes([byte]), 0xFFFFFFFF) ^ 0xFFFFFFFF for byte in range(256)])
_ROLES = {
    **dict.fromkeys(("nr", "ns", "nt", "nz", "j"), languages.NAME),
    **dict.fromkeys(("n", "vn", "an"), languages.NOUN),
    "r": languages.PRONOUN,
    "c": languages.CONNECTIVE,
    "d": languages.ADVERB,
    "p": languages.PREPOSITION,
    "v": languages.VERB,
    "m": languages.NUMBER,
    "t": languages.TIME,
}


def _traits(word: str, tag: str, from_user: bool = False) -> int:
    """The user's nouns are terms whatever their shape."""
    if from_user and tag.startswith(_NOUN_TAGS):
        use = _TERM
    elif len(word) > 1:
        use = _TERM if tag.startswith(_NOUN_TAGS) and not word[0].isdigit() else _PLAIN
    elif HAN_FIRST <= ord(word) <= HAN_LAST and word not in _COPULAS:
        use = _PLAIN if tag.startswith(_GRAMMAR_TAGS) else _SINGLE
    else:
        use = _PLAIN
    return use | _role(tag)


@cache
def _role(tag: str) -> int:
    return _ROLES.get(tag[:2]) or _ROLES.get(tag[:1], languages.OTHER_WORD)


def _jieba_entries() -> Iterator[Entry]:
    for character in map(chr, range(0x10000)):
        yield character, 0, _traits(character, "x")
    for word, frequency, tag in map(str.split, read_package_data("jieba", "dict.txt").splitlines()):
        yield word, int(frequency), _traits(word, tag)


@kept_on_disk("jieba")
def _jieba_trie(slots: int) -> tuple[Ints, ...]:
    return build_trie(_jieba_entries(), slots)


@lru_cache(maxsize=2)
def get_dictionary(tokenizer: str, user_dictionary: tuple[str, ...]) -> Dictionary:
    rules, added = RULES[tokenizer], list(read_entries(user_dictionary))
    entries: list[tuple[str, int | None, int]] = [
        (digit, 0, _traits(digit, rules.number_tag)) for digit in "0123456789"
    ]
    entries += [(word, frequency, _traits(word, tag or "n", from_user=True)) for word, frequency, tag in added]
    characters = sum(len(word) for word, _, _ in added)
    if len(added) > MAX_ADDED_WORDS or characters > MAX_ADDED_CHARACTERS:
        raise UsageError(f"the user dictionary exceeds {MAX_ADDED_WORDS:,} words or {MAX_ADDED_CHARACTERS:,} letters")
    return Dictionary(_jieba_trie(slots_for(_JIEBA_PREFIXES + characters)), rules, entries)


def tokenise(codes: Ints, units: Units, settings: Settings) -> tuple[Terms, Ints]:
    if np.count_nonzero(codes == ord(" ")) < 0.8 * len(units.ids):
        return _find_terms(codes, units.offsets, settings)
    # Some recognisers put a space after every character.
    han = (codes >= HAN_FIRST) & (codes <= HAN_LAST)
    kept = np.flatnonzero((codes != ord(" ")) | ~np.roll(han, 1) | ~np.roll(han, -1)).astype(np.int32)
    (ids, offsets, lengths), roles = _find_terms(codes[kept], kept.searchsorted(units.offsets), settings)
    return Terms(ids, kept[offsets], kept[offsets + lengths - 1] + 1 - kept[offsets]), roles


def _find_terms(codes: Ints, unit_offsets: Ints, settings: Settings) -> tuple[Terms, Ints]:
    """Dictionary matching alone: unknown words are the paper's own step."""
    lengths, traits = get_dictionary(settings.tokenizer, settings.user_dictionary).cut(codes)
    number_role = _role(RULES[settings.tokenizer].number_tag)
    terms, roles = np.empty((3, len(codes)), np.int32), np.empty(len(unit_offsets), np.uint8)
    count = _collect_terms(codes, lengths, traits, number_role, unit_offsets, roles, terms)
    return Terms(*terms[:, :count].copy()), roles


@compiled
def _collect_terms(
    codes: Ints, lengths: Ints, traits: Ints, number_role: int, unit_offsets: Ints, unit_roles: Ints, terms: Ints
) -> int:
    """Writes each unit's role and the rows of `Terms`, and returns the number of terms."""
    roles, runs = np.zeros(len(codes), np.uint8), np.empty(len(codes) // 2 + 1, np.int64)
    count = run_count = start = run = run_id = 0
    while start <= len(codes):
        end, use = start + 1, _PLAIN
        if start < len(codes):
            end, use, roles[start] = start + lengths[start], traits[start] & _USE, traits[start] & _ROLE
            if end - start > 1 and traits[start] == SPELLED:
                use = _PLAIN if codes[start] <= ord("9") else _TERM
                roles[start] = number_role
                for at in range(start, end):
                    roles[start] = roles[start] if codes[at] <= ord("9") else languages.OTHER_WORD
        if use == _SINGLE:
            run, run_id = run + 1, (run_id * 1_000_003 + _word_id(codes, start, end)) & 0x7FFFFFFF
        else:
            if 2 <= run <= MAX_UNKNOWN_WORD:
                terms[0, count], terms[1, count], terms[2, count], runs[run_count] = run_id, start - run, run, count
                count, run_count = count + 1, run_count + 1
            run = run_id = 0
            if use == _TERM:
                terms[0, count], terms[1, count], terms[2, count] = _word_id(codes, start, end), start, end - start
                count += 1
        start = end
    for unit in range(len(unit_offsets)):
        unit_roles[unit] = roles[unit_offsets[unit]]
    return _drop_lone_runs(terms, count, runs[:run_count])


@subroutine
def _drop_lone_runs(terms: Ints, count: int, runs: Ints) -> int:
    """A run that comes only once is more often a chance meeting of short words than a name."""
    ids = np.empty(len(runs), np.int64)
    for run in range(len(runs)):
        ids[run] = terms[0, runs[run]]
    for run, uses in enumerate(copies(ids)):
        terms[2, runs[run]] *= uses > 1
    kept = 0
    for term in range(count):
        for row in range(3):
            terms[row, kept] = terms[row, term]
        kept += terms[2, term] > 0
    return kept


@subroutine
def _word_id(codes: Ints, start: int, end: int) -> int:
    """The CRC-32 of the word in UTF-8, less a bit. Stored models count terms by it."""
    crc = 0xFFFFFFFF
    for at in range(start, end):
        code = codes[at]
        if code < 0x80:
            crc = _add_byte(crc, code)
            continue
        if code < 0x800:
            crc = _add_byte(crc, 0xC0 | code >> 6)
        else:
            crc = _add_byte(_add_byte(crc, 0xE0 | code >> 12), 0x80 | code >> 6 & 0x3F)
        crc = _add_byte(crc, 0x80 | code & 0x3F)
    return (crc ^ 0xFFFFFFFF) >> 1


@subroutine
def _add_byte(crc: int, byte: int) -> int:
    return _CRC_STEPS[(crc ^ byte) & 0xFF] ^ crc >> 8


@compiled
def recognises(codes: Ints, classes: Ints, unit_offsets: Ints) -> bool:
    han = kana_runs = words = 0  # Japanese is laced with runs of kana; a quoted title is one
    for at in range(len(codes)):
        han += (codes[at] >= HAN_FIRST) & (codes[at] <= HAN_LAST)
    for at in range(len(codes) - 1):
        kana_runs += _is_kana(codes[at + 1]) > _is_kana(codes[at])
    for offset in unit_offsets:
        words += classes[offset] != DIGIT
    return han >= 0.3 * words and kana_runs < 0.1 * han


@subroutine
def _is_kana(code: int) -> bool:
    return (code >= HIRAGANA[0]) & (code <= KATAKANA[1])


def is_cantonese(codes: Ints) -> bool:
    return bool(np.count_nonzero(look_up(_cantonese_table(), codes)) > CANTONESE_SHARE * len(codes))


@cache
def _cantonese_table() -> Ints:
    table = np.zeros(0x10000, np.uint8)
    table[fold(_CANTONESE)] = 1
    return table


def speaking_time(units: Units) -> Floats:
    return units.lengths / CHARACTERS_PER_SECOND


def syllables(codes: Ints, units: Units) -> Ints:
    """A recogniser mostly mistakes a character for another of the same sound."""
    sounds = np.empty_like(units.ids)
    _sound_out(codes, units.ids, units.offsets, *_syllable_table(), sounds)
    return sounds


@compiled
def _sound_out(codes: Ints, ids: Ints, offsets: Ints, table: Ints, sounds: Ints) -> None:
    for unit in range(len(ids)):
        sounds[unit] = np.int64(table[codes[offsets[unit]]]) or ids[unit]


@cache
@kept_on_disk("pypinyin")
def _syllable_table() -> tuple[Ints]:
    """Each character's usual toneless reading."""
    data = read_package_data("pypinyin", "pinyin_dict.json")
    readings = msgspec.json.decode(data, type=dict[int, str])
    codes = [code for code in readings if HAN_FIRST <= code <= HAN_LAST]
    spelled = unicodedata.normalize("NFD", " ".join([readings[code].partition(",")[0] for code in codes]))
    table = np.zeros(0x10000, np.uint32)
    table[codes] = list(map(zlib.crc32, spelled.encode("ascii", "ignore").split(b" ")))
    return (table,)


LANGUAGE = Language(
    "zh",
    tokenise,
    speaking_time,
    syllables,
    units_per_word=2,
    tolerance=75 / CHARACTERS_PER_SECOND,
    title_length=32,
)
