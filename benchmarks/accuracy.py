"""Accuracy beside the peers, as Markdown: python -m benchmarks.accuracy [unseen|dev]

`unseen` measures every show without labels, with starter weights that never saw its broadcaster. `dev` measures every
method with the shipped weights on the dev splits, without labels and fitted on train; its times leave out start-up,
reading and fitting. A peer always gets the setting that scores best on the answers.
"""

import argparse
import time
from collections import defaultdict

from benchmarks import corpora, left_out, peers  # isort: skip  (first, since it pins numpy to one thread)

import numpy as np

from storyseg.analysis.document import analyse
from storyseg.evaluation import Scores, evaluate, judge
from storyseg.fitting.model import Model
from storyseg.program import Program
from storyseg.settings import METHODS, Settings
from storyseg.stories import segment_document

TRIMMED = {"zh": "rjieba-ruptures-trimmed", "en": "tfidf-ruptures-trimmed"}
CONFIDENCE_EDGES = (0.6, 0.75, 0.85, 0.95)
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


def tune_peer(peer: peers.Peer, programs: list[Program]) -> tuple[int, Scores]:
    """The index of its best setting, and the scores there."""
    runs = [peers.run(peer, program, peer.settings) for program in programs]
    ids = [program.program_id for program in programs]
    scores = [evaluate(programs, dict(zip(ids, found, strict=True))).overall for found in zip(*runs, strict=True)]
    return max(enumerate(scores), key=lambda each: each[1].f1)


def measure_peer(name: str, programs: list[Program]) -> None:
    peer = peers.PEERS[name]
    try:
        best, scores = tune_peer(peer, programs)
    except ImportError as error:
        corpora.print_row(f"`{name}`", f"not run: {error.name} is missing; install the `peers` extra", *[""] * 5)
        return
    timed = corpora.spread(programs, 2 if peer.slow else TIMED_PROGRAMS)
    began = time.process_time()
    for program in timed:
        peers.run(peer, program, [peer.settings[best]])
    seconds = (time.process_time() - began) / len(timed)
    report(name, f"tuned on the answers: {peer.settings[best]}", scores, seconds)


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


def outcomes(programs: list[Program]) -> tuple[dict, np.ndarray, np.ndarray]:
    """The boundaries; the wrong and the right ones in each band of confidence; seconds by true and by marked kind."""
    model = corpora.fit(programs, Settings(), use_labels=False)
    found, bands, seconds = {}, np.zeros((2, len(CONFIDENCE_EDGES) + 1)), np.zeros((2, 2))
    for program in programs:
        truth = analyse(program, model.settings)
        result = segment_document(analyse(corpora.without_labels(program), model.settings), model)
        cuts = {(story.utterance_index, story.char_offset): story.confidence for story in result.stories[1:]}
        found[program.program_id], hits = list(cuts), judge(program, cuts).hits
        for place, confidence in cuts.items():
            bands[int(place in hits), np.searchsorted(CONFIDENCE_EDGES, confidence)] += 1
        stories = np.searchsorted(result.story_offsets[1:], truth.offsets[:-1], "right")
        marked = np.array([story.kind == "non_story" for story in result.stories], int)[stories]
        true = marked * 0 if truth.non_story_labels is None else truth.non_story_labels.astype(int)
        np.add.at(seconds, (true, marked), np.diff(truth.transcript.nominal_time(truth.offsets)))
    return found, bands, seconds


def unseen(args: argparse.Namespace) -> None:
    columns = ["fused", *args.peers]
    corpora.print_heading("Left-out broadcasters", "show", "programs", *columns, "marked `non_story`", "news marked")
    results: dict[str, dict[str, np.ndarray]] = defaultdict(dict)
    calibration = {}
    for show, programs in left_out.each_show(args.shows or list(corpora.SHOWS), args.limit, args.folds):
        found, calibration[show], seconds = outcomes(programs)
        results["fused"][show] = left_out.figures(programs, found)
        for name in args.peers:
            peer = peers.PEERS[TRIMMED[programs[0].language] if name == "tfidf" else "minilm-ruptures"]
            scores = tune_peer(peer, corpora.spread(programs, args.slow_limit) if peer.slow else programs)[1]
            results[name][show] = np.array([scores.f1, scores.exact_f1])
        known = show in corpora.ALL_NEWS or programs[0].non_story_starts is not None
        fillers = f"{seconds[:, 1].sum() / seconds.sum():.1%}", f"{seconds[0, 1] / seconds[0].sum():.1%}" * known
        corpora.print_row(
            f"`{show}`", len(programs), *(left_out.cell(results[name][show], ".2f") for name in columns), *fillers
        )
    for language, name in left_out.LANGUAGES.items():
        corpora.print_row(
            name, "", *(left_out.cell(left_out.mean(results[each], language)) for each in columns), "", ""
        )

    corpora.print_heading(
        "The share of boundaries that are right", "broadcaster", *(f"to {edge}" for edge in (*CONFIDENCE_EDGES, 1))
    )
    totals: dict[str, np.ndarray] = defaultdict(lambda: np.zeros((2, len(CONFIDENCE_EDGES) + 1)))
    for show, bands in calibration.items():
        for name in (corpora.SHOWS[show].broadcaster, "all news") if corpora.SHOWS[show].news else ("talk",):
            totals[name] += bands
    for name, (wrong, right) in sorted(totals.items()):
        shares = (
            f"{hits / count:.2f} ({count:.0f})" if count else ""
            for hits, count in zip(right, wrong + right, strict=True)
        )
        corpora.print_row(name, *shares)


def main() -> None:
    names = [*METHODS, *peers.PEERS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=("unseen", "dev"), default="unseen")
    left_out.add_arguments(parser, limit=None)
    parser.add_argument("--peers", nargs="*", choices=("tfidf", "minilm"), default=["tfidf"], help="for unseen")
    parser.add_argument("--corpora", nargs="+", choices=corpora.SPLITS, default=corpora.SPLITS, help="for dev")
    parser.add_argument("--methods", nargs="+", choices=names, default=names, help="for dev")
    parser.add_argument("--slow-limit", type=int, default=10, metavar="N", help="programs for TextTiling and MiniLM")
    args = parser.parse_args()
    corpora.print_machine()
    if args.part == "unseen":
        unseen(args)
    for corpus in args.corpora if args.part == "dev" else ():
        measure_corpus(corpus, args)


if __name__ == "__main__":
    main()
