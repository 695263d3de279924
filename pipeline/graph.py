"""The job's Beam graph.

It is one straight line that carries only the names of files, since forks, side outputs and several ends
go wrong in silence on some runners, and the local one holds every stage's data in memory.
"""

from functools import partial
from types import ModuleType

import apache_beam as beam

from pipeline.job import Job
from pipeline.stages import analyse, assign, fit, plan_stage, read, reconcile, record, run_task, segment, shows, write
from transforms import Analyse, FitModel, ReadPrograms, SegmentStories, WriteTables
from transforms.stages import Mapper, RunStage, Stage, StoredFit


def build(pipeline: beam.Pipeline, job: Job, partitions: int, mapper: Mapper | None) -> None:
    """`partitions` is for runners that keep the number they start with; `mapper` runs tasks in the runner's stead."""

    def stage(module: ModuleType) -> Stage:
        name = module.__name__.rpartition(".")[2]
        return Stage(partial(plan_stage, job, name, module.plan), partial(run_task, job, module.run), mapper)

    steps = (
        pipeline
        | "Start" >> (beam.Impulse() if mapper else beam.Create([None] * partitions, reshuffle=False))
        | "ReadPrograms" >> ReadPrograms(stage=stage(read))
        | "ChooseCopies" >> RunStage(stage(reconcile))
        | "FindShows" >> RunStage(stage(shows))
        | "AssignWork" >> RunStage(stage(assign))
    )
    if job.fits:
        stored = StoredFit(partial(analyse.merge_files, job), partial(run_task, job, fit.run), mapper)
        steps = steps | "Analyse" >> Analyse(stage=stage(analyse)) | "FitModel" >> FitModel(stage=stored)
    if job.folder is not None:
        _ = (
            steps
            | "SegmentStories" >> SegmentStories(stage=stage(segment))
            | "WriteTables" >> WriteTables(stage=stage(write))
            | "RecordInCatalog" >> RunStage(stage(record))
        )
