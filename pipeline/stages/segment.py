"""Segmenting: a part's programs become rows, which join its other rows in new files, staged for publishing."""

import contextlib
import functools
import itertools
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.folder.catalog import among, read_parquet, write_parquet
from pipeline.inputs import InputFile, Reader
from pipeline.job import SMALLEST_TASK, Job
from pipeline.stages import fit
from pipeline.stages.assign import Part
from storyseg.analysis.document import analyse
from storyseg.fitting.model import Model
from storyseg.output.tables import SCHEMAS, result_tables
from storyseg.program import Program
from storyseg.results import PROGRAM_TABLES, table_file
from storyseg.settings import Settings
from storyseg.storage import is_url
from storyseg.stories import segment_document

_BATCH = 64  # programs held as Python objects at once
_WARM_UP_UTTERANCES = 50
_ROW_GROUPS = {"boundaries": None, "programs": 64, "stories": 1024}
_REPEATING = ("program_id", "kind", "series", "language", "aired_at", "metadata", "source", "model_id")


class Segmented(msgspec.Struct):
    part: int
    programs: dict[str, tuple[int, float]] = {}  # how many stories and seconds each has
    failures: fit.Failures = {}
    changes: dict[str, int] = {}


@functools.lru_cache(maxsize=1)
def load_model(job: Job) -> Model:
    return Model.from_bytes(job.storage.read(f"{job.scratch}/model"))


def run(job: Job, task: str) -> None:
    part = job.load(task, Part)
    outcome = Segmented(part.number)
    rows = _segment(job, part, outcome)
    replaced = [*outcome.programs, *part.to_remove]
    for name in PROGRAM_TABLES:
        file = table_file(name, part.number)
        old = SCHEMAS[name].empty_table()
        if job.storage.exists(f"{job.folder}/{file}"):
            old = read_parquet(job.storage, f"{job.folder}/{file}").cast(SCHEMAS[name])
        leaving = among(old["program_id"], replaced)
        table = pa.concat_tables([old.filter(pc.invert(leaving)), rows[name]])
        write_parquet(job.storage, f"{job.staged}/{file}", table, **_layout(name))
        if name == "stories":
            changes = _changes(old.filter(leaving), rows[name])
    outcome.changes = {change: len(story_ids) for change, story_ids in changes.items()}
    job.save(f"changes/{part.number}", changes)
    job.finish_task(task, outcome)


def warm_up(job: Job) -> None:
    """Loads the dictionaries and compiled code that the input will need, for a worker that would else be waiting."""
    with contextlib.suppress(Exception):  # any trouble comes again in a task, which reports it
        (first,) = job.load("first", list[InputFile])
        if is_url(first.source) or (first.size > SMALLEST_TASK and ".jsonl" not in first.source):
            return  # its first program cannot be had quickly
        if isinstance(program := next(Reader(job.storage, job.read_options).read(first)), Program):
            del program.utterances[_WARM_UP_UTTERANCES:]
            document = analyse(program, job.load("settings", Settings))
            if job.model_id:
                segment_document(document, load_model(job))


def _layout(name: str) -> dict[str, Any]:
    """Small row groups let a reader fetch one program; text and curves gain nothing from dictionaries or statistics."""
    repeating = [column for column in SCHEMAS[name].names if column in _REPEATING]
    searched = [field.name for field in SCHEMAS[name] if field.name != "text" and not pa.types.is_nested(field.type)]
    return {"row_group_size": _ROW_GROUPS[name], "use_dictionary": repeating, "write_statistics": searched}


def _segment(job: Job, part: Part, outcome: Segmented) -> dict[str, pa.Table]:
    if job.model_id is None:
        documents = fit.handed_over(job, part, outcome.failures)
    else:
        documents = fit.analysed(job, part, load_model(job).settings, outcome.failures)
    tables = {name: [SCHEMAS[name].empty_table()] for name in PROGRAM_TABLES}
    while batch := list(itertools.islice(documents, _BATCH)):
        model, results = load_model(job), []
        for document in batch:
            program_id = document.program.program_id
            if (result := fit.attempt(outcome.failures, program_id, segment_document, document, model)) is not None:
                results.append(result)
                outcome.programs[program_id] = (len(result.stories), float(document.duration))
        for name, table in result_tables(results).items():
            tables[name].append(table)
    return {name: pa.concat_tables(batches) for name, batches in tables.items()}


def _changes(old: pa.Table, new: pa.Table) -> dict[str, list[str]]:
    """The ids of the stories that were removed, added, or changed in any column."""
    old_ids, new_ids = old["story_id"], new["story_id"]
    before = old.filter(among(old_ids, new_ids)).sort_by("story_id")
    after = new.filter(among(new_ids, old_ids)).sort_by("story_id")
    remodelled = pc.not_equal(before["model_id"], after["model_id"])  # spares a refit the slow comparison
    pairs = zip(*(table.filter(pc.invert(remodelled)).to_pylist() for table in (before, after)), strict=True)
    edited = [now["story_id"] for was, now in pairs if was != now]
    return {
        "removed": old_ids.filter(pc.invert(among(old_ids, new_ids))).to_pylist(),
        "added": new_ids.filter(pc.invert(among(new_ids, old_ids))).to_pylist(),
        "changed": after["story_id"].filter(remodelled).to_pylist() + edited,
    }
