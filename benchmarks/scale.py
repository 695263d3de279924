"""How the commands scale with workers, archive size, recording length and the number of files.

python benchmarks/scale.py [CASE...] [--programs N] [--files N]
"""

import argparse
import itertools
import shutil
import statistics
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from archives import Cost, Record, fitted_model, programs, run, storyseg, write_shards

CHARACTERS_A_SECOND = 5


@dataclass
class Bench:
    folder: Path
    model: Path
    method: str
    programs: int
    files: int

    def segment(self, source: Path, *options: object, fit: bool = False) -> Cost:
        model = ("--method", self.method) if fit else ("--model", self.model)
        cost = storyseg("segment", source, "--output", self.folder / "out", *model, *options)
        shutil.rmtree(self.folder / "out")
        return cost

    def archive(self, name: str, count: int, sizes: list[int]) -> Path:
        return write_shards(self.folder / name, programs(count), itertools.chain(sizes, itertools.repeat(sizes[-1])))


def workers(bench: Bench) -> None:
    """The median of several pairs of runs, since a shared machine's speed drifts."""
    count = 2 * bench.programs
    for name, sizes in (("even shards", [320]), ("one shard with 90%", [count * 9 // 10, 10]), ("one shard", [count])):
        archive = bench.archive(name, count, sizes)
        pairs = [[bench.segment(archive, "--workers", number) for number in (1, 2)] for _ in range(3)]
        one, two = sorted(pairs, key=lambda pair: pair[0].seconds / pair[1].seconds)[1]
        print(f"{count:,} programs, {name}: two workers are {one.seconds / two.seconds:.2f} times one (goal: 1.85)")
        print(f"  one: {one}\n  two: {two}")


def archive(bench: Bench) -> None:
    counts = (bench.programs, 10 * bench.programs)
    archives = [bench.archive(f"archive-{count}", count, [320]) for count in counts]
    fit = ("--method", bench.method, "--output", bench.folder / "fitted.json")
    for name, timed in (
        ("segment with a model", bench.segment),
        ("segment without one", lambda source: bench.segment(source, fit=True)),
        ("fit", lambda source: storyseg("fit", source, *fit)),
    ):
        small, large = map(timed, archives)
        print(f"{name}: ten times the archive takes {large.seconds / small.seconds:.1f} times as long (at most 11)")
        print(f"  {counts[0]:,} programs: {small}\n  {counts[1]:,} programs: {large}")


def commands(bench: Bench) -> None:
    """The other commands and the transforms, on a small archive and on a large one."""
    for count in (10, bench.programs):
        source, out = bench.archive(f"commands-{count}", count, [320]), bench.folder / f"commands-{count}-out"
        for name, *arguments in (
            ("segment", source, "--model", bench.model, "--output", out),
            ("topics", out),
            ("evaluate", source, "--results", out),
            ("report", out, "--output", f"{out}-site"),
            ("export", out, "--format", "jsonl", "--output", f"{out}-export"),
        ):
            print(f"{count:,} programs, {name}: {storyseg(name, *arguments)}")
        cost = run(sys.executable, Path(__file__).with_name("own_pipeline.py"), source, bench.model, f"{out}-own")
        print(f"{count:,} programs, the transforms: {cost}")


def dask(bench: Bench) -> None:
    """CPU and memory are the launcher's alone."""
    from distributed import LocalCluster

    archive = bench.archive("dask", bench.programs, [320])
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        options = ("--runner", "dask", "--dask_client_address", cluster.scheduler_address)
        for state in ("new", "warm"):
            print(f"{bench.programs:,} programs on two {state} Dask workers: {bench.segment(archive, *options)}")
    print(f"  on two local workers: {bench.segment(archive, '--workers', 2)}")


def day(bench: Bench) -> None:
    records: list[Record] = []
    seconds = 0.0
    for record in programs(1000):
        records.append(record)
        seconds += sum(len(utterance["text"]) for utterance in record["utterances"]) / CHARACTERS_A_SECOND
        if seconds >= 24 * 3600:
            break
    joined = {"program_id": "day", "utterances": [each for record in records for each in record["utterances"]]}
    for name, source in ((f"{len(records)} programs", records), ("one recording", [joined])):
        cost = bench.segment(write_shards(bench.folder / name, source, [len(source)]), "--workers", 1)
        print(f"24 hours as {name}: {cost}")


def one_file(bench: Bench) -> None:
    path = bench.folder / "one.srt"
    path.write_text(_srt(next(programs(1))["utterances"]))
    for name, fit in (("with", False), ("without", True)):
        seconds = statistics.median(bench.segment(path, fit=fit).seconds for _ in range(5))
        print(f"one SRT file, {name} a model: {seconds:.2f} s from command to result (under 3)")


def small_files(bench: Bench) -> None:
    (folder := bench.folder / "srt").mkdir()
    utterances = (utterance for record in programs(bench.files) for utterance in record["utterances"])
    for number in range(bench.files):
        (folder / f"{number:06}.srt").write_text(_srt(list(itertools.islice(utterances, 20))))
    call = ("segment", folder, "--output", bench.folder / "srt-out", "--model", bench.model)
    print(f"{bench.files:,} SRT files of 20 captions: {storyseg(*call)}")
    print(f"  {len(list((bench.folder / 'srt-out' / 'stories').iterdir()))} files in stories")
    print(f"  again, with nothing new: {storyseg(*call)}")


def _srt(utterances: list[Record]) -> str:
    def clock(ms: int) -> str:
        return f"{ms // 3_600_000:02}:{ms // 60_000 % 60:02}:{ms // 1000 % 60:02},{ms % 1000:03}"

    captions, start = [], 0
    for number, utterance in enumerate(utterances, 1):
        end = start + 1000 * len(utterance["text"]) // CHARACTERS_A_SECOND
        captions.append(f"{number}\n{clock(start)} --> {clock(end)}\n{utterance['text']}\n")
        start = end + 300
    return "\n".join(captions)


CASES = {case.__name__: case for case in (one_file, day, small_files, workers, commands, dask, archive)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"{', '.join(CASES)} (default: all)")
    parser.add_argument("--programs", type=int, default=3000, help="in the archive that is then multiplied")
    parser.add_argument("--files", type=int, default=20_000, help="how many small SRT files")
    parser.add_argument("--method", default="fused")
    args = parser.parse_args()
    if unknown := set(args.cases) - CASES.keys():
        parser.error(f"unknown case {min(unknown)}")
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        model = fitted_model(folder, args.method, min(args.programs, 600))
        for name in args.cases or CASES:
            CASES[name](Bench(folder, model, args.method, args.programs, args.files))


if __name__ == "__main__":
    main()
