"""Calls, right and wrong, and folders as users keep them."""

import json
import os
import pty
import re
import subprocess
import sys

import pytest

from pipeline.cli.main import COMMANDS
from tests.support import (
    by_program,
    fail_on,
    finish,
    large_shard,
    manifest,
    newscast,
    rows,
    start,
    summary,
    tables,
    write_shard,
)

SRT = "1\n00:00:01,000 --> 00:00:04,000\n台风今天登陆。\n\n2\n00:00:05,000 --> 00:00:08,000\n气象台发布暴雨预警。\n"


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        (["--worker", "2"], 2, "did you mean --workers?"),
        (["--dask_client_adress=x"], 2, "did you mean --dask_client_address?"),
        (["-x"], 2, "unrecognized"),
        (["--workers", "0"], 2, "positive"),
        (["--method", "magic"], 2, "chains"),
        (["--story-length", "nan"], 2, "seconds"),
        (["--encoding", "klingon"], 2, "unknown encoding"),
        (["--num_workers", "many"], 2, "--num_workers"),
        (["--runner", "sparkly"], 2, "sparkly"),
        (["--runner", "dask"], 2, "--dask_client_address"),
        (["--runner", "dataflow", "--project", "p"], 2, "--region"),
        (["--runner", "dataflow", "--project=p", "--region=r", "--bucket=bkt"], 2, "cannot reach"),
        (["--dry_run"], 2, "--dry_run"),
        (["--dry_run=True"], 2, "--dry-run"),
        (["--labels", "labels.csv"], 2, "no input matches labels.csv"),
        (["missing.srt"], 2, "no input matches missing.srt"),
        (["nowhere://bucket/a"], 2, "is not supported"),
        (["--model", "missing.json"], 2, "does not exist"),
        (["--model", "a.jsonl", "--refit"], 2, "never refitted"),
        (["--model", "a.jsonl"], 1, "not a storyseg model"),
        (["--user-dictionary", "missing.txt"], 2, "missing.txt"),
        (["--output", "a.jsonl"], 2, "must name a folder"),
    ],
)
def test_a_wrong_call_gets_one_line_and_writes_nothing(command, archive, monkeypatch, options, status, words):
    monkeypatch.chdir(archive)
    write_shard(archive / "a.jsonl", [newscast("a")])
    outcome = command("segment", "a.jsonl", "--output", "out", *options)
    assert (outcome.status, outcome.err.count("\n")) == (status, 1), outcome.err
    assert words in outcome.err
    assert not (archive / "out").exists()


def test_a_command_that_runs_no_job_takes_no_options_of_one(command):
    assert "unknown option --streaming" in command("evaluate", "a", "--results", "b", "--streaming").err


def test_beam_options_may_stand_anywhere(command, archive, out, chains_model):
    shard = write_shard(archive / "a.jsonl", [newscast("a")])
    beam = ("--direct_num_workers", 3, "--no_pipeline_type_check")
    outcome = command("segment", *beam, shard, "--output", out, "--runner=DirectRunner", "--model", chains_model)
    assert outcome.status == 0, outcome.err
    assert summary(out, "runner", "workers", "programs") == ("local", 3, 1)


@pytest.mark.parametrize("name", COMMANDS)
def test_help_loads_nothing_heavy(name):
    script = (
        "import atexit, sys; from pipeline.cli.main import console;"
        "atexit.register(lambda: print({'numpy', 'pyarrow', 'apache_beam'} & set(sys.modules))); console()"
    )
    lines = subprocess.check_output([sys.executable, "-c", script, name, "--help"], text=True).splitlines()
    assert lines[0].startswith(f"usage: storyseg {name}")
    assert lines[-1] == "set()"


def test_a_folder_is_taken_as_it_is(night, archive):
    folder = archive / "新闻 [2024]"
    folder.mkdir()
    for name in ("ep[1] 晚间.SRT", os.fsdecode("晚间".encode("gbk") + b".srt")):
        (folder / name).write_text(SRT)
    for name in ("ep1.mp3", "cover.JPG"):
        (folder / name).write_bytes(b"\xff\xfb")
    for output in (archive, archive, archive / "out"):
        assert "2 files passed over" in night(output=output).out
        assert summary(output, "files", "rejected") == (2, 0)
    (archive / "out" / "notes.txt").write_text("")
    night(output=archive / "out")
    assert summary(archive / "out", "files", "skipped") == (2, 2)
    for spelling in (folder / "ep[1] 晚间.SRT", folder / "*.SRT", archive / "**" / "ep*"):
        night(inputs=[spelling], output=archive / "out")
        assert summary(archive / "out", "programs", "skipped") == (0, 1)


def test_an_export_beside_the_transcripts_is_not_input_and_hides_none(command, night, archive, out):
    write_shard(archive / "evening" / "a.jsonl", [newscast("a")])
    write_shard(archive / "b.jsonl", [newscast("b")])
    night()
    assert command("export", out, "--format", "chapters", "--output", archive / "evening").status == 0
    night("--prune")
    assert summary(out, "files", "skipped", "pruned") == (2, 2, 0)


