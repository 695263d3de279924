"""Times as files write them, and their unit."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from operator import mul
from typing import Any

import msgspec
import numpy as np

from storyseg.errors import UnusableInputError
from storyseg.program import Utterance

type Times = list[float | None]

_NUMBERS = list[float | None]
_CLOCK = re.compile(r"(-)?(?:(?:(\d+) days?,? )?(\d+):)?(\d+):([0-5]?\d(?:[.,]\d+)?)")
_FULL_CLOCKS = re.compile(r"(?:\d\d:\d\d:[0-5]\d[.,]\d\d\d\n)++", re.ASCII)
_LEFT_OUT = {12: "", 11: "0", 9: "00:", 8: "00:0"}  # of HH:MM:SS.mmm, by a time's length
_MILLISECONDS = (36_000_000, 3_600_000, 0, 600_000, 60_000, 0, 10_000, 1000, 0, 100, 10, 1, 0)  # a digit, in its place
_TIMECODE = re.compile(r"(\d+)[:;](\d\d?)[:;](\d\d?)[:;](\d{1,3})")
_NUMBER = re.compile(r"([-+]?(?:\d+(?:[.,]\d*)?|\.\d+)(?:[eE][-+]?\d+)?) ?(s|ms)?")
_DURATION = re.compile(
    r"(?:PT)?(?=\d)(?:(\d+)(?:[h时]| hours?,?) ?)?(?:(\d+)(?:[m分]| minutes?,?) ?)?"
    r"(?:(\d+(?:\.\d+)?)(?:[s秒]| seconds?))?",
    re.IGNORECASE,
)
_NO_TIME = ("", "*", "na", "n/a", "none", "null")
_HANZI = re.compile("[\u3400-\u9fff]+")
_FIRST_HOURS = (3600, 36_000)  # broadcasters start a program's timecode at 01:00:00:00 or 10:00:00:00


def parse_seconds(value: object, frame_rate: float = 25) -> float | None:
    """Read 75.5, "75,5", "75.5s", "1:15.5", "00:01:15,500", "00:01:15:12" or "PT1M15.5S". A blank or NaN is None."""
    if value is None:
        return None
    if isinstance(value, str) and (":" in value or (value.startswith("PT") and value.isascii())):
        return _parse_written_time(value.strip(), frame_rate)
    try:
        seconds = value if isinstance(value, float) else float(str(value).removesuffix("s"))
    except ValueError:
        return _parse_written_time(unicodedata.normalize("NFKC", str(value)).strip(), frame_rate)
    return seconds if seconds == seconds else None


def _parse_written_time(value: str, frame_rate: float) -> float | None:
    if clock := _CLOCK.fullmatch(value):
        sign, days, hours, minutes, seconds = clock.groups("0")
        whole = float(days) * 86_400 + float(hours) * 3600 + float(minutes) * 60
        return round(whole + float(seconds.replace(",", ".")), 6) * (-1 if sign == "-" else 1)
    if number := _NUMBER.fullmatch(value):
        return float(number[1].replace(",", ".")) / (1000 if number[2] == "ms" else 1)
    if parts := _TIMECODE.fullmatch(value) or _DURATION.fullmatch(value):
        return _sum_of(parts, frame_rate)
    if value.lower() not in _NO_TIME:
        raise UnusableInputError(f"{value[:40]!r} is not a time: write seconds or HH:MM:SS.mmm")
    return None


def _sum_of(parts: re.Match[str], frame_rate: float) -> float:
    """Hours, minutes, seconds and any frames."""
    amounts = map(float, parts.groups("0"))
    return round(sum(map(mul, amounts, (3600, 60, 1, 1 / frame_rate), strict=False)), 3)


def parse_times(cells: Sequence[Any], on_fault: Callable[[int, UnusableInputError], None] | None = None) -> Times:
    """All the times of a program, which together show a timecode's frame rate and first hour."""
    try:
        times: Times = msgspec.convert(cells, _NUMBERS, strict=False)
    except msgspec.ValidationError:
        pass
    else:
        total = sum(filter(None, times))
        return times if total == total else [time if time == time else None for time in times]
    if clocks := clock_times(cells):
        return clocks
    first = next((str(cell) for cell in cells if cell), "")
    codes = list(map(_TIMECODE.fullmatch, map(str, cells))) if _TIMECODE.match(first) else [None] * len(cells)
    frames = [code[4] for code in codes if code]
    highest = max(map(int, frames), default=0)
    rate = next(rate for rate in (25, 30, 50, 60, 100, 1000) if rate > max(highest, 29 * (";" in first)))
    rate = 1000 if frames and len(frames[0]) == 3 else rate
    times = []
    for index, (cell, code) in enumerate(zip(cells, codes, strict=True)):
        try:
            times.append(_sum_of(code, rate) if code else parse_seconds(cell, rate))
        except UnusableInputError as error:
            if on_fault is None:
                raise
            on_fault(index, error)
            times.append(None)
    if frames and (origin := first_hour(min(time for time in times if time is not None))):
        return [time and round(time - origin, 3) for time in times]
    return times


