"""TTML and its forerunner DFXP."""

import re
from collections.abc import Iterator
from xml.parsers import expat

import msgspec

from storyseg.errors import UnusableInputError
from storyseg.program import Program, Utterance
from storyseg.readers import limits
from storyseg.readers.captions import Caption, to_utterances
from storyseg.readers.source_file import CUT_OFF, LineError, SourceFile
from storyseg.readers.times import parse_seconds
from storyseg.readers.words import join

_ROOT = re.compile(r"<(?:\w+:)?tt[\s>]|<!DOCTYPE\s+(?:\w+:)?tt\b")
_OFFSET = re.compile(r"(\d+(?:\.\d+)?)(h|m|s|ms|f|t)")
_FRAMES = re.compile(r"(\d+:\d\d:\d\d)[:;](\d+)(?:\.\d+)?")
_UNSPOKEN = ("head", "metadata", "image", "data", "desc", "title")


def recognises(head: str) -> bool:
    return head.startswith("<") and _ROOT.search(head) is not None


def read(text: str, file: SourceFile) -> Iterator[Program]:
    limits.enforce(text.count("<"), limits.XML_TAGS, "tags in an XML document")
    body = text.lstrip()
    document = _Document(file, skipped_lines=text.count("\n", 0, len(text) - len(body)))
    try:
        document.parser.Parse(body, True)
    except expat.ExpatError as error:
        fault = expat.ErrorString(error.code)
        unfinished = fault.startswith(("no element found", "unclosed"))
        raise LineError(document.line, f"not valid XML: {CUT_OFF if unfinished else fault}") from None
    except UnusableInputError as error:
        raise LineError(document.line, str(error)) from None
    if not document.tracks:
        raise UnusableInputError("no caption found: expected TTML with <p> elements")
    alone = len(document.tracks) == 1
    for language, captions in document.tracks.items():
        if document.timed:
            utterances = to_utterances(captions)
        else:
            utterances = [Utterance(join(caption.lines)) for caption in captions]
        yield file.program(utterances, None if alone else language, alone=alone)


class _Scope(msgspec.Struct):
    """What an element hands down to its children."""

    begin: float = 0.0
    end: float | None = None
    language: str = ""
    speaker: str | None = None
    spoken: bool = True
    sequential: bool = False
    from_zero: bool = False
    last_child_end: float = 0.0


