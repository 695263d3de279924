"""JSON documents: finds which recogniser wrote one, or whether it holds the product's own records."""

import json
import re
from collections.abc import Iterator
from typing import Any

from storyseg.errors import UnusableInputError
from storyseg.program import Program, Utterance
from storyseg.readers import aws, funasr, google, limits, whisper
from storyseg.readers.input_file import InputFile, LineError
from storyseg.readers.record import name_from, record_from, to_program

# Whisper comes last, since it takes any object with a text.
_RECOGNISERS = {"AWS Transcribe": aws, "Google Speech-to-Text": google, "FunASR": funasr, "Whisper": whisper}
_OPENING = re.compile(r'\{\s*"|\[\s*\{')
_BLANK = re.compile(r"\s*")
_SURROGATE = re.compile("[\ud800-\udfff]")


def recognises(head: str) -> bool:
    return _OPENING.match(head) is not None


def read(text: str, file: InputFile) -> Iterator[Program]:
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
    """Each top-level value, or each item of a top-level list, with the line on which that value starts."""
    decoder = json.JSONDecoder(strict=False)  # unlike msgspec, it reads the NaN that Whisper writes
    position, line = 0, 1
    while (start := _BLANK.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        line += text.count("\n", position, start)
        try:
            value, position = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            fault = "it is cut off" if error.pos >= len(text.rstrip()) else error.msg.removesuffix(" at")
            raise LineError(error.lineno, f"not valid JSON: {fault} at column {error.colno}") from None
        except RecursionError:
            raise LineError(line, f"over the limit of {limits.NESTING} levels of nesting") from None
        except ValueError:
            raise LineError(line, "not valid JSON: a number has thousands of digits") from None
        for document in value if isinstance(value, list) else [value]:
            yield line, document
        line += text.count("\n", start, position)


def _program(document: Any, named: Program, line: int, file: InputFile) -> Program:
    if isinstance(document, dict) and "utterances" in document:
        defaults = {"program_id": named.program_id, "aired_at": None if "program_id" in document else named.aired_at}
        return to_program(record_from(defaults | document), file.options, line)
    named.utterances = _utterances(document, file)
    if any(_SURROGATE.search(f"{utterance.text}{utterance.speaker}") for utterance in named.utterances):
        raise UnusableInputError("the text holds half of a surrogate pair, which is no character")
    return named


def _utterances(document: Any, file: InputFile) -> list[Utterance]:
    for name, recogniser in _RECOGNISERS.items():
        if isinstance(document, dict) and recogniser.recognises(document):
            try:
                return list(recogniser.utterances(document, file.options))
            except KeyError as error:
                raise UnusableInputError(f"laid out like {name} output, but the field {error} is missing") from None
            except (AttributeError, IndexError, TypeError, ValueError) as error:
                raise UnusableInputError(f"laid out like {name} output, but a value is amiss: {error}") from None
    raise UnusableInputError(f"the JSON is neither a program record nor the output of {', '.join(_RECOGNISERS)}")
