"""A file of JSON: how many programs it holds, and whether each is a record or a recogniser's output."""

from collections.abc import Iterator
from typing import Any

import msgspec

from storyseg.errors import UnusableInputError
from storyseg.program import Program
from storyseg.readers import google, json_text, limits, names, recognisers
from storyseg.readers.record import name_from, record_from, to_program
from storyseg.readers.source_file import SourceFile

# What shows that an item of a list is a transcript of its own, and not a piece of one.
_WHOLE_TRANSCRIPT = frozenset(
    ("segments", "transcription", "chunks", "word_segments", "key", "sentence_info", "stamp_sents", "sentences",
     "utterances", "program_id", "results", "response")
)  # fmt: skip
_decode_values = msgspec.json.Decoder().decode_lines


def read(text: str, file: SourceFile) -> Iterator[Program]:
    if len(text) > limits.JSON_VALUES:
        limits.enforce(text.count(","), limits.JSON_VALUES, "values in a JSON document")
    try:
        values = json_text.parse(file.utf8(), _decode_values)
    except msgspec.ValidationError as error:
        raise UnusableInputError(f"not valid JSON: {error}") from None
    items = [
        (line, item) for line, value in enumerate(values, 1) for item in (value if isinstance(value, list) else [value])
    ]
    documents = _recordings(items)
    alone = len(documents) == 1
    if not alone and len({key for _, key, _ in documents} - {None}) < len(documents):
        documents = [(line, str(number), document) for number, (line, _, document) in enumerate(documents, 1)]
    for line, key, document in documents:
        named = file.program([], key, alone=alone)
        try:
            yield _program(document, named, line, file)
        except UnusableInputError as error:
            if alone:
                raise
            stated = document.get("program_id") if isinstance(document, dict) else None
            file.reject_line(line, error, name_from(stated) or named.program_id)


def _recordings(items: list[tuple[int, Any]]) -> list[tuple[int, str | None, Any]]:
    """The line, name and content of each."""
    if len(items) < 2 or not all(_is_piece(item) for _, item in items):
        return [(line, name_from(item.get("key")) if isinstance(item, dict) else None, item) for line, item in items]
    by_audio: dict[str, list[Any]] = {}
    for _, item in items:  # a NeMo manifest, whose offsets count from the start of each audio file
        by_audio.setdefault(str(isinstance(item, dict) and item.get("audio_filepath")), []).append(item)
    if 1 < len(by_audio) < len(items):
        return [(1, names.stem(path), pieces) for path, pieces in by_audio.items()]
    return [(1, None, [item for _, item in items])]


def _is_piece(item: Any) -> bool:
    if isinstance(item, list):
        return bool(item) and isinstance(item[-1], str)  # a start, an end and a text
    if not isinstance(item, dict) or not _WHOLE_TRANSCRIPT.isdisjoint(item):
        return False
    return "start" in item or not str(item.get("timestamp")).startswith("[[")  # FunASR's, a stamp a character


def _is_record(document: Any) -> bool:
    match document:
        case {"program_id": _, "utterances": _}:
            return True
        case {"utterances": [{"text": _} as first, *_]} if "words" not in document and "words" not in first:
            return "start" in first or not any(isinstance(value, int | float) for value in first.values())
    return False


def _program(document: Any, named: Program, line: int, file: SourceFile) -> Program:
    if _is_record(document):
        defaults = {"program_id": named.program_id, "aired_at": None if "program_id" in document else named.aired_at}
        file.holds_records = True
        return to_program(record_from(defaults | document), file.options, line)
    if not isinstance(document, dict | list):
        raise UnusableInputError("the JSON is neither a program record nor a recogniser's output")
    try:
        results = google.find_results(document)
        named.utterances = google.utterances(results) if results else recognisers.utterances(document, file.options)
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise UnusableInputError(f"laid out like a recogniser's output, but a value is amiss: {error}") from None
    return named
