"""A bounded sample of programs that is the same in whatever order, and in whatever parts, they are added."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple, overload

import msgspec
import pyarrow as pa

from storyseg.analysis.document import Document, pack, unpack

SLOTS = 4500  # for each language
SLOT_SENTENCES, SLOT_CHARACTERS = 100, 8000


class Entry(NamedTuple):
    """Entries sort with labelled programs first, then by the hash of the program's id."""

    unlabelled: bool
    rank: bytes
    series: str | None
    duration: float
    slots: int
    size: int
    data: bytes


class Documents(Sequence[Document]):
    """Sampled programs in hash order. Each is restored on every access, so that only those in use take memory."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self.entries = entries

    def __len__(self) -> int:
        return len(self.entries)

    @overload
    def __getitem__(self, index: int) -> Document: ...
    @overload
    def __getitem__(self, index: slice) -> Documents: ...
    def __getitem__(self, index: int | slice) -> Document | Documents:
        if isinstance(index, slice):
            return Documents(self.entries[index])
        entry = self.entries[index]
        return unpack(pa.decompress(entry.data, entry.size, "zstd", asbytes=True))

    def within(self, slots: int) -> Documents:
        """The first programs, up to a budget of slots: a slot is about ten minutes of speech."""
        return Documents(list(_fair_share(self.entries, slots)))


class Sample:
    """The programs of one language. Series share the slots equally, and what a small one leaves goes to the rest."""

    def __init__(self) -> None:
        self._entries: list[Entry] = []
        self._slots = 0

    def add(self, document: Document, use_labels: bool) -> None:
        program = msgspec.structs.replace(document.program, metadata=None, source="", line=None)
        if not use_labels:
            program.story_starts = program.story_offsets = program.non_story_starts = None
        bare = Document(document.transcript, document.offsets, document.terms, document.roles)
        bare.program = program
        data = pack(bare)
        entry = Entry(
            unlabelled=program.story_starts is None,
            rank=_hash(program.program_id),
            series=program.series,
            duration=document.duration,
            slots=math.ceil(max(document.size / SLOT_SENTENCES, len(document.transcript.text) / SLOT_CHARACTERS)),
            size=len(data),
            data=pa.compress(data, "zstd", asbytes=True),
        )
        self._extend([entry])

    def merge(self, other: Sample) -> None:
        self._extend(other._entries)

    def entries(self) -> list[Entry]:
        self._entries = list(_fair_share(sorted(self._entries, key=lambda entry: entry[:2]), SLOTS))
        self._slots = sum(entry.slots for entry in self._entries)
        return self._entries

    def _extend(self, entries: list[Entry]) -> None:
        self._entries.extend(entries)
        self._slots += sum(entry.slots for entry in entries)
        if self._slots > 1.2 * SLOTS:
            self.entries()


def _hash(name: str) -> bytes:
    return hashlib.blake2b(name.encode(), digest_size=12).digest()


def _fair_share(entries: Sequence[Entry], budget: int) -> Iterator[Entry]:
    """Hand out slots to the series in turn, and yield the entries that begin within the budget.

    More programs only move an entry's first slot later, so what a part of the archive drops, the whole drops too.
    """
    used: dict[str | None, int] = defaultdict(int)
    firsts, turns = [], []
    for entry in entries:
        series = _hash(repr(entry.series))
        firsts.append((used[entry.series], series))
        turns += [(used[entry.series] + slot, series) for slot in range(entry.slots)]
        used[entry.series] += entry.slots
    if turns:
        last = sorted(turns)[:budget][-1]
        yield from (entry for entry, first in zip(entries, firsts, strict=True) if first <= last)
