"""Choosing a file's reader: by its content where that tells, since extensions mislead, and else by its extension."""

from collections.abc import Callable, Iterator

from storyseg.errors import UnusableInputError
from storyseg.program import Program
from storyseg.readers import columns, newsscape, nist, plain, recognisers, subtitles, table, tdt, ttml
from storyseg.readers.encodings import wrong_encoding
from storyseg.readers.source_file import LineError, SourceFile

Reader = Callable[[str, SourceFile], Iterator[Program]]

_BY_CONTENT = (recognisers, ttml, tdt, newsscape, subtitles)
_BY_EXTENSION: dict[str, Reader] = {
    **dict.fromkeys(("srt", "vtt", "webvtt"), subtitles.read),
    **dict.fromkeys(("json", "jsonl", "ndjson"), recognisers.read),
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
    text = file.read_text()
    try:
        yield from _reader(text.lstrip()[:4096], file)(text, file)
    except UnusableInputError as error:
        if file.first_undecodable_line is None:
            raise
        raise LineError(file.first_undecodable_line, f"{wrong_encoding(file.encoding)}; {error}") from None


def _reader(head: str, file: SourceFile) -> Reader:
    for module in _BY_CONTENT:
        if module.recognises(head):
            return module.read
    if file.extension in _BY_EXTENSION:
        return _BY_EXTENSION[file.extension]
    if table.recognises(head, file):
        return table.read
    if reader := nist.reader_for(head):
        return reader
    if head[:14].lower().startswith(("<?xml", "<!doctype html", "<html")):
        raise UnusableInputError("the file is a web page or XML other than TTML, not a transcript")
    # A name such as "news 2024.01.05" has no extension.
    if file.extension in ("txt", "text") or not any(map(str.isalpha, file.extension)):
        return plain.read
    raise UnusableInputError(
        f"not a known transcript format (if the .{file.extension} file is plain text, name it .txt)"
    )
