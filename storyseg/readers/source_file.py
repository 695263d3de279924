"""One input file: its bytes and text, the programs made from it, and the lines that could not be used."""

import gzip
import os
import re
import zlib
from compression import zstd
from functools import cached_property
from typing import BinaryIO, cast

from storyseg.errors import UnusableInputError
from storyseg.program import Program, Rejection, Utterance
from storyseg.readers import limits, marks, names, speakers
from storyseg.readers.encodings import REPLACEMENT, decode, wrong_encoding
from storyseg.readers.options import ReadOptions, Share, SharedReadOptions
from storyseg.readers.timeline import complete_times

UNZIP_ERRORS = (EOFError, gzip.BadGzipFile, zlib.error, zstd.ZstdError)
CUT_OFF = "the file is cut off"
ZEROED = "the file is damaged: a stretch of it is filled with zero bytes"

_HEAD_BYTES = 1 << 16
_SMALL_BYTES = 16 * limits.MIB
_CONTROL = re.compile(r"\x00{1,64}|[\x01-\x08\x0e-\x19]")
_ANY_CONTROL = re.compile(r"[\x00-\x08\x0e-\x19]")
_NOT_TEXT = re.compile(r"\x00+|\x1b\[[\d;]*m")  # padding, and the colours of saved terminal output
# The first bytes of a character, what lies between two captions, and its last bytes.
_SPLIT_CHARACTER = re.compile(r"([\udcc2-\udcf4][\udc80-\udcbf]{0,2})([\x00-\x7f]{1,300})([\udc80-\udcbf]{1,3})")
_CONTAINERS = {
    b"PK\x03\x04": "a zip archive or an Office document: unpack it, or save it as CSV",
    b"\xd0\xcf\x11\xe0": "an old Office document: save it as .docx or CSV",
    b"%PDF-": "a PDF document: save it as text",
    b"{\\rtf": "an RTF document: save it as text",
    b"BZh91AY": "compressed with bzip2: only gzip and Zstandard are read",
    b"\xfd7zXZ": "compressed with xz: only gzip and Zstandard are read",
}


class LineError(UnusableInputError):
    """A fault at a known line that makes the whole file unusable."""

    def __init__(self, line: int, reason: str) -> None:
        super().__init__(reason)
        self.line = line


def unzip_fault(error: Exception) -> str:
    return f"{CUT_OFF} inside its compressed data" if isinstance(error, EOFError) else f"the file is damaged ({error})"


def is_binary(text: str) -> bool:
    if not _ANY_CONTROL.search(text, 0, 4096):
        return False
    return len(_CONTROL.findall(text, 0, 4096)) > min(2 + len(text) / 100, len(text) / 10, 40)


