"""The steps from a file to stories. A record that fails becomes a `Rejection`, and passes on.

A batch's programs take turns at each of their passes (see `passes.py`).

Each step imports its own code, so that a process which only hands the steps to workers loads none of it.
"""

import io
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

from storyseg import readers
from storyseg.errors import StorysegError, UnusableInputError
from storyseg.passes import Passes
from storyseg.program import Program, Rejection
from storyseg.readers import ReadOptions
from storyseg.settings import Settings
from storyseg.storage import Storage

if TYPE_CHECKING:
    from storyseg.analysis.document import Document
    from storyseg.corrections import Correction
    from storyseg.fitting.model import Model
    from storyseg.fitting.profiles import Profile
    from storyseg.fitting.show_fit import ShowFit
    from storyseg.fitting.statistics import Statistics
    from storyseg.stories import SegmentedProgram

type Record = Program | Document | Rejection | Mapping[str, Any]

UNREADABLE = "cannot be read"  # opens the reason where the storage failed, which is worth another try
_BATCH_PROGRAMS, _BATCH_CHARACTERS = 64, 1_000_000


class ToSegment(NamedTuple):
    record: Record
    model: Model
    show: str | Profile | None = None  # without its name, the model says which it is, by any profile given
    correction: Correction | None = None


def read_programs(path: str, options: ReadOptions, storage: Storage) -> Iterator[Program | Rejection]:
    source = path.encode(errors="surrogateescape").decode(errors="backslashreplace")  # a name need not be UTF-8
    try:
        with storage.open(path) as stream:
            yield from readers.read(stream, source, options)
    except OSError as error:
        yield Rejection.unreadable(source, error)
    except MemoryError, ImportError, StorysegError:
        raise
    except Exception as error:
        yield Rejection(source, None, None, f"storyseg failed on this file: {error!r}")


def analyse_programs(records: Iterable[Record], settings: Settings) -> Iterator[Document | Rejection]:
    """Extracts the terms and forms the sentences. Gives one result for each record, in order."""
    for batch in _batches(map(_checked, records), lambda record: record):
        yield from _in_turns(batch, [_analysis(record, settings) for record in batch])


def fit_statistics(statistics: Statistics) -> ShowFit:
    from storyseg.fitting.show_fit import fit_show

    return fit_show(statistics)


def segment_programs(requests: Iterable[ToSegment]) -> Iterator[SegmentedProgram | Rejection]:
    """Gives one result for each request, in order."""
    from storyseg.arrays import one_thread

    checked = (each._replace(record=_checked(each.record)) for each in requests)
    for _, own in groupby(checked, _named_show):  # so that a batch does not hold many shows' fits
        for batch in _batches(own, lambda each: each.record):
            with one_thread():
                results = _in_turns([each.record for each in batch], [_segmentation(*each) for each in batch])
            yield from results


def _named_show(request: ToSegment) -> str | None:
    return request.show if isinstance(request.show, str) else None


def _analysis(record: Any, settings: Settings) -> Passes[Document]:
    from storyseg.analysis.document import analyse_in_passes

    return (yield from analyse_in_passes(record, settings)) if isinstance(record, Program) else record


def _segmentation(
    record: Any, model: Model, show: str | Profile | None, correction: Correction | None
) -> Passes[SegmentedProgram]:
    from storyseg.stories import segment_in_passes

    document = yield from _analysis(record, model.settings)
    yield
    return (yield from segment_in_passes(document, model, show, correction))


def _in_turns[T](records: list[Any], passes: list[Passes[T]]) -> list[T | Rejection]:
    results: list[Any] = [record if isinstance(record, Rejection) else None for record in records]
    while unfinished := [index for index, result in enumerate(results) if result is None]:
        for index in unfinished:
            try:
                next(passes[index])
            except StopIteration as end:
                results[index] = end.value
            except Exception as error:
                results[index] = _rejection(program_of(records[index]), error)
    return results


def _batches[T](items: Iterable[T], record_of: Callable[[T], Any]) -> Iterator[list[T]]:
    batch, characters = [], 0
    for item in items:
        batch.append(item)
        if isinstance(record := record_of(item), Program):
            characters += sum([len(utterance.text) for utterance in record.utterances])
        elif not isinstance(record, Rejection):
            characters += len(record.transcript.text)
        if len(batch) == _BATCH_PROGRAMS or characters >= _BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def _checked(record: Record) -> Program | Document | Rejection:
    return as_program(record) if isinstance(record, Mapping) else record


def attempt[T](program: Program, step: Callable[..., T], *arguments: object) -> T | Rejection:
    try:
        return step(*arguments)
    except Exception as error:
        return _rejection(program, error)


def _rejection(program: Program, error: Exception) -> Rejection:
    """One program's failure, even from a fault of ours, must not cost the others their results. The run's is raised."""
    if isinstance(error, UnusableInputError):
        reason = str(error)
    elif isinstance(error, OSError | MemoryError | ImportError | StorysegError):
        raise error
    else:
        reason = f"storyseg failed on this program: {error!r}"
    return Rejection(program.source, program.line, program.program_id, reason)


def program_of(record: Program | Document) -> Program:
    return record if isinstance(record, Program) else record.program


def as_program(record: Program | Rejection | Mapping[str, Any]) -> Program | Rejection:
    """A mapping is read as a line of JSON Lines."""
    if not isinstance(record, Mapping):
        return record
    source = "record.jsonl"
    try:
        line = msgspec.json.encode(dict(record))
    except (TypeError, ValueError, RecursionError) as error:
        return Rejection(source, None, None, f"the record is not made of strings, numbers, lists and dicts: {error}")
    return next(readers.read(io.BytesIO(line), source, ReadOptions(encoding="utf-8")))
