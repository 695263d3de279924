"""Running the job on any Beam runner, by its name."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from pipeline.job import Job
from pipeline.progress import say, showing
from storyseg.errors import StorysegError, UsageError
from storyseg.storage import is_url

if TYPE_CHECKING:
    from apache_beam import Pipeline

    from transforms.tasks import Mapper

_CLUSTER_WORKERS = 16  # what tasks are sized for where nobody says


class Runner:
    only_builds = False  # the graph is checked or written out, and not run

    def __init__(self, args: argparse.Namespace) -> None:
        self.name: str = args.runner
        self.workers: int = args.workers or _CLUSTER_WORKERS
        self.beam_arguments: list[str] = args.beam_arguments
        self.beam_options: dict[str, Any] = args.beam_options

    @contextmanager
    def scratch(self, shared: str) -> Iterator[str]:
        """A folder for the hand-over, given one that all workers can reach and that the caller removes."""
        yield shared

    def check_paths(self, paths: list[str]) -> None:
        """Refuses paths that the workers could not reach."""

    def run(self, job: Job, weight: int) -> None:
        """Runs the job to its end. `weight` is about the bytes of transcript to read."""
        with showing(job.progress, every_s=5 if is_url(job.scratch) else 0.5):
            self.wait(self.pipeline(job, self.name).run())

    def build(self, job: Job) -> int:
        """For `only_builds`: no input is listed and no output touched. Returns the exit status."""
        self.run(job, 0)
        say("the job was built and not run")
        return 0

    def pipeline(self, job: Job, runner: Any, mapper: Mapper | None = None, **options: Any) -> Pipeline:
        import apache_beam as beam
        from apache_beam.options.pipeline_options import PipelineOptions

        from pipeline import graph

        # With the main session, workers would import the launching script.
        options = {"save_main_session": False} | options
        try:
            pipeline = beam.Pipeline(runner, PipelineOptions(self.beam_arguments, **options))
        except (ValueError, ImportError) as error:
            raise UsageError(f"--runner {self.name}: {' '.join(str(error).split())}") from None
        graph.build(pipeline, job, 4 * self.workers if mapper is None else 1, mapper)
        return pipeline

    def wait(self, result: Any) -> None:
        result.wait_until_finish()
        if result.state != "DONE":
            raise StorysegError(f"the job ended as {result.state}")
