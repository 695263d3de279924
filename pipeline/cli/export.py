"""Write the stories as JSON Lines for an index, or as WebVTT chapters for a player."""

import argparse

from pipeline.progress import count, say


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("results", metavar="DIR", help="the output folder of storyseg segment")
    parser.add_argument(
        "--format",
        required=True,
        choices=("jsonl", "chapters"),
        help="jsonl: one file with a story a line; chapters: a WebVTT file for each program that has times",
    )
    parser.add_argument(
        "--output", required=True, metavar="FOLDER", help="where to write; an earlier export is replaced"
    )


def run(args: argparse.Namespace) -> int:
    from storyseg.output import export
    from storyseg.results import Results

    results = Results(args.results)
    if args.format == "jsonl":
        stories = export.export_jsonl(results, args.output)
        print(f"{count(stories, 'story', 'stories')} in {args.output}/{export.STORIES_FILE}")
        return 0
    counts = export.export_chapters(results, args.output)
    print(f"chapters for {count(counts.written, 'program')} in {args.output}, listed in {export.CHAPTERS_INDEX}")
    if counts.untimed:
        say(f"warning: no chapters for {count(counts.untimed, 'program')} without times")
    return 0
