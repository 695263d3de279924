"""Array types, and the decorator for loops that numpy cannot express."""

import logging
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, cast

import numba
import numpy as np
from numba.core import event
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]

_thread_pools = cache(ThreadpoolController)  # looking for the libraries takes 4 ms


def compiled[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile with numba on first use, and keep the machine code on disk where there is a folder for it."""
    options: dict[str, Any] = {"error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # a read-only install, run by a user with no home
        return cast(Function, numba.njit(**options)(function))


class _CompileNotice(event.Listener):
    """Says once why the caller waits. Loading kept machine code raises no event."""

    given = False

    def on_start(self, compiling: event.Event) -> None:
        function = compiling.data["dispatcher"]
        if self.given or not function.py_func.__module__.startswith(f"{__package__}."):
            return
        self.given = True
        logging.getLogger(__package__).warning(
            "compiling some routines for this machine, which takes a few seconds; later runs reuse them"
            if function.stats.cache_path
            else "compiling some routines, as every run must until NUMBA_CACHE_DIR names a writable folder"
        )

    def on_end(self, compiling: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())


def one_thread() -> AbstractContextManager[Any]:
    """On matrices this small more threads only spin, and a sum split over them would depend on how many there are."""
    return _thread_pools().limit(limits=1, user_api="blas")


def look_up(table: NDArray[Any], codes: Ints) -> NDArray[Any]:
    """The entry for each unsigned code, or else the last. `take` is slower, since it first widens the codes."""
    found = np.empty(len(codes), table.dtype)
    _look_up(table, codes, found)
    return found


@compiled
def _look_up(table: Ints, codes: Ints, found: Ints) -> None:
    last = np.uint32(len(table) - 1)
    for at in range(len(codes)):
        found[at] = table[min(codes[at], last)]


def owners(bounds: Ints) -> Ints:
    """For groups that start at `bounds`, whose last entry is the total, the group of each member."""
    return np.arange(len(bounds) - 1).repeat(bounds[1:] - bounds[:-1])


def running_total(values: Floats | Ints | Flags) -> NDArray[Any]:
    """Cumulative sums with a leading zero, so that a range's sum is a difference."""
    totals = np.zeros(len(values) + 1, np.float64 if values.dtype.kind == "f" else np.int64)
    values.cumsum(dtype=totals.dtype, out=totals[1:])
    return totals


def copies(values: Ints) -> Ints:
    """How often each value comes."""
    ordered = np.sort(values)
    return ordered.searchsorted(values, "right") - ordered.searchsorted(values)
