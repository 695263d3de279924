"""The files of the `topics` table and of its private state, changed all together or not at all.

A part holds stories of one month, and exists twice: in the table, and in the state with each story's terms. Changed
parts are staged, the index last. From then on the update counts as decided, and this run or the next moves them.
"""

from collections.abc import Callable, Iterable
from datetime import date

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from storyseg.arrays import Ints
from storyseg.errors import StorysegError
from storyseg.feed.topics import LINKED, TABLE, UNDATED, WINDOW_DAYS, WINDOW_STORIES
from storyseg.output.layout import PRIVATE
from storyseg.storage import Storage

PART_STORIES = 10_000
FORMAT_VERSION = 1
_STATE = f"{PRIVATE}/topics"
_INDEX = f"{_STATE}/index.json"
_EMPTY = "empty"  # the table's one part while it has no rows, so that readers find its columns


class Part(msgspec.Struct):
    first_day: int
    last_day: int
    stories: int
    topics: int  # opened here


class Index(msgspec.Struct):
    format_version: int = FORMAT_VERSION
    run_id: str | None = None  # the last run of `segment` that the table has followed
    dropped: int = 0  # rows so far. It salts new ids, so that a story that comes back cannot open its topic twice
    parts: dict[str, Part] = {}


def month_of(day: int) -> str:
    return "undated" if day == UNDATED else date.fromordinal(day).isoformat()[:7]


