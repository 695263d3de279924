"""`storyseg segment`."""

import argparse
import os
import time

from pipeline.cli import arguments
from pipeline.inputs import Listing, list_inputs, storage_of
from pipeline.progress import say
from storyseg.errors import UsageError
from storyseg.storage import canonical


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_inputs(parser)
    add = parser.add_argument
    add("--output", required=True, metavar="DIR", help="the folder of tables; a rerun does only what is new")
    add("--model", metavar="FILE", help="a model from `storyseg fit` (default: fit one on the input, and keep it)")
    add("--refit", action="store_true", help="fit the folder's model again, and segment all of the input anew")
    add("--prune", action="store_true", help="remove the results of programs that are not in this input")
    add("--dry-run", action="store_true", help="say what would be done, and write nothing")
    arguments.add_settings(parser)
    arguments.add_reading(parser, labels=False)
    arguments.add_runner(parser)


def run(args: argparse.Namespace) -> int:
    started = time.time()
    if args.model and args.refit:
        raise UsageError("a --model is never refitted: leave out --model or --refit")
    if not args.output or os.path.isfile(args.output):
        raise UsageError(f"--output {args.output!r} must name a folder")
    from pipeline import runners
    from pipeline.folder import saved_model as models
    from pipeline.folder import summary
    from pipeline.folder.publishing import OutputFolder
    from pipeline.nightly import Night
    from pipeline.runners.dataflow import check_for_orphan

    storage, options, runner = storage_of(args), arguments.read_options(args), runners.choose(args)
    folder = OutputFolder(storage, canonical(args.output))
    runner.check_paths([*args.inputs, args.output])
    stated = models.stated_settings(args, storage)
    if runner.only_builds:
        night = Night(folder, runner, Listing([], 0), options, args.prune)
        return runner.build(night.job("given" if args.model else None, f"{folder.work}/check"))

    listing = list_inputs(args.inputs, storage, exclude=[args.output, args.model, args.user_dictionary])
    given = models.given_model(storage, args.model, stated) if args.model else None
    night = Night(folder, runner, listing, options, args.prune, started)
    if args.dry_run:
        if folder.unpublished():
            say("an interrupted run's results would be published first, which may leave less to do")
        saved = folder.manifest()
        print(night.rehearse(saved, given or models.saved_model(folder, saved, stated, args.refit)))
        return 0
    with folder.held(lambda: check_for_orphan(storage, folder.path)) as manifest:
        counts = night.run(manifest, given or models.saved_model(folder, manifest, stated, args.refit))
    print(summary.describe(counts, args.output))
    return 3 if counts["rejected"] else 0
