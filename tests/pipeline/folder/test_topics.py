import shutil
from collections import defaultdict

import pytest

from pipeline.folder import topic_parts
from pipeline.folder.lock import lock
from storyseg.storage import Storage
from tests.support import ROOT, TOPICS, newscast, rows, snapshot, write_shard


@pytest.fixture
def air(archive):
    """Puts a program into the archive."""

    def write(name, aired_at, edition=0):
        write_shard(archive / f"{name}.jsonl", [newscast(name, edition) | {"aired_at": aired_at}])

    return write


@pytest.fixture
def link(command, night, out):
    """A night's two commands. Checks what must hold of any table, and returns it by story."""

    def run(*options, output=out):
        night(*options, output=output)
        assert (outcome := command("topics", output)).status == 0, outcome.err
        return checked(output)

    return run


def checked(folder):
    stories = {row["story_id"]: row for row in rows(folder, "stories") if row["kind"] == "story" and row["terms"]}
    table = rows(folder, "topics")
    assert sorted(row["story_id"] for row in table) == sorted(stories)
    members = defaultdict(list)
    for row in table:
        assert list(row) == ["story_id", "topic_id", "score", "is_first", "label"]
        assert 0 < row["score"] <= 1
        members[row["topic_id"]].append(row | stories[row["story_id"]])
    for topic in members.values():
        (first,) = (row for row in topic if row["is_first"])
        assert (first["aired_at"] or "z") == min(row["aired_at"] or "z" for row in topic)
        assert {row["label"] for row in topic} == {", ".join(term["term"] for term in first["terms"][:3])}
    return {row["story_id"]: row for topic in members.values() for row in topic}


def subject(row):
    """Which invented subject a story is on, or None if a cut was missed."""
    found = [subject for subject in TOPICS if any(noun in row["text"] for noun in subject.split())]
    return found[0] if len(found) == 1 else None


def topic_ids(table, among=None):
    return {story_id: row["topic_id"] for story_id, row in table.items() if story_id in (among or table)}


@pytest.mark.parametrize("dates", [("2024-01-30", "2024-02-02T19:00:00+08:00"), (None, None), ("2024-01-30", None)])
def test_stories_on_one_subject_share_a_topic_across_programs_and_nights(air, link, dates):
    for number in range(6):
        air(f"first-{number}", dates[0])
    before = link()
    for number in range(6):
        air(f"a-second-{number}", dates[1])
    after = link()
    assert {story_id: after[story_id] for story_id in before} == before
    pairs = {(subject(row), row["topic_id"]) for row in after.values() if subject(row)}
    assert len(pairs) == len(dict(pairs)) > 5
    assert len({topic for _, topic in pairs}) >= len(pairs) - 2  # a missed cut may join two subjects


@pytest.mark.parametrize("part_stories", [8, 1000], ids=["a day at a time", "a month at a time"])
def test_night_by_night_gives_what_all_at_once_does(air, link, tmp_path, monkeypatch, part_stories):
    monkeypatch.setattr(topic_parts, "PART_STORIES", part_stories)
    for day in ("01-29", "01-30", "01-31", "02-01"):
        air(f"early-{day}", f"2024-{day}")
        air(f"late-{day}", f"2024-{day}")
        nightly = link()
    assert link(output=tmp_path / "at-once") == nightly


def test_a_topic_ends_after_a_month_of_silence_and_its_files_are_left_alone(air, link, out):
    for number in range(4):
        air(f"winter-{number}", "2024-01-10")
    winter, files = link(), snapshot(out / "topics")
    for number in range(4):
        air(f"spring-{number}", "2024-03-10")
    spring = [row for story_id, row in link().items() if story_id not in winter]
    assert {subject(row) for row in spring} & {subject(row) for row in winter.values()} - {None}
    assert not {row["topic_id"] for row in spring} & set(topic_ids(winter).values())
    assert files.items() < snapshot(out / "topics").items()


