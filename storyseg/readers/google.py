"""JSON from Google Speech-to-Text, versions 1 and 2, from the REST API or a client library."""

import re
from functools import cache
from typing import Any

from storyseg.errors import UnusableInputError
from storyseg.program import Utterance
from storyseg.readers.options import ReadOptions
from storyseg.readers.record import name_from
from storyseg.readers.times import in_time_order, parse_seconds
from storyseg.readers.words import group_words, join

_NOT_LETTERS = re.compile(r"\W+")
_PUNCTUATION = re.compile(r"[^\w\s]*")


def recognises(document: dict[str, Any]) -> bool:
    return isinstance(document.get("response"), dict) or isinstance(document.get("results"), list | dict)


def utterances(document: dict[str, Any], options: ReadOptions) -> list[Utterance]:
    channels: dict[object, list[dict[str, Any]]] = {}
    for result in _results(document):
        if result.get("alternatives") and _field(result, "isFinal") is not False:
            channels.setdefault(_field(result, "channelTag") or None, []).append(result)
    if None in channels and len(channels) == 2:  # the diarised summary has no channel tag
        untagged = channels.pop(None)
        next(iter(channels.values())).extend(untagged)
    found = [utterance for results in channels.values() for utterance in _channel(results)]
    return in_time_order(found)


def _results(document: dict[str, Any]) -> list[dict[str, Any]]:
    """Unwrap a long-running operation, and version 2's batch of files."""
    results = document.get("response", document)["results"]
    if isinstance(results, list):
        return results
    if len(results) != 1:
        raise UnusableInputError("a batch result for several recordings: have Google write a file for each")
    (result,) = results.values()
    return list((_field(result, "inlineResult") or result)["transcript"]["results"])


def _channel(results: list[dict[str, Any]]) -> list[Utterance]:
    parts: list[tuple[str, list[Utterance], float | None]] = []  # transcript, words, end
    for result in results:
        best = result["alternatives"][0]
        transcript = (best.get("transcript") or "").strip()
        words = [_word(word) for word in best.get("words") or () if word.get("word", "").strip()]
        end = _seconds(_field(result, "resultEndTime", "resultEndOffset"))
        if parts and _repeats(words, transcript, parts):
            earlier = join(text for text, _, _ in parts)
            whole = transcript if transcript.startswith(parts[0][0][:30]) else join([earlier, transcript])
            parts = [(whole, words, end)]
        else:
            parts.append((transcript, words, end))
    found = []
    for transcript, words, end in parts:
        if words and _letters(*(word.text for word in words)) >= 0.9 * _letters(transcript):
            grouped = group_words(_with_punctuation(words, transcript))
            grouped[-1].end = end if grouped[-1].end is None else grouped[-1].end
            found += grouped
        elif transcript:
            found.append(Utterance(transcript, words[0].start if words else None, end))
    return found


def _repeats(words: list[Utterance], transcript: str, before: list[tuple[str, list[Utterance], float | None]]) -> bool:
    """With diarisation, a result lists every word from the start of the recording again, to give it a speaker."""
    if not words:
        return False
    opening = next((earlier[0] for _, earlier, _ in before[:100] if earlier), None)
    if opening is not None and opening.end and words[0].end:
        return (words[0].text, words[0].end) == (opening.text, opening.end)
    extra_letters = _letters(*(word.text for word in words)) - _letters(transcript)
    if words[0].speaker is None or extra_letters <= 0:
        return False
    return extra_letters >= 0.9 * _letters(*(earlier for earlier, _, _ in before)) > 0


def _letters(*texts: str) -> int:
    return len(_NOT_LETTERS.sub("", "".join(texts)))


def _with_punctuation(words: list[Utterance], transcript: str) -> list[Utterance]:
    """In Chinese the punctuation may be in the transcript alone."""
    position = 0
    for word in words:
        start = transcript.find(word.text, position, position + len(word.text) + 20)
        if start >= 0:
            marks = _PUNCTUATION.match(transcript, start + len(word.text))
            position = marks.end() if marks else start
            word.text = transcript[start:position]
    return words


def _word(word: dict[str, Any]) -> Utterance:
    start, end = _seconds(_field(word, "startTime", "startOffset")), _seconds(_field(word, "endTime", "endOffset"))
    speaker = name_from(_field(word, "speakerLabel") or _field(word, "speakerTag") or None)
    # A time of zero is left out.
    return Utterance(word["word"].strip(), 0.0 if start is None and end is not None else start, end, speaker)


def _seconds(duration: object) -> float | None:
    if isinstance(duration, dict):
        return round(float(duration.get("seconds", 0)) + float(duration.get("nanos", 0)) / 1e9, 6)
    return parse_seconds(duration)


def _field(message: dict[str, Any], *names: str) -> Any:
    """Client libraries write in snake case what the API writes in camel case."""
    for name in names:
        for spelling in (name, _snake_case(name)):
            if spelling in message:
                return message[spelling]
    return None


@cache
def _snake_case(name: str) -> str:
    return re.sub("([A-Z])", r"_\1", name).lower()
