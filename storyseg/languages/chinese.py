"""Mandarin terms, after section 5.1 of Chan, Xie and Meng: nouns, and unknown words made of single characters."""

import logging
import tempfile
import unicodedata
import zlib
from collections.abc import Callable
from functools import cache, lru_cache

import msgspec
import numpy as np

from storyseg import languages
from storyseg.arrays import Floats, Ints, compiled, copies, look_up
from storyseg.languages import Language, Terms
from storyseg.languages.lexicon import Lexicon, read_entries, read_package_data
from storyseg.languages.text import DIGIT, HAN_FIRST, HAN_LAST, HIRAGANA, KATAKANA, Units, fold, unfold
from storyseg.settings import Settings

CHARACTERS_PER_SECOND = 5
MAX_UNKNOWN_WORD = 4
_NOUN_TAGS = ("n", "vn", "an", "j", "eng")
_GRAMMAR_TAGS = ("c", "d", "e", "f", "m", "o", "p", "r", "u", "y")
_COPULAS = "是有说要会能到"  # tagged as verbs, but no more part of a name than a preposition is
_CANTONESE, CANTONESE_SHARE = "嘅咗喺唔佢哋嘢冇啲嚟咁噉嗰乜睇", 0.015  # function words that Mandarin lacks
_USERS = "*"  # after a tag from the user's dictionary, whose nouns are terms whatever their shape
_SEPARATOR = 0xFFFF  # folded text never holds it
_PLAIN, _TERM, _SINGLE = range(3)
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


def _describe(word: str, tag: str) -> int:
    """A word's id, use, role and length, packed."""
    if tag.endswith(_USERS) and tag.startswith(_NOUN_TAGS):
        use = _TERM
    elif len(word) > 1:
        use = _TERM if tag.startswith(_NOUN_TAGS) and not word[0].isdigit() else _PLAIN
    elif HAN_FIRST <= ord(word) <= HAN_LAST and word not in _COPULAS:
        use = _PLAIN if tag.startswith(_GRAMMAR_TAGS) else _SINGLE
    else:
        use = _PLAIN
    role = _ROLES.get(tag[:2]) or _ROLES.get(tag[:1], languages.OTHER_WORD)
    return (zlib.crc32(word.encode()) >> 1) << 32 | use << 30 | role << 26 | len(word)


@lru_cache(maxsize=2)
def _tokenizer(
    name: str, user_dictionary: tuple[str, ...]
) -> tuple[Callable[[str], list[str]], Callable[[str], str], Lexicon]:
    """Dictionary matching alone: unknown words are the paper's own step."""
    if name == "rjieba":
        import rjieba

        engine = rjieba.Jieba() if user_dictionary else rjieba
        cut, tag = (lambda text: engine.cut(text, False)), (lambda word: engine.tag(word, False)[0][1])
    else:
        import jieba.posseg

        jieba.setLogLevel(logging.WARNING)
        engine = jieba.Tokenizer()
        with tempfile.TemporaryDirectory() as engine.tmp_dir:  # jieba's shared cache file fails for a second user
            engine.initialize()
        tags = jieba.posseg.dt.word_tag_tab
        cut = lambda text: engine.lcut(text, HMM=False)  # noqa: E731
        tag = lambda word: tags.get(word, "eng" if word.isascii() and word.isalnum() else "x")  # noqa: E731

    user_tags = {}
    for word, frequency, user_tag in read_entries(user_dictionary):
        user_tags[word] = (user_tag or "n") + _USERS
        engine.add_word(word, frequency, user_tag or "n")
    return cut, lambda word: user_tags.get(word) or tag(word), Lexicon()


def tokenise(codes: Ints, units: Units, settings: Settings) -> tuple[Terms, Ints]:
    if np.count_nonzero(codes == ord(" ")) < 0.8 * len(units.ids):
        return _find_terms(codes, units.offsets, settings)
    # Some recognisers put a space after every character.
    han = (codes >= HAN_FIRST) & (codes <= HAN_LAST)
    kept = np.flatnonzero((codes != ord(" ")) | ~np.roll(han, 1) | ~np.roll(han, -1)).astype(np.int32)
    (ids, offsets, lengths), roles = _find_terms(codes[kept], kept.searchsorted(units.offsets), settings)
    return Terms(ids, kept[offsets], kept[offsets + lengths - 1] + 1 - kept[offsets]), roles


