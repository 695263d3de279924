"""TTML, with its forerunner DFXP and its profiles: EBU-TT, SMPTE-TT, IMSC and iTT."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element

from storyseg.errors import UnusableInputError
from storyseg.program import Program, Utterance
from storyseg.readers import limits, xml_tree
from storyseg.readers.captions import Caption, to_utterances
from storyseg.readers.marks import tidy
from storyseg.readers.source_file import LineError, SourceFile
from storyseg.readers.times import parse_seconds
from storyseg.readers.words import one_line

_NAMESPACE = re.compile(r".*/(?:ttml|ttaf1)")
_OFFSET = re.compile(r"(\d+(?:\.\d+)?)(h|m|s|ms|f|t)")
_CLOCK = re.compile(r"(\d+):(\d\d):(\d\d)(?:(\.\d+)|[:;](\d+)(?:\.(\d+))?)?")
_USUAL_CLOCK = re.compile(r"(\d\d):(\d\d):(\d\d)\.(\d\d\d)")
_UNSPOKEN = ("head", "metadata", "image", "data", "desc", "title", "set", "animate", "region", "audio")

# An element, its name if it may hold speech, and its stated begin, end and length.
type _Child = tuple[Element, str, float | None, float | None, float | None]


def read(text: str, file: SourceFile) -> Iterator[Program]:
    root = xml_tree.parse(text)
    if _local(root.tag) != "tt":
        raise LineError(file.line_of(f"<{root.tag}"), f"the XML is not TTML: its root is <{root.tag[:40]}>")
    document = _Document(root, file)
    if not document.tracks:
        raise UnusableInputError("no caption found: expected TTML with <p> elements")
    yield from file.programs(
        {
            language: to_utterances(captions) if document.timed else [Utterance(one_line(c.text)) for c in captions]
            for language, captions in document.tracks.items()
        }
    )


def _local(name: str) -> str:
    return name.rpartition(":")[2]


class _Clock:
    """Time expressions, under the parameters of the root element."""

    def __init__(self, root: Element) -> None:
        stated = {_local(name): value.strip() for name, value in root.items()}
        try:
            numerator, denominator = re.split(r"[\s:]+", stated.get("frameRateMultiplier", "1 1"))
            self._rate, self._sub_frames = float(stated.get("frameRate", 30)), float(stated.get("subFrameRate", 1))
            frame = float(denominator) / float(numerator) / self._rate
            sub_frame = frame / self._sub_frames
            tick = 1 / float(stated["tickRate"]) if "tickRate" in stated else sub_frame if "frameRate" in stated else 1
        except ValueError, ZeroDivisionError:
            raise UnusableInputError("the frame rate or tick rate is not a positive number") from None
        self._units = {"h": 3600.0, "m": 60.0, "s": 1.0, "ms": 0.001, "f": frame, "t": tick}
        self._is_timecode = stated.get("timeBase") == "smpte"
        self._drop_mode = stated.get("dropMode")
        self.is_absolute = self._is_timecode and stated.get("markerMode") == "discontinuous"

    def seconds(self, written: str) -> float | None:
        if not (clock := _CLOCK.fullmatch(written := written.strip())):
            offset = _OFFSET.fullmatch(written)
            return float(offset[1]) * self._units[offset[2]] if offset else parse_seconds(written)
        hours, minutes, seconds, fraction, frames, sub_frames = clock.groups()
        all_minutes = float(hours) * 60 + float(minutes)
        whole = all_minutes * 60 + float(seconds)
        if fraction or (frames and len(frames) == 3 and self._rate < 100):
            return whole + float(fraction or f".{frames}")
        count = float(frames or 0) + (
            float(sub_frames) / self._sub_frames if sub_frames and self._sub_frames > 1 else 0
        )
        if not self._is_timecode:
            return whole + count * self._units["f"]
        # A timecode labels frames, and at 29.97 a second it falls behind the clock unless it skips labels.
        if self._drop_mode == "dropNTSC" or (";" in written and self._drop_mode is None):
            count -= 2 * (all_minutes - all_minutes // 10)
        elif self._drop_mode == "dropPAL":
            count -= 4 * (all_minutes // 2 - all_minutes // 20)
        return (whole * self._rate + count) * self._units["f"]


class _Scope(NamedTuple):
    """What an element hands down to its children."""

    begin: float
    end: float | None
    language: str
    speaker: str | None


class _Document:
    def __init__(self, root: Element, file: SourceFile) -> None:
        self.tracks: dict[str, list[Caption]] = {}
        self.timed = False
        self._file = file
        self._clock = _Clock(root)
        self._prefixes = {root.tag.rpartition(":")[0]} | {
            name[6:] for name, value in root.items() if name.startswith("xmlns") and _NAMESPACE.fullmatch(value)
        }
        self._prefixes |= set() if "xmlns" in root.attrib else {""}
        self._namespace = root.get("xmlns", "http://www.w3.org/ns/ttml")
        self._tags: dict[str, str] = {}
        self._walk(root, _Scope(0.0, None, root.get("xml:lang", ""), None), None, 1)
        stated = (e.text for head in root[:1] for e in head.iter() if e.tag.endswith("documentStartOfProgramme"))
        origin = self._time(written) or 0.0 if (written := next(stated, None)) else 0.0
        for language, captions in self.tracks.items():
            # What comes before the start of the program identifies the file.
            if origin and (aired := [caption for caption in captions if (caption.end or 0) > origin]):
                self.tracks[language] = aired
                for caption in aired:
                    caption.start, caption.end = (
                        round(max(0, (t or 0) - origin), 3) for t in (caption.start, caption.end)
                    )

    def _child(self, element: Element) -> _Child:
        if (tag := self._tags.get(element.tag)) is None:
            prefix, _, tag = element.tag.rpartition(":")
            tag = self._tags[element.tag] = tag if prefix in self._prefixes and tag not in _UNSPOKEN else ""
        stated = element.attrib
        if (
            not tag
            or ("tts:ruby" in stated and stated["tts:ruby"] in ("text", "textContainer", "delimiter"))
            or ("xmlns" in stated and stated["xmlns"] not in ("", self._namespace))
        ):
            return element, "", None, None, None
        return (
            element,
            tag,
            self._time(stated["begin"]) if "begin" in stated else None,
            self._time(stated["end"]) if "end" in stated else None,
            self._time(stated["dur"]) if "dur" in stated else None,
        )

    def _time(self, written: str) -> float | None:
        self.timed = True
        if clock := _USUAL_CLOCK.fullmatch(written):
            return (int(clock[1]) * 3_600_000 + int(clock[2]) * 60_000 + int(clock[3]) * 1000 + int(clock[4])) / 1000
        try:
            return (seconds := self._clock.seconds(written)) and max(-1.0, min(seconds, 2.0 * limits.SECONDS))
        except UnusableInputError as error:
            self._file.reject_line(self._file.line_of(written), f"{error}; the text was kept", self._file.source)
            return -1.0

    def _walk(self, parent: Element, scope: _Scope, pieces: list[str] | None, depth: int) -> list[float]:
        """Collect the paragraphs below an element, or the `pieces` of text in one. Returns the times stated there."""
        if depth > limits.NESTING:
            raise LineError(
                self._file.line_of(f"<{parent.tag}"), f"over the limit of {limits.NESTING} levels of nesting"
            )
        children = [self._child(child) for child in parent]
        sequential = parent.get("timeContainer") == "seq"
        origin = scope.begin
        if origin and not sequential and (self._clock.is_absolute or _count_from_zero(children, scope)):
            origin = 0.0
        stated: list[float] = []
        for child, tag, begin, end, length in children:
            if tag == "br" and pieces is not None:
                pieces.append("\n")
            elif tag:
                start = max(origin, scope.begin) if begin is None else origin + begin
                stop = None if end is None else origin + end
                if length is not None:
                    stop = start + length if stop is None else min(stop, start + length)
                own_end = stop is not None
                if scope.end is not None and start < scope.end and (stop is None or stop > scope.end):
                    stop = scope.end
                speaker = child.get("ttm:agent", scope.speaker)
                inner = [] if tag == "p" else pieces
                if inner is not None and child.text:
                    inner.append(child.text.replace("\n", " "))
                below: list[float] = []
                if len(child):
                    language = scope.language if inner is not None else child.get("xml:lang", scope.language)
                    below = self._walk(child, _Scope(start, stop, language, speaker), inner, depth + 1)
                if below and not own_end:
                    start, stop = min(below), max(below)
                if tag == "p" and inner is not None:
                    caption = Caption(
                        tidy("".join(inner)), round(start * 1000) / 1000, round((stop or start) * 1000) / 1000, speaker
                    )
                    self.tracks.setdefault(scope.language, []).append(caption)
                if begin is not None or own_end or below:
                    stated += (start, stop or start)
                if sequential:
                    origin = stop or start
            if pieces is not None and child.tail:
                pieces.append(child.tail.replace("\n", " "))
        return stated


def _count_from_zero(children: list[_Child], scope: _Scope) -> bool:
    """Times count from the parent's start, but many writers count from zero, which would put them past its end."""
    spans = [(begin, end or begin + (length or 0)) for _, _, begin, end, length in children if begin is not None]
    if not spans or scope.end is None:
        return False
    return (
        min(begin for begin, _ in spans) >= scope.begin
        and scope.begin + max(end for _, end in spans) > scope.end + 0.001
    )
