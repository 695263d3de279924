"""JSON from FunASR's Python API and its server. Times are milliseconds."""

import re
from typing import Any

import msgspec

from storyseg.program import Utterance
from storyseg.readers.options import ReadOptions
from storyseg.readers.record import name_from
from storyseg.readers.times import in_time_order, parse_seconds, to_seconds
from storyseg.readers.whisper import without_control_tokens
from storyseg.readers.words import CHINESE, group_words, join

_SENTENCE_LISTS = ("sentence_info", "stamp_sents", "sentences")
_TOKEN = re.compile(f"\\W*(?:(?=\\w)[{CHINESE}]|(?:[^\\W{CHINESE}]|')+)\\W*")
_SPACED_CHARACTERS = re.compile(f"[{CHINESE}] [{CHINESE}] [{CHINESE}]")


def recognises(document: dict[str, Any]) -> bool:
    whole_text = "text" in document and ("timestamp" in document or "key" in document)
    return "segments" not in document and (whole_text or any(name in document for name in _SENTENCE_LISTS))


def utterances(document: dict[str, Any], options: ReadOptions) -> list[Utterance]:
    if sentences := next((document[name] for name in _SENTENCE_LISTS if document.get(name)), None):
        unit = options.time_unit if sentences is document.get("sentences") else "ms"  # other tools use that name too
        return in_time_order(to_seconds([_sentence(sentence) for sentence in sentences], unit))
    text = _text(document["text"])
    stamps = document.get("timestamp")
    stamps = msgspec.json.decode(stamps) if stamps and isinstance(stamps, str) else stamps  # as the server writes them
    tokens = _TOKEN.findall(text) if stamps and any(map(str.isalnum, text)) else []
    if not stamps or not tokens:
        return [Utterance(text)]
    # There is a stamp for each character or English word, unless numbers were rewritten in digits afterwards.
    words = []
    for index, token in enumerate(tokens):
        first, last = index * len(stamps) // len(tokens), ((index + 1) * len(stamps) - 1) // len(tokens)
        words.append(Utterance(token, parse_seconds(stamps[first][-2]), parse_seconds(stamps[last][-1])))
    return group_words(to_seconds(words, "ms"), spaced=True)


def _sentence(sentence: dict[str, Any]) -> Utterance:
    if "text_seg" in sentence and "text" not in sentence:
        text = join(sentence["text_seg"].split()) + sentence.get("punc", "")
    else:
        text = _text(sentence["sentence" if "sentence" in sentence else "text"])
    start, end = (parse_seconds(sentence.get(name, sentence.get(f"{name}_time"))) for name in ("start", "end"))
    start, end = (None if time == -1 else time for time in (start, end))  # the server's mark for no time
    return Utterance(text, start, end, name_from(sentence.get("spk", sentence.get("speaker"))))


def _text(written: str) -> str:
    """Without a punctuation model, FunASR puts a space after every character."""
    text = without_control_tokens(written)
    return join(text.split()) if _SPACED_CHARACTERS.search(text) else text
