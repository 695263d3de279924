"""Released models and output folders open in every later release.

Each `format-N` is what the first release of that format made of `examples/newscasts`, kept as `/archive`. Only its
model is compressed. Never regenerate one: a failure here is a failure for everyone who has such a folder.
"""

import json
import lzma
import shutil
from pathlib import Path

import pytest

import storyseg
from storyseg.fitting import model
from storyseg.output import layout
from tests.support import EXAMPLE, last_changes, manifest, newscast, rows, summary, write_shard

STORED = sorted(Path(__file__).parent.glob("format-*"))


@pytest.fixture(params=STORED, ids=lambda path: path.name)
def folder(request, tmp_path):
    copy = shutil.copytree(request.param, tmp_path / "out")
    for packed in copy.glob("models/*.xz"):
        packed.with_suffix("").write_bytes(lzma.decompress(packed.read_bytes()))
        packed.unlink()
    return copy


def places(folder):
    return [(row["program_id"], row["utterance_index"], row["char_offset"]) for row in rows(folder, "boundaries")]


def story_ids(folder):
    return [row["story_id"] for row in rows(folder, "stories")]


def test_the_current_formats_are_stored():
    (packed,) = STORED[-1].glob("models/*.xz")
    assert json.loads(lzma.decompress(packed.read_bytes()))["format_version"] == model.FORMAT_VERSION
    assert manifest(STORED[-1])["format_version"] == layout.FORMAT_VERSION


def test_the_stored_model_gives_the_stored_boundaries(folder):
    stories = storyseg.segment(EXAMPLE, model=folder)
    cuts = [story for story in stories if story.story_index]
    assert [(cut.program_id, cut.utterance_index, cut.char_offset) for cut in cuts] == places(folder) != []
    confidence = [row["confidence"] for row in rows(folder, "boundaries")]
    assert [cut.confidence for cut in cuts] == pytest.approx(confidence, abs=0.01)
    assert [story.story_id for story in stories] == story_ids(folder)


def test_a_rerun_keeps_the_model_and_the_stories(command, folder):
    before = (summary(folder, "model_id"), places(folder), story_ids(folder))
    assert command("segment", EXAMPLE, "--output", folder).status == 0
    assert (summary(folder, "model_id"), places(folder), story_ids(folder)) == before
    assert set(last_changes(folder).values()) == {"changed"}  # their files have moved
    assert summary(folder, "programs", "absent", "fitted") == (0, 0, False)


def test_a_new_program_joins_the_stored_rows(command, folder, tmp_path):
    before = [{"corrected": False} | row for row in rows(folder, "stories")]
    assert command("segment", write_shard(tmp_path / "a.jsonl", [newscast("new")]), "--output", folder).status == 0
    assert [row for row in rows(folder, "stories") if row["program_id"] != "new"] == before
    assert summary(folder, "programs", "absent", "fitted") == (1, 4, True)  # it is of another show


def test_report_export_and_evaluate_read_it(command, folder, tmp_path):
    assert command("report", folder, "--output", tmp_path / "site", "--reference", EXAMPLE).status == 0
    assert len(list(tmp_path.glob("site/programs/*.html"))) == 4
    for form in ("jsonl", "chapters"):
        assert command("export", folder, "--format", form, "--output", tmp_path / "export").status == 0
    lines = (tmp_path / "export" / "stories.jsonl").read_text(encoding="utf-8").splitlines()
    assert sorted(json.loads(line)["story_id"] for line in lines) == sorted(story_ids(folder))
    assert len(list(tmp_path.glob("export/*.vtt"))) == 4
    figures = json.loads(command("evaluate", EXAMPLE, "--results", folder, "--json").out)
    assert figures["found_boundaries"] == len(places(folder))
