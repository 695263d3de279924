"""Putting utterances in order, and giving each a start and an end, when some times are wrong or missing."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

from storyseg.errors import UnusableInputError
from storyseg.program import Utterance
from storyseg.readers import limits
from storyseg.readers.times import speaking_time

_FAR = 60.0  # seconds outside everything else at which a lone time is not believed
_SLACK = 20.0  # seconds that an utterance may last beyond four times its speaking time


def is_in_order(starts: Sequence[float | None]) -> bool:
    known: list[Any] = [start for start in starts if start is not None]
    return not known or (known == sorted(known) and 0 <= known[0] < known[-1] <= limits.SECONDS)


def in_time_order[U: Utterance](utterances: list[U]) -> list[U]:
    """Where the times and the order of the text disagree, mend the times if they are at fault, and else sort."""
    if len(utterances) < 2 or is_in_order([utterance.start for utterance in utterances]):
        return utterances
    _forget_impossible_times(utterances)
    _continue_after(find_restarts(utterances), utterances)
    _forget_wild_starts(utterances)
    return by_start(utterances)


def by_start[U: Utterance](utterances: list[U]) -> list[U]:
    """An utterance without a start stays behind the one that it followed."""
    start = 0.0
    starts = [start := start if utterance.start is None else utterance.start for utterance in utterances]
    if starts == sorted(starts):
        return utterances
    keys = [(start, u.end != start) for start, u in zip(starts, utterances, strict=True)]
    return [utterances[index] for index in sorted(range(len(keys)), key=keys.__getitem__)]


def _spans(utterances: Sequence[Utterance]) -> list[tuple[float, float, int]]:
    """The start, end and index of those that have a start."""
    return [
        (u.start, u.start + speaking_time(u.text) if u.end is None else u.end, index)
        for index, u in enumerate(utterances)
        if u.start is not None
    ]


def find_restarts(utterances: Sequence[Utterance]) -> list[int]:
    """Where the clock goes back to its beginning, as in each window of a long recording.

    Rows that are merely out of order, or listed by channel, would fit between each other once sorted. These do not.
    """
    spans = _spans(utterances)
    all_alike = len({start for start, _, _ in spans}) == 1
    edges = [0]
    for place in range(1, len(spans)):
        (start, end, index), (before, before_end, before_index) = spans[place], spans[place - 1]
        if (
            start > before
            or start >= max(before, before_end) / 2
            or (start == before and before_end < 10 * (not all_alike))
        ):
            continue
        after_a_spike = place - 2 >= edges[-1] and start > spans[place - 2][0]
        if place + 1 < len(spans):
            resumes = spans[place + 1][0] >= max(before, before_end) and start < before
        else:
            resumes = start < before and end > before_end and end - start > 4 * speaking_time(utterances[index].text)
        if not (
            after_a_spike or resumes or (start == before and utterances[index].text == utterances[before_index].text)
        ):
            edges.append(place)
    runs = [spans[first:last] for first, last in pairwise([*edges, len(spans)])]
    speakers = [{utterances[index].speaker for _, _, index in run} for run in runs]
    if len(runs) < 2 or (all(len(each) == 1 for each in speakers) and len(set().union(*speakers)) == len(runs)):
        return []
    if sum(second[0] < first[0] for run in runs for first, second in pairwise(run)) > 1 + len(spans) / 20:
        return []
    as_written, as_sorted = (
        sum(
            first[0] <= second[0] < first[1] - (first[1] - first[0]) / 4
            for run in each
            for first, second in pairwise(run)
        )
        for each in (runs, [sorted(spans)])
    )
    if as_sorted - as_written < (len(spans) - max(map(len, runs))) / 3:
        return []
    return [run[0][2] for run in runs[1:]]


def _continue_after(restarts: list[int], utterances: Sequence[Utterance]) -> None:
    for first, last in pairwise([*restarts, len(utterances)]):
        start, end, _ = _spans(utterances[max(0, first - 50) : first] or utterances[:first]).pop()
        for utterance in utterances[first:last]:
            utterance.start = None if utterance.start is None else round(utterance.start + max(start, end), 6)
            utterance.end = None if utterance.end is None else round(utterance.end + max(start, end), 6)


def _longest_rise(starts: list[float]) -> list[int]:
    """The places of the longest subsequence that never falls."""
    lowest: list[float] = []
    lengths = []
    for start in starts:
        length = bisect_right(lowest, start)
        lowest[length : length + 1] = [start]
        lengths.append(length)
    rise: list[int] = []
    for place in reversed(range(len(starts))):
        if lengths[place] == len(lowest) - 1 - len(rise):
            rise.append(place)
    return rise[::-1]


def _forget_wild_starts(utterances: Sequence[Utterance]) -> None:
    """A few utterances that break the order were either misplaced, and fit a gap elsewhere, or mistimed."""
    spans = _spans(utterances)
    sound = [span for span in spans if span[0] <= span[1] and (span[0] or span is spans[0])]  # 0 is the usual wild time
    steady = [sound[place] for place in _longest_rise([start for start, _, _ in sound])]
    if len(steady) < 2 or len(spans) - len(steady) > max(3, len(spans) / 5):
        return
    starts, indexes = [span[0] for span in steady], [span[2] for span in steady]
    for start, end, index in set(spans) - set(steady):
        here, there = bisect_right(indexes, index), bisect_right(starts, start)
        if here == there and start > end:
            continue  # only its end is wrong
        opens = steady[here - 1][1] if here else 0.0
        closes = starts[here] if here < len(steady) else opens + _FAR
        half = (end - start) / 2
        outside = max(starts[0] - end, start - steady[-1][1])
        collides = (there and steady[there - 1][1] > start + half) or (
            there < len(steady) and starts[there] < end - half
        )
        ends_here = opens < end <= closes + 0.5 and start < opens
        has_room = closes - opens >= half
        if start > end or outside > _FAR or (collides and (ends_here or has_room)) or (has_room and outside > 10):
            utterance = utterances[index]
            utterance.start = opens if ends_here else None
            utterance.end = utterance.end if opens < end <= closes + 0.5 else None


def _forget_impossible_times(utterances: Sequence[Utterance]) -> None:
    """Captions may lead the recording by a moment. Where most times are impossible, they are not of this program."""
    times = [time for utterance in utterances for time in (utterance.start, utterance.end) if time is not None]
    impossible = [time for time in times if not -1 < time <= limits.SECONDS]
    if len(impossible) > len(times) / 2:
        raise UnusableInputError(
            f"an utterance has the time {impossible[0]:g}: times are seconds from the start of the program, "
            f"from 0 to the limit of {limits.SECONDS:,}"
        )
    if impossible or min(times, default=0) < 0:
        for utterance in utterances:
            utterance.start, utterance.end = (
                max(0.0, time) if time is not None and -1 < time <= limits.SECONDS else None
                for time in (utterance.start, utterance.end)
            )


def _forget_wild_ends(utterances: Sequence[Utterance]) -> None:
    """Ends that lie far beyond what follows, and a last utterance that would double the program's length."""
    spans = _spans(utterances)
    second_latest = sorted(end for _, end, _ in spans)[-2:][0] if spans else 0.0
    next_start: dict[str | None, float] = {}  # by speaker, since others may talk during a long turn
    for place in reversed(range(len(spans))):
        start, end, index = spans[place]
        utterance = utterances[index]
        if place + 1 < len(spans) and end - start > _SLACK and end - start > _SLACK + 4 * speaking_time(utterance.text):
            following, following_end, _ = spans[place + 1]
            overruns = end > min(next_start.get(utterance.speaker, end), second_latest + _FAR)
            if overruns and start <= following and end > following_end:
                utterance.end = following if following > start else None
        next_start[utterance.speaker] = start
    if len(spans) < 5:
        return
    *others, (start, end, index) = _spans(utterances)
    length = max(end for _, end, _ in others)
    far = max(_FAR, length - others[0][0], *(3 * (second[0] - first[0]) for first, second in pairwise(others)))
    if start - length > far:
        utterances[index].start = None
    if end - length > far + 4 * speaking_time(utterances[index].text) or start - length > far:
        utterances[index].end = None


