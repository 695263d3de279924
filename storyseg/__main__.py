"""Starts the command. It lives in the library because `storyseg` is the one name that no user's file will have."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path


class _Siblings:
    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in ("pipeline", "transforms"):
            return None
        return PathFinder.find_spec(name, [str(Path(__file__).parents[1])])


def prefer_our_packages() -> None:
    """Has them imported from beside this one, even where a user's `pipeline.py` comes earlier on the path."""
    sys.meta_path.insert(0, _Siblings())


def call_ours(pickled: bytes, *arguments: object) -> None:
    """Calls a function of those packages in a new process, where it can be unpickled only once they are found."""
    import pickle

    prefer_our_packages()
    pickle.loads(pickled)(*arguments)


def main() -> None:
    prefer_our_packages()
    import_module("pipeline.cli.main").console()


if __name__ == "__main__":
    main()
