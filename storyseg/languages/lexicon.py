"""What the languages share in looking words up."""

import re
from collections.abc import Callable, Iterable, Iterator
from importlib.metadata import distribution
from pathlib import Path

import numpy as np

from storyseg.arrays import Ints
from storyseg.languages.text import fold, unfold

_SLOTS = 1 << 20
_DICTIONARY_LINE = re.compile(r"(.+?)(?:\s+(\d+))?(?:\s+([a-zA-Z]{1,3}))?")


class Lexicon:
    """Remembers a number for each word, so that a known word costs one array look-up. Its size is fixed."""

    def __init__(self) -> None:
        self._entries = np.zeros((_SLOTS, 2), np.int64)  # a word's key and its number; a later word evicts it

    def look_up(self, keys: Ints, describe: Callable[[int], int]) -> Ints:
        """The number for each of the 64-bit `keys`. `describe` gives it for an index whose word is new."""
        entries = self._entries.take(keys & _SLOTS - 1, axis=0)
        numbers, unknown = entries[:, 1].copy(), np.flatnonzero(entries[:, 0] != keys)
        if len(unknown):
            new_keys = keys[unknown].tolist()
            new = {key: describe(index) for key, index in dict(zip(new_keys, unknown.tolist(), strict=True)).items()}
            numbers[unknown] = [new[key] for key in new_keys]
            rows = np.array(list(new.items()))
            self._entries[rows[:, 0] & _SLOTS - 1] = rows
        return numbers


def read_entries(user_dictionary: Iterable[str]) -> Iterator[tuple[str, int | None, str | None]]:
    """The folded word, the frequency and the tag on each line."""
    for entry in filter(None, (_DICTIONARY_LINE.fullmatch(line.strip()) for line in user_dictionary)):
        yield unfold(fold(entry[1])), min(int(entry[2]), 10**9) if entry[2] else None, entry[3] and entry[3].lower()


def read_package_data(package: str, path: str) -> str:
    """A data file of an installed package, without the time that importing the package takes."""
    return Path(str(distribution(package).locate_file(f"{package}/{path}"))).read_text(encoding="utf-8")
