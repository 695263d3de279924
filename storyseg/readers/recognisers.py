"""JSON documents: finds which recogniser wrote one, or whether it holds the product's own records."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec

from storyseg.errors import UnusableInputError
from storyseg.program import Program, Utterance
from storyseg.readers import aws, funasr, google, json_text, limits, whisper
from storyseg.readers.record import name_from, record_from, to_program
from storyseg.readers.source_file import SourceFile

# Whisper comes last, since it takes any object with a text.
_RECOGNISERS = {"AWS Transcribe": aws, "Google Speech-to-Text": google, "FunASR": funasr, "Whisper": whisper}
_OPENING = re.compile(r'\{\s*"|\[\s*\{')
_decode_values = msgspec.json.Decoder().decode_lines
_SURROGATE = re.compile("[\ud800-\udfff]")


def recognises(head: str) -> bool:
    return _OPENING.match(head) is not None


def read(text: str, file: SourceFile) -> Iterator[Program]:
    limits.enforce(text.count(","), limits.JSON_VALUES, "values in a JSON document")
    documents = list(_documents(text))
    if documents and all(whisper.is_segment(document) for _, document in documents):
        documents = [(1, {"segments": [document for _, document in documents]})]
    elif documents and all(isinstance(document, dict) and "alternatives" in document for _, document in documents):
        documents = [(1, {"results": [document for _, document in documents]})]
    alone = len(documents) == 1
    keys = [name_from(document.get("key")) if isinstance(document, dict) else None for _, document in documents]
    if not alone and len(set(keys) - {None}) < len(keys):
        keys = [str(number) for number in range(1, len(keys) + 1)]
    for (line, document), key in zip(documents, keys, strict=True):
        named = file.program([], key and _SURROGATE.sub("?", key), alone=alone)
        try:
            yield _program(document, named, line, file)
        except UnusableInputError as error:
            if alone:
                raise
            stated = document.get("program_id") if isinstance(document, dict) else None
            file.reject_line(line, error, _SURROGATE.sub("?", name_from(stated) or named.program_id))


def _documents(text: str) -> Iterator[tuple[int, Any]]:
    """Each top-level value, or each item of a top-level list, with its line where there is one on each."""
    try:
        values = json_text.parse(text.encode(), _decode_values)
    except msgspec.ValidationError as error:
        raise UnusableInputError(f"not valid JSON: {error}") from None
    for line, value in enumerate(values, 1):
        for document in value if isinstance(value, list) else [value]:
            yield line, document


def _program(document: Any, named: Program, line: int, file: SourceFile) -> Program:
    if isinstance(document, dict) and "utterances" in document:
        defaults = {"program_id": named.program_id, "aired_at": None if "program_id" in document else named.aired_at}
        return to_program(record_from(defaults | document), file.options, line)
    named.utterances = _utterances(document, file)
    if any(_SURROGATE.search(f"{utterance.text}{utterance.speaker}") for utterance in named.utterances):
        raise UnusableInputError("the text holds half of a surrogate pair, which is no character")
    return named


def _utterances(document: Any, file: SourceFile) -> list[Utterance]:
    for name, recogniser in _RECOGNISERS.items():
        if isinstance(document, dict) and recogniser.recognises(document):
            try:
                return list(recogniser.utterances(document, file.options))
            except KeyError as error:
                raise UnusableInputError(f"laid out like {name} output, but the field {error} is missing") from None
            except (AttributeError, IndexError, TypeError, ValueError) as error:
                raise UnusableInputError(f"laid out like {name} output, but a value is amiss: {error}") from None
    raise UnusableInputError(f"the JSON is neither a program record nor the output of {', '.join(_RECOGNISERS)}")
