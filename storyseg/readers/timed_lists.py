"""Finding the list of timed words or sentences in a recogniser's JSON, wherever it lies and whatever it calls things.

To add a producer, add its names to the tables below. They are in lower case without separators, the best first.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from operator import itemgetter
from typing import Any

import msgspec

from storyseg.readers.words import CHINESE, join

type Entry = dict[str, Any]

WORD = ("punctuatedword", "punct", "word", "token", "char")  # Deepgram, BBC Kaldi, most others, Fun-ASR, NeMo
TEXT = (
    *WORD[:3], "text", "predtext", "transcript", "sentence", "utterance", "caption", "content", "value",
    "display", "displaytext", "lexical",  # Azure
    "finalsentence", "voicetextstr",  # Tencent
    "onebest", "rt",  # iFlytek
    "res",  # Baidu
    "textseg",  # FunASR's server
    "segs",  # YouTube
    "segment", "body", "line", *WORD[3:],
)  # fmt: skip
# The names of a start, of an end and of a length, and the seconds in their unit where the name tells.
TIMES: tuple[tuple[str, str, str, float | None], ...] = (
    ("start", "end", "duration", None),
    ("starttime", "endtime", "duration", None),
    ("begintime", "endtime", "duration", None),  # Alibaba, Baidu
    ("begin", "end", "duration", None),
    ("from", "to", "duration", None),  # Bilibili, whisper.cpp
    ("ts", "endts", "", None),  # Rev
    ("startms", "endms", "durationms", 0.001),  # Tencent, Soniox
    ("starttimems", "endtimems", "durationms", 0.001),
    ("tstartms", "", "ddurationms", 0.001),  # YouTube
    ("bg", "ed", "", 0.001),  # iFlytek
    ("offsetinticks", "", "durationinticks", 1e-7),  # Azure
    ("offsetmilliseconds", "", "durationmilliseconds", 0.001),
    ("offset", "", "duration", None),  # NeMo; in Azure's SDK, ticks
    ("startseconds", "endseconds", "durationseconds", 1),
    ("startsec", "endsec", "durationsec", 1),
    ("startoffset", "endoffset", "duration", None),
    ("t0", "t1", "", 0.01),  # whisper.cpp's bindings
    ("timestamp", "", "duration", None),  # a pair in Transformers
    ("time", "", "duration", None),
)
SPEAKER = ("speaker", "speakerlabel", "speakername", "speakerid", "spk", "rl")
CHANNEL = ("channellabel", "channelid", "channel")
# Parts of an entry that hold more of its fields: lists whose first item is the best, and objects.
_CHOICES = ("alternatives", "nbest", "instances")
_PARTS = ("offsets", "timestamps", "timestamp", "time", "json1best", "cn", "st", "attrs", "additions", "result")
_NOT_THE_SPEECH = re.compile(r"translat.*|partial.*|.*entities|ocr|comments|speakerlabels|phones|phonemes")
_TURNS = ("utterances", "paragraphs", "monologues", "speakers")  # these may last minutes, so their words are better
_PREFERRED = ("segments", "transcription", "chunks", "sentenceinfo", "stampsents", "sentences", "items")
_TOKEN = re.compile(f"\\W*(?:(?=\\w)[{CHINESE}]|(?:[^\\W{CHINESE}]|')+)\\W*")
_SPACED_CHARACTERS = re.compile(f"[{CHINESE}] [{CHINESE}] [{CHINESE}]")
_DEPTH = 12


@lru_cache(maxsize=1024)
def plain(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")


@dataclass
class TimedList:
    """The entries of every list at one path in a document, and what each inherits from the objects around it."""

    name: str
    entries: list[Entry] = field(default_factory=list)
    speakers: list[Any] = field(default_factory=list)
    channels: list[Any] = field(default_factory=list)

    @cached_property
    def fields(self) -> dict[str, tuple[list[Entry], str]]:
        """For each field, the objects that hold it and its spelling there."""
        found: dict[str, tuple[list[Entry], str]] = {}
        layers = [self.entries]
        for layer in layers:
            keys = {
                key: None
                for entry in layer[:8] + layer[:: len(layer) // 8 + 1]
                for key, value in entry.items()
                if value is not None
            }
            for key in sorted(keys, key=lambda key: key != "offsets"):
                found.setdefault(plain(key), (layer, key))
                if len(layers) < _DEPTH and (plain(key) in _CHOICES or plain(key) in _PARTS):
                    layers.append(_inner([entry.get(key) for entry in layer], plain(key) in _CHOICES))
        return found

    def column(self, name: str | None) -> list[Any]:
        if name not in self.fields:
            return [None] * len(self.entries)
        layer, key = self.fields[name]
        try:
            return list(map(itemgetter(key), layer))
        except KeyError:
            return [entry.get(key) for entry in layer]

    def first_of(self, names: tuple[str, ...]) -> str | None:
        return next((name for name in names if name in self.fields), None)

    @cached_property
    def text_field(self) -> str | None:
        for name in TEXT:
            if name in self.fields:
                layer, key = self.fields[name]
                if any(isinstance(value := entry.get(key), str | list) and _text(value) for entry in layer):
                    return name
        return None

    @cached_property
    def texts(self) -> list[str]:
        values = self.column(self.text_field)
        return values if set(map(type, values)) == {str} else list(map(_text, values))

    @cached_property
    def time_fields(self) -> tuple[str, str, str, float | None] | None:
        return next((names for names in TIMES if names[0] in self.fields and not self._holds_stamps(names[0])), None)

    def _holds_stamps(self, name: str) -> bool:
        layer, key = self.fields[name]
        return any(
            isinstance(value := entry.get(key), dict) or str(value).startswith(("[[", "[{")) for entry in layer[:3]
        )

    @cached_property
    def letters(self) -> int:
        text = "".join(self.texts)
        return len(text) - sum(text.count(mark) for mark in " ,.，。" if mark in text)


def _inner(values: list[Any], are_choices: bool) -> list[Entry]:
    if are_choices:
        return [value[0] if type(value) is list and value and type(value[0]) is dict else {} for value in values]
    values = [_embedded(value) if type(value) is str else value for value in values]
    return [value if type(value) is dict else {} for value in values]


def _embedded(text: str) -> Any:
    """Some services send JSON inside a string."""
    if text.startswith(("{", "[")):
        with suppress(msgspec.DecodeError):
            return msgspec.json.decode(text)
    return None


def _text(value: Any) -> str:
    """Text that may come in pieces, as YouTube and iFlytek send it."""
    if isinstance(value, list):
        return "".join(map(_text, value))
    if isinstance(value, dict):
        return _text(value.get("utf8") or value.get("ws") or value.get("w") or value.get("cw", ())[:1])
    return value if isinstance(value, str) else str(value) if isinstance(value, int) else ""


def closed_up(text: str) -> str:
    """Without a punctuation model, FunASR puts a space after every character."""
    return join(text.split()) if _SPACED_CHARACTERS.search(text) else text


def find(document: Any) -> TimedList | None:
    """Of the timed lists that hold nearly all of the speech, the one whose entries are most like sentences."""
    lists = [each for each in _search([(document, None, None)], "", 0) if each.letters]
    most = max((each.letters for each in lists), default=0)
    return min((each for each in lists if each.letters >= 0.85 * most), key=_rank, default=None)


def _rank(found: TimedList) -> tuple[int, int]:
    letters_each = found.letters / len(found.entries)
    if found.name in _PREFERRED:
        return 0, _PREFERRED.index(found.name)
    if found.text_field in WORD or found.name in ("words", "wordsegments", "tokens"):
        return 2, len(found.entries)
    return (3 if letters_each > 150 else 1), 0


def _search(places: list[tuple[Any, Any, Any]], name: str, depth: int) -> Iterator[TimedList]:
    """`places` are the values at one path, each with the speaker and channel that it inherits."""
    found = TimedList(name)
    for value, speaker, channel in places:
        value = _embedded(value) if isinstance(value, str) else value
        entries = _entries(value)
        entries = entries[:1] if name in _CHOICES else entries
        found.entries += entries
        found.speakers += [speaker] * len(entries)
        found.channels += range(len(entries)) if name == "channels" else [channel] * len(entries)
    if not found.entries or depth > _DEPTH:
        return
    found = _without_interim_results(found)
    if found.time_fields and found.text_field:
        yield found
        if len(found.entries) > 1 and (name not in _TURNS or _rank(found)[0] < 3):
            return
    children: dict[str, list[tuple[Any, Any, Any]]] = {}
    own = zip(found.column(found.first_of(SPEAKER)), found.column(found.first_of(CHANNEL)), strict=True)
    inherited = zip(found.speakers, found.channels, strict=True)
    for entry, (speaker, channel), (outer_speaker, outer_channel) in zip(found.entries, own, inherited, strict=True):
        speaker = outer_speaker if speaker is None else speaker
        channel = channel if isinstance(channel, (str, int)) else outer_channel
        for key, value in (entry | _stamped_words(entry)).items():
            if isinstance(value, (list, dict)) or (isinstance(value, str) and value.startswith(('{"', "[{"))):
                children.setdefault(plain(key), []).append((value, speaker, channel))
    for key, values in children.items():
        if not _NOT_THE_SPEECH.fullmatch(key):
            yield from _search(values, key, depth + 1)


def _entries(value: Any) -> list[Entry]:
    if isinstance(value, dict):
        numbered = len(value) > 1 and all(key[-1:].isdigit() and type(each) is dict for key, each in value.items())
        return list(value.values()) if numbered else [value]  # a list may have its numbers as keys
    match value:
        case [[int() | float(), int() | float(), str()], *_]:
            return [dict(zip(("start", "end", "text"), row, strict=False)) for row in value]
    return [each for each in value or () if type(each) is dict]


def _without_interim_results(found: TimedList) -> TimedList:
    """A saved stream holds each guess as well as the result."""
    flag = found.first_of(("isfinal", "final"))
    finals = found.column(flag) if flag else []
    if True not in finals or False not in finals:
        return found
    kept = [index for index, final in enumerate(finals) if final is not False]
    return TimedList(
        found.name, *([each[index] for index in kept] for each in (found.entries, found.speakers, found.channels))
    )


def _stamped_words(entry: Entry) -> Entry:
    """Words from a bare list of times beside the text, as FunASR, sherpa-onnx and IBM Watson write."""
    stamps = entry.get("timestamp") or entry.get("timestamps")
    stamps = _embedded(stamps) if isinstance(stamps, str) else stamps
    if not isinstance(stamps, list) or not stamps or isinstance(stamps[0], dict):
        return {}
    if not isinstance(stamps[0], list):
        tokens = [token.replace("▁", " ") for token in entry.get("tokens") or () if isinstance(token, str)]
        return {"words": [{"word": token, "start": start} for token, start in zip(tokens, stamps, strict=False)]}
    if "text" not in entry:
        return {"words": [dict(zip(("word", "start", "end"), stamp, strict=False)) for stamp in stamps]}
    # There is a stamp for each character or English word, unless numbers were rewritten in digits afterwards.
    text = closed_up(re.sub(r"<\|[^|]*\|>", "", entry["text"]).strip())
    tokens = _TOKEN.findall(text) if any(map(str.isalnum, text)) else []
    words = []
    for index, token in enumerate(tokens):
        first, last = index * len(stamps) // len(tokens), ((index + 1) * len(stamps) - 1) // len(tokens)
        words.append({"word": token, "start": stamps[first][-2], "end": stamps[last][-1], "spaced": True})
    return {"words": words}
