"""What the languages share in looking words up."""

import re
from collections.abc import Callable, Iterable, Iterator
from importlib.metadata import distribution
from pathlib import Path

import numpy as np

from storyseg.arrays import Ints, compiled, subroutine
from storyseg.languages.text import fold, unfold

_SLOTS = 1 << 19
_PROBES = 4
_DICTIONARY_LINE = re.compile(r"(.+?)(?:\s+(\d+))?(?:\s+([a-zA-Z]{1,3}))?")


class Lexicon:
    """Remembers a number for each word, so that a known word costs one array look-up. Its size is fixed."""

    def __init__(self, keys: Ints, numbers: Ints) -> None:
        self._entries = np.zeros((_SLOTS, 2), np.int64)  # a word's key and its number
        _store(self._entries, keys, numbers, np.arange(len(keys)))

    def look_up(self, keys: Ints, describe: Callable[[Ints], list[int]]) -> Ints:
        """The number for each of the 64-bit `keys`. `describe` gives those of new words, from their indexes."""
        numbers, unknown = np.empty((2, len(keys)), np.int64)
        if count := _find(self._entries, keys, numbers, unknown):
            new_keys = keys.take(unknown[:count]).tolist()
            places = dict(zip(new_keys, unknown[:count].tolist(), strict=True))
            new = dict(zip(places, describe(np.array(list(places.values()))), strict=True))
            numbers[unknown[:count]] = [new[key] for key in new_keys]
            _store(self._entries, keys, numbers, unknown[:count])
        return numbers


@subroutine
def _slot(entries: Ints, key: int) -> int:
    """The word's own, or else a free one, or else one whose word it evicts."""
    slot = key & _SLOTS - _PROBES
    for _ in range(_PROBES - 1):
        if entries[slot, 0] in (key, 0):
            break
        slot += 1
    return slot


@compiled
def _find(entries: Ints, keys: Ints, numbers: Ints, unknown: Ints) -> int:
    count = 0
    for index in range(len(keys)):
        slot = _slot(entries, keys[index])
        numbers[index], unknown[count] = entries[slot, 1], index
        count += entries[slot, 0] != keys[index]
    return count


@compiled
def _store(entries: Ints, keys: Ints, numbers: Ints, indexes: Ints) -> None:
    for index in indexes:
        slot = _slot(entries, keys[index])
        entries[slot, 0], entries[slot, 1] = keys[index], numbers[index]


def read_entries(user_dictionary: Iterable[str]) -> Iterator[tuple[str, int | None, str | None]]:
    """The folded word, the frequency and the tag on each line."""
    for entry in filter(None, (_DICTIONARY_LINE.fullmatch(line.strip()) for line in user_dictionary)):
        yield unfold(fold(entry[1])), min(int(entry[2]), 10**9) if entry[2] else None, entry[3] and entry[3].lower()


def read_package_data(package: str, path: str) -> str:
    """A data file of an installed package, without the time that importing the package takes."""
    return Path(str(distribution(package).locate_file(f"{package}/{path}"))).read_text(encoding="utf-8")
