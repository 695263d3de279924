"""What the Python functions accept as input, and how it reaches the same readers as the command's files."""

import io
import os
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import msgspec

from storyseg import readers
from storyseg.copies import resolve
from storyseg.errors import UnusableInputError, UsageError
from storyseg.output.destination import written_files
from storyseg.output.layout import is_output_file
from storyseg.program import Program, Rejection, Utterance
from storyseg.readers import ReadOptions
from storyseg.readers.files import find_files
from storyseg.steps import read_programs
from storyseg.storage import Storage

Path = str | os.PathLike[str]
Source = Path | Program | Mapping[str, Any] | Iterable[Path | Utterance | Program | Mapping[str, Any]]

IN_MEMORY = "text"  # the source of whatever is no file
_LONG_TEXT = 100  # characters from which a line without punctuation is taken for speech
_PATH_MARKS = re.compile(r"^(~|\.{0,2})/|^[A-Za-z]:[\\/]|^\w+://|^\S*[\\/*]\S*$|\.(?i:srt|vtt|txt|jsonl?|csv|gz)$")
_EXTENSION = re.compile(r"\.[A-Za-z]\w{1,6}$")
_SENTENCE_END = re.compile(r"[\s\u3400-\u9fff].*[.!?。！？…][\"'”’」]?$")


class InputWarning(UserWarning):
    """Some input was left out, or an argument had no effect."""


def read_source(source: Source, options: ReadOptions, labels: Path | None = None) -> Iterator[Program | Rejection]:
    """The records of a path, a transcript's text, one program's utterances, or several paths or programs."""
    if isinstance(source, str) and _is_text(source):
        return read_text(source, options)
    if isinstance(source, bytes) or not isinstance(source, str | os.PathLike | Program | Iterable):
        raise UsageError(f"expected a path, a string, utterances or programs, not {type(source).__name__}")
    items: list[Any] = [source] if isinstance(source, str | os.PathLike | Program | Mapping) else list(source)
    if not items:
        raise UsageError("the input is empty")
    if isinstance(source, str) or _are_paths(items):
        return _read_files(items, options, labels)
    if isinstance(source, Mapping) and "utterances" not in source:  # a recogniser's result
        return _read_json([source], options, f"{IN_MEMORY}.json")
    if all(isinstance(item, Program) or (isinstance(item, Mapping) and "utterances" in item) for item in items):
        return _read_json(items, options, f"{IN_MEMORY}.jsonl")
    utterances = [{"text": item} if isinstance(item, str) else item for item in items]
    return _read_json([{"program_id": IN_MEMORY, "utterances": utterances}], options, f"{IN_MEMORY}.jsonl")


def read_text(text: str, options: ReadOptions) -> Iterator[Program | Rejection]:
    return _read_bytes(text.encode(errors="surrogatepass"), options, IN_MEMORY)


def _is_text(string: str) -> bool:
    """Doubt goes to the path: a mistyped one is then an error, and not a story."""
    line = string.strip()
    if "\n" in line:
        return True
    return not _is_path(line) and (len(line) >= _LONG_TEXT or _SENTENCE_END.search(line) is not None)


def _is_path(line: str) -> bool:
    named = _PATH_MARKS.search(line) or (_EXTENSION.search(line[-8:]) and (len(line) < _LONG_TEXT or "/" in line))
    return os.path.lexists(line) or (bool(named) and not _SENTENCE_END.search(line[-_LONG_TEXT:]))


def _are_paths(items: list[Any]) -> bool:
    if not all(isinstance(item, str | os.PathLike) for item in items):
        return False
    if not all(isinstance(item, str) for item in items) or all(re.fullmatch(r"[!-~]*\w", item) for item in items):
        return True
    return 2 * sum("\n" not in item.strip() and _is_path(item.strip()) for item in items) >= len(items)


def _read_files(patterns: list[Path], options: ReadOptions, labels: Path | None) -> Iterator[Program | Rejection]:
    if url := next((pattern for pattern in patterns if "://" in os.fspath(pattern)), None):
        raise UsageError(f"{url} is not local: the storyseg command reads object stores")
    try:
        found = find_files(map(os.path.expanduser, patterns))
    except UsageError as error:
        raise UsageError(f"{error} (if that is a transcript's text, pass it to segment() as text=...)") from None
    others = {labels and os.path.realpath(os.path.expanduser(labels)), *written_files(found)}
    files = [file for file in found if file not in others and not is_output_file(file)]
    if not files:
        raise UsageError("no transcript is among the input")
    return (record for file in files for record in read_programs(file, options, Storage()))


def _read_json(values: list[Any], options: ReadOptions, name: str) -> Iterator[Program | Rejection]:
    try:
        data = msgspec.json.Encoder(enc_hook=_plain_value).encode_lines(values)
    except (TypeError, ValueError, RecursionError) as error:
        raise UsageError(f"the input is not made of strings, numbers, lists and dicts: {error}") from None
    return _read_bytes(data, options, name)


def _plain_value(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):  # numpy's numbers, strings and arrays
        return value.tolist()
    raise TypeError(f"it holds a {type(value).__name__}")


def _read_bytes(data: bytes, options: ReadOptions, name: str) -> Iterator[Program | Rejection]:
    for record in readers.read(io.BytesIO(data), name, msgspec.structs.replace(options, encoding="utf-8")):
        if record.program_id == name:
            record.program_id = IN_MEMORY
        yield record


class Rejections:
    """Hands what could not be used to the caller's list, or without one to a warning."""

    def __init__(self, wanted: list[Rejection] | None) -> None:
        self._wanted = wanted
        self.found: list[Rejection] = []

    def add(self, program: Program, reason: str) -> None:
        self.found.append(Rejection(program.source, program.line, program.program_id, reason))

    def usable[T](self, records: Iterable[T | Rejection]) -> Iterator[T]:
        for record in records:
            if isinstance(record, Rejection):
                self.found.append(record)
            else:
                yield record

    def programs(self, records: Iterable[Program | Rejection]) -> list[Program]:
        """Each broadcast once: of an id that comes twice, the last copy counts."""
        programs, superseded = resolve(self.usable(records))
        self.found += superseded
        return programs

    def report(self, usable: int) -> None:
        shown = "; ".join(map(str, self.found[:3]))
        shown += f"; and {len(self.found) - 3} more" if len(self.found) > 3 else ""
        if self._wanted is not None:
            self._wanted += self.found
        elif not usable:
            raise UnusableInputError(shown)
        elif self.found:
            warnings.warn(f"left out {shown} (pass rejected=[] to collect these)", InputWarning, stacklevel=3)
