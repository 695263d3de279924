import shutil
import subprocess
import sys

from tests.support import ROOT

SCALING = """
from storyseg.arrays import compiled
from storyseg.middle import FACTOR

@compiled
def scaled(value):
    return value * FACTOR
"""
CALL = "from storyseg.scaling import scaled; print(scaled(2), len(scaled.stats.cache_hits))"


def test_machine_code_is_kept_until_a_constant_in_another_module_changes(tmp_path):
    """As after an upgrade that leaves the function's own file as it was."""
    (package := tmp_path / "storyseg").mkdir()
    for name in ("arrays.py", "startup.py"):
        shutil.copy(ROOT / "storyseg" / name, package)
    (package / "__init__.py").touch()
    (package / "scaling.py").write_text(SCALING)
    (package / "middle.py").write_text("from storyseg import factors, middle\nFACTOR = factors.FACTOR")

    def call_with(factor):
        (package / "factors.py").write_text(f"FACTOR = {factor}")
        return subprocess.check_output([sys.executable, "-B", "-c", CALL], cwd=tmp_path, text=True).split()

    assert [call_with(3), call_with(3), call_with(5)] == [["6", "0"], ["6", "1"], ["10", "0"]]
