"""Array types, and the decorator for loops that numpy cannot express."""

import hashlib
import logging
import re
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
import numpy as np
from numba.core import event
from numba.extending import register_jitable
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from storyseg.startup import start_numba

start_numba()

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]

HASH_FACTOR = 0x1E3779B97F4A7C15
_FAST_MATH = {"reassoc", "contract", "nsz"}
_OWN_IMPORT = re.compile(r"^from (storyseg[\w.]*) import ([\w, ]*)", re.MULTILINE)
_thread_pools = cache(ThreadpoolController)  # looking for the libraries takes 4 ms


def compiled[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile with numba on first use, and keep the machine code on disk where there is a folder for it."""
    return _compiled(function, _FAST_MATH)


def subroutine[Function: Callable[..., Any]](function: Function) -> Function:
    """For what compiled functions call. It compiles sooner, and a call from Python runs it uncompiled."""
    return cast(Function, register_jitable(error_model="numpy", fastmath=_FAST_MATH)(function))


def compiled_exactly[Function: Callable[..., Any]](function: Function) -> Function:
    """The same, where sums must be rounded in the order in which they are written."""
    return _compiled(function, False)


def _compiled[Function: Callable[..., Any]](function: Function, fastmath: set[str] | bool) -> Function:
    options: dict[str, Any] = {"error_model": "numpy", "fastmath": fastmath}
    # Machine code holds other modules' constants and subroutines, but numba looks for changes only in the function's
    # own file. It files the code under this name.
    function.__qualname__ += f"_{_digest_with_imports(function.__module__)}"
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # a read-only install, run by a user with no home
        return cast(Function, numba.njit(**options)(function))


@cache
def _digest_with_imports(module: str) -> str:
    """Of a loaded module's source, and that of all that it imports from this package."""
    modules = [module]
    for each in modules:
        modules += [name for name in _source_and_imports(each)[1] if name not in modules]
    return hashlib.sha256(b"".join(_source_and_imports(each)[0] for each in modules)).hexdigest()[:8]


@cache
def _source_and_imports(module: str) -> tuple[bytes, list[str]]:
    source = Path(str(sys.modules[module].__file__)).read_bytes()
    names = [
        name
        for package, members in _OWN_IMPORT.findall(source.decode())
        for name in (package, *(f"{package}.{member}" for member in members.split(", ")))
    ]
    return hashlib.sha256(source).digest(), [name for name in names if name in sys.modules]


def cache_folder() -> str | None:
    """Where numba keeps this user's machine code for this install, if anywhere."""
    return _look_up.stats.cache_path if hasattr(_look_up, "stats") else None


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


@subroutine
def hash_slots(keys: int) -> Ints:
    """Zeros for a hash table that so many keys leave at least half empty. Their number is a power of two."""
    size = 16
    while size < 2 * keys:
        size *= 2
    return np.zeros(size, np.int32)


@subroutine
def copies(values: Ints) -> Ints:
    """How often each value comes."""
    firsts, counts = hash_slots(len(values)), np.zeros(len(values), np.int64)  # the places in `firsts` count from 1
    owners = np.empty(len(values), np.int64)
    for at in range(len(values)):
        slot = values[at] * HASH_FACTOR >> 32 & len(firsts) - 1
        while firsts[slot] and values[firsts[slot] - 1] != values[at]:
            slot = slot + 1 & len(firsts) - 1
        firsts[slot] = firsts[slot] or at + 1
        owners[at] = firsts[slot] - 1
        counts[owners[at]] += 1
    for at in range(len(values)):
        counts[at] = counts[owners[at]]
    return counts
