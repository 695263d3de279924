"""Transcripts of every supported format, read into `Program` records."""

import gzip
import os
from collections.abc import Iterable, Iterator
from typing import BinaryIO, cast

from storyseg.program import Program, Rejection
from storyseg.readers import jsonl
from storyseg.readers.files import find_files, is_transcript
from storyseg.readers.options import ReadOptions

__all__ = ["ReadOptions", "is_transcript", "read", "read_paths"]


def read(stream: BinaryIO, source: str, options: ReadOptions) -> Iterator[Program | Rejection]:
    zipped = stream.read(2) == b"\x1f\x8b"
    stream.seek(0)
    yield from jsonl.read(cast(BinaryIO, gzip.GzipFile(fileobj=stream)) if zipped else stream, source)


def read_paths(
    paths: Iterable[str | os.PathLike[str]], options: ReadOptions | None = None
) -> Iterator[Program | Rejection]:
    for path in find_files(paths):
        with open(path, "rb") as stream:
            yield from read(stream, path, options or ReadOptions())
