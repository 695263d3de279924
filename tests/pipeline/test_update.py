"""Runs over an archive that grows and changes."""

import os
import shutil

import duckdb
import pandas as pd
import pytest

from storyseg.fitting.model import Model
from storyseg.output.layout import TABLES
from storyseg.readers import read_paths
from storyseg.results import Results
from tests.support import (
    by_program,
    last_changes,
    manifest,
    newscast,
    rows,
    snapshot,
    summary,
    tables,
    write_shard,
)

SILENT = {"program_id": "b", "utterances": [{"text": " "}]}


def test_rows_are_those_of_the_library(night, archive, out, chains_model):
    from storyseg.analysis.document import analyse
    from storyseg.stories import segment_document

    write_shard(archive / "a.jsonl.gz", map(newscast, "abc"))
    night()
    model = Model.from_bytes(chains_model.read_bytes())
    expected = [segment_document(analyse(program, model.settings), model) for program in read_paths([archive])]
    stories = [
        (story.story_id, story.text, list(story.terms.items())) for result in expected for story in result.stories
    ]
    assert [
        (row["story_id"], row["text"], [tuple(term.values()) for term in row["terms"]]) for row in rows(out, "stories")
    ] == stories
    assert len(rows(out, "boundaries")) == len(stories) - 3 > 3
    assert last_changes(out) == {story_id: "added" for story_id, *_ in stories}
    hours = sum(result.document.duration for result in expected) / 3600
    assert summary(out, "programs", "stories", "hours") == (3, len(stories), pytest.approx(hours, abs=0.001))
    assert Results(out).model().model_id == model.model_id
    assert Results(out).dataset("stories").count_rows() == len(stories)


def test_empty_tables_open_everywhere(command, archive, out):
    write_shard(archive / "a.jsonl", [SILENT])
    assert command("segment", archive, "--output", out, "--method", "chains").status == 3
    for table in TABLES:
        frame = pd.read_parquet(out / table)
        assert len(frame) == (table == "rejected")
        assert duckdb.read_parquet(f"{out}/{table}/*.parquet").columns == list(frame.columns) != []


def test_only_what_is_new_is_processed(night, archive, out):
    first = write_shard(archive / "a.jsonl", map(newscast, "ab"))
    night()
    before = snapshot(out / "stories")
    night()
    assert summary(out, "programs", "skipped", "files_read") == (0, 2, 0)
    first.touch()
    night()
    assert summary(out, "programs", "skipped", "files_read") == (0, 2, 1)
    assert snapshot(out / "stories") == before
    assert last_changes(out) == {}

    write_shard(archive / "0.jsonl", [newscast("c")])
    write_shard(first, map(newscast, "dab"))
    night()
    assert summary(out, "programs", "skipped") == (2, 2)
    assert last_changes(out) == {row["story_id"]: "added" for name in "cd" for row in by_program(out)[name]}
    assert len(snapshot(out / "stories")) == 1


def test_a_correction_that_keeps_size_and_time_is_seen(night, archive, out):
    shard = write_shard(archive / "a.jsonl", [newscast("a")])
    night()
    was = shard.stat()
    shard.write_text(shard.read_text().replace("重要", "要紧", 1))
    os.utime(shard, ns=(was.st_atime_ns, was.st_mtime_ns))
    night()
    assert "要紧" in rows(out, "stories")[0]["text"]


def test_labels_play_no_part(night, archive, out):
    write_shard(archive / "a.jsonl", [newscast("a")])
    night()
    write_shard(archive / "a.jsonl", [newscast("a") | {"story_starts": [0, 9999]}])
    night()
    assert summary(out, "programs", "skipped") == (0, 1)


def test_reading_options_count_as_a_change(night, archive, out):
    write_shard(archive / "a.jsonl", [newscast("a")])
    night()
    night("--series", "evening")
    assert {row["series"] for row in rows(out, "stories")} == {"evening"}
    assert set(last_changes(out).values()) == {"changed"}


@pytest.mark.parametrize("new_shard", ["0.jsonl", "z.jsonl"])
@pytest.mark.parametrize("edition", [0, 1])
def test_a_moved_program_replaces_its_rows(night, archive, out, tmp_path, new_shard, edition):
    old = write_shard(archive / "m.jsonl", [newscast("a")])
    night()
    old.unlink()
    write_shard(archive / new_shard, [newscast("a", edition)])
    night()
    night(output=tmp_path / "fresh")
    assert tables(out) == tables(tmp_path / "fresh")


