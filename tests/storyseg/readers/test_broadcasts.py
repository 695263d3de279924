"""Tables that hold several broadcasts, and broadcasts that lie in several tables."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from storyseg.readers.pieces import join


def table(header, rows):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n"


def night(*keys, topic="ferry", rows=range(6)):
    return [(*keys, 4 * n, 4 * n + 3, f"{topic} report number {n * 7919}") for n in rows]


def described(result):
    assert result.rejections == []
    return [(p.program_id, p.series, p.aired_at, len(p.utterances)) for p in result.programs]


@pytest.mark.parametrize("heading", ["date", "aired_at", "Air Date"])
@pytest.mark.parametrize("show", ["Evening News", "60 Minutes", "新闻30分"])
def test_a_shows_name_and_a_date_make_an_id_that_lasts(reading, heading, show):
    header = f"program,{heading},start,end,text"
    first, second = night(show, "2024/1/5"), night(show, "2024/1/6")
    both = described(reading(table(header, [row for pair in zip(first, second, strict=True) for row in pair]), "a.csv"))
    assert both == [(f"{show}/{day}", show, day, 6) for day in ("2024-01-05", "2024-01-06")]
    assert described(reading(table(header, second), "elsewhere/b.csv")) == both[1:]


def test_a_shows_name_without_a_date_is_told_apart_by_its_file_and_its_times(reading):
    content = table("program,start,end,text", night("Evening") + night("Evening", topic="rain"))
    assert described(reading(content, "2024-01-05.csv")) == [
        ("/archive/2024-01-05.csv#Evening", "Evening", "2024-01-05", 6),
        ("/archive/2024-01-05.csv#Evening/2", "Evening", "2024-01-05", 6),
    ]


@pytest.mark.parametrize(
    ("heading", "value", "options"),
    [
        ("program_id", "evening", {}),
        ("program", "evening-0105", {}),
        ("program", "p7", {}),
        ("program", "evening", {"columns": ("program_id=program",)}),
    ],
)
def test_real_ids_stay(reading, heading, value, options):
    content = table(f"{heading},date,start,end,text", night(value, "2024-01-05"))
    assert described(reading(content, "a.csv", **options)) == [(value, None, "2024-01-05", 6)]


def test_days_are_not_interleaved_whatever_names_them(reading):
    content = table("date,start,end,text", night("01/02/2024") + night("01/03/2024"))
    assert [len(program.utterances) for program in reading(content, "a.csv").programs] == [6, 6]
    content = table("program_id,aired_at,start,end,text", night("a", "2024-01-05") + night("a", "2024-01-06"))
    assert [program.program_id for program in reading(content, "a.csv").programs] == ["a/2024-01-05", "a/2024-01-06"]


def test_a_broadcast_may_run_past_midnight(reading):
    rows = night("a", "2024-01-05", rows=range(3)) + night("a", "2024-01-06", rows=range(3, 6))
    assert described(reading(table("program_id,date,start,end,text", rows), "a.csv")) == [("a", None, "2024-01-05", 6)]


@pytest.mark.parametrize(("program_id", "aired_at"), [("eve-20240105", "2024-01-05"), ("eve", "2024-02-01")])
def test_a_date_in_the_id_or_else_in_the_shards_name(reading, program_id, aired_at):
    record = {"program_id": program_id, "utterances": [{"text": "Good evening."}]}
    assert reading(record, "shard-2024-02-01.jsonl").program.aired_at == aired_at


LAYOUTS = {
    "program_id,start,end,text": lambda n, row: row,
    "program_id,start,text": lambda n, row: (row[0], row[1] / 4, row[3]),
    "program_id,utterance_index,text": lambda n, row: (row[0], n, row[3]),
}


@settings(max_examples=60, derandomize=True)
@given(st.sampled_from(list(LAYOUTS)), st.lists(st.integers(0, 2), min_size=12, max_size=12))
def test_rows_dealt_among_files_join_into_the_whole(reading, header, files):
    rows = [LAYOUTS[header](n, row) for n, row in enumerate(night("a", rows=range(12)))]
    dealt = [[row for row, file in zip(rows, files, strict=True) if file == each] for each in set(files)]
    pieces = [reading(table(header, piece), "a.csv").program for piece in dealt]
    assert (join(pieces) or pieces[-1]).utterances == reading(table(header, rows), "a.csv").program.utterances


def test_versions_are_not_joined(reading):
    def piece(rows, timed=True):
        rows = rows if timed else [(row[0], row[3]) for row in rows]
        return reading(table("program_id,start,end,text" if timed else "program_id,text", rows), "a.csv").program

    whole, rest = night("a"), night("a", topic="harbour", rows=range(6, 12))
    assert join([piece(whole), piece(night("a", topic="fairy"))]) is None
    assert join([piece(whole), piece([(a, start + 100, end + 100, text) for a, start, end, text in whole])]) is None
    assert join([piece(whole + rest), piece(whole)]) is None
    assert join([piece(whole + rest, timed=False), piece(whole, timed=False)]) is None
    assert len(join([piece(whole, timed=False), piece(rest, timed=False)]).utterances) == 12
    corrected = night("a", topic="fairy")
    assert join([piece(whole), piece(rest), piece(corrected)]).utterances == piece(corrected + rest).utterances


@pytest.mark.parametrize("heading", ["show", "series"])
def test_several_shows_without_a_program_column(reading, heading):
    content = table(f"{heading},date,start,end,text", night("Noon", "2024-01-05") + night("Late", "2024-01-05"))
    assert described(reading(content, "a.csv")) == [(f"{s}/2024-01-05", s, "2024-01-05", 6) for s in ("Noon", "Late")]
