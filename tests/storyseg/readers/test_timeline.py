"""Times that are wrong in places."""

import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

ROWS = [(3.0 * n + 1, 3.0 * n + 4, f"This is sentence number {n} of the news.") for n in range(12)]


def clock(seconds):
    if seconds != seconds:
        return "NaN:NaN:NaN,NaN"
    return (
        f"{'-' * (seconds < 0)}{abs(seconds) // 3600:02.0f}:{abs(seconds) % 3600 // 60:02.0f}:{abs(seconds) % 60:06.3f}"
    )


def segments(rows):
    return [{"start": a, "end": b, "text": text} for a, b, text in rows]


WRITERS = {
    "a.srt": lambda rows: "".join(
        f"{n}\n{clock(a)} --> {clock(b)}\n{text}\n\n" for n, (a, b, text) in enumerate(rows, 1)
    ),
    "a.json": lambda rows: json.dumps({"segments": segments(rows)}),
    "a.jsonl": lambda rows: json.dumps({"program_id": "a", "utterances": segments(rows)}),
    "a.csv": lambda rows: "start,end,text\n" + "".join(f"{a},{b},{text}\n" for a, b, text in rows),
}


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    st.sampled_from(list(WRITERS)),
    st.integers(0, len(ROWS) - 1),
    st.sampled_from(["start", "end", "both"]),
    st.sampled_from([0.0, -5.0, float("nan"), 140.0, 4000.0, 3e6]),
)
def test_one_wild_time_costs_only_itself(reading, name, index, side, time):
    rows = list(ROWS)
    start, end, text = rows[index]
    rows[index] = (start if side == "end" else time, {"start": end, "end": time, "both": time + 3}[side], text)
    found = reading(WRITERS[name](rows), name).rows
    assert found[:index] + found[index + 1 :] == ROWS[:index] + ROWS[index + 1 :]
    assert found[index][:2] == pytest.approx((start, end), abs=3)


@pytest.mark.parametrize("name", ["a.srt", "a.json", "a.csv"])
@pytest.mark.parametrize("size", [1, 2, 5, 9, 11])
def test_times_that_restart_in_each_window(reading, name, size):
    length = 28 // size
    rows = [
        (n * length, (n + 1) * length, f"{text} {'And more. ' * (length // 3)}".strip())
        for n, (_, _, text) in enumerate(ROWS)
    ]
    windows = [(n % size * length, (n % size + 1) * length, text) for n, (_, _, text) in enumerate(rows)]
    assert reading(WRITERS[name](windows), name).rows == rows


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.sampled_from(["a.srt", "a.json", "a.csv"]), st.permutations(ROWS), st.integers(0, 11), st.integers(0, 11))
def test_rows_that_are_only_out_of_order_are_sorted(reading, name, shuffled, source, target):
    moved = list(ROWS)
    moved.insert(target, moved.pop(source))
    assert reading(WRITERS[name](shuffled), name).rows == reading(WRITERS[name](moved), name).rows == ROWS


def test_a_table_listed_by_speaker(reading):
    content = "".join(
        f"{a},{b + 1},{n % 2},{text}\n" for n, (a, b, text) in sorted(enumerate(ROWS), key=lambda row: row[0] % 2)
    )
    assert reading("start,end,speaker,text\n" + content, "a.csv").texts == [text for _, _, text in ROWS]


def test_one_wild_word(reading):
    words = [{"word": f"w{n}", "start": n / 2, "end": n / 2 + 0.5} for n in range(12)]
    words[5] |= {"start": 900, "end": 900.5}
    result = reading({"words": words}, "a.json")
    assert " ".join(result.texts).split() == [word["word"] for word in words] and result.rows[-1][1] == 6


def test_shuffled_rows_that_overlap_are_not_windows(reading):
    rows = [(2.0 * n, 2.0 * n + 5, f"Row {n}") for n in range(100)]
    assert reading(WRITERS["a.csv"](random.Random(0).sample(rows, len(rows))), "a.csv").rows == rows
