"""The utterances in a recogniser's or a video site's JSON."""

import re
from itertools import pairwise
from typing import Any

from storyseg.errors import UnusableInputError
from storyseg.program import Utterance
from storyseg.readers import captions, timed_lists
from storyseg.readers.marks import tidy
from storyseg.readers.options import ReadOptions
from storyseg.readers.record import name_from
from storyseg.readers.timed_lists import CHANNEL, SPEAKER, WORD, TimedList, closed_up
from storyseg.readers.timeline import by_start, in_time_order
from storyseg.readers.times import Times, parse_times, scaled, seconds_per_unit
from storyseg.readers.words import CHINESE, CLOSING_MARKS, ends_after, group_words, join, with_punctuation

_ONE_WORD = re.compile(f"\\s?(?:[^\\s{CHINESE}]*|[{CHINESE}]{{1,2}}\\W?)\\s?")
_OPENS_WORD = re.compile(r"(?s)▁.*| .*\S")  # a space on both sides is only padding
_FUNASR_LISTS = ("sentenceinfo", "stampsents")
_UNTIMED_LISTS = ("segments", "transcription", "chunks", "sentences", "utterances", "transcripts", "results")


def utterances(document: Any, options: ReadOptions) -> list[Utterance]:
    found = timed_lists.find(document)
    whole = document.get("text", document.get("transcript")) if isinstance(document, dict) else None
    whole = whole if isinstance(whole, str) else ""
    if found is None or (found.name not in _UNTIMED_LISTS and 4 * found.letters < len(whole) - 20 * whole.count("<|")):
        return _untimed(document)
    texts = found.texts
    starts, ends = _times(found, options)
    speakers = _speakers(found, starts, document)
    if found.text_field == "segs":
        shown = map(captions.Caption, map(tidy, texts), starts, ends, strict=True)
        return captions.to_utterances([caption for caption in shown if caption.text])
    are_words = _are_words(found)
    spaced = are_words and ("spaced" in found.fields or any(map(_OPENS_WORD.fullmatch, texts[:100])))
    texts = _words(found, whole, spaced) if are_words else _sentences(found)
    own_channels = found.column(name) if (name := found.first_of(CHANNEL)) else found.channels
    channels = dict.fromkeys(map(str, own_channels) if name else own_channels)
    result = []
    for channel in channels:
        columns: list[Any] = [texts, starts, ends, speakers]
        if len(channels) > 1:
            rows = [index for index, each in enumerate(own_channels) if str(each) == str(channel)]
            columns[3] = [speaker or str(channel) for speaker in speakers]
            columns = [[column[index] for index in rows] for column in columns]
        result += (
            group_words(*columns, spaced=spaced)
            if are_words
            else in_time_order(list(map(Utterance, *columns, strict=True)))
        )
    if len(channels) > 1:  # a stereo recording has the same speech on both
        return by_start(list({(each.start, each.text): each for each in result}.values()))
    return result


def _untimed(document: Any) -> list[Utterance]:
    if isinstance(document, dict) and isinstance(document.get("results"), dict):
        document = document["results"]
    for entries in [document] if isinstance(document, list) else map(document.get, _UNTIMED_LISTS):
        if isinstance(entries, list) and entries and all(isinstance(entry, dict) for entry in entries):
            found = TimedList("", entries)
            if found.text_field in ("text", "predtext", "transcript", "sentence"):
                speakers = map(name_from, found.column(found.first_of(SPEAKER)))
                return [
                    Utterance(text, speaker=speaker) for text, speaker in zip(_sentences(found), speakers, strict=True)
                ]
    if isinstance(document, dict) and (isinstance(document.get("text"), str) or document.get("segments") == []):
        return [Utterance(closed_up(document.get("text") or "").strip())]
    raise UnusableInputError(
        "the JSON is neither a program record nor a list of timed words or sentences with their text"
    )


