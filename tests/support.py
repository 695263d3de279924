"""Invented newscasts, and ways to run the command and look into its output."""

import gzip
import itertools
import json
import os
import random
import socket
import subprocess
import sys
import time
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import pyarrow.parquet as pq
import pytest

ROOT = Path(__file__).resolve().parent.parent
EXAMPLE = ROOT / "examples" / "newscasts"
BIN = Path(sys.executable).parent
PACKAGES = ("pipeline", "storyseg", "transforms")
TOPICS = [
    "台风 暴雨 气象台 洪水 堤坝",
    "足球 球队 教练 球迷 联赛",
    "银行 利率 贷款 股市 债券",
    "医院 疫苗 医生 病人 药品",
    "学校 教师 学生 课程 校园",
    "铁路 列车 车站 旅客 车票",
    "小麦 农民 粮食 化肥 农田",
    "火箭 卫星 轨道 飞船 宇航员",
    "法院 法官 律师 案件 证据",
    "电影 导演 演员 票房 影院",
]


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


def shared(name):
    """A path among the corpora, which lie beside the checkout. The test is skipped without it."""
    path = ROOT.parent / "shared" / name
    if not path.exists():
        pytest.skip(f"../shared/{name} is absent")
    return path


def newscast(program_id, edition=0, stories=5):
    """A labelled, timed program. Another edition has the same first story and different later ones."""
    utterances, starts = [], []
    for index in range(stories):
        chance = random.Random(f"{program_id} {index} {index and edition}")
        nouns = chance.choice(TOPICS).split()
        starts.append(len(utterances))
        for _ in range(chance.randint(6, 10)):
            text = "{}和{}都很重要，{}也有了{}个新的{}。".format(
                *chance.sample(nouns, 3), chance.randint(2, 99), nouns[0]
            )
            utterances.append({"text": text, "start": 6.0 * len(utterances), "end": 6.0 * len(utterances) + 5.5})
    return {"program_id": program_id, "language": "zh", "utterances": utterances, "story_starts": starts}


def bulletin(name, edition=0, stories=5):
    """A timed program whose sentences, unlike a newscast's, are its own: no two bulletins resemble each other."""
    program = newscast(name, edition, stories)
    for number, utterance in enumerate(program["utterances"]):
        chance = random.Random(f"{name} {number}")
        utterance["text"] = "".join(chance.choices("东南西北山河湖海江城镇村", k=14)) + "的" + utterance["text"]
    return program


def captions(utterances, form="srt"):
    """One of the files that Whisper writes."""

    def clock(seconds):
        return f"00:{int(seconds // 60):02}:{seconds % 60:06.3f}".replace(".", "," if form == "srt" else ".")

    cues = [f"{clock(each['start'])} --> {clock(each['end'])}\n{each['text']}\n\n" for each in utterances]
    rows = [f"{1000 * each['start']:.0f}\t{1000 * each['end']:.0f}\t{each['text']}\n" for each in utterances]
    return {
        "srt": "".join(f"{number}\n{cue}" for number, cue in enumerate(cues, 1)),
        "vtt": "WEBVTT\n\n" + "".join(cues),
        "tsv": "start\tend\ttext\n" + "".join(rows),
        "txt": "".join(f"{each['text']}\n" for each in utterances),
        "json": json.dumps({"text": "", "segments": [{"id": id_} | each for id_, each in enumerate(utterances)]}),
    }[form]


def write_captions(path, program):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(captions(program["utterances"], path.suffix[1:]), encoding="utf-8")
    return path


def compress(path):
    """As gzip does."""
    (packed := path.with_name(f"{path.name}.gz")).write_bytes(gzip.compress(path.read_bytes(), 1))
    path.unlink()
    return packed


def write_shard(path, records):
    """Records that are strings are written as they are."""
    lines = [record if isinstance(record, str) else json.dumps(record, ensure_ascii=False) for record in records]
    data = "".join(f"{line}\n" for line in lines).encode()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(data, 1) if path.suffix == ".gz" else data)
    return path


def large_shard(path, programs=90, edition=0):
    """Enough for several tasks and two workers."""
    return write_shard(path, [newscast(f"large-{number}", edition, stories=20) for number in range(programs)])


def rows(folder, table):
    """A table as any reader would open it, in a fixed order."""
    found = pq.read_table(Path(folder, table)).to_pylist()
    order = ("run_id", "program_id", "story_index", "utterance_index", "char_offset", "story_id", "source", "line")
    return sorted(found, key=lambda row: [(row.get(name) is None, row.get(name)) for name in order])


def tables(folder):
    """All that does not depend on when the runs were."""
    rejected = [row | {"run_id": None} for row in rows(folder, "rejected")]
    found = {table: rows(folder, table) for table in ("stories", "boundaries", "programs")}
    return found | {"rejected": sorted(rejected, key=lambda row: (row["source"], row["line"] or 0))}


def story_ids(folder):
    return {program_id: [row["story_id"] for row in own] for program_id, own in by_program(folder).items()}


def by_program(folder, table="stories"):
    programs = {}
    for row in rows(folder, table):
        programs.setdefault(row["program_id"], []).append(row)
    return programs


def manifest(folder):
    return json.loads(Path(folder, "_manifest.json").read_text())


def summary(folder, *names):
    found = manifest(folder)["summary"]
    return tuple(found[name] for name in names) if len(names) > 1 else found[names[0]]


def last_changes(folder):
    run_id = manifest(folder)["run_id"]
    return {row["story_id"]: row["change"] for row in rows(folder, "changes") if row["run_id"] == run_id}


def snapshot(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def fail_on(monkeypatch, program_id):
    """Has segmenting raise for one program, as a fault of ours would."""
    from storyseg import stories

    real = stories.segment_in_passes
    failing = lambda document, *rest: 1 / 0 if document.program.program_id == program_id else real(document, *rest)  # noqa: E731
    monkeypatch.setattr(stories, "segment_in_passes", failing)


class Killed(BaseException):
    pass


def killed_at(step, run):
    """Stops a command in this process just before its nth rename, and tells whether it got that far."""
    calls, replace = itertools.count(), os.replace

    def dying(*arguments):
        if next(calls) >= step:
            raise Killed
        replace(*arguments)

    with pytest.MonkeyPatch.context() as patch, suppress(Killed):
        patch.setattr(os, "replace", dying)
        run()
    return next(calls) > step


def start(*arguments, **options):
    """The installed command, as a process of its own."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    return subprocess.Popen([BIN / "storyseg", *map(str, arguments)], **options)


def finish(process):
    try:
        out, err = process.communicate(timeout=240)
    finally:
        process.kill()
    return Outcome(process.returncode, out, err)


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.005)
    return result


def tasks_begun(folder, stage):
    """Whether a running job has planned the stage."""
    try:
        return any(Path(folder).glob(f"_storyseg/work/*/tasks/{stage}/0*"))
    except FileNotFoundError:
        return False


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def build_whole_wheel(project):
    """Builds the project's wheel, and checks that it has every file of the three packages."""
    build = [sys.executable, "-c", "from setuptools.build_meta import build_wheel; build_wheel('dist')"]
    subprocess.run(build, cwd=project, check=True, capture_output=True)
    wheel = zipfile.ZipFile(next(project.glob("dist/*.whl")))
    files = (path for package in PACKAGES for path in (ROOT / package).rglob("*.*") if "__pycache__" not in path.parts)
    assert {str(path.relative_to(ROOT)) for path in files} <= set(wheel.namelist())
    return wheel
