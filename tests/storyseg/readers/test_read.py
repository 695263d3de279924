import gzip
import random
import tracemalloc
from compression import zstd

import pytest

from storyseg.errors import UsageError
from storyseg.readers import ReadOptions, is_transcript, limits, read_paths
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


@pytest.mark.parametrize(
    "name",
    """a.srt.bak a.srt.BAK2 a.srt.bak.gz a.srt~ #a.srt# .a.srt.swp a.json.part a.vtt.part-Frag3 a.srt.tmp a.srt.orig
    a.srt.crdownload .a.srt.Xy3_9Z README README.md readme_zh.txt LICENSE licence.txt LICENSE-MIT COPYING CHANGELOG.md
    run.log run.log.1 run.log.2024-01-05.gz log.txt error_log nohup.out SHA256SUMS checksums.txt a.srt.md5 a.info.json
    _SUCCESS .DS_Store ._a.srt ~$a.docx a.MP3""".split(),  # noqa: SIM905
)
def test_files_that_are_passed_over(name):
    assert not is_transcript(f"/archive/{name}")


@pytest.mark.parametrize(
    "name",
    """licence-fee-debate.srt licence-fee-debate.txt notice.srt changes-at-the-port.txt captains-log.txt log.srt
    news.part1.srt part-00000 part old news.old.txt evening.md a.jsonl.zst README/a.txt 2024.01.05""".split(),  # noqa: SIM905
)
def test_transcripts_with_names_like_theirs(name):
    assert is_transcript(f"/archive/{name}")


@pytest.mark.parametrize("name", ["a-20240105.srt", "a.jsonl"])
def test_zstandard(reading, name):
    content = SRT if name.endswith("srt") else '{"program_id": "a", "utterances": [{"text": "Good evening."}]}'
    data = zstd.compress(content.encode())
    assert reading(data, f"{name}.zst").texts == ["Good evening."]
    assert "cut off" in reading(data[:-9], f"{name}.zst").refusal.reason


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (SRT + "\n2\n", "a.srt"),
        (SRT + "\n2\n00:0", "a.srt"),
        (SRT + "\n2\n00:00:02,000 --> 00:00:0", "a.srt"),
        (SRT + "\n2\n00:00:02,000 --> 00:00:03,000", "a.srt"),
        ("WEBVTT\n\n00:01.000 --> 00:02.000\nHello\n\n00:02.0", "a.vtt"),
        ("各位观众晚上好\n渡轮今天恢复".encode()[:-1], "a.txt"),
        ("start,end,text\n1,2,Hello\n3,4", "a.csv"),
        ('start,end,text\n1,2,Hello\n3,4,"The bridge', "a.csv"),
        ("a 1 0.0 1.0 hello\na 1 1.0", "a.ctm"),
        ("TOP|20240105000000|a\n20240105000001|20240105000002|CC1|HELLO\n2024010500", "a.txt"),
        ("<DOCSET fileid=a>\n<W recid=1> hello\n", "a.asr"),
        ('<tt><body><p begin="0s" end="1s">Hello</p>', "a.xml"),
        ('{"segments": [{"start": 0, "end": 1, "text": "Hel', "a.json"),
        ('{"program_id": "a", "utterances": [{"text": "晚上'.encode()[:-1], "a.jsonl"),
    ],
)
def test_a_half_written_file_is_refused_as_such(reading, content, name):
    assert "the file is cut off" in reading(content, name).refusal.reason


@pytest.mark.parametrize("layout", ["{0}{1}", "{0}{1}{0}", "{1}{0}"])
@pytest.mark.parametrize(
    ("content", "name"), [(SRT, "a.srt"), ("Good evening.\n", "a.txt"), ('{"program_id": "a", "utte', "a.jsonl")]
)
def test_a_zero_filled_file_is_refused_as_such(reading, content, name, layout):
    assert "zero bytes" in reading(layout.format(content, "\x00" * 4096), name).refusal.reason


def test_the_longest_program(reading):
    assert len(reading("a" * limits.CHARACTERS, "a.txt").texts) == 1
    assert "3,000,000 characters in a program: split" in reading("a" * (limits.CHARACTERS + 1), "a.txt").refusal.reason
