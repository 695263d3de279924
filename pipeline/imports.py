"""Sparing our own processes the optional packages that their libraries import wherever they find them installed.

Where pandas and the extras are installed, hiding them cuts Beam's import from 1.9 s of CPU to 0.5 s.
"""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from importlib import import_module

from storyseg.startup import Refuser, refusing

BEAMS_CONNECTORS = (
    "google.cloud",
    "google.auth",
    "google.api_core",
    "apitools",
    "boto3",
    "pymongo",
    "bson",
    "apache_beam.io.gcp.bigquery",
)
_THREAD_VARIABLES = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")

# A library that has missed a package goes without it for good, so only a process of our own may hide any.
_own_process = False


def tune_process() -> None:
    """For the command and its local workers, before numpy and pyarrow load."""
    global _own_process
    _own_process = True
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, "1"))  # the workers are the parallelism
    os.environ.setdefault("JE_ARROW_MALLOC_CONF", "background_thread:false")  # a process with threads cannot fork
    gc.set_threshold(100_000, 20, 20)  # imports and parsing make many objects and few cycles


def hide(*modules: str) -> None:
    """Makes the modules look uninstalled, unless they are loaded already."""
    sys.meta_path.insert(0, _refuser(modules))


def hidden(*modules: str) -> AbstractContextManager[None]:
    return refusing(_refuser(modules))


def _refuser(modules: tuple[str, ...]) -> Refuser:
    return Refuser(modules if _own_process else ())


@contextmanager
def lasting() -> Iterator[None]:
    """For loading what stays to the end, in which the search for cycles would find nothing."""
    if not _own_process:
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@cache
def load_analysis() -> None:
    with lasting(), hidden("cffi"):
        import_module("storyseg.arrays")
