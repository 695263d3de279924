"""Recording: what the run learned of files and programs becomes a new level of each index of the catalog."""

import functools
import itertools
from collections import defaultdict
from collections.abc import Iterator

import msgspec
import numpy as np
import pyarrow as pa

from pipeline.folder.catalog import READ_AGAIN, encode, file_entry_of
from pipeline.folder.index import REMOVED, KeyRange, Record, Slice, key_ranges, latest, to_table, write_sorted
from pipeline.folder.state import CATALOG
from pipeline.job import Job, Sent, unique_name
from pipeline.stages import Outcome
from pipeline.stages.assign import Decision
from pipeline.stages.read import Read
from pipeline.stages.reconcile import Reconciled
from pipeline.stages.updates import Updates

_SAME_FINGERPRINT = 32  # programs remembered under one key; a show's fixed opening would give it to all of them
_REOPEN = -2  # the tag of a record that is no file's entry, but has the file read again


class Merge(msgspec.Struct):
    index: str
    keys: KeyRange


class Recorded(Outcome):
    index: str
    written: Slice


def plan(job: Job) -> Iterator[tuple[int, Merge]]:
    if job.request.plan_only or job.load("decision", Decision).instead:
        return
    files, fingerprints = [job.load("pruned-files", Sent)], []
    for read in job.outcomes("read", Read):
        files.append(read.files)
        fingerprints.append(read.fingerprints)
    entries = []
    for reconciled in job.outcomes("reconcile", Reconciled):
        files.append(_reopen(job, reconciled.dropped))
    for updates in itertools.chain(job.outcomes("assign", Updates), job.outcomes("write", Updates)):
        entries.append(updates.entries)
        files.append(_reopen(job, [(key, 0) for key in set(updates.reopened)]))
    yield from merges(
        job, {"programs": Sent.of(entries), "files": Sent.of(files), "fingerprints": Sent.of(fingerprints)}
    )


def merges(job: Job, sent: dict[str, Sent]) -> Iterator[tuple[int, Merge]]:
    job.save("updates", sent)
    for index, records in sent.items():
        _, taken_in = job.index(index).split(records.count)
        yield from ((1, Merge(index, keys)) for keys in key_ranges(records.count and records.count + taken_in.size))


def _reopen(job: Job, files: list[tuple[int, int]]) -> Sent:
    sent = Sent()
    sent.send(job, [Record(file, _REOPEN, np.int64(program).tobytes()) for file, program in files])
    return sent


def run(job: Job, task: str) -> Recorded:
    merge = job.load(task, Merge)
    sent, index = job.shared("updates", dict[str, Sent])[merge.index], job.index(merge.index)
    if merge.index == "programs":
        new = job.received_table(sent.names, merge.keys)
    else:
        updates = defaultdict(list)
        for record in job.receive(sent.names, merge.keys):
            updates[record.key].append(record)
        old, combine = index.get(updates), _file if merge.index == "files" else _fingerprint
        new = to_table([combine(key, old.get(key), records) for key, records in updates.items()])
    kept, taken_in = index.split(sent.count)
    table = latest(pa.concat_tables([taken_in.history(merge.keys), new]), keep_removed=bool(kept.levels))
    name = f"{unique_name(merge.index)}.parquet"
    write_sorted(job.storage, f"{job.staged}/{CATALOG}/{name}", table, durable=True)
    return Recorded(index=merge.index, written=Slice(name, merge.keys, len(table)))


def _file(key: int, old: Record | None, updates: list[Record]) -> Record:
    read = [each for each in updates if each.tag != _REOPEN]
    record = functools.reduce(_joined, read) if read else old
    dropped = [np.frombuffer(each.value, np.int64)[0] for each in updates if each.tag == _REOPEN]
    if record is None or record.tag == REMOVED or not dropped:
        return record or Record(key, REMOVED, b"")
    entry = file_entry_of(record)
    entry.programs = np.setdiff1d(np.frombuffer(entry.programs, np.int64), dropped).tobytes()
    return (
        Record(key, READ_AGAIN, encode(entry)) if entry.programs or entry.has_rejections else Record(key, REMOVED, b"")
    )


def _joined(first: Record, second: Record) -> Record:
    """Of two readers' shares of a file."""
    entry, other = file_entry_of(first), file_entry_of(second)
    entry.programs = np.unique(np.frombuffer(entry.programs + other.programs, np.int64)).tobytes()
    entry.ids |= other.ids
    entry.has_rejections |= other.has_rejections
    return Record(first.key, first.tag if first.tag == second.tag else READ_AGAIN, encode(entry))


def _fingerprint(key: int, old: Record | None, updates: list[Record]) -> Record:
    programs = [*np.frombuffer(old.value if old else b"", np.int64).tolist(), *(each.tag for each in updates)]
    return Record(key, 0, np.array(list(dict.fromkeys(programs))[-_SAME_FINGERPRINT:], np.int64).tobytes())


def indexes(job: Job) -> dict[str, list[list[Slice]]]:
    """The catalog's levels after this run."""
    levels, sent = dict(job.state.indexes), job.load("updates", dict[str, Sent])
    written = defaultdict(list)
    for outcome in job.outcomes("record", Recorded):
        written[outcome.index].append(outcome.written)
    for index, slices in written.items():
        levels[index] = [*job.index(index).split(sent[index].count)[0].levels, slices]
    return levels
