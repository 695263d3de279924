"""What the runners share, and running the job on a portable Beam runner such as Flink's, by its name."""

import argparse
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, Any

from pipeline.job import Job
from pipeline.progress import say, showing
from pipeline.runners import shipping
from storyseg.errors import StorysegError, UsageError
from storyseg.storage import is_url
from storyseg.storage.buckets import EXTRAS, scheme_of

if TYPE_CHECKING:
    from apache_beam import Pipeline

    from transforms.stages import Mapper

_CLUSTER_WORKERS = 16  # what tasks are sized for where nobody says


class Runner:
    only_builds = False  # the graph is checked or written out, and not run

    def __init__(self, args: argparse.Namespace) -> None:
        self.name: str = args.runner
        self.beam_arguments: list[str] = args.beam_arguments
        self.beam_options: dict[str, Any] = args.beam_options
        stated = self.beam_options.get("max_num_workers") or self.beam_options.get("num_workers")
        self.workers: int = args.workers or stated or _CLUSTER_WORKERS
        self._extras: set[str] = set()

    def check_paths(self, paths: list[str]) -> None:
        """Notes what the workers need in order to open these paths, and refuses those that they could not reach."""
        self._extras.update(EXTRAS[scheme_of(path)] for path in paths if is_url(path))

    def run(self, job: Job, weight: int) -> None:
        """Runs the job to its end. `weight` is about the bytes of transcript to read."""
        with self.showing(job), self.shipped(job, self.name) as pipeline:
            self.wait(pipeline.run())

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

    @contextmanager
    def shipped(self, job: Job, runner: Any, **options: Any) -> Iterator[Pipeline]:
        """The pipeline with this code for its workers to install, or with a check of the image that has it."""
        import apache_beam as beam

        stated = self.beam_options
        with tempfile.TemporaryDirectory(prefix="storyseg-") as folder:
            if image := stated.get("sdk_container_image"):
                shipping.check_image_name(image)
            elif not stated.get("setup_file"):
                archive = shipping.source_archive(folder, self._extras)
                options["extra_packages"] = [*stated.get("extra_packages", ()), archive]
            pipeline = self.pipeline(job, runner, **options)
            if image:
                once = pipeline | "OnOneWorker" >> beam.Impulse()
                _ = once | "CheckImage" >> beam.Map(shipping.check_worker, shipping.versions())
            yield pipeline

    def showing(self, job: Job) -> AbstractContextManager[None]:
        return showing(job.progress, every_s=5 if is_url(job.scratch) else 0.25)

    def wait(self, result: Any) -> None:
        result.wait_until_finish()
        if result.state != "DONE":
            raise StorysegError(f"the job ended as {result.state}")
