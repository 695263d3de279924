import json
import subprocess
import sys

import apache_beam as beam
from apache_beam.runners.portability.fn_api_runner import FnApiRunner
from apache_beam.testing.util import assert_that, equal_to

from storyseg.fitting.model import Model
from storyseg.readers import read_paths
from storyseg.settings import Settings
from tests.support import ROOT, newscast, rows, write_shard
from transforms import Analyse, FitModel, SegmentStories


def test_the_example_pipeline_gives_the_stories_of_the_command(command, chains_model, tmp_path):
    silent = {"program_id": "f", "utterances": [{"text": " "}]}
    write_shard(tmp_path / "archive" / "a.jsonl.gz", [newscast("a"), "{broken", silent, newscast("b")])
    (tmp_path / "archive" / "a.mp3").write_bytes(b"\xff\xfb")
    arguments = (chains_model.parent / "train.jsonl", "archive/*", "stories.jsonl")
    subprocess.run([sys.executable, ROOT / "examples" / "own_pipeline.py", *arguments], cwd=tmp_path, check=True)
    lines = [json.loads(line) for line in (tmp_path / "stories.jsonl").read_text().splitlines()]

    assert command("segment", tmp_path / "archive", "--model", chains_model, "--output", tmp_path / "out").status == 3
    stories = {row["story_id"]: row["text"] for row in rows(tmp_path / "out", "stories")}
    assert {line["story_id"]: line["text"] for line in lines if "text" in line} == stories
    assert sorted(line["line"] for line in lines if "rejected" in line) == [2, 3]


def test_fitting_gives_the_model_of_the_command_and_a_model_may_be_a_value(chains_model):
    model, settings = Model.from_bytes(chains_model.read_bytes()), Settings(method="chains")
    programs = list(read_paths([chains_model.parent / "train.jsonl"]))[::-1]
    with beam.Pipeline(FnApiRunner()) as pipeline:
        documents = pipeline | beam.Create(programs) | Analyse(settings)
        fitted = documents | FitModel(settings) | "FittedId" >> beam.Map(lambda fit: fit.model_id)
        used = documents | SegmentStories(model) | "UsedId" >> beam.Map(lambda result: result.model_id)
        assert_that((fitted, used) | beam.Flatten(), equal_to([model.model_id] * (1 + len(programs))))
