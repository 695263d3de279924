"""Choosing a file's reader: by its content where that tells, since extensions mislead, and else by its extension."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from pkgutil import resolve_name
from typing import Any

from storyseg.errors import UnusableInputError
from storyseg.program import Program
from storyseg.readers.encodings import wrong_encoding
from storyseg.readers.source_file import LineError, SourceFile

_TIMING = r"[ \t]*\d+:[\d:.,]+[ \t]*(?:--?|[–—]+) ?>[ \t]*\d+:\d"
# Each reader, and how its files open.
_BY_CONTENT = {
    "json_document:read": r"""\{\s*["']|\[\s*\{""",
    "ttml:read": r"(?s)(?=<).*?(?:<(?:\w+:)?tt[\s>]|<!DOCTYPE\s+(?:\w+:)?tt\b)",
    "youtube_xml:read": r"(?:<\?xml[^>]*>\s*)?(?:<timedtext[\s>]|<transcript>\s*<text\s+start=)",
    "sami:read": r"(?is)(?=<).*?<(?:sami[\s>]|sync\s+start)",
    "tdt:read": r"(?i)<DOCSET|<BOUNDSET",
    "subtitles:read": rf"WEBVTT|(?:.*\n){{0,9}}?{_TIMING}",
    "newsscape:read": r"(?:.*\n){0,19}?(?:\w{3}\|\d{14}|\d{14}(?:\.\d+)?\|\w)",
    "scc:read": r"Scenarist_SCC|\d\d(?:[:;]\d\d){3}(?:[ \t]+[0-9a-f]{4}){2,}\s*\n",
    "substation:read": r"(?i)(?:.*\n){0,19}?(?:\[(?:Script Info|Events|V4\+? Styles)\]|Dialogue: ?[^,\n]*,\d+:\d\d)",
}
_BY_EXTENSION = {
    **dict.fromkeys(("json", "jsonl", "ndjson"), "json_document:read"),
    **dict.fromkeys(("ttml", "dfxp", "xml", "itt"), "ttml:read"),
    **dict.fromkeys(("csv", "tsv", "tab"), "table:read"),
    "ctm": "nist:read_ctm",
    "stm": "nist:read_stm",
}


@cache
def _load(name: str) -> Callable[..., Any]:
    """A format is imported when it is met."""
    return resolve_name(f"storyseg.readers.{name}")


def read(file: SourceFile) -> Iterator[Program]:
    """The programs of a file in any format that is read whole."""
    if file.is_parquet or re.match(rb"STL\d\d\.01", file.head[3:11]):
        yield from _load("table:read_parquet" if file.is_parquet else "ebu_stl:read")(file)
        return
    if file.head.startswith(b"PK\x03\x04"):
        text = file.text = _load("word_document:to_text")(file.read_bytes())
    else:
        text = file.read_text()
    try:
        yield from _read_text(text, file)
    except UnusableInputError as error:
        if file.first_undecodable_line is None:
            raise
        raise LineError(file.first_undecodable_line, f"{wrong_encoding(file.encoding)}; {error}") from None


def _read_text(text: str, file: SourceFile) -> Iterator[Program]:
    head = text.lstrip()[:4096]
    for reader, opening in _BY_CONTENT.items():
        if re.match(opening, head):
            return _load(reader)(text, file)
    if file.extension in ("srt", "vtt", "webvtt") and re.search(f"\n{_TIMING}", text):
        return _load("subtitles:read")(text, file)
    if file.extension in _BY_EXTENSION:
        return _load(_BY_EXTENSION[file.extension])(text, file)
    if head[:14].lower().startswith(("<?xml", "<!doctype html", "<html")):
        raise UnusableInputError("the file is a web page or XML other than TTML, not a transcript")

    from storyseg.readers import markdown, nist, table, timed_text

    if markdown.recognises(head, file.extension):
        text = markdown.to_text(text)
        head = text.lstrip()[:4096]
    if table.recognises(head, file):
        return table.read(text, file)
    return (nist.reader_for(head) or timed_text.read)(text, file)
