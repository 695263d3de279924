"""The starter's training, and the benchmarks that read its left-out weights, on a tiny input."""

import re
import sys

import pytest

from tests.support import shared

FIGURES = r"[-+]?\d\.\d+ / [-+]?\d\.\d+"


@pytest.fixture(scope="module")
def folds(tmp_path_factory):
    shared("corpora/shows")
    from tools import train_starter

    folder = tmp_path_factory.mktemp("folds")
    shows = ["ntd-pinpan", "zaokafei-asr", "captions-2019-magazine", "cnn"]
    train_starter.main(
        ["--shows", *shows, "--scale", "0.005", "--folds", str(folder), "--output", str(folder / "all.json")]
    )
    return folder


def test_training_gives_weights_of_the_shipped_form(folds):
    import msgspec

    from storyseg.fitting.encoding import decode_arrays
    from storyseg.methods.fused.starter import starter

    def shapes(weights):
        arrays = [*weights["network"], *weights["markers"].values(), weights["story_length"], weights["calibration"]]
        return [each.shape for each in arrays], {code: len(prior) for code, prior in weights["priors"].items()}

    assert shapes(decode_arrays(msgspec.json.decode((folds / "all.json").read_bytes()))) == shapes(starter())


def test_the_left_out_table_has_a_row_for_the_show_and_its_calibration(folds, monkeypatch, capsys):
    from benchmarks import accuracy

    monkeypatch.setattr(sys, "argv", ["", "--shows", "ntd-yatai", "--limit", "3", "--folds", str(folds), "--peers"])
    accuracy.main()
    printed = capsys.readouterr().out
    assert re.search(rf"\| `ntd-yatai` \| 3 \| {FIGURES} \| [\d.]+% \| [\d.]+% \|", printed)
    assert "| all news |" in printed


def test_the_dev_table_has_a_row_for_each_fit(monkeypatch, capsys):
    shared("corpora/cankao")
    from benchmarks import accuracy

    monkeypatch.setattr(sys, "argv", ["", "dev", "--corpora", "cankao", "--limit", "2", "--methods", "fused"])
    accuracy.main()
    assert re.findall(r"\| `fused` \| ([\w ]+) \| 2 \| 0\.[3-9]", capsys.readouterr().out) == ["no labels", "on train"]


def test_every_part_of_the_fused_benchmark_prints_figures(folds, monkeypatch, capsys):
    from benchmarks import fused

    monkeypatch.setattr(sys, "argv", ["", "--shows", "ntd-jianxun", "--limit", "7", "--folds", str(folds)])
    fused.main()
    printed = capsys.readouterr().out
    for row in ("`ntd-jianxun`", "up to 1", "`bbc`", *fused.RULES):
        assert re.search(rf"\| {row} \| {FIGURES}", printed)
