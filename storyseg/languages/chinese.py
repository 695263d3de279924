"""Mandarin terms, after section 5.1 of Chan, Xie and Meng: nouns, and unknown words made of single characters."""

import logging
import re
import tempfile
import unicodedata
import zlib
from collections.abc import Callable
from functools import cache, lru_cache
from importlib.metadata import distribution

import msgspec
import numpy as np

from storyseg import languages
from storyseg.arrays import Floats, Ints, compiled
from storyseg.languages import Language, Terms
from storyseg.settings import Settings
from storyseg.text import HAN, HAN_FIRST, HAN_LAST, Units, fold, unfold

CHARACTERS_PER_SECOND = 5
MAX_UNKNOWN_WORD = 4
_NOUN_TAGS = ("n", "vn", "an", "j", "eng")
_GRAMMAR_TAGS = ("c", "d", "e", "f", "m", "o", "p", "r", "u", "y")
_COPULAS = "是有说要会能到"  # tagged as verbs, but no more part of a name than a preposition is
_DICTIONARY_LINE = re.compile(r"(.+?)(?:\s+(\d+))?(?:\s+([a-z]+))?")
_MAX_REMEMBERED_WORDS = 500_000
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


class _Lexicon(dict[str, int]):
    """Each word met so far, packed as its id, use, role and length, so that tagging is one look-up a word."""

    def __init__(self, tag: Callable[[str], str]) -> None:
        self._tag = tag

    def __missing__(self, word: str) -> int:
        if len(self) > _MAX_REMEMBERED_WORDS:
            self.clear()
        tag = self._tag(word)
        if len(word) > 1:
            use = _TERM if tag.startswith(_NOUN_TAGS) and not word[0].isdigit() else _PLAIN
        elif HAN_FIRST <= ord(word) <= HAN_LAST and word not in _COPULAS:
            use = _PLAIN if tag.startswith(_GRAMMAR_TAGS) else _SINGLE
        else:
            use = _PLAIN
        role = _ROLES.get(tag[:2]) or _ROLES.get(tag[:1], languages.OTHER_WORD)
        packed = self[word] = (zlib.crc32(word.encode()) >> 1) << 32 | use << 30 | role << 26 | len(word)
        return packed


@lru_cache(maxsize=2)
def _tokenizer(name: str, user_dictionary: tuple[str, ...]) -> tuple[Callable[[str], list[str]], _Lexicon]:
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
    for entry in filter(None, (_DICTIONARY_LINE.fullmatch(line.strip()) for line in user_dictionary)):
        word = unfold(fold(entry[1]))
        user_tags[word] = entry[3] or "n"
        engine.add_word(word, int(entry[2]) if entry[2] else None, user_tags[word])
    return cut, _Lexicon(lambda word: user_tags.get(word) or tag(word))


def tokenise(codes: Ints, units: Units, settings: Settings) -> tuple[Terms, Ints]:
    cut, lexicon = _tokenizer(settings.tokenizer, settings.user_dictionary)
    words = cut(unfold(codes))
    packed = np.fromiter(map(lexicon.__getitem__, words), np.int64, len(words))
    ids, offsets, lengths, unknown = np.empty((4, len(words)), np.int32)
    roles = np.zeros(len(codes) + 1, np.uint8)
    count = _collect_terms(packed, roles, ids, offsets, lengths, unknown)

    # A run that comes only once is more often a chance meeting of short words than a name.
    runs = np.flatnonzero(unknown[:count])
    _, run, copies = np.unique(ids[runs], return_inverse=True, return_counts=True)
    keep = np.ones(count, np.bool_)
    keep[runs] = copies[run] > 1
    return Terms(ids[:count][keep], offsets[:count][keep], lengths[:count][keep]), roles.take(units.offsets)


@compiled
def _collect_terms(packed: Ints, roles: Ints, ids: Ints, offsets: Ints, lengths: Ints, unknown: Ints) -> int:
    count = offset = run = run_id = 0
    for word in range(len(packed) + 1):
        entry = packed[word] if word < len(packed) else 0
        use, length = entry >> 30 & 3, entry & (1 << 26) - 1
        if use == _SINGLE:
            run, run_id = run + 1, (run_id * 1_000_003 + (entry >> 32)) & 0x7FFFFFFF
        else:
            if 2 <= run <= MAX_UNKNOWN_WORD:
                ids[count], offsets[count], lengths[count], unknown[count] = run_id, offset - run, run, 1
                count += 1
            run = run_id = 0
            if use == _TERM:
                ids[count], offsets[count], lengths[count], unknown[count] = entry >> 32, offset, length, 0
                count += 1
        roles[offset] = entry >> 26 & 15
        offset += length
    return count


def recognises(codes: Ints, classes: Ints, units: Units) -> bool:
    han = np.count_nonzero(classes == HAN)
    kana = np.count_nonzero((codes >= 0x3041) & (codes <= 0x30FA))
    return bool(han >= 0.4 * len(units.ids) and kana < 0.2 * han)


def speaking_time(units: Units) -> Floats:
    return units.lengths / CHARACTERS_PER_SECOND


def syllables(codes: Ints, units: Units) -> Ints:
    """A recogniser mostly mistakes a character for another of the same sound."""
    sounds = _syllable_table().take(codes.take(units.offsets))
    return np.where(sounds, sounds, units.ids)


@cache
def _syllable_table() -> Ints:
    """Each character's usual toneless reading. Read as a file, because importing pypinyin loads its phrases too."""
    data = distribution("pypinyin").locate_file("pypinyin/pinyin_dict.json").read_text(encoding="utf-8")
    readings = msgspec.json.decode(data, type=dict[int, str])
    codes = [code for code in readings if HAN_FIRST <= code <= HAN_LAST]
    spelled = unicodedata.normalize("NFD", " ".join([readings[code].partition(",")[0] for code in codes]))
    table = np.zeros(0x10000, np.int64)
    table[codes] = list(map(zlib.crc32, spelled.encode("ascii", "ignore").split(b" ")))
    return table


LANGUAGE = Language(
    "zh",
    recognises,
    tokenise,
    speaking_time,
    syllables,
    units_per_word=2,
    tolerance=75 / CHARACTERS_PER_SECOND,
    title_length=32,
    titles_are_clauses=True,
)
