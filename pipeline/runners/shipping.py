"""Getting this code to a cluster's workers, and checking that an image has the same."""

import importlib.metadata
import os
import re
import shutil
import sys
from collections.abc import Collection
from pathlib import Path

import msgspec

import storyseg
from storyseg.errors import StorysegError, UsageError

_PACKAGES = ("pipeline", "storyseg", "transforms")
_PYPROJECT = """\
[build-system]
requires = ["setuptools>=64"]
build-backend = "setuptools.build_meta"

[project]
name = "storyseg"
version = "{version}"
dependencies = {dependencies}

[tool.setuptools.packages.find]
include = ["pipeline*", "storyseg*", "transforms*"]

[tool.setuptools.package-data]
"*" = ["**/*"]
"""


def source_archive(folder: str, extras: Collection[str]) -> str:
    """A source distribution of the running code, wherever it is installed, pinned to this machine's libraries."""
    name = f"storyseg-{storyseg.__version__}"
    for package in _PACKAGES:
        source = Path(storyseg.__file__).parent.with_name(package)
        shutil.copytree(source, f"{folder}/{name}/{package}", ignore=shutil.ignore_patterns("__pycache__"))
    dependencies = msgspec.json.encode(_pins(extras)).decode()
    Path(folder, name, "pyproject.toml").write_text(
        _PYPROJECT.format(version=storyseg.__version__, dependencies=dependencies)
    )
    return shutil.make_archive(os.path.join(folder, name), "gztar", folder, name)


def _pins(extras: Collection[str]) -> list[str]:
    from packaging.requirements import Requirement
    from packaging.specifiers import SpecifierSet

    pins = []
    for required in map(Requirement, importlib.metadata.requires("storyseg") or ()):
        if required.marker is None or any(required.marker.evaluate({"extra": extra}) for extra in ("", *extras)):
            try:
                required.specifier = SpecifierSet(f"=={importlib.metadata.version(required.name)}")
            except importlib.metadata.PackageNotFoundError:
                raise UsageError(f"the workers need {required.name}, and so it must be installed here too") from None
            required.marker = None
            pins.append(str(required))
    return pins


def versions() -> dict[str, str]:
    """What must be the same for the launcher and its workers."""
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    return {"Python": python, "Beam": importlib.metadata.version("apache-beam"), "storyseg": storyseg.__version__}


def check_image_name(image: str) -> None:
    """Refuses an image that is named, as Beam's own are, for another Python or Beam than the launcher's."""
    if named := re.search(r"beam_python(\d+\.\d+)_sdk(?::(\d+\.\d+\.\d+)$)?", image):
        ours = versions()
        if problem := _difference(ours, ours | {"Python": named[1], "Beam": named[2] or ours["Beam"]}):
            raise UsageError(problem)


def check_worker(_: object, launchers: dict[str, str]) -> None:
    if problem := _difference(launchers, versions()):
        raise StorysegError(problem)


def _difference(launchers: dict[str, str], workers: dict[str, str]) -> str | None:
    for name, version in launchers.items():
        if workers[name] != version:
            return f"the workers' image has {name} {workers[name]}, and the launcher {version}: build it again"
    return None
