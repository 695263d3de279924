"""Each part keeps its programs as they were read, so that they can be fitted and cut again without their files."""

import hashlib
from collections import defaultdict

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from pipeline.folder.catalog import Copy
from storyseg.output.tables import restore_program
from storyseg.program import Program

SCHEMA = pa.schema({"digest": pa.binary(), "program": pa.binary()})
type Texts = dict[bytes, bytes]  # encoded programs, by their copies' digests

_encode = msgspec.json.Encoder().encode  # JSON, unlike MessagePack, carries any number that metadata came with
_decode = msgspec.json.Decoder(Program).decode


def copy_of(program: Program, program_id: str | None = None) -> tuple[Copy, bytes]:
    """The copy, and the bytes that its digest stands for. `program_id` replaces the program's own."""
    speech = _encode(program.utterances)
    bare = {
        "program_id": program_id or program.program_id,
        "utterances": msgspec.Raw(speech),
        "source": "",
        "line": None,
    }
    text = _encode(msgspec.structs.replace(program, **bare))
    digests = (_digest(text), _digest(speech + (program.language or "").encode()))
    characters = sum([len(utterance.text) for utterance in program.utterances])
    return Copy(
        program.source, program.line, *digests, len(text), characters, program.series, program.rows_from_table
    ), text


def program_of(copy: Copy, texts: Texts) -> Program:
    program = _decode(texts[copy.digest])
    program.source, program.line = copy.source, copy.line
    return program


def to_parquet(texts: Texts) -> pa.Buffer:
    sink, table = pa.BufferOutputStream(), pa.table([list(texts), list(texts.values())], SCHEMA)
    pq.write_table(table, sink, use_dictionary=False, write_statistics=False, compression="zstd", compression_level=1)
    return sink.getvalue()


def from_table(table: pa.Table) -> Texts:
    return dict(zip(*(column.to_pylist() for column in table.columns), strict=True))


def restored(programs: pa.Table, stories: pa.Table) -> dict[str, Program]:
    """The programs of a part, pieced together from its tables."""
    stories_of = defaultdict(list)
    for story in stories.sort_by("story_index").select(["program_id", "text", "metadata"]).to_pylist():
        stories_of[story["program_id"]].append(story)
    found = {}
    for row in programs.drop_columns(["scores", "sentence_offsets"]).to_pylist():
        own = stories_of[row["program_id"]]
        found[row["program_id"]] = program = restore_program(row, [story["text"] for story in own])
        program.metadata = msgspec.json.decode(own[0]["metadata"] or "null")
    return found


def outline(program: Program) -> bytes:
    """A digest of as much of the speech as the tables keep: no speakers, and times to seven digits."""
    starts = np.array([utterance.start for utterance in program.utterances], np.float32)
    return _digest(_encode([utterance.text.split() for utterance in program.utterances]) + starts.tobytes())


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()[:16]
