"""Running on this machine: Beam's Python engine in this process, and its tasks in forked workers.

Beam's own multi-process mode listens on every interface, imports everything anew in each worker and deals
out tasks in advance. A process pool opens no port, and gives the next task to whichever worker is free.
"""

import argparse
import gc
import math
import multiprocessing
import os
import signal
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from pipeline.imports import hidden
from pipeline.job import SMALLEST_TASK, Job
from pipeline.progress import showing
from pipeline.runners.base import Runner
from pipeline.stages.segment import warm_up
from storyseg.errors import StorysegError
from storyseg.storage import is_url

# Together they take longer to import than the rest of Beam.
_CONNECTORS = (
    "google.cloud",
    "google.auth",
    "google.api_core",
    "apitools",
    "boto3",
    "pymongo",
    "bson",
    "apache_beam.io.gcp.bigquery",
)

_pool: ProcessPoolExecutor | None = None  # Beam pickles its functions, so they find the pool here


class LocalRunner(Runner):
    def __init__(self, args: argparse.Namespace) -> None:
        super().__init__(args)
        self.name = "local"
        self._stated = (
            args.workers or self.beam_options.get("direct_num_workers") or self.beam_options.get("num_workers")
        )
        self.workers = self._stated or allowed_cores()

    @contextmanager
    def scratch(self, shared: str) -> Iterator[str]:
        if not is_url(shared):
            yield shared
            return
        with tempfile.TemporaryDirectory(prefix="storyseg-", ignore_cleanup_errors=True) as folder:
            yield folder

    def run(self, job: Job, weight: int) -> None:
        # Each worker loads the dictionaries, so by default a small job does not take all of a large machine.
        useful = weight // SMALLEST_TASK if self._stated else math.isqrt(2 * weight // SMALLEST_TASK)
        with _forked_workers(job, min(self.workers, useful)), showing(job.progress, every_s=0.25):
            with hidden(*_CONNECTORS):  # a run with a URL has loaded them by now
                from apache_beam.runners.portability.fn_api_runner import FnApiRunner

            options = {"direct_num_workers": 1, "direct_running_mode": "in_memory"}
            self.wait(self.pipeline(job, FnApiRunner(), _map, **options).run())


def allowed_cores() -> int:
    """The cores that this process may use, under its affinity and its container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for files in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):  # cgroup versions 2 and 1
        with suppress(OSError, ValueError):
            quota, period = map(int, " ".join(Path("/sys/fs/cgroup", file).read_text() for file in files).split())
            if quota > 0:
                cores = min(cores, math.ceil(quota / period))
    return cores


def _map(function: Callable[[str], Any], tasks: list[str]) -> Iterator[Any]:
    if _pool is None:
        yield from map(function, tasks)
        return
    try:
        yield from map(Future.result, as_completed([_pool.submit(function, task) for task in tasks]))
    except BrokenProcessPool:
        raise StorysegError("a worker was killed, perhaps for want of memory: try fewer --workers") from None


@contextmanager
def _forked_workers(job: Job, workers: int) -> Iterator[None]:
    global _pool
    if workers < 2:
        yield
        return
    gc.freeze()  # so that the workers' collections leave the shared pages alone
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    others = set(multiprocessing.active_children())
    _pool = pool = ProcessPoolExecutor(workers, context, _start_worker, (job,))
    try:
        pool.submit(int)  # forks now, before Beam starts threads
        yield
    finally:
        _pool = None
        for worker in set(multiprocessing.active_children()) - others:  # idle by now, unless the run has failed
            worker.kill()
        pool.shutdown(cancel_futures=True)


def _start_worker(job: Job) -> None:
    def die_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=die_with_parent, daemon=True).start()
    warm_up(job)
