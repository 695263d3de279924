"""The names of the files in an output folder, and its manifest."""

import re
import time
from typing import Any

import msgspec

from storyseg.errors import StorysegError

FORMAT_VERSION = 2
MANIFEST = "_manifest.json"
PRIVATE = "_storyseg"  # the job's state, lock and unfinished work
STATE = f"{PRIVATE}/state.json"
PROGRAM_TABLES = ("boundaries", "programs", "stories")
TABLES = (*PROGRAM_TABLES, "changes", "rejected")
_OWN_FILE = re.compile(
    rf"/{PRIVATE}(-fit-\w+)?/|/{MANIFEST}$"
    rf"|/({'|'.join(TABLES)}|topics|models|models/fits|runs)/storyseg-[\w-]+\.(parquet|json)$",
)


def table_file(table: str, part: int | str) -> str:
    return f"{table}/storyseg-{part:06}.parquet" if isinstance(part, int) else f"{table}/storyseg-{part}.parquet"


def model_file(model_id: str) -> str:
    return f"models/storyseg-{model_id}.json"


def run_id(number: int, started: float) -> str:
    return f"{number:06}-{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime(started))}"


def summary_file(run_id: str) -> str:
    return f"runs/storyseg-{run_id}.json"


def is_output_file(path: str) -> bool:
    """Whether the path is one that the job writes in some output folder."""
    return ("storyseg" in path or path.endswith(MANIFEST)) and _OWN_FILE.search(path) is not None


class SavedModel(msgspec.Struct, frozen=True):
    """The model that the next run uses."""

    model_id: str
    fitted_on: int | None  # how many programs the job fitted it on; None for a given model


class Manifest(msgspec.Struct, kw_only=True):
    """What the last finished run left in the folder."""

    format_version: int = FORMAT_VERSION
    runs: int = 0
    run_id: str | None = None
    model: SavedModel | None = None
    models: list[str] = []
    tables: dict[str, list[str]] = {}
    summary: dict[str, Any] = {}


class DamagedManifestError(StorysegError):
    def __init__(self, folder: str) -> None:
        super().__init__(f"{folder}/{MANIFEST} is damaged, or was not written by storyseg")


def parse_manifest(data: bytes, folder: str) -> Manifest:
    try:
        version = msgspec.json.decode(data)["format_version"]
        if version > FORMAT_VERSION:
            raise StorysegError(f"{folder} has format version {version}, from a newer release: upgrade storyseg")
        return msgspec.json.decode(data, type=Manifest)
    except ValueError, KeyError, TypeError:
        raise DamagedManifestError(folder) from None


def to_json(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value)) + b"\n"
