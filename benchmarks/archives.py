"""Archives of any size made from the `xwlb` corpus, and timing the command on them."""

import gzip
import itertools
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

XWLB = Path(__file__).resolve().parents[2] / "shared" / "corpora" / "xwlb"
COMMAND = Path(sys.executable).with_name("storyseg")
Record = dict[str, Any]


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: float  # of the largest process

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.cpu_seconds:.2f} s of CPU, largest process {self.peak_mb:.0f} MB"


def programs(count: int, skip: int = 0) -> Iterator[Record]:
    """The corpus, and then variants of it, so that no cache could answer for repeated text."""
    if not XWLB.is_dir():
        sys.exit(f"the corpus is not in {XWLB}")
    for round_, line in itertools.islice(_lines(), skip, skip + count):
        record = msgspec.json.decode(line)
        yield _variant(record, round_) if round_ else record


def one_line_programs(count: int, skip: int = 0) -> Iterator[Record]:
    """A sentence of the corpus each."""
    texts = [utterance["text"] for record in programs(min(200, 1 + count // 100)) for utterance in record["utterances"]]
    for number in range(skip, skip + count):
        yield {"program_id": f"line-{number}", "utterances": [{"text": f"{number}{texts[number % len(texts)]}"}]}


def _lines() -> Iterator[tuple[int, bytes]]:
    for round_ in itertools.count():
        for shard in sorted(XWLB.glob("*.jsonl.gz")):
            with gzip.open(shard) as lines:
                yield from ((round_, line) for line in lines)


def _variant(record: Record, round_: int) -> Record:
    """The stories in another order, and each utterance short of one character."""
    program_id = f"{record['program_id']}~{round_}"
    chance, utterances = random.Random(program_id), record["utterances"]
    for utterance in utterances:
        if len(text := utterance["text"]) > 2:
            lost = chance.randrange(len(text) - 1)
            utterance["text"] = text[:lost] + text[lost + 1 :]
    stories = [utterances[start:end] for start, end in itertools.pairwise([*record["story_starts"], len(utterances)])]
    chance.shuffle(stories)
    starts = [0, *itertools.accumulate(map(len, stories[:-1]))]
    return record | {"program_id": program_id, "utterances": list(itertools.chain(*stories)), "story_starts": starts}


def write_shards(folder: Path, records: Iterable[Record], sizes: Iterable[int], prefix: str = "shard") -> Path:
    folder.mkdir(exist_ok=True)
    lines = (msgspec.json.encode(record) + b"\n" for record in records)
    for number, size in enumerate(sizes):
        if (first := next(lines, None)) is None:
            break
        with gzip.open(folder / f"{prefix}-{number:04}.jsonl.gz", "wb", compresslevel=1) as shard:
            shard.writelines(itertools.chain([first], itertools.islice(lines, size - 1)))
    return folder


def storyseg(*arguments: object) -> Cost:
    return run(COMMAND, *arguments)


def run(*command: object) -> Cost:
    """A whole command, start-up included."""
    with tempfile.TemporaryFile() as log:
        began = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - began, os.waitstatus_to_exitcode(status)
        if process.returncode:
            log.seek(0)
            sys.exit(log.read().decode())
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))


def fitted_model(folder: Path, method: str, count: int) -> Path:
    """Also runs it once, so that no later figure includes compiling."""
    train = write_shards(folder / "train", programs(count), [count])
    storyseg("fit", train, "--method", method, "--output", folder / "model.json")
    one = write_shards(folder / "warm", programs(1), [1])
    storyseg("segment", one, "--model", folder / "model.json", "--output", folder / "warm-out")
    return folder / "model.json"


def summary(output: Path) -> Record:
    return json.loads((output / "_manifest.json").read_text())["summary"]
