"""Reading: files become spooled programs, which any worker can fetch, and sightings of them, sorted by program."""

import itertools
import pickle
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import msgspec
import numpy as np

from pipeline.folder import rejections, transcripts
from pipeline.folder.catalog import Copy, FileEntry, encode, file_entry_of, file_tag
from pipeline.folder.index import RECORDS_IN_A_TASK, Record, key_of
from pipeline.folder.rejections import Reason
from pipeline.inputs import InputFile, labelled, merged_options, overlay
from pipeline.job import LARGEST_TASK, PROGRAM_WEIGHT, SMALLEST_TASK, Job, Sent, divide, unique_name
from pipeline.stages import Outcome
from pipeline.stages.identity import Unnamed, fingerprint_keys, identify
from storyseg.copies import named_by_file, recording_of
from storyseg.fitting.shows import Profile, profile_for_sample
from storyseg.program import Program, Rejection
from storyseg.readers.names import extension
from storyseg.readers.options import JSON_LINES, Share, SharedReadOptions
from storyseg.steps import UNREADABLE
from storyseg.storage import is_url

_COMPRESSION = 16  # on the high side, since too low a guess would leave workers unused
_LARGEST_READ = 8 * LARGEST_TASK  # every later task opens a file of each of these, so they are few
_SMALLEST_SHARE = LARGEST_TASK // 4
_MOST_READERS = 4  # of one file; with more, unzipping it would be most of their work
_SAME_NAME = 64  # more files of one name than this are not copies of each other, and may be read apart
_PROFILES_AT_ONCE = 32  # so that each finds the code and tables of style in the processor's cache
SPOOL_BITS = 24  # a spool's number holds its task's number above these


class Sighting(msgspec.Struct, array_like=True, gc=False):
    """A program in a file that was read, or without a copy, a program that has left the file."""

    source: str
    program_id: str = ""
    copy: Copy | None = None
    profile: Profile | None = None


class Read(Outcome):
    sightings: Sent = msgspec.field(default_factory=Sent)
    files: Sent = msgspec.field(default_factory=Sent)
    fingerprints: Sent = msgspec.field(default_factory=Sent)
    reasons: list[Reason] = []
    cleared: list[int] = []
    labels_used: list[str] = []


def weigh(file: InputFile) -> int:
    packed = file.source.lower().endswith((".gz", ".zst", ".parquet"))
    return PROGRAM_WEIGHT + file.size * (_COMPRESSION if packed else 1)


def plan(job: Job) -> Iterator[tuple[int, list[InputFile]]]:
    """Files of one name are read together, since they may be one recording."""
    groups = []
    files = sorted(job.load("files", list[InputFile]), key=lambda file: recording_of(file.source))
    total, whole = sum(map(weigh, files)), []
    for file in files:
        if (readers := _readers_for(job, file, total)) > 1:
            for reader in range(readers):
                yield weigh(file) // readers, [msgspec.structs.replace(file, share=Share(reader, readers))]
        else:
            whole.append(file)
    for _, run in itertools.groupby(whole, lambda file: recording_of(file.source)[0]):
        if len(same := list(run)) > _SAME_NAME or sum(map(weigh, same)) > LARGEST_TASK:
            groups += [list(each) for _, each in itertools.groupby(same, lambda file: recording_of(file.source))]
        else:
            groups.append(same)
    for task in divide(groups, lambda group: sum(map(weigh, group)), job.workers, _LARGEST_READ):
        yield sum(map(weigh, own := list(itertools.chain(*task)))), own


