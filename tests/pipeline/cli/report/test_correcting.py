"""Correcting stories in a browser."""

import json
import shutil

import pytest

from tests.support import by_program, newscast, summary, write_shard

MARKUP = "</script><img src=x onerror=\"document.title='ran'\"> {{ 7 * 7 }} ' & ship"
AWKWARD_IDS = ["'=x", 'a,"b";c', "../../晚间 新闻#?%41", "__proto__", MARKUP]
HARBOUR = "harbour-2024-09-09"
ENTER = "\ue007"


@pytest.fixture
def harbour(page, example):
    """The stories of the program whose page is open."""
    page.visit(example / "site" / "programs" / f"{HARBOUR}.html")
    return by_program(example / "out")[HARBOUR]


def shown(page):
    """Each story on the page, as its text without spaces, its kind, and its title."""
    return page.run("""
        const stories = [];
        for (const piece of document.querySelectorAll(".piece")) {
          const [title, kind] = [".title", ".kind"].map((name) => piece.querySelector(name));
          if (title) stories.push(["", kind.checked ? "non_story" : "story", title.textContent]);
          stories.at(-1)[0] += piece.lastChild.textContent.replaceAll(" ", "");
        }
        return stories""")


def stored(out, program_id):
    return [[row["text"].replace(" ", ""), row["kind"], row["title"]] for row in by_program(out)[program_id]]


def test_a_correction_reaches_the_tables_and_outlasts_a_refit(command, report, page, archive, out, tmp_path):
    def segment(*options):
        outcome = command("segment", archive, "--output", out, "--method", "chains", "--workers", 1, *options)
        assert outcome.status == 0, outcome.err

    records = [newscast(f"p{number}") | {"series": "晚间", "story_starts": None} for number in range(6)]
    write_shard(archive / "a.jsonl", records)
    segment()
    before = by_program(out)
    page.visit(report()["p0"])
    page.click(".remove", 1)
    page.click(".add", 1)
    page.press(f'ft=广告, "一"{ENTER}')
    wanted = shown(page)
    assert wanted[1][1:] == ["non_story", '=广告, "一"']
    page.save(tmp_path / "labels.csv")

    def check():
        found = stored(out, "p0")
        assert [story[:2] for story in found] == [story[:2] for story in wanted] and found[1] == wanted[1]
        assert all(row["corrected"] for row in by_program(out)["p0"])

    segment("--labels", tmp_path / "labels.csv")
    check()
    assert by_program(out) | {"p0": None} == before | {"p0": None}
    segment("--refit")
    check()
    assert summary(out, "fitted") and "1 with labels" in (report()["p0"].parent.parent / "model.html").read_text(
        "utf-8"
    )

    page.click("#discard")
    page.visit(report()["p0"])
    assert page.text("#corrected") == "corrected" and shown(page) == stored(out, "p0")
    page.press("w")
    assert [row["kind"] for row in page.save(tmp_path / "withdrawn.csv")] == ["auto"]
    segment("--labels", tmp_path / "withdrawn.csv")
    assert not any(row["corrected"] for row in by_program(out)["p0"])


def test_a_click_as_the_page_opens_is_added_to_earlier_corrections(page, harbour, example, tmp_path):
    page.click(".add", 2)
    # A copy of the site, whose page clicks in the same breath as it draws the buttons.
    path = shutil.copytree(example / "site", tmp_path / "site") / "programs" / f"{HARBOUR}.html"
    hold = "<script>addEventListener('message', (event) => { if (!window.clicked) { event.stopImmediatePropagation(); window.held = event } })</script>"  # noqa: E501
    click = (
        "<script>document.querySelector('.add').click(); clicked = true; window.held && dispatchEvent(held)</script>"
    )
    text = path.read_text("utf-8")
    if page.name == "firefox":  # its storage goes by the path of store.html
        text = text.replace('data-root="../"', f'data-root="{(example / "site").as_uri()}/"')
    path.write_text(text.replace("</head>", hold).replace("</body>", click), "utf-8")
    page.visit(path)
    assert page.count(".cut.added") == 2


def test_a_slip_that_is_taken_back_leaves_the_program_unchecked(page, harbour):
    page.click(".add")
    assert page.text("#tally") == "1 program checked"
    page.click(".story:has(.added) .remove")
    assert page.text("#tally") == "0 programs checked" and not page.find("#checked").is_selected()
    page.press("cbb")
    assert page.text("#tally") == "1 program checked"


def test_titles_counts_and_chart_follow_an_edit(page, harbour):
    longest = max(range(len(harbour)), key=lambda at: len(harbour[at]["text"]))
    page.press("J" * longest + "jjb")
    stories = shown(page)
    assert len(stories) == page.count(".block") == page.count(".cut") + 1 == len(harbour) + 1
    assert page.text("#count").startswith(f"{len(stories)} stories")
    assert page.texts(".number") == [str(number + 1) for number in range(len(stories))]
    for text, _, title in stories[longest : longest + 2]:
        assert title.replace(" ", "").removesuffix("…") in text
    page.press("bKb")
    assert page.count(".block") == len(harbour) - 1 and page.count(".cut.removed") == 1


def test_the_keyboard_does_everything_and_keeps_its_place(page, harbour):
    def focused():
        return page.run("return document.activeElement.closest('.piece').id")

    first = shown(page)
    page.press("JJjb")
    place = focused()
    page.press(f"ftFerry talks{ENTER}")
    last = shown(page)
    assert focused() == place and last[3][2] == "Ferry talks" and last[3][1] != first[2][1]
    page.press("uuu")
    assert (shown(page), focused(), page.text("#tally")) == (first, place, "0 programs checked")
    page.press("UUUr")
    assert shown(page) == first
    page.press("u")
    assert shown(page) == last
    page.press("?")
    assert "Undo and redo" in page.text("#keys")


