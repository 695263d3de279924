"""EBU STL (Tech 3264): a header of 1,024 bytes, then 128 for each block of text.

ttconv's reader publishes comments, and drops every subtitle after one wild time, so only its character set is used.
"""

import struct
from collections.abc import Iterator

from storyseg.errors import UnusableInputError
from storyseg.program import Program
from storyseg.readers.captions import Caption, to_utterances
from storyseg.readers.marks import tidy
from storyseg.readers.source_file import CUT_OFF, ZEROED, SourceFile
from storyseg.readers.times import first_hour

_HEADER_BYTES = 1024
_BLOCK = struct.Struct("<3xBx4s4s2xB112s")  # extension number, time in, time out, comment flag, text
_LAST_BLOCK, _LAST_EXTENSION = 0xFF, 0xEF
_ALPHABETS = {b"01": "iso8859-5", b"02": "iso8859-6", b"03": "iso8859-7", b"04": "iso8859-8"}
_SPACES = bytes.maketrans(bytes(range(0x20)), b" " * 0x20)  # teletext shows a change of colour as a space
_STYLES = bytes(code for code in range(0x80, 0xA0) if code != 0x8A)


def read(file: SourceFile) -> Iterator[Program]:
    from ttconv.stl import iso6937

    data = file.read_bytes()
    header, blocks = data[:_HEADER_BYTES], data[_HEADER_BYTES:]
    stated_blocks = header[238:243].strip()
    if (
        not blocks
        or len(blocks) % _BLOCK.size
        or (stated_blocks.isdigit() and int(stated_blocks) > len(blocks) / _BLOCK.size + 1)
    ):
        raise UnusableInputError(f"{CUT_OFF}: it lacks some of its blocks of text")
    if bytes(_BLOCK.size) in blocks:
        raise UnusableInputError(ZEROED)
    alphabet = file.options.encoding or _ALPHABETS.get(header[12:14])

    def seconds(timecode: bytes) -> float:
        return timecode[0] * 3600 + timecode[1] * 60 + timecode[2] + timecode[3] / (int(header[6:8]) or 25)

    shown, text = [], b""
    for extension, time_in, time_out, is_comment, field in _BLOCK.iter_unpack(blocks):
        if is_comment or _LAST_EXTENSION < extension < _LAST_BLOCK:
            continue
        text += field.translate(_SPACES, _STYLES)
        if extension == _LAST_BLOCK:
            lines = [
                line.decode(alphabet, "replace") if alphabet else iso6937.decode(line, "replace")[0]
                for line in text.split(b"\x8a")
            ]
            shown.append((tidy("\n".join(lines)), seconds(time_in), seconds(time_out)))
            text = b""
    stated = header[256:264]
    origin = seconds(bytes(int(stated[place : place + 2]) for place in range(0, 8, 2))) if stated.isdigit() else 0
    if not origin or not any(start >= origin for _, start, _ in shown):
        origin = first_hour(min((start for _, start, _ in shown[1:] or shown), default=0))
    # What comes before the start of the program identifies the file.
    captions = [
        Caption(words, round(start - origin, 3), round(end - origin, 3))
        for words, start, end in shown
        if words and end > origin
    ]
    yield file.program(to_utterances(captions))
