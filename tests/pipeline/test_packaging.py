import shutil
import subprocess
import sys

import storyseg
from tests.support import PACKAGES, ROOT, build_whole_wheel


def test_the_wheel_is_whole_and_has_the_command(tmp_path):
    for package in PACKAGES:
        shutil.copytree(ROOT / package, tmp_path / package, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "setup.py", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, tmp_path)
    entry_points = build_whole_wheel(tmp_path).read(f"storyseg-{storyseg.__version__}.dist-info/entry_points.txt")
    assert b"storyseg = storyseg.__main__:main" in entry_points


def test_imports_run_one_way():
    for package, later in (("storyseg", ("apache_beam", "transforms", "pipeline")), ("transforms", ("pipeline",))):
        script = (
            f"import importlib, pkgutil, sys, {package}\n"
            f"for module in pkgutil.walk_packages({package}.__path__, '{package}.'):\n"
            "    importlib.import_module(module.name)\n"
            f"print([name for name in {later} if name in sys.modules])"
        )
        assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