def test_absent_input_stays_until_pruned(night, archive, out):
    kept = write_shard(archive / "a.jsonl", map(newscast, "ab"))
    write_shard(archive / "b.jsonl", [newscast("c"), "{broken"])
    night(status=3)
    before, stories = tables(out), by_program(out)
    write_shard(kept, [newscast("a")])
    assert "2 programs kept" in night(inputs=[kept]).out
    assert tables(out) == before

    night("--prune", inputs=[kept])
    assert by_program(out) == {"a": stories["a"]}
    assert rows(out, "rejected") == []
    assert last_changes(out) == {row["story_id"]: "removed" for name in "bc" for row in stories[name]}
    night(status=3)
    assert by_program(out).keys() == {"a", "c"}


@pytest.mark.parametrize("damage", ["cut off", "emptied", "binary", "dangling", "unusable"])
def test_an_unreadable_file_keeps_its_last_good_results(night, archive, out, damage):
    write_shard(archive / "old.jsonl", [newscast("b", edition=1)])
    shard = write_shard(archive / "revised.jsonl.gz", map(newscast, "ab"))
    good = shard.read_bytes()
    night()
    before = tables(out)
    if damage == "dangling":
        shard.unlink()
        shard.symlink_to(shard.name)
    elif damage == "unusable":
        write_shard(shard, [newscast("a"), SILENT])
    else:
        shard.write_bytes({"cut off": good[:-300], "emptied": b"", "binary": bytes(range(256))}[damage])
    for options in ([], ["--prune"]):
        assert str(shard) in night(*options, status=3).err
        assert rows(out, "stories") == before["stories"]
        assert str(shard) in {row["source"] for row in rows(out, "rejected")}
    shard.unlink()
    shard.write_bytes(good)
    night()
    assert tables(out) == before
    assert summary(out, "programs") == 0


def test_the_last_copy_wins_and_equal_ones_count_once(night, archive, out, tmp_path):
    first = write_shard(archive / "1.jsonl", [newscast("a"), newscast("b"), newscast("b")])
    last = write_shard(archive / "2.jsonl", [newscast("a", 1), newscast("a", 2)])
    night()
    assert summary(out, "programs", "rejected", "superseded") == (2, 0, 2)
    assert {(row["source"], row["line"], row["reason"]) for row in rows(out, "rejected")} == {
        (str(path), 1, f"superseded by {last}, line 2") for path in (first, last)
    }
    before = tables(out)
    night(inputs=[first])
    assert tables(out) == before, "leaving out the correction must not bring back the old version"

    write_shard(last, [newscast("c")])
    night()
    assert by_program(out)["a"] == [row for row in before["stories"] if row["program_id"] == "a"], "nor does its loss"
    night("--prune")
    night(output=tmp_path / "fresh")
    assert tables(out) == tables(tmp_path / "fresh")


def test_deleted_table_files_are_made_again(night, archive, out):
    write_shard(archive / "a.jsonl", [newscast("a"), "{broken"])
    night(status=3)
    before = tables(out)
    for table in ("boundaries", "rejected", "changes"):
        shutil.rmtree(out / table)
    night(status=3)
    assert tables(out) == before
    assert rows(out, "changes") == []


def test_a_dry_run_writes_nothing_and_tells_the_truth(night, archive, out):
    write_shard(archive / "a.jsonl", map(newscast, "abc"))
    assert "segmenting 3 programs: 3 new" in night("--dry-run").out
    assert not out.exists()
    night()
    write_shard(archive / "a.jsonl", [newscast("a"), newscast("b", 1), newscast("d"), newscast("e")])
    before = snapshot(out)
    plan = night("--dry-run", "--prune").out
    assert snapshot(out) == before
    for words in ("segmenting 3 programs: 2 new, 1 again", "skipping 1 unchanged", "removing 1 program"):
        assert words in plan
    night("--prune")
    assert summary(out, "programs", "skipped", "pruned") == (3, 1, 1)


def test_many_small_files_make_few_table_files(night, archive, out):
    for number in range(300):
        write_shard(archive / f"{number}.jsonl", [newscast(str(number), stories=1)])
    night()
    assert len(by_program(out)) == 300
    assert len(manifest(out)["tables"]["stories"]) == 1
