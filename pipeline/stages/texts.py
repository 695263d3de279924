"""Fetching programs' text: from this run's spools, or from the transcripts that their part keeps."""

import functools
from collections import defaultdict
from collections.abc import Iterable

from pipeline.folder import transcripts
from pipeline.folder.catalog import Copy, Entry
from pipeline.folder.state import TRANSCRIPTS
from pipeline.folder.transcripts import Texts
from pipeline.job import Job
from storyseg.copies import whole
from storyseg.output.layout import table_file
from storyseg.program import Program


def is_kept(job: Job, entry: Entry, copy: Copy) -> bool:
    """Whether the copy's text can be had without reading its file."""
    if copy.spooled:
        return True
    if entry.rows is None or all(copy.digest != each.digest for each in entry.published):
        return False
    damaged = job.request.damaged.get(entry.rows.part, [])
    return TRANSCRIPTS not in damaged or (len(damaged) == len(entry.published) == 1)


def fetch(job: Job, wanted: Iterable[tuple[Entry, list[Copy]]]) -> Texts:
    texts: Texts = {}
    spools = defaultdict(list)
    for entry, copies in wanted:
        for copy in copies:
            if copy.spooled:
                spools[copy.spooled[0]].append((copy.spooled[2], copy))
            elif entry.rows and TRANSCRIPTS in job.request.damaged.get(entry.rows.part, []):
                texts[copy.digest] = transcripts.copy_of(_restored(job, entry.rows.part)[entry.program_id])[1]
            elif entry.rows:
                texts[copy.digest] = stored(job, entry.rows.part)[copy.digest]
    for spool, located in spools.items():
        with job.storage.open(f"{job.scratch}/{spool}") as stream:
            for offset, copy in located:
                stream.seek(offset)
                texts[copy.digest] = stream.read(copy.size)
    return texts


def spooled_program(job: Job, copy: Copy) -> Program:
    """Without fetching the rest of its spool."""
    assert copy.spooled
    with job.storage.open_ranges(f"{job.scratch}/{copy.spooled[0]}") as stream:
        stream.seek(copy.spooled[2])
        return transcripts.program_of(copy, {copy.digest: stream.read(copy.size)})


def program_of(copies: list[Copy], texts: Texts) -> Program:
    program = whole([transcripts.program_of(copy, texts) for copy in copies])
    program.source, program.line = copies[-1].source, copies[-1].line
    return program


def load(job: Job, entry: Entry, copies: list[Copy]) -> Program:
    return program_of(copies, fetch(job, [(entry, copies)]))


@functools.lru_cache(maxsize=1)
def stored(job: Job, part: int) -> Texts:
    return transcripts.from_table(job.read_table(table_file(TRANSCRIPTS, part)))


@functools.lru_cache(maxsize=1)
def _restored(job: Job, part: int) -> dict[str, Program]:
    return transcripts.restored(*(job.read_table(table_file(table, part)) for table in ("programs", "stories")))
