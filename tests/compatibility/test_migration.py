"""A format-1 folder of files that name their programs, with a superseded copy, a bad line and a program that is gone.

`files-of-format-1` is what the first release made, in two nights, of the archive that `archive` writes, kept as
`/archive`. Never regenerate it.
"""

import itertools
import lzma
import shutil
from pathlib import Path

import pytest

from tests.support import (
    bulletin,
    compress,
    killed_at,
    manifest,
    newscast,
    rows,
    snapshot,
    story_ids,
    summary,
    write_captions,
    write_shard,
)

TABLES = ("stories", "boundaries", "programs", "changes", "rejected")


@pytest.fixture
def folder(tmp_path):
    copy = shutil.copytree(Path(__file__).with_name("files-of-format-1"), tmp_path / "out")
    for packed in copy.glob("models/*.xz"):
        packed.with_suffix("").write_bytes(lzma.decompress(packed.read_bytes()))
        packed.unlink()
    return copy


@pytest.fixture
def archive(tmp_path):
    write_captions(tmp_path / "archive" / "evening.srt", bulletin("evening", stories=3))
    compress(write_captions(tmp_path / "archive" / "morning.vtt", bulletin("morning", stories=3)))
    write_shard(tmp_path / "archive" / "shard-1.jsonl", [newscast("a", stories=2)])
    write_shard(tmp_path / "archive" / "shard-2.jsonl", [newscast("a", 1, stories=2)])
    return tmp_path / "archive"


def holds(folder, old):
    """Whether every old row is there, with its old values."""
    return all(any(row.items() <= new.items() for new in rows(folder, table)) for table in TABLES for row in old[table])


def test_it_migrates_whole_and_a_kill_at_any_step_loses_nothing(command, folder, tmp_path):
    old = {table: rows(folder, table) for table in TABLES}
    new = write_shard(tmp_path / "new.jsonl", [newscast("new", stories=1)])
    for step in itertools.count(0, 9):
        copy = shutil.copytree(folder, tmp_path / str(step))
        killed_at(step, lambda: command("segment", new, "--output", copy))  # noqa: B023
        finished = manifest(copy)["format_version"] == 2
        assert command("segment", new, "--output", copy).status == 0
        assert holds(copy, old)
        assert (summary(copy, "absent"), manifest(copy)["format_version"]) == (4, 2)
        assert None not in {row["show"] for row in rows(copy, "programs")}
        assert not (copy / "_storyseg" / "copies.parquet").exists()
        if finished:
            break
    assert step > 20


def test_its_files_keep_their_ids_when_they_move(command, folder, archive):
    before, files = story_ids(folder), snapshot(folder)
    assert "segmenting 0 programs" in command("segment", archive, "--output", folder, "--dry-run").out
    assert snapshot(folder) == files
    assert command("segment", archive, "--output", folder).status == 0
    assert story_ids(folder) == before
    assert "/archive/evening.srt" in before
    assert summary(folder, "programs", "skipped", "absent", "superseded", "fitted") == (0, 3, 1, 1, False)
    assert command("segment", archive, "--output", folder, "--prune").status == 0
    assert story_ids(folder).keys() == before.keys() - {"dropped"}


@pytest.mark.parametrize("lost", ["_manifest.json", "stories/storyseg-000000.parquet"])
def test_a_damaged_one_migrates_too(command, folder, archive, lost):
    (folder / lost).write_bytes(b"")
    assert command("segment", archive, "--output", folder).status == 0
    last = {row["story_id"]: row["change"] for row in rows(folder, "changes")}
    live = {story_id for story_id, change in last.items() if change != "removed"}
    assert live == {row["story_id"] for row in rows(folder, "stories")}
    assert summary(folder, "totals")["programs"] >= 3
