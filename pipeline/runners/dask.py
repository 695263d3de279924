"""Running on a dask.distributed cluster."""

import argparse
import importlib
from typing import Any

import storyseg
from pipeline.job import Job
from pipeline.progress import say
from pipeline.runners.base import Runner
from storyseg.errors import StorysegError, UsageError


class DaskRunner(Runner):
    def __init__(self, args: argparse.Namespace) -> None:
        super().__init__(args)
        self.name = "dask"
        try:
            import distributed
        except ImportError:
            raise UsageError("--runner dask needs the dask extra of storyseg") from None
        options = self.beam_options
        address = {name: options[name] for name in ("address", "scheduler_file", "timeout") if options.get(name)}
        if not address.keys() - {"timeout"}:
            raise UsageError("--runner dask needs the scheduler's address: --dask_client_address tcp://HOST:PORT")
        try:
            with distributed.Client(**address) as client:
                workers = len(client.nthreads())
                _find_our_packages(client)
                keep_queue_moving(client)
        except (OSError, ValueError) as error:
            raise StorysegError(f"cannot reach the Dask scheduler: {error}") from None
        if not workers:
            say("the Dask cluster has no workers yet: the job will wait for them")
        self.workers = args.workers or workers or self.workers

    def run(self, job: Job, weight: int) -> None:
        from apache_beam.runners.dask.dask_runner import DaskRunner

        # A bag keeps the number of partitions that it starts with, and by default it would start with one.
        stated = self.beam_options.get("npartitions") or self.beam_options.get("partition_size")
        options: dict[str, Any] = {} if stated else {"partition_size": 1}
        with self.showing(job):
            result: Any = self.pipeline(job, DaskRunner(), **options).run()
            try:
                self.wait(result)
            finally:
                result.client.close()


def _find_our_packages(client: Any) -> None:
    """Checks the cluster's version, and keeps it from importing a `pipeline.py` in its current folder."""
    from distributed import WorkerPlugin

    version = storyseg.__version__

    class Finder(WorkerPlugin):  # defined here so that it travels by value, needing no import of `pipeline`
        def setup(self, worker: object = None) -> None:
            library = importlib.import_module("storyseg")
            if library.__version__ != version:
                raise ImportError(f"it has storyseg {library.__version__}")
            importlib.import_module("storyseg.__main__").prefer_our_packages()

    try:
        client.run_on_scheduler(Finder().setup)
        client.register_plugin(Finder(), name="storyseg")
    except ImportError as error:
        raise StorysegError(f"the Dask scheduler and workers need storyseg {version} installed: {error}") from None


def keep_queue_moving(client: Any) -> None:
    """Dask 2027.1 does not offer its queued tasks again when a worker dies, so the job could wait for ever."""
    from distributed import SchedulerPlugin

    class Requeue(SchedulerPlugin):
        idempotent = True

        def remove_worker(self, scheduler: Any, worker: str, *, stimulus_id: str, **_: Any) -> None:
            scheduler.stimulus_queue_slots_maybe_opened(stimulus_id=stimulus_id)

    client.register_plugin(Requeue(), name="storyseg-requeue")