def test_checked_and_next_are_at_the_end(page, harbour):
    page.run("scrollTo(0, document.body.scrollHeight)")
    assert all(
        page.run("return arguments[0].getBoundingClientRect().top > 0", page.find(each))
        for each in ("#checked", "#done")
    )
    page.find("#done").click()
    page.wait(f"!location.href.includes('{HARBOUR}')")
    page.settle()
    assert page.text("#tally") == "1 program checked"


def test_labels_are_loaded_in_another_browser(page, harbour, tmp_path):
    page.press(f'JjbftA; "title", typed{ENTER}')
    wanted, rows = shown(page), page.save(tmp_path / "labels.csv")
    page.click("#discard")
    assert shown(page) != wanted
    assert page.load(tmp_path / "labels.csv") == "Loaded 1 program from labels.csv."
    assert shown(page) == wanted and page.save(tmp_path / "again.csv") == rows

    (tmp_path / "own.csv").write_text(f"program_id;start;kind\r\n{HARBOUR};{harbour[2]['start_s']};广告\r\n", "utf-8")
    page.load(tmp_path / "own.csv")
    assert [kind for _, kind, _ in shown(page)] == ["story", "non_story"]
    for content, message in (
        (b"a,b\n1,2\n", "needs a program_id"),
        ("广告".encode("gbk"), "UTF-8"),
        (b'a,"b', "pair up"),
    ):
        (tmp_path / "bad.csv").write_bytes(content)
        assert message in page.load(tmp_path / "bad.csv")
    assert len(shown(page)) == 2


def test_corrections_outlast_a_changed_transcript_and_an_older_report(
    night, report, page, archive, out, site, tmp_path
):
    record = newscast("a")
    write_shard(archive / "a.jsonl", [record])
    night()
    page.visit(report()["a"])
    page.click(".add", 2)
    page.click(".add", -2)
    wanted, rows = shown(page), page.save(tmp_path / "labels.csv")
    older = (site / "programs" / "a.html").copy(site / "programs" / "older.html")

    added = {"text": "各位观众晚上好。", "start": 0, "end": 0}
    write_shard(archive / "a.jsonl", [record | {"utterances": [added, *record["utterances"][:-2]]}])
    night()
    page.visit(report()["a"])
    assert "transcript has changed" in page.text("#notice") and "1 boundary of yours" in page.text("#notice")
    assert [story[0] for story in shown(page)[1:]] == [story[0] for story in wanted[1:-1]]
    assert page.save(tmp_path / "labels.csv") == rows
    page.press("Jf")
    assert [row["words_after"][:20] for row in page.save(tmp_path / "labels.csv")[1:]] == [
        row["words_after"][:20] for row in rows[1:]
    ]
    page.visit(older)
    assert [story[0] for story in shown(page)] == [story[0] for story in wanted]


def test_corrections_kept_by_the_first_release_are_taken_over(page, harbour):
    page.driver.switch_to.frame(page.find("iframe"))
    entry = json.dumps({"digest": "0", "starts": [[0, 0, 0], [3, 0, 20]]})
    page.run(f"localStorage.setItem(`storyseg:${{archive}}:{HARBOUR}`, arguments[0])", entry)
    page.driver.switch_to.default_content()
    page.driver.refresh()
    page.settle()
    assert len(shown(page)) == 2 and "transcript has changed" in page.text("#notice")


def test_a_full_storage_is_told_and_labels_are_still_saved(page, harbour, tmp_path):
    page.driver.switch_to.frame(page.find("iframe"))
    page.run("Storage.prototype.setItem = () => { throw new Error('full') }")
    page.driver.switch_to.default_content()
    page.click(".add")
    assert "save before leaving" in page.text("#tally")
    assert len(page.save(tmp_path / "labels.csv")) == len(harbour) + 1


def test_any_id_and_text_stay_text_and_any_caption_can_open_a_story(night, report, page, archive, out, site, tmp_path):
    records = [newscast(program_id) | {"story_starts": None, "series": MARKUP} for program_id in AWKWARD_IDS]
    for record in records:
        for utterance in record["utterances"][::2]:  # so that it runs on into the next
            utterance["text"] = utterance["text"].replace("。", "，")
        record["utterances"][0]["text"] = f"😀{MARKUP} {record['utterances'][0]['text']}"
    write_shard(archive / "a.jsonl", [*records, json.dumps({"program_id": MARKUP + "!"})])
    night(status=3)
    wanted = {}
    for program_id, path in report().items():
        page.visit(path)
        assert page.text("h1") == program_id and MARKUP in page.text("#s0 .words") and not page.count("img")
        assert page.count(".toggle") == len(records[AWKWARD_IDS.index(program_id)]["utterances"])
        page.press(".b")
        wanted[program_id] = [story[0] for story in shown(page)]
    assert len(page.search(site, "onerror")) == len(records) and not page.count("img")
    page.visit(site / "index.html")
    assert page.texts(".mine") == ["checked"] * len(records) and not page.count("img")
    assert not any(cell.startswith("=") for row in page.save(tmp_path / "labels.csv") for cell in row.values())
    night("--labels", tmp_path / "labels.csv", status=3)
    assert {program_id: [story[0] for story in stored(out, program_id)] for program_id in wanted} == wanted
