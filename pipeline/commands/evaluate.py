"""Score an output folder's boundaries against labelled programs."""

import argparse
from collections.abc import Iterator
from typing import TYPE_CHECKING

from pipeline.inputs import add_read_arguments, read_inputs
from pipeline.progress import say

if TYPE_CHECKING:
    from storyseg.evaluation import Evaluation, Scores
    from storyseg.program import Program, Rejection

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
    add_read_arguments(parser)


def run(args: argparse.Namespace) -> int:
    from storyseg.errors import UsageError
    from storyseg.evaluation import evaluate, found_boundaries
    from storyseg.results import Results

    rejections: list[Rejection] = []
    found = found_boundaries(Results(args.results))
    evaluation = evaluate(_references(args, rejections), found)
    missing, unlabelled = evaluation.missing, evaluation.unlabelled
    if len(missing) == evaluation.overall.programs:
        raise UsageError(f"{args.results} holds none of the labelled programs: {_some(missing)}")
    if missing:
        say(f"warning: not in the results, so their boundaries count as missed: {_some(missing)}")
    if unlabelled:
        say(f"warning: left out for want of labels: {_some(unlabelled)}")
    print(_as_json(evaluation) if args.json else _as_table(evaluation))
    return 3 if rejections else 0


def _references(args: argparse.Namespace, rejections: "list[Rejection]") -> "Iterator[Program]":
    from storyseg.program import Rejection

    for record in read_inputs(args.references, args):
        if isinstance(record, Rejection):
            rejections.append(record)
            line = "" if record.line is None else f", line {record.line}"
            say(f"warning: left out {record.source}{line}: {record.reason}")
        else:
            yield record


def _some(program_ids: list[str]) -> str:
    more = len(program_ids) - _EXAMPLES
    return ", ".join(program_ids[:_EXAMPLES]) + (f" and {more} more" if more > 0 else "")


def _rounded(scores: "Scores") -> dict[str, float]:
    return {name: round(getattr(scores, name), 3) for name in _HEADINGS}


def _as_json(evaluation: "Evaluation") -> str:
    import json

    by_series = {series or _NO_SERIES: _rounded(scores) for series, scores in evaluation.by_series.items()}
    counts = {"missing_programs": len(evaluation.missing), "unlabelled_programs": len(evaluation.unlabelled)}
    return json.dumps({**_rounded(evaluation.overall), **counts, "by_series": by_series})


def _as_table(evaluation: "Evaluation") -> str:
    named = [(series or _NO_SERIES, scores) for series, scores in evaluation.by_series.items()]
    rows = [["series", *_HEADINGS.values()]]
    for name, scores in [*named, ("overall", evaluation.overall)]:
        figures = _rounded(scores).values()
        rows.append([name, *(f"{value:.3f}" if isinstance(value, float) else str(value) for value in figures)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows)
