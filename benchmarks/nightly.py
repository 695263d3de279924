"""What a night costs: 1% more input, and nothing new over the state of a million programs.

python benchmarks/nightly.py [--programs N] [--remembered N]
"""

import argparse
import itertools
import os
import shutil
import statistics
import tempfile
from pathlib import Path

from archives import fitted_model, programs, storyseg, summary, write_shards
from pipeline.nightly import add_way_of_reading

from pipeline.folder.catalog import Catalog, Copy
from pipeline.inputs import list_inputs
from storyseg.readers import ReadOptions
from storyseg.results import PROGRAM_TABLES, table_file
from storyseg.storage import Storage

PROGRAMS_IN_A_PART = 600
REPEATS = 5


def one_percent(folder: Path, model: Path, count: int) -> None:
    """Start-up is what the same command takes for one program. CPU time is steadier than the clock."""
    archive = write_shards(folder / "archive", programs(count), itertools.repeat(320))
    one = write_shards(folder / "one", programs(1), [1])

    def segment(source: Path, output: str) -> float:
        return storyseg("segment", source, "--model", model, "--output", folder / output, "--workers", 1).cpu_seconds

    full = segment(archive, "full")
    write_shards(archive, programs(count // 100, skip=count), [count], prefix="tonight")
    startups, nights = [], []
    for repeat in range(REPEATS):
        startups.append(segment(one, f"one-{repeat}"))
        shutil.copytree(folder / "full", folder / "night")
        nights.append(segment(archive, "night"))
        assert summary(folder / "night")["programs"] == count // 100
        shutil.rmtree(folder / "night")
    startup, night = statistics.median(startups), statistics.median(nights)
    print(f"{count:,} programs: {full:.2f} s of CPU; 1% more: {night:.2f} s; start-up: {startup:.2f} s")
    print(f"  start-up aside, the night costs {(night - startup) / (full - startup):.1%} of the full run (at most 5%)")


def nothing_new(folder: Path, model: Path, count: int, shard_size: int) -> None:
    """The state is made up and the input files are empty: such a night opens neither them nor the tables."""
    archive, output = folder / f"archive-{shard_size}", folder / f"state-{shard_size}"
    first = write_shards(folder / "first", programs(1), [1])
    storyseg("segment", first, "--model", model, "--output", output)
    for number in range(-(-count // shard_size)):
        if number % 1000 == 0:
            (day := archive / f"{number // 1000:04}").mkdir(parents=True)
        (day / f"transcript-{number:07}.jsonl").touch()
    if (child := os.fork()) == 0:  # so that this process stays small: a child starts with its parent's peak memory
        _remember(archive, output, count, shard_size)
        os._exit(0)
    os.waitpid(child, 0)
    cost = storyseg("segment", archive, "--model", model, "--output", output)
    night = summary(output)
    assert (night["programs"], night["skipped"]) == (0, count)
    print(f"nothing new among {count:,} programs in {night['files']:,} files: {cost}")


def _remember(archive: Path, output: Path, count: int, shard_size: int) -> None:
    files = list_inputs([str(archive)], Storage()).files
    add_way_of_reading(files, ReadOptions(labels=False))
    catalog, model_id = Catalog(), summary(output)["model_id"]
    catalog.replace_sources({file.source: file.stamp for file in files}, [])
    copies = (
        Copy(f"program-{n:07}", files[n // shard_size].source, n % shard_size + 1, os.urandom(16), 25_000)
        for n in range(count)
    )
    rows = {}
    for number, copy in enumerate(copies):
        copy.part, copy.model_id, copy.stories, copy.duration = number // PROGRAMS_IN_A_PART, model_id, 25, 1800.0
        rows[copy.program_id] = [copy]
    catalog.replace_copies(rows)
    catalog.save(Storage(), str(output))
    for table, part in itertools.product(PROGRAM_TABLES, range(1, count // PROGRAMS_IN_A_PART + 1)):
        os.link(output / table_file(table, 0), output / table_file(table, part))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--programs", type=int, default=10_000, help="in the archive that grows by 1%%")
    parser.add_argument("--remembered", type=int, default=1_000_000, help="programs in the state of the idle night")
    parser.add_argument("--method", default="fused")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary).resolve()
        model = fitted_model(folder, args.method, min(args.programs, 600))
        one_percent(folder, model, args.programs)
        for shard_size in (1000, 1):
            nothing_new(folder, model, args.remembered, shard_size)


if __name__ == "__main__":
    main()
