"""Where the job runs. Each runner is a small subclass of `Runner`."""

import argparse

from pipeline.runners.base import Runner
from storyseg.errors import UsageError

__all__ = ["Runner", "choose"]


def choose(args: argparse.Namespace) -> Runner:
    name = args.runner.rpartition(".")[2].lower().removesuffix("runner")
    if name != "dataflow" and "dry_run" in args.beam_options:
        raise UsageError("--dry_run is an option of Dataflow: did you mean --dry-run?")
    if name != "dataflow" and "labels" in args.beam_options:
        raise UsageError("--label is an option of Dataflow: did you mean --labels?")
    if name in ("local", "direct", "fnapi", "switchingdirect", "bundlebaseddirect"):
        from pipeline.runners.local import LocalRunner  # Beam's own would download Prism and listen on all interfaces

        return LocalRunner(args)
    if name == "dask":
        from pipeline.runners.dask import DaskRunner

        return DaskRunner(args)
    if name == "dataflow":
        from pipeline.runners.dataflow import DataflowRunner

        return DataflowRunner(args)
    from apache_beam.runners.runner import create_runner

    try:
        create_runner(args.runner)
    except ValueError, ImportError:
        raise UsageError(f"unknown runner {args.runner!r}: use local, dask, dataflow or a Beam runner") from None
    return Runner(args)
