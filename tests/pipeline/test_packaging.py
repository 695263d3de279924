import importlib.metadata
import re
import shutil
import subprocess
import sys

import pytest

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


def test_the_image_has_the_launchers_python_and_beam():
    stated = dict(re.findall(r"^ARG (\w+)=(.+)", (ROOT / "Dockerfile").read_text(), re.MULTILINE))
    assert stated["PYTHON_VERSION"] == (ROOT / ".python-version").read_text().strip()
    assert stated["BEAM_VERSION"].split(".")[:2] == importlib.metadata.version("apache-beam").split(".")[:2]


@pytest.mark.parametrize(("uv", "words"), [("[ $1 = --version ]", "Python 3.14 is needed"), ("false", "needs uv")])
def test_a_set_up_that_cannot_work_says_what_is_missing(tmp_path, uv, words):
    for name in ("pyproject.toml", ".python-version", "tools/setup_env.sh"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / name)
    (programs := tmp_path / "bin").mkdir()
    for name in ("cat", "cksum", "dirname", "grep", "tr"):
        (programs / name).symlink_to(shutil.which(name))
    for name, script in {"uv": uv, "python3": "exit 127"}.items():
        (programs / name).write_text(f"#!/bin/sh\n{script}")
        (programs / name).chmod(0o755)
    call = ["/bin/sh", tmp_path / "tools/setup_env.sh"]
    done = subprocess.run(call, env={"PATH": str(programs)}, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n"), words in done.stderr) == (1, 1, True), done.stderr


def test_compile_runs_its_trials_and_leaves_nothing(command, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    assert command("compile") == (0, "", "compiled storyseg's routines for this machine\n")
    assert list(tmp_path.iterdir()) == []
