"""The product's own record, with the liberties that users take when they write it."""

from typing import Any

import msgspec

from storyseg.errors import UnusableInputError
from storyseg.program import Program, Utterance
from storyseg.readers import fields
from storyseg.readers.options import ReadOptions
from storyseg.readers.times import parse_seconds, to_seconds

_Name = str | int | float | None


class LooseUtterance(msgspec.Struct, gc=False):
    text: str | None
    start: float | str | None = None
    end: float | str | None = None
    speaker: _Name = None


class Record[U: Utterance | LooseUtterance](msgspec.Struct):
    """Most are written with the types of `Utterance` itself, and are then decoded straight into it."""

    program_id: str | int
    utterances: list[U]
    language: str | None = None
    series: _Name = None
    aired_at: str | int | None = None
    metadata: Any = None
    story_starts: Any = None  # checked only if labels are wanted
    story_offsets: Any = None
    non_story_starts: Any = None


def record_from(value: object) -> Record[LooseUtterance]:
    """The record in already parsed data."""
    try:
        record = msgspec.convert(value, Record[LooseUtterance])
        fields.check_nesting(record.metadata)
        msgspec.json.encode(record)  # finds lone surrogates, which Parquet cannot hold
    except msgspec.ValidationError as error:
        raise UnusableInputError(f"not a program record: {error}") from None
    except UnicodeEncodeError:
        raise UnusableInputError("the text holds half of a surrogate pair, which is no character") from None
    return record


def to_program(record: Record[Utterance] | Record[LooseUtterance], options: ReadOptions, line: int | None) -> Program:
    """Utterances keep their order and number, since boundaries refer to them."""
    utterances = to_seconds(_utterances(record.utterances), options.time_unit)
    if record.metadata is not None:
        fields.check_nesting(record.metadata)
    program = Program(
        program_id=fields.check_id(str(record.program_id)),
        utterances=utterances,
        language=fields.language_code(record.language),
        series=name_from(record.series),
        aired_at=fields.air_date(name_from(record.aired_at), options.date_order),
        metadata=record.metadata,
        line=line,
    )
    if options.labels:
        for name in ("story_starts", "story_offsets", "non_story_starts"):
            setattr(program, name, whole_numbers(getattr(record, name), name))
        fields.check_labels(program)
    return program


def _utterances(written: list[Any]) -> list[Utterance]:
    if written and isinstance(written[0], LooseUtterance):
        return [
            Utterance(
                each.text or "",
                parse_seconds(each.start) if isinstance(each.start, str) else each.start,
                parse_seconds(each.end) if isinstance(each.end, str) else each.end,
                None if each.speaker is None else name_from(each.speaker),
            )
            for each in written
        ]
    for utterance in written:
        if utterance.speaker is not None:
            utterance.speaker = name_from(utterance.speaker)
    return written


def whole_numbers(value: object, name: str) -> list[int] | None:
    try:
        return None if value is None else msgspec.convert(value, list[int], strict=False)
    except msgspec.ValidationError:
        raise UnusableInputError(f"{name} is not a list of whole numbers") from None


def name_from(value: object) -> str | None:
    """A speaker's or show's name. Data frames turn 1 into 1.0, and a missing name into NaN."""
    if isinstance(value, float):
        return None if value != value else str(value).removesuffix(".0")
    return None if value is None else str(value).strip() or None
