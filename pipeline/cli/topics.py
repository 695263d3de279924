"""Link stories about the same event, and keep the `topics` table up to date."""

import argparse

from pipeline.cli.arguments import storage_of
from pipeline.progress import count
from storyseg.errors import UsageError
from storyseg.storage import canonical


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("results", metavar="DIR", help="the output folder of storyseg segment")


def run(args: argparse.Namespace) -> int:
    from pipeline.folder.publishing import OutputFolder
    from pipeline.folder.topics import update_topics

    folder = OutputFolder(storage_of(args), canonical(args.results))
    if folder.manifest() is None and folder.state() is None:
        raise UsageError(f"{args.results} is not an output folder of storyseg segment")
    with folder.held() as manifest:
        counts = update_topics(folder, manifest)
    print(f"{count(counts.linked, 'story', 'stories')} linked, {count(counts.dropped, 'row')} removed")
    print(f"{args.results}/topics holds {count(counts.stories, 'story', 'stories')} in {count(counts.topics, 'topic')}")
    return 0
