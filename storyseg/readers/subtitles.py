"""SRT and WebVTT, which differ only in what lies between their captions."""

import re
from collections.abc import Iterator

from storyseg.errors import UnusableInputError
from storyseg.program import Program
from storyseg.readers import limits
from storyseg.readers.captions import Caption, to_utterances
from storyseg.readers.source_file import CUT_OFF, LineError, SourceFile
from storyseg.readers.times import Times, clock_times

_TIME = r"((?:\d{1,4}:)?\d{1,4}:[0-5]?\d(?:[,.:]\d{1,9})?)"
_TIME_PARTS = re.compile(r"(?:(\d{1,4}):)?(\d{1,4}):([0-5]?\d)(?:[,.:](\d{1,9}))?")
_TIMING = re.compile(rf"\s*{_TIME}\s*(?:--?|[–—]+) ?>\s*{_TIME}(?:\s|$)")
_NO_NUMBER = re.compile(r"(?:^|[\s:,.])-\d|NaN|nan|Infinity")  # a time that went wrong before it was written
_BROKEN_TIMING = re.compile(r"\s*-?(?:\d\w*|NaN):-?\w+.*->|.*-->\s*-?\d+:\d|\s*\d\d:\d\d:\d\d[,.]\d")
_TIMING_SO_FAR = re.compile(r"\d+(?::[-\d:,. >]*)?")
_NUMBER_AND_TIMING = re.compile(rf"\d+(?:\n{_TIMING_SO_FAR.pattern})?")
_END = re.compile(rf"> {_TIME_PARTS.pattern}")
_SETTINGS = re.compile(r"(?:[a-z-]+|[A-Z]\d?):\S")
_WEBVTT_BLOCK = re.compile(r"NOTE(?:\s|$)|(?:STYLE|REGION)\s*$|WEBVTT|X-TIMESTAMP-MAP")


def read(text: str, file: SourceFile) -> Iterator[Program]:
    limits.enforce(text.count("->"), limits.UTTERANCES, "utterances in a program")
    lines = text.split("\n")
    webvtt = text.lstrip().startswith("WEBVTT") or file.extension == "vtt"
    timings = [
        (index, timing)
        for index, line in enumerate(lines)
        if ":" in line and ((timing := _TIMING.match(line)) or _BROKEN_TIMING.match(line[:100]))
    ]
    if not any(timing for _, timing in timings):
        raise UnusableInputError("no caption found: expected lines such as 00:00:01,000 --> 00:00:04,000")
    opening = [line.strip() for line in lines[: timings[0][0]] if line.strip()]
    numbered = bool(opening) and opening[-1].isdecimal()
    if not webvtt and len(opening) > numbered and (file.extension == "srt" or (numbered and int(opening[-1][:9]) > 1)):
        file.reject_line(1, "the text before the first caption was left out", file.source)
    _check_ending(lines, timings, numbered)
    times, unpadded = _times([timing for _, timing in timings if timing])
    spans = zip(times[::2], times[1::2], strict=True)

    is_stream = webvtt and (text.count("WEBVTT") > 1 or "X-TIMESTAMP-MAP" in text)
    captions = []
    after_edge = False
    for (index, timing), stop in zip(timings, [*(index for index, _ in timings[1:]), len(lines)], strict=True):
        if timing:
            start, end = next(spans)
        else:
            start = end = None
            if not _NO_NUMBER.search(lines[index]):
                reason = f"{lines[index].strip()[:60]!r} is not a caption's timing: its text follows the caption before"
                file.reject_line(index + 1, reason, file.source)
            elif known_end := _END.search(lines[index]):
                end = _seconds(known_end.groups("0"), unpadded)
        body = lines[index + 1 : stop]
        if stop < len(lines):
            _drop_next_identifier(body, numbered, webvtt)
        spoken = _spoken_lines(body, index + 2, webvtt, numbered, file)
        if timing and (rest := lines[index][timing.end() :].strip()) and not _SETTINGS.match(rest):
            spoken.insert(0, rest)
        captions.append(Caption("\n".join(spoken), start, end, None, index + 1, after_edge))
        after_edge = is_stream and any(line.startswith(("WEBVTT", "X-TIMESTAMP-MAP")) for line in body)
    yield file.program(to_utterances(captions))


def _check_ending(lines: list[str], timings: list[tuple[int, re.Match[str] | None]], numbered: bool) -> None:
    """A whole file does not end in a caption's number or timing."""
    last, timing = timings[-1]
    rest = [line.strip() for line in lines[last + 1 :]]
    in_timing = not rest and not (timing and lines[last][timing.end() :].strip())
    unfinished = "\n".join(rest).strip().rpartition("\n\n")
    opening = _NUMBER_AND_TIMING if numbered else _TIMING_SO_FAR
    if in_timing or (unfinished[1] and opening.fullmatch(unfinished[2])):
        raise LineError(len(lines), f"{CUT_OFF} before the text of its last caption")


def _times(timings: list[re.Match[str]]) -> tuple[Times, bool]:
    """Each start and then its end, and whether the file leaves its milliseconds unpadded."""
    written = [time for timing in timings for time in timing.groups()]
    if times := clock_times(written):
        return times, False
    parts = [time.groups("0") for time in map(_TIME_PARTS.fullmatch, written) if time]
    unpadded = _milliseconds_are_unpadded({time[3] for time in parts if time[3].strip("0")}, timings[0][0])
    return [_seconds(time, unpadded) for time in parts], unpadded


def _seconds(parts: tuple[str, ...], unpadded: bool) -> float:
    hours, minutes, seconds, fraction = parts
    scale = 1000 if unpadded else 10 ** len(fraction)
    return ((int(hours) * 3600 + int(minutes) * 60 + int(seconds)) * scale + int(fraction)) / scale


def _milliseconds_are_unpadded(fractions: set[str], first_timing: str) -> bool:
    """FunClip writes 70 ms as ",70", where others would mean 700 ms by it."""
    lengths = set(map(len, fractions))
    if len(lengths) < 2 or max(lengths) != 3 or any(fraction.startswith("0") for fraction in fractions):
        return False
    return "," in first_timing or any(fraction.endswith("0") for fraction in fractions)


def _drop_next_identifier(body: list[str], numbered: bool, webvtt: bool) -> None:
    """Take off the number or name that belongs to the next caption."""
    if not body:
        return
    last = body[-1].strip()
    stands_apart = len(body) > 1 and not body[-2].strip()
    is_name = last and webvtt and stands_apart and (len(body) > 2 or not body[-2])  # YouTube opens with a space
    if is_name or (last.isdigit() and (numbered or stands_apart)):
        body.pop()
    elif not last and numbered and len(body) > 2 and body[-2].strip().isdigit() and not body[-3].strip():
        del body[-2:]  # a double-spaced file


def _spoken_lines(body: list[str], first_line: int, webvtt: bool, numbered: bool, file: SourceFile) -> list[str]:
    spoken: list[str] = []
    after_blank = skipping = False
    for number, line in enumerate(body, first_line):
        line = line.strip()
        if not line:
            after_blank, skipping = number > first_line or not body[0], False
            continue
        if webvtt and (_WEBVTT_BLOCK.match(line) if after_blank else line.startswith("WEBVTT")):
            skipping = True
        elif after_blank and numbered and spoken and line.isdigit():
            file.reject_line(number, f"caption {line[:20]} has no timing", file.source)
            skipping = not "".join(body[number - first_line + 1 : number - first_line + 4]).strip("0123456789:,. ")
        elif not skipping:
            spoken.append(line)
        after_blank = False
    return spoken
