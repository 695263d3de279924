"""`storyseg segment`."""

import argparse
import os
import time

from pipeline.cli import arguments
from pipeline.inputs import list_inputs, load_labels, stated_options
from pipeline.progress import say
from storyseg.errors import UsageError
from storyseg.storage import canonical


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_inputs(parser)
    add = parser.add_argument
    add("--output", required=True, metavar="DIR", help="the folder of tables; a rerun does only what is new")
    add("--model", metavar="FILE", help="a model from `storyseg fit` (default: fit each show, and keep the model)")
    add("--refit", action="store_true", help="fit the input's shows again, with their corrections, and cut it anew")
    add("--prune", action="store_true", help="remove the results of programs that are not in this input")
    add("--allow-loss", action="store_true", help="accept a much shorter transcript, or a --prune of over half")
    add("--dry-run", action="store_true", help="say what would be done, and write nothing")
    add(
        "--labels",
        action="extend",
        nargs="+",
        metavar="FILE",
        help="corrections: the programs in it get just these stories",
    )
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
    from pipeline.folder import saved_model, summary
    from pipeline.folder.publishing import OutputFolder
    from pipeline.launch import job_of
    from pipeline.runners.dataflow import check_for_orphan
    from pipeline.runners.local import LocalRunner
    from pipeline.update import Update
    from storyseg.results import Results
    from storyseg.settings import Settings

    storage, reading, runner = arguments.storage_of(args), stated_options(args), runners.choose(args)
    folder = OutputFolder(storage, canonical(args.output))
    runner.check_paths([*args.inputs, args.output])
    settings = saved_model.stated_settings(args, storage)
    if runner.only_builds:
        return runner.build(job_of(storage, runner, f"{folder.work}/check", folder.path, fits=not args.model))

    listing = list_inputs(
        args.inputs, storage, exclude=[args.output, args.model, args.user_dictionary, *(args.labels or ())]
    )
    update = Update(
        runner=LocalRunner(args) if args.dry_run else runner,
        listing=listing,
        settings=settings,
        reading=reading,
        model=saved_model.given_model(storage, args.model, settings) if args.model else None,
        labels=load_labels(args, listing),
        refit=args.refit,
        prune=args.prune,
        allow_loss=args.allow_loss,
        started=started,
    )
    if args.dry_run:
        if folder.unpublished():
            say("an interrupted run's results would be published first, which may leave less to do")
        print(update.rehearse(folder))
        return 0
    with folder.held(lambda: check_for_orphan(storage, folder.path)):
        counts = update.run(folder)
    if counts["fitted"] and counts["settings"]["distribution"] != Settings().distribution:
        saved_model.warn_of_distribution(Results(folder.path, storage).model())
    summary.warn_of_quality(counts)
    print(summary.describe(counts, args.output))
    return 3 if counts["rejected"] else 0
