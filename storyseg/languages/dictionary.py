"""Cut Chinese into its most probable words, as jieba does without its hidden Markov model, but on arrays.

The dictionary is a trie in one hash table, with a node for each prefix of a word. A single character's node lies at
its code. From the top, a node's bits hold its parent's place, its last character, whether it has children, and its
kind: a row in the tables of frequencies and traits, which many words share. A frequency of 0 means no word.
Half of all searches for a child fail. A Bloom filter, the sieve, fails them without a fetch from the large table.
"""

import math
import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from storyseg.arrays import HASH_FACTOR, Flags, Floats, Ints, compiled, compiled_exactly, running_total, subroutine
from storyseg.languages.text import decode, encode

type Entry = tuple[str, int, int]  # a word, its frequency, and its traits: a byte that is the caller's to define

SPELLED = 0xFF  # the traits of a run of ASCII letters and digits that the dictionary lacks
_CHARACTERS = 1 << 16
_KEY_SHIFT = 22
_BRANCHES = 1 << 21
_KIND = _BRANCHES - 1
_WORD_KIND, _LENGTH, _SHORTER = range(3)  # of a prefix in a text. The last is the row of the next shorter one there
MAX_ADDED_WORDS, MAX_ADDED_CHARACTERS = 2_000_000, 10_000_000  # so that kinds and places fit their bits


class Rules(NamedTuple):
    """The little in which jieba and its port to Rust differ."""

    characters: str  # that a longer word may hold, as a regular expression
    number_tag: str
    replaced_words_count: bool  # towards the total of frequencies


RULES = {
    "jieba": Rules(r"[\u4e00-\u9fd5a-zA-Z0-9+#&._%-]+", "eng", True),
    "rjieba": Rules(r"[\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaffa-zA-Z0-9+#&._%-]+", "m", False),
}


class Dictionary:
    def __init__(self, trie: Sequence[Ints], rules: Rules, added: Sequence[tuple[str, int | None, int]]) -> None:
        """Takes over the arrays of `build_trie`. An added word without a frequency gets just enough to stay whole."""
        self._nodes, self._sieve, frequencies, traits, totals = trie
        self._frequencies = frequencies.tolist()
        self._traits = np.append(traits, np.array([each[2] for each in added], np.uint8))
        self._logs = np.array([*map(_log, self._frequencies), *[0.0] * len(added)])
        self._total = int(totals[int(rules.replaced_words_count)])
        self._joinable = _matching(rules.characters)
        for word, frequency, _ in added:
            codes, kind = encode(word).astype(np.uint16), len(self._frequencies)
            former = self._frequency(codes)
            frequency = max(former, self._least_frequency(codes)) if frequency is None else frequency
            self._frequencies.append(frequency)
            self._logs[kind] = _log(frequency)
            self._total += frequency - former * (not rules.replaced_words_count)
            _insert(self._nodes, self._sieve, codes, np.array([0, len(codes)]), np.array([kind]))

    def cut(self, codes: Ints) -> tuple[Ints, Ints]:
        """At each offset where a word starts, its length and its traits. The first starts at 0."""
        lengths, traits = np.empty(len(codes), np.int32), np.empty(len(codes), np.uint8)
        tables = self._nodes, self._sieve, self._joinable, self._traits, self._logs
        _search(codes, *tables, math.log(self._total), lengths, traits)
        return lengths, traits

    def _frequency(self, codes: Ints) -> int:
        return self._frequencies[_kind_of(self._nodes, codes)]

    def _least_frequency(self, codes: Ints) -> int:
        lengths, log_total = self.cut(codes)[0].tolist(), math.log(self._total)
        start, log_share = 0, 0.0
        while start < len(codes):
            end = start + lengths[start]
            start, log_share = end, log_share + math.log(self._frequency(codes[start:end]) or 1) - log_total
        return int(math.exp(log_share + log_total)) + 1


