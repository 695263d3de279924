"""Write a static site for reading and correcting the stories in an output folder."""

import argparse

from pipeline import imports
from pipeline.cli import arguments
from pipeline.cli.filters import add_filters, selection_of
from pipeline.inputs import read_references
from pipeline.progress import count
from storyseg.errors import UsageError

PAGES = 100


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.conflict_handler = "resolve"  # here --series chooses programs, and says nothing of how to read them
    add = parser.add_argument
    add("results", metavar="DIR", help="the output folder of storyseg segment")
    add("--output", required=True, metavar="FOLDER", help="where to write; an earlier report is replaced")
    add("--reference", nargs="+", action="extend", metavar="FILE", help="labelled transcripts, to mark the errors")
    arguments.add_reading(parser)
    parser.set_defaults(series=None)
    add_filters(parser, limit=PAGES)


def run(args: argparse.Namespace) -> int:
    imports.load_analysis()
    from storyseg.report.site import write_report
    from storyseg.results import Results

    selection = selection_of(args)
    if args.labels and not args.reference:
        raise UsageError("--labels needs the transcripts that it labels: name them with --reference")
    results = Results(args.results, arguments.storage_of(args))
    references, rejected = read_references(args.reference, args) if args.reference else (None, 0)
    report = write_report(results, args.output, selection, references)
    print(f"{report.shown:,} of {count(report.programs, 'program')}: open {report.first_page}")
    return 3 if rejected else 0
