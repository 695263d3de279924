"""Segmenting: a part's programs become rows, which wait in Arrow files to be written."""

import io
import itertools
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING, BinaryIO

import msgspec
import pyarrow as pa

from pipeline import imports
from pipeline.folder.catalog import Measures
from pipeline.inputs import InputFile, merged_options
from pipeline.job import SMALLEST_TASK, Job, unique_name
from pipeline.stages import Outcome, fit, texts
from pipeline.stages.analyse import Analysed, Extents
from pipeline.stages.assign import Order, Part, orders_of, parts
from storyseg import steps
from storyseg.output.layout import PROGRAM_TABLES
from storyseg.output.tables import SCHEMAS, result_tables
from storyseg.program import Program, Rejection
from storyseg.storage import is_url

if TYPE_CHECKING:
    from storyseg.stories import SegmentedProgram

type _Step = Callable[[Iterator[steps.ToSegment]], Iterator[SegmentedProgram | Rejection]]

_BATCH = 64  # programs held as Python objects at once
_WARM_UP_UTTERANCES = 50


class Task(msgspec.Struct):
    part: Part
    analysed: Analysed | None


class Cut(msgspec.Struct, array_like=True, gc=False):
    basis: str
    model_id: str
    story_ids: str
    measures: Measures
    unplaced: list[str]


class Cuts(msgspec.Struct):
    made: dict[str, Cut] = {}  # by program id
    failures: dict[str, Rejection] = {}


class Segmented(Outcome):
    part: Part
    name: str  # of the cuts' file; the tables lie beside it


def plan(job: Job) -> Iterator[tuple[int, Task]]:
    job.save("models", fit.assemble(job))
    analysed = {outcome.part: outcome for outcome in job.outcomes("analyse", Analysed)} if job.fits else {}
    return ((part.weight, Task(part, analysed.get(part.number))) for part in parts(job) if job.folder)


def run(job: Job, name: str, segment: _Step) -> Segmented:
    task, cuts = job.load(name, Task), Cuts()
    outcome = Segmented(part=task.part, name=unique_name("rows"))
    with ExitStack() as files:
        writers = {}
        for table in PROGRAM_TABLES:
            stream = files.enter_context(job.storage.create(f"{job.scratch}/{outcome.name}.{table}"))
            writers[table] = files.enter_context(pa.ipc.new_stream(stream, SCHEMAS[table]))
        analysed = job.storage.open(f"{job.scratch}/{task.analysed.documents}") if task.analysed else io.BytesIO()
        results = _results(job, task, files.enter_context(analysed), segment, cuts)
        for batch in itertools.batched(results, _BATCH, strict=False):
            for table, rows in result_tables(batch).items():
                writers[table].write_table(rows)
    job.save(outcome.name, cuts)
    outcome.counts = {
        "programs": len(cuts.made),
        "stories": sum(cut.measures.stories for cut in cuts.made.values()),
        "seconds_of_speech": round(sum(cut.measures.seconds for cut in cuts.made.values())),
        "rejections": len(cuts.failures),
    }
    return outcome


def rows_of(job: Job, outcome: Segmented, table: str) -> pa.Table:
    with job.storage.open(f"{job.scratch}/{outcome.name}.{table}") as stream:
        return pa.ipc.open_stream(pa.memory_map(stream.name)).read_all()


def _results(job: Job, task: Task, documents: BinaryIO, segment: _Step, cuts: Cuts) -> Iterator[SegmentedProgram]:
    imports.load_analysis()
    from storyseg.analysis.document import unpack

    extents = job.load(f"{task.analysed.documents}.extents", Extents) if task.analysed else {}
    failed = {failure.program_id: failure for failure in task.analysed.failures} if task.analysed else {}
    orders = [order for order in orders_of(job, task.part) if order.cut]
    cuts.failures = {key: failed[key] for order in orders if (key := order.entry.program_id) in failed}
    orders = [order for order in orders if order.entry.program_id not in failed]
    fetched = texts.fetch(job, ((each.entry, each.copies) for each in orders if each.entry.program_id not in extents))
    served = [_serving(job, order) for order in orders]

    def request(order: Order, model_id: str) -> steps.ToSegment:
        entry, model = order.entry, fit.load_model(job, model_id)
        if extent := extents.get(entry.program_id):
            documents.seek(extent[0])
        record = unpack(documents.read(extent[1])) if extent else texts.program_of(order.copies, fetched)
        show = entry.show if entry.show in model.fits else order.profile
        return steps.ToSegment(record, model, show, entry.correction)

    results = segment(request(order, model_id) for order, (_, model_id, _) in zip(orders, served, strict=True))
    for order, (basis, model_id, show_is_found), result in zip(orders, served, results, strict=True):
        program_id = order.entry.program_id
        if isinstance(result, Rejection):
            cuts.failures[program_id] = result
        else:
            story_ids = " ".join([story.story_id for story in result.rows])
            cuts.made[program_id] = Cut(basis, model_id, story_ids, _measures(result), result.lost)
            yield result._replace(show=order.entry.show) if show_is_found else result


def _serving(job: Job, order: Order) -> tuple[str, str, bool]:
    """The basis and the model for a program, and whether the folder names its show: a given model names its own."""
    models, rows = job.shared("models", fit.Models), order.entry.rows
    show = models.shows[order.entry.show]
    if rows and order.as_before:
        return rows.basis, rows.model_id, show.fitted_on is not None
    if given := job.request.given:
        return given, given, False
    return show.basis, show.given or models.model_id or "", show.fitted_on is not None


def _measures(result: SegmentedProgram) -> Measures:
    stories = result.rows
    confidence = sum([story.confidence or 0 for story in stories[1:]]) / (len(stories) - 1) if stories[1:] else None
    filler = sum([len(story.text) for story in stories if story.kind != "story"]) / len(result.document.transcript.text)
    return Measures(len(stories), float(result.document.duration), confidence, filler)


def warm_up(job: Job) -> None:
    """Loads the dictionaries and compiled code that the input will need, for a worker that would else be waiting."""
    imports.load_analysis()
    for first in job.load("first", list[InputFile]):
        if is_url(first.source) or (first.size > SMALLEST_TASK and ".jsonl" not in first.source):
            return  # its first program cannot be had quickly
        options = merged_options(job.state.reading, job.request.reading, labels=False)
        if isinstance(program := next(steps.read_programs(first.path, options, job.storage), None), Program):
            del program.utterances[_WARM_UP_UTTERANCES:]
            if job.request.given:
                next(steps.segment_programs([steps.ToSegment(program, fit.load_model(job, job.request.given))]))
            else:
                next(steps.analyse_programs([program], job.request.settings))
