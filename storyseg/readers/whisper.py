"""JSON from Whisper and its kin: WhisperX, whisper-timestamped, faster-whisper, whisper.cpp and Transformers."""

import re
from typing import Any

from storyseg.program import Utterance
from storyseg.readers.options import ReadOptions
from storyseg.readers.record import name_from
from storyseg.readers.times import in_time_order, parse_seconds, to_seconds
from storyseg.readers.words import CHINESE, group_words, join

_LISTS = ("segments", "transcription", "chunks", "word_segments", "words")
_WHOLE_TRANSCRIPT = (*_LISTS[:-1], "key", "sentence_info", "stamp_sents", "sentences", "utterances", "program_id")
_CONTROL_TOKEN = re.compile(r"<\|[\w.]{1,20}\|>|\[_[A-Z]+_\d*\]")
_ONE_WORD = re.compile(f"[^\\s{CHINESE}]*|[{CHINESE}]{{1,2}}\\W?")


def recognises(document: dict[str, Any]) -> bool:
    return any(isinstance(document.get(name), list) for name in _LISTS) or isinstance(document.get("text"), str)


def is_segment(value: object) -> bool:
    """Whether an item of a bare list is a piece of one transcript, not a transcript of its own."""
    if not isinstance(value, dict) or any(name in value for name in _WHOLE_TRANSCRIPT):
        return False
    if "start" not in value and str(value.get("timestamp")).startswith("[["):
        return False  # FunASR's, a stamp a character
    return "text" in value or "word" in value


def utterances(document: dict[str, Any], options: ReadOptions) -> list[Utterance]:
    entries: list[Any] = next(
        (document[name] for name in _LISTS if isinstance(document.get(name), list) and document[name]), []
    )
    if not entries:
        return [Utterance(without_control_tokens(document.get("text") or ""))]
    found = [_utterance(entry) for entry in entries]
    # Some tools copy this layout but count in milliseconds.
    to_seconds(found, "ms" if "offsets" in entries[0] else options.time_unit)
    single_words = sum(_ONE_WORD.fullmatch(utterance.text) is not None for utterance in found)
    if "word" not in entries[0] and single_words < max(5, 0.9 * len(found)):
        return in_time_order(found)
    # Whisper's tokens may be parts of words. One that starts a word has a space before it.
    written = [entry.get("word") or entry.get("text") or "" for entry in entries]
    spaced = any(text.startswith(" ") for text in written)
    for word, text in zip(found, written, strict=True):
        word.text = f" {word.text}" if text.startswith(" ") else word.text
    return group_words(in_time_order(found), spaced=spaced)


def without_control_tokens(text: str) -> str:
    return _CONTROL_TOKEN.sub("", text).strip()


def _utterance(entry: dict[str, Any]) -> Utterance:
    if "offsets" in entry:
        start, end = entry["offsets"]["from"], entry["offsets"]["to"]
    elif "timestamps" in entry:
        start, end = entry["timestamps"]["from"], entry["timestamps"]["to"]
    elif "start" not in entry and isinstance(entry.get("timestamp"), list):
        start, end = entry["timestamp"]
    else:
        start, end = entry.get("start", entry.get("start_time")), entry.get("end", entry.get("end_time"))
    start, end = parse_seconds(start), parse_seconds(end)
    if end is None and start is not None and (length := parse_seconds(entry.get("duration"))) is not None:
        end = round(start + length, 6)
    speaker = name_from(entry.get("speaker", entry.get("spk")))
    if "text" in entry or "words" not in entry:
        return Utterance(
            without_control_tokens(entry["word" if "word" in entry else "text"] or ""), start, end, speaker
        )
    return Utterance(join(_utterance(word).text for word in entry["words"]), start, end, speaker)
