"""JSON from Google Speech-to-Text, versions 1 and 2, whose results may leave out their start or repeat each other."""

import re
from typing import Any

import msgspec

from storyseg.errors import UnusableInputError
from storyseg.program import Utterance
from storyseg.readers.timed_lists import Entry, TimedList
from storyseg.readers.timeline import by_start
from storyseg.readers.times import Times, parse_seconds, parse_times
from storyseg.readers.words import group_words, join, with_punctuation

_NOT_LETTERS = re.compile(r"\W+")


class _Result(msgspec.Struct):
    transcript: str
    end: float | None
    words: list[str]
    starts: Times
    ends: Times
    speakers: list[str | None]


def find_results(document: Any) -> list[Entry]:
    """Unwrap a long-running operation, and version 2's batch of files. Empty if Google did not write this."""
    match document:
        case {"response": {"results": _} as inner} | {"inlineResult": inner} | {"inline_result": inner}:
            return find_results(inner)
        case {"transcript": {"results": inner}} | {"results": list(inner)}:
            return find_results(inner)
        case {"results": dict(files)} if files and all(isinstance(f, dict) and find_results(f) for f in files.values()):
            if len(files) > 1:
                raise UnusableInputError("a batch result for several recordings: have Google write a file for each")
            return find_results(*files.values())
        case {"alternatives": _}:
            return find_results([document])
        case [dict(), *_]:
            best: Entry = next(
                (result["alternatives"][0] for result in document[:50] if any(result.get("alternatives") or ())), {}
            )
            words = best.get("words") or [{}]
            if ("transcript" in best or "words" in best) and "timestamps" not in best and "start" not in words[0]:
                return document
    return []


def utterances(entries: list[Entry]) -> list[Utterance]:
    listed = TimedList("results", entries)
    transcripts, word_lists = listed.column("transcript"), [words or [] for words in listed.column("words")]
    words = TimedList("words", [word for words in word_lists for word in words])
    texts = list(map(str.strip, words.texts))
    ends = _times(words, "endtime", "endoffset")
    # A time of zero is left out.
    starts = [
        0.0 if start is None and end is not None else start
        for start, end in zip(_times(words, "starttime", "startoffset"), ends, strict=True)
    ]
    speakers = [
        str(speaker) if speaker else None for speaker in words.column(words.first_of(("speakerlabel", "speakertag")))
    ]
    channels: dict[object, list[_Result]] = {}
    last = 0
    for transcript, own, end, channel, is_final in zip(
        transcripts,
        word_lists,
        _times(listed, "resultendtime", "resultendoffset"),
        listed.column("channeltag"),
        listed.column("isfinal"),
        strict=True,
    ):
        part, last = slice(last, last + len(own)), last + len(own)
        if (transcript or own) and is_final is not False:
            result = _Result((transcript or "").strip(), end, texts[part], starts[part], ends[part], speakers[part])
            channels.setdefault(channel or None, []).append(result)
    if None in channels and len(channels) == 2:  # the diarised summary has no channel tag
        untagged = channels.pop(None)
        next(iter(channels.values())).extend(untagged)
    return by_start([utterance for results in channels.values() for utterance in _channel(results)])


def _channel(results: list[_Result]) -> list[Utterance]:
    kept: list[_Result] = []
    for result in results:
        if kept and result.words and _repeats(result, kept):
            if not result.transcript.startswith(kept[0].transcript[:30]):
                result.transcript = join([*(earlier.transcript for earlier in kept), result.transcript])
            kept = []
        kept.append(result)
    # A result whose words are missing counts as one long word.
    words: list[str] = []
    starts, ends, speakers, breaks = [], [], [], []
    for result in kept:
        breaks.append(len(words))
        spoken = "".join(result.words)
        if spoken and spoken == result.transcript.replace(" ", ""):
            words += result.words
        elif spoken and _letters(spoken) >= 0.9 * _letters(result.transcript):
            words += with_punctuation(result.words, result.transcript)
        else:
            words.append(result.transcript)
            result.starts, result.speakers = result.starts[:1] or [None], [None]
            result.ends = [result.end or next(reversed(result.ends), None)]
        starts += result.starts
        ends += result.ends
        speakers += result.speakers
        if ends[-1] is None:
            ends[-1] = result.end
    return group_words(words, starts, ends, speakers, breaks=breaks)


def _repeats(result: _Result, before: list[_Result]) -> bool:
    """With diarisation, a result lists every word from the start of the recording again, to give it a speaker."""
    opening = before[0] if before[0].words else next((earlier for earlier in before[:100] if earlier.words), None)
    if opening is not None and opening.ends[0] and result.ends[0]:
        return (result.words[0], result.ends[0]) == (opening.words[0], opening.ends[0])
    extra_letters = _letters(*result.words) - _letters(result.transcript)
    if result.speakers[0] is None or extra_letters <= 0:
        return False
    return extra_letters >= 0.9 * _letters(*(earlier.transcript for earlier in before)) > 0


def _letters(*texts: str) -> int:
    return len(_NOT_LETTERS.sub("", "".join(texts)))


def _times(listed: TimedList, *names: str) -> Times:
    written = listed.column(listed.first_of(names))
    try:
        return parse_times([time and time.removesuffix("s") for time in written])
    except AttributeError:  # as a client library holds them
        return [
            (int(time.get("seconds", 0)) * 10**9 + int(time.get("nanos", 0))) / 10**9
            if isinstance(time, dict)
            else parse_seconds(time)
            for time in written
        ]