def complete_times(utterances: list[Utterance]) -> None:
    """Drop the times that cannot be right and, unless there are none, fill in the missing ones. Nothing is moved."""
    previous = 0.0
    for utterance in utterances:  # nearly every program passes this, or has no times
        start, end = utterance.start, utterance.end
        if start is None or end is None or not previous <= start <= end < start + _SLACK:
            break
        previous = start
    else:
        if previous <= limits.SECONDS and (len(utterances) < 2 or previous - (utterances[-2].start or 0) < _FAR):
            return
    if all(utterance.start is None and utterance.end is None for utterance in utterances):
        return
    _forget_impossible_times(utterances)
    if not is_in_order([utterance.start for utterance in utterances]):
        _forget_wild_starts(utterances)
    for utterance in utterances:
        if utterance.start is not None and utterance.end is not None and utterance.end < utterance.start:
            utterance.end = None
    _forget_wild_ends(utterances)
    if any(utterance.start is None or utterance.end is None for utterance in utterances):
        _interpolate(utterances)


def _interpolate(utterances: list[Utterance]) -> None:
    """Place each missing time at the nominal speaking rate, or faster if the known times around it demand that."""
    times = [time for utterance in utterances for time in (utterance.start, utterance.end)]
    spoken = list(accumulate(step for utterance in utterances for step in (0, speaking_time(utterance.text))))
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
