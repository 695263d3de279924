"""What the workers of a run are told, and the files through which its stages hand work on."""

import functools
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from pipeline.folder.index import (
    Index,
    KeyRange,
    Record,
    key_of,
    open_parquet,
    read_sorted,
    records_of,
    to_table,
    write_sorted,
)
from pipeline.folder.state import CATALOG, State
from storyseg.errors import StorysegError
from storyseg.settings import Settings
from storyseg.storage import Storage

# Bytes of transcript in a task, and so in a table file: from some twenty half-hour programs to some six hundred.
SMALLEST_TASK = 512 << 10
LARGEST_TASK = 16 << 20
PROGRAM_WEIGHT = 2 << 10  # what a program or a file costs however short it is, in bytes of transcript


class Request(msgspec.Struct, kw_only=True):
    """What a run is to do."""

    settings: Settings
    reading: dict[str, Any] = {}  # the reading options that the command names
    given: str | None = None  # the id of the --model
    regroup: bool = False  # every program that is read is given its show again
    forget_shows: bool = False  # and the shows are found anew
    trial: bool = False  # the given model cuts this input, and does not become the folder's
    refit: bool = False
    forget_fits: bool = False  # also of the shows that are not in this input
    taught: list[str] = []  # the shows whose given model learned from labels, which a refit would lose
    prune: bool = False
    allow_loss: bool = False
    labels: str = ""  # their digest
    damaged: dict[int, list[str]] = {}  # the damaged files of each part
    scan: bool = False  # programs that are not read tonight may be pruned, labelled or mended
    reread: list[str] = []  # unchanged files whose text is needed again
    prune_refused: str = ""  # why --prune was held back
    plan_only: bool = False  # stop before the real work, unless only that can tell which ids a refit would lose

    @property
    def reading_key(self) -> int:
        return key_of(msgspec.json.encode(self.reading, order="sorted"))


class Job(msgspec.Struct, frozen=True, kw_only=True):
    """Small, since it is part of the graph. All else goes through files."""

    storage: Storage
    scratch: str  # the folder for the hand-over, which outlives a killed run
    workers: int
    folder: str | None = None  # the output folder, which workers only read; None for `fit`
    fits: bool = True  # False with a given model
    launch: bytes = msgspec.field(default_factory=lambda: os.urandom(8))  # keeps a worker's caches to one run

    @property
    def staged(self) -> str:
        """The folder that mirrors the output folder with the files to publish."""
        return f"{self.scratch}/staged"

    @property
    def request(self) -> Request:
        return self.shared("request", Request)

    @property
    def state(self) -> State:
        """The output folder's, before this run."""
        return self.shared("state", State)

    def index(self, name: str) -> Index:
        return Index(self.storage, f"{self.folder}/{CATALOG}", self.state.indexes.get(name, []))

    @functools.lru_cache(maxsize=64)  # noqa: B019  (a job is small)
    def is_present(self, source: str) -> bool:
        """Whether the file is in this run's input."""
        keys, key = np.frombuffer(self.shared("present", bytes), np.int64), key_of(source)
        return bool(keys.take(keys.searchsorted(key), mode="clip") == key)

    def save(self, name: str, value: object) -> None:
        self.storage.write(f"{self.scratch}/{name}", msgspec.msgpack.encode(value))

    def load[T](self, name: str, kind: type[T]) -> T:
        return msgspec.msgpack.decode(self.storage.read(f"{self.scratch}/{name}"), type=kind)

    def has(self, name: str) -> bool:
        return self.storage.exists(f"{self.scratch}/{name}")

    def shared[T](self, name: str, kind: type[T]) -> T:
        """Like `load`, for what many tasks read and none changes."""
        values = _cache(self)
        if name not in values:
            values[name] = self.load(name, kind)
        return values[name]

    def read_table(self, name: str) -> pa.Table:
        """A Parquet file of the output folder."""
        return open_parquet(self.storage.read(f"{self.folder}/{name}")).read(use_threads=False)

    def send(self, records: Sequence[Record]) -> list[str]:
        """Stores records for the tasks of a later stage, and gives the names by which they `receive` them."""
        if not records:
            return []
        write_sorted(self.storage, f"{self.scratch}/{(name := unique_name('records'))}", to_table(records))
        return [name]

    def receive(self, names: Iterable[str], keys: KeyRange) -> Iterator[Record]:
        return records_of(self.received_table(names, keys))

    def received_table(self, names: Iterable[str], keys: KeyRange) -> pa.Table:
        return read_sorted(self.storage, (f"{self.scratch}/{name}" for name in names), keys)

    def plan(self, stage: str, tasks: Callable[[Job], Iterable[tuple[int, Any]]]) -> list[str]:
        """The names of a stage's tasks, the heaviest first so that workers finish together. A rerun keeps them."""
        if self.has(plan := f"plans/{stage}"):
            return self.load(plan, list[str])
        weights = {}
        for number, (weight, task) in enumerate(tasks(self)):
            weights[name := f"tasks/{stage}/{number:06}-{weight}"] = weight
            self.save(name, task)
        self.save(plan, names := sorted(weights, key=lambda name: -weights[name]))
        return names

    def outcomes[T](self, stage: str, kind: type[T]) -> Iterator[T]:
        """What a stage's tasks gave. Each is counted once, however often a runner repeated it."""
        try:
            for name in sorted(self.load(f"plans/{stage}", list[str])):
                yield self.load(f"{name}.done", kind)
        except FileNotFoundError:
            raise StorysegError(f"the runner reported success, but left the {stage} stage undone") from None

    def progress(self) -> dict[str, float]:
        """The finished share of each long stage that has begun."""
        shares = {}
        for stage, doing in _LONG_STAGES.items():
            weights = [0, 0]
            for name in self.storage.names(f"{self.scratch}/tasks/{stage}"):
                weight, done, _ = name.partition("-")[2].partition(".done")
                weights[bool(done)] += int(weight)
            if weights[0]:
                shares[doing] = weights[1] / weights[0]
        return shares


class Sent(msgspec.Struct):
    """Records for a later stage."""

    names: list[str] = []
    count: int = 0

    def send(self, job: Job, records: list[Record]) -> None:
        self.names += job.send(records)
        self.count += len(records)
        records.clear()

    @classmethod
    def of(cls, parts: Iterable[Sent]) -> Sent:
        total = cls()
        for part in parts:
            total.names += part.names
            total.count += part.count
        return total


_LONG_STAGES = {
    "read": "reading",
    "analyse": "analysing",
    "fit": "fitting",
    "segment": "segmenting",
    "write": "writing",
}


@functools.lru_cache(maxsize=1)
def _cache(job: Job) -> dict[str, Any]:
    return {}


def unique_name(folder: str) -> str:
    """A runner may run a task twice, even at the same time, so no attempt writes over another's files."""
    return f"{folder}/{os.urandom(12).hex()}"


def divide[T](
    items: Sequence[T], weigh: Callable[[T], int], workers: int, largest: int = LARGEST_TASK
) -> Iterator[list[T]]:
    """Runs of items that shrink as the work runs out: few tasks, yet no worker is left alone with a long one."""
    remaining = sum(map(weigh, items))
    group: list[T] = []
    weight = 0
    for item in items:
        group.append(item)
        weight += weigh(item)
        if (
            weight >= min(max(remaining // (2 * workers), SMALLEST_TASK), largest)
            and remaining - weight >= SMALLEST_TASK
        ):
            yield group
            remaining -= weight
            group, weight = [], 0
    if group:
        yield group
