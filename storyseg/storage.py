"""Files by path or URL. Local paths go to the operating system, so that they need no Beam; URLs go to Beam."""

import copy
import functools
import glob
import os
import shutil
import tempfile
import uuid
from collections.abc import Hashable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO, cast

import msgspec

from storyseg.errors import UsageError

_DOWNLOAD_IN_MEMORY = 32 << 20


def is_url(path: str) -> bool:
    return "://" in path


def canonical(path: str) -> str:
    return path.rstrip("/") if is_url(path) else os.path.realpath(path)


class Storage(msgspec.Struct, frozen=True):
    """Every failure is an OSError. It carries Beam's options, since not every runner hands them to its workers."""

    beam_arguments: tuple[str, ...] = ()

    @contextmanager
    def open(self, path: str) -> Iterator[BinaryIO]:
        """A seekable stream. A remote file is fetched first, so that a lost connection never looks like damage."""
        if not is_url(path):
            with open(path, "rb") as stream:
                yield stream
            return
        with tempfile.SpooledTemporaryFile(_DOWNLOAD_IN_MEMORY) as local:
            with self._remote(path) as files, files.open(path, compression_type="uncompressed") as stream:
                shutil.copyfileobj(stream, local, 1 << 20)
            local.seek(0)
            yield cast(BinaryIO, local)

    def read(self, path: str) -> bytes:
        with self.open(path) as stream:
            return stream.read()

    @contextmanager
    def create(self, path: str, durable: bool = False) -> Iterator[BinaryIO]:
        """A stream whose file appears whole or not at all. A durable one also survives a power cut."""
        if is_url(path):
            with tempfile.SpooledTemporaryFile(_DOWNLOAD_IN_MEMORY) as local:
                yield cast(BinaryIO, local)
                local.seek(0)
                with self._remote(path) as files, files.create(path, compression_type="uncompressed") as upload:
                    shutil.copyfileobj(local, upload, 1 << 20)
            return
        folder = os.path.dirname(path)
        os.makedirs(folder, exist_ok=True)
        unfinished = f"{folder}/.{uuid.uuid4().hex}"
        try:
            with open(unfinished, "wb") as stream:
                yield stream
                if durable:
                    stream.flush()
                    os.fsync(stream.fileno())
            os.replace(unfinished, path)
        except BaseException:
            with suppress(OSError):
                os.remove(unfinished)
            raise

    def write(self, path: str, data: bytes, durable: bool = False) -> None:
        with self.create(path, durable) as stream:
            stream.write(data)

    def exists(self, path: str) -> bool:
        if not is_url(path):
            return os.path.lexists(path)
        with self._remote(path) as files:
            return files.exists(path)

    def names(self, folder: str) -> list[str]:
        """The finished files at any depth under a folder, relative to it."""
        if is_url(folder):
            paths = [match.path for match in self.match(f"{glob.escape(folder)}/**")]
        else:
            paths = [f"{parent}/{name}" for parent, _, names in os.walk(folder) for name in names if name[0] != "."]
        return sorted(path[len(folder) + 1 :] for path in paths)

    def match(self, pattern: str) -> list[Any]:
        """Beam's FileMetadata for each file that a URL pattern matches."""
        with self._remote(pattern) as files:
            return files.match([pattern])[0].metadata_list

    def move(self, source: str, target: str) -> None:
        """Replaces the target in one step."""
        if is_url(source):
            with self._remote(source) as files:
                files.rename([source], [target])
        else:
            os.makedirs(os.path.dirname(target), exist_ok=True)
            os.replace(source, target)

    def remove(self, path: str) -> None:
        if is_url(path):
            with self._remote(path) as files:
                files.delete([path])
        else:
            os.remove(path)

    def remove_folder(self, folder: str) -> None:
        if not is_url(folder):
            shutil.rmtree(folder, ignore_errors=True)
        elif names := self.names(folder):
            with self._remote(folder) as files:
                files.delete([f"{folder}/{name}" for name in names])

    @contextmanager
    def _remote(self, url: str) -> Iterator[Any]:
        from apache_beam.io.filesystems import FileSystems

        scheme = url.partition("://")[0]
        missing = UsageError(f"no file system for {scheme}:// (gs:// needs the gcp extra, s3:// the aws one)")
        try:
            kind = type(FileSystems.get_filesystem(url))
        except ValueError:
            raise missing from None
        if scheme == "s3":
            _share_s3_clients()
        try:
            yield kind(pipeline_options=_options(self.beam_arguments, os.getpid()))
        except Exception as error:  # each client has exceptions of its own
            cause: Any = error
            while details := getattr(cause, "exception_details", None):
                cause = next(iter(details.values()))
            if "dependencies are not installed" in str(cause):
                raise missing from None
            raise OSError(f"{url}: {getattr(cause, 'message', None) or cause}") from error


@functools.cache
def _options(beam_arguments: tuple[str, ...], process: int) -> Any:
    """One for each process, because connections hang on it and must not cross a fork."""
    from apache_beam.options.pipeline_options import PipelineOptions

    return PipelineOptions(list(beam_arguments))


@functools.cache
def _share_s3_clients() -> None:
    """Beam builds a boto3 client for every call, which costs far more than the request."""
    from apache_beam.io.aws.clients.s3 import boto3_client

    build = boto3_client.Client
    unused = functools.lru_cache(maxsize=4)(build)

    def client(options: Any) -> Any:
        # A copy, since Beam's wrapper holds the state of one download. The boto3 client inside is thread-safe.
        return copy.copy(unused(options)) if isinstance(options, Hashable) else build(options)

    vars(boto3_client)["Client"] = client
