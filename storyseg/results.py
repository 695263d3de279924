"""Reading an output folder, without Beam."""

import os
from typing import TYPE_CHECKING, Any

from storyseg.errors import StorysegError, UsageError
from storyseg.output.layout import MANIFEST, Manifest, model_file, parse_manifest
from storyseg.storage import Storage, canonical, is_url

if TYPE_CHECKING:
    import pyarrow.dataset

    from storyseg.fitting.model import Model


class Results:
    """An output folder, local or on `s3://` or `gs://`. It follows the runs that finish after it is opened."""

    def __init__(self, folder: str | os.PathLike[str], storage: Storage | None = None) -> None:
        self.folder, self.storage = os.fspath(folder), storage or Storage()
        self._root = canonical(self.folder)
        self.manifest = self._read_manifest()

    def has(self, table: str) -> bool:
        return bool(self._files(table))

    def dataset(self, table: str) -> pyarrow.dataset.Dataset:
        """A table as it is now: the files that the manifest lists, with today's columns whatever the folder's age."""
        import pyarrow.dataset

        from storyseg.output.snapshot import snapshot
        from storyseg.output.tables import SCHEMAS

        self.manifest = self._read_manifest()
        if not (names := self._files(table)):
            if table == "topics":
                raise UsageError(f"{self.folder} has no topics yet: run storyseg topics")
            raise UsageError(f"unknown table {table!r}: choose from {', '.join(self.manifest.tables)}, topics")
        files, root = self.storage.arrow_file_system(self._root)
        paths = [f"{root}/{name}" for name in names]
        files = files if is_url(self._root) else snapshot(paths)
        return pyarrow.dataset.dataset(paths, SCHEMAS.get(table), "parquet", files)

    def model(self, model_id: str | None = None) -> Model:
        """The model that some rows refer to, or by default the one that the next run uses."""
        from storyseg.fitting.model import read_model

        if model_id not in self.manifest.models:
            self.manifest = self._read_manifest()
        if model_id is None and self.manifest.model is not None:
            model_id = self.manifest.model.model_id
        if model_id is None or model_id not in self.manifest.models:
            raise StorysegError(f"{self.folder} holds no model {model_id or 'yet'}")
        return read_model(f"{self._root}/{model_file(model_id)}", self.storage.read)

    def summary(self) -> dict[str, Any]:
        """The counts, versions and settings of the last finished run; empty if none has finished."""
        self.manifest = self._read_manifest()
        return self.manifest.summary

    def _files(self, table: str) -> list[str]:
        if table != "topics":  # which has a command of its own, and is not in the manifest
            return self.manifest.tables.get(table, [])
        names = self.storage.names(f"{self._root}/topics")
        return [f"topics/{name}" for name in names if name.startswith("storyseg-") and name.endswith(".parquet")]

    def _read_manifest(self) -> Manifest:
        try:
            return parse_manifest(self.storage.read(f"{self._root}/{MANIFEST}"), self.folder)
        except FileNotFoundError, NotADirectoryError:
            raise UsageError(f"{self.folder} is not an output folder of storyseg segment") from None
