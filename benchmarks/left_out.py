"""Shows, each measured with starter weights that never saw its broadcaster. tools/train_starter.py writes those."""

import argparse
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from unittest import mock

from benchmarks import corpora  # isort: skip  (first, since it pins numpy to one thread)

import msgspec
import numpy as np

from storyseg.analysis.document import Document
from storyseg.arrays import Ints
from storyseg.evaluation import Place, evaluate
from storyseg.fitting.encoding import decode_arrays
from storyseg.methods.fused import starter
from storyseg.program import Program

NEWS = [name for name, show in corpora.SHOWS.items() if show.news]
LANGUAGES = {"zh": "Mandarin", "en": "English"}


def add_arguments(parser: argparse.ArgumentParser, limit: int | None) -> None:
    parser.add_argument("--shows", nargs="+", choices=corpora.SHOWS, metavar="SHOW")
    parser.add_argument("--limit", type=int, default=limit, metavar="N", help="programs of each show, evenly spread")
    parser.add_argument("--folds", type=Path, default=corpora.FOLD_WEIGHTS, help="the folder of left-out weights")


def each_show(shows: Sequence[str], limit: int | None, folds: Path) -> Iterator[tuple[str, list[Program]]]:
    """While a show is yielded, the weights that left it out stand in for the shipped ones."""
    for show in shows:
        broadcaster = corpora.SHOWS[show].broadcaster
        path = folds / f"{corpora.fold_of(broadcaster)}.json"
        if not path.exists():
            sys.exit(f"{path} is missing: run python -m tools.train_starter")
        with mock.patch.object(starter, "starter", return_value=decode_arrays(msgspec.json.decode(path.read_bytes()))):
            yield show, programs_of(show, limit)


def programs_of(show: str, limit: int | None) -> list[Program]:
    programs = corpora.load(corpora.files_of(show)[1])
    own = corpora.SHOWS[show].broadcaster
    return corpora.spread([program for program in programs if corpora.broadcaster_of(show, program) == own], limit)


def places(document: Document, boundaries: Ints) -> list[Place]:
    return list(
        zip(*(column.tolist() for column in document.transcript.locate(document.offsets[boundaries])), strict=True)
    )


def figures(programs: Sequence[Program], found: Mapping[str, list[Place]]) -> np.ndarray:
    scores = evaluate(programs, found).overall
    return np.array([scores.f1, scores.exact_f1])


def mean(by_show: Mapping[str, np.ndarray], language: str) -> np.ndarray | None:
    """Over broadcasters, each the mean of its news shows, so that one with seven shows does not count seven times."""
    groups: dict[str, list[np.ndarray]] = {}
    for name, values in by_show.items():
        if (show := corpora.SHOWS[name]).news and show.language == language:
            groups.setdefault(show.broadcaster, []).append(values)
    return np.mean([np.mean(values, axis=0) for values in groups.values()], axis=0) if groups else None


def cell(values: np.ndarray | None, form: str = ".3f") -> str:
    return "" if values is None else " / ".join(format(value, form) for value in values)
