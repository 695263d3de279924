"""The output tables: their schemas, and their rows as Arrow arrays."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from operator import attrgetter
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
import pyarrow as pa

from storyseg.program import Program, Rejection, Utterance

if TYPE_CHECKING:
    from storyseg.feed.terms import KeyTerms
    from storyseg.stories import SegmentedProgram

_TEXT, _INDEX, _SECONDS = pa.string(), pa.int32(), pa.float64()
_TERM = pa.struct({"term": _TEXT, "weight": pa.float64()})
_ABOUT_PROGRAM = dict.fromkeys(("series", "language", "aired_at", "metadata", "source", "model_id"), _TEXT)

SCHEMAS = {
    "boundaries": pa.schema(
        {
            "program_id": _TEXT,
            "utterance_index": _INDEX,
            "char_offset": _INDEX,
            "time_s": _SECONDS,
            "confidence": pa.float64(),
        }
    ),
    "stories": pa.schema(
        {"story_id": _TEXT, "program_id": _TEXT, "story_index": _INDEX, "start_s": _SECONDS, "end_s": _SECONDS}
        | {"text": _TEXT, "terms": pa.list_(_TERM), "title": _TEXT, "kind": _TEXT}
        | _ABOUT_PROGRAM
        | {"corrected": pa.bool_()}
    ),
    # Offsets count characters in the program's text, and `scores` has an entry for each of `sentence_offsets`.
    "programs": pa.schema(
        {"program_id": _TEXT, "series": _TEXT, "language": _TEXT, "aired_at": _TEXT, "source": _TEXT, "model_id": _TEXT}
        | {"duration_s": _SECONDS, "stories": _INDEX, "confidence": pa.float64()}
        | dict.fromkeys(("story_offsets", "utterance_offsets", "sentence_offsets"), pa.list_(_INDEX))
        | dict.fromkeys(("utterance_starts", "utterance_ends", "scores"), pa.list_(pa.float32()))
        | {"show": _TEXT}
    ),
    "rejected": pa.schema({"source": _TEXT, "line": pa.int64(), "program_id": _TEXT, "reason": _TEXT, "run_id": _TEXT}),
    "changes": pa.schema(
        {"run_id": _TEXT, "story_id": _TEXT, "change": _TEXT}
        | dict.fromkeys(("columns", "successor_ids"), pa.list_(_TEXT))
    ),
}
_ROW_GROUPS = {"programs": 64, "stories": 1024}  # small, so that a reader can fetch one program
_REPEATING = {"program_id", "kind", "show", "run_id", "change", *_ABOUT_PROGRAM}


def result_tables(results: Sequence[SegmentedProgram]) -> dict[str, pa.Table]:
    """The rows of `boundaries`, `stories` and `programs`, in the order of the results."""
    programs = _program_columns(results)
    stories = [story for result in results for story in result.rows]
    owners = pa.array(np.repeat(np.arange(len(results)), programs["stories"]))
    story_columns = _attributes(stories, set(SCHEMAS["stories"].names) - {"terms", *_ABOUT_PROGRAM})
    story_columns |= {name: pa.array(programs[name], _TEXT).take(owners) for name in _ABOUT_PROGRAM}
    story_columns["terms"] = _terms_array([result.key_terms for result in results])
    opening = [story for story in stories if story.story_index]
    boundaries = _attributes(opening, ("program_id", "utterance_index", "char_offset", "confidence"))
    boundaries["time_s"] = [story.start_s for story in opening]
    columns = {"boundaries": boundaries, "stories": story_columns, "programs": programs}
    return {name: pa.Table.from_pydict(columns[name], SCHEMAS[name]) for name in columns}


def described_by(table: pa.Table, programs: Sequence[Program]) -> pa.Table:
    """These programs' rows, with what the programs now say of themselves."""
    import pyarrow.compute as pc

    ids = pa.array([program.program_id for program in programs], _TEXT)
    rows = table.filter(among(table["program_id"], ids))
    owners = pc.index_in(rows["program_id"], ids)
    for name, values in _descriptions(programs).items():
        if name in rows.column_names:
            rows = rows.set_column(rows.schema.get_field_index(name), name, pa.array(values, _TEXT).take(owners))
    return rows


def rejected_table(rejections: Sequence[Rejection]) -> pa.Table:
    return pa.Table.from_pylist(list(map(msgspec.structs.asdict, rejections)), SCHEMAS["rejected"])


