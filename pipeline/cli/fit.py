"""`storyseg fit`."""

import argparse
import os

from pipeline.cli import arguments
from pipeline.inputs import check_labels_used, list_inputs, load_labels, stated_options
from pipeline.progress import count, say
from storyseg.errors import StorysegError, UsageError
from storyseg.storage import canonical


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_inputs(parser)
    parser.add_argument("--output", required=True, metavar="FILE", help="the model file to write, such as model.json")
    arguments.add_settings(parser)
    arguments.add_reading(parser)
    arguments.add_runner(parser)


def run(args: argparse.Namespace) -> int:
    from pipeline import runners
    from pipeline.folder import saved_model, summary
    from pipeline.folder.state import State
    from pipeline.job import Request
    from pipeline.launch import Input, Launcher, job_of
    from pipeline.stages import analyse, assign, fit, read, reconcile
    from storyseg.fitting.fit import describe
    from storyseg.fitting.model import check_replaceable
    from storyseg.settings import Settings

    storage, runner, output = arguments.storage_of(args), runners.choose(args), canonical(args.output)
    runner.check_paths([*args.inputs, args.output])
    request = Request(settings=Settings(**saved_model.stated_settings(args, storage)), reading=stated_options(args))
    # Beside the model, which every worker can reach, and under a name that no run takes for input.
    work = f"{output.rpartition('/')[0]}/_storyseg-fit-{os.urandom(16).hex()}"
    if runner.only_builds:
        return runner.build(job_of(storage, runner, work, None, fits=True))

    listing = list_inputs(args.inputs, storage, exclude=[args.output, args.user_dictionary, *(args.labels or ())])
    if os.path.isdir(output):
        raise UsageError(f"--output must name a file, and {output} is a folder")
    if storage.exists(output):
        with storage.open(output) as stream:
            check_replaceable(stream, output)
    labels = load_labels(args, listing)
    try:
        job = Launcher(storage, runner, work, None, State(), Input.of(listing), labels=labels).run(
            request, lambda _: listing.files
        )
        reads = list(job.outcomes("read", read.Read))
        rejections = [reason.rejection for outcome in reads for reason in outcome.reasons]
        rejections += [failure for outcome in job.outcomes("analyse", analyse.Analysed) for failure in outcome.failures]
        summary.show_rejections(rejections)
        if superseded := sum(outcome.superseded for outcome in job.outcomes("reconcile", reconcile.Reconciled)):
            say(f"{count(superseded, 'copy', 'copies')} superseded by a later one with the same id")
        model = fit.new_model(job, fit.Models(job.load("decision", assign.Decision).shows, None))
        if model is None:
            raise StorysegError("no program in the input is usable, so there is nothing to fit")
        check_labels_used(labels, (name for outcome in reads for name in outcome.labels_used))
        storage.write(output, model.to_bytes(), durable=True)
        print(describe(model))
        saved_model.warn_of_distribution(model)
    finally:
        storage.remove_folder(work)
    passed_over = f", {count(listing.passed_over, 'other file')} passed over" if listing.passed_over else ""
    say(f"wrote {args.output}: {count(model.programs, 'program')}, {len(rejections):,} rejected{passed_over}")
    return 3 if rejections else 0
