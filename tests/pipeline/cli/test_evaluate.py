import json
import subprocess
import sys

import pytest

from pipeline.cli.main import main
from tests.support import newscast, shared, write_shard

PROGRAMS = [newscast(f"day-{day}") | {"series": ["morning", "evening"][day % 2]} for day in range(4)]
PROGRAMS.append(newscast("bulletin", stories=1))


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("evaluate")
    shard = write_shard(folder / "input.jsonl.gz", PROGRAMS)
    assert main(["segment", str(shard), "--method", "boc-choi", "--output", str(folder / "out")]) == 0
    return folder / "out"


@pytest.fixture
def evaluate(command, results, tmp_path):
    def run(programs, *options):
        return command("evaluate", write_shard(tmp_path / "true.jsonl.gz", programs), "--results", results, *options)

    return run


def test_json_agrees_with_the_yardstick(evaluate, results, tmp_path):
    yardstick = shared("score.py")
    shifted = [program | {"story_starts": [0, 3, *program["story_starts"][2:]]} for program in PROGRAMS]
    figures = json.loads(evaluate([*shifted, newscast("never segmented")], "--json").out)
    arguments = [sys.executable, yardstick, tmp_path / "true.jsonl.gz", results / "boundaries"]
    expected = json.loads(subprocess.check_output(arguments))
    assert {name: figures[name] for name in expected} == expected
    assert 0 < figures["f1"] < 1


def test_the_table_has_each_series_and_the_whole(evaluate):
    status, out, err = evaluate(PROGRAMS)
    assert (status, err) == (0, "")
    rows = [line.split()[:3] for line in out.splitlines()[2:]]
    assert rows == [["evening", "2", "8"], ["morning", "2", "8"], ["overall", "5", "16"]]


def test_a_chinese_name_keeps_the_columns_in_line(evaluate):
    *_, series, overall = evaluate([PROGRAMS[0] | {"series": "晚间新闻"}]).out.splitlines()
    assert series.replace("晚间新闻", "overall ") == overall


def test_missing_and_unlabelled_programs_are_named(evaluate):
    status, out, err = evaluate([PROGRAMS[0], PROGRAMS[1] | {"story_starts": None}, newscast("lost")], "--json")
    figures = json.loads(out)
    assert (status, figures["programs"], figures["missing_programs"], figures["unlabelled_programs"]) == (0, 2, 1, 1)
    assert "count as missed: lost" in err
    assert "want of labels: day-1" in err


def test_a_bad_line_is_named_and_the_rest_scored(evaluate):
    status, out, err = evaluate([PROGRAMS[0], "{broken", PROGRAMS[1]], "--json")
    assert (status, json.loads(out)["programs"]) == (3, 2)
    assert "line 2" in err


def test_labels_from_a_table(evaluate, tmp_path):
    rows = [f"day-0,{start}" for start in PROGRAMS[0]["story_starts"]]
    (tmp_path / "labels.csv").write_text("\n".join(["program_id,utterance_index", *rows]))
    from_table = evaluate([PROGRAMS[0] | {"story_starts": None}], "--labels", tmp_path / "labels.csv")
    assert from_table == evaluate(PROGRAMS[:1])


@pytest.mark.parametrize(
    ("program", "status", "message"),
    [
        (newscast("elsewhere"), 2, "none of the labelled programs"),
        (PROGRAMS[0] | {"story_starts": None}, 2, "no reference program has labels"),
        (newscast("day-0", stories=1), 1, "not the transcript that was segmented"),
    ],
)
def test_nothing_to_score_is_one_line(evaluate, program, status, message):
    outcome = evaluate([program])
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (status, "", 1)
    assert message in outcome.err