def slots_for(prefixes: int) -> int:
    return 1 << (prefixes * 3 // 2).bit_length()


def build_trie(entries: Iterable[Entry], slots: int) -> tuple[Ints, ...]:
    """Nodes, sieve, each kind's frequency and traits, and the total frequency without and with replaced words."""
    listed = list(entries)
    latest = {word: (frequency, traits) for word, frequency, traits in listed}
    words = sorted(latest, key=lambda word: -latest[word][0])  # so that common words are found at the first probe
    kinds = {(0, 0): 0}  # that of a mere prefix
    word_kinds = np.array([kinds.setdefault(latest[word], len(kinds)) for word in words])
    nodes, sieve = np.zeros(_CHARACTERS + slots, np.int64), np.zeros(slots // 16, np.int64)
    _insert(
        nodes,
        sieve,
        encode("".join(words)).astype(np.uint16),
        running_total(np.array(list(map(len, words)))),
        word_kinds,
    )
    frequencies, traits = np.array(list(kinds)).T
    totals = np.array([frequencies[word_kinds].sum(), sum(entry[1] for entry in listed)])
    return nodes, sieve, frequencies, traits.astype(np.uint8), totals


def _log(frequency: int) -> float:
    """Not numpy's, whose last digit depends on the processor, and would decide between equally probable cuts."""
    return math.log(frequency) if frequency else -math.inf


@cache
def _matching(pattern: str) -> Flags:
    matching = np.zeros(_CHARACTERS, np.bool_)
    characters = decode(np.arange(_CHARACTERS, dtype=np.uint32))
    for match in re.finditer(pattern, characters):
        matching[match.start() : match.end()] = True
    return matching


@subroutine
def _key(parent: np.uint32, code: int) -> np.int64:
    return (np.int64(parent) + 1) << 16 | code


@subroutine
def _home(nodes: Ints, key: np.int64) -> np.uint32:
    return np.uint32(_CHARACTERS + (key * HASH_FACTOR >> 36 & len(nodes) - _CHARACTERS - 1))


@subroutine
def _place(nodes: Ints, key: np.int64) -> np.uint32:
    """Where the node with this key lies, or else the free place for it."""
    place = _home(nodes, key)
    while nodes[place] and nodes[place] >> _KEY_SHIFT != key:
        place = np.uint32(place + 1 if place + 1 < len(nodes) else _CHARACTERS)
    return place


@subroutine
def _sieve_bits(sieve: Ints, key: np.int64) -> tuple[np.uint32, np.int64]:
    """An entry of the sieve, and the bits in it that stand for this key."""
    mixed = key * HASH_FACTOR
    return np.uint32(mixed >> 40 & len(sieve) - 1), 1 << (mixed >> 28 & 63) | 1 << (mixed >> 34 & 63)


@compiled
def _insert(nodes: Ints, sieve: Ints, codes: Ints, bounds: Ints, kinds: Ints) -> None:
    for word in range(len(kinds)):
        place = np.uint32(codes[bounds[word]])
        for at in range(bounds[word] + 1, bounds[word + 1]):
            nodes[place] |= _BRANCHES
            key = _key(place, codes[at])
            place, (entry, bits) = _place(nodes, key), _sieve_bits(sieve, key)
            nodes[place] |= key << _KEY_SHIFT
            sieve[entry] |= bits
        nodes[place] = nodes[place] & ~_KIND | kinds[word]


@compiled
def _kind_of(nodes: Ints, codes: Ints) -> int:
    place = np.uint32(codes[0])
    for at in range(1, len(codes)):
        place = _place(nodes, _key(place, codes[at]))
    return nodes[place] & _KIND


@compiled_exactly
def _search(
    codes: Ints,
    nodes: Ints,
    sieve: Ints,
    joinable: Flags,
    kind_traits: Ints,
    logs: Floats,
    log_total: float,
    lengths: Ints,
    traits: Ints,
) -> None:
    """Backwards, the first word of the most probable cut from each offset to the end of its block of characters.

    Indexes are unsigned, which spares numba's test for negative ones.
    """
    longest = np.zeros(len(codes), np.uint32)
    words = _list_prefixes(codes, nodes, sieve, joinable, longest)
    best = np.zeros(len(codes) + 1)  # the logarithm of that cut's probability
    spelled = 0  # how many letters and digits, each a word by itself, follow
    for back in range(len(codes)):
        start, end = np.uint32(len(codes) - back - 1), np.uint32(len(codes) - back)
        code, word = codes[start], longest[start]
        own = np.uint32(nodes[code] & _KIND)
        most, length, kind = -np.inf, np.uint32(1), own
        while True:
            score = logs[words[word, _WORD_KIND]] - log_total + best[np.uint32(start + words[word, _LENGTH])]
            if score > most:
                most, length, kind = score, words[word, _LENGTH], words[word, _WORD_KIND]
            word = words[word, _SHORTER]
            if not word:
                break
        alone, unknown = logs[own] - log_total + best[end], best[end] - log_total
        if alone > most:
            most, length, kind = alone, np.uint32(1), own
        best[start] = (most if most > -np.inf else unknown) * joinable[code]
        is_ascii = (np.uint32(code - ord("0")) < 10) | (np.uint32(code - ord("a")) < 26)
        spelled = (spelled + 1) * (is_ascii & (length == 1))
        lengths[start], traits[start] = length, kind_traits[kind]
        if spelled > 1:
            lengths[start], traits[start] = spelled, SPELLED


@subroutine
def _list_prefixes(codes: Ints, nodes: Ints, sieve: Ints, joinable: Flags, longest: Ints) -> Ints:
    """A row for each node that two or more characters of the text lead to. Row 0 is no word.

    `longest` gets the row of the longest at each offset. All offsets go down the trie together, a level at a time and
    in loops with hardly a branch, so that they wait for memory together.
    """
    starts, keys = np.empty(len(codes), np.uint32), np.empty(len(codes), np.int64)
    fetched, words = np.empty(len(codes), np.int64), np.empty((len(codes) + 1, 3), np.uint32)
    words[0, _WORD_KIND] = words[0, _LENGTH] = words[0, _SHORTER] = 0
    count, rows, length = np.uint32(0), np.uint32(1), 1
    for start in range(len(codes)):
        starts[count], keys[count] = start, _key(codes[start], 0)
        count = np.uint32(count + joinable[codes[start]])
    while count:
        kept = np.uint32(0)
        for each in range(count):
            end = starts[each] + length
            code = codes[np.uint32(min(end, len(codes) - 1))]
            key = keys[each] | code
            entry, bits = _sieve_bits(sieve, key)
            starts[kept], keys[kept] = starts[each], key
            kept = np.uint32(kept + ((sieve[entry] & bits == bits) & joinable[code] & (end < len(codes))))
        for each in range(kept):
            fetched[each] = nodes[_home(nodes, keys[each])]
        if rows + kept > len(words):
            words = np.concatenate((words, words))
        count, length = np.uint32(0), length + 1
        for each in range(kept):
            start, place, node = starts[each], _home(nodes, keys[each]), fetched[each]
            if node >> _KEY_SHIFT != keys[each]:
                place = _place(nodes, keys[each])
                node = nodes[place]
            words[rows, _WORD_KIND], words[rows, _LENGTH], words[rows, _SHORTER] = node & _KIND, length, longest[start]
            longest[start], starts[count], keys[count] = rows, start, _key(place, 0)
            rows, count = np.uint32(rows + 1), np.uint32(count + (node & _BRANCHES > 0))
    return words
