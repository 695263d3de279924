"""JSON Lines: the product's own record, one program a line, streamed."""

import codecs
import io
import re
from collections.abc import Iterator
from itertools import count

import msgspec

from storyseg.errors import UnusableInputError
from storyseg.program import Program, Rejection, Utterance
from storyseg.readers import json_text, limits
from storyseg.readers.encodings import REPLACEMENT, detect_encoding, is_wide, wrong_encoding
from storyseg.readers.options import JSON_LINES
from storyseg.readers.record import LooseUtterance, Record, record_from, to_program
from storyseg.readers.source_file import CUT_OFF, UNZIP_ERRORS, ZEROED, LineError, SourceFile, is_binary, unzip_fault

_PROGRAM_ID = re.compile(rb'"program_id"\s*:\s*("(?:[^"\\]|\\.)*+"|\d+(?=\s*[,}]))')
_TIME_FIELD = re.compile(rb'"(?:start|begin|offset|timestamp|from|ts|audio_filepath)\w*"\s*:', re.IGNORECASE)
_decode_exact = msgspec.json.Decoder(Record[Utterance]).decode
_decode_loose = msgspec.json.Decoder(Record[LooseUtterance]).decode


def recognises(file: SourceFile) -> bool:
    head = file.head.replace(b"\x00", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    first, _, rest = head.replace(b"\r", b"\n").partition(b"\n")
    if file.extension not in JSON_LINES:
        return first.startswith(b"{") and b'"program_id"' in first and b'"utterances"' in first and not _indented(rest)
    no_records = b'"program_id"' not in head and b'"utterances"' not in head
    if no_records and (_TIME_FIELD.search(head, 0, 4096) or is_binary(file.head.decode("latin-1"))):
        return False  # a recogniser's segments, one a line; or a file to reject once, not line by line
    return not (first.strip() in (b"{", b"[") and _indented(rest))


def _indented(lines: bytes) -> bool:
    lines = lines.lstrip(b"\n")
    return lines.startswith((b" ", b"\t")) and b'"utterances"' not in lines.partition(b"\n")[0]


def read(file: SourceFile) -> Iterator[Program | Rejection]:
    """Programs before a compressed file's damage are yielded, and then the fault is raised."""
    encoding = _encoding(file)
    file.holds_records = True
    last_good = 0
    for number, line in _lines(file, encoding):
        if number - last_good > limits.BAD_LINES_IN_A_ROW:
            reason = f"no program in {limits.BAD_LINES_IN_A_ROW:,} lines: the rest was not read"
            yield Rejection(file.source, number, None, reason)
            return
        if line is not None and not line.lstrip(b" \t\r\n\x1a"):
            continue
        if not file.share.holds(number):
            file.has_others_lines = True
        elif line is None:
            yield Rejection(file.source, number, None, f"over the limit of {limits.LINE_BYTES:,} bytes in a line")
        else:
            result = _read_line(line, number, file, encoding)
            last_good = number if isinstance(result, Program) else last_good
            yield result


def _encoding(file: SourceFile) -> str:
    if file.options.encoding:
        return codecs.lookup(file.options.encoding).name
    # The head may end inside a character, but a quotation mark never does.
    if bytes(64) in file.head:  # zero-filled, not wide
        return "utf-8"
    encoding = detect_encoding(file.head if is_wide(file.head) else file.head.rpartition(b'"')[0])
    return "utf-8" if encoding == "cp1252" else encoding  # it would pass any damaged line as text


def _lines(file: SourceFile, encoding: str) -> Iterator[tuple[int, bytes | None]]:
    """Numbered lines in UTF-8, with None for one that is too long."""
    text = None
    if encoding != "utf-8" or b"\r{" in file.head:
        text = io.TextIOWrapper(file.stream, encoding, errors="replace")

    def read_line(size: int) -> bytes:
        if text is None:
            return file.stream.readline(size)
        return text.readline(size).encode(errors="replace").replace(REPLACEMENT.encode(), b"\xff")

    try:
        for number in count(1):
            line = read_line(limits.LINE_BYTES + 1)
            if not line:
                return
            if len(line) <= limits.LINE_BYTES:
                yield number, line.removeprefix(codecs.BOM_UTF8)
                continue
            skipped = len(line)
            while line and not line.endswith(b"\n"):
                line = read_line(limits.MIB)
                skipped += len(line)
                if skipped > 2 * limits.FILE_BYTES:
                    reason = f"far over the limit of {limits.LINE_BYTES:,} bytes in a line: the rest was not read"
                    raise LineError(number, reason)
            yield number, None
    except UNZIP_ERRORS as error:
        raise LineError(number, unzip_fault(error)) from None
    except UnicodeError:  # UTF-16 without its mark
        raise LineError(number, wrong_encoding(encoding)) from None
    finally:
        if text is not None and not text.closed:
            text.detach()  # the caller owns the stream


def _read_line(line: bytes, number: int, file: SourceFile, encoding: str) -> Program | Rejection:
    try:
        if len(line) > limits.JSON_VALUES:
            limits.enforce(line.count(b","), limits.JSON_VALUES, "values in a line")
        try:
            record = _decode_record(line)
        except msgspec.DecodeError, UnicodeDecodeError:
            if b"\x00" in line:
                raise UnusableInputError(ZEROED) from None
            if line.endswith(b"\n"):  # a last line may be cut off inside a character
                line.decode()
            record = record_from(json_text.parse(line.rstrip(), msgspec.json.decode))
        return file.finish(to_program(record, file.options, number))
    except UnicodeDecodeError:
        reason = wrong_encoding(encoding)
    except RecursionError:
        reason = f"over the limit of {limits.NESTING} levels of nesting"
    except (UnusableInputError, ValueError) as error:
        reason = str(error).replace(CUT_OFF, "the line ends") if line.endswith(b"\n") else str(error)
    return Rejection(file.source, number, _stated_id(line), reason)


def _decode_record(line: bytes) -> Record[Utterance] | Record[LooseUtterance]:
    try:
        return _decode_exact(line)
    except msgspec.ValidationError:
        return _decode_loose(line)


def _stated_id(line: bytes) -> str | None:
    """The id in a line that may be broken further on."""
    try:
        stated = _PROGRAM_ID.search(line)
        return (stated and str(msgspec.json.decode(stated[1]))[: limits.ID_CHARACTERS].strip()) or None
    except msgspec.DecodeError, UnicodeDecodeError:
        return None
