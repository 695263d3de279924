"""Running on this machine: Beam's Python engine in this process, and its tasks in a pool of workers.

Beam's own multi-process mode listens on every interface, imports everything anew in each worker and deals
out tasks in advance. A process pool opens no port, and gives the next task to whichever worker is free.
"""

import argparse
import gc
import itertools
import math
import multiprocessing
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from pipeline import imports
from pipeline.job import SMALLEST_TASK, Job
from pipeline.progress import show_notices
from pipeline.runners.base import Runner
from storyseg.__main__ import call_ours
from storyseg.errors import StorysegError

_pool: ProcessPoolExecutor | None = None  # Beam pickles its functions, so they find the pool here


class LocalRunner(Runner):
    def __init__(self, args: argparse.Namespace) -> None:
        super().__init__(args)
        self.name = "local"
        self._stated = (
            args.workers or self.beam_options.get("direct_num_workers") or self.beam_options.get("num_workers")
        )
        self.workers = self._stated or allowed_cores()

    def run(self, job: Job, weight: int) -> None:
        # Each worker loads the dictionaries, so by default a small job does not take all of a large machine.
        useful = weight // SMALLEST_TASK if self._stated else math.isqrt(2 * weight // SMALLEST_TASK)
        if (processes := min(self.workers, useful)) < 2:
            # One worker still pays where it can get ready on another core while Beam is imported.
            processes = int(self.workers > 1 and "apache_beam" not in sys.modules)
        with _workers(job, processes), self.showing(job):
            with imports.lasting(), imports.hidden(*imports.BEAMS_CONNECTORS):
                from apache_beam.runners.portability.fn_api_runner import FnApiRunner

            options: dict[str, Any] = {"direct_num_workers": 1, "direct_running_mode": "in_memory"}
            self.wait(self.pipeline(job, FnApiRunner(), partial(_map, 2 * processes), **options).run())


def allowed_cores() -> int:
    """The cores that this process may use, under its affinity and its container's quota."""
    cores = os.process_cpu_count() or 1
    for files in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):  # cgroup versions 2 and 1
        with suppress(OSError, ValueError):
            quota, period = map(int, " ".join(Path("/sys/fs/cgroup", file).read_text() for file in files).split())
            if quota > 0:
                cores = min(cores, math.ceil(quota / period))
    return cores


def _map(at_once: int, function: Callable[[Any], Any], tasks: Iterable[Any]) -> Iterator[Any]:
    """Results as they come. Unlike the pool's own `map`, it lets no long task hold up those after it."""
    if _pool is None:
        yield from map(function, tasks)
        return
    waiting = iter(tasks)
    running: set[Future[Any]] = set()
    try:
        while True:
            running.update(_pool.submit(function, task) for task in itertools.islice(waiting, at_once - len(running)))
            if not running:
                return
            done, running = wait(running, return_when=FIRST_COMPLETED)
            yield from map(Future.result, done)
    except BrokenProcessPool:
        raise StorysegError("a worker was killed, perhaps for want of memory: try fewer --workers") from None


@contextmanager
def _workers(job: Job, processes: int) -> Iterator[None]:
    global _pool
    if not processes:
        yield
        return
    # A fork shares what is imported, but is safe only from a process with no other thread.
    alone = sys.platform == "linux" and len(os.listdir("/proc/self/task")) == 1
    context = multiprocessing.get_context("fork" if alone else "spawn")
    gc.freeze()  # so that the workers' collections leave the shared pages alone
    start = pickle.dumps(partial(_start_worker, job))
    others = set(multiprocessing.active_children())
    _pool = pool = ProcessPoolExecutor(processes, context, call_ours, (start, context.Lock()))
    try:
        with _interrupts_held():
            for _ in range(processes):  # starts them now, before Beam is imported
                pool.submit(int)
        yield
    finally:
        _pool = None
        gc.unfreeze()
        pool.kill_workers()  # idle by now, unless the run has failed
        for worker in set(multiprocessing.active_children()) - others:
            worker.join()  # none may still be writing when the folder is released


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Workers inherit this for good, so Ctrl-C reaches only the launcher, even while they start."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start_worker(job: Job, first_to_speak: Any) -> None:
    def die_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=die_with_parent, daemon=True).start()
    imports.tune_process()
    imports.hide("pandas")
    show_notices(lambda: first_to_speak.acquire(False))
    from pipeline.stages.segment import warm_up

    warm_up(job)
