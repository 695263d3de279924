"""What an output folder remembers of each file and each program, so that a run can tell what is new."""

from typing import Any, NamedTuple

import msgspec

from pipeline.folder.index import Record, key_of
from storyseg.copies import Fingerprint
from storyseg.corrections import Correction
from storyseg.program import Rejection

# A program's tag is the key of the file that its rows come from, or one of these.
GONE, UNPUBLISHED = 0, 1
READ_AGAIN = 0  # a file's tag, where it is not its stamp's
_OPTIONS_BITS = 20


class Copy(msgspec.Struct, array_like=True, gc=False):
    """One appearance of a program in the input."""

    source: str
    line: int | None
    digest: bytes
    speech: bytes  # a digest of just what decides the stories
    size: int  # in bytes
    characters: int  # of speech
    series: str | None = None
    piece: bool = False  # a table's rows, which may run on in another file
    richness: int = 0  # this and the next two are only for a program that has its file's name
    fingerprint: Fingerprint | None = None
    modified: str = ""  # the file's size and time, which a move keeps
    outline: bytes = b""  # stands for `speech` against a program that was restored from its tables
    spooled: tuple[str, int, int] | None = None  # if this run read it: the spool's file and number, and the offset

    def speaks_as(self, other: Copy) -> bool:
        return self.speech == other.speech if self.speech and other.speech else self.outline == other.outline != b""


class Measures(NamedTuple):
    """Of one program's stories."""

    stories: int
    seconds: float
    confidence: float | None
    filler: float  # the share of the text


class Rows(msgspec.Struct, array_like=True, gc=False):
    """A program's published rows, and what they were made from."""

    part: int
    copies: list[Copy]  # one, or the pieces of one; the part's transcripts hold their text
    show: str
    basis: str  # the id of the show's fit, or of the model that was given for it
    model_id: str
    story_ids: str  # separated by spaces
    measures: Measures
    version: str  # of storyseg


class Entry(msgspec.Struct, array_like=True, gc=False):
    program_id: str
    show: str = ""
    copies: list[Copy] = []
    older: list[bytes] = []  # the digests of copies that were superseded
    rows: Rows | None = None
    correction: Correction | None = None
    labels: bytes = b""  # a digest of the labels that the correction was made from
    unplaced: list[str] = []  # a line for each corrected start that the text no longer has
    failure: Rejection | None = None  # why the latest copy has no rows
    held_back: bool = False  # the failure is a loss of text, which --allow-loss accepts
    has_rejections: bool = False

    @property
    def key(self) -> int:
        return key_of(self.program_id)

    @property
    def published(self) -> list[Copy]:
        return self.rows.copies if self.rows else []

    @property
    def tag(self) -> int:
        if self.rows is None:
            return UNPUBLISHED
        source = self.rows.copies[-1].source
        return key_of(source) if any(copy.source == source for copy in self.copies) else GONE

    def is_older(self, copy: Copy) -> bool:
        return copy.speech in self.older or copy.digest in self.older


class FileEntry(msgspec.Struct, array_like=True, gc=False):
    source: str
    programs: bytes = b""  # their keys, as 64-bit integers
    ids: dict[str, str] = {}  # the lasting id of each program that the file names, by what follows the file's path
    options: dict[str, Any] = {}  # the reading options that were named for it
    has_rejections: bool = False


def file_tag(stamp: str, options_key: int) -> int:
    """The stamp in the high bits, and in the low ones the options that the run named."""
    return stamp_bits(key_of(stamp)) | options_key % (1 << _OPTIONS_BITS) if stamp else READ_AGAIN


def stamp_bits(tags: Any) -> Any:
    return tags >> _OPTIONS_BITS << _OPTIONS_BITS


encode = msgspec.msgpack.Encoder().encode
_decode_entry = msgspec.msgpack.Decoder(Entry).decode
_decode_file = msgspec.msgpack.Decoder(FileEntry).decode


def entry_of(record: Record) -> Entry:
    return _decode_entry(record.value)


def file_entry_of(record: Record) -> FileEntry:
    return _decode_file(record.value)