def _find_terms(codes: Ints, unit_offsets: Ints, settings: Settings) -> tuple[Terms, Ints]:
    cut, tag, lexicon = _tokenizer(settings.tokenizer, settings.user_dictionary)
    words = cut(unfold(codes))
    keys = np.ones(len(words), np.int64)
    _hash_words(np.frombuffer(chr(_SEPARATOR).join(words).encode("utf-16-le"), np.uint16), keys)
    packed = lexicon.look_up(keys, lambda new: [_describe(words[at], tag(words[at])) for at in new.tolist()])
    terms, roles = np.empty((4, len(words)), np.int32), np.empty(len(unit_offsets), np.uint8)
    count = _collect_terms(packed, unit_offsets, np.zeros(len(codes) + 1, np.uint8), roles, *terms)

    # A run that comes only once is more often a chance meeting of short words than a name.
    keep = terms[3, :count] == 0
    if len(runs := np.flatnonzero(~keep)) > 1:
        keep[runs] = copies(terms[0].take(runs)) > 1
    return Terms(*terms[:3, :count].compress(keep, axis=1)), roles


@compiled
def _hash_words(codes: Ints, keys: Ints) -> None:
    word, key = 0, 1
    for code in codes:
        parted = code == _SEPARATOR
        word += parted
        key = 1 if parted else (key + code) * 0x1E3779B97F4A7C15
        keys[word] = key ^ key >> 32


@compiled
def _collect_terms(
    packed: Ints, unit_offsets: Ints, roles: Ints, unit_roles: Ints, ids: Ints, offsets: Ints, lengths: Ints, runs: Ints
) -> int:
    count = offset = run = run_id = 0
    for word in range(len(packed) + 1):
        entry = packed[word] if word < len(packed) else 0
        use, length = entry >> 30 & 3, entry & (1 << 26) - 1
        if use == _SINGLE:
            run, run_id = run + 1, (run_id * 1_000_003 + (entry >> 32)) & 0x7FFFFFFF
        else:
            if 2 <= run <= MAX_UNKNOWN_WORD:
                ids[count], offsets[count], lengths[count], runs[count] = run_id, offset - run, run, 1
                count += 1
            run = run_id = 0
            if use == _TERM:
                ids[count], offsets[count], lengths[count], runs[count] = entry >> 32, offset, length, 0
                count += 1
        roles[offset] = entry >> 26 & 15
        offset += length
    for unit in range(len(unit_offsets)):
        unit_roles[unit] = roles[unit_offsets[unit]]
    return count


def recognises(codes: Ints, classes: Ints, units: Units) -> bool:
    han = np.count_nonzero((codes >= HAN_FIRST) & (codes <= HAN_LAST))
    kana = (codes >= HIRAGANA[0]) & (codes <= KATAKANA[1])
    kana_runs = np.count_nonzero(kana[1:] & ~kana[:-1])  # Japanese is laced with them; a quoted title is one
    words = np.count_nonzero(classes.take(units.offsets) != DIGIT)
    return bool(han >= 0.3 * words and kana_runs < 0.1 * han)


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
    _sound_out(codes, units.ids, units.offsets, _syllable_table(), sounds)
    return sounds


@compiled
def _sound_out(codes: Ints, ids: Ints, offsets: Ints, table: Ints, sounds: Ints) -> None:
    for unit in range(len(ids)):
        sounds[unit] = np.int64(table[codes[offsets[unit]]]) or ids[unit]


@cache
def _syllable_table() -> Ints:
    """Each character's usual toneless reading."""
    data = read_package_data("pypinyin", "pinyin_dict.json")
    readings = msgspec.json.decode(data, type=dict[int, str])
    codes = [code for code in readings if HAN_FIRST <= code <= HAN_LAST]
    spelled = unicodedata.normalize("NFD", " ".join([readings[code].partition(",")[0] for code in codes]))
    table = np.zeros(0x10000, np.uint32)
    table[codes] = list(map(zlib.crc32, spelled.encode("ascii", "ignore").split(b" ")))
    return table


LANGUAGE = Language(
    "zh",
    tokenise,
    speaking_time,
    syllables,
    units_per_word=2,
    tolerance=75 / CHARACTERS_PER_SECOND,
    title_length=32,
)
