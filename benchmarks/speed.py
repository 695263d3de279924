"""The whole `storyseg` command on one core, from shards to Parquet, beside the peers in the same run.

storyseg's times include start-up, reading and writing. The peers' leave all three out, which favours them.
Workers, archive size and single files are in scale.py.
"""

import argparse
import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import archives
import corpora
import msgspec
import peers

from storyseg.program import Program

SEARCH = (1, 1.3)  # no window, and a penalty near the best, which decides how much of its search ruptures skips
SHARD_PROGRAMS = 320
POSSEG_PROGRAMS = 250  # evenly spread, since the whole archive would take minutes

Ratios = list[tuple[str, float, str]]


class Bench:
    """One corpus. Each `time_` method prints a row, and returns the CPU seconds for a program."""

    def __init__(self, folder: Path, corpus: str, limit: int | None) -> None:
        self.folder, self.corpus = folder / corpus, corpus
        self.folder.mkdir()
        self.programs = corpora.load(f"{corpus}/*.gz", limit)
        self.words = sum(len(each.text.split()) for program in self.programs for each in program.utterances)
        self.shards = self._write("shards", self.programs)
        self.few = self._write("few", corpora.spread(self.programs, 20))

    def _write(self, name: str, programs: list[Program]) -> Path:
        records = (msgspec.to_builtins(msgspec.structs.replace(each, source="", line=None)) for each in programs)
        return archives.write_shards(self.folder / name, records, [SHARD_PROGRAMS] * len(programs))

    def _report(self, name: str, count: int, seconds: float, cpu_seconds: float) -> float:
        figures = (f"{figure:.2f}" for figure in (seconds, cpu_seconds, 1000 * cpu_seconds / count))
        corpora.print_row(f"`{self.corpus}`", name, count, *figures)
        return cpu_seconds / count

    def _time_command(self, name: str, verb: str, output: Path, *options: object) -> float:
        for shards in (self.few, self.shards):  # the first run compiles what has not run since installing
            shutil.rmtree(self.folder / "out", ignore_errors=True)
            cost = archives.storyseg(verb, shards, "--output", output, "--workers", 1, *options)
        return self._report(name, len(self.programs), cost.seconds, cost.cpu_seconds)

    def time_with_model(self, method: str) -> float:
        model = self.folder / f"{method}.json"
        self._time_command(f"`fit`, {method}", "fit", model, "--method", method)
        return self._time_command(
            f"`segment`, {method}, with a model", "segment", self.folder / "out", "--model", model
        )

    def time_without_model(self, method: str) -> float:
        return self._time_command(f"`segment`, {method}, no model", "segment", self.folder / "out", "--method", method)

    def _time_function(self, name: str, function: Callable[[Program], object], limit: int | None = None) -> float:
        programs = corpora.spread(self.programs, limit)
        function(programs[0])  # imports, and loads dictionaries
        began, cpu = time.perf_counter(), time.process_time()
        for program in programs:
            function(program)
        return self._report(name, len(programs), time.perf_counter() - began, time.process_time() - cpu)

    def time_tokenizer(self, name: str, tokenizer: Callable[[str], object], limit: int | None = None) -> float:
        return self._time_function(name, lambda each: tokenizer("".join(u.text for u in each.utterances)), limit)

    def time_peer(self, name: str) -> float:
        return self._time_function(name, lambda each: peers.run(peers.PEERS[name], each, [SEARCH]))


def chinese(bench: Bench, method: str) -> Ratios:
    import jieba.posseg
    import rjieba

    peers.word_cutter("jieba")  # quietens it
    ours = {name: bench.time_with_model(name) for name in dict.fromkeys(("chains", method))}
    unfitted = bench.time_without_model(method)
    posseg = bench.time_tokenizer("`jieba.posseg`, tagging only", jieba.posseg.lcut, POSSEG_PROGRAMS)
    bench.time_tokenizer("`rjieba.tag`", rjieba.tag)
    bench.time_tokenizer("`rjieba.cut`", rjieba.cut)
    targets = {"jieba-ruptures": "about 6", "rjieba-ruptures": "at least 2", "rjieba-ruptures-trimmed": ""}
    return [
        ("rate of chains over `jieba.posseg`", posseg / ours["chains"], "at least 10"),
        *(
            (f"rate of {method} over {peer}", bench.time_peer(peer) / ours[method], aim)
            for peer, aim in targets.items()
        ),
        ("cost without a model over that with one", unfitted / ours[method], "at most 3"),
    ]


def english(bench: Bench, method: str) -> Ratios:
    ours = bench.time_with_model(method)
    targets = {"tfidf-ruptures": "at least 2", "tfidf-ruptures-trimmed": ""}
    return [
        *(
            (f"English: rate of {method} over {peer}", bench.time_peer(peer) / ours, aim)
            for peer, aim in targets.items()
        ),
        (f"English: microseconds a word for {method}", 1e6 * ours * len(bench.programs) / bench.words, ""),
    ]


def main() -> None:
    comparisons = {"xwlb": chinese, "bbc": english}
    parser = argparse.ArgumentParser(description=__doc__)
    corpora.add_corpus_arguments(parser, list(comparisons))
    parser.add_argument("--method", default="fused", help="the method to compare (default: %(default)s)")
    args = parser.parse_args()
    corpora.print_machine()
    corpora.print_heading("Costs", "corpus", "run", "programs", "seconds", "CPU seconds", "CPU ms a program")
    ratios: Ratios = []
    with tempfile.TemporaryDirectory() as folder:
        for corpus in args.corpora:
            ratios += comparisons[corpus](Bench(Path(folder), corpus, args.limit), args.method)
    corpora.print_heading("Ratios of CPU time", "figure", "measured", "target")
    for name, value, target in ratios:
        corpora.print_row(name, f"{value:.2f}", target)


if __name__ == "__main__":
    main()
