"""The folder that a report or an export is written to, and the names of the files in it."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from storyseg.errors import StorysegError, UsageError
from storyseg.results import PRIVATE, TABLES, Results

_LIST_PREFIX = ".storyseg-"
_PLAIN = re.compile(r"[a-z0-9][a-z0-9_-]{0,79}")
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt).", re.IGNORECASE)
_OWN_NAME = re.compile(r"(\w+/)?\w[\w.-]*")


def short_name(program_id: str) -> str:
    """The last part of an id that is a path."""
    return program_id.rpartition("/")[2] if program_id.startswith("/") or "://" in program_id else program_id


def file_stem(program_id: str) -> str:
    """A name of this program's own that is safe everywhere, also where letter case is ignored."""
    if _PLAIN.fullmatch(program_id) and not _WINDOWS_DEVICE.fullmatch(program_id):
        return program_id
    words = re.sub(r"\W+", "-", short_name(program_id))[:48].strip("-")
    if not words or _WINDOWS_DEVICE.fullmatch(words):
        words = "program"
    return f"{words}.{hashlib.blake2b(program_id.encode(), digest_size=8).hexdigest()}"


def written_files(paths: Iterable[str]) -> set[str]:
    """What the reports and exports among these files wrote, which is no input. Transcripts may lie beside it."""
    written: set[str] = set()
    for path in paths:
        folder, _, name = path.rpartition("/")
        if name.startswith(_LIST_PREFIX) and os.path.isfile(path):
            names = Path(path).read_text(encoding="utf-8", errors="replace").split()
            written.update(f"{folder}/{each}" for each in (name, *names))
    return written


class Destination:
    """Replaces the files of the last report or export of the same kind, and never touches any other file.

    A hidden list says which are its own. A name enters the list before its file exists, so a run that is cut short
    leaves nothing that the next would refuse to replace.
    """

    def __init__(self, folder: str | os.PathLike[str], kind: str, results: Results) -> None:
        if "://" in os.fspath(folder):
            raise UsageError(f"--output must be a local folder, not {folder}")
        self.folder = Path(folder)
        if any(self.folder.resolve().is_relative_to(Path(results.folder, own).resolve()) for own in (*TABLES, PRIVATE)):
            raise UsageError(f"{folder} is part of the results: choose another --output")
        self._list = self.folder / f"{_LIST_PREFIX}{kind}"
        self._written: set[str] = set()

    def __enter__(self) -> Destination:
        with self._explained():
            self.folder.mkdir(parents=True, exist_ok=True)
            self._journal = self._list.open("a+", encoding="utf-8", errors="replace", buffering=1)
            self._journal.seek(0)
            self._earlier = set(filter(_OWN_NAME.fullmatch, self._journal.read().split()))
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        with self._explained():
            self._journal.close()
            if failure is None:
                for name in self._earlier - self._written:
                    (self.folder / name).unlink(missing_ok=True)
                with self._replacing(self._list.name) as stream:
                    stream.write("".join(f"{name}\n" for name in sorted(self._written)).encode())

    def claim(self, name: str) -> None:
        if name not in self._earlier and name not in self._written:
            if os.path.lexists(f"{self.folder}/{name}"):
                raise UsageError(
                    f"{self.folder / name} was not written by storyseg: move it, or choose another --output"
                )
            self._journal.write(f"{name}\n")
        self._written.add(name)

    @contextmanager
    def create(self, name: str) -> Iterator[BinaryIO]:
        """A stream whose file appears whole or not at all."""
        with self._explained():
            self.claim(name)
            if "/" in name:
                (self.folder / name).parent.mkdir(exist_ok=True)
            with self._replacing(name) as stream:
                yield stream

    def write(self, name: str, data: bytes) -> None:
        with self.create(name) as stream:
            stream.write(data)

    @contextmanager
    def _replacing(self, name: str) -> Iterator[BinaryIO]:
        unfinished = f"{self._list}.{os.getpid()}"
        try:
            with open(unfinished, "wb") as stream:
                yield stream
            os.replace(unfinished, f"{self.folder}/{name}")
        except BaseException:
            Path(unfinished).unlink(missing_ok=True)
            raise

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StorysegError(f"{self.folder} was left unfinished: {error}") from None
