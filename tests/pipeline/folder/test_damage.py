"""An output folder whose own files are damaged, or are read while a run publishes."""

import shutil

import pytest

from storyseg.results import Results
from tests.support import last_changes, manifest, newscast, rows, story_ids, summary, tables, write_shard

PART = "storyseg-000000.parquet"


@pytest.fixture
def shard(night, archive):
    path = write_shard(archive / "a.jsonl", [newscast("a"), newscast("b"), "{broken"])
    night(status=3)
    return path


def spoil(path, how):
    data = path.read_bytes()
    path.unlink()
    if how != "deleted":
        path.write_bytes({"truncated": data[: len(data) // 2], "zeroed": data[:50] + bytes(50) + data[100:]}[how])


@pytest.mark.parametrize(
    ("folders", "how"),
    [
        (["stories"], "truncated"),
        (["stories"], "zeroed"),
        (["boundaries"], "deleted"),
        (["programs", "rejected"], "truncated"),
        (["_storyseg/transcripts"], "truncated"),
        (["_storyseg/transcripts", "stories"], "deleted"),
    ],
)
def test_a_damaged_table_is_mended_with_no_change(shard, night, out, folders, how):
    before = tables(out)
    for folder in folders:
        spoil(out / folder / PART, how)
    assert "mending" in night(status=3).err
    assert (tables(out), last_changes(out), summary(out, "mended")) == (before, {}, len(folders))
    night(status=3)
    assert summary(out, "mended", "programs") == (0, 0)


@pytest.mark.parametrize("folder", ["stories", "_storyseg/transcripts"])
def test_programs_outside_the_input_are_mended_too(shard, night, archive, out, folder):
    before = rows(out, "stories")
    spoil(out / folder / PART, "truncated")
    other = write_shard(archive / "c.jsonl", [newscast("c")])
    night(inputs=[other])
    spoil(out / "stories" / PART, "truncated")
    night(inputs=[other])
    assert [row for row in rows(out, "stories") if row["program_id"] != "c"] == before


def test_mending_tells_the_index_what_was_removed(shard, night, out):
    before = story_ids(out)
    spoil(out / "stories" / PART, "truncated")
    write_shard(shard, [newscast("a", 1)])
    night("--prune")
    removed = {story_id for story_id, change in last_changes(out).items() if change == "removed"}
    assert removed == {*before["a"], *before["b"]} - set(story_ids(out)["a"]) > set(before["b"])


def test_a_truncated_file_of_changes_is_restored(shard, night, out):
    before = rows(out, "changes")
    spoil(out / manifest(out)["tables"]["changes"][-1], "truncated")
    night(status=3)
    assert rows(out, "changes") == before != []


@pytest.mark.parametrize("how", ["deleted", "truncated"])
def test_a_lost_manifest_is_rebuilt(shard, night, out, how):
    before, listed = tables(out), manifest(out)
    spoil(out / "_manifest.json", how)
    night(status=3)
    assert (tables(out), summary(out, "programs")) == (before, 0)
    assert (manifest(out)["tables"], manifest(out)["runs"]) == (listed["tables"], 2)


def test_a_copy_of_the_folder_is_not_taken_for_damaged(shard, night, out, tmp_path):
    copy = shutil.copytree(out, tmp_path / "copy", copy_function=shutil.copyfile)
    night(output=copy, status=3)
    assert summary(copy, "mended", "programs") == (0, 0)


def test_results_opened_before_a_run_stay_usable(shard, night, out):
    results = Results(out)
    dataset = results.dataset("stories")
    before = dataset.to_table()
    write_shard(shard, [newscast("a", 1), newscast("b"), newscast("c", stories=9)])
    night()
    assert dataset.to_table() == before
    assert sorted(results.dataset("stories").to_table()["story_id"].to_pylist()) == sorted(
        row["story_id"] for row in rows(out, "stories")
    )
    assert results.summary()["programs"] == 2
