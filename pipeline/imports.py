"""Sparing our own processes the optional packages that their libraries import wherever they find them installed.

Where pandas and the extras are installed, hiding them cuts Beam's import from 1.9 s of CPU to 0.5 s.
"""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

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


@dataclass(eq=False)
class _Refuser:
    modules: tuple[str, ...]

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name in self.modules:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)


def tune_process() -> None:
    """For the command and its local workers, before numpy and pyarrow load."""
    global _own_process
    _own_process = True
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, "1"))  # the workers are the parallelism
    os.environ.setdefault("JE_ARROW_MALLOC_CONF", "background_thread:false")  # a process with threads cannot fork
    gc.set_threshold(100_000, 20, 20)  # imports and parsing make many objects and few cycles


def hide(*modules: str) -> _Refuser:
    """Makes the modules look uninstalled, unless they are loaded already."""
    sys.meta_path.insert(0, refuser := _Refuser(modules if _own_process else ()))
    return refuser


@contextmanager
def hidden(*modules: str) -> Iterator[None]:
    refuser = hide(*modules)
    try:
        yield
    finally:
        sys.meta_path.remove(refuser)
