"""The layout of an output folder, and reading one without Beam."""

import os
import re
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import msgspec

from storyseg.errors import StorysegError, UsageError

if TYPE_CHECKING:
    import pyarrow.dataset
    import pyarrow.fs

    from storyseg.fitting.model import Model

FORMAT_VERSION = 1
MANIFEST = "_manifest.json"
PRIVATE = "_storyseg"  # the job's state, lock and unfinished work
PROGRAM_TABLES = ("boundaries", "programs", "stories")
TABLES = (*PROGRAM_TABLES, "changes", "rejected")
_OWN_FILE = re.compile(
    rf"/{PRIVATE}(-fit-\w+)?/|/{MANIFEST}$|/({'|'.join(TABLES)}|models|runs)/storyseg-[\w-]+\.(parquet|json)$",
)


def table_file(table: str, part: int | str) -> str:
    return f"{table}/storyseg-{part:06}.parquet" if isinstance(part, int) else f"{table}/storyseg-{part}.parquet"


def model_file(model_id: str) -> str:
    return f"models/storyseg-{model_id}.json"


def summary_file(run_id: str) -> str:
    return f"runs/storyseg-{run_id}.json"


def is_output_file(path: str) -> bool:
    """Whether the path is one that the job writes in some output folder."""
    return _OWN_FILE.search(path) is not None


class SavedModel(msgspec.Struct, frozen=True):
    """The model that the next run uses."""

    model_id: str
    fitted_on: int | None  # how many programs the input had when the job fitted it; None for a given model


class Manifest(msgspec.Struct, kw_only=True):
    """What the last finished run left in the folder."""

    format_version: int
    runs: int = 0
    run_id: str | None = None
    model: SavedModel | None = None
    models: list[str] = []
    tables: dict[str, list[str]] = {}
    summary: dict[str, Any] = {}


def parse_manifest(data: bytes, folder: str) -> Manifest:
    try:
        version = msgspec.json.decode(data)["format_version"]
        if version > FORMAT_VERSION:
            raise StorysegError(f"{folder} has format version {version}, from a newer release: upgrade storyseg")
        return msgspec.json.decode(data, type=Manifest)
    except ValueError, KeyError, TypeError:
        raise StorysegError(f"{folder}/{MANIFEST} is damaged, or was not written by storyseg") from None


class Results:
    """An output folder, local or on `s3://` or `gs://`."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = os.fspath(folder)
        self._files, self._root = _file_system(self.folder)
        try:
            self.manifest = parse_manifest(self._read(MANIFEST), self.folder)
        except FileNotFoundError, NotADirectoryError:
            raise UsageError(f"{self.folder} is not an output folder of storyseg segment") from None

    def dataset(self, table: str) -> pyarrow.dataset.Dataset:
        """The files of a table that the manifest lists."""
        import pyarrow.dataset

        if table not in self.manifest.tables:
            raise UsageError(f"unknown table {table!r}: choose from {', '.join(self.manifest.tables)}")
        paths = [f"{self._root}/{name}" for name in self.manifest.tables[table]]
        return pyarrow.dataset.dataset(paths, filesystem=self._files, format="parquet")

    def model(self, model_id: str | None = None) -> Model:
        """The model that some rows refer to, or by default the one that the next run uses."""
        from storyseg.fitting.model import Model

        if model_id is None and self.manifest.model is not None:
            model_id = self.manifest.model.model_id
        if model_id is None or model_id not in self.manifest.models:
            raise StorysegError(f"{self.folder} holds no model {model_id or 'yet'}")
        return Model.from_bytes(self._read(model_file(model_id)))

    def summary(self) -> dict[str, Any]:
        """The counts, versions and settings of the last finished run; empty if none has finished."""
        return self.manifest.summary

    def _read(self, name: str) -> bytes:
        with self._files.open_input_stream(f"{self._root}/{name}") as stream:
            return stream.read()


def _file_system(folder: str) -> tuple[pyarrow.fs.FileSystem, str]:
    import pyarrow.fs

    if "://" not in folder:
        return pyarrow.fs.LocalFileSystem(), os.path.abspath(folder)
    url = urlsplit(folder)
    root = folder.partition("://")[2].rstrip("/")
    endpoint = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")
    if url.scheme == "s3" and endpoint:  # from_uri would ask Amazon for the bucket's region
        region = os.environ.get("AWS_DEFAULT_REGION") or os.environ.get("AWS_REGION") or "us-east-1"
        return pyarrow.fs.S3FileSystem(endpoint_override=endpoint, region=region), root
    if url.scheme not in ("s3", "gs"):
        raise UsageError(f"results can be read from a local folder, s3:// or gs://, not from {url.scheme}://")
    return pyarrow.fs.FileSystem.from_uri(f"{url.scheme}://{url.netloc}")[0], root
