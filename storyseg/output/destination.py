"""The folder that a report or an export is written to, and the names of the files in it."""

import hashlib
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from storyseg.errors import StorysegError, UsageError
from storyseg.output.layout import PRIVATE, TABLES
from storyseg.results import Results
from storyseg.storage import Storage

_LIST_PREFIX = ".storyseg-"
_PLAIN = re.compile(r"[a-z0-9][a-z0-9_-]{0,79}")
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt).", re.IGNORECASE)
_OWN_NAME = re.compile(r"(\w+/)?[^./\0][^/\0]*")
_PORTABLE = re.compile(r'[^-. <>:"/\\|?*#%][^<>:"/\\|?*#%]*')  # as a file's name and in a URL
_EXTENSIONS = re.compile(r"(\.[a-z]\w{1,7})?(\.(gz|bz2|xz|zst))?$", re.IGNORECASE)


def short_name(program_id: str) -> str:
    """The last part of an id that is a path."""
    return program_id.rpartition("/")[2] if program_id.startswith("/") or "://" in program_id else program_id


def file_stem(program_id: str) -> str:
    """A name of this program's own that is safe everywhere, also where letter case is ignored."""
    if _PLAIN.fullmatch(program_id) and not _WINDOWS_DEVICE.fullmatch(program_id):
        return program_id
    return _with_digest(program_id)


def _with_digest(program_id: str) -> str:
    words = re.sub(r"\W+", "-", short_name(program_id))[:48].strip("-")
    if not words or _WINDOWS_DEVICE.fullmatch(words):
        words = "program"
    return f"{words}.{hashlib.blake2b(program_id.encode(), digest_size=8).hexdigest()}"


def transcript_stems(sources: Mapping[str, str | None]) -> dict[str, str]:
    """A name for each program's file, given its source: its transcript's, or the id that it states.

    Where two would be the same to a file system that ignores case, or a name is unsafe, it gets a digest of the id.
    """
    stems = {}
    for program_id, source in sources.items():
        stem = program_id
        if short_name(program_id) != program_id:  # the id is where the file first lay, and may name a recording in it
            path, _, recording = (program_id, "", "") if program_id == source else program_id.partition("#")
            stem = "-".join(filter(None, (_EXTENSIONS.sub("", short_name(source or path), count=1), recording)))
        stems[program_id] = stem
    keys = {program_id: unicodedata.normalize("NFC", stem).casefold() for program_id, stem in stems.items()}
    copies = Counter(keys.values())
    for program_id, stem in stems.items():
        safe = stem.isprintable() and _PORTABLE.fullmatch(stem) and len(stem.encode()) <= 200
        if not safe or copies[keys[program_id]] > 1 or _WINDOWS_DEVICE.fullmatch(stem.partition(".")[0]):
            stems[program_id] = _with_digest(program_id)
    return stems


def written_files(paths: Iterable[str]) -> set[str]:
    """What the reports and exports among these files wrote, which is no input. Transcripts may lie beside it."""
    written: set[str] = set()
    for path in paths:
        folder, _, name = path.rpartition("/")
        if name.startswith(_LIST_PREFIX) and os.path.isfile(path):
            names = Path(path).read_text(encoding="utf-8", errors="replace").splitlines()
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
        if any(
            self.folder.resolve().is_relative_to(Path(results.folder, own).resolve())
            for own in (*TABLES, "topics", PRIVATE)
        ):
            raise UsageError(f"{folder} is part of the results: choose another --output")
        self._list = self.folder / f"{_LIST_PREFIX}{kind}"
        self._written: set[str] = set()

    def __enter__(self) -> Destination:
        with self._explained():
            self.folder.mkdir(parents=True, exist_ok=True)
            self._journal = self._list.open("a+", encoding="utf-8", errors="replace", buffering=1)
            self._journal.seek(0)
            self._earlier = set(filter(_OWN_NAME.fullmatch, self._journal.read().splitlines()))
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        with self._explained():
            self._journal.close()
            if failure is None:
                for name in self._earlier - self._written:
                    (self.folder / name).unlink(missing_ok=True)
                Storage().write(str(self._list), "".join(f"{name}\n" for name in sorted(self._written)).encode())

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
            with Storage().create(f"{self.folder}/{name}") as stream:
                yield stream

    def write(self, name: str, data: bytes) -> None:
        with self.create(name) as stream:
            stream.write(data)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StorysegError(f"{self.folder} was left unfinished: {error}") from None
