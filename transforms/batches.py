"""Giving the library a batch of elements at a time, which it works through a third faster than single ones."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import apache_beam as beam
from apache_beam.utils.windowed_value import WindowedValue

BATCH = 64  # elements held as Python objects at once


class MapInBatches(beam.DoFn):
    """Like `beam.Map`, for a function from a list of (element, argument) pairs to a result for each.

    Unlike with `beam.BatchElements`, each result keeps its element's timestamp.
    """

    def __init__(self, function: Callable[[list[tuple[Any, Any]]], Iterable[Any]]) -> None:
        self._function = function

    def start_bundle(self) -> None:
        self._waiting: list[WindowedValue] = []

    def process(
        self,
        element: Any,
        argument: Any,
        timestamp: Any = beam.DoFn.TimestampParam,
        window: Any = beam.DoFn.WindowParam,
        pane: Any = beam.DoFn.PaneInfoParam,
    ) -> Iterator[Any]:
        self._waiting.append(WindowedValue((element, argument), timestamp, (window,), pane))
        if len(self._waiting) == BATCH:
            yield from self.finish_bundle()

    def finish_bundle(self) -> Iterator[WindowedValue]:
        waiting, self._waiting = self._waiting, []
        results = self._function([each.value for each in waiting]) if waiting else ()
        for each, result in zip(waiting, results, strict=True):
            yield each.with_value(result)
