"""Analysing: the programs of the shows to be fitted become documents, and statistics of each show."""

import itertools
import pickle
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from pipeline import imports
from pipeline.folder.transcripts import Texts
from pipeline.job import Job, unique_name
from pipeline.stages import Outcome, texts
from pipeline.stages.assign import Decision, Order, Part, orders_of, parts
from storyseg.corrections import place
from storyseg.program import Program, Rejection
from storyseg.steps import attempt

if TYPE_CHECKING:
    from storyseg.analysis.document import Document
    from storyseg.fitting.statistics import Statistics


Extents = dict[str, tuple[int, int]]  # where each program's document lies in a file, and its size


class Analysed(Outcome):
    part: int
    documents: str = ""  # the file that hands them over to be segmented; their extents lie beside it
    programs: dict[str, int] = {}  # how many each show's statistics hold
    failures: list[Rejection] = []


def plan(job: Job) -> Iterator[tuple[int, Part]]:
    shows = job.load("decision", Decision).fits if (found := parts(job)) else {}
    names = job.plan("fit", lambda _: ((1, show) for show in shows))
    job.save("fit-tasks", dict(zip(shows, sorted(names), strict=True)))
    return ((part.weight, part) for part in found if shows)


def run(job: Job, task: str, analyse: Callable[..., Iterator[Document | Rejection]]) -> Analysed:
    imports.load_analysis()
    from storyseg.analysis.document import pack
    from storyseg.fitting.statistics import Statistics

    part, settings = job.load(task, Part), job.request.settings
    orders = [order for order in orders_of(job, part) if order.learn]
    fetched = texts.fetch(job, ((order.entry, order.copies) for order in orders))
    outcome, extents = Analysed(part=part.number, documents=unique_name("documents")), Extents()
    with job.storage.create(f"{job.scratch}/{outcome.documents}") as stream:
        for show, group in itertools.groupby(orders, lambda order: order.entry.show):
            # Only `fit` reads the input's labels, so those that `segment` learns from are its corrections.
            statistics, own = Statistics(settings, use_labels=True), list(group)
            documents = analyse((_as_corrected(order, fetched) for order in own), settings)
            for order, document in zip(own, documents, strict=True):
                if isinstance(document, Rejection):
                    outcome.failures.append(document)
                elif isinstance(failure := attempt(document.program, statistics.add, document), Rejection):
                    outcome.failures.append(failure)
                elif job.folder and order.cut:
                    extents[order.entry.program_id] = stream.tell(), stream.write(pack(document))
            outcome.programs[show] = statistics.programs
            outcome.statistics.append((job.shared("fit-tasks", dict[str, str])[show], store(job, statistics)))
    job.save(f"{outcome.documents}.extents", extents)
    return outcome


def _as_corrected(order: Order, fetched: Texts) -> Program:
    program = texts.program_of(order.copies, fetched)
    if order.entry.correction and not (placed := place(order.entry.correction, program)).lost:
        return placed.program
    return program


def store(job: Job, statistics: Statistics) -> str:
    with job.storage.create(f"{job.scratch}/{(name := unique_name('statistics'))}") as stream:
        pickle.dump(statistics, stream)
    return name


def merged(job: Job, names: Iterable[str]) -> Statistics:
    """One file at a time is in memory."""
    from storyseg.fitting.statistics import Statistics

    total = Statistics(job.request.settings, use_labels=True)
    for name in names:
        with job.storage.open(f"{job.scratch}/{name}") as stream:
            total.merge(pickle.load(stream))
    return total


def merge_files(job: Job, names: list[str]) -> str:
    return store(job, merged(job, names))
