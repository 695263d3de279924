import subprocess
import sys

from tests.support import ROOT, shared


def test_a_small_archive_is_measured():
    shared("corpora/shows")
    options = ["--shipped", "--limit", "4", "--archives", "four Mandarin broadcasters"]
    printed = subprocess.check_output([sys.executable, "-m", "benchmarks.mixed_archive", *options], cwd=ROOT, text=True)
    _, programs, alone, found, _, _, _, named, _ = printed.splitlines()[-1].strip("| ").split(" | ")
    assert (programs, named) == ("16", "100%")
    assert min(float(alone), float(found)) > 0.7