def clock_times(cells: Sequence[Any]) -> Times | None:
    """A whole column at once, if every cell is a clock time with milliseconds, as in nearly all captions."""
    if set(map(type, cells)) != {str} or not _LEFT_OUT.keys() >= set(map(len, cells)):
        return None
    text = "\n".join([_LEFT_OUT[len(cell)] + cell for cell in cells]) + "\n"
    if not _FULL_CLOCKS.fullmatch(text):
        return None

    digits = np.frombuffer(text.encode(), np.uint8).reshape(len(cells), -1) - ord("0")
    return (digits @ _MILLISECONDS / 1000).tolist()


def first_hour(earliest: float) -> float:
    """Where a timecode that does not state its origin counts from."""
    return next((hour for hour in _FIRST_HOURS if 0 <= earliest - hour < 600), 0)


def speaking_time(text: str) -> float:
    """At 5 Chinese characters a second, or 17 others, which is about 3.3 words."""
    others = len(text if text.isascii() else _HANZI.sub("", text))
    return (len(text) - others) / 5 + others / 17


def seconds_per_unit(texts: Sequence[str], starts: Times, ends: Times, unit: str | None) -> float:
    return 0.001 if _in_milliseconds(lambda n: Utterance(texts[n], starts[n], ends[n]), len(texts), unit) else 1


def _in_milliseconds(utterance_at: Callable[[int], Utterance], count: int, unit: str | None) -> bool:
    """By the unit that is named or, failing that, by the speaking rate."""
    if unit is not None:
        return unit == "ms"
    spans = []
    for index in range(0, count, count // 15 + 1):
        utterance = utterance_at(index)
        start, end = utterance.start, utterance.end
        if start is not None and end is None and index + 1 < count:
            end = utterance_at(index + 1).start
        if start is not None and end is not None and end > start and utterance.text:
            spans.append((end - start, utterance.text))
    middle = (len(spans) - 1) // 2
    if not spans or sorted(spans)[middle][0] < 100:
        return False
    slowness = sorted(length / speaking_time(text) for length, text in spans)[middle]
    if 50 <= slowness <= 200:
        raise UnusableInputError("the times fit neither seconds nor milliseconds: say which with --time-unit")
    return slowness > 200


def scaled(times: Times, seconds: float) -> Times:
    """From a unit of so many seconds."""
    per_second = float(round(1 / seconds))
    return times if per_second == 1 else [None if time is None else time / per_second for time in times]


def to_seconds(utterances: list[Utterance], unit: str | None) -> list[Utterance]:
    """Convert the times in place."""
    if _in_milliseconds(utterances.__getitem__, len(utterances), unit):
        for utterance in utterances:
            utterance.start, utterance.end = scaled([utterance.start, utterance.end], 0.001)
    return utterances
