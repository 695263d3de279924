"""Runs that are killed, run out of disk, or meet another run."""

import errno
import itertools
import os
import resource
import shutil
from functools import partial

import psutil
import pytest

from tests.support import (
    by_program,
    finish,
    killed_at,
    large_shard,
    manifest,
    newscast,
    rows,
    snapshot,
    start,
    tables,
    tasks_begun,
    wait_for,
    write_shard,
)

PROGRAM_TABLES = ("stories", "boundaries", "programs")


def history(folder):
    return [(row["story_id"], row["change"]) for row in rows(folder, "changes")]


@pytest.fixture
def second_night(night, archive, out, tmp_path):
    """`out` after a first night, an archive that has changed since, and a check of a broken second night."""
    write_shard(archive / "a.jsonl", map(newscast, ["same", "corrected", "dropped"]))
    night()
    write_shard(archive / "a.jsonl", [newscast("same"), newscast("corrected", 1), newscast("new")])
    unbroken = shutil.copytree(out, tmp_path / "unbroken")
    night("--prune", output=unbroken)

    def check(broken):
        committed = manifest(broken)["run_id"] != manifest(out)["run_id"]
        for table in PROGRAM_TABLES:
            old, new, found = (by_program(folder, table) for folder in (out, unbroken, broken))
            for program_id in old.keys() | new.keys():
                assert found.get(program_id) in (new.get(program_id), (new if committed else old).get(program_id))
        night("--prune", output=broken)
        assert tables(broken) == tables(unbroken)
        assert history(broken) == history(unbroken)
        assert not (broken / "_storyseg" / "work").exists()

    return check


def failing_at(step, function, fail):
    calls = itertools.count()
    return lambda *arguments: fail() if next(calls) == step else function(*arguments)


def test_a_run_killed_at_any_step(second_night, command, archive, chains_model, out, tmp_path):
    for step in itertools.count(0, 5):
        broken = shutil.copytree(out, tmp_path / f"killed-{step}")
        if not killed_at(
            step, partial(command, "segment", archive, "--model", chains_model, "--prune", "--output", broken)
        ):
            break
        second_night(broken)
    assert step > 20


@pytest.mark.parametrize("step", [0, 8, 13, 25, 44, 60])
def test_a_first_run_killed(command, chains_model, night, archive, out, tmp_path, step):
    write_shard(archive / "a.jsonl", [newscast("a")])
    night(output=tmp_path / "unbroken")
    assert killed_at(step, partial(command, "segment", archive, "--model", chains_model, "--output", out))
    night()
    assert (tables(out), history(out)) == (tables(tmp_path / "unbroken"), history(tmp_path / "unbroken"))


@pytest.mark.parametrize("step", [0, 11, 24, 40, 50])
def test_a_run_out_of_disk(second_night, night, out, tmp_path, monkeypatch, step):
    def no_space():
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    broken = shutil.copytree(out, tmp_path / "broken")
    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", failing_at(step, os.replace, no_space))
        assert night("--prune", output=broken, status=1).err.endswith("storyseg: No space left on device\n")
    second_night(broken)


@pytest.mark.parametrize("limit", [100, 3000, 6000])
def test_a_write_that_the_system_cuts_short(second_night, night, out, tmp_path, limit):
    broken = shutil.copytree(out, tmp_path / "broken")
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, usual[1]))
    try:
        outcome = night("--prune", output=broken, status=1)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert "File too large" in outcome.err
    second_night(broken)


@pytest.fixture
def running(night, archive, out, chains_model):
    """A real run with two workers, stopped in the middle of replacing the rows of an earlier one."""
    large_shard(archive / "a.jsonl.gz")
    night("--workers", 1)
    large_shard(archive / "a.jsonl.gz", edition=1)
    process = start("segment", archive, "--output", out, "--model", chains_model, "--workers", 2)
    wait_for(lambda: tasks_begun(out, "segment") or process.poll() is not None)
    workers = psutil.Process(process.pid).children()
    for worker in workers:
        worker.suspend()
    yield process, workers
    process.kill()
    for worker in filter(psutil.Process.is_running, workers):
        worker.kill()


def test_a_busy_folder_is_refused_and_a_dead_run_blocks_nobody(running, night, out, tmp_path):
    process, workers = running
    assert len(workers) == 2
    assert [each.net_connections() for each in (psutil.Process(process.pid), *workers)] == [[], [], []]
    assert "is busy" in night(status=1).err
    process.kill()
    process.wait()
    night("--workers", 1)
    for worker in workers:
        worker.resume()
    finish(process)  # returns once the workers have gone too, since they share its pipes
    night("--workers", 1, output=tmp_path / "unbroken")
    assert tables(out) == tables(tmp_path / "unbroken")


@pytest.mark.parametrize(("victim", "words"), [("worker", "a worker was killed"), ("launcher", "interrupted")])
def test_a_stopped_run_says_so_and_changes_nothing(running, out, victim, words):
    process, workers = running
    before = snapshot(out / "stories")
    if victim == "worker":
        workers[1].resume()
        workers[0].kill()
    else:
        process.terminate()
    outcome = finish(process)
    assert (outcome.status, words in outcome.err, "Traceback" in outcome.err) == (1, True, False), outcome.err
    assert snapshot(out / "stories") == before


@pytest.mark.parametrize("more", [False, True])
def test_a_killed_run_does_no_finished_task_again(night, archive, out, tmp_path, monkeypatch, more):
    from storyseg import stories

    large_shard(archive / "a.jsonl", programs=80)
    segmented, real = [], stories.segment_in_passes

    def counting(document, *rest):
        segmented.append(document.program.program_id)
        if len(segmented) == 72:
            raise KeyboardInterrupt
        return real(document, *rest)

    monkeypatch.setattr(stories, "segment_in_passes", counting)
    monkeypatch.setattr("pipeline.job.SMALLEST_TASK", 1 << 16)
    monkeypatch.setattr("pipeline.stages.read.SMALLEST_TASK", 1 << 16)
    night("--workers", 1, status=1)
    if more:
        write_shard(archive / "b.jsonl", [newscast("tonight")])
    assert "resuming" in night("--workers", 1).err
    assert len(segmented) - 72 <= 20
    night("--workers", 1, output=tmp_path / "unbroken")
    assert tables(out) == tables(tmp_path / "unbroken")
