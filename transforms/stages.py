"""Running a transform's function on batches that lie in files, in shapes that hold on every runner.

Given a `stage`, a transform waits for all of its input, has the stage plan its tasks, and hands its function to
each. The stage fetches a task's records and stores the results, so Beam carries only names and counts.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import apache_beam as beam
from apache_beam.metrics import Metrics
from apache_beam.transforms.window import GlobalWindows
from apache_beam.utils.windowed_value import WindowedValue

type Mapper = Callable[[Callable[[Any], Any], list[Any]], Iterable[Any]]  # works like `map`: a process pool's, say
type Handover = tuple[dict[str, int], list[tuple[str, str]]]  # a task's counts, and its statistics' files by show

NO_TASK = ""  # keeps a stage without work from ending the graph early


@dataclass(frozen=True)
class Stage:
    plan: Callable[[], list[str]]
    run: Callable[[Any, str], Handover]  # takes the transform's function and a task
    mapper: Mapper | None = None


@dataclass(frozen=True)
class StoredFit:
    merge: Callable[[list[str]], str]  # makes one file of statistics of several
    run: Callable[[Any, str, list[str]], Handover]  # takes the function that fits, a show's task and its files
    mapper: Mapper | None = None


class RunStage(beam.PTransform):
    def __init__(self, stage: Stage, function: Callable[..., Any] | None = None) -> None:
        super().__init__()
        self._stage, self._function = stage, function

    def expand(self, earlier: beam.PCollection) -> beam.PCollection:
        plan, mapper = self._stage.plan, self._stage.mapper
        run = partial(self._stage.run, self._function)  # nothing of this package, or a pool's workers would import Beam

        def run_all(_: object) -> Iterable[Handover]:
            return map(counted, mapper(run, tasks)) if mapper and (tasks := plan()) else [({}, [])]

        if mapper is not None:
            return earlier | "Run" >> beam.ParDo(AtTheEnd(run_all))
        return (
            earlier
            | "Wait" >> Gather(lambda _: 0)
            | "Plan"
            >> beam.FlatMap(lambda _: [(task, 0) for task in plan() or [NO_TASK]]).with_output_types(tuple[str, int])
            | "Spread" >> beam.GroupByKey()  # not Reshuffle, which does nothing on Dask
            | "Run" >> beam.Map(lambda group: ({}, []) if group[0] == NO_TASK else counted(run(group[0])))
        )


class Gather(beam.PTransform):
    """Gives one iterable, of what a function makes of each element, once all of a non-empty input has arrived."""

    def __init__(self, function: Callable[[Any], Any] = lambda element: element) -> None:
        super().__init__()
        self._function = function

    def expand(self, elements: beam.PCollection) -> beam.PCollection:
        function = self._function
        keyed = elements | "Key" >> beam.Map(lambda each: ("all", function(each))).with_output_types(tuple[str, Any])
        return keyed | beam.GroupByKey() | beam.Values()


class AtTheEnd(beam.DoFn):
    """Calls a function on a bundle's elements. A runner in one process makes one bundle of them all."""

    def __init__(self, function: Callable[[list[Any]], Iterable[Any]]) -> None:
        self._function = function

    def start_bundle(self) -> None:
        self._elements: list[Any] = []

    def process(self, element: Any) -> None:
        self._elements.append(element)

    def finish_bundle(self) -> Iterator[WindowedValue]:
        return map(GlobalWindows.windowed_value, self._function(self._elements) if self._elements else ())


def counted(handover: Handover) -> Handover:
    count(handover[0])
    return handover


def count(counts: Mapping[str, int]) -> None:
    for name, amount in counts.items():
        Metrics.counter("storyseg", name).inc(amount)
