"""Where the job runs. Each runner is a small subclass of `Runner`."""

import argparse

from pipeline.runners.base import Runner

__all__ = ["Runner", "choose"]


def choose(args: argparse.Namespace) -> Runner:
    name = args.runner.rpartition(".")[2].lower().removesuffix("runner")
    if name in ("local", "direct", "fnapi", "switchingdirect", "bundlebaseddirect"):
        from pipeline.runners.local import LocalRunner  # Beam's own would download Prism and listen on all interfaces

        return LocalRunner(args)
    if name == "dask":
        from pipeline.runners.dask import DaskRunner

        return DaskRunner(args)
    if name == "dataflow":
        from pipeline.runners.dataflow import DataflowRunner

        return DataflowRunner(args)
    return Runner(args)
