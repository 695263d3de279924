"""Assigning: once all is read, the programs to segment are shared out among parts.

A part is one file in each table of programs. A program stays in its part for good, so that replacing one file
swaps its old rows for its new ones, and new programs cost no rewriting of old ones.
"""

from collections import defaultdict

import msgspec
import pyarrow.compute as pc

from pipeline.folder.catalog import Catalog, Copy, among
from pipeline.job import SMALLEST_TASK, Job, divide
from pipeline.settling import Settlement, place, settle
from pipeline.stages import read
from storyseg.results import PROGRAM_TABLES, table_file

_FULL_ENOUGH = 4 * SMALLEST_TASK  # a last part below this takes in more, so that quiet nights add no files


class Part(msgspec.Struct):
    number: int
    to_segment: list[Copy] = []
    to_remove: list[str] = []

    @property
    def weight(self) -> int:
        return 1 + sum(copy.size for copy in self.to_segment)


class Assignment(msgspec.Struct):
    settlement: Settlement
    input_programs: int
    outgrown: bool  # the saved model is due for a new fit, so nothing is segmented with it


def decide(job: Job, catalog: Catalog, present: list[str], harvest: read.Harvest) -> Assignment:
    """Brings the catalog's sources up to date, and says what is to be done about its programs."""
    catalog.replace_sources(harvest.stamps, harvest.faults)
    settlement = settle(catalog, present, harvest.stamps, harvest.copies, job.model_id, job.prune)
    rows = catalog.copies
    unread = pc.and_not(among(rows["source"], present), pc.or_(among(rows["source"], harvest.stamps), rows["gone"]))
    fresh = {copy.program_id for copy in harvest.copies}
    others = rows["program_id"].filter(pc.and_not(unread, among(rows["program_id"], fresh)))
    programs = len(fresh) + pc.count_distinct(others).as_py()
    return Assignment(settlement, programs, job.refit_at is not None and programs >= job.refit_at)


def plan(job: Job) -> list[str]:
    catalog = load_catalog(job)
    assignment = decide(job, catalog, job.load("present", list[str]), read.gather(job))
    job.save("assignment", assignment)
    if assignment.outgrown:
        return []
    parts = _parts(assignment.settlement, catalog, job.workers)
    return job.add_tasks("segment" if job.model_id else "analyse", ((part.weight, part) for part in parts))


def load_catalog(job: Job) -> Catalog:
    """The folder's catalog, less whatever it says of table files that have since been deleted."""
    if job.folder is None:
        return Catalog()
    catalog = Catalog.load(job.storage, job.folder)
    files = {f"{table}/{name}" for table in PROGRAM_TABLES for name in job.storage.names(f"{job.folder}/{table}")}
    parts = pc.unique(catalog.copies["part"]).drop_null().to_pylist()
    if lost := [part for part in parts if any(table_file(table, part) not in files for table in PROGRAM_TABLES)]:
        catalog.forget_parts(lost)
    return catalog


def _parts(settlement: Settlement, catalog: Catalog, workers: int) -> list[Part]:
    to_segment: dict[int | None, list[Copy]] = defaultdict(list)
    for copy, number in sorted(settlement.to_segment, key=lambda pair: place(pair[0])):
        to_segment[number].append(copy)
    numbers = catalog.copies["part"]
    last = pc.max(numbers).as_py() or 0
    filled = pc.sum(catalog.copies["size"].filter(pc.equal(numbers, last))).as_py() or 0
    groups = divide(to_segment.pop(None, []), lambda copy: copy.size, workers)
    for number, group in enumerate(groups, last + (filled >= _FULL_ENOUGH)):
        to_segment[number] += group

    parts = {number: Part(number, copies) for number, copies in to_segment.items() if number is not None}
    for copy in settlement.to_remove:
        assert copy.part is not None
        parts.setdefault(copy.part, Part(copy.part)).to_remove.append(copy.program_id)
    return list(parts.values())
