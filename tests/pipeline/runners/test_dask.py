"""A real scheduler and two workers on loopback."""

import operator
import os
import signal
import subprocess
import sys
from contextlib import ExitStack

import apache_beam as beam
import distributed
import pytest
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.runners.dask.dask_runner import DaskRunner

from pipeline.runners.dask import keep_queue_moving
from storyseg.settings import Settings
from tests.support import (
    finish,
    free_port,
    large_shard,
    newscast,
    start,
    tables,
    tasks_begun,
    wait_for,
    write_shard,
)
from transforms import Analyse, FitModel, LatestCopies, ReadPrograms, SegmentStories, WriteTables

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
PATIENCE = {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "10s"}  # with a dead worker


@pytest.fixture
def cluster(tmp_path):
    """The command's options, the client, and the workers' processes."""
    (tmp_path / "pipeline.py").write_text("raise SystemExit('the wrong module')")
    address = f"tcp://127.0.0.1:{(port := free_port())}"
    with ExitStack() as stack, open(tmp_path / "dask.log", "w") as log:

        def dask(*arguments):
            command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
            process = subprocess.Popen(command, cwd=tmp_path, stdout=log, stderr=log, env=os.environ | PATIENCE)
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        dask("scheduler", "--port", str(port))
        scratch = ("--local-directory", tmp_path / "dask")
        workers = [dask("worker", address, "--no-nanny", "--nthreads", threads, *scratch) for threads in "12"]
        client = stack.enter_context(distributed.Client(address, timeout=120, set_as_default=False))
        client.wait_for_workers(2, timeout=120)
        yield ("--runner", "dask", "--dask_client_address", address), client, workers


def own_pipeline(address, archive, folder):
    settings, options = (
        Settings(method="chains"),
        PipelineOptions(["--dask_client_address", address, "--dask_npartitions", "2"]),
    )
    pipeline = beam.Pipeline(DaskRunner(), options)
    paths = pipeline | beam.Create(sorted(map(str, archive.iterdir())))
    documents = paths | "ToFit" >> ReadPrograms() | "LatestToFit" >> LatestCopies() | Analyse(settings)
    model = beam.pvalue.AsSingleton(documents | FitModel(settings, use_labels=False))
    _ = paths | ReadPrograms() | LatestCopies() | SegmentStories(model) | WriteTables(folder)
    result = pipeline.run()
    with result.client:
        result.wait_until_finish()


def test_the_model_and_the_tables_equal_the_local_ones(command, cluster, archive, out, tmp_path):
    on_dask, _, workers = cluster
    large_shard(archive / "large.jsonl.gz", programs=200)
    write_shard(archive / "small.jsonl", [newscast("a"), "{broken", newscast("large-7", 1)])

    def run(name, output, *options):
        outcome = command(name, archive, "--method", "chains", "--output", output, *options)
        assert outcome.status == 3, outcome.err

    run("fit", tmp_path / "local.json", "--workers", 1)
    run("fit", tmp_path / "dask.json", *on_dask)
    assert (tmp_path / "dask.json").read_bytes() == (tmp_path / "local.json").read_bytes()

    run("segment", tmp_path / "local", "--workers", 1)
    own_pipeline(on_dask[-1], archive, tmp_path / "own")
    assert tables(tmp_path / "own") == tables(tmp_path / "local")

    process = start("segment", archive, "--method", "chains", "--output", out, *on_dask)
    wait_for(lambda: tasks_begun(out, "analyse") or process.poll() is not None)
    workers[0].kill()
    outcome = finish(process)
    assert outcome.status == 3, outcome.err
    assert tables(out) == tables(tmp_path / "local")
    assert len(list(out.glob("stories/*.parquet"))) >= 2, "one shard must make tasks for both workers"

    write_shard(archive / "small.jsonl", [newscast("a", 1), "{broken", newscast("b")])
    run("segment", tmp_path / "local", "--workers", 1)
    run("segment", out, *on_dask)
    assert tables(out) == tables(tmp_path / "local")


def test_queued_tasks_run_when_a_death_leaves_the_other_worker_idle(cluster):
    _, client, workers = cluster
    keep_queue_moving(client)
    addresses = {pid: address for address, pid in client.run(os.getpid).items()}
    doomed, survivor = (addresses[worker.pid] for worker in workers)
    lost = client.submit(abs, -1, workers=[doomed])
    lost.result()
    workers[0].send_signal(signal.SIGSTOP)
    busy = [client.map(operator.add, [lost] * 8, range(8), workers=[each], pure=False) for each in (doomed, survivor)]
    queued = client.map(operator.neg, range(20))
    wait_for(lambda: client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.queued)) == len(queued))
    assert not any(each.done() for each in busy[1])
    workers[0].kill()
    assert [each.result(timeout=60) for each in queued] == [-number for number in range(20)]
