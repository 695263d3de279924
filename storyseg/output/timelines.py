"""One program's stories on a time line: WebVTT chapters for a player, and a CMX 3600 EDL or markers for an editor."""

import csv
import html
import io
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

# The frames in a timecode's second, and the frame numbers that drop-frame timecode skips in nine minutes of ten.
FRAME_RATES = {
    **{str(rate): (rate, 0) for rate in (24, 25, 30, 50, 60)},
    "23.976": (24, 0),
    "29.97": (30, 2),
    "59.94": (60, 4),
}
DEFAULT_FRAME_RATE = "24"  # its frame numbers are valid in a timeline of any rate
TIMECODE_LIMIT_S = 24 * 3600 - 1  # timecode has no hour 24


class Chapter(NamedTuple):
    program_id: str
    story_id: str
    start_s: float | None
    end_s: float | None
    title: str
    kind: str = "story"


def webvtt(chapters: Sequence[Chapter]) -> str:
    cues = ["WEBVTT\n"]
    for chapter, start, end in _in_order(chapters, 1000):
        title = html.escape(_one_line(chapter.title), quote=False)
        cues.append(f"{chapter.story_id}\n{_timestamp(start)} --> {_timestamp(end)}\n{title}\n")
    return "\n".join(cues)


def edl(chapters: Sequence[Chapter], name: str, rate: str) -> str:
    """A cut of picture and sound for each story, which stays where it is in the program."""
    lines = [f"TITLE: {_one_line(name)[:70]}", f"FCM: {'DROP' if FRAME_RATES[rate][1] else 'NON-DROP'} FRAME"]
    for number, (chapter, start, end) in enumerate(_in_order(chapters, _frames_a_second(rate)), 1):
        times = f"{timecode(start, rate)} {timecode(end, rate)}"
        lines += [
            "",
            f"{number:03}  AX       B     C        {times} {times}",
            f"* FROM CLIP NAME: {_one_line(chapter.title)}",
            f"* COMMENT: {chapter.kind} {chapter.story_id}",
        ]
    return "\r\n".join(lines) + "\r\n"


def markers(chapters: Sequence[Chapter], rate: str) -> str:
    """Starts with a byte order mark, without which a spreadsheet misreads Chinese."""
    text = io.StringIO()
    table = csv.writer(text)
    table.writerow(("Marker Name", "Description", "In", "Out", "Duration", "story_id", "start_s", "end_s"))
    for chapter, start, end in _in_order(chapters, _frames_a_second(rate)):
        title = _one_line(chapter.title)
        name = f"'{title}" if title.startswith(tuple("=+-@＝＋－＠")) else title  # or a spreadsheet would run it
        times = (timecode(frame, rate) for frame in (start, end, end - start))
        table.writerow((name, chapter.kind, *times, chapter.story_id, chapter.start_s, chapter.end_s))
    return f"\ufeff{text.getvalue()}"


def timecode(frame: int, rate: str) -> str:
    base, skipped = FRAME_RATES[rate]
    if skipped:
        tens, rest = divmod(frame, 600 * base - 9 * skipped)
        frame += skipped * (9 * tens + max(0, rest - skipped) // (60 * base - skipped))
    return f"{_clock(frame // base)}{';' if skipped else ':'}{frame % base:02}"


def _frames_a_second(rate: str) -> float:
    return FRAME_RATES[rate][0] / (1.001 if "." in rate else 1)


def _in_order(chapters: Sequence[Chapter], ticks: float) -> Iterator[tuple[Chapter, int, int]]:
    """With a start and an end in ticks. Each has a length and none overlaps, which inputs do not promise."""
    chapters = sorted(chapters, key=lambda chapter: chapter.start_s or 0)
    stated = (round((chapter.start_s or 0) * ticks) for chapter in chapters)
    starts = list(accumulate(stated, lambda earlier, start: max(start, earlier + 1)))
    for chapter, start, following in zip(chapters, starts, [*starts[1:], None], strict=True):
        end = max(start + 1, round((chapter.end_s or 0) * ticks))
        yield chapter, start, min(end, following or end)


def _one_line(text: str) -> str:
    return " ".join((text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)).split())


def _clock(seconds: int) -> str:
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"


def _timestamp(milliseconds: int) -> str:
    return f"{_clock(milliseconds // 1000)}.{milliseconds % 1000:03}"