class SourceFile:
    def __init__(self, stream: BinaryIO, source: str, options: ReadOptions) -> None:
        self.source = source.encode(errors="backslashreplace").decode()  # a file's name need not be UTF-8
        self.options = options
        self.share = options.share if isinstance(options, SharedReadOptions) else Share()
        self.has_others_lines = False
        self.extension = names.extension(source)
        self.rejections: list[Rejection] = []
        self.encoding = "utf-8"
        self.text = ""  # once it is read whole
        self.holds_records = False  # whose text is the user's own, and loses only what recognisers add
        self.first_undecodable_line: int | None = None
        self._ends_inside_line = False
        self._utf8 = b""
        signature = stream.read(4)
        stream.seek(0)
        self.stream = stream
        if signature.startswith(b"\x1f\x8b"):
            self.stream = cast(BinaryIO, gzip.GzipFile(fileobj=stream, mode="rb"))
        elif signature in (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18"):  # pzstd opens with a frame to skip
            self.stream = cast(BinaryIO, zstd.ZstdFile(stream))
        self.zipped = self.stream is not stream

    @cached_property
    def head(self) -> bytes:
        """The first bytes, as far as a damaged compressed file yields them."""
        head = b""
        read = getattr(self.stream, "read1", self.stream.read)
        try:
            while len(head) < _HEAD_BYTES and (more := read(_HEAD_BYTES - len(head))):
                head += more
        except UNZIP_ERRORS:
            pass  # met again, and reported, when the reader gets that far
        self.stream.seek(0)
        return head

    @property
    def is_parquet(self) -> bool:
        return self.head.startswith(b"PAR1") or (self.extension == "parquet" and bool(self.head))

    def read_text(self) -> str:
        """All of the text, with "\\n" ending every line. Undecodable bytes become U+FFFD."""
        for signature, kind in _CONTAINERS.items():
            if self.head.startswith(signature):
                raise UnusableInputError(f"the file is {kind}")
        data = self.read_bytes()
        if bytes(64) in data[:1000] and not is_binary(data[:4096].replace(b"\x00", b"").decode("latin-1")):
            raise UnusableInputError(ZEROED if data.strip(b"\x00") else "the file holds only zero bytes")
        text, self.encoding = decode(data, self.options.encoding)
        as_decoded = text
        if REPLACEMENT in text and self.encoding == "utf-8":  # whisper.cpp cuts characters between captions
            mended = _SPLIT_CHARACTER.sub(r"\1\3\2", data.decode(errors="surrogateescape"))
            data = mended.encode(errors="surrogateescape")
            text = data.decode(errors="replace")
        if "\ufeff" in text:  # looking is thirty times as fast as replacing
            text = text.replace("\ufeff", "")
        text = text.removesuffix("\x1a")
        if "\r" in text:
            text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
        if not text[:64].strip().strip("\x00") and not text.strip().strip("\x00"):
            raise UnusableInputError("the file holds only zero bytes" if "\x00" in text else "the file is empty")
        if len(text) > limits.LINES:
            limits.enforce(text.count("\n"), limits.LINES, "lines")
        self._ends_inside_line = not text.endswith("\n")
        if is_binary(text[:4096].replace("\x00" * 16, "")):
            raise UnusableInputError("the file is binary, not text")
        if (has_zeros := "\x00" in text) and (hole := text.find("\x00" * 16)) >= 0:
            raise LineError(text.count("\n", 0, hole) + 1, ZEROED)
        if has_zeros or "\x1b" in text:
            text = _NOT_TEXT.sub("", text)
        if REPLACEMENT in text:  # recognisers also write this character themselves
            try:
                data.decode(self.encoding)
            except UnicodeDecodeError as error:
                if error.end == len(data) and error.reason.startswith(("unexpected end", "incomplete", "truncated")):
                    raise LineError(text.count("\n") + 1, f"{CUT_OFF} inside a character") from None
                self.first_undecodable_line = data[: error.start].decode(self.encoding, "replace").count("\n") + 1
        elif text is as_decoded and self.encoding == "utf-8":
            self._utf8 = data
        self.text = text
        return text

    def utf8(self) -> bytes:
        """`text` as bytes: the file's own, where reading changed nothing."""
        return self._utf8 or self.text.encode()

    def line_of(self, words: str) -> int:
        """The first line of the file that holds these words."""
        return self.text.count("\n", 0, max(0, self.text.find(words))) + 1

    def read_bytes(self) -> bytes:
        unit = "bytes in a file, once unzipped"
        if not self.zipped:
            limits.enforce(self.stream.seek(0, os.SEEK_END), limits.FILE_BYTES, unit)
            self.stream.seek(0)
            return self.stream.read()
        data = bytearray()
        try:
            while more := cast(gzip.GzipFile, self.stream).read1(limits.MIB):
                data += more
                if len(data) - len(more) <= _SMALL_BYTES < len(data):
                    # Seeking unzips without keeping anything, so a huge file is refused in little memory.
                    limits.enforce(self.stream.seek(limits.FILE_BYTES + 1), limits.FILE_BYTES, unit)
                    self.stream.seek(len(data))
        except UNZIP_ERRORS as error:
            raise LineError(data.count(b"\n") + 1, unzip_fault(error)) from None
        return bytes(data)

    def check_not_cut_off(self, line: int, reason: object) -> None:
        """An incomplete row in a last line that never ended shows a half-written file."""
        if self._ends_inside_line and line == self._last_line:
            raise LineError(line, f"{CUT_OFF}: {reason}")

    @cached_property
    def _last_line(self) -> int:
        return self.text.count("\n") + 1

    def reject_line(self, line: int, reason: object, program_id: str | None = None) -> None:
        """Record a fault that leaves the rest of the file usable."""
        if len(self.rejections) >= limits.BAD_LINES:
            first = self.rejections[0]
            raise LineError(first.line or line, f"over {limits.BAD_LINES:,} bad lines, the first being: {first.reason}")
        self.rejections.append(Rejection(self.source, line, program_id, str(reason)))

    def program(self, utterances: list[Utterance], recording: str | None = None, *, alone: bool = True) -> Program:
        """A program named after this file and, unless it is alone in it, after its recording."""
        metadata = None if recording is None else {"recording": recording}
        program_id = self.source if alone else f"{self.source}#{recording}"
        aired_at = names.date_in(recording or "") or self._date
        return Program(program_id, utterances, aired_at=aired_at, metadata=metadata)

    def programs(self, tracks: dict[str, list[Utterance]]) -> list[Program]:
        """A program for each language of a caption file."""
        return [
            self.program(each, name if len(tracks) > 1 else None, alone=len(tracks) == 1)
            for name, each in tracks.items()
        ]

    def finish(self, program: Program) -> Program | Rejection:
        """What every program goes through, whatever its format."""
        try:
            self._check_text(program)
            complete_times(program.utterances)
        except UnusableInputError as error:
            line = error.line if isinstance(error, LineError) else program.line
            return Rejection(self.source, line, program.program_id, str(error))
        program.source = self.source
        program.series = program.series or self._series
        if program.aired_at is None:
            program.aired_at = names.date_in(program.program_id.removeprefix(self.source)) or self._date
        return program

    @cached_property
    def _date(self) -> str | None:
        return names.date_in(names.file_name(self.source))

    @cached_property
    def _series(self) -> str | None:
        part = self.options.series_from_path
        return names.series_in(self.source, part) if part else self.options.series or None

    def _speech(self, program: Program) -> str:
        """Take out what is not speech, and give the rest with a line for each utterance."""
        utterances = program.utterances
        text = "\n".join([utterance.text for utterance in utterances])
        characters = len(text) - len(utterances) + 1
        limits.enforce(characters, limits.CHARACTERS, "characters in a program: split it into its broadcasts")
        if program.story_offsets:  # they count the characters as written
            return text
        changed = marks.remove_tags(utterances, text)
        if not self.holds_records and marks.remove_markup(utterances, text):
            from storyseg.readers.words import one_line  # records never need it, and it takes 5 ms to import

            for utterance in utterances:
                utterance.text = one_line(utterance.text)
            changed = True
        if speakers.take_speakers(utterances, text, names=not self.holds_records) or changed:
            return "\n".join([utterance.text for utterance in utterances])
        return text

    def _check_text(self, program: Program) -> None:
        limits.enforce(len(program.utterances), limits.UTTERANCES, "utterances in a program")
        text = self._speech(program)
        if not text or text.isspace():
            raise UnusableInputError("the program has no text")
        if leftover := marks.find_leftover(text, markup=not self.holds_records):
            kind, words = leftover
            reason = f"the text is full of {kind} in a layout that is not known, as in {words!r}"
            raise LineError(program.line or self.line_of(words[:30]), reason)
        if self.first_undecodable_line is None:
            return
        lost = text.count(REPLACEMENT) + program.program_id.count(REPLACEMENT)
        if lost > 3 + len(text) / 1000 or lost > len(text) / 10:
            raise LineError(self.first_undecodable_line, wrong_encoding(self.encoding))
        if lost:
            reason = f"{wrong_encoding(self.encoding)}; the program was kept, with {REPLACEMENT} in their place"
            self.reject_line(self.first_undecodable_line, reason, program.program_id)
