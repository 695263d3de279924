"""Which copy of a program counts, and the rows that are not given up for doubtful input."""

import pandas as pd
import pytest

from tests.support import bulletin, by_program, newscast, rows, summary, tables, write_captions, write_shard


def text_of(folder, program_id):
    return "".join(row["text"] for row in by_program(folder)[program_id])


def spoken(program):
    return "".join(utterance["text"] for utterance in program["utterances"])


@pytest.mark.parametrize("nights", [[(9, 10)], [(9,), (10,)], [(10,), (9,)], [(9, 10), (9,)]])
def test_shard_10_is_later_than_shard_9(night, archive, out, nights):
    for numbers in nights:
        night(inputs=[write_shard(archive / f"shard-{n}.jsonl", [newscast("a", edition=n)]) for n in numbers])
    assert text_of(out, "a") == spoken(newscast("a", 10))


def test_an_older_copy_never_returns_by_itself(night, archive, out):
    old = write_shard(archive / "2.jsonl", [newscast("a")])
    night()
    night(inputs=[fix := write_shard(archive / "fix" / "1.jsonl", [newscast("a", 1)])])
    fix.unlink()
    for path in (old, old.with_name("z.jsonl")):
        old = old.rename(path)
        night()
        assert text_of(out, "a") == spoken(newscast("a", 1))
    night("--prune")
    assert text_of(out, "a") == spoken(newscast("a"))


def test_an_edit_can_be_taken_back(night, archive, out):
    write_shard(archive / "1.jsonl", [newscast("a")])
    for edition in (1, 0):
        write_shard(archive / "2.jsonl", [newscast("a", edition)])
        night()
        assert text_of(out, "a") == spoken(newscast("a", edition))


def frame(program, /, **columns):
    return pd.DataFrame(program["utterances"]).assign(**columns)


def test_a_column_that_holds_the_shows_name_keeps_every_night(night, archive, out):
    for day in (1, 2, 3):
        frame(newscast(str(day)), program="Evening News").to_csv(archive / f"2024-03-0{day}.csv", index=False)
        night()
    assert sorted((row["series"], row["aired_at"]) for row in rows(out, "programs")) == [
        ("Evening News", f"2024-03-0{day}") for day in (1, 2, 3)
    ]


def test_several_days_in_one_table_are_not_interleaved(night, archive, out):
    days = [frame(newscast(str(day)), program="Evening News", date=f"2024-03-0{day}") for day in (1, 2)]
    pd.concat(days).to_csv(archive / "week.csv", index=False)
    night()
    assert sorted(text_of(out, each) for each in by_program(out)) == sorted(spoken(newscast(day)) for day in "12")


@pytest.mark.parametrize("nights", [[(0, 1, 2)], [(0,), (1,), (2,)], [(1,), (0, 2)], [(0, 1, 2), (1,)]])
def test_a_program_whose_rows_span_files_is_whole(night, archive, out, nights):
    table = frame(newscast("a"), program_id="a")
    for numbers in nights:
        for number in numbers:
            table[14 * number : 14 * (number + 1) if number < 2 else None].to_parquet(
                archive / f"part-{number}.parquet"
            )
        night()
    assert (text_of(out, "a"), rows(out, "rejected")) == (spoken(newscast("a")), [])


def test_a_date_in_an_id_or_a_shards_name_is_the_air_date(night, archive, out):
    write_shard(archive / "2024-03-01.jsonl", [newscast("a"), newscast("late-20240229")])
    night()
    assert [row["aired_at"] for row in rows(out, "programs")] == ["2024-03-01", "2024-02-29"]


@pytest.mark.parametrize("share", [0.15, 0.7])
@pytest.mark.parametrize("damage", ["between cues", "in a cue", "zero-filled"])
def test_a_half_written_file_keeps_its_good_rows(night, archive, out, damage, share):
    path = write_captions(archive / "news.srt", bulletin("news", stories=8))
    good = path.read_bytes()
    night()
    before, end = rows(out, "stories"), good.index(b"\n\n", int(share * len(good))) + 2
    cut = {"between cues": good[:end], "in a cue": good[: end - 7], "zero-filled": good[:end].ljust(len(good), b"\0")}
    path.write_bytes(cut[damage])
    for options in ([], ["--prune"]):
        assert str(path) in night(*options, status=3).err
        assert rows(out, "stories") == before
        assert [row["source"] for row in rows(out, "rejected")] == [str(path)]
    path.write_bytes(good)
    night()
    assert (rows(out, "stories"), rows(out, "rejected"), summary(out, "programs")) == (before, [], 0)


def test_allow_loss_accepts_a_shorter_transcript(night, archive, out):
    write_shard(archive / "a.jsonl", [newscast("a", stories=8), newscast("b")])
    night()
    write_shard(archive / "a.jsonl", [newscast("a", stories=2), newscast("b", 1)])
    assert "--allow-loss" in night(status=3).err
    assert [text_of(out, name) for name in "ab"] == [spoken(newscast("a", stories=8)), spoken(newscast("b", 1))]
    night("--allow-loss")
    assert (text_of(out, "a"), rows(out, "rejected")) == (spoken(newscast("a", stories=2)), [])
    night()


def test_a_prune_of_most_of_the_folder_needs_allow_loss(night, archive, out):
    unmounted = write_shard(archive / "old" / "a.jsonl", [newscast(str(number), stories=1) for number in range(9)])
    write_shard(archive / "b.jsonl", [newscast("b")])
    night()
    before = tables(out)["stories"]
    unmounted.unlink()
    write_shard(archive / "c.jsonl", [newscast("c")])
    assert "holding back" in night("--prune", "--dry-run").out
    assert "would remove 9 of 10 programs" in night("--prune", status=3).err
    assert [row for row in rows(out, "stories") if row["program_id"] != "c"] == before != rows(out, "stories")
    night()
    assert (rows(out, "rejected"), summary(out, "absent")) == ([], 9)
    night("--prune", "--allow-loss")
    assert by_program(out).keys() == {"b", "c"}
