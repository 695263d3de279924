"""Finding the input files and reading the programs in them, on any file system."""

import argparse
import functools
import glob
import os
import time
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import msgspec

from pipeline.cli.arguments import read_options
from pipeline.progress import say
from storyseg import readers
from storyseg.errors import StorysegError, UnusableInputError, UsageError
from storyseg.output.destination import written_files
from storyseg.program import Program, Rejection
from storyseg.readers import ReadOptions
from storyseg.readers.files import match_files
from storyseg.results import is_output_file
from storyseg.storage import Storage, canonical, is_url

if TYPE_CHECKING:
    from storyseg.readers.labels import Labels

# Object stores give times to the second, so a file this young could change again and keep its stamp.
_SETTLED_AFTER_S = 2


class InputFile(msgspec.Struct, array_like=True, gc=False):
    source: str
    size: int
    stamp: str  # differs whenever the content may; empty if that cannot be told
    path: bytes | None = None  # only where the name is not UTF-8, and `source` is its escaped form


class Listing(msgspec.Struct):
    files: list[InputFile]  # in path order
    passed_over: int  # audio, pictures and the like


def storage_of(args: argparse.Namespace) -> Storage:
    return Storage(tuple(getattr(args, "beam_arguments", ())))


def list_inputs(patterns: Iterable[str], storage: Storage, exclude: Iterable[str | None] = ()) -> Listing:
    """The transcripts among files, folders and globs.

    `exclude` names the command's other files and folders, which are not input where they merely lie inside it.
    """
    others = [canonical(path) for path in exclude if path]
    found: dict[str, InputFile] = {}
    passed_over: set[str] = set()
    for pattern in patterns:
        files = _match(pattern, storage)
        if not files:
            raise UsageError(f"no input matches {pattern}")
        top = canonical(pattern)
        inside = tuple(f"{other}/" for other in others if not f"{top}/".startswith(f"{other}/"))
        skipped = set(others) - {top} | written_files(file.source for file in files)
        for file in files:
            if file.source in skipped or file.source.startswith(inside) or is_output_file(file.source):
                continue
            if readers.is_transcript(file.source):
                found[file.source] = file
            else:
                passed_over.add(file.source)
    if not found:
        raise UsageError(f"no transcript is among the input ({len(passed_over)} other files were passed over)")
    return Listing([found[source] for source in sorted(found)], len(passed_over))


def _match(pattern: str, storage: Storage) -> list[InputFile]:
    if not is_url(pattern):
        return [_local_file(path) for path in match_files(pattern)]
    url = canonical(pattern)
    literal = glob.escape(url)
    settled = time.time() - _SETTLED_AFTER_S
    matches = storage.match(f"{literal}/**") or (storage.match(literal) if url.count("/") > 2 else [])
    if not matches and literal != url:
        matches = storage.match(url) + storage.match(f"{url}/**")
    return [
        InputFile(match.path, size, f"{size} {updated}" if 0 < updated < settled else "")
        for match in matches
        if not match.path.endswith("/")  # the markers that consoles make for folders
        for size, updated in [(match.size_in_bytes, match.last_updated_in_seconds)]
    ]


def _local_file(path: str) -> InputFile:
    raw = os.fsencode(path)
    source = raw.decode("utf-8", "backslashreplace")
    try:
        status = os.stat(raw)
    except OSError:  # reading it will say why
        return InputFile(source, 0, "", None if source == path else raw)
    # Copying tools set the modification time back, but cannot set the change time.
    stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    return InputFile(source, status.st_size, stamp, None if source == path else raw)


def load_labels(args: argparse.Namespace, listing: Listing) -> Labels | None:
    if not args.labels:
        return None
    from storyseg.readers.labels import read_labels

    storage, tables = storage_of(args), []
    for file in list_inputs(args.labels, storage).files:
        with storage.open(_path(file)) as stream:
            tables.append(read_labels(stream, file.source, read_options(args)))
    labels = functools.reduce(lambda merged, table: merged.merge(table), tables)
    return labels.for_files([file.source for file in listing.files])


def warn_of_unused_labels(labels: Labels | None, used: Iterable[str]) -> None:
    if labels is not None and (unused := labels.unmatched(set(used))):
        say(f"warning: labels match no program in the input: {', '.join(unused[:5])} ({len(unused)} in all)")


class Reader(msgspec.Struct):
    """Reads input files, and remembers what the caller reports afterwards."""

    storage: Storage
    options: ReadOptions
    labels: Labels | None = None
    labels_used: list[str] = []
    unopened: list[str] = []  # worth another try even if they do not change

    def read(self, file: InputFile) -> Iterator[Program | Rejection]:
        try:
            with self.storage.open(_path(file)) as stream:
                for record in readers.read(stream, file.source, self.options):
                    yield self._labelled(record) if isinstance(record, Program) else record
        except OSError as error:
            self.unopened.append(file.source)
            yield Rejection.unreadable(file.source, error)
        except MemoryError, ImportError, StorysegError:
            raise
        except Exception as error:  # a fault of ours must not cost the other files their results
            yield Rejection(file.source, None, None, f"storyseg failed on this file: {error!r}")

    def _labelled(self, program: Program) -> Program | Rejection:
        if self.labels is None or (name := self.labels.name_of(program)) is None:
            return program
        self.labels_used.append(name)
        try:
            return self.labels.apply(program)
        except UnusableInputError as error:
            return Rejection(program.source, program.line, program.program_id, str(error))


def _path(file: InputFile) -> str:
    return os.fsdecode(file.path) if file.path else file.source


def read_references(patterns: Iterable[str], args: argparse.Namespace) -> tuple[list[Program], int]:
    """The programs with their labels, and how many inputs were left out. Of an id that comes twice, the last counts."""
    storage = storage_of(args)
    listing = list_inputs(patterns, storage, exclude=args.labels or ())
    reader = Reader(storage, read_options(args), load_labels(args, listing))
    programs: dict[str, Program] = {}
    rejected = 0
    for file in listing.files:
        for record in reader.read(file):
            if isinstance(record, Program):
                programs[record.program_id] = record
            else:
                rejected += 1
                say(f"warning: left out {record}")
    warn_of_unused_labels(reader.labels, reader.labels_used)
    return list(programs.values()), rejected
