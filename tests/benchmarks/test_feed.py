"""The benchmarks of titles, terms, topics and exports, and the training of their weights, on tiny inputs."""

import re
import runpy
import sys

import numpy as np
import pytest

from storyseg.feed.salience import shipped_weights
from tests.support import shared


@pytest.fixture
def run(monkeypatch, capsys):
    def call(module, *arguments):
        monkeypatch.setattr(sys, "argv", [module, *map(str, arguments)])
        monkeypatch.delitem(sys.modules, module, raising=False)
        runpy.run_module(module, run_name="__main__")
        return capsys.readouterr().out

    return call


def test_figures_stand_beside_their_baselines(run):
    shared("corpora/about")
    printed = run("benchmarks.feed", "--corpora", "cnn", "--limit", 2)
    figures = {name: float(ours) for name, ours in re.findall(r"(\w+) \| (0\.\d+) \| 0\.\d+", printed)}
    assert list(figures) == ["title_f1", "terms_f1", "link_map", "topic_f1"]
    assert figures["terms_f1"] > 0.12 and figures["topic_f1"] > 0.5


def test_topics_are_timed(run):
    printed = run("benchmarks.topics", "--stories", 400, "--per-day", 40)
    topics = int(re.search(r"440 stories in (\d+) topics; 100.0% kept", printed)[1])
    assert 70 < topics < 130  # the synthetic events number about 100


def test_exports_are_timed(run):
    shared("corpora/bbc")
    assert "| export --format edl |" in run("benchmarks.downstream", "--programs", 2, "--method", "pause")


def test_training_gives_weights_of_the_shipped_form(run, tmp_path):
    shared("corpora/about")
    run("tools.train_feed", "--limit", 2, "--steps", 20, "--output", tmp_path / "weights.npz")
    with np.load(tmp_path / "weights.npz") as trained:
        for name, shipped in shipped_weights()._asdict().items():
            assert (trained[name].shape, trained[name].dtype) == (shipped.shape, shipped.dtype)
            assert np.isfinite(trained[name]).all() and trained[name].any()
