"""Fitting: programs are analysed part by part, their statistics are combined, and the model is stored."""

import pickle
import uuid
from collections.abc import Callable, Iterator
from typing import TypeVar

import msgspec

from pipeline.job import Job
from pipeline.stages import read
from pipeline.stages.assign import Part
from storyseg.analysis.document import Document, analyse, pack, unpack
from storyseg.errors import StorysegError, UnusableInputError
from storyseg.fitting.fit import fit_model
from storyseg.fitting.statistics import Statistics
from storyseg.program import Rejection
from storyseg.settings import Settings

T = TypeVar("T")
Failures = dict[str, str]  # the reason for each program id


class Analysed(msgspec.Struct):
    part: Part
    failures: Failures = {}


def attempt[T](failures: Failures, program_id: str, step: Callable[..., T], *arguments: object) -> T | None:
    """One program's failure, even from a fault of ours, must not cost the others their results."""
    try:
        return step(*arguments)
    except UnusableInputError as error:
        failures[program_id] = str(error)
    except OSError, MemoryError, ImportError, StorysegError:
        raise
    except Exception as error:
        failures[program_id] = f"storyseg failed on this program: {error!r}"
    return None


def analysed(job: Job, part: Part, settings: Settings, failures: Failures) -> Iterator[Document]:
    for program in read.fetch(job, part.to_segment):
        if (document := attempt(failures, program.program_id, analyse, program, settings)) is not None:
            yield document


def empty_statistics(job: Job) -> Statistics:
    return Statistics(job.load("settings", Settings), use_labels=job.read_options.labels)


def run(job: Job, task: str) -> str:
    """Returns the name of the part's statistics."""
    outcome = Analysed(job.load(task, Part))
    statistics = empty_statistics(job)
    packed = []
    for document in analysed(job, outcome.part, job.load("settings", Settings), outcome.failures):
        statistics.add(document)
        if job.staged:
            packed.append(pack(document))
    if job.staged:
        job.save(f"documents/{outcome.part.number}", (packed, outcome.failures))
    name = store_statistics(job, statistics)
    job.finish_task(task, outcome)
    return name


def store_statistics(job: Job, statistics: Statistics) -> str:
    name = f"statistics/{uuid.uuid4().hex}"
    with job.storage.create(f"{job.scratch}/{name}") as stream:
        pickle.dump(statistics, stream)
    return name


def load_statistics(job: Job, name: str) -> Statistics:
    with job.storage.open(f"{job.scratch}/{name}") as stream:
        return pickle.load(stream)


def handed_over(job: Job, part: Part, failures: Failures) -> Iterator[Document]:
    packed, failed = job.load(f"documents/{part.number}", tuple[list[bytes], Failures])
    failures.update(failed)
    return map(unpack, packed)


def rejections(job: Job) -> list[Rejection]:
    return [
        Rejection(copy.source, copy.line, copy.program_id, outcome.failures[copy.program_id])
        for outcome in job.outcomes("analyse", Analysed)
        for copy in outcome.part.to_segment
        if copy.program_id in outcome.failures
    ]


def fit(job: Job, name: str) -> None:
    """Stores the model of the named statistics, unless no program was usable."""
    statistics = load_statistics(job, name)
    usable = sum(len(each.part.to_segment) - len(each.failures) for each in job.outcomes("analyse", Analysed))
    if statistics.programs != usable:
        raise StorysegError("the runner lost or repeated some programs' statistics")
    if usable:
        job.storage.write(f"{job.scratch}/model", fit_model(statistics).to_bytes())


def plan_segmenting(job: Job) -> list[str]:
    parts = [outcome.part for outcome in job.outcomes("analyse", Analysed)] if job.staged else []
    return job.add_tasks("segment", ((part.weight, part) for part in parts))
