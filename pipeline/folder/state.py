"""The one small file that names all else that an output folder remembers."""

import zlib
from typing import Any

import msgspec

from pipeline.folder.index import Level
from pipeline.folder.quality import Totals
from storyseg.output.layout import PRIVATE, PROGRAM_TABLES, Manifest, table_file

CATALOG = f"{PRIVATE}/catalog"
SHOWS = f"{PRIVATE}/shows.msgpack"  # what tells the shows apart
TRANSCRIPTS = f"{PRIVATE}/transcripts"
REJECTIONS = f"{PRIVATE}/rejections.parquet"
FORMAT_1_STATE = {name: f"{PRIVATE}/{name}.parquet" for name in ("sources", "faults", "copies")}
PART_FILES = (*PROGRAM_TABLES, TRANSCRIPTS)


class Checksum(msgspec.Struct, array_like=True):
    size: int
    crc: int
    stamp: str = ""  # while the file has this stamp, it is not read to check it

    @classmethod
    def of(cls, data: Any) -> Checksum:
        return cls(len(data), zlib.crc32(data))

    def extend(self, data: bytes) -> None:
        self.size, self.crc = self.size + len(data), zlib.crc32(data, self.crc)


class Show(msgspec.Struct):
    totals: Totals = msgspec.field(default_factory=Totals)  # of its published programs
    fit_id: str | None = None  # its own fit, which the saved model holds
    given: str | None = None  # or else the model that it was given
    fitted_on: int | None = None  # it is fitted again at twice as many programs; None for never

    @property
    def basis(self) -> str:
        return self.given or self.fit_id or ""


class State(msgspec.Struct, kw_only=True):
    manifest: Manifest = msgspec.field(default_factory=Manifest)  # from which a lost one is rebuilt
    reading: dict[str, Any] = {}  # the reading options that the folder remembers
    indexes: dict[str, list[Level]] = {}
    shows: dict[str, Show] = {}
    checksums: dict[str, Checksum] = {}  # of each file of a table
    last_part: int = 0
    last_part_weight: int = 0
    any_gone: bool = False  # some program may have left its file and kept its rows
    any_restored: bool = False  # some program's text was restored from its tables, and has no digest of its speech
    labels: str = ""  # a digest of the labels that were last applied in full

    @property
    def programs(self) -> int:
        return sum(show.totals.programs for show in self.shows.values())


def part_files(part: int) -> dict[str, str]:
    return {table: table_file(table, part) for table in PART_FILES}


def spare_copy(name: str) -> str:
    return f"{PRIVATE}/{name}"
