"""What an output folder remembers of its input, so that a run can tell what is new."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from storyseg.errors import StorysegError
from storyseg.program import Rejection
from storyseg.results import PRIVATE
from storyseg.storage import Storage


class Copy(msgspec.Struct, array_like=True, gc=False):
    """One appearance of a program in the input. At most one copy of a program is published."""

    program_id: str
    source: str
    line: int | None
    digest: bytes
    size: int
    part: int | None = None  # the table files that hold its rows, if it is the published copy
    model_id: str | None = None  # the model that segmented it, or that failed to
    stories: int = 0
    duration: float = 0.0
    gone: bool = False  # published, but no longer in its source
    superseded_by: str | None = None
    failure: str | None = None
    spooled: tuple[str, int] | None = None  # file and offset, if this run read it; not stored


_SCHEMAS = {
    "sources": pa.schema({"source": pa.string(), "stamp": pa.string()}),
    "faults": pa.schema({"source": pa.string(), "line": pa.int64(), "program_id": pa.string(), "reason": pa.string()}),
    "copies": pa.schema(
        {
            "program_id": pa.string(),
            "source": pa.string(),
            "line": pa.int64(),
            "digest": pa.binary(),
            "size": pa.int64(),
            "part": pa.int32(),
            "model_id": pa.string(),
            "stories": pa.int32(),
            "duration": pa.float64(),
            "gone": pa.bool_(),
            "superseded_by": pa.string(),
            "failure": pa.string(),
        }
    ),
}
STATE_FILES = {name: f"{PRIVATE}/{name}.parquet" for name in _SCHEMAS}


@dataclass
class Catalog:
    """Kept as Arrow tables: only the programs that a run touches become Python objects."""

    sources: pa.Table = field(default_factory=_SCHEMAS["sources"].empty_table)
    faults: pa.Table = field(default_factory=_SCHEMAS["faults"].empty_table)  # what the readers rejected
    copies: pa.Table = field(default_factory=_SCHEMAS["copies"].empty_table)

    @classmethod
    def load(cls, storage: Storage, folder: str) -> Catalog:
        return cls(**{name: read_parquet(storage, f"{folder}/{file}") for name, file in STATE_FILES.items()})

    def save(self, storage: Storage, folder: str) -> None:
        for name, file in STATE_FILES.items():
            write_parquet(storage, f"{folder}/{file}", getattr(self, name))

    def copies_of(self, program_ids: Collection[str] | pa.ChunkedArray) -> dict[str, list[Copy]]:
        rows = self.copies.filter(among(self.copies["program_id"], program_ids))
        programs: dict[str, list[Copy]] = {}
        for values in zip(*(column.to_pylist() for column in rows.columns), strict=True):
            programs.setdefault(values[0], []).append(Copy(*values))
        return programs

    def stale(self, model_id: str | None) -> pa.ChunkedArray:
        """Which copies have not been through this model. None stands for a model yet to be fitted."""
        return pc.fill_null(pc.not_equal(self.copies["model_id"], pa.scalar(model_id, pa.string())), True)

    def replace_copies(self, programs: dict[str, list[Copy]]) -> None:
        new = _table("copies", [copy for copies in programs.values() for copy in copies])
        self.copies = pa.concat_tables([_without(self.copies, "program_id", programs), new])

    def replace_sources(self, stamps: dict[str, str], faults: list[Rejection]) -> None:
        new = pa.table([list(stamps), list(stamps.values())], schema=_SCHEMAS["sources"])
        self.sources = pa.concat_tables([_without(self.sources, "source", stamps), new])
        self.faults = pa.concat_tables([_without(self.faults, "source", stamps), _table("faults", faults)])

    def keep_sources(self, sources: pa.Array) -> None:
        self.sources = self.sources.filter(among(self.sources["source"], sources))
        self.faults = self.faults.filter(among(self.faults["source"], sources))

    def forget_parts(self, parts: Collection[int]) -> None:
        """Has the programs of these parts segmented again."""
        lost = pc.is_in(self.copies["part"], pa.array(parts, pa.int32()))
        column = pc.if_else(lost, pa.scalar(None, pa.string()), self.copies["model_id"])
        self.copies = self.copies.set_column(self.copies.schema.get_field_index("model_id"), "model_id", column)

    def rejections(self) -> list[Rejection]:
        """The input that could not be used."""
        failed = self.copies.filter(pc.is_valid(self.copies["failure"]))
        return [Rejection(**row) for row in self.faults.to_pylist()] + [
            Rejection(row["source"], row["line"], row["program_id"], row["failure"]) for row in failed.to_pylist()
        ]

    def superseded(self) -> list[Rejection]:
        rows = self.copies.filter(pc.is_valid(self.copies["superseded_by"])).to_pylist()
        return [
            Rejection(row["source"], row["line"], row["program_id"], f"superseded by {row['superseded_by']}")
            for row in rows
        ]


def among(column: pa.ChunkedArray, values: Iterable[str] | pa.Array | pa.ChunkedArray) -> pa.ChunkedArray:
    if not isinstance(values, pa.Array | pa.ChunkedArray):
        values = pa.array(list(values), pa.string())
    return pc.is_in(column, values)


def read_parquet(storage: Storage, path: str) -> pa.Table:
    data = storage.read(path)
    try:
        return pq.ParquetFile(pa.BufferReader(data)).read(use_threads=False)
    except pa.ArrowInvalid, OSError:
        remedy = "restore it, or use a new folder" if f"/{PRIVATE}/" in path else "delete it to have it made again"
        raise StorysegError(f"{path} is damaged: {remedy}") from None


def write_parquet(storage: Storage, path: str, table: pa.Table, **options: Any) -> None:
    with storage.create(path, durable=True) as stream:
        pq.write_table(table, stream, **options)


def _without(table: pa.Table, column: str, values: Iterable[str]) -> pa.Table:
    return table.filter(pc.invert(among(table[column], values)))


def _table(name: str, records: list[Copy] | list[Rejection]) -> pa.Table:
    schema = _SCHEMAS[name]
    return pa.table([[getattr(record, column) for record in records] for column in schema.names], schema=schema)
