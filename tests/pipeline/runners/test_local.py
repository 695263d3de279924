import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from pipeline.runners import local
from tests.support import large_shard

LAUNCHER = """
import os, sys, threading
from storyseg.__main__ import main

def report(event, arguments):
    if event == "os.fork" or (event == "socket.bind" and arguments[1] != ("::1", 0)):  # urllib3's test for IPv6
        print(event, file=sys.stderr)
    elif event == "import" and arguments[0] == "apache_beam":
        print("Beam is imported by", os.getpid(), file=sys.stderr)

sys.addaudithook(report)
if sys.argv.pop() == "with a thread":
    threading.Thread(target=threading.Event().wait, daemon=True).start()
main()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
@pytest.mark.parametrize(("launcher", "forks"), [("alone", 2), ("with a thread", 0)])
def test_workers_open_no_port_and_are_never_forked_from_threads(archive, out, chains_model, tmp_path, launcher, forks):
    large_shard(archive / "a.jsonl")
    for name in ("pipeline", "transforms"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the wrong module')")
    call = [sys.executable, "-c", LAUNCHER, "segment", archive, "--output", out, "--model", chains_model]
    environment = os.environ | {"PYTHONWARNINGS": "always:This process"}
    done = subprocess.run(
        [*call, "--workers=2", launcher], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout.startswith("90 programs")) == (0, True), done.stderr
    assert done.stderr.count("os.fork") == forks
    assert len({line for line in done.stderr.splitlines() if line.startswith("Beam")}) == 1, "only by the launcher"
    assert "socket.bind" not in done.stderr and "Warning" not in done.stderr


def test_tasks_are_taken_a_few_at_a_time_and_pass_a_slow_one(monkeypatch):
    taken, results, others_done = [], [], threading.Event()

    def work(task):
        assert task or others_done.wait(60)
        return task

    with ThreadPoolExecutor(2) as pool:
        monkeypatch.setattr(local, "_pool", pool)
        for result in local._map(4, work, (taken.append(task) or task for task in range(100))):
            assert len(taken) - len(results) <= 4
            results.append(result)
            if len(results) == 99:
                others_done.set()
    assert (sorted(results), results[-1]) == (list(range(100)), 0)
