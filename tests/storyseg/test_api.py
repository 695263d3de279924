import json
import subprocess
import sys
from pathlib import Path

import msgspec
import numpy as np
import pytest

import storyseg
from tests.support import EXAMPLE, ROOT, newscast, rows, write_shard

RECORD = newscast("evening")
LINES = [utterance["text"] for utterance in RECORD["utterances"]]
pytestmark = pytest.mark.filterwarnings("error::storyseg.InputWarning")


@pytest.fixture(scope="module")
def model(chains_model):
    return storyseg.load_model(chains_model)


def texts(stories):
    return [story.text for story in stories]


def test_import_is_light_and_use_never_loads_beam():
    script = f"""
import sys, storyseg
assert not {{"numpy", "pyarrow", "msgspec"}} & set(sys.modules)
assert [getattr(storyseg, name).__name__ for name in storyseg.__all__] == storyseg.__all__
assert storyseg.segment({LINES[:3]!r}, method="pause")
assert not {{"apache_beam", "pipeline", "transforms"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=ROOT)
    assert not hasattr(storyseg, "segmnet")


@pytest.mark.parametrize("options", [{}, {"method": "chains", "story_length": 40}])
def test_stories_and_scores_are_the_commands(command, tmp_path, options):
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    assert command("segment", EXAMPLE, "--output", tmp_path, *flags).status == 0
    stories = storyseg.segment(EXAMPLE, **options)
    names = ("story_id", "program_id", "story_index", "start_s", "end_s", "text", "title", "kind")
    expected = rows(tmp_path, "stories")
    assert [[getattr(story, name) for name in names] for story in stories] == [
        [row[name] for name in names] for row in expected
    ]
    assert storyseg.segment(EXAMPLE, model=tmp_path) == stories

    printed = json.loads(command("evaluate", EXAMPLE, "--results", tmp_path, "--json").out)
    assert storyseg.evaluate(EXAMPLE, stories) == storyseg.evaluate(EXAMPLE, tmp_path)
    assert round(storyseg.evaluate(EXAMPLE, stories).overall.f1, 3) == printed["f1"]


def test_fit_with_a_labels_file_gives_the_commands_model(command, tmp_path):
    write_shard(tmp_path / "a.jsonl", [newscast(name) | {"story_starts": None} for name in "abc"])
    labels = tmp_path / "labels.csv"
    labels.write_text("program_id,utterance_index\na,0\na,8\nb,7\n")
    model = storyseg.fit(tmp_path, labels=labels, method="chains", story_length=60)
    options = ("--labels", labels, "--method", "chains", "--story-length", 60)
    assert command("fit", tmp_path, *options, "--output", tmp_path / "m" / "command.json").status == 0
    storyseg.save_model(model, tmp_path / "new" / "api.json")
    assert (tmp_path / "new" / "api.json").read_bytes() == (tmp_path / "m" / "command.json").read_bytes()
    assert (model.programs, model.labelled) == (3, 2)


def test_every_form_of_a_program_gives_the_same_stories(model, tmp_path):
    path, utterances = write_shard(tmp_path / "a [1].jsonl", [RECORD]), RECORD["utterances"]
    expected = storyseg.segment(path, model=model)
    assert len(expected) > 2
    program = msgspec.convert(RECORD, storyseg.Program)
    for source in (str(path), [path], [str(path)], f"{tmp_path}/*.jsonl", tmp_path, RECORD, [RECORD], program):
        assert storyseg.segment(source, model=model) == expected
    as_numpy = [each | {"start": np.float32(each["start"])} for each in utterances]
    for source in (utterances, iter(utterances), program.utterances, as_numpy, {"segments": utterances}):
        assert storyseg.segment(source, model=model, program_id="evening") == expected


def test_a_string_is_read_like_a_file(model, tmp_path):
    cues = "1\n00:00:01,000 --> 00:00:03,000\nThe ferry sails.\n\n2\n00:00:04,000 --> 00:00:06,500\nThe crew is back.\n"
    (story,) = storyseg.segment(cues, model=model)
    assert (story.text, story.start_s, story.end_s) == ("The ferry sails. The crew is back.", 1, 6.5)
    for text in ("\n".join(LINES), "".join(LINES)):
        (tmp_path / "a.txt").write_text(text, encoding="utf-8")
        assert texts(storyseg.segment(text, model=model)) == texts(storyseg.segment(tmp_path / "a.txt", model=model))
    assert "".join(texts(storyseg.segment(LINES, model=model))) == "".join(LINES)


@pytest.mark.parametrize("text", ["Good evening.", "各位观众，晚上好。", "It is open 24/7. Is it?", "the news " * 20])
def test_one_line_of_speech_is_text(model, text):
    assert "".join(texts(storyseg.segment(text, model=model))) == text.strip()


@pytest.mark.parametrize(
    "source",
    [
        *("evenng.srt", "evening news.SRT", "archiv", "my archive", "新闻联播", "新闻/晚间。.srt", "archive/*.srt", ""),
        *("evening.srt\n", "C:\\news\\a b", "/data/" + "evening news/" * 12, "news 2024/" * 12 + "a b.ttml"),
        *(Path("Good evening."), ["a.srt", "b c.srt"], ["archiv", "archiv2"], "s3://bucket/a.srt", [], b"bytes", 3),
    ],
)
def test_a_mistyped_path_is_never_a_story(model, source):
    with pytest.raises(storyseg.UsageError):
        storyseg.segment(source, model=model)


def test_text_can_be_named_as_such(model):
    assert texts(storyseg.segment(text="evening news", model=model)) == ["evening news"]


def test_rejected_input_is_warned_of_collected_or_raised(model, tmp_path):
    blank = {"program_id": "x", "utterances": [{"text": " "}]}
    path = write_shard(tmp_path / "a.jsonl", [newscast("evening", 1), "{broken", blank, RECORD, RECORD])
    with pytest.warns(storyseg.InputWarning, match="line 2") as caught:
        assert storyseg.segment(path, model=model) == storyseg.segment(RECORD, model=model)
    assert caught[0].filename == __file__
    rejected = []
    storyseg.segment(path, model=model, rejected=rejected)
    assert sorted(each.line for each in rejected) == [1, 2, 3]
    for function in (storyseg.segment, storyseg.fit):
        with pytest.raises(storyseg.UnusableInputError, match="text"):
            function(blank, method="pause")
    with pytest.raises(storyseg.UnusableInputError):
        storyseg.segment([{"txt": "a mistyped key"}], model=model)


def test_the_copy_in_the_shard_of_the_highest_number_counts(model, tmp_path):
    shards = [write_shard(tmp_path / f"shard-{number}.jsonl", [newscast("evening", number)]) for number in (10, 9)]
    for source in (tmp_path, shards):
        assert storyseg.segment(source, model=model, rejected=[]) == storyseg.segment(shards[0], model=model)


def test_wrong_calls_are_explained(model, tmp_path):
    with pytest.raises(TypeError, match="metod"):
        storyseg.segment(RECORD, metod="chains")
    with pytest.raises(storyseg.UsageError, match="unknown method"):
        storyseg.segment(RECORD, method="chain")
    with pytest.warns(storyseg.InputWarning, match="method is ignored"):
        storyseg.segment(RECORD, model=model, method="pause")
    with pytest.raises(storyseg.ModelError, match="cannot read"):
        storyseg.segment(RECORD, model=tmp_path / "absent.json")
    with pytest.raises(storyseg.UsageError, match="none of the labelled"):
        storyseg.evaluate(RECORD, storyseg.segment(LINES, model=model))
    transcript = write_shard(tmp_path / "a.jsonl", [RECORD])
    with pytest.raises(storyseg.UsageError, match="not a model"):
        storyseg.save_model(model, transcript)
    assert json.loads(transcript.read_text(encoding="utf-8")) == RECORD


def test_an_unreadable_user_dictionary_is_explained(tmp_path):
    (tmp_path / "words.txt").write_text("青岚云谷", encoding="gb18030")
    for name, cause in (("words.txt", "UTF-8"), ("missing.txt", "cannot read")):
        with pytest.raises(storyseg.UsageError, match=cause):
            storyseg.segment(LINES, user_dictionary=tmp_path / name)


def test_results_and_exports_beside_the_transcripts_are_not_input(command, model, chains_model, tmp_path):
    shard = write_shard(tmp_path / "show" / "a.jsonl", [RECORD])
    assert command("segment", shard, "--model", chains_model, "--output", tmp_path / "out").status == 0
    assert command("export", tmp_path / "out", "--format", "chapters", "--output", shard.parent).status == 0
    assert storyseg.segment(tmp_path, model=model) == storyseg.segment(shard, model=model)
