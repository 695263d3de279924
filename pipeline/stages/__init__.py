"""The job's stages as plain functions, without Beam. A stage can `plan` tasks and `run` one, and may be repeated."""

import threading
from collections.abc import Callable, Iterable
from typing import Any

import msgspec

from pipeline.job import Job

_one_at_a_time = threading.Lock()  # a cluster's workers may have threads, and the lexicon keeps state


class Outcome(msgspec.Struct, kw_only=True):
    """What a task leaves for later stages. Only these two fields travel through Beam."""

    counts: dict[str, int] = {}  # for the runner's counters
    statistics: list[tuple[str, str]] = []  # the task that fits a show, and a file of the show's statistics


def plan_stage(job: Job, stage: str, plan: Callable[[Job], Iterable[tuple[int, Any]]]) -> list[str]:
    return job.plan(stage, plan)


def run_task(job: Job, run: Callable[..., Outcome], step: Callable[..., Any] | None, task: str, *inputs: Any) -> Any:
    """Does a task unless it is done already, as after a kill. `step` is its transform's function."""
    if not job.has(done := f"{task}.done"):
        with _one_at_a_time:
            job.save(done, run(job, task, *([step] if step else []), *inputs))
    outcome = job.load(done, Outcome)
    return outcome.counts, outcome.statistics
