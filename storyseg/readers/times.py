"""Times as files write them, and the repairs that give every utterance a start and an end."""

import re
import unicodedata
from itertools import accumulate, pairwise

from storyseg.errors import UnusableInputError
from storyseg.program import Utterance
from storyseg.readers import limits

_CLOCK = re.compile(r"(?:(?:(\d+) days?,? )?(\d+):)?(\d+):([0-5]?\d(?:[.,]\d+)?)")
_NUMBER = re.compile(r"([-+]?(?:\d+(?:[.,]\d*)?|\.\d+)(?:[eE][-+]?\d+)?) ?(s|ms)?")
_NO_TIME = ("", "na", "n/a", "none", "null")
_HANZI = re.compile("[\u3400-\u9fff]+")


def parse_seconds(value: object) -> float | None:
    """Read 75.5, "75,5", "75.5s", "1:15.5" or "00:01:15,500". A blank or NaN is None."""
    if value is None:
        return None
    try:
        seconds = value if isinstance(value, float) else float(str(value).removesuffix("s"))
    except ValueError:
        return _parse_written_time(unicodedata.normalize("NFKC", str(value)).strip())
    return seconds if seconds == seconds else None


def _parse_written_time(value: str) -> float | None:
    if number := _NUMBER.fullmatch(value):
        return float(number[1].replace(",", ".")) / (1000 if number[2] == "ms" else 1)
    if clock := _CLOCK.fullmatch(value):
        days, hours, minutes, seconds = (float(part.replace(",", ".")) for part in clock.groups("0"))
        return round(days * 86_400 + hours * 3600 + minutes * 60 + seconds, 6)
    if value.lower() not in _NO_TIME:
        raise UnusableInputError(f"{value[:40]!r} is not a time: write seconds or HH:MM:SS.mmm")
    return None


def guess_unit(utterances: list[Utterance]) -> str | None:
    """Judge by the speaking rate whether times are in "s" or "ms". None if they seem to be in neither."""
    lengths, slowness = [], []
    for index in range(0, len(utterances), len(utterances) // 15 + 1):
        utterance = utterances[index]
        end = utterance.end
        if end is None and index + 1 < len(utterances):
            end = utterances[index + 1].start
        if utterance.start is not None and end is not None and end > utterance.start and utterance.text:
            lengths.append(end - utterance.start)
            slowness.append(lengths[-1] / _speaking_time(utterance))
    if not lengths:
        return "s"
    length, slow = (sorted(values)[(len(values) - 1) // 2] for values in (lengths, slowness))
    if length < 100 or slow < 50:
        return "s"
    return "ms" if slow > 200 else None


def to_seconds(utterances: list[Utterance], unit: str | None) -> list[Utterance]:
    """Convert the times in place from `unit`, or from the unit that they seem to be in."""
    unit = unit or guess_unit(utterances)
    if unit is None:
        raise UnusableInputError("the times fit neither seconds nor milliseconds: say which with --time-unit")
    if unit == "ms":
        for utterance in utterances:
            utterance.start = None if utterance.start is None else utterance.start / 1000
            utterance.end = None if utterance.end is None else utterance.end / 1000
    return utterances


def in_time_order(utterances: list[Utterance]) -> list[Utterance]:
    """Sort by start. An utterance without one stays behind the one that it followed."""
    starts = []
    start = 0.0
    for utterance in utterances:
        start = start if utterance.start is None else utterance.start
        starts.append(start)
    if starts == sorted(starts):
        return utterances
    keys = [(start, u.end != start) for start, u in zip(starts, utterances, strict=True)]
    return [utterances[index] for index in sorted(range(len(keys)), key=keys.__getitem__)]


def complete_times(utterances: list[Utterance]) -> None:
    """Check the times and, unless there are none, fill in those that are missing from their neighbours."""
    whole = timed = 0
    for index, utterance in enumerate(utterances):
        start, end = utterance.start, utterance.end
        if start is None and end is None:
            continue
        timed += 1
        if start is not None and end is not None and 0 <= start <= end <= limits.SECONDS:
            whole += 1
            continue
        for time in (start, end):
            if time is not None and not 0 <= time <= limits.SECONDS:
                raise UnusableInputError(
                    f"utterance {index} has the time {time:g}: times are seconds from the start of the program, "
                    f"from 0 to the limit of {limits.SECONDS:,}"
                )
        if start is not None:
            utterance.end = None
    if timed and whole < len(utterances):
        _interpolate(utterances)


def _speaking_time(utterance: Utterance) -> float:
    """At 5 Chinese characters a second, or 17 others, which is about 3.3 words."""
    others = len(utterance.text if utterance.text.isascii() else _HANZI.sub("", utterance.text))
    return (len(utterance.text) - others) / 5 + others / 17


def _interpolate(utterances: list[Utterance]) -> None:
    """Place each missing time at the nominal speaking rate, or faster if the known times around it demand that."""
    times = [time for utterance in utterances for time in (utterance.start, utterance.end)]
    spoken = list(accumulate(step for utterance in utterances for step in (0, _speaking_time(utterance))))
    known = [(index, time) for index, time in enumerate(times) if time is not None]
    first, first_time = known[0]
    if first:
        known.insert(0, (0, max(0.0, round(first_time - spoken[first], 3))))
        times[0] = known[0][1]
    last, last_time = known[-1]
    known.append((len(times), last_time + spoken[-1] - spoken[last]))
    spoken.append(spoken[-1])
    for (left, left_time), (right, right_time) in pairwise(known):
        needed = spoken[right] - spoken[left]
        room = max(0.0, right_time - left_time)
        scale = min(1.0, room / needed) if needed else 0.0
        # Spare time is a pause. It goes after the speech, unless only the end of that speech is known.
        pause = room - needed * scale if right % 2 else 0.0
        for index in range(left + 1, right):
            times[index] = round(left_time + pause + (spoken[index] - spoken[left]) * scale, 3)
    for utterance, start, end in zip(utterances, times[::2], times[1::2], strict=True):
        assert start is not None and end is not None
        utterance.start, utterance.end = (start, max(start, end)) if utterance.end is None else (min(start, end), end)
