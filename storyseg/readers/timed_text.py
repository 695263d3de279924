"""Plain text, with or without times: Otter, Teams, Rev, Premiere, Internet Archive, CCExtractor, LRC, SBV and the like.

A time or a range opens a line or stands on its own, with the speaker before or after it.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

import msgspec

from storyseg.errors import UnusableInputError
from storyseg.program import Program, Utterance
from storyseg.readers import limits, speakers
from storyseg.readers.captions import Caption, to_utterances
from storyseg.readers.source_file import SourceFile
from storyseg.readers.times import parse_times, scaled, seconds_per_unit

_CLOCK = (
    r"\d{1,3}[:;]\d\d?[:;][0-5]?\d(?:[:;]\d{2,3}(?!\d|,\d{3})|[.,]\d{1,6}(?![\d:]))?"
    r"|\d{1,3}:(?:[0-5]\d|\d(?=\.))(?:[.,]\d{1,6}(?![\d:]))?"
)
_IN_WORDS = r"(?:\d{1,3} (?:hours?|minutes?|seconds?)(?:,? (?=\d))?){1,3}"
_TIME = rf"{_CLOCK}|\d{{1,6}}(?:\.\d{{1,6}})?s\b|(?:\d{{1,2}}h ?)?\d{{1,3}}m ?\d\d?s\b|(?=.{{1,30}}$){_IN_WORDS}$"
_UNTIL = r"\s{0,8}(?:[-=–—]{0,3}>|→|[-–—~～,|]|to|至|\] ?-? ?\[|\s)\s{0,8}"
_STAMP = re.compile(
    r"(?P<before>.{0,50}?)(?P<open>[\[(（【<{#])? ?(?P<date>\d{4}-\d\d-\d\d[ T])?(?<![\d:.])"
    rf"(?P<start>{_TIME})(?:{_UNTIL}(?P<end>{_TIME}))?"
    rf"(?:{_IN_WORDS}|(?:[,-]\d)? ?[\])）】>}}#]|(?![\d%]| ?[AaPp]\.?[Mm]\b))(?P<after>.*)"
)
# Bare seconds or milliseconds: two of them, or one with decimals in brackets or before a tab.
_NUMBER = r"\d{1,9}(?:\.\d{1,17})?"
_NUMBERS = re.compile(
    r"(?P<before>(?:[^\[(]{1,50}(?=[\[(]))?)(?P<open>[\[(])? ?(?P<date>)(?P<alone>(?=\d+\.\d+[\]\t]))?"
    rf"(?P<start>{_NUMBER})(?:{_UNTIL}(?P<end>{_NUMBER})|(?(alone)|(?!)))(?: ?[\])]|(?=[\s,|]|:\D|$))(?P<after>.*)"
)
_MAY_BE_TIMED = re.compile(r"\d(?:[:;]\d|s\b| second)")
_INSIDE_A_LINE = re.compile(rf"(?<=\S)\s{{0,8}}(?=[\[(#](?:{_CLOCK})(?:{_UNTIL}(?:{_CLOCK})|-\d)?[\])#])")
_HEADER_FIELD = re.compile(
    r"(?:total |audio )?(?:duration|length|time|date|recorded|start|end)|时长|时间", re.IGNORECASE
)
_SEPARATORS = " \t:：|,-–—"
_CHANNEL_AND_MODE = re.compile(r"^(?:(?:CC[1-4]|CC\?|\d{3})\|)?(?:(?:POP|RU[234]|PAI|TXT|TLT|\?\?\?)\|)?")
_BRACKETED_NAME = re.compile(r"\[([^\]]{1,50})\]:?\s*(.*)")
_AFTER_A_NAME = re.compile(r"[\t|：]|: ")
_TENTHS = re.compile(r"\[\d+\]\[\d+\]")  # MPL2
_TIME_OF_DAY = 3 * 3600  # meeting software writes those, and no transcript opens so late
_NOTICE = re.compile(
    r"Transcribed by \S+|.{0,60} (?:started|stopped) transcription"
    r"|\[[a-z#]{1,8}:[^\]]*\]|\$\w+\s*=.*|<(?:begin|end) subtitles>"
)
_SENTENCE = re.compile(r".*[.?!。？！][\"”’]?|>>.*")


class _Stamp(msgspec.Struct, gc=False):
    start: str
    end: str | None
    speaker: str | None
    text: str
    layout: str  # "sure" if speech could not look like this
    on_the_wall_clock: bool


def read(text: str, file: SourceFile) -> Iterator[Program]:
    limits.enforce(len(text), limits.TEXT_CHARACTERS, "characters in a text file")
    numbered = [(number, stripped) for number, line in enumerate(text.split("\n"), 1) if (stripped := line.strip())]
    limits.enforce(len(numbered), 2 * limits.UTTERANCES, "lines in a text file")
    may_be_timed = _MAY_BE_TIMED.search(text) or any(_NUMBERS.match(line) for _, line in numbered[:10])
    if may_be_timed and (captions := _captions(numbered, file)):
        yield file.program(to_utterances(captions))
    elif file.extension in ("txt", "text", "md", "markdown", "docx") or not any(map(str.isalpha, file.extension)):
        yield file.program([Utterance(line) for _, line in numbered])  # a name such as "2024.01.05" has no extension
    elif file.extension in ("srt", "vtt", "webvtt", "sbv", "lrc"):
        raise UnusableInputError("no caption found: expected lines such as 00:00:01,000 --> 00:00:04,000")
    else:
        raise UnusableInputError(f"not a known transcript format: the .{file.extension} file has no times")


def _stamp(line: str) -> _Stamp | None:
    if not (match := _NUMBERS.match(line) or (_MAY_BE_TIMED.search(line, 0, 80) and _STAMP.match(line))):
        return None
    before, bracket, date, start, end, after = match.group("before", "open", "date", "start", "end", "after")
    speaker = before.strip(_SEPARATORS + "[]【】") if before else None
    if speaker and speaker.rstrip(".)").isdigit():  # the caption's number
        speaker = before = None
    text = (
        after.strip()
        if bracket and not speaker and after[:1] == " " and after[1:2] != "-"
        else after.lstrip(_SEPARATORS)
    )
    if speaker and not (
        speakers.is_name(speaker) or (not text and len(speaker) < 30 and before.endswith(("  ", "\t")))
    ):
        return None
    if speaker and _HEADER_FIELD.fullmatch(speaker):
        return None
    if "|" in after[:12]:
        text = _CHANNEL_AND_MODE.sub("", text).strip()
    if match.re is _NUMBERS:
        layout = "numbers"
    elif not speaker:
        layout = "sure" if bracket or end or not text or start.count(":") > 1 else "opening"
    elif bracket or speakers.is_label(speaker) or before.endswith(("  ", "\t", "] ", "| ")) or before[0] in "[【":
        layout = "sure"
    else:
        layout = "between" if text else "closing"
    return _Stamp(start, end, speaker or None, text, layout, bool(date))


def _find_stamps(lines: list[str]) -> dict[int, _Stamp]:
    """Speech holds times of day too, so a layout that it could have counts only if it is the file's own."""
    stamps = {index: stamp for index, line in enumerate(lines) if (stamp := _stamp(line))}
    if not stamps:
        return {}
    layout, count = Counter(stamp.layout for stamp in stamps.values()).most_common(1)[0]
    usual = next(stamp for stamp in stamps.values() if stamp.layout == layout)
    stamps = {
        index: stamp
        for index, stamp in stamps.items()
        if stamp.layout in (layout, "sure")
        or (stamp.speaker and usual.speaker and bool(stamp.text) == bool(usual.text))
    }
    first = min(stamps)
    if layout == "sure" and first == 0:
        return stamps
    starts = [start or 0 for start in parse_times([stamp.start for stamp in stamps.values()], lambda *_: None)]
    rises = sum(earlier <= later for earlier, later in pairwise(starts)) >= 0.7 * (len(starts) - 1)
    if layout == "sure":
        timed = count > 1 and (3 * count > len(lines) or (rises and (first < 30 or count > 4)))
    elif layout == "numbers" or layout == "between":
        timed = count > 1 and rises and count >= 0.45 * len(lines)
    else:
        timed = count > 1 and rises and first < 30 and (starts[0] < 180 or 3 * count > len(lines))
    return stamps if timed else {}


