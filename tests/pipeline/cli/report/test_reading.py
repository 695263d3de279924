"""Reading, searching and sorting in a browser."""

import json
import re
import wave
from collections import Counter

import pyarrow.parquet as pq
import pytest

from storyseg.report import search_index
from storyseg.report.charts import clock
from tests.support import EXAMPLE, by_program, newscast, rows, write_shard

QINGLAN = "qinglan-2024-09-09"


def test_a_page_shows_the_stories_and_their_errors(command, page, example, site, tmp_path):
    out = example / "out"
    stories, cuts = by_program(out)[QINGLAN], by_program(out, "boundaries")[QINGLAN]
    # A reference that lacks the last cut, and has a boundary more than 15 s from any, inside a sentence.
    record = json.loads((EXAMPLE / f"{QINGLAN}.jsonl").read_text("utf-8"))
    far = max(record["utterances"], key=lambda each: min(abs(each["start"] - story["start_s"]) for story in stories))
    true = sorted([(0, 0), (record["utterances"].index(far), 3), *((cut["utterance_index"], 0) for cut in cuts[:-1])])
    labels = {"story_starts": [index for index, _ in true], "story_offsets": [offset for _, offset in true]}
    reference = write_shard(tmp_path / "reference.jsonl", [record | labels])
    assert command("report", out, "--output", site, "--reference", reference, "--limit", 1).status == 0

    page.visit(site / "programs" / f"{QINGLAN}.html")
    assert page.texts(".story .title") == [story["title"] for story in stories]
    assert "".join(page.texts(".words")) == "".join(story["text"] for story in stories)
    assert [page.count(f"#timeline .{verdict}") for verdict in ("hit", "false-alarm", "miss")] == [len(cuts) - 1, 1, 1]
    assert page.text(".piece:has(> .miss) .words") == far["text"][3:]
    assert "台风" in page.texts(".chain text")
    page.click("#timeline .false-alarm circle")
    page.wait("document.querySelector('.current')")
    assert stories[-1]["text"].startswith(page.text(".current .words"))


def test_a_silence_is_no_story_and_a_time_plays_the_recording(night, report, page, archive):
    record = newscast("a #1")
    for utterance in record["utterances"][20:]:
        utterance["start"] += 120
        utterance["end"] += 120
    write_shard(archive / "week.jsonl", [record])
    with wave.open(str(archive / "a #1.wav"), "wb") as sound:
        sound.setparams((1, 1, 8000, 0, "NONE", ""))
        sound.writeframes(b"\x80" * 8000 * 400)
    night()
    page.visit(report()["a #1"])
    assert page.texts(".gap") == page.texts(".silence") == ["2:00 without captions"]
    assert page.count("#timeline .curve") == 2
    # The seek is noted as it is asked for, since without a sound device Firefox soon gives up and rewinds.
    page.run("Object.defineProperty(byId('player'), 'currentTime', {set(to) { this.sought = [to, this.duration] }})")
    page.click(".time", 1)
    page.wait("byId('player').sought")
    minutes, seconds = map(int, page.texts(".time")[1].partition("–")[0].split(":"))
    assert page.run("return byId('player').sought") == pytest.approx([60 * minutes + seconds, 400], abs=1)


def test_sorting_and_filtering_survive_going_back(page, example):
    programs = rows(example / "out", "programs")
    page.visit(example / "site" / "index.html")
    assert page.texts(".figures dd")[:2] == ["4", str(len(rows(example / "out", "stories")))]
    for heading, column in (("aired", "aired_at"), ("confidence", "confidence"), ("length", "duration_s")):
        ordered = [row["program_id"] for row in sorted(programs, key=lambda row: row[column])]
        page.click(f"[data-sort={heading}]")
        assert page.texts("#programs a") == ordered
    page.press("4f青岚\ue00cj")
    wanted = [each for each in reversed(ordered) if each.startswith("qinglan")]
    assert page.texts("#programs a") == wanted
    page.press("\ue007")
    page.wait(f"document.title.startsWith('{wanted[0]}')")
    page.driver.back()
    page.settle()
    assert page.find("#filter").get_property("value") == "青岚" and page.texts("#programs a") == wanted


