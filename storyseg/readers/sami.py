"""SAMI, which is too loose to be XML. pysubs2 invents its ends and mixes its languages."""

import re
from collections.abc import Iterator

from storyseg.program import Program
from storyseg.readers import limits
from storyseg.readers.captions import Caption, to_utterances
from storyseg.readers.marks import tidy, unescape
from storyseg.readers.source_file import SourceFile

_SYNC = re.compile(r"<sync\s[^<>]*?start\s*=\s*[\"']?(-?\d{1,12})[^<>]*>", re.IGNORECASE)
_PARAGRAPH = re.compile(r"<p\b([^<>]*)>", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"\b(class|id)\s*=\s*[\"']?([\w-]+)")
_BREAK = re.compile(r"<br\s*/?>", re.IGNORECASE)
_TAG = re.compile(r"<!--.{0,2000}?-->|</?[a-zA-Z][^<>]*>|&nbsp;?", re.DOTALL)


def read(text: str, file: SourceFile) -> Iterator[Program]:
    limits.enforce(text.count("<"), limits.XML_TAGS, "tags in an XML document")
    tracks: dict[str, list[Caption]] = {}
    speaker = None
    _, *syncs = _SYNC.split(text)
    for milliseconds, content in zip(syncs[::2], syncs[1::2], strict=True):
        time = int(milliseconds) / 1000
        bare, *paragraphs = _PARAGRAPH.split(content)
        for written, words in zip(paragraphs[::2] or [""], paragraphs[1::2] or [bare], strict=True):
            attributes = dict(_ATTRIBUTE.findall(written.lower()))
            words = tidy(unescape(_TAG.sub(_space_or_nothing, _BREAK.sub("\n", words.replace("\n", " ")))))
            if attributes.get("id") == "source":
                speaker = words.rstrip(":") or None
                continue
            track = tracks.setdefault(attributes.get("class") or next(iter(tracks), ""), [])
            if track and track[-1].end is None:  # a caption stays until the next one, which may be blank
                track[-1].end = time
            if words:
                track.append(Caption(words, time, None, speaker))
    yield from file.programs({name: to_utterances(track) for name, track in tracks.items() if track})


def _space_or_nothing(tag: re.Match[str]) -> str:
    return " " if tag[0].startswith("&") else ""
