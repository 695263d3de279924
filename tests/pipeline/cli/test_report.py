import csv
import json
import re
import shutil
from urllib.parse import unquote

import numpy as np
import pytest

from storyseg.report.reading import story_lengths
from storyseg.results import Results
from tests.support import EXAMPLE, by_program, newscast, rows, write_shard

MARKUP = "</script><img src=x onerror=\"document.title='ran'\"> {{ 7 * 7 }} ' & ship"
AWKWARD_IDS = ["=1+1", "'=x", 'a,"b";c', "../../up", "晚间 新闻#?%41", "index", "A", "a", "__proto__", MARKUP]


def without_times(record):
    return record | {"utterances": [{"text": each["text"]} for each in record["utterances"]]}


@pytest.fixture
def site(tmp_path):
    return tmp_path / "site"


@pytest.fixture
def report(command, out, site):
    """Writes the report, and returns the page of each listed program, in order."""

    def run(*options, status=0):
        outcome = command("report", out, "--output", site, *options)
        assert outcome.status == status, outcome.err
        if status == 2:
            return outcome.err
        links = re.findall(r"data-program='(.*?)'>.*?href=\"(.*?)\"", (site / "index.html").read_text("utf-8"), re.S)
        return {json.loads(about)["id"]: site / unquote(link) for about, link in links}

    return run


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        pytest.skip("Chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def page(browser):
    """A page with storage of its own. Any script error, and any request that is not for a file, fails the test."""
    faults = []
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda request: request.url.startswith(("file:", "blob:")) or faults.append(request.url))
        page.on("dialog", lambda dialog: dialog.accept())
        yield page
    assert not faults


def visit(page, path):
    page.goto(path.as_uri())
    page.wait_for_selector("body[data-turn]")


def click(page, selector):
    """Returns once the change is stored."""
    turn = int(page.get_attribute("body", "data-turn"))
    page.locator(selector).first.click()
    page.wait_for_selector(f"body[data-turn='{turn + 1}']")


def saved(page, path):
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(path)
    with open(path, encoding="utf-8-sig", newline="") as lines:
        return list(csv.DictReader(lines))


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
    stories, lengths = by_program(out), story_lengths(Results(out))
    expected = [story["end_s"] - story["start_s"] for story in stories["a"]]
    for program in rows(out, "programs")[1:]:
        sizes = np.array([len(story["text"]) for story in stories[program["program_id"]]])
        expected += list(program["duration_s"] * sizes / sizes.sum())
    assert sorted(lengths.seconds) == pytest.approx(sorted(expected))
    assert lengths.estimated == len(stories["b"]) + len(stories["c"])


def test_pages_show_the_stories_the_errors_and_the_model(command, report, page, out, site, tmp_path):
    assert command("fit", EXAMPLE, "--output", tmp_path / "model.json").status == 0
    assert command("segment", EXAMPLE, "--output", out, "--model", tmp_path / "model.json").status == 0
    program_id = "qinglan-2024-09-09"
    stories, cuts = by_program(out)[program_id], by_program(out, "boundaries")[program_id]
    # A reference that lacks the last cut, and has a boundary more than 15 s from any, inside a sentence.
    record = json.loads((EXAMPLE / f"{program_id}.jsonl").read_text("utf-8"))
    far = max(record["utterances"], key=lambda each: min(abs(each["start"] - story["start_s"]) for story in stories))
    true = sorted([(0, 0), (record["utterances"].index(far), 3), *((cut["utterance_index"], 0) for cut in cuts[:-1])])
    labels = {"story_starts": [index for index, _ in true], "story_offsets": [offset for _, offset in true]}
    report("--reference", write_shard(tmp_path / "reference.jsonl", [record | labels]))

    visit(page, site / "index.html")
    assert page.locator(".figures dd").all_inner_texts()[:2] == ["4", str(len(rows(out, "stories")))]
    page.fill("#filter", "青岚")
    assert page.locator("tr[data-program]:visible").count() == 2
    page.click(f"text={program_id}")
    page.wait_for_selector("#text")
    assert page.locator(".story .title").all_inner_texts() == [story["title"] for story in stories]
    assert "".join(page.locator(".words").all_text_contents()) == "".join(story["text"] for story in stories)
    counts = [page.locator(f"#timeline .{verdict}").count() for verdict in ("hit", "false-alarm", "miss")]
    assert counts == [len(cuts) - 1, 1, 1]
    assert page.inner_text(".sentence:has(> .miss) .words") == far["text"][3:]
    assert "台风" in page.locator(".chain text").all_text_contents()
    page.click("#timeline .false-alarm")
    assert stories[-1]["text"].startswith(page.inner_text(":target .words"))
    assert 0 < page.locator(":target .words").bounding_box()["y"] < page.viewport_size["height"]

    visit(page, site / "model.html")
    assert page.locator(".endpoints").first.locator("polyline.fit").count() == 6
    assert page.locator(".links polyline").count() * 2 == page.locator(".endpoints").count()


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


