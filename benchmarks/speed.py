"""storyseg beside the fastest script and the floor: whole commands on one core, from shards to Parquet, in turns.

Workers, archive size and single files are in scale.py.
"""

import argparse
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

import archives
import corpora
import msgspec

SHARD_PROGRAMS = 320
FASTEST_SCRIPT = {"xwlb": "rjieba-ruptures-trimmed", "bbc": "tfidf-ruptures-trimmed"}


def commands(corpus: str, shards: Path, model: Path, out: Path, others: list[str]) -> dict[str, list[object]]:
    script = [sys.executable, Path(__file__).with_name("script.py")]
    found: dict[str, list[object]] = {
        "the script": [*script, FASTEST_SCRIPT[corpus], shards, out],
        "the floor: read, tokenise, write": [*script, "floor", shards, out],
    }
    for number, command in enumerate([archives.COMMAND, *others]):
        suffix, own = f", by {command}" * bool(number), model.with_stem(str(number))
        call = [command, "segment", shards, "--workers", 1, "--output", out]
        found[f"`fit`{suffix}"] = [command, "fit", shards, "--workers", 1, "--output", own]
        found[f"`segment` with a model{suffix}"] = [*call, "--model", own]
        found[f"`segment` without one{suffix}"] = call
    return found


def compare(folder: Path, corpus: str, limit: int | None, rounds: int, others: list[str]) -> None:
    programs = corpora.load(f"{corpus}/*.gz", limit)
    records = [msgspec.to_builtins(msgspec.structs.replace(each, source="", line=None)) for each in programs]
    few = archives.write_shards(folder / f"{corpus}-few", records[:12], [12])
    shards = archives.write_shards(folder / corpus, records, [SHARD_PROGRAMS] * len(records))
    costs: dict[str, list[float]] = {}
    for source in [few] + [shards] * rounds:  # the first round compiles whatever has not run since installing
        for name, command in commands(corpus, source, folder / "model.json", folder / "out", others).items():
            shutil.rmtree(folder / "out", ignore_errors=True)
            costs.setdefault(name, []).append(1000 * archives.run(*command).cpu_seconds / len(programs))
    medians = {name: statistics.median(each[1:]) for name, each in costs.items()}
    for name, cost in medians.items():
        corpora.print_row(f"`{corpus}`", len(programs), name, f"{cost:.2f}", f"{medians['the script'] / cost:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    corpora.add_corpus_arguments(parser, list(FASTEST_SCRIPT))
    parser.add_argument("--rounds", type=int, default=3, help="of which the median is given (default: %(default)s)")
    parser.add_argument("--beside", action="append", default=[], metavar="COMMAND", help="another build of storyseg")
    args = parser.parse_args()
    corpora.print_machine()
    corpora.print_heading("Whole commands", "corpus", "programs", "run", "CPU ms a program", "rate over the script's")
    with tempfile.TemporaryDirectory() as folder:
        for corpus in args.corpora:
            compare(Path(folder), corpus, args.limit, args.rounds, args.beside)


if __name__ == "__main__":
    main()
