"""What a large folder's nights cost, in time, memory and state; and what a killed run costs the next one.

python benchmarks/nightly.py [--programs N...] [--resumed N]
"""

import argparse
import itertools
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from archives import COMMAND, fitted_model, one_line_programs, programs, storyseg, summary, write_shards

SHARD_PROGRAMS = 1000
KILLED_AT = 0.9


def nights(folder: Path, model: Path, count: int) -> None:
    """Programs of one line, so that the catalog is as large a share of the work as it can be."""
    archive = write_shards(folder / f"archive-{count}", one_line_programs(count), itertools.repeat(SHARD_PROGRAMS))
    output = folder / f"out-{count}"
    for name, new in (("the first night", count), ("1% more", count // 100), ("nothing new", 0)):
        if new < count:
            write_shards(archive, one_line_programs(new, skip=count), itertools.repeat(SHARD_PROGRAMS), "tonight")
        began = time.time()
        cost = storyseg("segment", archive, "--model", model, "--output", output)
        assert summary(output)["programs"] == new
        sizes = [path.stat() for path in output.glob("_storyseg/catalog/*/*")]
        written, held = (sum(each.st_size for each in sizes if each.st_mtime >= since) / 1e6 for since in (began, 0))
        print(f"{count:,} programs, {name}: {cost}; wrote {written:.1f} MB of a catalog of {held:.1f} MB")
    shutil.rmtree(output)


def resumed(folder: Path, model: Path, count: int) -> None:
    archive = write_shards(folder / "archive", programs(count), itertools.repeat(320))
    call = ("segment", archive, "--model", model, "--output")
    whole = storyseg(*call, folder / "whole")
    with subprocess.Popen([COMMAND, *call, folder / "killed"], stderr=subprocess.DEVNULL) as process:
        time.sleep(KILLED_AT * whole.seconds)
        ended = process.poll() is not None
        process.kill()
    rest = storyseg(*call, folder / "killed")
    print(f"{count:,} programs: {whole}\n  after a kill at {KILLED_AT:.0%} of that time: {rest}")
    if ended:
        print("  but the run had ended before the kill, so this says nothing: measure again")
    else:
        print(f"  which is {rest.cpu_seconds / whole.cpu_seconds:.0%} of its CPU time (at most 25%)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--programs", type=int, nargs="*", default=[100_000, 1_000_000], help="in each large folder")
    parser.add_argument("--resumed", type=int, default=3000, help="half-hour programs in the run that is killed")
    parser.add_argument("--method", default="fused")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary).resolve()
        model = fitted_model(folder, args.method, min(args.resumed, 100))
        resumed(folder, model, args.resumed)
        for count in args.programs:
            nights(folder, model, count)


if __name__ == "__main__":
    main()