def test_ten_corrected_programs_are_saved_as_one_file_that_fit_takes(
    command, night, report, page, archive, out, tmp_path
):
    records = [newscast(program_id) | {"story_starts": None, "series": MARKUP} for program_id in AWKWARD_IDS]
    records[1] = without_times(records[1])
    for record in records:
        record["utterances"][0]["text"] += f"这是第一句话的后面一句。{MARKUP}"
    write_shard(archive / "a.jsonl", [*records, json.dumps({"program_id": MARKUP + "!"})])
    night(status=3)
    pages, expected = report(), {}
    for program_id, path in pages.items():
        visit(page, path)
        assert page.inner_text("h1") == program_id and MARKUP in page.inner_text("#text")
        assert not page.locator("img").count()
        places = [(cut["utterance_index"], cut["char_offset"]) for cut in by_program(out, "boundaries")[program_id]]
        opening = page.locator(".sentence:has(.add) .words").first.text_content()
        inside = records[AWKWARD_IDS.index(program_id)]["utterances"][0]["text"].index(opening)
        click(page, ".story .toggle")
        click(page, ".add")
        expected[program_id] = [(0, 0), (0, inside), *places[1:]]

    visit(page, next(iter(pages.values())).parent.parent / "index.html")
    assert page.locator("tr .tag:visible").count() == 10 and not page.locator("img").count()
    labels, found = saved(page, tmp_path / "labels.csv"), {}
    assert list(labels[0]) == ["program_id", "utterance_index", "char_offset", "start"]
    for row in labels:
        assert row["program_id"][0] != "=" and (row["start"] == "") == (row["program_id"] == "''=x")
        program_id = row["program_id"].removeprefix("'")
        found.setdefault(program_id, []).append((int(row["utterance_index"]), int(row["char_offset"])))
    assert found == expected
    options = ("--labels", tmp_path / "labels.csv", "--method", "chains", "--output", tmp_path / "model.json")
    assert "10 programs, 10 with labels" in command("fit", archive, *options).out


def test_corrections_outlive_a_new_report_but_not_a_new_transcript(night, report, page, archive, site, tmp_path):
    write_shard(archive / "a.jsonl", [newscast("a"), newscast("b")])
    night()
    pages = report()
    visit(page, pages["b"])
    click(page, "#checked")
    visit(page, pages["a"])
    click(page, ".add")
    click(page, "#reset")
    assert page.inner_text("#tally") == "1 program checked" and not page.locator(".added").count()
    click(page, ".add")

    visit(page, report("--program", "a")["a"])
    assert page.locator(".story.added").count() == page.locator(".cut.added").count() == 1
    assert {row["program_id"] for row in saved(page, tmp_path / "labels.csv")} == {"a", "b"}
    write_shard(archive / "a.jsonl", [newscast("a", edition=1), newscast("b")])
    night()
    report()
    visit(page, site / "index.html")
    assert {row["program_id"] for row in saved(page, tmp_path / "labels.csv")} == {"b"}
    page.click("#discard")
    assert page.is_disabled("#save")


def test_a_browser_that_blocks_storage_says_so_and_still_saves(night, report, page, archive, tmp_path):
    write_shard(archive / "a.jsonl", [newscast("a")])
    night()
    page.add_init_script("Storage.prototype.setItem = () => { throw new Error('blocked'); }")
    visit(page, report()["a"])
    click(page, ".add")
    assert "save before leaving" in page.inner_text("#tally")
    assert len(saved(page, tmp_path / "labels.csv")) == page.locator(".story").count()
