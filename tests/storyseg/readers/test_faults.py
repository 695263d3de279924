"""Small files in real producers' forms, around invented words. `EXPECTED.jsonl` has the right reading of each."""

import json
from pathlib import Path

import pytest

FAULTS = Path(__file__).parent / "faults"
EXPECTED = [json.loads(line) for line in (FAULTS / "EXPECTED.jsonl").read_text(encoding="utf-8").splitlines()]


@pytest.mark.parametrize("expected", EXPECTED, ids=lambda expected: expected["file"])
def test_the_right_reading(reading, expected):
    result = reading((FAULTS / expected["file"]).read_bytes(), expected["file"])
    text = "".join("".join(result.texts).split())
    assert [words for words in expected["once"] if text.count("".join(words.split())) != 1] == []
    assert [words for words in [*expected["never"], "\ufffd"] if words in text] == []
    times = result.rows[0][0], result.rows[-1][1]
    assert times == pytest.approx((expected["first_start"], expected["last_end"]), abs=expected.get("tolerance_s"))
    assert times[0] is None or [row[0] for row in result.rows] == sorted(row[0] for row in result.rows)