def test_bad_lines_are_listed_and_the_rest_is_done(night, archive, out):
    shard = write_shard(archive / "a.jsonl", [newscast("a"), "{broken", {"program_id": "x"}, newscast("b")])
    for _ in range(2):
        assert f"rejected {shard}, line 2" in night(status=3).err
        assert sorted(row["line"] for row in rows(out, "rejected")) == [2, 3]
        assert by_program(out).keys() == {"a", "b"}


def test_a_fault_in_one_program_spares_the_others(night, archive, out, monkeypatch):
    fail_on(monkeypatch, "b")
    write_shard(archive / "a.jsonl", map(newscast, "ab"))
    night(status=3)
    assert by_program(out).keys() == {"a"}
    assert "ZeroDivisionError" in by_program(out, "rejected")["b"][0]["reason"]


def test_files_that_are_not_ours_are_left_alone(night, archive, out):
    write_shard(archive / "a.jsonl", [newscast("a")])
    names = ("manifest.json", "model.json", "stories/notes.txt", "models/mine.json", "stories/part-00000.parquet")
    for name in names:
        write_shard(out / name, ["mine"])
    night()
    write_shard(archive / "a.jsonl", [newscast("b")])
    night("--prune")
    assert {(out / name).read_text() for name in names} == {"mine\n"}


@pytest.mark.parametrize("name", ["_manifest.json", "stories/storyseg-000000.parquet"])
def test_a_stranger_under_one_of_our_names_stops_the_run(night, archive, out, name):
    write_shard(archive / "a.jsonl", [newscast("a")])
    write_shard(out / name, ["mine"])
    assert name in night(status=1).err
    assert (out / name).read_text() == "mine\n"


def test_a_folder_of_a_newer_release_is_refused(night, archive, out):
    write_shard(archive / "a.jsonl", [newscast("a")])
    night()
    assert manifest(out)["format_version"] == 2
    (out / "_manifest.json").write_text(json.dumps({"format_version": 3, "tables": "changed beyond recognition"}))
    assert "upgrade storyseg" in night(status=1).err


def test_a_terminal_shows_progress_and_own_modules_do_not_get_in_the_way(archive, out, chains_model, tmp_path):
    large_shard(archive / "a.jsonl.gz", programs=150)
    for name in ("pipeline", "transforms"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the wrong module')")
    screen, terminal = pty.openpty()
    options = ("--output", out, "--model", chains_model, "--workers", 2)
    outcome = finish(start("segment", archive, *options, cwd=tmp_path, stderr=terminal))
    shown = os.read(screen, 1 << 16).decode(errors="replace")
    os.close(screen)
    os.close(terminal)
    assert outcome.status == 0, shown
    assert re.search(r"\r\w+: +\d+% .* left", shown)
    assert outcome.out.startswith("150 programs, ")


def test_own_modules_are_not_run_even_from_the_front_of_the_path(archive, out, chains_model, tmp_path):
    write_shard(archive / "a.jsonl", [newscast("a")])
    for name in ("pipeline", "transforms"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the wrong module')")
    call = [sys.executable, "-m", "storyseg", "segment", archive, "--output", out, "--model", chains_model]
    assert subprocess.check_output(call, cwd=tmp_path, text=True).startswith("1 program, ")


def test_chinese_is_escaped_where_the_terminal_lacks_it(night, archive, out):
    write_shard(archive / "a.jsonl", [newscast("a") | {"series": "晚间"}])
    night()
    call = [sys.executable, "-m", "storyseg", "evaluate", archive, "--results", out]
    assert rb"\u665a\u95f4" in subprocess.check_output(call, env=os.environ | {"PYTHONIOENCODING": "ascii"})


def test_any_beam_runner_can_be_named(command, archive, out, tmp_path, monkeypatch):
    """This is the graph that Dataflow gets, too."""
    (tmp_path / "other_runner.py").write_text(
        "from apache_beam.runners.portability.fn_api_runner import FnApiRunner as OtherRunner"
    )
    monkeypatch.syspath_prepend(tmp_path)
    write_shard(archive / "a.jsonl", map(newscast, "abc"))
    for output, runner in ((out, "other_runner.OtherRunner"), (tmp_path / "local", "local")):
        outcome = command("segment", archive, "--output", output, "--method", "chains", "--runner", runner)
        assert outcome.status == 0, outcome.err
    assert tables(out) == tables(tmp_path / "local")


def test_the_first_run_says_once_that_it_compiles(archive, tmp_path):
    large_shard(archive / "a.jsonl")
    options = ("fit", archive, "--method", "pause", "--workers", 2, "--output")
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    outcomes = [finish(start(*options, tmp_path / name, env=environment)) for name in ("first", "second")]
    assert [(outcome.status, outcome.err.count("compiling")) for outcome in outcomes] == [(0, 1), (0, 0)]
