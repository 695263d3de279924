"""Each show is fitted apart, and what a run is told does not become the folder's rule by the way."""

import random

import pytest

import storyseg
from storyseg.results import Results
from tests.support import last_changes, manifest, newscast, rows, snapshot, story_ids, summary, write_shard


def episodes(series, numbers, **options):
    return [newscast(f"{series}-{number}", **options) | {"series": series} for number in numbers]


def in_english(name):
    chance = random.Random(name)
    topics = ["ferry harbour strike union captain", "school teacher pupil exam budget", "storm flood river bridge rain"]
    lines = [
        "The {} and the {} are in the news, and so is the {}.".format(*chance.sample(topic.split(), 3))
        for topic in chance.sample(topics, 3)
        for _ in range(8)
    ]
    return {"program_id": name, "utterances": [{"text": text} for text in ["This is the harbour report.", *lines]]}


def shows(folder):
    return {show["show"]: show for show in summary(folder, "shows")}


@pytest.fixture
def run(command, archive, out):
    def segment(*options, inputs=(archive,), output=out, status=0):
        outcome = command("segment", *inputs, "--output", output, *options)
        assert outcome.status == status, outcome.err
        return outcome

    write_shard(archive / "a.jsonl", episodes("evening", range(3)))
    segment("--method", "chains")
    return segment


def without_model(found):
    return [row | {"model_id": None} for row in found]


def test_a_new_show_gets_its_own_fit_and_changes_no_row_of_another(run, archive, out, tmp_path):
    before = rows(out, "stories")
    new = write_shard(archive / "b.jsonl", episodes("morning", range(7), stories=9))
    run()
    assert {name: show["fitted"] for name, show in shows(out).items()} == {"evening": False, "morning": True}
    run("--method", "chains", inputs=[new], output=tmp_path / "alone")
    assert rows(out, "stories")[: len(before)] == before
    assert without_model(rows(out, "stories")[len(before) :]) == without_model(rows(tmp_path / "alone", "stories"))
    run("--refit", inputs=[new])
    assert rows(out, "stories")[: len(before)] == before

    stories = storyseg.segment(archive, model=out / "models" / f"storyseg-{summary(out, 'model_id')}.json")
    assert sorted(story.story_id for story in stories) == sorted(row["story_id"] for row in rows(out, "stories"))


def test_shows_are_found_where_none_is_stated(command, archive, out):
    write_shard(archive / "a.jsonl", [*map(newscast, "abcd"), *map(in_english, "efgh")])
    assert command("segment", archive, "--output", out, "--method", "chains").status == 0
    found = [row["show"] for row in rows(out, "programs")]
    assert (len(set(found[:4])), len(set(found[4:])), set(found)) == (1, 1, set(shows(out)))
    assert found[0] != found[4]


def test_a_show_that_arrives_one_file_a_night_learns_from_all_its_nights(run, archive, out, tmp_path):
    fitted = []
    for number in range(4):
        run(inputs=[write_shard(tmp_path / "new" / f"{number}.jsonl", episodes("morning", [number]))])
        fitted.append(Results(out).model().fits["morning"].programs)
    assert fitted == [1, 2, 2, 4]
    run("--method", "chains", inputs=[tmp_path / "new"], output=tmp_path / "at-once")
    assert Results(out).model().fits["morning"] == Results(tmp_path / "at-once").model().fits["morning"]

    run(inputs=[tmp_path / "new"])  # the earlier nights' programs are cut anew once they return
    morning = [row for row in rows(out, "stories") if row["series"] == "morning"]
    assert without_model(morning) == without_model(rows(tmp_path / "at-once", "stories"))


def test_many_shows_share_the_files_of_their_fits(run, archive, out, tmp_path):
    write_shard(archive / "b.jsonl", [episodes(f"show {number}", [0], stories=2)[0] for number in range(30)])
    run()
    write_shard(archive / "c.jsonl", episodes("late", [0]))
    run()
    assert len(shows(out)) == len(Results(out).model().fits) == len(list(out.glob("models/fits/*"))) == 32
    run("--model", out / "models" / f"storyseg-{summary(out, 'model_id')}.json", output=tmp_path / "other")
    assert story_ids(tmp_path / "other") == story_ids(out)