class _Document:
    def __init__(self, file: SourceFile, skipped_lines: int) -> None:
        self.tracks: dict[str, list[Caption]] = {}
        self.timed = False
        self._file = file
        self._skipped_lines = skipped_lines
        self._scopes = [_Scope()]
        self._units: dict[str, float] = {}
        self._pieces: list[str] | None = None
        self._span_times: list[float] = []
        self._paragraphs = 0
        self.parser = expat.ParserCreate()
        self.parser.buffer_text = True
        self.parser.StartElementHandler = self._open
        self.parser.EndElementHandler = self._close
        self.parser.CharacterDataHandler = self._text
        self.parser.EntityDeclHandler = self.parser.SkippedEntityHandler = self._refuse_entity

    @property
    def line(self) -> int:
        return self.parser.CurrentLineNumber + self._skipped_lines

    def _refuse_entity(self, name: str, *_: object) -> None:
        raise UnusableInputError(f"the XML entity {name[:40]!r} is not expanded or fetched: write its text out")

    def _open(self, tag: str, written: dict[str, str]) -> None:
        limits.enforce(len(self._scopes), limits.NESTING, "levels of nesting")
        tag = tag.rpartition(":")[2]
        attributes = {name.rpartition(":")[2]: value for name, value in written.items()}
        if not self._units:
            if tag != "tt":
                raise UnusableInputError(f"the XML is not TTML: its root is <{tag[:40]}>")
            self._units = _time_units(attributes)
        parent = self._scopes[-1]
        scope = msgspec.structs.replace(
            parent, sequential=attributes.get("timeContainer") == "seq", from_zero=False, last_child_end=0.0
        )
        scope.speaker = attributes.get("agent", parent.speaker)
        if tag in ("tt", "body", "div"):
            scope.language = attributes.get("lang", parent.language)
        if tag in _UNSPOKEN or attributes.get("ruby") in ("text", "textContainer", "delimiter"):
            scope.spoken = False
        if scope.spoken:
            try:
                self._place(scope, parent, attributes)
            except UnusableInputError as error:
                self._file.reject_line(self.line, f"{error}; the text follows the caption before", self._file.source)
                scope.begin = scope.end = parent.last_child_end
            if tag == "p":
                self._pieces, self._span_times = [], []
            elif tag == "br" and self._pieces is not None:
                self._pieces.append("\n")
            elif tag == "span" and "begin" in attributes:
                self._span_times += [scope.begin, scope.end or scope.begin]
        self._scopes.append(scope)

    def _place(self, scope: _Scope, parent: _Scope, attributes: dict[str, str]) -> None:
        begin, end, length = (self._seconds(attributes.get(name)) for name in ("begin", "end", "dur"))
        origin = max(parent.begin, parent.last_child_end) if parent.sequential else parent.begin
        # Times count from the parent's start, but many writers repeat the parent's span and count from zero.
        if begin is not None and parent.end is not None and 0 < origin <= begin and not parent.sequential:
            parent.from_zero |= begin == origin and not parent.last_child_end
            parent.from_zero |= (end or begin) <= parent.end < origin + (end or begin)
        if parent.from_zero:
            origin = 0.0
        scope.begin = origin + begin if begin is not None else max(origin, parent.begin)
        if end is not None:
            scope.end = origin + end
        elif length is not None:
            scope.end = scope.begin + length
        elif begin is not None:
            scope.end = None
        self.timed = self.timed or begin is not None or end is not None or length is not None

    def _seconds(self, written: str | None) -> float | None:
        if written is None:
            return None
        written = written.strip()
        if offset := _OFFSET.fullmatch(written):
            return float(offset[1]) * self._units[offset[2]]
        if clock := _FRAMES.fullmatch(written):
            unit = "ms" if len(clock[2]) == 3 and self._units["f"] > 0.01 else "f"
            return (parse_seconds(clock[1]) or 0.0) + float(clock[2]) * self._units[unit]
        return parse_seconds(written)

    def _text(self, text: str) -> None:
        if self._pieces is not None and self._scopes[-1].spoken:
            self._pieces.append(text.replace("\n", " "))

    def _close(self, tag: str) -> None:
        scope = self._scopes.pop()
        self._scopes[-1].last_child_end = max(scope.end or scope.begin, scope.last_child_end)
        if tag.rpartition(":")[2] != "p" or self._pieces is None:
            return
        self._paragraphs += 1
        limits.enforce(self._paragraphs, limits.UTTERANCES, "utterances in a program")
        lines = [" ".join(words) for line in "".join(self._pieces).split("\n") if (words := line.split())]
        begin, end = scope.begin, scope.end or scope.begin
        if self._span_times and scope.end in (None, self._scopes[-1].end):
            begin, end = min(self._span_times), max(self._span_times)
        caption = Caption(round(begin, 3), round(end, 3), lines, self.line, scope.speaker)
        self.tracks.setdefault(scope.language, []).append(caption)
        self._pieces = None


def _time_units(root: dict[str, str]) -> dict[str, float]:
    try:
        numerator, denominator = re.split(r"[\s:]+", root.get("frameRateMultiplier", "1 1").strip())
        frame = float(denominator) / float(numerator) / float(root.get("frameRate", 30))
        tick = 1 / float(root["tickRate"]) if "tickRate" in root else frame if "frameRate" in root else 1.0
    except ValueError, ZeroDivisionError:
        raise UnusableInputError("the frame rate or tick rate is not a positive number") from None
    return {"h": 3600.0, "m": 60.0, "s": 1.0, "ms": 0.001, "f": frame, "t": tick}
