import runpy

import apache_beam as beam
import pytest
from apache_beam.runners.portability.fn_api_runner import FnApiRunner
from apache_beam.testing.util import assert_that, equal_to

import storyseg
from storyseg.readers import read_paths
from storyseg.settings import Settings
from tests.support import ROOT, bulletin, fail_on, newscast, rows, tables, write_captions, write_shard
from transforms import Analyse, FitModel, ReadPrograms, SegmentStories, WriteTables


def counters(result):
    found = {}
    for counter in result.metrics().query(beam.metrics.MetricsFilter().with_namespace("storyseg"))["counters"]:
        found[counter.key.metric.name] = found.get(counter.key.metric.name, 0) + counter.committed
    return found


def test_the_example_pipeline_gives_the_tables_of_the_command(command, chains_model, tmp_path, monkeypatch):
    archive = tmp_path / "archive"
    write_shard(archive / "a-9.jsonl.gz", [newscast("a"), "{broken", newscast("faulty"), newscast("b")])
    write_shard(archive / "a-10.jsonl", [newscast("a", 1)])
    for form in ("srt", "txt"):
        write_captions(archive / f"evening.{form}", bulletin("evening"))
    (archive / "a.mp3").write_bytes(b"\xff\xfb")
    fail_on(monkeypatch, "faulty")
    main = runpy.run_path(str(ROOT / "examples" / "own_pipeline.py"))["main"]
    main(str(chains_model.parent / "train.jsonl"), f"{archive}/*", str(tmp_path / "own"))

    assert command("segment", archive, "--model", chains_model, "--output", tmp_path / "out").status == 3
    assert tables(tmp_path / "own") == tables(tmp_path / "out")
    assert [len(rows(tmp_path / "own", table)) for table in ("programs", "rejected")] == [3, 3]
    assert storyseg.Results(tmp_path / "own").dataset("stories").count_rows() == len(rows(tmp_path / "out", "stories"))
    with pytest.raises(storyseg.UsageError, match="another folder"):
        WriteTables(tmp_path / "out")


def test_fitting_gives_the_model_of_the_command_with_a_fit_for_each_show(command, tmp_path):
    shard = write_shard(tmp_path / "a.jsonl", [newscast(name) | {"series": name[0]} for name in ("a1", "a2", "b1")])
    assert command("fit", shard, "--method", "chains", "--output", tmp_path / "model.json").status == 0
    model, settings = storyseg.load_model(tmp_path / "model.json"), Settings(method="chains")
    assert list(model.fits) == ["a", "b"]
    with beam.Pipeline(FnApiRunner()) as pipeline:
        documents = pipeline | beam.Create(list(read_paths([shard]))[::-1]) | Analyse(settings)
        fitted = documents | FitModel(settings) | "FittedId" >> beam.Map(lambda fit: fit.model_id)
        used = documents | SegmentStories(model) | "UsedId" >> beam.Map(lambda result: result.model_id)
        assert_that((fitted, used) | beam.Flatten(), equal_to([model.model_id] * 4))


def test_dicts_are_segmented_and_counted_and_a_rerun_leaves_no_stale_rows(chains_model, tmp_path):
    model = storyseg.load_model(chains_model)
    for records in ([newscast("old")], [newscast("a"), newscast("b"), {"program_id": "c"}]):
        pipeline = beam.Pipeline(FnApiRunner())
        _ = pipeline | beam.Create(records) | SegmentStories(model) | WriteTables(tmp_path)
        result = pipeline.run()
    stories = storyseg.segment(records[:2], model=model)
    assert [row["story_id"] for row in rows(tmp_path, "stories")] == [story.story_id for story in stories]
    seconds = sum(round(row["duration_s"]) for row in rows(tmp_path, "programs"))
    assert counters(result) == {"programs": 2, "stories": len(stories), "seconds_of_speech": seconds, "rejections": 1}


def test_the_job_is_made_of_the_same_transforms_and_counts_the_same(command, chains_model, tmp_path, monkeypatch):
    ran, run = [], beam.Pipeline.run

    def recording(pipeline, *arguments, **options):
        steps = [type(part.transform) for part in pipeline.transforms_stack[0].parts]
        ran.append((steps, result := run(pipeline, *arguments, **options)))
        return result

    monkeypatch.setattr(beam.Pipeline, "run", recording)
    shard = write_shard(tmp_path / "a.jsonl", [newscast("a"), newscast("b"), "{broken"])
    assert command("segment", shard, "--method", "chains", "--output", tmp_path / "out").status == 3
    steps, result = ran[-1]
    public = [ReadPrograms, Analyse, FitModel, SegmentStories, WriteTables]
    assert [step for step in steps if step in public] == public
    counted = counters(result)
    assert (counted["programs"], counted["rejections"]) == (2, 1)
    assert counted["stories"] == len(rows(tmp_path / "out", "stories"))


def test_many_files_of_statistics_are_merged_as_a_tree(command, tmp_path, monkeypatch):
    shard = write_shard(tmp_path / "a.jsonl", [newscast(str(number)) | {"series": "a"} for number in range(12)])
    fit = ("fit", shard, "--method", "chains", "--workers", 1, "--output")
    assert command(*fit, tmp_path / "one.json").status == 0
    for module in ("pipeline.job", "pipeline.stages.read"):
        monkeypatch.setattr(f"{module}.SMALLEST_TASK", 1 << 10)
    monkeypatch.setattr("transforms.fitting._FILES_MERGED_AT_ONCE", 2)
    assert command(*fit, tmp_path / "tree.json").status == 0
    assert (tmp_path / "tree.json").read_bytes() == (tmp_path / "one.json").read_bytes()