@pytest.mark.parametrize("options", [("--method", "pause"), ("--language", "en"), ("--story-length", 20)])
def test_other_settings_are_refused_with_the_way_to_do_it(run, out, options):
    before = snapshot(out)
    assert "--refit" in run(*options, status=2).err
    assert snapshot(out) == before


def test_a_model_tried_on_one_file_does_not_become_the_folders(run, archive, out, chains_model):
    one = write_shard(archive / "b.jsonl", episodes("evening", [3]))
    run()
    before, saved = rows(out, "stories"), manifest(out)["model"]
    assert "does not become the folder's" in run("--model", chains_model, "--story-length", 15, inputs=[one]).err
    assert {row["program_id"] for row in rows(out, "stories") if row not in before} == {"evening-3"}
    run()
    assert (rows(out, "stories"), manifest(out)["model"]) == (before, saved)


def test_reading_options_are_remembered_as_settings_are(command, archive, out):
    def series_after(name, *options, everything=True):
        path = write_shard(archive / f"{name}.jsonl", [newscast(name)])
        assert command("segment", archive if everything else path, "--output", out, *options).status == 0
        return [row["series"] for row in rows(out, "programs")]

    assert series_after("a", "--series", "first", "--method", "pause") == ["first"]
    assert series_after("b") == ["first", "first"]
    assert series_after("c", "--series", "other", everything=False) == ["first", "first", "other"]
    assert series_after("d") == ["first", "first", "other", "first"]


def test_what_was_learned_from_labels_is_not_dropped(command, run, archive, out, tmp_path):
    assert command("fit", archive, "--method", "chains", "--output", tmp_path / "taught.json").status == 0
    run("--model", tmp_path / "taught.json")
    before = rows(out, "stories")
    assert "learned from labels" in run("--distribution", "gamma", "--refit", status=2).err
    assert "learned from labels" in run("--refit").err
    write_shard(archive / "b.jsonl", episodes("evening", range(3, 9)) + episodes("morning", [0]))
    run()
    assert rows(out, "stories")[: len(before)] == before
    assert {name: fit.labelled for name, fit in Results(out).model().fits.items()} == {"evening": 3, "morning": 0}


def test_a_refit_tells_the_index_only_what_differs(run, archive, out):
    write_shard(archive / "b.jsonl", episodes("evening", [3, 4], stories=9))
    run()
    before = {row["story_id"]: row for row in rows(out, "stories")}
    options = ("--refit", "--story-length", 30)
    forecast = run(*options, "--dry-run").out
    run(*options)
    after = {row["story_id"]: row for row in rows(out, "stories")}
    assert f"losing {len(before.keys() - after.keys())} story id" in forecast

    changes = {row["story_id"]: row for row in rows(out, "changes") if row["run_id"] == manifest(out)["run_id"]}
    for story_id, old in before.items():
        if story_id in after:
            differing = [name for name in old if old[name] != after[story_id][name]]
            assert changes.get(story_id, {"columns": ["model_id"]})["columns"] == differing
        else:
            heirs = sorted(
                (after[each] for each in changes[story_id]["successor_ids"]), key=lambda row: row["story_index"]
            )
            assert old["text"] in "".join(heir["text"] for heir in heirs)
    assert set(last_changes(out).values()) == {"added", "changed", "removed"}


def test_a_jump_in_quality_gets_one_warning(command, archive, out):
    def warnings_after(program):
        write_shard(archive / f"{program['program_id']}.jsonl", [program])
        return command("segment", archive, "--output", out, "--method", "pause").err.count("warning")

    *usual, halting = episodes("evening", range(5))
    assert list(map(warnings_after, usual)) == [0, 0, 0, 0]
    for utterance in halting["utterances"]:
        utterance["end"] -= 3
    assert warnings_after(halting) == 1
    assert "stories an hour went from" in shows(out)["evening"]["warning"]
