import gzip
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from storyseg.program import Utterance
from storyseg.readers import limits


def line(program_id="a", **fields):
    record = {"program_id": program_id, "utterances": [{"text": "港口大桥今天恢复通车，维修历时十四个月。"}], **fields}
    return json.dumps(record, ensure_ascii=False) + "\n"


def test_liberties(reading):
    utterances = [
        {"text": "later", "start": 5, "end": "0:06.5", "speaker": 1, "confidence": 0.9},
        {"text": None, "start": 7, "end": 7, "speaker": float("nan")},
        {"text": "earlier", "start": 1, "end": 2, "speaker": None},
    ]
    metadata = {"id": 2**70, "tags": [None, 1.5]}
    record = line(7, utterances=utterances, language="cmn-Hans", metadata=metadata, source="/other", line=9)
    program = reading("\n" + record, "a.jsonl", series="evening").program
    assert program.utterances == [Utterance("later", 5, 6.5, "1"), Utterance("", 7, 7), Utterance("earlier", 1, 2)]
    assert (program.program_id, program.language, program.series) == ("7", "zh", "evening")
    assert (program.metadata, program.source, program.line) == (metadata, "/archive/a.jsonl", 2)


@pytest.mark.parametrize("end", [2, "0:02"])
def test_speakers_are_trimmed_whatever_types_the_record_has(reading, end):
    utterances = [
        {"text": "one", "start": 0, "end": 1, "speaker": " A "},
        {"text": "two", "start": 1, "end": end, "speaker": ""},
    ]
    program = reading(line(utterances=utterances), "a.jsonl").program
    assert program.utterances == [Utterance("one", 0, 1, "A"), Utterance("two", 1, 2)]


@pytest.mark.parametrize("name", ["a.jsonl", "a.JSON", "part-00000"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_as_users_save_it(reading, name, encoding, newline):
    text = "".join(line(str(n)) for n in range(700))  # longer than the head that detection sees
    data = text.replace("\n", newline).encode(encoding)
    assert reading(gzip.compress(data, 1), name).programs == reading(text, name).programs != []


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
def test_records_in_one_document(reading, name):
    text = json.dumps([json.loads(line("a")), json.loads(line("b"))], indent=2)
    assert [program.program_id for program in reading(text, name).programs] == ["a", "b"]


@pytest.mark.parametrize(
    ("bad", "program_id", "cause"),
    [
        (b"{oops", None, "not valid JSON"),
        (b"[1, 2]", None, "not a program record"),
        (b'{"program_id": "x", "utterances": [{"text": "\xff\xfe"}]}', "x", "not utf-8"),
        (b'{"program_id": "x", "utterances": [{"text": "\\ud800 and so on"}]}', "x", "surrogate"),
        (b'{"program_id": "x", "metadata": ' + b"[" * 50_000, "x", "nesting"),
        (line("x", metadata=json.loads("[" * 101 + "]" * 101)), "x", "nesting"),
        (line(" "), None, "program_id is empty"),
        (line(None), None, "program_id"),
        (line("x", utterances=[]), "x", "no text"),
        (line("x", utterances=[{"start": 1}]), "x", "`text`"),
        (line("x", utterances=[{"text": "a", "start": -1}]), "x", "time -1"),
        (line("x", utterances=[{"text": "a", "start": 1.7e9}]), "x", "limit"),
        (line("x", utterances=[{"text": "Good evening", "start": 0, "end": 100}]), "x", "--time-unit"),
        (line("x", story_starts=[0, 1]), "x", "utterance 1"),
        (line("x", story_starts="0"), "x", "whole numbers"),
        (line("x", aired_at="last week"), "x", "not a date"),
    ],
    ids=range(16),
)
def test_a_bad_line_costs_only_itself(reading, bad, program_id, cause):
    bad = bad if isinstance(bad, bytes) else bad.encode().strip()
    result = reading(line("a").encode() + bad + b"\n" + line("b").encode(), "a.jsonl")
    assert [program.program_id for program in result.programs] == ["a", "b"]
    (rejection,) = result.rejections
    assert (rejection.line, rejection.program_id) == (2, program_id) and cause in rejection.reason


def test_labels_that_are_not_wanted_are_not_read(reading):
    assert reading(line(story_starts="wrong"), "a.jsonl", labels=False).program.story_starts is None


def test_a_cut_off_gzip_gives_the_programs_before_the_cut(reading):
    data = gzip.compress("".join(line(f"program {n**5}") for n in range(200)).encode())
    result = reading(data[: len(data) // 2], "a.jsonl.gz")
    (rejection,) = result.rejections
    assert 50 < len(result.programs) == rejection.line - 1 and "cut off" in rejection.reason


def test_a_line_past_the_limit(reading, monkeypatch):
    monkeypatch.setattr(limits, "LINE_BYTES", 500)
    result = reading(line("a") + line("x", metadata="m" * 5000) + line("b"), "a.jsonl")
    assert [program.line for program in result.programs] == [1, 3]
    assert "limit" in result.rejections[0].reason


@pytest.mark.parametrize(
    ("written", "order", "expected"),
    [
        ("2024-01-05T19:00:00+08:00", None, "2024-01-05T19:00:00+08:00"),
        (20240105, None, "2024-01-05"),
        ("20240105100000", None, "2024-01-05T10:00:00"),
        ("2024/1/5 19:00", None, "2024-01-05T19:00:00"),
        ("2024年1月5日", None, "2024-01-05"),
        ("25.01.2024", None, "2024-01-25"),
        ("Jan 5, 2024", None, "2024-01-05"),
        ("05/01/2024", "dmy", "2024-01-05"),
        ("05/01/2024", "mdy", "2024-05-01"),
    ],
)
def test_air_dates(reading, written, order, expected):
    assert reading(line(aired_at=written), "a.jsonl", date_order=order).program.aired_at == expected


@pytest.mark.parametrize("written", ["05/01/2024", "45296", "1701011200000", "January 5", "2024-01-05 19:00 CST"])
def test_unclear_air_dates_are_not_guessed(reading, written):
    assert written in reading(line(aired_at=written), "a.jsonl").refusal.reason


@settings(max_examples=100)
@given(st.lists(st.tuples(st.integers(0, 40), st.booleans(), st.booleans()), min_size=1, max_size=8))
def test_missing_times_are_filled_in_order(reading, shapes):
    written = [
        {"text": "x" * (length + 1), "start": 2 * n if start else None, "end": 2 * n + 1 if end else None}
        for n, (length, start, end) in enumerate(shapes)
    ]
    given_times = [utterance[name] for utterance in written for name in ("start", "end")]
    times = [time for row in reading(line(utterances=written), "a.jsonl").rows for time in row[:2]]
    assert all(before in (None, after) for before, after in zip(given_times, times, strict=True))
    assert set(times) == {None} if set(given_times) == {None} else times == sorted(times)
