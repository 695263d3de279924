"""Accuracy and CPU time of every method and peer on each corpus's dev split, as Markdown.

A method is measured twice: fitted on dev's text alone, as `segment` without a model is, and fitted on labelled train.
A peer gets the setting that scores best on dev's own answers. Times leave out start-up, reading and fitting.
"""

import argparse
import time

import corpora
import peers

from storyseg.evaluation import Scores, evaluate
from storyseg.fitting.model import Model
from storyseg.program import Program
from storyseg.settings import METHODS, Settings

USE_LABELS = ("fused", "chains", "pause")
# Choi's documents share sentences, so whatever learns across them memorises the answers.
ONE_PROGRAM_AT_A_TIME = ("boc-choi", "stokes", *peers.PEERS)
TIMED_PROGRAMS = 30


def report(name: str, fitted: str, scores: Scores, seconds: float) -> None:
    figures = (f"{figure:.3f}" for figure in (scores.f1, scores.exact_f1, scores.pk))
    corpora.print_row(f"`{name}`", fitted, scores.programs, *figures, f"{1000 * seconds:,.1f}")


def measure_method(model: Model, fitted: str, programs: list[Program]) -> None:
    corpora.segment(programs[:1], model)  # loads dictionaries and compiled code
    began = time.process_time()
    found = corpora.segment(programs, model)
    seconds = (time.process_time() - began) / len(programs)
    report(model.settings.method, fitted, evaluate(programs, found).overall, seconds)


def measure_peer(name: str, programs: list[Program]) -> None:
    peer = peers.PEERS[name]
    try:
        runs = [peers.run(peer, program, peer.settings) for program in programs]
    except ImportError as error:
        corpora.print_row(f"`{name}`", f"not run: {error.name} is missing; install the `peers` extra", *[""] * 5)
        return
    ids = [program.program_id for program in programs]
    scores = [evaluate(programs, dict(zip(ids, found, strict=True))).overall for found in zip(*runs, strict=True)]
    best = max(range(len(scores)), key=lambda index: scores[index].f1)
    timed = corpora.spread(programs, 2 if peer.slow else TIMED_PROGRAMS)
    began = time.process_time()
    for program in timed:
        peers.run(peer, program, [peer.settings[best]])
    seconds = (time.process_time() - began) / len(timed)
    report(name, f"tuned on the answers: {peer.settings[best]}", scores[best], seconds)


def measure_corpus(corpus: str, args: argparse.Namespace) -> None:
    train_files, dev_files = corpora.SPLITS[corpus]
    dev = corpora.load(dev_files, args.limit)
    corpora.print_heading(f"`{corpus}`", "method", "fitted", "programs", "F1", "exact F1", "Pk", "ms a program")
    for name in args.methods:
        if train_files is None and name not in ONE_PROGRAM_AT_A_TIME:
            continue
        if peer := peers.PEERS.get(name):
            if dev[0].language in peer.languages:
                measure_peer(name, corpora.spread(dev, args.slow_limit) if peer.slow else dev)
        elif name != "pause" or dev[0].utterances[0].start is not None:
            settings = Settings(method=name)
            measure_method(corpora.fit(dev, settings, use_labels=False), "no labels", dev)
            if train_files and name not in ("boc-choi", "stokes"):
                model = corpora.fit(corpora.load(train_files, args.limit), settings, use_labels=True)
                measure_method(model, "on train" if name in USE_LABELS else "on train's text", dev)


def main() -> None:
    names = [*METHODS, *peers.PEERS]
    parser = argparse.ArgumentParser(description=__doc__)
    corpora.add_corpus_arguments(parser, list(corpora.SPLITS))
    parser.add_argument("--methods", nargs="+", choices=names, default=names)
    parser.add_argument("--slow-limit", type=int, default=10, metavar="N", help="programs for TextTiling and MiniLM")
    args = parser.parse_args()
    corpora.print_machine()
    for corpus in args.corpora:
        measure_corpus(corpus, args)


if __name__ == "__main__":
    main()
