"""Keeping libraries from importing, as they start, what we never ask of them."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module


@dataclass(eq=False)
class Refuser:
    """On `sys.meta_path` it makes modules look uninstalled, unless they are loaded already."""

    modules: tuple[str, ...]
    thread: int | None = None  # the only one that is refused

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name in self.modules and self.thread in (None, threading.get_ident()):
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)


@contextmanager
def refusing(refuser: Refuser) -> Iterator[None]:
    sys.meta_path.insert(0, refuser)
    try:
        yield
    finally:
        sys.meta_path.remove(refuser)


def start_numba() -> None:
    """Saves 0.15 s if it comes before the first compiled function.

    numba imports all of scipy.linalg to choose the inner loop of its `np.convolve` and `np.correlate`, which work
    with either. What does need BLAS, such as `np.dot`, looks for it again.
    """
    with refusing(Refuser(("scipy.linalg",), threading.get_ident())):
        import_module("numba.np.arraymath")
