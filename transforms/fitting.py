"""Fitting a model: the shows are found, each one's statistics are combined, and each is fitted.

The library's heavy parts are imported where they are used, since the command's launcher builds the graph without them.
"""

import operator
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import apache_beam as beam

from storyseg.fitting.model import Model
from storyseg.fitting.shows import Profile, ProfileSample, Shows, profile_of
from storyseg.program import Rejection
from storyseg.settings import Settings
from storyseg.steps import attempt, fit_statistics
from transforms.stages import NO_TASK, AtTheEnd, Gather, StoredFit

_FILES_MERGED_AT_ONCE = 64


class StatisticsFn(beam.CombineFn):
    """Combines one show's documents into statistics whose size does not grow with the archive."""

    def __init__(self, settings: Settings, use_labels: bool = True) -> None:
        self._settings, self._use_labels = settings, use_labels

    def create_accumulator(self) -> Any:
        from storyseg.fitting.statistics import Statistics

        return Statistics(self._settings, use_labels=self._use_labels)

    def add_input(self, accumulator: Any, document: Any) -> Any:
        if not isinstance(document, Rejection):
            attempt(document.program, accumulator.add, document)
        return accumulator

    def merge_accumulators(self, accumulators: Iterable[Any]) -> Any:
        others = iter(accumulators)  # a runner may stream them
        first = next(others)
        for other in others:
            first.merge(other)
        return first

    def extract_output(self, accumulator: Any) -> Any:
        return accumulator


class FitModel(beam.PTransform):
    """Documents, each program once, to one `Model`. Rejections are ignored."""

    def __init__(
        self, settings: Settings | None = None, use_labels: bool = True, *, stage: StoredFit | None = None
    ) -> None:
        super().__init__()
        self._settings, self._use_labels, self._stage = settings or Settings(), use_labels, stage

    def expand(self, documents: beam.PCollection) -> beam.PCollection:
        if self._stage:
            return _fit_stored(documents, self._stage)
        from storyseg.analysis.document import pack

        # The shows must be known before any is combined. A fork would tell them, but goes wrong in silence on Dask.
        return (
            documents
            | "Usable" >> beam.Filter(lambda document: not isinstance(document, Rejection))
            | "Profile" >> Gather(lambda document: (profile_of(document.program), pack(document)))
            | "FindShows" >> beam.FlatMap(_by_show).with_output_types(tuple[str, Any])
            | "Combine" >> beam.CombinePerKey(_ShowFn(StatisticsFn(self._settings, self._use_labels)))
            | "Fit" >> Gather(_fit)
            | "Model" >> beam.Map(_model, self._settings)
        )


def _by_show(documents: Iterable[tuple[Profile, bytes]]) -> Iterator[tuple[str, Any]]:
    """The shows themselves travel with the first document."""
    sample = ProfileSample()
    for profile, _ in documents:
        sample.add(profile)
    shows = Shows().extended(sample)
    for number, (profile, packed) in enumerate(documents):
        yield profile.series or shows.show_of(profile), (packed, None if number else shows)


class _ShowFn(beam.CombineFn):
    def __init__(self, statistics: StatisticsFn) -> None:
        self._statistics = statistics

    def create_accumulator(self) -> Any:
        return self._statistics.create_accumulator(), None

    def add_input(self, accumulator: Any, element: Any) -> Any:
        from storyseg.analysis.document import unpack

        return self._statistics.add_input(accumulator[0], unpack(element[0])), accumulator[1] or element[1]

    def merge_accumulators(self, accumulators: Iterable[Any]) -> Any:
        total, shows = self.create_accumulator()
        for statistics, carried in accumulators:
            total, shows = self._statistics.merge_accumulators([total, statistics]), shows or carried
        return total, shows

    def extract_output(self, accumulator: Any) -> Any:
        return accumulator


def _fit(combined: Any) -> Any:
    show, (statistics, shows) = combined
    return show, fit_statistics(statistics).to_bytes(), shows


def _model(fits: Iterable[Any], settings: Settings) -> Model:
    from storyseg.fitting.show_fit import ShowFit

    shows = next(shows for _, _, shows in fits if shows is not None)
    return Model.of(settings, shows, ((show, ShowFit.from_bytes(fit)) for show, fit, _ in fits))


def _fit_stored(handovers: beam.PCollection, stage: StoredFit) -> beam.PCollection:
    fit, mapper = partial(stage.run, fit_statistics), stage.mapper

    def fit_all(shows: list[tuple[str, list[str]]]) -> Iterable[Any]:
        """A pool's workers get nothing of this package, or they would import Beam."""
        calls = [partial(fit, task, files) for task, files in shows if task != NO_TASK]
        return (mapper or map)(operator.call, calls) if calls else [None]

    combined = (
        handovers
        | "ByShow" >> beam.FlatMap(lambda handover: handover[1] or [(NO_TASK, "")]).with_output_types(tuple[str, str])
        | "Combine" >> beam.CombinePerKey(_StoredStatisticsFn(stage.merge))
    )
    if mapper is None:
        return combined | "Fit" >> beam.FlatMap(lambda show: fit_all([show]))
    return combined | "Fit" >> beam.ParDo(AtTheEnd(fit_all))


class _StoredStatisticsFn(beam.CombineFn):
    """Combines statistics that lie in files, as a tree: a runner would hold each at several times its size."""

    def __init__(self, merge: Callable[[list[str]], str]) -> None:
        self._merge = merge

    def create_accumulator(self) -> list[str]:
        return []

    def add_input(self, files: list[str], file: str) -> list[str]:
        files += filter(None, [file])
        return [self._merge(files)] if len(files) >= _FILES_MERGED_AT_ONCE else files

    def merge_accumulators(self, accumulators: Iterable[list[str]]) -> list[str]:
        merged: list[str] = []
        for files in accumulators:
            for file in files:
                merged = self.add_input(merged, file)
        return merged

    def extract_output(self, files: list[str]) -> list[str]:
        return files
