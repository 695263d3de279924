"""Lasting ids for programs that have only their file's name: a moved or compressed file is known by its words.

The id is the first path under which the program was seen.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from pipeline.folder.catalog import Copy, Entry, FileEntry, entry_of
from pipeline.folder.index import key_of
from pipeline.inputs import InputFile, local_file
from pipeline.job import Job
from storyseg.copies import Fingerprint, precedence, recording_of, richness
from storyseg.program import Program
from storyseg.readers import names
from storyseg.storage import is_url


class Unnamed(NamedTuple):
    program: Program
    source: str
    part: str  # what follows the path in its name, where a file holds several recordings
    known_as: str | None  # the id that it had when this file was last read
    fingerprint: Fingerprint
    richness: int
    modified: str

    @classmethod
    def of(cls, program: Program, file: InputFile, old: FileEntry) -> Unnamed:
        part = program.program_id.removeprefix(program.source)
        return cls(
            program, file.source, part, old.ids.get(part), Fingerprint.of(program), richness(program), file.modified
        )

    @property
    def series(self) -> str | None:
        return self.program.series


def fingerprint_keys(source: str, fingerprint: Fingerprint) -> list[int]:
    """One for just these words, and two that mostly outlast an edit."""
    near = (key_of(names.stem(source), shingle) for shingle in fingerprint.sketch[:2])
    return [key_of(fingerprint.words, _day_in_name(source)), *near]


def identify(job: Job, programs: list[Unnamed]) -> list[str]:
    lookups = [
        [*fingerprint_keys(new.source, new.fingerprint), key_of(new.fingerprint.words, None)] for new in programs
    ]
    found = job.index("fingerprints").get(key for keys in lookups for key in keys)
    likely = [
        {each for key in keys if key in found for each in np.frombuffer(found[key].value, np.int64).tolist()}
        for keys in lookups
    ]
    named = (key_of(name) for new in programs for name in (new.program.program_id, new.known_as) if name)
    entries = {key: entry_of(record) for key, record in job.index("programs").get(set(named).union(*likely)).items()}

    ids: dict[int, str] = {}
    tonight: dict[tuple[str, str], list[tuple[str, Copy | Unnamed]]] = defaultdict(list)
    # Those with an id go first, and then the richest, which gives a new recording its name.
    order = sorted(
        enumerate(programs), key=lambda pair: (bool(pair[1].known_as), precedence(pair[1].program, pair[1].richness))
    )
    for number, new in reversed(order):
        alike = tonight[names.stem(new.source), new.part]
        if new.known_as and not _parts_from_its_copies(job, new, entries.get(key_of(new.known_as))):
            ids[number] = new.known_as
        else:
            earlier = (entries[key] for key in sorted(likely[number]) if key in entries)
            candidates = [(entry.program_id, copy) for entry in earlier for copy in _copies(entry)] + alike
            ids[number] = _closest(job, new, candidates) or _new_id(new, entries.get(key_of(new.program.program_id)))
        alike.append((ids[number], new))
    return [ids[number] for number in range(len(programs))]


def _copies(entry: Entry) -> list[Copy]:
    return [copy for copy in (*entry.published, *entry.copies) if copy.fingerprint]


def _closest(job: Job, new: Unnamed, candidates: Iterable[tuple[str, Copy | Unnamed]]) -> str | None:
    same = [(program_id, old) for program_id, old in candidates if _same_broadcast(job, new, old)]
    return max(same, key=lambda pair: _shared_ending(pair[1].source, new.source))[0] if same else None


def _same_broadcast(job: Job, new: Unnamed, old: Copy | Unnamed) -> bool:
    assert old.fingerprint is not None
    if old.source == new.source or not new.fingerprint.resembles(old.fingerprint):
        return False
    if recording_of(old.source) == recording_of(new.source):
        return True
    if _is_rerun(job, new, old):
        return False
    same_name, same_words = (
        names.stem(old.source) == names.stem(new.source),
        old.fingerprint.words == new.fingerprint.words,
    )
    match _modified_now(job, old):
        case None:  # moved
            return same_name or same_words
        case old.modified:  # copied, or reached through a snapshot
            return same_name and same_words and old.series == new.series
        case _:  # the old path holds something else now, and keeps its id
            return False


def _is_rerun(job: Job, new: Unnamed, old: Copy | Unnamed) -> bool:
    """Whether the paths give two different days."""
    days = {_day_in_name(new.source), _day_in_name(old.source)}
    if days != {None}:
        return len(days - {None}) > 1
    days = {_day_in_folders(new.source), _day_in_folders(old.source)}
    # A snapshot's folder is dated too, but it stands in for the archive, and its files keep their times.
    return len(days - {None}) > 1 and (job.is_present(old.source) or old.modified != new.modified)


def _parts_from_its_copies(job: Job, new: Unnamed, entry: Entry | None) -> bool:
    """Whether the file now holds another broadcast, while some other file still holds the one that it held."""
    others = [copy for copy in (entry.copies if entry else ()) if copy.source != new.source and copy.fingerprint]
    if any(
        copy.fingerprint and new.fingerprint.resembles(copy.fingerprint) for copy in (_copies(entry) if entry else ())
    ):
        return False
    return any(
        recording_of(copy.source) != recording_of(new.source) and _modified_now(job, copy) == copy.modified
        for copy in others
    )


def _new_id(new: Unnamed, namesake: Entry | None) -> str:
    """Its path, unless a program that has since moved away holds that."""
    taken = namesake is not None and any(copy.source != new.source for copy in _copies(namesake))
    return new.program.program_id + (f"#{new.fingerprint.words[:4].hex()}" if taken else "")


def _modified_now(job: Job, old: Copy | Unnamed) -> str | None:
    """None for a file that is gone. A bucket is not asked about what lies outside the input."""
    if isinstance(old, Unnamed):
        return old.modified
    if is_url(old.source):
        return old.modified if job.is_present(old.source) else None
    return local_file(old.source).modified or None


def _shared_ending(first: str, second: str) -> int:
    """How many names two paths have in common at their end, the file's format aside."""
    ends = ([names.stem(path), *reversed(names.parts(path)[:-1])] for path in (first, second))
    return len(list(itertools.takewhile(bool, map(str.__eq__, *ends, strict=False))))


def _day_in_name(source: str) -> str | None:
    return names.date_in(names.file_name(source))


def _day_in_folders(source: str) -> str | None:
    """The nearest folder's date, also where year, month and day are a folder each."""
    folders = names.parts(source)[:-1]
    return next(
        filter(None, (names.date_in("-".join(folders[first:])) for first in reversed(range(len(folders))))), None
    )
