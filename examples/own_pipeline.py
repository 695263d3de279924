"""The transforms inside a pipeline of your own: fit on labelled transcripts, segment others, write the tables.

python examples/own_pipeline.py 'train/*.jsonl' 'archive/*.srt' out
"""

import glob
import os
import sys

import apache_beam as beam
from apache_beam.runners.portability.fn_api_runner import FnApiRunner

from storyseg.settings import Settings
from transforms import Analyse, FitModel, LatestCopies, ReadPrograms, SegmentStories, WriteTables


@beam.ptransform_fn
def read(pipeline: beam.Pipeline, pattern: str) -> beam.PCollection:
    return pipeline | beam.Create(glob.glob(os.path.realpath(pattern))) | ReadPrograms() | LatestCopies()


def main(train: str, archive: str, output: str) -> None:
    settings = Settings(method="chains")
    # Beam's Python engine, since its default local runner downloads a program first.
    with beam.Pipeline(FnApiRunner()) as pipeline:
        model = pipeline | "ReadTrain" >> read(train) | Analyse(settings) | FitModel(settings)
        programs = pipeline | "ReadArchive" >> read(archive)
        _ = programs | SegmentStories(beam.pvalue.AsSingleton(model)) | WriteTables(output)


if __name__ == "__main__":
    main(*sys.argv[1:])
