"""Fitting a model on a collection of documents."""

from collections.abc import Iterable

import apache_beam as beam

from storyseg.analysis.document import Document
from storyseg.fitting.fit import fit_model
from storyseg.fitting.statistics import Statistics
from storyseg.program import Rejection
from storyseg.settings import Settings


class StatisticsFn(beam.CombineFn):
    """Combines documents into statistics whose size does not grow with the archive."""

    def __init__(self, settings: Settings, use_labels: bool = True) -> None:
        self._settings, self._use_labels = settings, use_labels

    def create_accumulator(self) -> Statistics:
        return Statistics(self._settings, use_labels=self._use_labels)

    def add_input(self, accumulator: Statistics, document: Document | Rejection) -> Statistics:
        if not isinstance(document, Rejection):
            accumulator.add(document)
        return accumulator

    def merge_accumulators(self, accumulators: Iterable[Statistics]) -> Statistics:
        others = iter(accumulators)  # a runner may stream them
        first = next(others)
        for other in others:
            first.merge(other)
        return first

    def extract_output(self, accumulator: Statistics) -> Statistics:
        return accumulator


class FitModel(beam.PTransform):
    """Documents, each program once, to one `Model`. Rejections are ignored."""

    def __init__(self, settings: Settings, use_labels: bool = True) -> None:
        super().__init__()
        self._combine = StatisticsFn(settings, use_labels)

    def expand(self, documents: beam.PCollection) -> beam.PCollection:
        return documents | beam.CombineGlobally(self._combine).without_defaults() | beam.Map(fit_model)
