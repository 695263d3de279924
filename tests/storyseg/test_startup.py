import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from threading import get_ident

import pytest

from storyseg.startup import Refuser, refusing

USERS_OWN_NUMBA = """
import sys
import storyseg.arrays
import numba, numpy as np

assert numba.njit(lambda: 1)() == 1 and "scipy.linalg" not in sys.modules
assert numba.njit(lambda a: np.dot(a, a))(np.array([3.0, 4.0])) == 25
"""


def test_numba_starts_without_scipys_linear_algebra_and_finds_it_when_needed():
    subprocess.run([sys.executable, "-c", USERS_OWN_NUMBA], check=True)


def test_a_module_is_refused_only_to_the_named_thread(tmp_path, monkeypatch):
    (tmp_path / "seldom_used.py").write_text("VALUE = 7")
    monkeypatch.syspath_prepend(tmp_path)
    with refusing(Refuser(("seldom_used",), get_ident())), ThreadPoolExecutor(1) as pool:
        with pytest.raises(ModuleNotFoundError):
            import_module("seldom_used")
        assert pool.submit(import_module, "seldom_used").result().VALUE == 7