def _readers_for(job: Job, file: InputFile, total: int) -> int:
    """Several workers read a shard that would leave them waiting for one.

    Each goes through all of its bytes, so it must be local. And none of them could tell that a program has left it, so
    it must be new.
    """
    readers = min(round(job.workers * weigh(file) / total), weigh(file) // _SMALLEST_SHARE, _MOST_READERS)
    if readers < 2 or is_url(file.source) or extension(file.source) not in JSON_LINES:
        return 1
    return 1 if job.index("files").get([key_of(file.source)]) else readers


def run(job: Job, task: str, read_programs: Callable[..., Iterator[Program | Rejection]]) -> Read:
    files = job.load(task, list[InputFile])
    labels = pickle.loads(job.load("labels", bytes)) if job.folder is None else None  # `fit` learns from them
    reader = _Reader(job, int(task.rpartition("/")[2].partition("-")[0]) << SPOOL_BITS)
    for batch in itertools.batched(files, RECORDS_IN_A_TASK, strict=False):
        known = job.index("files").get(key_of(file.source) for file in batch)
        for file in batch:
            old = file_entry_of(known[key]) if (key := key_of(file.source)) in known else FileEntry(file.source)
            options = merged_options(job.state.reading, old.options, job.request.reading, labels=job.folder is None)
            options = SharedReadOptions(**msgspec.structs.asdict(options), share=file.share)
            records = read_programs(file.path, options=options, storage=job.storage)
            reader.take(file, old, labelled(records, labels, reader.outcome.labels_used))
    return reader.finish()


@dataclass
class _File:
    """One that has been read, though its programs may still wait for their ids."""

    file: InputFile
    old: FileEntry
    keys: list[int] = field(default_factory=list)
    ids: dict[str, str] = field(default_factory=dict)
    faults: list[Rejection] = field(default_factory=list)


class _Reader:
    def __init__(self, job: Job, first_spool: int) -> None:
        self.job, self.outcome = job, Read()
        self._spool: list[bytes] = []
        self._spool_size = 0
        self._spool_name, self._spool_number = unique_name("spool"), first_spool
        # A spool's new programs go to one part, so a small job needs small spools to keep all workers busy.
        self._full_spool = min(max(job.shared("weight", int) // (64 * job.workers), SMALLEST_TASK // 2), 4 << 20)
        self._unprofiled: list[tuple[int, Sighting, Program]] = []
        self._sightings: list[Record] = []
        self._fingerprints: list[Record] = []
        self._files: list[_File] = []
        self._unnamed: list[tuple[_File, Unnamed]] = []
        self._waiting = 0
        self._programs = 0

    def take(self, file: InputFile, old: FileEntry, records: Iterable[Program | Rejection]) -> None:
        if self._waiting > LARGEST_TASK // 2 and recording_of(file.source) != recording_of(self._files[-1].file.source):
            self._close_files()
        self._files.append(read := _File(file, old))
        self._waiting += weigh(file)
        for record in records:
            if isinstance(record, Rejection):
                read.faults.append(record)
            elif named_by_file(record):
                self._unnamed.append((read, Unnamed.of(record, file, old)))
            else:
                self._sight(read, record, record.program_id)

    def finish(self) -> Read:
        self._close_files()
        self._close_spool()
        self._profile()
        self.outcome.sightings.send(self.job, self._sightings)
        self.outcome.counts = {"programs_read": self._programs, "rejections": len(self.outcome.reasons)}
        return self.outcome

    def _sight(self, read: _File, program: Program, program_id: str, **details: Any) -> None:
        copy, text = transcripts.copy_of(program, program_id)
        copy = msgspec.structs.replace(
            copy, spooled=(self._spool_name, self._spool_number, self._spool_size), **details
        )
        if self.job.state.any_restored:
            copy.outline = transcripts.outline(program)
        self._programs += 1
        read.keys.append(key_of(program_id))
        self._unprofiled.append((read.keys[-1], Sighting(program.source, program_id, copy), program))
        if program.series or len(self._unprofiled) == _PROFILES_AT_ONCE:
            self._profile()
        self._spool.append(text)
        self._spool_size += len(text)
        if self._spool_size + PROGRAM_WEIGHT * len(self._spool) >= self._full_spool:
            self._close_spool()

    def _add(self, key: int, sighting: Sighting) -> None:
        self._sightings.append(Record(key, 0, encode(sighting)))
        if len(self._sightings) >= 2 * RECORDS_IN_A_TASK:
            self.outcome.sightings.send(self.job, self._sightings)

    def _profile(self) -> None:
        for key, sighting, program in self._unprofiled:
            sighting.profile = profile_for_sample(program)
            self._add(key, sighting)
        self._unprofiled = []

    def _close_spool(self) -> None:
        if self._spool:
            with self.job.storage.create(f"{self.job.scratch}/{self._spool_name}") as stream:
                stream.writelines(self._spool)
            self._spool, self._spool_size = [], 0
            self._spool_name, self._spool_number = unique_name("spool"), self._spool_number + 1

    def _close_files(self) -> None:
        """Ids are looked up for many files at once."""
        ids = identify(self.job, [unnamed for _, unnamed in self._unnamed])
        for (read, unnamed), program_id in zip(self._unnamed, ids, strict=True):
            read.ids[unnamed.part] = program_id
            details = {"richness": unnamed.richness, "fingerprint": unnamed.fingerprint, "modified": read.file.modified}
            self._sight(read, unnamed.program, program_id, **details)
            keys = fingerprint_keys(unnamed.source, unnamed.fingerprint)
            self._fingerprints += [Record(key, read.keys[-1], b"") for key in keys]
        self.outcome.files.send(self.job, [self._file_record(read) for read in self._files])
        self.outcome.fingerprints.send(self.job, self._fingerprints)
        self._files, self._unnamed, self._waiting = [], [], 0

    def _file_record(self, read: _File) -> Record:
        source, old, request = read.file.source, read.old, self.job.request
        keys = np.unique(np.array(read.keys, np.int64))
        missing = np.setdiff1d(np.frombuffer(old.programs, np.int64), keys)
        if read.faults:  # what cannot be read may be any of them, so they stay
            keys, read.ids = np.union1d(keys, missing), old.ids | read.ids
        else:
            for key in missing.tolist():
                self._add(key, Sighting(source))
        self.outcome.reasons += rejections.of_file(source, read.faults)
        if old.has_rejections:
            self.outcome.cleared.append(rejections.file_owner(key_of(source)))
        again = request.trial or any(fault.reason.startswith(UNREADABLE) for fault in read.faults)
        entry = FileEntry(source, keys.tobytes(), read.ids, overlay(old.options, request.reading), bool(read.faults))
        tag = file_tag("" if again else read.file.stamp, request.reading_key)
        return Record(key_of(source), tag, encode(entry))
