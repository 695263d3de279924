"""Stories in the forms that other tools take: JSON Lines for an index, and a time line for each program."""

import os
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from storyseg.output import timelines
from storyseg.output.destination import Destination, transcript_stems
from storyseg.output.selection import COLUMNS, Selection
from storyseg.output.tables import SCHEMAS
from storyseg.output.timelines import DEFAULT_FRAME_RATE, TIMECODE_LIMIT_S, Chapter
from storyseg.results import Results

STORIES_FILE = "stories.jsonl"
_BATCH = 1024  # stories held as Python objects at once
_COLUMNS = SCHEMAS["stories"].names
_Row = msgspec.defstruct("_Row", _COLUMNS, gc=False)
# Each format's extension, and its text for a program's chapters, name and frame rate.
_TIMELINES: dict[str, tuple[str, Callable[[Sequence[Chapter], str, str], str]]] = {
    "chapters": ("vtt", lambda chapters, name, rate: timelines.webvtt(chapters)),
    "edl": ("edl", timelines.edl),
    "markers": ("csv", lambda chapters, name, rate: timelines.markers(chapters, rate)),
}


class StoryFilter(NamedTuple):
    selection: Selection = Selection()
    kind: str | None = None


class TimelineCounts(NamedTuple):
    written: int  # programs
    untimed: int
    too_long: int  # for timecode


def export_jsonl(results: Results, folder: str | os.PathLike[str], wanted: StoryFilter) -> int:
    """Writes the chosen rows of `stories`, one a line, and returns how many there were."""
    encoder, count, batches = msgspec.json.Encoder(), 0, _story_batches(results, _COLUMNS, wanted)
    with Destination(folder, "jsonl", results) as destination, destination.create(STORIES_FILE) as stream:
        for batch in batches:
            columns = {name: batch[name].to_pylist() for name in _COLUMNS if name != "terms"}
            columns["terms"] = list(map(msgspec.Raw, _terms_as_json(batch["terms"]).cast(pa.binary()).to_pylist()))
            columns["corrected"] = batch["corrected"].fill_null(False).to_pylist()  # a format-1 folder has none
            columns["metadata"] = [text and msgspec.Raw(text) for text in columns["metadata"]]
            stream.write(encoder.encode_lines(map(_Row, *(columns[name] for name in _COLUMNS), strict=True)))
            count += len(batch)
    return count


def export_timelines(
    results: Results, folder: str | os.PathLike[str], form: str, wanted: StoryFilter, rate: str = DEFAULT_FRAME_RATE
) -> TimelineCounts:
    """Writes a file for each chosen program that has times, and FORM.json, which maps program ids to those files."""
    (extension, write), files, untimed, too_long = _TIMELINES[form], {}, 0, 0
    # Of all programs, so that a file's name does not depend on the filters.
    programs = results.dataset("programs").to_table(["program_id", "source"]).to_pydict()
    stems = transcript_stems(dict(zip(*programs.values(), strict=True)))
    batches = _story_batches(results, Chapter._fields, wanted)
    rows = (row for batch in batches for row in map(Chapter, *batch.to_pydict().values(), strict=True))
    with Destination(folder, form, results) as destination:
        destination.claim(f"{form}.json")
        for program_id, group in groupby(rows, attrgetter("program_id")):
            chapters = list(group)
            if not (end := max(chapter.end_s or 0 for chapter in chapters)):
                untimed += 1
            elif form != "chapters" and end > TIMECODE_LIMIT_S:
                too_long += 1
            elif program_id in stems:  # or a run has just added it
                files[program_id] = f"{stems[program_id]}.{extension}"
                destination.write(files[program_id], write(chapters, stems[program_id], rate).encode())
        destination.write(f"{form}.json", msgspec.json.format(msgspec.json.encode(files)) + b"\n")
    return TimelineCounts(len(files), untimed, too_long)


def _story_batches(results: Results, columns: Sequence[str], wanted: StoryFilter) -> Iterator[pa.RecordBatch]:
    """A file at a time: a dataset's own scanner reads ahead of a slow consumer until memory runs out.

    The selection is checked at once, before anything is written.
    """
    condition = pc.field("kind") == wanted.kind if wanted.kind else None
    if wanted.selection != Selection():
        chosen = wanted.selection.choose(results.dataset("programs").to_table(COLUMNS))
        among = pc.field("program_id").isin(chosen["program_id"].combine_chunks())
        condition = among if condition is None else among & condition
    stories = results.dataset("stories")
    return (
        batch
        for file in stories.get_fragments()
        if wanted.selection == Selection() or file.count_rows(filter=condition, use_threads=False)
        for batch in file.to_table(stories.schema, list(columns), condition, use_threads=False).to_batches(_BATCH)
    )


def _terms_as_json(column: pa.ListArray) -> pa.Array:
    """In Arrow, since a Python object for each term would take most of an export's time."""
    terms = column.flatten()
    names, weights = terms.field("term"), terms.field("weight").cast(pa.string())
    unsafe = pc.match_substring_regex(names, r'[\x00-\x1f"\\]')
    if unsafe.true_count:
        escaped = [msgspec.json.encode(name).decode()[1:-1] for name in names.filter(unsafe).to_pylist()]
        names = pc.replace_with_mask(names, unsafe, pa.array(escaped))
    weights = pc.if_else(pc.equal(weights, "1"), "1.0", weights)  # an index would take the field for whole numbers
    items = pc.binary_join_element_wise('{"term":"', names, '","weight":', weights, "}", "")
    lists = pa.ListArray.from_arrays(pc.subtract(column.offsets, column.offsets[0]), items)
    return pc.binary_join_element_wise("[", pc.binary_join(lists, ","), "]", "")
