"""Files by path or URL. Local paths go straight to the operating system; `s3://` and `gs://` go to `buckets`."""

import glob
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, BinaryIO, NamedTuple, cast

import msgspec

from storyseg.storage import buckets

if TYPE_CHECKING:
    import pyarrow.fs

_WILDCARD = re.compile(r"[*?[]")


class FileInfo(NamedTuple):
    size: int
    stamp: str  # differs whenever the content may


def is_url(path: str) -> bool:
    return "://" in path


def canonical(path: str) -> str:
    """The one spelling of a path or URL. Refuses a URL that nothing here can open."""
    if not is_url(path):
        return os.path.realpath(path)
    buckets.scheme_of(path)
    return path.rstrip("/")


class Storage(msgspec.Struct, frozen=True):
    """Every failure is an OSError. It carries the buckets' options, since it travels to the workers."""

    s3: buckets.S3Options = buckets.S3Options()
    gcs: buckets.GcsOptions = buckets.GcsOptions()

    @contextmanager
    def open(self, path: str) -> Iterator[BinaryIO]:
        """A seekable stream. A remote file is fetched first, so that a lost connection never looks like damage."""
        if not is_url(path):
            with open(path, "rb") as stream:
                yield stream
            return
        with tempfile.NamedTemporaryFile(prefix="storyseg-") as copy:
            self._client(path).download(path, copy.name)
            with open(copy.name, "rb") as stream:
                yield stream

    def open_ranges(self, path: str) -> BinaryIO:
        """A seekable stream that fetches only what is read, such as one row group of a Parquet file."""
        return self._client(path).open_ranges(path) if is_url(path) else open(path, "rb")

    def read(self, path: str) -> bytes:
        if is_url(path):
            return self._client(path).read(path)
        with open(path, "rb") as stream:
            return stream.read()

    @contextmanager
    def create(self, path: str, durable: bool = False) -> Iterator[BinaryIO]:
        """A stream whose file appears whole or not at all. A durable one is on the disk before it appears."""
        if is_url(path):
            with tempfile.NamedTemporaryFile(prefix="storyseg-", delete_on_close=False) as copy:
                yield cast(BinaryIO, copy.file)
                copy.close()
                self._client(path).upload(copy.name, path)
            return
        folder = os.path.dirname(path) or "."
        os.makedirs(folder, exist_ok=True)
        unfinished = f"{folder}/.storyseg-{os.urandom(12).hex()}"
        try:
            with open(unfinished, "wb") as stream:
                yield stream
                if durable:
                    stream.flush()
                    os.fsync(stream.fileno())
            os.replace(unfinished, path)
        except BaseException as error:
            with suppress(OSError):
                os.remove(unfinished)
            if isinstance(error, OSError) and error.filename == unfinished:
                raise OSError(error.errno, error.strerror, path) from None
            raise

    def write(self, path: str, data: bytes, durable: bool = False) -> None:
        with self.create(path, durable) as stream:
            stream.write(data)

    def exists(self, path: str) -> bool:
        """In a bucket only files exist, and folders do not."""
        if not is_url(path):
            return os.path.lexists(path)
        return self._client(path).describe(path) is not None

    def names(self, folder: str) -> list[str]:
        """The finished files at any depth under a folder, relative to it and in order."""
        if is_url(folder):
            return list(self.listing(folder))
        paths = (os.path.join(parent, name) for parent, _, names in os.walk(folder) for name in names if name[0] != ".")
        start = len(os.path.join(folder, ""))
        return sorted(path[start:] for path in paths)

    def listing(self, folder: str) -> dict[str, FileInfo]:
        """`names`, with each file's size and stamp."""
        if is_url(folder):
            return {name: info for name, info in self._objects(folder).items() if os.path.basename(name)[0] != "."}
        files = {}
        for name in self.names(folder):
            with suppress(FileNotFoundError):  # removed since it was listed
                status = os.stat(f"{folder}/{name}")
                files[name] = FileInfo(status.st_size, str(status.st_mtime_ns))
        return files

    def match(self, pattern: str) -> list[tuple[str, FileInfo]]:
        """The files of a folder, file or glob in a bucket, in order. A name that exists is taken as it is."""
        url = canonical(pattern)
        if files := self._objects(url):
            return [(f"{url}/{name}", info) for name, info in files.items()]
        if file := self._client(url).describe(url):
            return [(url, FileInfo(*file))]
        folder = url
        while _WILDCARD.search(folder) and folder.count("/") > 2:  # brackets in a folder that exists are its name
            folder = folder.rpartition("/")[0]
            rest = url[len(folder) + 1 :]
            files = self._objects(folder, _WILDCARD.split(rest.partition("/")[0])[0])
            if names := _globbed(rest, files) or _globbed(rest.replace("[", "[[]"), files):
                return [(f"{folder}/{name}", files[name]) for name in names]
        return []

    def move(self, source: str, target: str) -> None:
        """Replaces the target in one step."""
        if is_url(source):
            self._client(source).move(source, target)
        else:
            os.makedirs(os.path.dirname(target), exist_ok=True)
            os.replace(source, target)

    def remove(self, path: str) -> None:
        """In a bucket, a file that is gone already is no failure."""
        if is_url(path):
            self._client(path).remove(path)
        else:
            os.remove(path)

    def remove_folder(self, folder: str) -> None:
        if is_url(folder):
            self._client(folder).remove_all([f"{folder.rstrip('/')}/{name}" for name in self._objects(folder)])
        else:
            shutil.rmtree(folder, ignore_errors=True)

    def arrow_file_system(self, path: str) -> tuple[pyarrow.fs.FileSystem, str]:
        """A file system for pyarrow to read from, and the path's name in it."""
        import pyarrow.fs

        if is_url(path):
            root = canonical(path).partition("://")[2]
            return self._client(path).arrow_file_system(root.partition("/")[0]), root
        return pyarrow.fs.LocalFileSystem(), os.path.abspath(path)

    def _objects(self, folder: str, prefix: str = "") -> dict[str, FileInfo]:
        return {name: FileInfo(*file) for name, file in self._client(folder).objects(folder.rstrip("/"), prefix)}

    def _client(self, url: str) -> buckets.Client:
        return buckets.client(self.s3 if buckets.scheme_of(url) == "s3" else self.gcs)


def _globbed(pattern: str, files: dict[str, FileInfo]) -> list[str]:
    """The names that match, or that lie in a folder that matches."""
    pattern = re.sub(r"(?<![^/])\*\*(?=[^/])", "**/*", pattern)  # as in gsutil, **.srt matches at any depth
    either = "|".join(glob.translate(each, recursive=True, include_hidden=True) for each in (pattern, f"{pattern}/**"))
    return list(filter(re.compile(either).match, files))