def test_an_earlier_program_that_arrives_late_becomes_the_first_story(air, link):
    for number in range(6):
        air(f"later-{number}", "2024-02-05")
    air("much-later", "2025-06-01")
    before = link()
    air("earlier", "2024-01-25")
    after = link()
    assert topic_ids(after, before) == topic_ids(before)
    assert any(row["is_first"] and not after[story_id]["is_first"] for story_id, row in before.items())


def test_changed_and_removed_stories_are_followed_also_after_missed_nights(air, archive, link, night):
    for number in range(8):
        air(f"program-{number}", f"2024-01-0{number + 1}")
    before = link()
    (archive / "program-0.jsonl").unlink()
    night("--prune")
    air("program-1", "2024-01-02", edition=1)
    air("program-2", "2025-01-03")
    after = link()
    untouched = [story_id for story_id, row in after.items() if row["program_id"] > "program-2"]
    assert topic_ids(after, untouched) == topic_ids(before, untouched)
    moved = {row["topic_id"] for row in after.values() if row["program_id"] == "program-2"}
    assert not moved & set(topic_ids(before).values())


def test_stories_keep_their_topics_under_a_new_model(air, archive, command, link, out, tmp_path):
    for number in range(8):
        air(f"program-{number}", f"2024-01-0{number + 1}")
    before = link()
    assert command("fit", archive, "--method", "chains", "--output", tmp_path / "new.json").status == 0
    after = link("--model", tmp_path / "new.json")
    same = [story_id for story_id, row in after.items() if row["text"] == before.get(story_id, {}).get("text")]
    assert len(same) > 10 and all(after[each]["model_id"] != before[each]["model_id"] for each in same)
    assert topic_ids(after, same) == topic_ids(before, same)


def test_a_run_killed_at_any_write_is_completed_by_the_next(air, archive, command, link, night, out, monkeypatch):
    for number in range(3):
        air(f"program-{number}", f"2024-0{number + 1}-20")
    link()
    (archive / "program-0.jsonl").unlink()
    air("new", "2024-04-01")
    night("--prune")
    shutil.copytree(out, start := out.with_name("start"))
    command("topics", out)
    expected, left = checked(out), [0]

    def dying(operation):
        def call(*arguments, **options):
            left[0] -= 1
            if left[0] == 0:
                raise KeyboardInterrupt
            return operation(*arguments, **options)

        return call

    for name in ("create", "move", "remove"):
        monkeypatch.setattr(Storage, name, dying(getattr(Storage, name)))
    for steps in range(1, 100):
        shutil.rmtree(out)
        shutil.copytree(start, out)
        left[0] = steps
        if command("topics", out).status == 0:
            break
        assert command("topics", out).status == 0
        assert checked(out) == expected
    assert 8 < steps < 99


@pytest.mark.parametrize("lost", ["topics", "_storyseg/topics"])
def test_a_deleted_table_or_state_is_made_again(air, link, out, lost):
    air("one", "2024-01-01")
    before = link()
    shutil.rmtree(out / lost)
    assert link() == before


def test_a_second_run_changes_nothing(air, command, link, out):
    air("one", "2024-01-01")
    link()
    files = snapshot(out)
    assert command("topics", out).out.startswith("0 stories linked")
    assert snapshot(out) == files


def test_refusals(air, command, link, out, tmp_path):
    outcome = command("topics", tmp_path / "nowhere")
    assert outcome.status == 2 and "not an output folder" in outcome.err and not (tmp_path / "nowhere").exists()
    air("one", "2024-01-01")
    link()
    with lock(Storage(), str(out)):
        assert "busy" in command("topics", out).err
    (out / "_storyseg/topics/index.json").write_text("[")
    assert "is damaged" in command("topics", out).err


def test_a_folder_without_stories_has_an_empty_table(archive, command, link, out):
    write_shard(archive / "one.jsonl", [{"program_id": "one", "language": "en", "utterances": [{"text": "So it is."}]}])
    assert link() == {}


def test_a_format_1_folder_gets_topics(command, out):
    (manifest, *_) = sorted((ROOT / "tests/compatibility/format-1").rglob("_manifest.json"))
    shutil.copytree(manifest.parent, out)
    assert command("topics", out).status == 0
    assert checked(out)
    assert (out / "_manifest.json").read_bytes() == manifest.read_bytes()
