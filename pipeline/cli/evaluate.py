"""Score an output folder's boundaries against labelled programs."""

import argparse
import unicodedata
from typing import TYPE_CHECKING

from pipeline.cli import arguments
from pipeline.inputs import read_references
from pipeline.progress import say

if TYPE_CHECKING:
    from storyseg.evaluation import Evaluation, Scores

_HEADINGS = {
    "programs": "programs",
    "true_boundaries": "true",
    "found_boundaries": "found",
    "precision": "precision",
    "recall": "recall",
    "f1": "F1",
    "exact_f1": "exact F1",
    "pk": "Pk",
    "window_diff": "WindowDiff",
    "tdt_cost": "TDT cost",
}
_NO_SERIES = "(no series)"
_EXAMPLES = 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("references", nargs="+", metavar="REFERENCE", help="labelled programs: files, folders or globs")
    parser.add_argument("--results", required=True, metavar="DIR", help="an output folder of storyseg segment")
    parser.add_argument("--json", action="store_true", help="print the figures as one JSON object")
    arguments.add_reading(parser)


def run(args: argparse.Namespace) -> int:
    from storyseg.errors import UsageError
    from storyseg.evaluation import evaluate, found_boundaries
    from storyseg.results import Results

    found = found_boundaries(Results(args.results, arguments.storage_of(args)))
    references, rejected = read_references(args.references, args)
    evaluation = evaluate(references, found)
    missing, unlabelled = evaluation.missing, evaluation.unlabelled
    if len(missing) == evaluation.overall.programs:
        raise UsageError(f"{args.results} holds none of the labelled programs: {_some(missing)}")
    if missing:
        say(f"warning: not in the results, so their boundaries count as missed: {_some(missing)}")
    if unlabelled:
        say(f"warning: left out for want of labels: {_some(unlabelled)}")
    print(_as_json(evaluation) if args.json else _as_table(evaluation))
    return 3 if rejected else 0


def _some(program_ids: list[str]) -> str:
    more = len(program_ids) - _EXAMPLES
    return ", ".join(program_ids[:_EXAMPLES]) + (f" and {more} more" if more > 0 else "")


def _rounded(scores: Scores) -> dict[str, float]:
    return {name: round(getattr(scores, name), 3) for name in _HEADINGS}


def _as_json(evaluation: Evaluation) -> str:
    import json

    by_series = {series or _NO_SERIES: _rounded(scores) for series, scores in evaluation.by_series.items()}
    counts = {"missing_programs": len(evaluation.missing), "unlabelled_programs": len(evaluation.unlabelled)}
    return json.dumps({**_rounded(evaluation.overall), **counts, "by_series": by_series})


def _as_table(evaluation: Evaluation) -> str:
    named = [(series or _NO_SERIES, scores) for series, scores in evaluation.by_series.items()]
    rows = [["series", *_HEADINGS.values()]]
    for name, scores in [*named, ("overall", evaluation.overall)]:
        figures = _rounded(scores).values()
        rows.append([name, *(f"{value:.3f}" if isinstance(value, float) else str(value) for value in figures)])
    first, *widths = (max(map(_width, column)) for column in zip(*rows, strict=True))
    return "\n".join(
        "  ".join([name + " " * (first - _width(name)), *map(str.rjust, cells, widths, strict=True)])
        for name, *cells in rows
    )


def _width(text: str) -> int:
    """In a terminal, where a Chinese character takes two columns."""
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in text)
