"""`storyseg fit`."""

import argparse
import os
import uuid

from pipeline.cli import arguments
from pipeline.inputs import list_inputs, load_labels, storage_of, warn_of_unused_labels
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
    import pickle

    from pipeline import runners
    from pipeline.folder import saved_model as models
    from pipeline.folder import summary
    from pipeline.job import Job
    from pipeline.stages import fit, read
    from storyseg.fitting.fit import describe
    from storyseg.fitting.model import check_replaceable
    from storyseg.settings import Settings

    storage, runner, output = storage_of(args), runners.choose(args), canonical(args.output)
    runner.check_paths([*args.inputs, args.output])
    settings = Settings(**models.stated_settings(args, storage))
    # Beside the model, which every worker can reach, and under a name that no run takes for input.
    work = f"{output.rpartition('/')[0]}/_storyseg-fit-{uuid.uuid4().hex}"
    options = arguments.read_options(args)
    if runner.only_builds:
        return runner.build(Job(storage=storage, scratch=work, workers=runner.workers, read_options=options))

    listing = list_inputs(args.inputs, storage, exclude=[args.output, args.user_dictionary, *(args.labels or ())])
    if os.path.isdir(output):
        raise UsageError(f"--output must name a file, and {output} is a folder")
    if storage.exists(output):
        with storage.open(output) as stream:
            check_replaceable(stream, output)
    labels = load_labels(args, listing)
    try:
        with runner.scratch(work) as scratch:
            job = Job(storage=storage, scratch=scratch, workers=runner.workers, read_options=options)
            job.prepare(listing.files, [file.source for file in listing.files], settings)
            job.save("labels", pickle.dumps(labels))
            runner.run(job, sum(map(read.weigh, listing.files)))
            harvest = read.gather(job)
            rejections = harvest.faults + fit.rejections(job)
            summary.show_rejections(rejections)
            versions = {(copy.program_id, copy.digest) for copy in harvest.copies}
            if superseded := len(versions) - len({program_id for program_id, _ in versions}):
                say(f"{count(superseded, 'copy', 'copies')} superseded by a later one with the same id")
            warn_of_unused_labels(labels, harvest.labels_used)
            if not storage.exists(f"{scratch}/model"):
                raise StorysegError("no program in the input is usable, so there is nothing to fit")
            model = models.read_model(storage, f"{scratch}/model")
    finally:
        storage.remove_folder(work)
    storage.write(output, model.to_bytes(), durable=True)
    print(describe(model))
    passed_over = f", {count(listing.passed_over, 'other file')} passed over" if listing.passed_over else ""
    say(f"wrote {args.output}: {count(model.programs, 'program')}, {len(rejections):,} rejected{passed_over}")
    return 3 if rejections else 0
