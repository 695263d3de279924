"""What a task has to tell the catalog of the programs that it dealt with."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import msgspec

from pipeline.folder import rejections
from pipeline.folder.catalog import GONE, Copy, Entry, encode
from pipeline.folder.index import REMOVED, Record
from pipeline.folder.rejections import Reason
from pipeline.job import Job, Sent
from pipeline.stages import Outcome


class Updates(Outcome):
    """A task's changes to the catalog."""

    entries: Sent = msgspec.field(default_factory=Sent)
    reopened: list[int] = []  # the keys of files to read again, whatever their stamps
    reasons: list[Reason] = []
    cleared: list[int] = []  # the owners whose earlier reasons go
    any_gone: bool = False

    @contextmanager
    def collecting(self, job: Job) -> Iterator[Callable[[Entry, list[Copy]], None]]:
        """Gives a function that takes an entry, and the copies that its rows now stand for."""
        records: list[Record] = []
        yield lambda entry, counted: records.append(self._record(entry, counted))
        self.entries.send(job, records)

    def _record(self, entry: Entry, counted: list[Copy]) -> Record:
        if entry.rows and counted:
            entry.older = _older(entry, counted)
            entry.rows.copies = counted
        for copy in (*entry.copies, *entry.published):
            copy.spooled = None
        if entry.has_rejections:
            self.cleared.append(entry.key)
        self.reasons += (reasons := rejections.of_program(entry))
        entry.has_rejections = bool(reasons)
        self.any_gone |= entry.tag == GONE
        # A correction waits for its program to return.
        return (
            Record(entry.key, entry.tag, encode(entry))
            if entry.copies or entry.rows or entry.correction
            else Record(entry.key, REMOVED, b"")
        )


def _older(entry: Entry, counted: list[Copy]) -> list[bytes]:
    winner, failure = counted[-1], entry.failure
    rivals = [
        copy for copy in entry.copies if not failure or (copy.source, copy.line) != (failure.source, failure.line)
    ]
    rivals += [copy for copy in entry.published if copy.source != winner.source]
    beaten = {copy.speech for copy in rivals if copy.richness >= winner.richness and copy.speech}
    return sorted(beaten.union(entry.older).difference(*((copy.speech, copy.digest) for copy in counted)))
