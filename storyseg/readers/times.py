"""Times as files write them, and the repairs that give every utterance a start and an end."""

import re
from itertools import accumulate, pairwise
from statistics import median

from storyseg.errors import UnusableInputError
from storyseg.program import Utterance
from storyseg.readers import limits

_CLOCK = re.compile(r"(?:(?:(\d+) days?,? )?(\d+):)?(\d+):([0-5]?\d(?:[.,]\d+)?)")
_NUMBER = re.compile(r"([-+]?(?:\d+[.,]?\d*|\.\d+)(?:[eE][-+]?\d+)?) ?(s|ms)?")
_SECONDS_A_BYTE = 0.06  # of UTF-8: about 5 Chinese characters or 3.3 English words a second


def parse_seconds(value: str | float | None) -> float | None:
    """Read 75.5, "75,5", "75.5s", "1:15.5" or "00:01:15,500". A blank is None."""
    if not isinstance(value, str):
        return value
    value = value.strip()
    if number := _NUMBER.fullmatch(value):
        return float(number[1].replace(",", ".")) / (1000 if number[2] == "ms" else 1)
    if clock := _CLOCK.fullmatch(value):
        days, hours, minutes, seconds = (float(part.replace(",", ".")) for part in clock.groups("0"))
        return round(days * 86_400 + hours * 3600 + minutes * 60 + seconds, 6)
    if value:
        raise UnusableInputError(f"{value[:40]!r} is not a time: write seconds or HH:MM:SS.mmm")
    return None


def look_like_milliseconds(utterances: list[Utterance]) -> bool:
    """Whether the speech would be hundreds of times too slow if the times were seconds."""
    rates = []
    for index in range(0, len(utterances), len(utterances) // 25 + 1):
        utterance = utterances[index]
        end = utterance.end
        if end is None and index + 1 < len(utterances):
            end = utterances[index + 1].start
        if utterance.start is not None and end is not None and end > utterance.start and utterance.text:
            rates.append((end - utterance.start) / _speaking_time(utterance))
    return bool(rates) and median(rates) > 200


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
    return len(utterance.text.encode()) * _SECONDS_A_BYTE


def _interpolate(utterances: list[Utterance]) -> None:
    """Place each missing time at the nominal speaking rate, or faster if the known times around it demand that."""
    times = [time for utterance in utterances for time in (utterance.start, utterance.end)]
    spoken = list(accumulate(step for utterance in utterances for step in (0, _speaking_time(utterance))))
    known = [(index, time) for index, time in enumerate(times) if time is not None]
    first, first_time = known[0]
    if first:
        known.insert(0, (0, max(0.0, first_time - spoken[first])))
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