def parquet_options(name: str) -> dict[str, Any]:
    """Text and curves gain nothing from dictionaries or statistics."""
    repeating = [column for column in SCHEMAS[name].names if column in _REPEATING]
    searched = [field.name for field in SCHEMAS[name] if field.name != "text" and not pa.types.is_nested(field.type)]
    return {"use_dictionary": repeating, "write_statistics": searched}


def to_parquet(name: str, table: pa.Table) -> pa.Buffer:
    """One file of a table."""
    import pyarrow.parquet as pq

    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, row_group_size=_ROW_GROUPS.get(name), **parquet_options(name))
    return sink.getvalue()


def among(column: pa.ChunkedArray, values: Iterable[str] | pa.Array | pa.ChunkedArray) -> pa.ChunkedArray:
    import pyarrow.compute as pc

    if not isinstance(values, pa.Array | pa.ChunkedArray):
        values = pa.array(list(values), _TEXT)
    return pc.is_in(column, values)


def restore_program(row: dict[str, Any], story_texts: Sequence[str]) -> Program:
    """A program's utterances, from its row in `programs` and the text of its stories in order. Speakers are lost."""
    text = ""
    for offset, story_text in zip(row["story_offsets"], story_texts, strict=True):
        text = text.ljust(offset) + story_text
    text = text.ljust(row["utterance_offsets"][-1])
    texts = [text[start:end].removesuffix(" ") for start, end in pairwise(row["utterance_offsets"])]
    times = [row[name] or [None] * len(texts) for name in ("utterance_starts", "utterance_ends")]
    utterances = list(map(Utterance, texts, *times, strict=False))
    return Program(row["program_id"], utterances, row["language"], row["series"], row["aired_at"], source=row["source"])


def _program_columns(results: Sequence[SegmentedProgram]) -> dict[str, Any]:
    documents = [result.document for result in results]
    programs = [document.program for document in documents]
    transcripts = [document.transcript for document in documents]
    untimed = np.empty(0)
    arrays: dict[str, Sequence[Any]] = {
        "story_offsets": [result.story_offsets for result in results],
        "utterance_offsets": [transcript.utterance_offsets for transcript in transcripts],
        "sentence_offsets": [document.offsets[:-1] for document in documents],
        "utterance_starts": [each.utterance_starts if each.timed else untimed for each in transcripts],
        "utterance_ends": [each.utterance_ends if each.timed else untimed for each in transcripts],
        "scores": [result.scores.round(3) for result in results],
    }
    return {
        **_attributes(programs, ("program_id",)),
        **_descriptions(programs),
        **{name: _list_array(rows, SCHEMAS["programs"].field(name).type.value_type) for name, rows in arrays.items()},
        "language": [document.language for document in documents],
        **_attributes(results, ("model_id", "show")),
        "duration_s": [document.duration for document in documents],
        "stories": np.array([len(result.rows) for result in results], np.int32),
        "confidence": [_mean([story.confidence or 0 for story in result.rows[1:]]) for result in results],
    }


def _terms_array(programs: Sequence[KeyTerms]) -> pa.Array:
    import pyarrow.compute as pc

    weights = np.concatenate([np.empty(0), *(each.weights for each in programs)])
    names = pc.split_pattern(pa.array(["".join([each.names for each in programs])], _TEXT), "\0").flatten()
    bounds = np.concatenate([[0], *(each.counts for each in programs)]).cumsum(dtype=np.int32)
    return pa.ListArray.from_arrays(
        bounds, pa.StructArray.from_arrays([names[: len(weights)], weights], fields=list(_TERM))
    )


def _descriptions(programs: Sequence[Program]) -> dict[str, Any]:
    metadata = [None if each.metadata is None else msgspec.json.encode(each.metadata).decode() for each in programs]
    return {**_attributes(programs, ("series", "aired_at", "source")), "metadata": metadata}


def _attributes(records: Sequence[Any], names: Iterable[str]) -> dict[str, Any]:
    return {name: list(map(attrgetter(name), records)) for name in names}


def _mean(values: list[float]) -> float | None:
    return sum(values) / len(values) if values else None


def _bounds(rows: Sequence[Any]) -> pa.Array:
    return pa.array(np.cumsum([0, *map(len, rows)]), _INDEX)


def _list_array(rows: Sequence[Any], kind: pa.DataType) -> pa.Array:
    values = np.concatenate([np.empty(0), *rows]).astype(kind.to_pandas_dtype())
    return pa.ListArray.from_arrays(_bounds(rows), values)
