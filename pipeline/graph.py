"""The job's Beam graph.

It is one straight line that carries only the names of files, since forks, side outputs and several ends
go wrong in silence on some runners, and the local one holds every stage's data in memory.
"""

import functools
from collections.abc import Callable
from typing import Any

import apache_beam as beam

from pipeline.job import Job
from pipeline.stages import assign, fit, plan_stage, read, run_task, segment
from storyseg.fitting.statistics import Statistics
from transforms.fitting import StatisticsFn
from transforms.tasks import Barrier, Mapper, Spread


def build(pipeline: beam.Pipeline, job: Job, partitions: int, mapper: Mapper | None) -> None:
    """`partitions` is for runners that keep the number they start with; `mapper` runs tasks in the runner's stead."""

    def stage(name: str, plan: Callable[[Job], list[str]], run: Callable[[Job, str], Any]) -> beam.PTransform:
        planning = f"Plan{name}" >> beam.FlatMap(plan_stage, plan, job)
        return planning | name >> Spread(functools.partial(run_task, run, job), mapper)

    start = pipeline | beam.Create([None] * partitions, reshuffle=False)
    if partitions > 1:
        start = start | "Start" >> Barrier()
    steps = start | "Read" >> stage("Read", read.plan, read.run) | "AllRead" >> Barrier()
    if job.model_id is not None:
        _ = steps | "Segment" >> stage("Segment", assign.plan, segment.run)
        return
    _ = (
        steps
        | "Analyse" >> stage("Analyse", assign.plan, fit.run)
        | "Combine" >> beam.CombineGlobally(_StoredStatisticsFn(job)).without_defaults()
        | "Fit" >> Spread(functools.partial(run_task, fit.fit, job), mapper)
        | "Segment" >> stage("Segment", fit.plan_segmenting, segment.run)
    )


class _StoredStatisticsFn(StatisticsFn):
    """Takes, passes on and gives statistics as files: a runner would hold each at several times its size."""

    def __init__(self, job: Job) -> None:
        self._job = job

    def create_accumulator(self) -> Statistics:
        return fit.empty_statistics(self._job)

    def add_input(self, accumulator: Statistics, name: Any) -> Statistics:
        if name is not None:
            accumulator.merge(fit.load_statistics(self._job, name))
        return accumulator

    def extract_output(self, accumulator: Statistics) -> Any:
        return fit.store_statistics(self._job, accumulator)

    def get_accumulator_coder(self) -> beam.coders.Coder:
        return _StoringCoder(self._job)


class _StoringCoder(beam.coders.Coder):
    def __init__(self, job: Job) -> None:
        self._job = job

    def encode(self, value: Statistics) -> bytes:
        return fit.store_statistics(self._job, value).encode()

    def decode(self, encoded: bytes) -> Statistics:
        return fit.load_statistics(self._job, encoded.decode())

    def estimate_size(self, value: Statistics) -> int:
        return 64  # by default it would encode the value to find out
