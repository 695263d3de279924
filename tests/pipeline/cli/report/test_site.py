"""What the report writes, read without a browser."""

import html
import lzma
import re
import shutil

import numpy as np
import pytest

from storyseg.report.reading import parts_of, story_lengths
from storyseg.report.recordings import find_recording
from storyseg.results import Results
from tests.support import ROOT, by_program, newscast, rows, summary, write_shard


def words_of(path):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", path.read_text("utf-8"))).split())


def without_times(record):
    return record | {"utterances": [{"text": each["text"]} for each in record["utterances"]]}


def test_the_selection_can_be_steered(night, report, archive, out, site):
    for number in range(6):
        about = {"series": "早间" if number % 2 else "late", "aired_at": f"2024-01-0{number + 1}T19:00:00"}
        write_shard(archive / f"{number}.jsonl", [newscast(f"p{number}") | about])
        if number == 2:
            night()  # so that the programs lie in more than one file
    night()
    doubtful = [row["program_id"] for row in sorted(rows(out, "programs"), key=lambda row: row["confidence"])]
    assert list(report()) == doubtful
    assert list(report("--limit", 2)) == doubtful[:2]
    assert len(list(site.glob("programs/*"))) == 2
    assert list(report("--order", "newest", "--series", "早间")) == ["p5", "p3", "p1"]
    assert set(report("--since", "2024-01-02", "--until", "2024-01-03", "--order", "longest")) == {"p1", "p2"}
    assert set(report("--program", "p1", "--program", "4", "--order", "random")) == {"p1", "p4"}
    assert list(report("--limit", 1, "--reference", archive / f"{doubtful[-1][1]}.jsonl")) == doubtful[-1:]
    assert "no program's id holds 'q'" in report("--program", "q", status=2)
    assert "none of the 6 programs" in report("--language", "en", status=2)
    assert set(report("--show", "late")) == {"p0", "p2", "p4"}
    assert "at least 1" in report("--limit", 0, status=2)


def test_a_reference_that_cannot_be_used_is_explained(night, report, archive, tmp_path):
    write_shard(archive / "a.jsonl", [newscast("a")])
    night()
    for record, message in (
        (newscast("b"), "is among the results"),
        (newscast("a") | {"story_starts": None}, "has labels"),
        (newscast("a", stories=7), "not the transcript that was segmented"),
    ):
        assert message in report("--reference", write_shard(tmp_path / "reference.jsonl", [record]), status=2)


def test_folders_with_little_in_them(command, night, report, archive, out, site):
    write_shard(archive / "a.jsonl", ["{broken"])
    assert command("segment", archive, "--output", out).status == 3
    assert report() == {}
    assert "not valid JSON" in (site / "index.html").read_text("utf-8")
    tiny = [[{"text": "Hi"}], [{"text": ""}, {"text": " 好 "}], [{"text": "。", "start": 0, "end": 0}] * 3]
    write_shard(archive / "a.jsonl", [{"program_id": f"p{n}", "utterances": each} for n, each in enumerate(tiny)])
    night()
    pages = report()
    assert len(pages) == 3
    assert not any(re.search(r"\b(nan|inf)\b", path.read_text("utf-8")) for path in site.rglob("*.html"))


def test_story_lengths_are_measured_or_estimated(night, archive, out):
    write_shard(archive / "a.jsonl", [newscast("a"), without_times(newscast("b")), without_times(newscast("c"))])
    night()
    stories, lengths = by_program(out), story_lengths(parts_of(Results(out)))
    expected = [story["end_s"] - story["start_s"] for story in stories["a"]]
    for program in rows(out, "programs")[1:]:
        sizes = np.array([len(story["text"]) for story in stories[program["program_id"]]])
        expected += list(program["duration_s"] * sizes / sizes.sum())
    assert sorted(lengths.seconds) == pytest.approx(sorted(expected))
    assert lengths.estimated == len(stories["b"]) + len(stories["c"])


def test_cue_phrases_are_listed(command, report, archive, out, site, tmp_path):
    records = [newscast(f"p{number}") for number in range(20)]
    for record in records:
        for index in record["story_starts"]:
            record["utterances"][index]["text"] = "再来看" + record["utterances"][index]["text"]
    write_shard(archive / "a.jsonl", records)
    assert command("fit", archive, "--output", tmp_path / "model.json").status == 0
    assert command("segment", archive, "--output", out, "--model", tmp_path / "model.json").status == 0
    report("--limit", 1)
    assert re.search(r"open a story</h3>\s*<p[^>]*>[^\n]*\n?[^\n]*再来", (site / "model.html").read_text("utf-8"))


