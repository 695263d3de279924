"""What the report reads of an output folder: light columns of every row, and whole rows of a few programs."""

import time
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from storyseg.arrays import Floats
from storyseg.output.layout import PROGRAM_TABLES
from storyseg.output.selection import COLUMNS
from storyseg.results import Results

Row = dict[str, Any]
TERMS_SHOWN = 5  # the rest are for linking


class ProgramRows(NamedTuple):
    program: Row
    stories: list[Row]
    boundaries: list[Row]


class Stamp(NamedTuple):
    """Changes when a file does."""

    path: str
    size: int
    modified: int


class StoryLengths(NamedTuple):
    seconds: Floats
    estimated: int  # how many of them have no times
    non_stories: int


def program_list(parts: list[Part]) -> pa.Table:
    tables = [part.read("programs", COLUMNS) for part in parts]
    # Rows from before there were shows were fitted by their series.
    tables = [each if "show" in each.column_names else each.append_column("show", each["series"]) for each in tables]
    return pa.concat_tables(table.select(COLUMNS) for table in tables).combine_chunks()


def read_programs(parts: list[Part], program_ids: pa.Array) -> Iterator[ProgramRows]:
    """The rows of these programs, in the folder's order."""
    for part in parts:
        if programs := part.rows_of("programs", program_ids):
            stories, boundaries = (part.rows_of(table, pa.array(list(programs))) for table in ("stories", "boundaries"))
            for program_id, (program,) in programs.items():
                yield ProgramRows(program, stories[program_id], boundaries[program_id])


def story_lengths(parts: list[Part]) -> StoryLengths:
    lengths, estimated, non_stories = [], 0, 0
    for part in parts:
        stories = part.read("stories", ["start_s", "end_s", "kind"])
        measured = pc.subtract(stories["end_s"], stories["start_s"])
        lengths.append(measured.drop_null().to_numpy())
        estimated += measured.null_count
        non_stories += pc.sum(pc.not_equal(stories["kind"], "story"), min_count=0).as_py()
        if measured.null_count:
            programs = part.read("programs", ["duration_s", "story_offsets", "utterance_offsets", "utterance_starts"])
            untimed = programs.filter(pc.equal(pc.list_value_length(programs["utterance_starts"]), 0))
            lengths += map(_estimated_lengths, untimed.to_batches())
    return StoryLengths(np.concatenate(lengths, dtype=np.float32), estimated, non_stories)


class Part(NamedTuple):
    """The files, one of each table, that hold the same programs. Each is read alone, which keeps memory flat."""

    files: dict[str, Any]

    def read(self, table: str, columns: list[str]) -> pa.Table:
        with self.files[table].open() as stream:
            return pq.ParquetFile(stream).read(columns, use_threads=False)

    def stamp(self, table: str) -> Stamp:
        file = self.files[table]
        with (
            file.open() as stream
        ):  # the size is that of the file as it is being read, which a run may since have replaced
            return Stamp(file.path, stream.size(), file.filesystem.get_file_info(file.path).mtime_ns or time.time_ns())

    def rows_of(self, table: str, program_ids: pa.Array) -> dict[str, list[Row]]:
        """Decodes only the row groups that hold one of the programs."""
        rows = defaultdict(list)
        with self.files[table].open() as stream:
            file = pq.ParquetFile(stream)
            wanted = pc.is_in(file.read(["program_id"], use_threads=False)["program_id"], program_ids)
            for group in range(file.num_row_groups):
                size = file.metadata.row_group(group).num_rows
                within, wanted = wanted[:size], wanted[size:]
                if pc.any(within).as_py():
                    for row in file.read_row_group(group, use_threads=False).filter(within).to_pylist():
                        rows[row["program_id"]].append(row)
        return rows


def parts_of(results: Results) -> list[Part]:
    while True:  # a run may finish between the opening of two tables
        run_id = results.manifest.run_id
        datasets = {table: results.dataset(table) for table in PROGRAM_TABLES}
        if results.manifest.run_id == run_id:
            break
    parts: dict[str, Part] = {}
    for table, dataset in datasets.items():
        for file in dataset.get_fragments():
            parts.setdefault(file.path.rpartition("/")[2], Part({})).files[table] = file
    return list(parts.values())


def _estimated_lengths(programs: pa.RecordBatch) -> Floats:
    """Each program's nominal duration, shared among its stories by their characters."""
    characters = programs["utterance_offsets"].values.to_numpy()[
        programs["utterance_offsets"].offsets.to_numpy()[1:] - 1
    ]
    starts = programs["story_offsets"].flatten().to_numpy()
    counts = pc.list_value_length(programs["story_offsets"]).to_numpy()
    ends = np.roll(starts, -1)
    ends[np.cumsum(counts) - 1] = characters
    return (ends - starts) * np.repeat(programs["duration_s"].to_numpy() / characters, counts)
