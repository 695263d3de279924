"""The benchmarks of the whole job still run, on a tiny input."""

import importlib
import sys

import pytest

from tests.support import ROOT, shared


@pytest.fixture
def benchmark(command, monkeypatch, capsys):
    """Runs a benchmark with storyseg's commands in this process, which spares each its start-up."""
    shared("corpora/xwlb")
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    archives = importlib.import_module("archives")
    real, printed = archives.run, []

    def run(program, *arguments):
        if program != archives.COMMAND:
            return real(program, *arguments)
        printed.append(capsys.readouterr().out)
        outcome = command(*arguments)
        assert outcome.status == 0, outcome.err
        return archives.Cost(0.01, 0.01, 1)

    def main(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        importlib.import_module(name).main()
        return "".join(printed) + capsys.readouterr().out

    monkeypatch.setattr(archives, "run", run)
    return main


def test_nightly(benchmark):
    printed = benchmark("nightly", "--programs", 100, "--resumed", 2, "--method", "pause")
    assert "100 programs, nothing new" in printed
    assert "after a kill" in printed


def test_scale(benchmark):
    printed = benchmark("scale", "small_files", "archive", "--programs", 1, "--files", 3, "--method", "pause")
    assert "3 SRT files" in printed
    assert "fit: ten times the archive" in printed


def test_speed(benchmark, monkeypatch):
    monkeypatch.setitem(importlib.import_module("speed").FASTEST_SCRIPT, "xwlb", "floor")  # which needs no peer
    assert "`segment` without one" in benchmark("speed", "--corpora", "xwlb", "--limit", 2, "--rounds", 1)