def _split_at_stamps(line: str) -> list[str]:
    """Editors put a time into a paragraph every minute or so."""
    pieces = _INSIDE_A_LINE.split(line) if line.count("[", 1) or "(" in line or "#" in line else [line]
    if len(pieces) > 1:
        alone, together = _stamp(pieces[0]), _stamp(f"{pieces[0]} {pieces[1]}")
        if together and (alone is None or together.end != alone.end):  # a name and its time, or the ends of a range
            pieces[:2] = [f"{pieces[0]} {pieces[1]}"]
    return pieces


def _captions(numbered: list[tuple[int, str]], file: SourceFile) -> list[Caption]:
    numbered = [(n, line.replace("\xa0", " ")) for n, line in numbered]  # as copied from a web page
    numbered = [(n, piece) for n, line in numbered if not _NOTICE.fullmatch(line) for piece in _split_at_stamps(line)]
    lines = [line for _, line in numbered]
    if not (found := _find_stamps(lines)):
        return []
    places, stamps = list(found), list(found.values())
    # What lies before the first time, and then after each.
    blocks = [lines[first + 1 : last] for first, last in pairwise([-1, *places, len(lines)])]
    names = _names(stamps, blocks)
    written = [stamp.start for stamp in stamps] + [stamp.end for stamp in stamps]
    times = parse_times(written, lambda *_: None)
    if _TENTHS.match(lines[places[0]]):
        times = scaled(times, 0.1)
    elif stamps[0].layout == "numbers":
        texts = [" ".join([stamp.text, *block]) for stamp, block in zip(stamps, blocks[1:], strict=True)]
        times = scaled(times, seconds_per_unit(texts, times, times[len(stamps) :], file.options.time_unit))
    elif stamps[0].on_the_wall_clock or (names[0] and (times[0] or 0) > _TIME_OF_DAY):
        times = [time and round((time - (times[0] or 0)) % 86_400, 3) for time in times]
    # A title, a date or a list of speakers is not speech.
    late = (times[0] or 0) > 20 and sum(map(len, blocks[0])) > 200
    captions = [Caption(line) for line in blocks[0] if late or _SENTENCE.fullmatch(line)]
    speaker = None
    for index, (stamp, block) in enumerate(zip(stamps, blocks[1:], strict=True)):
        start, end, speaker = times[index], times[len(stamps) + index], names[index] or speaker
        texts = [stamp.text, *block] if stamp.text else block
        line = numbered[places[index]][0]
        closes_speech = not stamp.text and (not block or (places[index] and numbered[places[index] - 1][0] == line))
        if closes_speech and captions and captions[-1].end is None and not names[index]:
            captions[-1].end = start
        if not texts:
            continue
        if end is not None:
            captions.append(Caption("\n".join(texts), start, end, speaker, line))
        else:
            captions.append(Caption(texts[0], start, None, speaker, line))
            captions += [Caption(text, speaker=speaker) for text in texts[1:]]
    return captions


