"""Transcripts of every supported format, read into `Program` records.

To add a format, write a module with `read(text, file)` and list it in `formats.py`.
"""

import os
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from storyseg.errors import UnusableInputError
from storyseg.program import Program, Rejection
from storyseg.readers.files import find_files, is_transcript
from storyseg.readers.options import ReadOptions

__all__ = ["ReadOptions", "is_transcript", "read", "read_paths"]


def read(stream: BinaryIO, source: str, options: ReadOptions) -> Iterator[Program | Rejection]:
    """Read one file from its raw, seekable bytes. Bad content is never raised, but yielded as rejections.

    `source` is the file's canonical path or URL, which names a program that does not name itself.
    """
    # Imported late, since every command line imports this package for its options.
    from storyseg.readers import formats, jsonl
    from storyseg.readers.source_file import LineError, SourceFile

    file = SourceFile(stream, source, options)
    found = False
    try:
        if jsonl.recognises(file):
            results = jsonl.read(file)
        elif file.share.reader:
            return
        else:
            # A list, so that a file refused part of the way through gives no program with rows missing.
            results = iter([file.finish(program) for program in formats.read(file)])
        for result in results:
            found = True
            yield result
        yield from file.rejections
        if not (found or file.rejections or file.has_others_lines):
            raise UnusableInputError("the file holds no transcript" if file.head.strip() else "the file is empty")
    except UnusableInputError as error:
        if not file.share.reader:
            yield Rejection(file.source, error.line if isinstance(error, LineError) else None, None, str(error))
    except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        # One odd file must not end a job over a million. Failures of the storage itself are the caller's to retry.
        yield Rejection(file.source, None, None, f"the reader failed on this file: {error!r:.200}")


def read_paths(
    paths: Iterable[str | os.PathLike[str]], options: ReadOptions | None = None
) -> Iterator[Program | Rejection]:
    """Read local files, folders and globs, in path order."""
    for path in find_files(paths):
        try:
            with open(path, "rb") as stream:
                yield from read(stream, path, options or ReadOptions())
        except OSError as error:
            yield Rejection.unreadable(path, error)
