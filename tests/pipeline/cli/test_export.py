import html
import json
from itertools import pairwise

import pysubs2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from storyseg.output.export import Chapter, webvtt
from tests.support import by_program, newscast, rows, snapshot, write_shard

UNTIMED = {"program_id": "untimed", "utterances": [{"text": "No times here."}]}
MARKUP = {"program_id": "../../up", "utterances": [{"text": "Tom & <b>\n\nferry --> x", "start": 3600, "end": 3604}]}


@pytest.fixture
def export(command, out, tmp_path):
    def run(kind, status=0, output=tmp_path / "export"):
        outcome = command("export", out, "--format", kind, "--output", output)
        assert outcome.status == status, outcome.err
        return outcome

    return run


def test_json_lines_are_the_stories_table(night, export, archive, out, tmp_path, monkeypatch):
    monkeypatch.setattr("storyseg.output.export._BATCH", 4)
    metadata = {"big": 2**70, "频道": [1, None]}
    write_shard(archive / "a.jsonl", [newscast("a") | {"metadata": metadata}, newscast("b"), UNTIMED, MARKUP])
    night()
    export("jsonl")
    with open(tmp_path / "export" / "stories.jsonl", encoding="utf-8") as lines:
        found = sorted(map(json.loads, lines), key=lambda row: (row["program_id"], row["story_index"]))
    assert found == [row | {"metadata": metadata if row["metadata"] else None} for row in rows(out, "stories")]


def test_chapters_are_read_by_another_parser(night, export, archive, out, tmp_path):
    write_shard(archive / "a.jsonl", [newscast("a"), newscast("A"), UNTIMED, MARKUP])
    night()
    assert "no chapters for 1 program without times" in export("chapters").err
    files = json.loads((tmp_path / "export" / "chapters.json").read_text(encoding="utf-8"))
    assert files.keys() == {"a", "A", "../../up"}
    assert {path.name for path in tmp_path.glob("export/*.vtt")} == set(files.values())
    for program_id, name in files.items():
        cues = pysubs2.load(tmp_path / "export" / name)
        stories = by_program(out)[program_id]
        assert [(cue.start, cue.end) for cue in cues] == [(s["start_s"] * 1000, s["end_s"] * 1000) for s in stories]
        titles = [html.unescape(cue.plaintext.partition("\n")[0]) for cue in cues]
        assert titles == [" ".join(story["title"].split()) for story in stories]


def test_a_second_export_drops_what_was_pruned_and_keeps_other_files(night, export, archive, tmp_path):
    write_shard(archive / "a.jsonl", [newscast("a"), newscast("b")])
    night()
    export("chapters")
    (tmp_path / "export" / "c.vtt").write_text("subtitles")
    write_shard(archive / "a.jsonl", [newscast("a")])
    night("--prune")
    export("chapters")
    assert sorted(path.name for path in tmp_path.glob("export/[!.]*")) == ["a.vtt", "c.vtt", "chapters.json"]
    write_shard(archive / "c.jsonl", [newscast("c")])
    night()
    assert "c.vtt was not written by storyseg" in export("chapters", status=2).err
    assert (tmp_path / "export" / "c.vtt").read_text() == "subtitles"


def test_wrong_calls_and_an_empty_folder(night, export, archive, out, tmp_path):
    assert "not an output folder" in export("jsonl", status=2).err
    write_shard(archive / "a.jsonl", ["{broken"])
    night(status=3)
    before = snapshot(out)
    export("jsonl", status=2, output=out / "stories")
    export("jsonl", status=2, output="s3://bucket/export")
    export("jsonl", status=1, output=archive / "a.jsonl")
    assert snapshot(out) == before
    export("jsonl")
    assert (tmp_path / "export" / "stories.jsonl").read_bytes() == b""


@given(st.lists(st.tuples(st.floats(0, 1e4), st.floats(0, 100), st.text("a<&->\n\r ")), min_size=1, max_size=6))
def test_chapters_never_overlap_whatever_the_times(stories):
    text = webvtt([Chapter("p", "id", start, start + length, f"t{title}") for start, length, title in stories])
    cues = pysubs2.SSAFile.from_string(text)
    assert len(cues) == text.count("-->") == text.count("\n\n") == len(stories)
    assert "<" not in text
    assert all(cue.start < cue.end for cue in cues)
    assert all(first.end <= second.start for first, second in pairwise(cues))
