import apache_beam as beam
from apache_beam.runners.portability.fn_api_runner import FnApiRunner
from apache_beam.testing.util import assert_that, equal_to
from apache_beam.transforms.window import SlidingWindows, TimestampedValue

from transforms.batches import MapInBatches


def test_each_result_keeps_the_timestamp_and_the_windows_of_its_element():
    def described(value, timestamp=beam.DoFn.TimestampParam, window=beam.DoFn.WindowParam):
        return value, int(timestamp), int(window.start)

    with beam.Pipeline(FnApiRunner()) as pipeline:
        results = (
            pipeline
            | beam.Create(range(100))
            | "Stamp" >> beam.Map(lambda number: TimestampedValue(number, number))
            | beam.WindowInto(SlidingWindows(20, 10))
            | beam.ParDo(MapInBatches(lambda batch: [number * factor for number, factor in batch]), 3)
            | beam.Map(described)
        )
        assert_that(results, equal_to([(3 * n, n, n // 10 * 10 - back) for n in range(100) for back in (0, 10)]))