def _names(stamps: list[_Stamp], blocks: list[list[str]]) -> list[str | None]:
    """Each stamp's speaker, taken out of the text around it along with the captions' numbers."""
    above = [block[-1].rstrip(":：") if block else "" for block in blocks[:-1]]
    names = [stamp.speaker for stamp in stamps]
    if len(above) > 1 and all(map(str.isdigit, above)):
        for block in blocks[:-1]:
            block.pop()
    elif not any(names) and (people := speakers.speakers_among(above)):
        return [
            block.pop().rstrip(":：") if name in people else None for name, block in zip(above, blocks, strict=False)
        ]
    # The name may be the rest of the line, the next line, or a cell between the time and the speech.
    parts = []
    for stamp, block in zip(stamps, blocks[1:], strict=True):
        if bracketed := _BRACKETED_NAME.fullmatch(stamp.text):
            parts.append((bracketed[1] if bracketed[2] else "", bracketed[2]))
        elif len(cells := _AFTER_A_NAME.split(stamp.text, maxsplit=1)) == 2:
            parts.append((cells[0].strip(_SEPARATORS), cells[1].strip(" \t")))
        elif stamp.text:
            parts.append((stamp.text.rstrip(":：") if block else "", ""))
        else:
            parts.append((block[0].rstrip(":：") if len(block) > 1 else "", ""))
    if not any(names) and (people := speakers.speakers_among([name for name, _ in parts])):
        for index, (name, speech) in enumerate(parts):
            if name in people:
                if not stamps[index].text:
                    del blocks[index + 1][0]
                names[index], stamps[index].text = name, speech
    return names
