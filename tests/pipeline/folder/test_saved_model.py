"""Fitting, and which model a run uses."""

import json

import pytest

from storyseg.fitting.model import Model
from storyseg.results import Results
from tests.support import (
    by_program,
    finish,
    large_shard,
    last_changes,
    manifest,
    newscast,
    rows,
    start,
    summary,
    tables,
    write_shard,
)


@pytest.fixture
def own_fit(command, archive, out):
    def run(*options, inputs=(archive,), output=out):
        outcome = command("segment", *inputs, "--output", output, *options)
        assert outcome.status == 0, outcome.err
        return outcome

    write_shard(archive / "a.jsonl", map(newscast, "abc"))
    return run


def test_the_saved_model_stays_until_the_archive_has_doubled(own_fit, archive, out, tmp_path):
    own_fit("--method", "chains")
    first = summary(out, "model_id")
    write_shard(archive / "b.jsonl", map(newscast, "de"))
    own_fit()
    assert summary(out, "model_id", "programs", "fitted") == (first, 2, False)

    write_shard(archive / "c.jsonl", [newscast("f")])
    assert "doubled" in own_fit("--dry-run").out
    assert "doubled" in own_fit().err
    assert summary(out, "programs", "fitted") == (6, True)
    own_fit("--method", "chains", output=tmp_path / "fresh")
    assert [*Results(out).model().fits.values()] == [*Results(tmp_path / "fresh").model().fits.values()]
    assert rows(out, "boundaries") == rows(tmp_path / "fresh", "boundaries")


def test_a_model_that_has_seen_enough_stays(own_fit, archive, out, monkeypatch):
    monkeypatch.setattr("pipeline.stages.assign.MATURE", 3)
    own_fit("--method", "chains")
    write_shard(archive / "b.jsonl", map(newscast, "defg"))
    own_fit()
    assert summary(out, "programs", "fitted") == (4, False)


def test_a_given_model_is_never_refitted(own_fit, archive, out, chains_model):
    own_fit("--model", chains_model)
    write_shard(archive / "b.jsonl", map(newscast, map(str, range(50))))
    own_fit()
    assert {row["model_id"] for row in rows(out, "stories")} == {json.loads(chains_model.read_text())["model_id"]}
    assert "--method is ignored" in own_fit("--model", chains_model, "--method", "pause").err
    assert summary(out, "programs") == 0
    own_fit("--model", chains_model, "--story-length", "20")
    assert summary(out, "programs", "fitted") == (53, False)
    assert Results(out).model().settings.story_length == 20


def test_refit_and_new_settings_fit_again_and_old_models_are_kept(own_fit, archive, out):
    own_fit("--method", "chains")
    own_fit("--refit")
    assert (summary(out, "fitted"), last_changes(out)) == (True, {})
    other = write_shard(archive / "b.jsonl", [newscast("d")])
    own_fit("--distribution", "gamma", "--refit", inputs=[other])
    models = {name: Results(out).model(stories[0]["model_id"]) for name, stories in by_program(out).items()}
    assert [models[name].settings.distribution for name in "ad"] == ["log-normal", "gamma"]
    assert models["d"].settings.method == "chains"


def test_a_damaged_saved_model_is_named_and_refit_mends_it(command, own_fit, archive, out):
    own_fit("--method", "chains")
    (out / f"models/storyseg-{summary(out, 'model_id')}.json").write_text("{")
    outcome = command("segment", archive, "--output", out)
    assert (outcome.status, outcome.err.count("\n")) == (1, 1)
    own_fit("--refit", "--method", "chains")
    assert Results(out).model().programs == 3


def test_segment_fits_without_labels(own_fit, archive, out, tmp_path):
    own_fit("--method", "chains")
    write_shard(archive / "a.jsonl", [newscast(name) | {"story_starts": None} for name in "abc"])
    own_fit("--method", "chains", output=tmp_path / "bare")
    assert tables(out) == tables(tmp_path / "bare")
    assert Results(out).model().labelled == 0


def test_a_model_depends_on_the_programs_alone(command, tmp_path):
    lines = large_shard(tmp_path / "one" / "all.jsonl").read_text().splitlines()
    write_shard(tmp_path / "many" / "0.jsonl", [newscast("large-3", edition=1), lines[50]])
    write_shard(tmp_path / "many" / "1.jsonl.gz", lines[:9:-1])
    write_shard(tmp_path / "many" / "2.jsonl", lines[:10])
    fit = ("fit", "--method", "chains", "--output")
    assert command(*fit, tmp_path / "one.json", tmp_path / "one", "--workers", 1).status == 0
    outcome = finish(start(*fit, tmp_path / "many.json", tmp_path / "many", "--workers", 2))
    assert (outcome.status, "log-normal" in outcome.out) == (0, True), outcome.err
    assert "1 copy superseded" in outcome.err
    assert (tmp_path / "one.json").read_bytes() == (tmp_path / "many.json").read_bytes()
    assert {path.name for path in tmp_path.iterdir()} == {"one", "many", "one.json", "many.json"}


def test_the_default_method_needs_no_model(own_fit, out):
    own_fit()
    assert manifest(out)["summary"]["settings"]["method"] == "fused"
    assert by_program(out).keys() == set("abc")


def test_fit_takes_labels_and_a_dictionary_that_lie_among_the_input(command, archive):
    write_shard(archive / "a.jsonl", [newscast(name) | {"story_starts": None} for name in "abc"] + ["{broken"])
    (archive / "labels.csv").write_text("program_id,start\na,0\na,60\nb,48\nelsewhere,10\n")
    (archive / "words.txt").write_text("\ufeff青岚港 100 ns\n\n")
    options = ("--labels", archive / "labels.csv", "--user-dictionary", archive / "words.txt", "--method", "chains")
    for _ in range(2):
        outcome = command("fit", archive, "--output", archive / "model.json", *options)
        assert (outcome.status, outcome.err.count("rejected /")) == (3, 1)
        assert "a.jsonl, line 4" in outcome.err
        assert "elsewhere" in outcome.err
    model = Model.from_bytes((archive / "model.json").read_bytes())
    assert (model.programs, model.labelled, model.settings.user_dictionary) == (3, 2, ("青岚港 100 ns",))


def test_fit_overwrites_nothing_but_a_model(command, archive):
    shard = write_shard(archive / "a.jsonl", [newscast("a")])
    other = write_shard(archive / "b.jsonl", ["{broken"])
    assert command("fit", shard, "--output", other).status == 2
    assert other.read_text() == "{broken\n"
    outcome = command("fit", other, "--output", archive / "model.json")
    assert (outcome.status, "nothing to fit" in outcome.err) == (1, True)
    assert sorted(archive.iterdir()) == [shard, other]
