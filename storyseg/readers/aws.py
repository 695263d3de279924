"""JSON from AWS Transcribe."""

from typing import Any

from storyseg.program import Utterance
from storyseg.readers.options import ReadOptions
from storyseg.readers.record import name_from
from storyseg.readers.times import in_time_order, parse_seconds
from storyseg.readers.words import group_words


def recognises(document: dict[str, Any]) -> bool:
    results = document.get("results")
    return isinstance(results, dict) and ("items" in results or "transcripts" in results)


def utterances(document: dict[str, Any], options: ReadOptions) -> list[Utterance]:
    results = document["results"]
    channels = (results.get("channel_labels") or {}).get("channels") or [results]
    # Older output names speakers apart from the words, by start time.
    speakers = {
        item.get("start_time"): item.get("speaker_label")
        for segment in (results.get("speaker_labels") or {}).get("segments", ())
        for item in segment.get("items", ())
    }
    found = [
        utterance
        for channel in channels
        for utterance in group_words(_words(channel.get("items") or [], speakers, channel.get("channel_label")))
    ]
    return in_time_order(found) or [Utterance(entry["transcript"].strip()) for entry in results["transcripts"]]


def _words(items: list[dict[str, Any]], speakers: dict[str, str], channel: str | None) -> list[Utterance]:
    words: list[Utterance] = []
    for item in items:
        text = item["alternatives"][0]["content"].strip()
        if item.get("type") == "punctuation" and words:
            words[-1].text += text
            continue
        speaker = name_from(item.get("speaker_label") or speakers.get(item.get("start_time", "")) or channel)
        words.append(
            Utterance(text, parse_seconds(item.get("start_time")), parse_seconds(item.get("end_time")), speaker)
        )
    return words