def _are_words(found: TimedList) -> bool:
    some = found.texts[:: len(found.texts) // 100 + 1]
    single = sum(_ONE_WORD.fullmatch(text) is not None for text in some)
    named = found.name in ("words", "items", "elements", "tokens", "results") and single > len(some) / 2
    return found.text_field in WORD or named or single >= max(5, 0.9 * len(some)) or found.name == "words"


def _sentences(found: TimedList) -> list[str]:
    texts = [text.strip() for text in found.texts]
    if found.text_field == "textseg":
        return [join(text.split()) + (mark or "") for text, mark in zip(texts, found.column("punc"), strict=True)]
    if found.name in _FUNASR_LISTS or found.name == "sentences":
        texts = list(map(closed_up, texts))
    return [join([tidy(text)]) if "\n" in text else text for text in texts]


def _words(found: TimedList, whole: str, spaced: bool) -> list[str]:
    """Tokens may be parts of words. One that starts a word then has a space before it."""
    if spaced:
        return [text.replace("▁", " ") for text in found.texts]
    words = list(map(str.strip, found.texts))
    if "punctuation" in found.fields:
        return [word + (mark or "").strip() for word, mark in zip(words, found.column("punctuation"), strict=True)]
    if CLOSING_MARKS.isdisjoint(words):
        return with_punctuation(words, whole)
    last = None
    for index, word in enumerate(words):
        if word in CLOSING_MARKS and last is not None:
            words[last], words[index] = words[last] + word, ""
        elif word:
            last = index
    return words


def _times(found: TimedList, options: ReadOptions) -> tuple[Times, Times]:
    assert found.time_fields is not None
    start_name, end_name, length_name, seconds = found.time_fields
    written, written_ends = found.column(start_name), found.column(end_name)
    if any(isinstance(pair, list) for pair in written[:5]):
        written, written_ends = ([pair[side] if pair else None for pair in written] for side in (0, 1))
    both = parse_times(written + written_ends)
    starts, ends = both[: len(written)], both[len(written) :]
    if end_name not in found.fields and (length := found.first_of((length_name, "dur"))):
        ends = [end and round(end, 6) for end in ends_after(starts, parse_times(found.column(length)))]
    first = next((each for each, start in zip(written, starts, strict=True) if start is not None), None)
    _start_with_first_words(found, starts)
    if isinstance(first, str) and not first.replace(".", "").isdigit():
        seconds = 1  # a clock time
    elif "offsets" in found.fields:
        seconds = 0.001
    elif start_name == "offset" and (
        found.first_of(("nbest", "displaytext")) or max(filter(None, ends), default=0) > 2e8
    ):
        seconds = 1e-7
    elif seconds is None:
        is_funasr = found.name in _FUNASR_LISTS or "spaced" in found.fields
        seconds = seconds_per_unit(found.texts, starts, ends, None if is_funasr else options.time_unit)
    return scaled(starts, seconds), scaled(ends, seconds)


def _start_with_first_words(found: TimedList, starts: Times) -> None:
    """FunASR has given a sentence the start of its last character, and Whisper that of the silence before it."""
    assert found.time_fields is not None
    name = found.first_of(("words", "timestamp", "tslist"))
    if name is None or name == found.time_fields[0]:
        return
    key = found.fields[found.time_fields[0]][1]
    firsts = [words[0] if isinstance(words, list) and words else None for words in found.column(name)]
    written = [
        first.get(key) if isinstance(first, dict) else first[0] if isinstance(first, list) and first else None
        for first in firsts
    ]
    times = parse_times(written, lambda *_: None)
    known = [(time, start) for time, start in zip(times, starts, strict=True) if time is not None and start is not None]
    # Some producers count a word's time from its sentence's start, or in another unit.
    rises = sum(first[0] < second[0] for first, second in pairwise(known)) >= 0.9 * (len(known) - 1)
    if known and rises and (len(known) == 1 or known[-1][1] / 3 <= known[-1][0] <= 3 * known[-1][1]):
        for index, time in enumerate(times):
            ceiling = starts[index + 1] if index + 1 < len(starts) else None
            floor = starts[index - 1] if index else 0
            if time is not None and (floor or 0) <= time <= (time if ceiling is None else ceiling):
                starts[index] = time


def _speakers(found: TimedList, starts: Times, document: Any) -> list[str | None]:
    written = found.column(name) if (name := found.first_of(SPEAKER)) else found.speakers
    if written[0] is None and (by_start := _speakers_by_start(document)):
        written = [by_start.get(start) for start in starts]
    if any(isinstance(speaker, dict | list) for speaker in written[:5]):
        written = [
            speaker.get("name") or speaker.get("id") if isinstance(speaker, dict) else None for speaker in written
        ]
    names = {speaker: name_from(speaker) for speaker in set(written)}
    return list(map(names.get, written)) if any(names.values()) else [None] * len(written)


def _speakers_by_start(document: Any) -> dict[float | None, Any]:
    """AWS Transcribe and IBM Watson list who spoke apart from what was said."""
    match document:
        case {"results": {"speaker_labels": {"segments": list(turns)}}}:
            return {
                float(word["start_time"]): word.get("speaker_label") for turn in turns for word in turn.get("items", ())
            }
        case {"speaker_labels": [dict(), *_] as words}:
            return {word.get("from"): word.get("speaker") for word in words}
    return {}
