import re
import subprocess
import sys

from tests.support import ROOT, shared


def test_every_table_is_printed():
    shared("corpora/xwlb")
    call = [sys.executable, "benchmarks/paper_tables.py", "--corpora", "xwlb", "--limit", "3"]
    printed = subprocess.check_output(call, cwd=ROOT, text=True)
    assert re.findall(r"### ([\w ]+),", printed) == ["Table 1", "Table 1", "Table 2", "Combination"]
    middle, spoken = re.findall(r"\| pareto \| -\d.*", printed)
    assert middle != spoken
    assert re.search(r"\| 0\.[3-9]\d+ \(\S+\) \| 0\.[3-9]\d+ \(\S+\) \|\n$", printed)
