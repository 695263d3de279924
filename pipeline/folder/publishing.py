"""Changing an output folder safely.

A run stages its files in a work folder, the manifest last. From then on the run counts as decided: its files
are moved into place one by one, the manifest last again, by the run itself or else by the next one.
"""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import msgspec

from pipeline.folder.catalog import STATE_FILES, Catalog, write_parquet
from pipeline.folder.lock import lock
from pipeline.progress import say
from storyseg.errors import StorysegError
from storyseg.output.tables import SCHEMAS
from storyseg.results import FORMAT_VERSION, MANIFEST, PRIVATE, TABLES, Manifest, model_file, parse_manifest, table_file
from storyseg.storage import Storage, is_url

_REMOTE_MOVES_AT_ONCE = 16


@dataclass
class OutputFolder:
    storage: Storage
    path: str
    still_held: Callable[[], bool] = lambda: False

    @property
    def work(self) -> str:
        return f"{self.path}/{PRIVATE}/work"

    def manifest(self) -> Manifest | None:
        if not self.storage.exists(f"{self.path}/{MANIFEST}"):
            return None
        manifest = parse_manifest(self.storage.read(f"{self.path}/{MANIFEST}"), self.path)
        if not self.storage.exists(f"{self.path}/{STATE_FILES['copies']}"):
            raise StorysegError(f"{self.path} has lost its state in {PRIVATE}/: restore it, or use a new folder")
        return manifest

    def unpublished(self) -> list[str]:
        """The staging folders of runs that were decided and then interrupted."""
        names = self.storage.names(self.work)
        return [f"{self.work}/{name.rpartition('/')[0]}" for name in names if name.endswith(f"/staged/{MANIFEST}")]

    @contextmanager
    def held(self, check_for_orphans: Callable[[], None]) -> Iterator[Manifest]:
        """Locks the folder, finishes or discards what a dead run left, and gives the manifest."""
        self.manifest()  # a folder of a newer release is not touched at all
        with lock(self.storage, self.path) as self.still_held:
            check_for_orphans()
            for staged in self.unpublished():
                say("publishing the results of an interrupted run")
                self._publish(staged)
            self.storage.remove_folder(self.work)
            try:
                yield self.manifest() or self._create()
            finally:
                with suppress(OSError):  # the next run tidies up
                    if self.still_held() and not self.unpublished():
                        self.storage.remove_folder(self.work)

    def commit(self, staged: str, old: Manifest | None, new: Manifest) -> None:
        """Publishes the staged files. The new manifest gets to list the table files among them."""
        ours = (
            set() if old is None else {*STATE_FILES.values(), *map(model_file, old.models)}.union(*old.tables.values())
        )
        names = self.storage.names(staged)
        for name in names:
            if name not in ours and self.storage.exists(f"{self.path}/{name}"):
                raise StorysegError(f"{self.path}/{name} is in the way: storyseg did not write it, so move it")
        for table in TABLES:
            kept = {f"{table}/{name}" for name in self.storage.names(f"{self.path}/{table}")} & ours
            new.tables[table] = sorted(kept | {name for name in names if name.startswith(f"{table}/")})
        if not self.still_held():
            raise StorysegError(f"another run took over {self.path} while this one was stalled")
        self.storage.write(f"{staged}/{MANIFEST}", to_json(new), durable=True)
        self._publish(staged)

    def stage_missing_tables(self, staged: str) -> None:
        """Every table has a first file, empty if need be, so that readers find its columns."""
        for table in TABLES:
            name = table_file(table, 0)
            if not self.storage.exists(f"{self.path}/{name}") and not self.storage.exists(f"{staged}/{name}"):
                write_parquet(self.storage, f"{staged}/{name}", SCHEMAS[table].empty_table())

    def _create(self) -> Manifest:
        staged, manifest = f"{self.work}/empty/staged", Manifest(format_version=FORMAT_VERSION)
        for table in TABLES:
            write_parquet(self.storage, f"{staged}/{table_file(table, 0)}", SCHEMAS[table].empty_table())
        Catalog().save(self.storage, staged)
        self.commit(staged, None, manifest)
        return manifest

    def _publish(self, staged: str) -> None:
        names = [name for name in self.storage.names(staged) if name != MANIFEST]
        models = [name for name in names if name.startswith("models/")]  # before the rows that refer to them
        with ThreadPoolExecutor(_REMOTE_MOVES_AT_ONCE if is_url(staged) else 1) as pool:
            for batch in (models, [name for name in names if name not in models], [MANIFEST]):
                list(pool.map(lambda name: self.storage.move(f"{staged}/{name}", f"{self.path}/{name}"), batch))
                if not is_url(staged):
                    for folder in {os.path.dirname(f"{self.path}/{name}") for name in batch}:
                        _flush_folder(folder)


def to_json(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value)) + b"\n"


def _flush_folder(folder: str) -> None:
    """So that a power cut cannot keep the manifest's move and lose an earlier one."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # some network file systems refuse it
            os.fsync(descriptor)
    finally:
        os.close(descriptor)
