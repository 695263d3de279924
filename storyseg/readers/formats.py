"""Choosing a file's reader: by its content where that tells, since extensions mislead, and else by its extension."""

from collections.abc import Callable, Iterator

from storyseg.errors import UnusableInputError
from storyseg.program import Program
from storyseg.readers import (
    columns,
    ebu_stl,
    json_document,
    markdown,
    newsscape,
    nist,
    sami,
    scc,
    substation,
    subtitles,
    table,
    tdt,
    timed_text,
    ttml,
    youtube_xml,
)
from storyseg.readers.encodings import wrong_encoding
from storyseg.readers.source_file import LineError, SourceFile

type Reader = Callable[[str, SourceFile], Iterator[Program]]

_BY_CONTENT = (json_document, ttml, youtube_xml, sami, tdt, newsscape, scc, subtitles, substation)
_BY_EXTENSION: dict[str, Reader] = {
    **dict.fromkeys(("json", "jsonl", "ndjson"), json_document.read),
    **dict.fromkeys(("ttml", "dfxp", "xml", "itt"), ttml.read),
    **dict.fromkeys(("csv", "tsv", "tab"), table.read),
    "ctm": nist.read_ctm,
    "stm": nist.read_stm,
}


def read(file: SourceFile) -> Iterator[Program]:
    """The programs of a file in any format that is read whole."""
    if columns.is_parquet(file):
        yield from table.read_parquet(file)
        return
    if ebu_stl.recognises(file.head):
        yield from ebu_stl.read(file)
        return
    if file.head.startswith(b"PK\x03\x04"):
        from storyseg.readers import word_document

        text = file.text = word_document.to_text(file.read_bytes())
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
    for module in _BY_CONTENT:
        if module.recognises(head):
            return module.read(text, file)
    if file.extension in ("srt", "vtt", "webvtt") and subtitles.has_timing(text):
        return subtitles.read(text, file)
    if file.extension in _BY_EXTENSION:
        return _BY_EXTENSION[file.extension](text, file)
    if head[:14].lower().startswith(("<?xml", "<!doctype html", "<html")):
        raise UnusableInputError("the file is a web page or XML other than TTML, not a transcript")
    if markdown.recognises(head, file.extension):
        text = markdown.to_text(text)
        head = text.lstrip()[:4096]
    if table.recognises(head, file):
        return table.read(text, file)
    return (nist.reader_for(head) or timed_text.read)(text, file)
