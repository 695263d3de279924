"""The transforms inside a pipeline of your own: fit on labelled transcripts, segment others, write JSON Lines.

python examples/own_pipeline.py 'train/*.jsonl' 'archive/*.srt' stories.jsonl
"""

import json
import os
import sys
from collections.abc import Iterator

import apache_beam as beam
from apache_beam.io import fileio
from apache_beam.runners.portability.fn_api_runner import FnApiRunner

from storyseg.program import Rejection
from storyseg.settings import Settings
from storyseg.stories import SegmentedProgram
from transforms import Analyse, FitModel, ReadPrograms, SegmentStories


@beam.ptransform_fn
def read(pipeline: beam.Pipeline, pattern: str) -> beam.PCollection:
    files = pipeline | fileio.MatchFiles(pattern if "://" in pattern else os.path.abspath(pattern))
    return files | beam.Map(lambda file: file.path) | beam.Reshuffle() | ReadPrograms()


def to_lines(result: SegmentedProgram | Rejection) -> Iterator[str]:
    if isinstance(result, Rejection):
        yield json.dumps({"rejected": result.source, "line": result.line, "reason": result.reason}, ensure_ascii=False)
        return
    for story in result.stories:
        yield json.dumps({"story_id": story.story_id, "title": story.title, "text": story.text}, ensure_ascii=False)


def main(train: str, archive: str, output: str) -> None:
    settings = Settings(method="chains")
    # Beam's Python engine, since its default local runner downloads a program first.
    with beam.Pipeline(FnApiRunner()) as pipeline:
        model = pipeline | "ReadTrain" >> read(train) | Analyse(settings) | FitModel(settings)
        _ = (
            pipeline
            | "ReadArchive" >> read(archive)
            | SegmentStories(beam.pvalue.AsSingleton(model))
            | beam.FlatMap(to_lines)
            | beam.io.WriteToText(output, shard_name_template="")
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
