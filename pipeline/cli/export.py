"""Write the stories as JSON Lines for an index, as chapters for a player, or as an EDL or markers for an editor."""

import argparse

from pipeline.cli.arguments import storage_of
from pipeline.cli.filters import add_filters, selection_of
from pipeline.progress import count, say
from storyseg.output.timelines import DEFAULT_FRAME_RATE, FRAME_RATES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("results", metavar="DIR", help="the output folder of storyseg segment")
    add(
        "--format",
        required=True,
        choices=("jsonl", "chapters", "edl", "markers"),
        help="jsonl: one file with a story a line. The others write a file for each program that has times: "
        "WebVTT chapters, a CMX 3600 EDL, or a CSV of markers",
    )
    add("--output", required=True, metavar="FOLDER", help="where to write; an earlier export is replaced")
    add("--kind", choices=("story", "non_story"), help="only news, or only adverts and other filler (default: both)")
    add(
        "--frame-rate",
        choices=sorted(FRAME_RATES),
        default=DEFAULT_FRAME_RATE,
        metavar="FPS",
        help="of the timecode in edl and markers: %(choices)s (default: %(default)s)",
    )
    add_filters(parser)


def run(args: argparse.Namespace) -> int:
    from storyseg.output import export
    from storyseg.results import Results

    results, wanted = Results(args.results, storage_of(args)), export.StoryFilter(selection_of(args), args.kind)
    if args.format == "jsonl":
        stories = export.export_jsonl(results, args.output, wanted)
        print(f"{count(stories, 'story', 'stories')} in {args.output}/{export.STORIES_FILE}")
        return 0
    counts = export.export_timelines(results, args.output, args.format, wanted, args.frame_rate)
    print(f"{args.format} for {count(counts.written, 'program')} in {args.output}, listed in {args.format}.json")
    if counts.untimed:
        say(f"warning: no {args.format} for {count(counts.untimed, 'program')} without times")
    if counts.too_long:
        say(f"warning: no {args.format} for {count(counts.too_long, 'program')} with times past timecode's 24 hours")
    return 0
