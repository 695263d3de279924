"""Tables that are derived from other packages' data, kept on disk beside the compiled code.

That folder is one that this user can write to, and whose machine code they run already. Without it, or where a file
is stale or damaged, the table is built again.
"""

import hashlib
import unicodedata
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from storyseg.arrays import HASH_FACTOR, cache_folder

type Tables = tuple[NDArray[Any], ...]


def kept_on_disk[Build: Callable[..., Tables]](*packages: str) -> Callable[[Build], Build]:
    """For a function of integers whose arrays depend only on those packages and this one. Each call gets its own."""

    def decorate(build: Build) -> Build:
        @wraps(build)
        def tables(*arguments: int) -> Tables:
            if (folder := cache_folder()) is None:
                return build(*arguments)
            path = Path(folder, "-".join([build.__module__ + build.__name__, *map(str, arguments)]) + ".npz")
            stamp = " ".join([_own_stamp(), *map(version, packages)])
            if (found := _read(path, stamp)) is None:
                _write(path, stamp, found := build(*arguments))
            return found

        return cast(Build, tables)

    return decorate


@cache
def _own_stamp() -> str:
    sources = sorted((each for each in files(__package__).iterdir() if each.is_file()), key=lambda each: each.name)
    digest = hashlib.sha256(b"".join(each.read_bytes() for each in sources)).hexdigest()
    return f"{digest} {HASH_FACTOR} {unicodedata.unidata_version}"


def _read(path: Path, stamp: str) -> Tables | None:
    # Damage raises errors of many kinds. The archive's checksums find it.
    with suppress(Exception), path.open("rb") as stream, np.load(stream) as stored:
        found, count = stored["stamp"].tolist()
        if found == stamp:
            return tuple(stored[f"arr_{index}"] for index in range(int(count)))
    return None


def _write(path: Path, stamp: str, tables: Tables) -> None:
    """Under another name first, so that no process reads half of it."""
    unfinished = path.with_suffix(f".{uuid.uuid4().hex}.npz")
    with suppress(OSError):
        try:
            np.savez(unfinished, *tables, stamp=[stamp, str(len(tables))])
            unfinished.replace(path)
        finally:
            unfinished.unlink(missing_ok=True)
