"""What the workers of a run are told, and the files through which its stages hand work on."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

import msgspec

from pipeline.inputs import InputFile
from storyseg.errors import StorysegError
from storyseg.readers import ReadOptions
from storyseg.settings import Settings
from storyseg.storage import Storage

T = TypeVar("T")

# Bytes of transcript in a task, and so in a table file: from some twenty half-hour programs to some six hundred.
SMALLEST_TASK = 512 << 10
LARGEST_TASK = 16 << 20


class Job(msgspec.Struct, frozen=True, kw_only=True):
    """Small, since it is part of the graph. All else goes through files."""

    storage: Storage
    scratch: str  # the folder for the hand-over
    workers: int
    read_options: ReadOptions
    model_id: str | None = None  # None: the job fits the model
    # Only for `segment`:
    run_id: str = ""
    folder: str | None = None  # the output folder, which workers only read
    staged: str | None = None  # the folder that mirrors it with the files to publish
    prune: bool = False
    refit_at: int | None = None  # with this many programs in the input, stop and ask for a new fit

    def save(self, name: str, value: object) -> None:
        self.storage.write(f"{self.scratch}/{name}", msgspec.msgpack.encode(value))

    def load(self, name: str, kind: type[T]) -> T:
        return msgspec.msgpack.decode(self.storage.read(f"{self.scratch}/{name}"), type=kind)

    def prepare(self, files: list[InputFile], present: list[str], settings: Settings) -> None:
        """Stores the files to read, the sources of all of the run's input, and the settings."""
        for name, value in {"files": files, "first": files[:1], "present": present, "settings": settings}.items():
            self.save(name, value)

    def add_tasks(self, stage: str, tasks: Iterable[tuple[int, Any]]) -> list[str]:
        """Stores (weight, task) pairs and returns their names, heaviest first so that workers finish together."""
        names = []
        for number, (weight, task) in sorted(enumerate(tasks), key=lambda numbered: -numbered[1][0]):
            names.append(f"tasks/{stage}/{number:06}-{weight}")
            self.save(names[-1], task)
        return names

    def finish_task(self, name: str, outcome: object) -> None:
        self.save(f"{name}.done", outcome)

    def outcomes(self, stage: str, kind: type[T]) -> Iterator[T]:
        """What a stage's tasks gave. Each is counted once, however often a runner repeated it."""
        names = set(self.storage.names(f"{self.scratch}/tasks/{stage}"))
        for name in sorted(name for name in names if not name.endswith(".done")):
            if f"{name}.done" not in names:
                raise StorysegError(f"the runner reported success, but left a task of the {stage} stage undone")
            yield self.load(f"tasks/{stage}/{name}.done", kind)

    def progress(self) -> dict[str, float]:
        """The finished share of each stage that has begun."""
        weights: dict[str, list[int]] = {}
        for name in self.storage.names(f"{self.scratch}/tasks"):
            stage, _, task = name.partition("/")
            weight, done, _ = task.partition("-")[2].partition(".done")
            weights.setdefault(stage, [0, 0])[bool(done)] += int(weight)
        return {stage: done / max(total, 1) for stage, (total, done) in weights.items()}


def divide[T](items: Sequence[T], weigh: Callable[[T], int], workers: int) -> Iterator[list[T]]:
    """Runs of items that shrink as the work runs out: few tasks, yet no worker is left alone with a long one."""
    remaining = sum(map(weigh, items))
    group: list[T] = []
    weight = 0
    for item in items:
        group.append(item)
        weight += weigh(item)
        if weight >= min(max(remaining // (2 * workers), SMALLEST_TASK), LARGEST_TASK):
            yield group
            remaining -= weight
            group, weight = [], 0
    if group:
        yield group
