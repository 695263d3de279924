"""Running on Google Cloud Dataflow."""

import argparse
import importlib.metadata
import os
import shutil
import tempfile
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

import storyseg
from pipeline.job import Job
from pipeline.progress import say, showing
from pipeline.runners.base import Runner
from storyseg.errors import StorysegError, UsageError
from storyseg.results import PRIVATE
from storyseg.storage import Storage, is_url

_RECORD = f"{PRIVATE}/dataflow-job.json"
_PACKAGES = ("pipeline", "storyseg", "transforms")
_PYPROJECT = """\
[build-system]
requires = ["setuptools>=64"]
build-backend = "setuptools.build_meta"

[project]
name = "storyseg"
version = "{version}"
dependencies = {dependencies}

[tool.setuptools.packages.find]
include = ["pipeline*", "storyseg*", "transforms*"]

[tool.setuptools.package-data]
"*" = ["**/*"]
"""


class _Submitted(msgspec.Struct):
    project: str
    region: str
    job_name: str


class DataflowRunner(Runner):
    def __init__(self, args: argparse.Namespace) -> None:
        super().__init__(args)
        self.name = "dataflow"
        try:
            import google.cloud.dataflow  # noqa: F401
        except ImportError:
            raise UsageError("--runner dataflow needs the gcp extra: pip install '.[gcp]'") from None
        stated = self.beam_options
        self.only_builds = bool(stated.get("dry_run") or stated.get("template_location"))
        # Left to itself Beam would ask gcloud for the first two, and create a bucket.
        bucket = args.bucket and f"gs://{args.bucket.removeprefix('gs://').strip('/')}/storyseg-temp"
        temp = stated.get("temp_location") or stated.get("staging_location") or bucket
        if not (stated.get("project") and stated.get("region") and temp):
            raise UsageError("--runner dataflow needs --project, --region and --bucket (or --temp_location)")
        if not temp.startswith("gs://") and "localhost" not in stated.get("dataflow_endpoint", ""):
            raise UsageError(f"Dataflow's temporary files must be on gs://, not in {temp}")
        self._options: dict[str, Any] = {
            "temp_location": temp,
            "staging_location": stated.get("staging_location") or temp,
            "job_name": stated.get("job_name") or f"storyseg-{uuid.uuid4().hex[:12]}",
            "number_of_worker_harness_threads": stated.get("number_of_worker_harness_threads") or 1,
        }
        if args.workers and not stated.get("max_num_workers"):
            self._options["max_num_workers"] = args.workers

    def check_paths(self, paths: list[str]) -> None:
        real = not self.only_builds and "localhost" not in self.beam_options.get("dataflow_endpoint", "")
        if real and (local := [path for path in paths if not is_url(path)]):
            raise UsageError(f"Dataflow's workers cannot reach {local[0]}: put the input and the output in a bucket")

    def run(self, job: Job, weight: int) -> None:
        options = dict(self._options)
        with tempfile.TemporaryDirectory(prefix="storyseg-") as folder:
            if not self.beam_options.get("sdk_container_image") and not self.beam_options.get("setup_file"):
                options["extra_packages"] = [*self.beam_options.get("extra_packages", []), source_archive(folder)]
            pipeline = self.pipeline(job, "DataflowRunner", **options)
            if self.only_builds:
                pipeline.run()
                return
            submitted = _Submitted(self.beam_options["project"], self.beam_options["region"], options["job_name"])
            if job.folder:
                job.storage.write(f"{job.folder}/{_RECORD}", msgspec.json.encode(submitted), durable=True)
            result = pipeline.run()
        say(f"submitted the Dataflow job {submitted.job_name}")
        try:
            with showing(job.progress, every_s=10):
                self.wait(result)
        except KeyboardInterrupt:
            with suppress(Exception):  # if it runs on, its record keeps other runs out
                result.cancel()
            raise
        if job.folder:
            job.storage.remove(f"{job.folder}/{_RECORD}")


def check_for_orphan(storage: Storage, folder: str) -> None:
    """Refuses a folder whose Dataflow job has outlived its launcher and is still running."""
    record = f"{folder}/{_RECORD}"
    if not storage.exists(record):
        return
    try:
        job = msgspec.json.decode(storage.read(record), type=_Submitted)
        running = job.job_name in _active_jobs(job, [])
    except Exception as error:  # no gcp extra, no credentials, no network
        problem = f"cannot tell whether the Dataflow job in {record} has ended ({error})"
        raise StorysegError(f"{problem}: if it has, delete that file") from None
    if running:
        raise StorysegError(f"{folder} is busy: the Dataflow job {job.job_name} is still running; wait, or cancel it")
    storage.remove(record)


def _active_jobs(job: _Submitted, beam_arguments: list[str]) -> set[str]:
    from apache_beam.options.pipeline_options import PipelineOptions
    from apache_beam.runners.dataflow.internal.apiclient import DataflowApplicationClient
    from google.cloud.dataflow import ListJobsRequest

    options = PipelineOptions(beam_arguments, project=job.project, region=job.region)
    request = ListJobsRequest(project_id=job.project, location=job.region, filter=ListJobsRequest.Filter.ACTIVE)
    # The client's own look-up by name misses jobs that are queued or starting.
    return {active.name for active in DataflowApplicationClient(options)._jobs_client.list_jobs(request)}


def source_archive(folder: str) -> str:
    """A source distribution of the running code, wherever it is installed, pinned to this machine's libraries."""
    from packaging.requirements import Requirement

    name = f"storyseg-{storyseg.__version__}"
    for package in _PACKAGES:
        source = Path(storyseg.__file__).parent.with_name(package)
        shutil.copytree(source, f"{folder}/{name}/{package}", ignore=shutil.ignore_patterns("__pycache__"))
    required = [Requirement(line) for line in importlib.metadata.requires("storyseg") or ()]
    pins = [f"{each.name}=={importlib.metadata.version(each.name)}" for each in required if not each.marker]
    pyproject = _PYPROJECT.format(version=storyseg.__version__, dependencies=msgspec.json.encode(pins).decode())
    Path(folder, name, "pyproject.toml").write_text(pyproject)
    return shutil.make_archive(os.path.join(folder, name), "gztar", folder, name)
