"""Write a static site for reading and correcting the stories in an output folder."""

import argparse
from datetime import date

from pipeline.cli import arguments
from pipeline.inputs import read_references
from pipeline.progress import count
from storyseg.errors import UsageError
from storyseg.report.selection import ORDERS, Selection
from storyseg.settings import LANGUAGES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.conflict_handler = "resolve"  # here --series chooses programs, and says nothing of how to read them
    add = parser.add_argument
    add("results", metavar="DIR", help="the output folder of storyseg segment")
    add("--output", required=True, metavar="FOLDER", help="where to write; an earlier report is replaced")
    add("--reference", nargs="+", action="extend", metavar="FILE", help="labelled transcripts, to mark the errors")
    arguments.add_reading(parser)
    parser.set_defaults(series=None)

    default = Selection()
    add = parser.add_argument_group("which programs get a page").add_argument
    add("--limit", type=int, default=default.limit, metavar="N", help="at most this many (default: %(default)s)")
    add("--order", choices=ORDERS, default=default.order, help="which come first (default: %(default)s)")
    add("--program", action="append", metavar="TEXT", help="those whose id is, or else holds, this; may be repeated")
    add("--series", dest="only_series", action="append", metavar="NAME", help="those of a series; may be repeated")
    add("--language", choices=LANGUAGES, help="those in a language")
    add("--since", type=date.fromisoformat, metavar="YYYY-MM-DD", help="those aired on or after a day")
    add("--until", type=date.fromisoformat, metavar="YYYY-MM-DD", help="those aired on or before a day")


def run(args: argparse.Namespace) -> int:
    from storyseg.report.site import write_report
    from storyseg.results import Results

    selection = Selection(
        limit=args.limit,
        order=args.order,
        programs=tuple(args.program or ()),
        series=tuple(args.only_series or ()),
        language=args.language,
        since=args.since,
        until=args.until,
    )
    if args.labels and not args.reference:
        raise UsageError("--labels needs the transcripts that it labels: name them with --reference")
    results = Results(args.results)
    references, rejected = read_references(args.reference, args) if args.reference else (None, 0)
    report = write_report(results, args.output, selection, references)
    print(f"{report.shown:,} of {count(report.programs, 'program')}: open {report.first_page}")
    return 3 if rejected else 0
