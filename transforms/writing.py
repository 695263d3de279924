"""Writing results as the tables that the command writes."""

import os
from collections.abc import Iterable, Iterator
from typing import Any

import apache_beam as beam
import pyarrow as pa
from apache_beam.transforms.window import GlobalWindows
from apache_beam.utils.windowed_value import WindowedValue

from storyseg.errors import UsageError
from storyseg.output.layout import MANIFEST, PRIVATE, STATE, TABLES, Manifest, parse_manifest, table_file, to_json
from storyseg.output.tables import SCHEMAS, rejected_table, result_tables, to_parquet
from storyseg.program import Rejection
from storyseg.storage import Storage, canonical
from transforms.batches import BATCH
from transforms.stages import Gather, RunStage, Stage

_PART_BYTES = 32 << 20


class WriteTables(beam.PTransform):
    """`SegmentedProgram`s and `Rejection`s to a folder of tables, in place of those that it last wrote there."""

    def __init__(
        self, folder: str | os.PathLike[str] = "", storage: Storage | None = None, *, stage: Stage | None = None
    ) -> None:
        super().__init__()
        self._storage, self._stage = storage or Storage(), stage
        if stage is None:
            if not folder:
                raise TypeError("WriteTables needs a folder")
            self._folder = canonical(os.fspath(folder))
            if self._storage.exists(f"{self._folder}/{STATE}") or _manifest(self._storage, self._folder).runs:
                raise UsageError(f"storyseg segment keeps {folder}: write to another folder")

    def expand(self, results: beam.PCollection) -> beam.PCollection:
        if self._stage:
            return RunStage(self._stage, to_parquet).expand(results)
        return (
            results
            | "Write" >> beam.ParDo(_WriteParts(self._storage, self._folder))
            | Gather()
            | "Publish" >> beam.Map(_publish, self._storage, self._folder)
        )


class _WriteParts(beam.DoFn):
    """Gives the folder of each part that it has written. Those of a bundle that failed are never published."""

    def __init__(self, storage: Storage, folder: str) -> None:
        self._storage, self._folder = storage, folder

    def start_bundle(self) -> None:
        self._results: list[Any] = []
        self._tables: list[dict[str, pa.Table]] = []

    def process(self, result: Any) -> Iterator[str]:
        self._results.append(result)
        if len(self._results) == BATCH:
            self._convert()
            if sum(tables["stories"].nbytes for tables in self._tables) >= _PART_BYTES:
                yield self._write()

    def finish_bundle(self) -> Iterator[WindowedValue]:
        if self._results:
            self._convert()
        if self._tables:
            yield GlobalWindows.windowed_value(self._write())

    def _convert(self) -> None:
        rejected = rejected_table([result for result in self._results if isinstance(result, Rejection)])
        segmented = [result for result in self._results if not isinstance(result, Rejection)]
        self._tables.append(result_tables(segmented) | {"rejected": rejected})
        self._results = []

    def _write(self) -> str:
        part = f"{self._folder}/{PRIVATE}/work/{os.urandom(12).hex()}"
        for name in self._tables[0]:
            self._storage.write(
                f"{part}/{name}", to_parquet(name, pa.concat_tables(each[name] for each in self._tables))
            )
        self._tables = []
        return part


def _manifest(storage: Storage, folder: str) -> Manifest:
    path = f"{folder}/{MANIFEST}"
    return parse_manifest(storage.read(path), folder) if storage.exists(path) else Manifest()


def _publish(parts: Iterable[str], storage: Storage, folder: str) -> str:
    """May be repeated after a failure."""
    old = _manifest(storage, folder)
    new = Manifest(tables={name: [] for name in TABLES} | {"changes": [table_file("changes", 0)]})
    storage.write(f"{folder}/{table_file('changes', 0)}", to_parquet("changes", SCHEMAS["changes"].empty_table()))
    for number, part in enumerate(sorted(parts)):
        for name in set(TABLES) - {"changes"}:
            new.tables[name].append(file := table_file(name, number))
            if storage.exists(f"{part}/{name}"):
                storage.move(f"{part}/{name}", f"{folder}/{file}")
    for name in TABLES:
        for file in set(old.tables.get(name, ())) - set(new.tables[name]):
            if storage.exists(f"{folder}/{file}"):
                storage.remove(f"{folder}/{file}")
    storage.write(f"{folder}/{MANIFEST}", to_json(new))
    storage.remove_folder(f"{folder}/{PRIVATE}/work")
    return folder
