"""Changing an output folder safely.

A run stages its files in a work folder, the manifest last. From then on the run counts as decided: its files
are moved into place one by one, the manifest last again, by the run itself or else by the next one.
"""

import itertools
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import msgspec

from pipeline.folder.lock import lock
from pipeline.folder.state import CATALOG, FORMAT_1_STATE, Checksum, State
from pipeline.progress import say
from storyseg.errors import StorysegError
from storyseg.output.layout import (
    FORMAT_VERSION,
    MANIFEST,
    PRIVATE,
    STATE,
    TABLES,
    DamagedManifestError,
    Manifest,
    model_file,
    parse_manifest,
    table_file,
    to_json,
)
from storyseg.output.tables import SCHEMAS, to_parquet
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
        """None where there is none, or only a damaged one of ours."""
        try:
            return parse_manifest(self.storage.read(f"{self.path}/{MANIFEST}"), self.path)
        except FileNotFoundError:
            return None
        except DamagedManifestError:
            if any(self.storage.exists(f"{self.path}/{name}") for name in (STATE, FORMAT_1_STATE["copies"])):
                return None
            raise

    def state(self) -> State | None:
        """None for a folder that is new, or of an older format."""
        try:
            return msgspec.json.decode(self.storage.read(f"{self.path}/{STATE}"), type=State)
        except FileNotFoundError:
            if (manifest := self.manifest()) is None or manifest.format_version < FORMAT_VERSION:
                return None
        except msgspec.DecodeError:
            pass
        raise StorysegError(f"{self.path} has lost its state in {PRIVATE}/: restore it, or use a new folder")

    def unpublished(self) -> list[str]:
        """The staging folders of runs that were decided and then interrupted."""
        names = self.storage.names(self.work)
        return [f"{self.work}/{name.rpartition('/')[0]}" for name in names if name.endswith(f"/staged/{MANIFEST}")]

    @contextmanager
    def held(self, check_for_orphans: Callable[[], None] = lambda: None) -> Iterator[Manifest]:
        """Locks the folder, finishes the publishing that a dead run left, and rebuilds a lost manifest."""
        self.manifest()  # a folder of a newer release is not touched at all
        with lock(self.storage, self.path) as self.still_held:
            check_for_orphans()
            for staged in self.unpublished():
                say("publishing the results of an interrupted run")
                self._publish(staged)
            if self.manifest() is None and (state := self.state()):
                say(f"rebuilding {MANIFEST}")
                self.storage.write(f"{self.path}/{MANIFEST}", to_json(state.manifest), durable=True)
            yield self.manifest() or Manifest()

    def create(self) -> State:
        """Publishes empty tables, so that readers find their columns while the first run works."""
        self.storage.remove_folder(self.work)
        self.commit(f"{self.work}/empty/staged", set(), state := State())
        return state

    def stage(self, staged: str, name: str, data: bytes, state: State) -> None:
        """Stages a file of a table."""
        self.storage.write(f"{staged}/{name}", data, durable=True)
        state.checksums[name] = Checksum.of(data)

    def commit(self, staged: str, ours: set[str], state: State) -> None:
        """Publishes the staged files with this state. They may replace only `ours`, and the private ones."""
        for table in TABLES:
            if (name := table_file(table, 0)) not in state.checksums:
                self.stage(staged, name, to_parquet(table, SCHEMAS[table].empty_table()), state)
        ours = ours | set(map(model_file, state.manifest.models))  # a model's name is its digest
        for name, info in self.storage.listing(staged).items():
            ours_by_name = name in ours or name.startswith((f"{PRIVATE}/", "models/fits/"))
            if not ours_by_name and self.storage.exists(f"{self.path}/{name}"):
                raise StorysegError(f"{self.path}/{name} is in the way: storyseg did not write it, so move it")
            if name in state.checksums:
                state.checksums[name].stamp = info.stamp
        state.manifest.tables = {
            table: sorted(name for name in state.checksums if name.startswith(f"{table}/")) for table in TABLES
        }
        self.storage.write(f"{staged}/{STATE}", msgspec.json.encode(state), durable=True)
        if not self.still_held():
            raise StorysegError(f"another run took over {self.path} while this one was stalled")
        self.storage.write(f"{staged}/{MANIFEST}", to_json(state.manifest), durable=True)
        self._publish(staged)

    def _publish(self, staged: str) -> None:
        names = [name for name in self.storage.names(staged) if name != MANIFEST]
        models = [name for name in names if name.startswith("models/")]  # before the rows that refer to them
        with ThreadPoolExecutor(_REMOTE_MOVES_AT_ONCE) as pool:
            each = pool.map if is_url(staged) else map
            for batch in (models, [name for name in names if not name.startswith("models/")], [MANIFEST]):
                list(each(lambda name: self.storage.move(f"{staged}/{name}", f"{self.path}/{name}"), batch))
                if not is_url(staged):
                    for folder in {os.path.dirname(f"{self.path}/{name}") for name in batch}:
                        _flush_folder(folder)
        self.storage.remove_folder(self.work)
        if state := self.state():
            self._remove_replaced_state(state)

    def _remove_replaced_state(self, state: State) -> None:
        used = {piece.name for levels in state.indexes.values() for piece in itertools.chain(*levels)}
        unused = [f"{CATALOG}/{name}" for name in self.storage.names(f"{self.path}/{CATALOG}") if name not in used]
        for name in (*unused, *FORMAT_1_STATE.values()):
            with suppress(FileNotFoundError):
                self.storage.remove(f"{self.path}/{name}")


def _flush_folder(folder: str) -> None:
    """So that a power cut cannot keep the manifest's move and lose an earlier one."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # some network file systems refuse it
            os.fsync(descriptor)
    finally:
        os.close(descriptor)