def test_a_guessed_link_f1_is_not_given_as_a_figure(command, night, report, archive, out, site):
    write_shard(archive / "a.jsonl", [newscast(f"p{number}") | {"series": "晚间"} for number in range(12)])
    night()
    report("--limit", 1)
    assert re.search(r"Link F1 0\.\d+ at", words_of(site / "model.html"))
    shutil.rmtree(out)
    assert command("segment", archive, "--output", out, "--method", "chains").status == 0
    report("--limit", 1)
    assert "Link F1 against guessed boundaries highest at" in words_of(site / "model.html")


def test_the_list_leads_with_a_program_without_cuts_and_names_each_apart(night, report, archive, site):
    for folder, text in (("noon", "好。"), ("late", "\n".join(each["text"] for each in newscast("a")["utterances"]))):
        (archive / folder).mkdir()
        (archive / folder / "news.txt").write_text(text, "utf-8")
    night()
    assert list(report("--limit", 1)) == [str(archive / "noon" / "news.txt")]
    pages = report("--order", "newest")
    assert [re.search(r"<h1.*>(.*)</h1>", page.read_text("utf-8"))[1] for page in pages.values()] == [
        "late/news.txt",
        "noon/news.txt",
    ]
    assert "newest first" not in words_of(site / "index.html")


def test_the_overview_leads_with_the_last_runs_rejections(night, report, archive, out, site):
    write_shard(archive / "a.jsonl", [newscast("a"), *["{old"] * 120])
    write_shard(archive / "b.jsonl", [newscast("a", edition=1)])
    night(status=3)
    write_shard(archive / "z.jsonl", [newscast("z"), "{new"])
    night(status=3)
    report()
    text = words_of(site / "index.html")
    assert summary(out, "rejected") == 121
    assert f"The last run {summary(out, 'finished_at')[:10]}" in text
    assert "1 program, 0.1 hours" in text and "1 skipped as unchanged, 121 rejected, 1 of them new" in text
    assert text.index("z.jsonl, line 2") < text.index("a.jsonl, line 2")
    assert "1 copy superseded" in text
    assert not any(re.search(r"(?<![\d,.])1 (programs|stories)", words_of(path)) for path in site.glob("*.html"))


def test_a_released_folder_gets_a_report(report, out, site):
    shutil.copytree(ROOT / "tests" / "compatibility" / "format-1", out)
    for packed in out.glob("models/*.xz"):
        packed.with_suffix("").write_bytes(lzma.decompress(packed.read_bytes()))
    assert len(report()) == len(rows(out, "programs"))
    assert len(report("--limit", 1, "--show", "Harbour Evening News")) == 1
    assert "The last run 2027-01-04 18:49 UTC" in words_of(site / "index.html")
    assert "holds no topics" in words_of(site / "topics.html")


def test_the_search_index_is_kept_until_the_tables_change(night, report, archive, site):
    def written():
        return {
            path.name: path.stat().st_mtime_ns for path in site.glob("search/*-[ks]0.js") if "text" not in path.name
        }

    write_shard(archive / "a.jsonl", [newscast("a"), newscast("b")])
    night()
    report("--limit", 1)
    first = written()
    report("--limit", 1, "--order", "random")
    assert written() == first != {}
    (site / "search" / min(first)).unlink()
    report("--limit", 1)
    assert written().keys() == first.keys()
    write_shard(archive / "a.jsonl", [newscast("a"), newscast("b", edition=1)])
    night()
    report("--limit", 1)
    assert written() and written().keys().isdisjoint(first)


@pytest.mark.parametrize(
    ("program_id", "source", "recording", "found"),
    [
        (None, "jan5.en.srt.gz", "jan5.MP4", True),
        (None, "jan5.wav.json", "jan5.wav", True),
        (None, "news.2024.01.05.srt", "news.2024.mp3", False),
        ("jan5", "week.jsonl", "jan5.mp3", True),
        ("jan5", "week.jsonl", "week.mp3", False),
        ("/old/week.ctm#jan5", "week.ctm", "jan5.flac", True),
        ("../jan5", "week.jsonl", "../jan5.mp3", False),
    ],
)
def test_a_recording_is_found_by_its_name(archive, site, program_id, source, recording, found):
    (archive / recording).touch()
    result = find_recording(program_id or str(archive / source), str(archive / source), site / "programs")
    assert (result and result.urls[0]) == (f"../../archive/{recording}" if found else None)