def test_search_gives_the_program_and_the_time(page, example):
    stories = rows(example / "out", "stories")
    for query, patterns in (
        ("FERRY crews", (r"\bferry\b", r"\bcrews?\b")),
        ("ｔｅｍｐｅｒａｔｕｒｅ", (r"\btemperatures?\b",)),
        ("颱風", ("台风",)),
        ("雨", ("雨",)),
        ("ferry 台风", ("ferry", "台风")),
    ):
        holding = [row for row in stories if all(re.search(each, row["text"], re.I) for each in patterns)]
        hits = page.search(example / "site", query)
        assert Counter(hit[0] for hit in hits) == Counter(row["program_id"] for row in holding)
        assert hits or query == "ferry 台风"

    ((name, when, excerpt),) = page.search(example / "site", "picket dawn")
    record = json.loads((EXAMPLE / f"{name}.jsonl").read_text("utf-8"))
    said = next(each for each in record["utterances"] if "picket" in each["text"])
    assert when == f"{clock(said['start'])} · {record['aired_at'][:10]}" and "picket line" in excerpt
    page.click("#hits .name")
    page.wait("document.querySelector('.current')")
    assert "picket" in page.text(".current .words")


def test_search_covers_programs_without_a_page(night, report, page, archive, out, site, monkeypatch):
    for name, value in (("SEGMENT_BYTES", 1), ("KEYS_IN_A_SHARD", 200), ("CHARACTERS_IN_A_BLOCK", 3000)):
        monkeypatch.setattr(search_index, name, value)
    for part in "ab":
        write_shard(archive / f"{part}.jsonl", [newscast(f"{part}{n}") | {"series": str(n % 4 > 0)} for n in range(12)])
        night()
    (paged,) = report("--limit", 1, "--series", "True")
    for word in ("台风", "宇航员", "法官", "影", "很重要"):
        wanted = [
            row["program_id"]
            for row in rows(out, "stories")
            if row["series"] == "True"
            and word in (row["text"] if row["program_id"] == paged else f"{row['title']} {row['terms'][:5]}")
        ]
        assert Counter(hit[0] for hit in page.search(site, word)) == Counter(wanted) != {}


def test_topics_list_their_stories_in_order(page, example):
    links = pq.read_table(example / "out" / "topics").to_pylist()
    stories = {row["story_id"]: row for row in rows(example / "out", "stories")}
    sizes = Counter(link["topic_id"] for link in links)
    largest = min(sizes, key=lambda topic: (-sizes[topic], topic))
    own = [
        row
        for row in stories.values()
        if any(link["topic_id"] == largest and link["story_id"] == row["story_id"] for link in links)
    ]
    page.visit(example / "site" / "topics.html")
    assert page.count(".topic") == sum(size > 1 for size in sizes.values()) > 0
    assert page.texts(".topic:first-of-type li a") == [
        row["title"] for row in sorted(own, key=lambda row: row["aired_at"])
    ]
    assert page.count(".topic:first-of-type .day") == len({row["aired_at"][:10] for row in own})
    title = page.texts(".topic a")[1]
    page.click(".topic a", 1)
    page.wait("document.querySelector('.current')")
    assert page.text(".current .title") == title


CONTRAST = """
    document.documentElement.style.colorScheme = arguments[0];
    const light = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).map((each) => (each / 255) ** 2.2)
        .reduce((sum, each, at) => sum + each * [0.2126, 0.7152, 0.0722][at], 0.05);
    const ground = light(getComputedStyle(document.querySelector(".card")).backgroundColor);
    const inks = [...document.querySelectorAll(".card :is(h2, .note, td, .words, a[href]:not(svg a))")]
        .map((each) => light(getComputedStyle(each).color));
    return [ground, Math.min(...inks.map((ink) => Math.max(ink / ground, ground / ink)))]"""


@pytest.mark.parametrize("name", ["index", "topics", "model", f"programs/{QINGLAN}"])
def test_pages_are_readable_on_a_phone_and_in_the_dark(page, example, name):
    from benchmarks.report_browser import resize

    resize(page.driver, 390, 800)
    try:
        page.visit(example / "site" / f"{name}.html")
        assert page.run("return document.documentElement.scrollWidth") <= 390
        assert name != "index" or page.find("#programs td").size["width"] > 250
    finally:
        resize(page.driver, 1200, 800)
    assert page.run("return getComputedStyle(document.documentElement).colorScheme") == "light dark"
    (day, by_day), (dark, by_night) = (page.run(CONTRAST, scheme) for scheme in ("light", "dark"))
    assert dark < 0.1 < 0.9 < day and min(by_day, by_night) > 4.5
