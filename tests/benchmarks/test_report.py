import importlib
import re
import sys

import pytest

from tests.support import ROOT, shared


@pytest.fixture
def script(monkeypatch):
    """Imports a benchmark, so that it runs in this process, which spares each command its start-up."""
    monkeypatch.syspath_prepend(ROOT / "benchmarks")

    def load(name, *options):
        monkeypatch.setattr(sys, "argv", [name, *map(str, options)])
        return importlib.import_module(name)

    return load


@pytest.fixture
def chromium():
    pytest.importorskip("selenium")
    from benchmarks.report_browser import find

    if find("chromium") is None:
        pytest.skip("Chromium or its driver is not on PATH")


def test_corrections_are_counted(script, capsys):
    shared("corpora/xwlb-noisy")
    script("report_corrections", "--programs", 2).main()
    counts = re.findall(r"^\| `.*? \| (\d+) \| (\d+) \|", capsys.readouterr().out, re.M)
    assert len(counts) == 4 and all(int(exact) > 0.6 * int(starts) for starts, exact in counts)


def test_a_search_is_timed(chromium, script, command, monkeypatch, capsys):
    shared("corpora/bbc")
    benchmark = script("report_scale", "--programs", 2)
    monkeypatch.setattr(benchmark, "measure", lambda name, program, *arguments: command(*arguments))
    monkeypatch.setattr(benchmark, "QUERIES", ["中国"])
    monkeypatch.setattr(benchmark, "SETTLING_TRIES", 0)
    benchmark.main()
    assert re.search(r"\| search 中国 \| [\d.]+ \| [\d.]+ \| [1-9]\d* stor", capsys.readouterr().out)


def test_the_picture_is_made(chromium, script, command, tmp_path):
    script("report_picture", "--output", tmp_path / "report.png").main()
    assert (tmp_path / "report.png").read_bytes().startswith(b"\x89PNG")
