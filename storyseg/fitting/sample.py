"""A bounded sample of programs that is the same in whatever order, and in whatever parts, they are added."""

import hashlib
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple, overload

import msgspec

from storyseg.analysis.document import Document, pack, unpack

SLOTS = 4500  # for each language
SLOT_SENTENCES, SLOT_CHARACTERS = 100, 8000


class Entry(NamedTuple):
    """Entries sort with labelled programs first, then by the hash of the program's id."""

    unlabelled: bool
    rank: bytes
    duration: float
    slots: int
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
        return unpack(self.entries[index].data)

    def within(self, slots: int) -> Documents:
        """The first programs, up to a budget of slots: a slot is about ten minutes of speech."""
        return Documents(list(_within(self.entries, slots)))


def entry_of(document: Document, use_labels: bool) -> Entry:
    program = document.program
    if program.metadata is not None or (program.story_starts is not None and not use_labels):
        document = Document(document.transcript, document.offsets, document.terms, document.roles)
        document.program = program = msgspec.structs.replace(program, metadata=None)
        if not use_labels:
            program.story_starts = program.story_offsets = program.non_story_starts = None
    return Entry(
        unlabelled=program.story_starts is None,
        rank=hashlib.blake2b(program.program_id.encode(), digest_size=12).digest(),
        duration=document.duration,
        slots=math.ceil(max(document.size / SLOT_SENTENCES, len(document.transcript.text) / SLOT_CHARACTERS)),
        data=pack(document),
    )


class Sample:
    """A show's programs in one language."""

    def __init__(self) -> None:
        self._entries: list[Entry] = []
        self._slots = 0

    def extend(self, entries: list[Entry]) -> None:
        self._entries.extend(entries)
        self._slots += sum(entry.slots for entry in entries)
        if self._slots > 1.2 * SLOTS:
            self.entries()

    def entries(self) -> list[Entry]:
        self._entries = list(_within(sorted(self._entries, key=lambda entry: entry[:2]), SLOTS))
        self._slots = sum(entry.slots for entry in self._entries)
        return self._entries


def _within(entries: Sequence[Entry], slots: int) -> Iterator[Entry]:
    """The entries that begin within a budget. What a part of the archive drops, the whole drops too."""
    for entry in entries:
        if slots <= 0:
            return
        slots -= entry.slots
        yield entry
