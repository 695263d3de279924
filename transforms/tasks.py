"""Sharing out coarse tasks and waiting for them, in shapes that hold on every runner."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import apache_beam as beam
from apache_beam.transforms.window import GlobalWindows
from apache_beam.utils.windowed_value import WindowedValue

Mapper = Callable[[Callable[[str], Any], list[str]], Iterable[Any]]


class Barrier(beam.PTransform):
    """Gives one None when all of a non-empty input has arrived."""

    def expand(self, elements: beam.PCollection) -> beam.PCollection:
        keyed = elements | "Key" >> beam.Map(lambda _: ("all", 0)).with_output_types(tuple[str, int])
        return keyed | beam.GroupByKey() | "Release" >> beam.Map(lambda _: None)


class Spread(beam.PTransform):
    """Calls a function on each distinct task name, on as many workers as the runner has.

    A `mapper`, which works like `map`, is handed each bundle's tasks instead: a process pool's, say.
    """

    def __init__(self, function: Callable[[str], Any], mapper: Mapper | None = None) -> None:
        super().__init__()
        self._function, self._mapper = function, mapper

    def expand(self, tasks: beam.PCollection) -> beam.PCollection:
        if self._mapper is not None:
            return tasks | beam.ParDo(_MapBundle(self._function, self._mapper))
        # Not Reshuffle, which does nothing on Dask.
        keyed = tasks | "Key" >> beam.Map(lambda task: (task, 0)).with_output_types(tuple[str, int])
        function = self._function
        return keyed | beam.GroupByKey() | "Run" >> beam.Map(lambda group: function(group[0]))


class _MapBundle(beam.DoFn):
    def __init__(self, function: Callable[[str], Any], mapper: Mapper) -> None:
        self._function, self._mapper = function, mapper

    def start_bundle(self) -> None:
        self._tasks: dict[str, None] = {}

    def process(self, task: str) -> None:
        self._tasks[task] = None

    def finish_bundle(self) -> Iterator[WindowedValue]:
        return map(GlobalWindows.windowed_value, self._mapper(self._function, list(self._tasks)))
