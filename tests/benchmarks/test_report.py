import re
import subprocess
import sys

import pytest

from tests.support import ROOT, shared


def run(script, *options):
    return subprocess.check_output([sys.executable, f"benchmarks/{script}.py", *map(str, options)], cwd=ROOT, text=True)


@pytest.fixture
def chromium():
    pytest.importorskip("selenium")
    from benchmarks.report_browser import find

    if find("chromium") is None:
        pytest.skip("Chromium or its driver is not on PATH")


def test_corrections_are_counted():
    shared("corpora/xwlb-noisy")
    counts = re.findall(r"^\| `.*? \| (\d+) \| (\d+) \|", run("report_corrections", "--programs", 2), re.M)
    assert len(counts) == 4 and all(int(exact) > 0.6 * int(starts) for starts, exact in counts)


def test_a_search_is_timed(chromium):
    shared("corpora/bbc")
    assert re.search(r"\| search 经济 \| [\d.]+ \| [\d.]+ \| [1-9]\d* stor", run("report_scale", "--programs", 6))


def test_the_picture_is_made(chromium, tmp_path):
    run("report_picture", "--output", tmp_path / "report.png")
    assert (tmp_path / "report.png").read_bytes().startswith(b"\x89PNG")
