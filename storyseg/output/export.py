"""Stories in the forms that other tools take: JSON Lines for an index, WebVTT chapters for a player."""

import html
import os
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby, pairwise
from typing import Any, NamedTuple

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from storyseg.output.destination import Destination, file_stem
from storyseg.output.tables import SCHEMAS
from storyseg.results import Results

STORIES_FILE, CHAPTERS_INDEX = "stories.jsonl", "chapters.json"
_BATCH = 1024  # stories held as Python objects at once
_COLUMNS = SCHEMAS["stories"].names
_Row = msgspec.defstruct("_Row", _COLUMNS, gc=False)


class _Term(msgspec.Struct, gc=False):
    term: str
    weight: float


class Chapter(NamedTuple):
    program_id: str
    story_id: str
    start_s: float | None
    end_s: float | None
    title: str


class ChapterCounts(NamedTuple):
    written: int  # programs
    untimed: int


def export_jsonl(results: Results, folder: str | os.PathLike[str]) -> int:
    """Writes the `stories` table, a row a line, and returns how many rows there were."""
    encoder, count = msgspec.json.Encoder(), 0
    with Destination(folder, "jsonl", results) as destination, destination.create(STORIES_FILE) as stream:
        for batch in _story_batches(results, _COLUMNS):
            columns = {name: batch[name].to_pylist() for name in _COLUMNS if name != "terms"}
            columns["terms"] = _terms(batch["terms"])
            columns["metadata"] = [text and msgspec.Raw(text) for text in columns["metadata"]]
            stream.write(encoder.encode_lines(map(_Row, *(columns[name] for name in _COLUMNS), strict=False)))
            count += len(batch)
    return count


def export_chapters(results: Results, folder: str | os.PathLike[str]) -> ChapterCounts:
    """Writes a WebVTT file for each program that has times, and an index from program ids to those files."""
    files, untimed = {}, 0
    batches = _story_batches(results, Chapter._fields)
    rows = (
        row
        for batch in batches
        for row in map(Chapter, *(batch[name].to_pylist() for name in Chapter._fields), strict=False)
    )
    with Destination(folder, "chapters", results) as destination:
        destination.claim(CHAPTERS_INDEX)
        for program_id, group in groupby(rows, lambda chapter: chapter.program_id):
            chapters = list(group)
            if any(chapter.end_s for chapter in chapters):
                files[program_id] = f"{file_stem(program_id)}.vtt"
                destination.write(files[program_id], webvtt(chapters).encode())
            else:
                untimed += 1
        destination.write(CHAPTERS_INDEX, msgspec.json.format(msgspec.json.encode(files)) + b"\n")
    return ChapterCounts(len(files), untimed)


def webvtt(chapters: Sequence[Chapter]) -> str:
    """Players need chapters in time order, each with a length and none overlapping, which inputs do not promise."""
    chapters = sorted(chapters, key=lambda chapter: chapter.start_s or 0)
    stated = (round((chapter.start_s or 0) * 1000) for chapter in chapters)
    starts = list(accumulate(stated, lambda earlier, start: max(start, earlier + 1)))
    cues = ["WEBVTT\n"]
    for chapter, start, following in zip(chapters, starts, [*starts[1:], None], strict=True):
        end = max(start + 1, round((chapter.end_s or 0) * 1000))
        title = html.escape(" ".join(chapter.title.split()), quote=False)
        cues.append(f"{chapter.story_id}\n{_timestamp(start)} --> {_timestamp(min(end, following or end))}\n{title}\n")
    return "\n".join(cues)


def _timestamp(milliseconds: int) -> str:
    seconds = milliseconds // 1000
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}.{milliseconds % 1000:03}"


def _story_batches(results: Results, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
    """A file at a time: a dataset's own scanner reads ahead of a slow consumer until memory runs out."""
    for fragment in results.dataset("stories").get_fragments():
        with fragment.open() as stream:
            yield from pq.ParquetFile(stream).iter_batches(_BATCH, columns=list(columns), use_threads=False)


def _terms(column: pa.ListArray) -> list[list[Any]]:
    terms = list(map(_Term, *(column.values.field(name).to_pylist() for name in _Term.__struct_fields__), strict=False))
    return [terms[start:end] for start, end in pairwise(column.offsets.to_pylist())]
