"""The work of `segment --model`, done by the transforms in a user's pipeline, for scale.py to time.

python benchmarks/own_pipeline.py SHARDS MODEL OUTPUT
"""

import sys
from pathlib import Path

import apache_beam as beam
from apache_beam.runners.portability.fn_api_runner import FnApiRunner

import storyseg
from transforms import LatestCopies, ReadPrograms, SegmentStories, WriteTables


def main(shards: str, model: str, output: str) -> None:
    with beam.Pipeline(FnApiRunner()) as pipeline:
        programs = pipeline | beam.Create(map(str, Path(shards).resolve().iterdir())) | ReadPrograms() | LatestCopies()
        _ = programs | SegmentStories(storyseg.load_model(model)) | WriteTables(output)


if __name__ == "__main__":
    main(*sys.argv[1:])
