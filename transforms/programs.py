"""From file names to stories. Rejections travel on as ordinary records, since side outputs leak on Dask."""

from collections.abc import Iterable, Iterator
from typing import Any

import apache_beam as beam

from storyseg import copies, readers
from storyseg.fitting.model import Model
from storyseg.program import Program, Rejection
from storyseg.readers import ReadOptions
from storyseg.settings import Settings
from storyseg.steps import ToSegment, analyse_programs, as_program, read_programs, segment_programs
from storyseg.storage import Storage
from transforms.batches import MapInBatches
from transforms.stages import RunStage, Stage, count


class ReadPrograms(beam.PTransform):
    """Absolute paths or URLs to `Program`s and `Rejection`s."""

    def __init__(
        self, options: ReadOptions | None = None, storage: Storage | None = None, *, stage: Stage | None = None
    ) -> None:
        super().__init__()
        self._options, self._storage, self._stage = options or ReadOptions(), storage or Storage(), stage

    def expand(self, paths: beam.PCollection) -> beam.PCollection:
        if self._stage:
            return RunStage(self._stage, read_programs).expand(paths)
        return paths | beam.Filter(readers.is_transcript) | beam.FlatMap(_read, self._options, self._storage)


class LatestCopies(beam.PTransform):
    """Keeps each broadcast once, as the command does. A copy that another supersedes becomes a `Rejection`."""

    def expand(self, records: beam.PCollection) -> beam.PCollection:
        keyed = records | beam.Map(_with_group).with_output_types(tuple[str, Any])
        return keyed | beam.GroupByKey() | beam.Values() | beam.FlatMap(_latest)


class Analyse(beam.PTransform):
    """`Program`s, or input records as dicts, to `Document`s: the terms are extracted once, to fit and to segment."""

    def __init__(self, settings: Settings | None = None, *, stage: Stage | None = None) -> None:
        super().__init__()
        self._settings, self._stage = settings or Settings(), stage

    def expand(self, programs: beam.PCollection) -> beam.PCollection:
        if self._stage:
            return RunStage(self._stage, analyse_programs).expand(programs)
        return programs | beam.ParDo(MapInBatches(_analyse), self._settings)


class SegmentStories(beam.PTransform):
    """`Program`s, dicts or `Document`s to `SegmentedProgram`s. The model may be a singleton side input."""

    def __init__(self, model: Model | beam.pvalue.AsSingleton | None = None, *, stage: Stage | None = None) -> None:
        super().__init__()
        if model is None and stage is None:
            raise TypeError("SegmentStories needs a model")
        self._model, self._stage = model, stage

    def expand(self, programs: beam.PCollection) -> beam.PCollection:
        if self._stage:
            return RunStage(self._stage, segment_programs).expand(programs)
        return programs | beam.ParDo(MapInBatches(_segment), self._model)


# Beam reads a function's annotations as its types, and knows no `type` statement, so these say little.
def _read(path: str, options: ReadOptions, storage: Storage) -> Iterator[Any]:
    for record in read_programs(path, options, storage):
        count({"programs_read": isinstance(record, Program)})
        yield record


def _with_group(record: Any) -> tuple[str, Any]:
    program = as_program(record)
    return copies.group_of(program) if isinstance(program, Program) else program.source, program


def _latest(records: Iterable[Any]) -> list[Any]:
    group = list(records)
    kept, superseded = copies.resolve(record for record in group if isinstance(record, Program))
    return [*kept, *superseded, *(record for record in group if isinstance(record, Rejection))]


def _analyse(batch: list[tuple[Any, Settings]]) -> Iterator[Any]:
    return analyse_programs([record for record, _ in batch], batch[0][1])


def _segment(batch: list[tuple[Any, Model]]) -> Iterator[Any]:
    for result in segment_programs(ToSegment(record, model) for record, model in batch):
        if not isinstance(result, Rejection):
            count({"programs": 1, "stories": len(result.rows), "seconds_of_speech": round(result.document.duration)})
        elif not result.reason.startswith(copies.SUPERSEDED):
            count({"rejections": 1})
        yield result
