"""Finding the input files and reading the programs in them, on any file system."""

import argparse
import functools
import os
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import msgspec

from pipeline.cli.arguments import read_options, storage_of
from pipeline.progress import say
from storyseg import readers
from storyseg.errors import UsageError
from storyseg.output.destination import written_files
from storyseg.output.layout import is_output_file
from storyseg.program import Program, Rejection
from storyseg.readers import ReadOptions
from storyseg.readers.files import match_files
from storyseg.readers.options import Share
from storyseg.steps import attempt, read_programs
from storyseg.storage import Storage, canonical, is_url

if TYPE_CHECKING:
    from storyseg.readers.labels import Labels

_SERIES_OPTIONS = {"series", "series_from_path"}  # of which only one can hold


class InputFile(msgspec.Struct, array_like=True, gc=False):
    source: str
    size: int
    stamp: str  # differs whenever the content may; empty if that cannot be told
    raw_path: bytes | None = None  # only where the name is not UTF-8, and `source` is its escaped form
    share: Share = Share()

    @property
    def path(self) -> str:
        return os.fsdecode(self.raw_path) if self.raw_path else self.source

    @property
    def modified(self) -> str:
        """As much of the stamp as a move keeps."""
        return " ".join(self.stamp.split()[:2])


class Listing(msgspec.Struct):
    files: list[InputFile]
    passed_over: int  # audio, pictures, backups and the like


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
        return [local_file(path) for path in match_files(pattern)]
    return [InputFile(url, *info) for url, info in storage.match(pattern)]


def local_file(path: str) -> InputFile:
    raw = os.fsencode(path)
    source = raw.decode("utf-8", "backslashreplace")
    try:
        status = os.stat(raw)
    except OSError:  # reading it will say why
        return InputFile(source, 0, "", None if source == path else raw)
    # Copying tools set the modification time back, but cannot set the change time.
    stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    return InputFile(source, status.st_size, stamp, None if source == path else raw)


def stated_options(args: argparse.Namespace) -> dict[str, Any]:
    """The reading options that the command line names."""
    options = msgspec.to_builtins(read_options(args))
    return {name: value for name, value in options.items() if name != "labels" and value not in (None, (), [])}


def overlay(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    """Reading options, of which the new overrule the old."""
    replaced = _SERIES_OPTIONS if new.keys() & _SERIES_OPTIONS else ()
    return {name: value for name, value in old.items() if name not in replaced} | new


def merged_options(*layers: dict[str, Any], labels: bool) -> ReadOptions:
    return msgspec.convert(functools.reduce(overlay, layers, {"labels": labels}), ReadOptions)


def load_labels(args: argparse.Namespace, listing: Listing) -> Labels | None:
    if not args.labels:
        return None
    from storyseg.readers.labels import read_labels

    storage, tables = storage_of(args), []
    for file in list_inputs(args.labels, storage).files:
        with storage.open(file.path) as stream:
            tables.append(read_labels(stream, file.source, read_options(args)))
    labels = functools.reduce(lambda merged, table: merged.merge(table), tables)
    return labels.for_files([file.source for file in listing.files])


def check_labels_used(labels: Labels | None, used: Iterable[str]) -> None:
    if labels is not None and (unused := labels.unmatched(set(used))):
        problem = f"labels match no program in the input: {', '.join(unused[:5])} ({len(unused)} in all)"
        if len(unused) == len(labels.by_name):
            raise UsageError(problem)
        say(f"warning: {problem}")


def labelled(
    records: Iterable[Program | Rejection], labels: Labels | None, used: list[str]
) -> Iterator[Program | Rejection]:
    """The records with the labels in place of their own. The names that were found are added to `used`."""
    for record in records:
        if labels is not None and isinstance(record, Program) and (name := labels.name_of(record)) is not None:
            used.append(name)
            yield attempt(record, labels.apply, record)
        else:
            yield record


def read_references(patterns: Iterable[str], args: argparse.Namespace) -> tuple[list[Program], int]:
    """The programs with their labels, each once, and how many inputs were left out."""
    from storyseg.copies import resolve

    storage, options = storage_of(args), read_options(args)
    listing = list_inputs(patterns, storage, exclude=args.labels or ())
    labels, used = load_labels(args, listing), list[str]()
    read = (record for file in listing.files for record in read_programs(file.path, options, storage))
    records = list(labelled(read, labels, used))
    for rejection in (rejections := [record for record in records if isinstance(record, Rejection)]):
        say(f"warning: left out {rejection}")
    check_labels_used(labels, used)
    return resolve(record for record in records if isinstance(record, Program))[0], len(rejections)
