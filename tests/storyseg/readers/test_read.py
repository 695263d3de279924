import gzip
import random
import tracemalloc

import pytest

from storyseg.errors import UsageError
from storyseg.readers import ReadOptions, limits, read_paths
from storyseg.readers.files import match_files

SRT = "1\n00:00:01,000 --> 00:00:02,000\nGood evening.\n"


def test_ids_do_not_collide_or_depend_on_the_way_in(tmp_path, monkeypatch):
    paths = [tmp_path / folder / "晚间 [1].SRT" for folder in ("a [2024]", "b")]
    for path in paths:
        path.parent.mkdir()
        path.write_text(SRT)
        path.with_suffix(".MP3").write_bytes(b"ID3")
    (tmp_path / "b" / "loop").symlink_to(tmp_path)
    monkeypatch.chdir(tmp_path)
    for patterns in (paths, [tmp_path], ["."], ["*/*.SRT", "b"], ["a [2024]/*", "b/../b/晚间 [1].*"]):
        assert [program.program_id for program in read_paths(patterns)] == [str(path.resolve()) for path in paths]
    assert len(match_files(str(tmp_path))) == 4


def test_missing_input(tmp_path):
    with pytest.raises(UsageError, match="no input matches"):
        list(read_paths([tmp_path / "absent"]))
    (tmp_path / "a.srt").symlink_to(tmp_path / "gone.srt")
    assert ["cannot be read" in rejection.reason for rejection in read_paths([tmp_path])] == [True]


@pytest.mark.parametrize(
    ("path", "aired_at", "by_name", "by_folder"),
    [
        ("us/CNNW_20150101_083000_Newsroom.cc1.srt", "2015-01-01T08:30:00", "CNNW_Newsroom", "us"),
        ("cctv/2024/01/新闻联播2024年1月5日.srt.gz", "2024-01-05", "新闻联播", "cctv"),
        ("evening/2024-01-05/2024-01-05_1900_Late.srt", "2024-01-05T19:00:00", "Late", "evening"),
        ("show/episode-20241399.srt", None, "episode", "show"),
        ("show/120240105.srt", None, None, "show"),
    ],
)
def test_what_a_path_says(reading, path, aired_at, by_name, by_folder):
    assert reading(SRT, path).program.aired_at == aired_at
    assert reading(SRT, path, series_from_path="name").program.series == by_name
    assert reading(SRT, path, series_from_path="folder").program.series == by_folder


def test_plain_text(reading):
    assert reading("first line\n\n 第二行 \n", "a.txt").rows == [(None, None, "first line"), (None, None, "第二行")]
    assert reading("[Music] 大桥通车" * 9000, "a.txt").texts == ["[Music] 大桥通车" * 9000]
    assert reading("[00:01.000 --> 00:02.500]  \x1b[32mHello\x1b[0m\n", "a.txt").rows == [(1, 2.5, "Hello")]


@pytest.mark.parametrize("name", ["a.srt", "a.txt", "a.json", "a.csv", "a.xml", "a.ctm", "a.parquet", "a.jsonl"])
@pytest.mark.parametrize(
    "content",
    [b"", b" \r\n", b"\xef\xbb\xbf", bytes(500), random.Random(0).randbytes(5000), gzip.compress(b"a" * 999)[:-12]],
    ids=["empty", "blank", "mark", "zeros", "random", "cut gzip"],
)
def test_unusable_files_are_rejected_once(reading, name, content):
    refusal = reading(content, name).refusal
    assert refusal.source == f"/archive/{name}" and "reader failed" not in refusal.reason


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        (b"PK\x03\x04", "a.xlsx", "save it as CSV"),
        ("print('hello')", "a.py", "not a known transcript format"),
        ("<!DOCTYPE html><p>Not found", "a.txt", "web page"),
        ("Only words.", "a.srt", "no caption found"),
    ],
)
def test_other_kinds_of_file_are_named(reading, content, name, cause):
    assert cause in reading(content, name).refusal.reason


def test_a_huge_file_is_refused_without_being_held(reading, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 100 * limits.MIB)
    data = gzip.compress(b"a" * limits.MIB) * 200
    tracemalloc.start()
    refusal = reading(data, "a.txt.gz").refusal
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "limit" in refusal.reason and peak < 40 * limits.MIB


@pytest.mark.parametrize("options", [{"encoding": "zip"}, {"encoding": "nope"}, {"columns": ("words=a",)}])
def test_wrong_options(options):
    with pytest.raises(UsageError):
        ReadOptions(**options)
