"""The choices that say how files are read. Light to import, so that `--help` can list them."""

import codecs
from typing import NamedTuple

import msgspec

from storyseg.errors import UsageError

COLUMNS = (
    "program_id", "text", "start", "end", "speaker", "language", "series", "aired_at", "metadata",
    "utterance_index", "char_offset", "kind", "title",
)  # fmt: skip
TIME_UNITS = ("s", "ms")
JSON_LINES = ("jsonl", "ndjson")
_LINES_A_TURN = 16


class ReadOptions(msgspec.Struct, frozen=True, kw_only=True):
    encoding: str | None = None  # None detects it
    series: str | None = None  # for programs that do not state theirs
    series_from_path: str | None = None  # "folder", or "name" for the file's name without its date
    columns: tuple[str, ...] = ()  # FIELD=HEADING, for tables and labels
    time_unit: str | None = None  # of bare numbers in tables and Whisper-like JSON; None goes by the speaking rate
    date_order: str | None = None  # "dmy" or "mdy", for air dates such as 01/02/2024
    labels: bool = True  # False leaves a record's labels unread, so that a fault in them does not matter

    def __post_init__(self) -> None:
        if self.encoding is not None:
            try:
                codecs.lookup(self.encoding)
                "".encode(self.encoding)  # refuses codecs that are not for text, such as zip
            except LookupError, ValueError:
                raise UsageError(f"unknown encoding {self.encoding!r}: try utf-8, gb18030, big5 or utf-16") from None
        if self.series is not None and self.series_from_path is not None:
            raise UsageError("name the series or take it from the path, not both")
        for name, value, choices in (
            ("part of the path", self.series_from_path, ("folder", "name")),
            ("time unit", self.time_unit, TIME_UNITS),
            ("date order", self.date_order, ("dmy", "mdy")),
        ):
            if value is not None and value not in choices:
                raise UsageError(f"unknown {name} {value!r}: choose from {', '.join(choices)}")
        for column in self.columns:
            field, _, heading = column.partition("=")
            if field not in COLUMNS or not heading:
                raise UsageError(f"{column!r} is not FIELD=HEADING with one of the fields {', '.join(COLUMNS)}")


class Share(NamedTuple):
    """One reader's part of a file that several read at once. They take turns at the lines of JSON Lines.

    The first reader alone reads any other format, and tells of the faults of the whole file.
    """

    reader: int = 0
    readers: int = 1

    def holds(self, line: int) -> bool:
        return line // _LINES_A_TURN % self.readers == self.reader


class SharedReadOptions(ReadOptions, frozen=True, kw_only=True):
    """Apart from `ReadOptions`, which are the user's and are stored."""

    share: Share
