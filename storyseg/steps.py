"""The steps from a file to stories, one record at a time. A record that fails becomes a `Rejection`, and passes on.

Each step imports its own code, so that a process which only hands the steps to workers loads none of it.
"""

import io
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import msgspec

from storyseg import readers
from storyseg.errors import StorysegError, UnusableInputError
from storyseg.program import Program, Rejection
from storyseg.readers import ReadOptions
from storyseg.settings import Settings
from storyseg.storage import Storage

if TYPE_CHECKING:
    from storyseg.analysis.document import Document
    from storyseg.corrections import Correction
    from storyseg.fitting.model import Model
    from storyseg.fitting.show_fit import ShowFit
    from storyseg.fitting.statistics import Statistics
    from storyseg.stories import SegmentedProgram

type Record = Program | Document | Rejection | Mapping[str, Any]

UNREADABLE = "cannot be read"  # opens the reason where the storage failed, which is worth another try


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


def analyse_program(record: Record, settings: Settings) -> Document | Rejection:
    """Extracts the terms and forms the sentences."""
    from storyseg.analysis.document import analyse

    checked = as_program(record) if isinstance(record, Mapping) else record
    return attempt(checked, analyse, checked, settings) if isinstance(checked, Program) else checked


def fit_statistics(statistics: Statistics) -> ShowFit:
    from storyseg.fitting.show_fit import fit_show

    return fit_show(statistics)


def segment_program(
    record: Record, model: Model, show: str | None = None, correction: Correction | None = None
) -> SegmentedProgram | Rejection:
    from storyseg.stories import segment_document

    document = analyse_program(record, model.settings)
    if isinstance(document, Rejection):
        return document
    return attempt(document.program, segment_document, document, model, show, correction)


def attempt[T](program: Program, step: Callable[..., T], *arguments: object) -> T | Rejection:
    """One program's failure, even from a fault of ours, must not cost the others their results."""
    try:
        return step(*arguments)
    except UnusableInputError as error:
        reason = str(error)
    except OSError, MemoryError, ImportError, StorysegError:
        raise
    except Exception as error:
        reason = f"storyseg failed on this program: {error!r}"
    return Rejection(program.source, program.line, program.program_id, reason)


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
