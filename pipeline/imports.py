"""Sparing the command the optional packages that its libraries import wherever they find them installed."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

# A library that has missed a package goes without it for good, so only the command's own process may hide any.
hiding_allowed = False


@dataclass(eq=False)
class _Refuser:
    modules: tuple[str, ...]

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name in self.modules:
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)


@contextmanager
def hidden(*modules: str) -> Iterator[None]:
    """Makes the modules look uninstalled, unless they are loaded already."""
    refuser = _Refuser(modules if hiding_allowed else ())
    sys.meta_path.insert(0, refuser)
    try:
        yield
    finally:
        sys.meta_path.remove(refuser)
