import csv
import html
import io
import json
from itertools import pairwise

import opentimelineio as otio
import pyarrow as pa
import pyarrow.parquet as pq
import pysubs2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from storyseg.output.timelines import FRAME_RATES, Chapter, edl, markers, timecode, webvtt
from tests.support import by_program, newscast, rows, snapshot, write_shard

UNTIMED = {"program_id": "untimed", "utterances": [{"text": "No times here."}]}
MARKUP = {"program_id": "../../up", "utterances": [{"text": "Tom & <b>\n\nferry --> x", "start": 3600, "end": 3604}]}


@pytest.fixture
def export(command, out, tmp_path):
    def run(kind, *options, status=0, output=tmp_path / "export"):
        outcome = command("export", out, "--format", kind, "--output", output, *options)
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


def exported(tmp_path):
    with open(tmp_path / "export" / "stories.jsonl", encoding="utf-8") as lines:
        return list(map(json.loads, lines))


def rewrite_stories(out, change):
    for path in (out / "stories").iterdir():
        table = pq.read_table(path)
        pq.write_table(pa.Table.from_pylist([row | change(row) for row in table.to_pylist()], table.schema), path)


def test_filters_choose_programs_and_kinds(night, export, archive, out, tmp_path):
    days = [newscast(f"day-{day}") | {"aired_at": f"2024-01-0{day}", "series": "ab"[day % 2]} for day in range(1, 7)]
    write_shard(archive / "a.jsonl", days)
    night()
    rewrite_stories(out, lambda row: {"kind": "story" if row["story_index"] else "non_story"})
    for options, expected in [
        (("--series", "a", "--since", "2024-01-03"), {"day-4", "day-6"}),
        (("--order", "newest", "--limit", 1), {"day-6"}),
        (("--program", "day-2"), {"day-2"}),
    ]:
        export("jsonl", *options)
        assert len(exported(tmp_path)) == sum(row["program_id"] in expected for row in rows(out, "stories"))
        assert {row["program_id"] for row in exported(tmp_path)} == expected
        export("edl", *options)
        assert {path.stem for path in tmp_path.glob("export/*.edl")} == expected
    export("jsonl", "--kind", "non_story", "--until", "2024-01-02")
    assert sorted((row["program_id"], row["story_index"]) for row in exported(tmp_path)) == [("day-1", 0), ("day-2", 0)]
    before = snapshot(tmp_path / "export")
    export("jsonl", "--series", "none", status=2)
    assert snapshot(tmp_path / "export") == before


def test_terms_that_need_escaping(night, export, archive, out, tmp_path):
    write_shard(archive / "a.jsonl", [newscast("a")])
    night()
    terms = [{"term": 'a"\\\n\x01é', "weight": 1.0}, {"term": "b", "weight": 1e-7}]
    rewrite_stories(out, lambda row: {"terms": terms[: row["story_index"]]})
    export("jsonl")
    assert [repr(row["terms"]) for row in exported(tmp_path)][:3] == [repr(terms[:size]) for size in range(3)]


def test_files_are_named_after_their_transcripts_unless_two_collide(night, export, archive, tmp_path):
    for number, name in enumerate(("Evening News 1.5.en.srt", "晚间.srt", "x/late.srt", "y/Late.srt")):
        (archive / name).parent.mkdir(exist_ok=True)
        (archive / name).write_text(f"1\n00:00:01,000 --> 00:00:04,000\nThe ferry has {'not ' * number}sailed.\n")
    night()
    for _ in range(2):
        export("chapters")
    files = json.loads((tmp_path / "export" / "chapters.json").read_text(encoding="utf-8"))
    assert files.pop(str(archive / "Evening News 1.5.en.srt")) == "Evening News 1.5.en.vtt"
    assert files.pop(str(archive / "晚间.srt")) == "晚间.vtt"
    assert len({name.lower() for name in files.values()}) == 2
    export("chapters", "--program", "晚间")
    assert [path.name for path in tmp_path.glob("export/*.vtt")] == ["晚间.vtt"]


@pytest.mark.parametrize("rate", ["24", "25", "29.97"])
def test_an_editor_gets_each_story_at_its_time(night, export, archive, out, tmp_path, rate):
    late = {"program_id": "late", "utterances": [{"text": "The ferry sailed.", "start": 90_000, "end": 90_004}]}
    write_shard(archive / "a.jsonl", [newscast("a", stories=14), UNTIMED, late])
    night()
    stories, fps = by_program(out)["a"], 30000 / 1001 if rate == "29.97" else int(rate)
    times = pytest.approx([story[edge] for story in stories for edge in ("start_s", "end_s")], abs=0.51 / fps)

    warnings = export("edl", "--frame-rate", rate).err
    assert "1 program without times" in warnings and "1 program with times past" in warnings
    timeline = otio.adapters.read_from_file(str(tmp_path / "export" / "a.edl"), rate=fps)
    for track in (timeline.video_tracks()[0], timeline.audio_tracks()[0]):
        assert [clip.name for clip in track.find_clips()] == [story["title"] for story in stories]
        ranges = [clip.source_range for clip in track.find_clips()]
        assert [edge.to_seconds() for each in ranges for edge in (each.start_time, each.end_time_exclusive())] == times

    export("markers", "--frame-rate", rate)
    with open(tmp_path / "export" / "a.csv", encoding="utf-8-sig", newline="") as file:
        table = list(csv.DictReader(file))
    assert [(row["Marker Name"], row["story_id"]) for row in table] == [(s["title"], s["story_id"]) for s in stories]
    assert [
        otio.opentime.from_timecode(row[edge], fps).to_seconds() for row in table for edge in ("In", "Out")
    ] == times


@given(st.sampled_from(sorted(FRAME_RATES)), st.integers(0, 2_000_000) | st.sampled_from([1799, 1800, 17981, 17982]))
def test_timecode_agrees_with_opentimelineio(rate, frame):
    fps = FRAME_RATES[rate][0] * 1000 / (1001 if "." in rate else 1000)
    assert timecode(frame, rate) == otio.opentime.RationalTime(frame, fps).to_timecode()


@given(
    st.lists(
        st.tuples(st.floats(0, 1e4), st.floats(0, 9), st.text('a=+@-,"\t\n\r\x1c\u20281 ')), min_size=1, max_size=5
    )
)
def test_titles_stay_text_in_an_edl_and_in_markers(stories):
    chapters = [Chapter("p", "id", start, start + length, title) for start, length, title in stories]
    timeline = otio.adapters.read_from_string(edl(chapters, "a\n002 name", "25"), "cmx_3600", rate=25)
    assert len(timeline.video_tracks()[0].find_clips()) == len(stories)
    text = markers(chapters, "25")
    assert len(text.splitlines()) == 1 + len(stories)
    assert not any(cell.startswith(tuple("=+-@\t\r")) for row in csv.reader(io.StringIO(text)) for cell in row)
