"""A program is what was broadcast, wherever its file lies."""

import os
import shutil

import pytest

from tests.support import bulletin, by_program, compress, last_changes, rows, story_ids, summary, write_captions

WHISPER = ("txt", "tsv", "srt", "vtt", "json")


@pytest.fixture
def first(night, archive, out):
    """The ids after a first night of two files."""
    for name in ("evening", "morning"):
        write_captions(archive / "news" / f"{name}.srt", bulletin(name))
    night()
    return story_ids(out)


def moved(archive):
    return archive.rename(archive.with_name("elsewhere"))


def snapshot_behind_a_link(archive):
    snapshot = shutil.copytree(archive, archive.with_name("2025-03-02"), copy_function=os.link)
    (link := archive.with_name("latest")).symlink_to(snapshot)
    return link


def copied(archive):
    return shutil.copytree(archive, archive.with_name("copy"), copy_function=shutil.copyfile)


def compressed(archive):
    for path in list(archive.rglob("*.srt")):
        compress(path)
    return archive


def renamed(archive):
    for path in list(archive.rglob("*.srt")):
        path.rename(archive / f"{path.stem[::-1]}.srt")
    return archive


@pytest.mark.parametrize("change", [moved, snapshot_behind_a_link, copied, compressed, renamed])
def test_ids_outlast_a_change_of_place(first, night, archive, out, change):
    place = change(archive)
    night(inputs=[place])
    assert story_ids(out) == first
    assert summary(out, "programs", "skipped", "absent") == (0, 2, 0)
    assert {row["source"] for row in rows(out, "stories")} == {str(path.resolve()) for path in place.rglob("*.srt*")}
    assert {tuple(row["columns"]) for row in rows(out, "changes") if row["change"] != "added"} == {("source",)}
    night("--prune", inputs=[place])
    assert (story_ids(out), last_changes(out)) == (first, {})


def test_a_file_that_moves_and_is_corrected_at_once_stays_its_program(first, night, archive, out):
    place = moved(archive)
    path = place / "news" / "evening.srt"
    path.write_text(path.read_text().replace("重要", "要紧", 1))
    night(inputs=[place])
    assert (story_ids(out).keys(), summary(out, "programs")) == (first.keys(), 1)


def test_a_new_broadcast_at_a_path_that_another_has_left(first, night, archive, out):
    (archive / "news").rename(archive / "done")
    night()
    write_captions(archive / "news" / "evening.srt", bulletin("another evening"))
    night()
    now = story_ids(out)
    assert len(now) == 3
    assert first.items() <= now.items()


def test_a_file_is_put_away_and_its_path_reused_in_one_night(first, night, archive, out):
    (archive / "done").mkdir()
    (archive / "news" / "evening.srt").rename(archive / "done" / "evening.srt")
    write_captions(archive / "news" / "evening.srt", bulletin("another evening"))
    night()
    assert len({own[0]["text"] for own in by_program(out).values()}) == len(by_program(out)) == 3


@pytest.mark.parametrize("name", ["news-2024-03-0{}.srt", "2024-03-0{}/news.srt", "2024/03/0{}/news.srt"])
@pytest.mark.parametrize("together", [True, False])
def test_a_rerun_on_another_day_is_its_own_program(night, archive, out, name, together):
    for day in (1, 2):
        path = write_captions(archive / name.format(day), bulletin("same"))
        os.utime(path, (day * 86_400,) * 2)
        if not together:
            night(inputs=[path])
            path.unlink()
    if together:
        night()
    assert len(by_program(out)) == 2


def test_whispers_five_files_are_one_program_from_the_richest(night, archive, out):
    for form in WHISPER:
        write_captions(archive / f"evening.{form}", bulletin("evening"))
    for name in ("evening.srt.bak", "evening.json.part", "evening.txt~", "README.md", "LICENSE", "whisper.log"):
        (archive / name).write_text("This is not the news. It says what the folder holds.\n")
    for _ in range(2):
        night()
        assert list(by_program(out)) == [str(archive / "evening.json")]
        assert (summary(out, "passed_over", "absent"), rows(out, "rejected")) == ((10, 0), [])


def test_a_richer_file_that_comes_later_takes_over_and_a_poorer_one_does_not(night, archive, out):
    for form, source in (("txt", "txt"), ("json", "json"), ("srt", "json")):
        night(inputs=[write_captions(archive / f"evening.{form}", bulletin("evening"))])
        assert {(row["program_id"], row["source"]) for row in rows(out, "stories")} == {
            (str(archive / "evening.txt"), str(archive / f"evening.{source}"))
        }
    (archive / "evening.json").unlink()
    night("--prune")
    assert {row["source"] for row in rows(out, "stories")} == {str(archive / "evening.srt")}


def test_two_broadcasts_under_one_name_stay_two(night, archive, out):
    write_captions(archive / "news.srt", bulletin("one"))
    write_captions(archive / "news.txt", bulletin("other"))
    write_captions(archive / "sport" / "news.srt", bulletin("third"))
    night()
    assert len(by_program(out)) == 3