class TopicParts:
    """Holds in memory only the parts that were last asked for. The caller holds the folder's lock."""

    def __init__(self, storage: Storage, folder: str) -> None:
        self._storage, self._folder, self._staged = storage, folder, f"{folder}/{_STATE}/staged"
        self._loaded: dict[str, pa.Table] = {}
        self._unsaved: set[str] = set()
        self._saved: set[str] = set()
        if storage.exists(f"{self._staged}/{_INDEX}"):
            self._publish()
        storage.remove_folder(self._staged)
        self.index = self._read_index(folder) if storage.exists(f"{folder}/{_INDEX}") else Index()
        present = {f"{each}/{name}" for each in ("topics", _STATE) for name in storage.names(f"{folder}/{each}")}
        if not present >= _files_of(self.index):  # to delete the table is to ask for a new one
            self.index = Index()

    def read(self, name: str, columns: list[str] | None = None) -> pa.Table:
        if name in self._loaded:
            return self._loaded[name].select(columns) if columns else self._loaded[name]
        root = self._staged if name in self._saved else self._folder
        with self._storage.open_ranges(f"{root}/{_state_file(name)}") as file:
            return pq.ParquetFile(file).read(columns, use_threads=False)

    def replace(self, name: str, rows: pa.Table) -> None:
        self._hold(name, rows)
        self._keep_only(())

    def append(self, rows: pa.Table) -> None:
        """Adds rows of one month."""
        month = month_of(rows["day"][0].as_py())
        name = max((name for name in self.index.parts if name.startswith(month)), default=f"{month}-0000")
        if name in self.index.parts and self.index.parts[name].stories >= PART_STORIES:
            name = f"{month}-{int(name.rpartition('-')[2]) + 1:04}"
        self._hold(name, pa.concat_tables([self.read(name), rows]) if name in self.index.parts else rows)

    @property
    def last_day(self) -> int:
        return max((part.last_day for part in self.index.parts.values() if part.last_day != UNDATED), default=0)

    def is_sparse(self, days: Ints) -> bool:
        """Whether rows of these days, and all that are near them, would neither fill a part nor a window."""
        stories = sum(self.index.parts[name].stories for name in self._within_reach(days))
        return stories + len(days) < min(PART_STORIES, WINDOW_STORIES)

    def near(self, days: Ints) -> pa.Table:
        """The rows that stories of these days, which are in order, may be compared with."""
        wanted, stories = [], 0
        for name in self._within_reach(days):
            if stories < WINDOW_STORIES:
                wanted.append(name)
                stories += self.index.parts[name].stories
        self._keep_only(wanted)
        self._loaded = {name: self.read(name) for name in sorted(wanted)}
        return pa.concat_tables([LINKED.empty_table(), *self._loaded.values()])

    def _within_reach(self, days: Ints) -> list[str]:
        """The nearest part first."""
        parts, undated = self.index.parts, days[0] == UNDATED
        first, last = (self.last_day,) * 2 if undated else (int(days[0]), int(days[-1]))

        def distances(name: str) -> tuple[int, int]:
            """Of the part's nearest and farthest day."""
            if parts[name].last_day == UNDATED:
                return (-1, -1) if undated else (WINDOW_DAYS, WINDOW_DAYS)
            after, before = parts[name].first_day - last, first - parts[name].last_day
            return max(0, after, before), max(abs(after), abs(before))

        return sorted(
            (name for name in sorted(parts, reverse=True) if distances(name)[0] <= WINDOW_DAYS), key=distances
        )

    def commit(self, run_id: str | None, still_held: Callable[[], bool]) -> None:
        self._keep_only(())
        if not self.index.parts:
            self._write(_table_file(_EMPTY), TABLE.empty_table())
        if not still_held():
            raise StorysegError(f"another run took over {self._folder} while this one was stalled")
        self.index.run_id = run_id
        self._storage.write(f"{self._staged}/{_INDEX}", msgspec.json.encode(self.index), durable=True)
        self._publish()
        self._storage.remove_folder(self._staged)

    def _hold(self, name: str, rows: pa.Table) -> None:
        if len(rows):
            first_day, last_day = pc.min_max(rows["day"]).as_py().values()
            self.index.parts[name] = Part(first_day, last_day, len(rows), pc.sum(rows["is_first"]).as_py())
            self._loaded[name] = rows.combine_chunks()
            self._unsaved.add(name)
        else:
            del self.index.parts[name]

    def _keep_only(self, names: Iterable[str]) -> None:
        for name in self._loaded.keys() - names:
            rows = self._loaded.pop(name)
            if name in self._unsaved:
                self._write(_state_file(name), rows)
                self._write(_table_file(name), rows.select(TABLE.names))
                self._unsaved.remove(name)
                self._saved.add(name)

    def _write(self, file: str, rows: pa.Table) -> None:
        with self._storage.create(f"{self._staged}/{file}", durable=True) as stream:
            pq.write_table(rows, stream, use_dictionary=["program_id", "topic_id", "label"])

    def _publish(self) -> None:
        storage, folder, files = self._storage, self._folder, _files_of(self._read_index(self._staged))
        for file in sorted(files.intersection(storage.names(self._staged))):
            storage.move(f"{self._staged}/{file}", f"{folder}/{file}")
        for each in ("topics", _STATE):
            for name in storage.names(f"{folder}/{each}"):
                if name.startswith("storyseg-") and name.endswith(".parquet") and f"{each}/{name}" not in files:
                    storage.remove(f"{folder}/{each}/{name}")
        storage.move(f"{self._staged}/{_INDEX}", f"{folder}/{_INDEX}")

    def _read_index(self, root: str) -> Index:
        try:
            content = msgspec.json.decode(self._storage.read(f"{root}/{_INDEX}"))
            if content["format_version"] > FORMAT_VERSION:
                raise StorysegError(f"the topics of {self._folder} are from a newer release: upgrade storyseg")
            return msgspec.convert(content, Index)
        except ValueError, KeyError, TypeError:
            raise StorysegError(f"{root}/{_INDEX} is damaged: delete {_STATE}/ to link all stories anew") from None


def _table_file(name: str) -> str:
    return f"topics/storyseg-{name}.parquet"


def _state_file(name: str) -> str:
    return f"{_STATE}/storyseg-{name}.parquet"


def _files_of(index: Index) -> set[str]:
    return {*map(_table_file, index.parts), *map(_state_file, index.parts)} or {_table_file(_EMPTY)}
