"""What the benchmarks share: the corpora in ../shared, fitting and segmenting in one process, and Markdown."""

import argparse
import os
import platform
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

# Every figure is for one core. This must come before numpy loads.
os.environ.update(dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1"))

import msgspec

from storyseg.analysis.document import analyse
from storyseg.evaluation import Place
from storyseg.fitting.fit import fit_model
from storyseg.fitting.model import Model
from storyseg.fitting.statistics import Statistics
from storyseg.program import Program, Rejection
from storyseg.readers import ReadOptions, read_paths
from storyseg.readers.labels import read_labels
from storyseg.settings import Settings
from storyseg.stories import segment_document

FOLDER = Path(__file__).resolve().parents[2] / "shared" / "corpora"
LABELS = Path(__file__).resolve().with_name("labels")
FOLD_WEIGHTS = Path(__file__).resolve().parents[1] / "build" / "folds"  # tools/train_starter.py writes them
# The files to fit on, and those to measure on. A table in LABELS stands for the programs that it labels.
SPLITS = {
    "xwlb": ("xwlb/train*", "xwlb/dev*"),
    "xwlb-noisy": ("xwlb-noisy/train*", "xwlb-noisy/dev*"),
    "xwlb-asr": ("xwlb/train*", "xwlb-asr/dev*"),
    "cankao": ("cankao/train*", "cankao/dev*"),
    "cnn": ("cnn/train*", "cnn/dev*"),
    "bbc": ("bbc-train.csv", "bbc-dev.csv"),
    "choi": (None, "choi/3-11*"),
}


class Show(NamedTuple):
    """Labelled programs of one kind. Those in `shows/` have no split, and are measured only when left out."""

    language: str
    broadcaster: str
    weight: float  # its share in training the starter weights
    news: bool = True


SHOWS = {
    "xwlb": Show("zh", "cctv", 13),
    "xwlb-noisy": Show("zh", "cctv", 8),
    "cankao": Show("zh", "bedtime", 14),
    "bedtime-daily": Show("zh", "bedtime", 4),
    "zaokafei-asr": Show("zh", "shengfm", 3),
    "ntd-jianxun": Show("zh", "ntd", 0.3),
    "ntd-pinpan": Show("zh", "ntd", 0.4),
    "ntd-shishizongheng": Show("zh", "ntd", 3),
    "ntd-jinwen": Show("zh", "ntd", 4),
    "ntd-reports": Show("zh", "ntd", 4),
    "ntd-yatai": Show("zh", "ntd", 0.5),
    "ntd-paianjingqi": Show("zh", "ntd", 2),
    "bbc": Show("en", "bbc", 16),
    "cnn": Show("en", "cnn", 8),
    "cnn-2008-shows": Show("en", "cnn", 9),
    "captions-cnn": Show("en", "cnn", 6),
    "captions-fox": Show("en", "fox", 3),
    "captions-2006": Show("en", "networks", 4),
    "captions-2019-network": Show("en", "networks", 3),
    "captions-2019-magazine": Show("en", "networks", 1.5),
    "optech-recap": Show("en", "optech", 5),
    "syntax-potluck": Show("en", "syntax", 1, news=False),
    "pod-shengdongjixi": Show("zh", "shengfm", 0.4, news=False),
    **{
        f"pod-{name}": Show("zh", name, 0.4, news=False)
        for name in ("chuhai", "erweiwuma", "shangyejiushizheyang", "xiaofeixinzhi")
    },
}

# Shows whose labels give no kinds because all of their text is news.
ALL_NEWS = ("xwlb", "xwlb-noisy", "cankao", "bedtime-daily", "ntd-jinwen", "ntd-reports", "ntd-yatai", "optech-recap")
# The broadcasters that are left out together. Those not named make talk podcasts, and go with the last.
FOLDS = (("ntd", "bbc", "syntax"), ("bedtime", "cnn", "shengfm"), ("cctv", "fox", "networks", "optech"))


def fold_of(broadcaster: str) -> int:
    return next((index for index, fold in enumerate(FOLDS) if broadcaster in fold), len(FOLDS) - 1)


def files_of(show: str) -> tuple[str, str]:
    """The files to learn from, and those to measure on."""
    return SPLITS.get(show) or (f"shows/{show}.jsonl.gz",) * 2


def broadcaster_of(show: str, program: Program) -> str:
    """The captions of the networks hold some CNN too."""
    return "cnn" if (program.series or "").startswith("cnn") else SHOWS[show].broadcaster


def add_corpus_arguments(parser: argparse.ArgumentParser, names: Sequence[str]) -> None:
    parser.add_argument("--corpora", nargs="+", choices=names, default=names)
    parser.add_argument("--limit", type=int, metavar="N", help="use at most N programs of each split, evenly spread")


def shards(pattern: str) -> list[Path]:
    return sorted(FOLDER.glob(pattern)) or sys.exit(f"the benchmarks need {FOLDER / pattern}")


def load(pattern: str, limit: int | None = None) -> list[Program]:
    if pattern.endswith(".csv"):
        with (LABELS / pattern).open("rb") as stream:
            labels = read_labels(stream, pattern, ReadOptions())
        unlabelled = load(f"{pattern.partition('-')[0]}/*.gz")
        return spread([labels.apply(program) for program in unlabelled if labels.name_of(program)], limit)
    programs = []
    for record in read_paths(shards(pattern)):
        if isinstance(record, Rejection):
            sys.exit(f"{record.source}: {record.reason}")
        programs.append(record)
    return spread(programs, limit)


def spread(programs: list[Program], limit: int | None) -> list[Program]:
    count = min(len(programs), limit or len(programs))
    return [programs[index * len(programs) // count] for index in range(count)]


def without_labels(program: Program) -> Program:
    return msgspec.structs.replace(program, story_starts=None, story_offsets=None, non_story_starts=None)


def fit(programs: Iterable[Program], settings: Settings, use_labels: bool) -> Model:
    statistics = Statistics(settings, use_labels)
    for program in programs:
        statistics.add(analyse(program if use_labels else without_labels(program), settings))
    return fit_model(statistics)


def segment(programs: Iterable[Program], model: Model) -> dict[str, list[Place]]:
    found = {}
    for program in programs:
        stories = segment_document(analyse(without_labels(program), model.settings), model).stories
        found[program.program_id] = [(story.utterance_index, story.char_offset) for story in stories[1:]]
    return found


def segment_unlabelled(archive: list[Program]) -> dict[str, list[Place]]:
    """As the command would without a model."""
    return segment(archive, fit(archive, Settings(), use_labels=False))


def print_heading(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    print_row(*columns)
    print("|---" * len(columns) + "|")


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_machine() -> None:
    print(f"{platform.system()} on {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
