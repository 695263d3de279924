"""Records by key, in sorted Parquet files, so that a task reads only the keys that are its own.

An index is a log-structured merge tree: each run adds a level with its changes, and takes in the newest levels while
they are no more than twice its size. So a run writes in proportion to what is new, and there are few levels.
"""

import functools
import hashlib
import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import BinaryIO, NamedTuple

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from storyseg.errors import StorysegError
from storyseg.storage import Storage

KEYS = 1 << 62  # among ten million keys, two are equal once in a hundred thousand archives
REMOVED = -1  # the tag of a record that hides those of older levels
RECORDS_IN_A_TASK = 10_000
_ROW_GROUP = 512
_SCHEMA = pa.schema({"key": pa.int64(), "tag": pa.int64(), "value": pa.binary()})


class Record(NamedTuple):
    key: int
    tag: int  # what can be asked of all records without reading their values
    value: bytes


class KeyRange(NamedTuple):
    low: int = 0
    high: int = KEYS  # not included


class Slice(msgspec.Struct, frozen=True, array_like=True):
    """One file of a level."""

    name: str
    keys: KeyRange
    records: int


type Level = list[Slice]


@functools.lru_cache(maxsize=64)  # a step asks for a program's key, and its file's, several times over
def key_of(*parts: object) -> int:
    text = "\0".join(map(str, parts)).encode(errors="surrogatepass")
    return 2 + int.from_bytes(hashlib.blake2b(text, digest_size=8).digest()) % (KEYS - 2)  # 0 and 1 are free for tags


def key_ranges(records: int) -> list[KeyRange]:
    """Ranges that share out so many records among tasks of bounded size."""
    count = math.ceil(records / RECORDS_IN_A_TASK)
    return [KeyRange(KEYS * number // count, KEYS * (number + 1) // count) for number in range(count)]


def to_table(records: Sequence[Record]) -> pa.Table:
    return pa.table(list(zip(*records, strict=True)), _SCHEMA) if records else _SCHEMA.empty_table()


def records_of(table: pa.Table) -> Iterator[Record]:
    return map(Record, *(column.to_pylist() for column in table.columns), strict=True)


def write_sorted(storage: Storage, path: str, table: pa.Table, durable: bool = False) -> None:
    ordered = table.take(np.argsort(table["key"].to_numpy(), kind="stable"))
    with storage.create(path, durable) as stream:
        pq.write_table(ordered, stream, _ROW_GROUP, use_dictionary=False, compression="zstd", write_statistics=["key"])


def open_parquet(source: BinaryIO | bytes) -> pq.ParquetFile:
    """Without reading ahead, which starts a thread: a launcher that has one cannot fork its workers."""
    return pq.ParquetFile(pa.BufferReader(source) if isinstance(source, bytes) else source, pre_buffer=False)


def read_sorted(storage: Storage, paths: Iterable[str], keys: KeyRange | np.ndarray, values: bool = True) -> pa.Table:
    """The records in a range or with these sorted keys, file by file."""
    columns = _SCHEMA.names[: 3 if values else 2]
    tables = [_SCHEMA.empty_table().select(columns)]
    for path in paths:
        try:
            with storage.open_ranges(path) as stream:
                tables.append(_read(open_parquet(stream), keys, columns))
        except pa.ArrowInvalid, FileNotFoundError:
            raise StorysegError(f"{path} is damaged or lost: restore it, or use a new folder") from None
    return pa.concat_tables(tables)


def _read(file: pq.ParquetFile, keys: KeyRange | np.ndarray, columns: list[str]) -> pa.Table:
    groups = [file.metadata.row_group(number) for number in range(file.num_row_groups)]
    statistics = [group.column(0).statistics for group in groups if group.num_rows]
    lows, highs = np.array([(each.min, each.max) for each in statistics], np.int64).reshape(-1, 2).T
    if isinstance(keys, KeyRange):
        table = file.read_row_groups(np.flatnonzero((lows < keys.high) & (highs >= keys.low)), columns, False)
        first, end = table["key"].to_numpy().searchsorted(keys)
        return table[first:end]
    # Most keys that are looked up are new, so values are fetched only from the groups that do hold one.
    likely = np.flatnonzero(keys.searchsorted(lows) < keys.searchsorted(highs, "right"))
    found = np.intersect1d(file.read_row_groups(likely, ["key"], False)["key"].to_numpy(), keys, assume_unique=True)
    table = file.read_row_groups(np.unique(highs.searchsorted(found)), columns, False)
    return table.filter(np.isin(table["key"].to_numpy(), found))


def latest(table: pa.Table, keep_removed: bool = False) -> pa.Table:
    """Of each key, the record that comes last."""
    _, from_the_end = np.unique(table["key"].to_numpy()[::-1], return_index=True)
    rows = len(table) - 1 - from_the_end
    return table.take(rows if keep_removed else rows[table["tag"].to_numpy()[rows] != REMOVED])


@dataclass(frozen=True)
class Index:
    storage: Storage
    folder: str
    levels: Sequence[Level]  # the oldest first
    staged: str | None = None  # where a level lies that is not published yet

    @property
    def size(self) -> int:
        """At least the number of records."""
        return sum(piece.records for piece in itertools.chain(*self.levels))

    def get(self, keys: Iterable[int]) -> dict[int, Record]:
        if not self.levels or not len(wanted := np.unique(np.fromiter(keys, np.int64))):
            return {}
        slices = [piece for piece in itertools.chain(*self.levels) if np.ptp(wanted.searchsorted(piece.keys))]
        table = read_sorted(self.storage, map(self._path, slices), wanted)
        return {record.key: record for record in records_of(latest(table))}

    def history(self, keys: KeyRange, values: bool = True) -> pa.Table:
        """Every level's records in the range, the oldest first."""
        slices = [
            each for each in itertools.chain(*self.levels) if each.keys.low < keys.high and keys.low < each.keys.high
        ]
        return read_sorted(self.storage, map(self._path, slices), keys, values)

    def tags(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """All keys in order, and their tags, a range at a time."""
        for keys in key_ranges(math.ceil(self.size / 20)):
            table = latest(self.history(keys, values=False))
            yield table["key"].to_numpy(), table["tag"].to_numpy()

    def _path(self, piece: Slice) -> str:
        staged = self.staged is not None and self.storage.exists(f"{self.staged}/{piece.name}")
        return f"{self.staged if staged else self.folder}/{piece.name}"

    def split(self, new_records: int) -> tuple[Index, Index]:
        """The levels that stay as they are, and those that a new level of this size takes in."""
        kept = list(self.levels)
        while kept and (size := sum(piece.records for piece in kept[-1])) <= 2 * new_records:
            new_records += size
            kept.pop()
        return Index(self.storage, self.folder, kept), Index(self.storage, self.folder, self.levels[len(kept) :])
