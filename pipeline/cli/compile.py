"""`storyseg compile`: runs the other commands on a few invented programs, so that numba keeps their machine code."""

import argparse
import contextlib
import io
import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from pipeline.cli.main import main
from pipeline.progress import say
from storyseg.errors import StorysegError
from storyseg.settings import Settings
from storyseg.steps import analyse_programs

_SENTENCES = {"en": "The {} and the {} were in the news at {} o'clock. ", "zh": "今天{2}点，{0}和{1}都有了新的消息。"}
_SUBJECTS = {
    "en": ("ferry harbour crew strike", "school teacher pupil exam", "storm flood river bridge"),
    "zh": ("铁路 列车 车站 旅客", "学校 教师 学生 课程", "台风 暴雨 洪水 堤坝"),
}
_STORY_SENTENCES = 9
_FIT = "fit {0}/in/programs.jsonl --output {0}/model.json --workers 1"
_NAME = "segment {0}/in/programs.jsonl --output {0}/named --method pause --workers 1"
_REST = (
    "segment {0}/in --output {0}/out --workers 1",
    "topics {0}/out",
    "report {0}/out --output {0}/site --limit 1",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pass


def run(args: argparse.Namespace) -> int:
    with tempfile.TemporaryDirectory(prefix="storyseg-") as folder:
        programs = [_program(language, day) for language in _SENTENCES for day in (1, 2, 3)]
        Path(folder, "in").mkdir()
        Path(folder, "in", "programs.jsonl").write_text("\n".join(map(json.dumps, programs)))
        Path(folder, "in", "archive.jsonl").write_text("\n".join(map(json.dumps, _archive())))
        # Fitting and naming share only the analysis. After that they can be compiled at once, which saves a third.
        with contextlib.redirect_stderr(io.StringIO()):
            list(analyse_programs(programs, Settings()))
        naming = [sys.executable, "-P", "-m", "storyseg", *_words(_NAME, folder)]
        with subprocess.Popen(naming, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL):
            _try(_FIT, folder)
        for call in _REST:
            _try(call, folder)
    say("compiled storyseg's routines for this machine")
    return 0


def _words(call: str, folder: str) -> list[str]:
    return [word.format(folder) for word in call.split()]


def _try(call: str, folder: str) -> None:
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()) as messages:
        status = main(_words(call, folder))
    if status:
        raise StorysegError(f"a trial run failed: {messages.getvalue().strip().rpartition('\n')[2]}")


def _program(language: str, day: int) -> dict[str, Any]:
    """The first day's has no times."""
    texts = [
        _SENTENCES[language].format(nouns[number % 4], nouns[(number + day) % 4], number + day)
        for nouns in map(str.split, _SUBJECTS[language])
        for number in range(_STORY_SENTENCES)
    ]
    times = [{"start": 6 * number, "end": 6 * number + 5} if day > 1 else {} for number in range(len(texts))]
    return {
        "program_id": f"{language}-{day}",
        "aired_at": f"2024-01-0{day}",
        "utterances": [{"text": text, **time} for text, time in zip(texts, times, strict=True)],
        "story_starts": list(range(0, len(texts), _STORY_SENTENCES)),
    }


def _archive() -> list[dict[str, Any]]:
    """Made-up words in a language without a lexicon, and hours enough to learn word vectors from."""
    chance = random.Random(0)
    words = ["".join(chance.choices("aeiklmnorst", k=7)) for _ in range(400)]
    programs = []
    for day in range(10):
        subjects = [chance.sample(words, 10) for _ in range(20)]
        texts = [" ".join(chance.choices(subject, k=36)) + "." for subject in subjects for _ in range(_STORY_SENTENCES)]
        utterances = [{"text": text, "start": 11 * at, "end": 11 * at + 10} for at, text in enumerate(texts)]
        programs.append({"program_id": f"day-{day}", "language": "eo", "series": "Trial", "utterances": utterances})
    return programs
