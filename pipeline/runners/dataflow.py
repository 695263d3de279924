"""Running on Google Cloud Dataflow."""

import argparse
import copy
import re
import uuid
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import msgspec

from pipeline.job import Job
from pipeline.progress import say
from pipeline.runners.base import Runner
from storyseg.errors import StorysegError, UsageError
from storyseg.output.layout import PRIVATE
from storyseg.storage import Storage, is_url
from storyseg.storage.buckets import GcsOptions, google_credentials

_RECORD = f"{PRIVATE}/dataflow-job.json"
_GCS_LOCATION = re.compile(r"gs://[a-z0-9][a-z0-9._-]{1,220}[a-z0-9](/[^\r\n]*)?")


class _Submitted(msgspec.Struct):
    project: str
    region: str
    job_name: str
    endpoint: str = ""


class DataflowRunner(Runner):
    def __init__(self, args: argparse.Namespace) -> None:
        super().__init__(args)
        self.name = "dataflow"
        try:
            import google.cloud.dataflow  # noqa: F401
        except ImportError:
            raise UsageError("--runner dataflow needs the gcp extra of storyseg") from None
        stated = self.beam_options
        self.only_builds = bool(stated.get("dry_run") or stated.get("template_location"))
        self._endpoint = stated.get("dataflow_endpoint", "")
        # Left to itself Beam would ask gcloud for the first two, and create a bucket.
        bucket = args.bucket and self._location(f"gs://{args.bucket.removeprefix('gs://').strip('/')}/storyseg-temp")
        temp = stated.get("temp_location") or stated.get("staging_location") or bucket
        if not (stated.get("project") and stated.get("region") and temp):
            raise UsageError("--runner dataflow needs --project, --region and --bucket (or --temp_location)")
        self._options: dict[str, Any] = {
            "temp_location": self._location(temp),
            "staging_location": self._location(stated.get("staging_location") or temp),
            "number_of_worker_harness_threads": stated.get("number_of_worker_harness_threads") or 1,
            "max_num_workers": stated.get("max_num_workers") or args.workers,
            "impersonate_service_account": args.impersonate_service_account,
        }

    def _location(self, location: str) -> str:
        """In place of one that it finds invalid, Beam would take a bucket of its own."""
        if _GCS_LOCATION.fullmatch(location):
            return location if location.count("/") > 2 else f"{location}/"
        if _is_stand_in(self._endpoint) and not is_url(location):
            return location
        raise UsageError(f"Dataflow's temporary files need a valid gs:// bucket, and {location} is none")

    def check_paths(self, paths: list[str]) -> None:
        super().check_paths(paths)
        real = not self.only_builds and not _is_stand_in(self._endpoint)
        if real and (local := [path for path in paths if not is_url(path)]):
            raise UsageError(f"Dataflow's workers cannot reach {local[0]}: put the input and the output in a bucket")

    def run(self, job: Job, weight: int) -> None:
        stated, record = self.beam_options, job.folder and f"{job.folder}/{_RECORD}"
        name = stated.get("job_name") or f"storyseg-{uuid.uuid4().hex[:12]}"
        # Impersonation is for the launcher. Workers have a service account of their own.
        workers_job = copy.replace(job, storage=copy.replace(job.storage, gcs=GcsOptions()))
        with self.shipped(workers_job, "DataflowRunner", job_name=name, **self._options) as pipeline:
            if self.only_builds:
                pipeline.run()
                return
            if record:
                submitted = _Submitted(stated["project"], stated["region"], name, self._endpoint)
                job.storage.write(record, msgspec.json.encode(submitted), durable=True)
            result = pipeline.run()
        say(f"submitted the Dataflow job {name}")
        try:
            with self.showing(job):
                self.wait(result)
        except KeyboardInterrupt:
            with suppress(Exception):  # if it runs on, its record keeps other runs out
                result.cancel()
            raise
        if record:
            job.storage.remove(record)


def _is_stand_in(endpoint: str) -> bool:
    return urlsplit(endpoint).hostname == "localhost"


def check_for_orphan(storage: Storage, folder: str) -> None:
    """Refuses a folder whose Dataflow job has outlived its launcher and is still running."""
    record = f"{folder}/{_RECORD}"
    if not storage.exists(record):
        return
    try:
        job = msgspec.json.decode(storage.read(record), type=_Submitted)
        running = job.job_name in _active_jobs(job, storage.gcs)
    except Exception as error:  # no gcp extra, no credentials, no network
        problem = f"cannot tell whether the Dataflow job in {record} has ended ({error})"
        raise StorysegError(f"{problem}: if it has, delete that file") from None
    if running:
        raise StorysegError(f"{folder} is busy: the Dataflow job {job.job_name} is still running; wait, or cancel it")
    storage.remove(record)


def _active_jobs(job: _Submitted, options: GcsOptions) -> set[str]:
    """Beam's own look-up by name misses jobs that are queued or starting."""
    from google.auth.credentials import AnonymousCredentials
    from google.cloud.dataflow import JobsV1Beta3Client, ListJobsRequest

    if _is_stand_in(job.endpoint):
        credentials, place = AnonymousCredentials(), {"api_endpoint": job.endpoint}
    else:  # credentials go to Google, whatever the file says
        credentials, place = google_credentials(options), None
    request = ListJobsRequest(project_id=job.project, location=job.region, filter=ListJobsRequest.Filter.ACTIVE)
    with JobsV1Beta3Client(credentials=credentials, client_options=place, transport="rest") as client:
        return {active.name for active in client.list_jobs(request)}
