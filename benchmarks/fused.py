"""What the accuracy of `fused` rests on, as Markdown: python -m benchmarks.fused [PART...]"""

import argparse
from unittest import mock

from benchmarks import corpora  # isort: skip  (first, since it pins numpy to one thread)

import msgspec
import numpy as np

from storyseg.analysis.document import analyse
from storyseg.evaluation import evaluate, judge
from storyseg.fitting.model import Model
from storyseg.methods.fused import learning, network, starter
from storyseg.methods.fused.evidence import COLUMNS, WIDTH
from storyseg.program import Program
from storyseg.settings import Settings
from storyseg.stories import segment_document
from tools import train_starter

SERIES = {"xwlb": "xwlb", "xwlb-noisy": "xwlb", "xwlb-asr": "xwlb", "cankao": "cankao", "cnn": "cnn", "bbc": "bbc"}
KINDS = ("cues", "noun", "word", "vector", "chains", "grammar", "shape", "repeats")
ABLATION_PROGRAMS = 200
SINGLE_FILES = 40
CONFIDENCE_BANDS = ((0, 0.6), (0.6, 0.75), (0.75, 0.85), (0.85, 0.95), (0.95, 1.01))


def dev(corpus: str, limit: int | None = None) -> list[Program]:
    return corpora.load(corpora.SPLITS[corpus][1], limit)


def figures(programs: list[Program], found: dict) -> str:
    scores = evaluate(programs, found).overall
    return f"{scores.f1:.3f} / {scores.exact_f1:.3f}"


def fitted_on(train: list[Program], programs: list[Program], use_labels: bool, **settings: float) -> str:
    return figures(programs, corpora.segment(programs, corpora.fit(train, Settings(**settings), use_labels)))


def unseen() -> None:
    corpora.print_heading(
        "Starter weights that never saw the series", "corpus", "no labels", "`--story-length`", "10 labelled"
    )
    archives = list(train_starter.simulate())
    for series in dict.fromkeys(SERIES.values()):
        weights = starter.starter() | train_starter.train_starter([each for each in archives if each.series != series])
        with mock.patch.object(starter, "starter", return_value=weights):
            for corpus in (name for name in SERIES if SERIES[name] == series):
                programs, ten = dev(corpus), corpora.load(corpora.SPLITS[corpus][0], 10)
                seconds = sum(analyse(each, Settings()).duration for each in ten)
                length = seconds / sum(len(each.story_starts) for each in ten)
                corpora.print_row(
                    f"`{corpus}`",
                    fitted_on(programs, programs, False),
                    fitted_on(programs, programs, False, story_length=length),
                    fitted_on([*ten, *map(corpora.without_labels, programs)], programs, True),
                )


def small() -> None:
    corpora.print_heading(
        "Little to learn from", "corpus", "each file alone", "10 programs", "the same, labelled", "one story, uncut"
    )
    for corpus in ("xwlb", "xwlb-noisy", "cankao", "cnn"):
        programs, ten = dev(corpus, SINGLE_FILES), corpora.load(corpora.SPLITS[corpus][0], 10)
        stories = [
            Program(f"{each.program_id} {first}", each.utterances[first:end], each.language)
            for each in programs
            for first, end in zip(each.story_starts, each.story_starts[1:], strict=False)
            if end - first >= 8 and first not in (each.non_story_starts or ())
        ]
        uncut = np.mean([not places for places in _each_alone(corpora.spread(stories, 100)).values()])
        alone = figures(programs, _each_alone(programs))
        corpora.print_row(
            f"`{corpus}`", alone, *(fitted_on(ten, programs, use) for use in (False, True)), f"{uncut:.0%}"
        )


def _each_alone(programs: list[Program]) -> dict:
    found = {}
    for program in programs:
        found |= corpora.segment([program], corpora.fit([program], Settings(), use_labels=False))
    return found


def evidence() -> None:
    """The network starts from nothing here, since the starter weights would carry over what was taken away."""
    names = ("xwlb", "xwlb-noisy", "cankao", "cnn")
    corpora.print_heading("Fitted on train, without one kind of evidence", "without", *(f"`{name}`" for name in names))
    splits = [[corpora.load(files, ABLATION_PROGRAMS) for files in corpora.SPLITS[name]] for name in names]
    make_case, add_cues = learning.make_case, learning.cue_scores
    for kind in ("nothing", *KINDS):
        mask = np.ones(WIDTH, np.float32)
        for name, columns in COLUMNS.items():
            mask[columns] = kind not in name.split()

        def masked_case(*arguments: object, mask: np.ndarray = mask) -> learning.Case:
            case = make_case(*arguments)
            case.evidence *= mask
            return case

        def from_nothing(_: object, examples: list, schedule: network.Schedule) -> network.Network:
            return network.train(network.new_network(WIDTH), examples, schedule._replace(rate=4e-3, anchor=0))

        with (
            mock.patch.object(learning, "make_case", masked_case),
            mock.patch("storyseg.methods.fused.method.make_case", masked_case),
            mock.patch.object(learning, "cue_scores", lambda *given, kind=kind: add_cues(*given) * (kind != "cues")),
            mock.patch("storyseg.methods.fused.method.train", from_nothing),
        ):
            corpora.print_row(kind, *(fitted_on(train, programs, True) for train, programs in splits))


def confidence() -> None:
    bands = (f"{low:g} to {min(1, high):g}" for low, high in CONFIDENCE_BANDS)
    corpora.print_heading(
        "The share of boundaries that are right, by confidence (and how many)", "corpus", "fitted", *bands
    )
    kinds = []
    for corpus in ("xwlb", "xwlb-noisy", "cankao", "cnn", "bbc"):
        programs = dev(corpus)
        for fitted, train in (("no labels", programs), ("on train", corpora.load(corpora.SPLITS[corpus][0]))):
            model = corpora.fit(train, Settings(), use_labels=train is not programs)
            given, right, seconds = _outcomes(programs, model)
            parts = (right[(given >= low) & (given < high)] for low, high in CONFIDENCE_BANDS)
            corpora.print_row(
                f"`{corpus}`", fitted, *(f"{each.mean():.2f} ({len(each)})" if len(each) else "" for each in parts)
            )
            marked, labelled = seconds[:, 1].sum(), seconds[1].sum()
            accuracy = [f"{seconds[1, 1] / max(1, total):.2f}" if labelled else "" for total in (marked, labelled)]
            kinds.append((f"`{corpus}`", fitted, f"{marked / seconds.sum():.1%}", *accuracy))
    corpora.print_heading("Speech marked `non_story`", "corpus", "fitted", "share", "precision", "recall")
    for row in kinds:
        corpora.print_row(*row)


def _outcomes(programs: list[Program], model: Model) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each boundary's confidence, whether it is right, and the seconds by labelled and by marked kind."""
    given, right, seconds = [], [], np.zeros((2, 2))
    for program in programs:
        result = segment_document(analyse(corpora.without_labels(program), model.settings), model)
        found = {(story.utterance_index, story.char_offset): story.confidence for story in result.stories[1:]}
        hits = judge(program, found).hits
        given += found.values()
        right += [place in hits for place in found]
        truth = analyse(
            msgspec.structs.replace(program, non_story_starts=program.non_story_starts or []), model.settings
        )
        stories = np.searchsorted(result.story_offsets[1:], truth.offsets[:-1], "right")
        marked = np.array([story.kind == "non_story" for story in result.stories], int)[stories]
        np.add.at(
            seconds, (truth.non_story_labels.astype(int), marked), np.diff(truth.transcript.nominal_time(truth.offsets))
        )
    return np.array(given), np.array(right), seconds


PARTS = {part.__name__: part for part in (small, confidence, unseen, evidence)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)} (default: all)")
    for name in parser.parse_args().parts or PARTS:
        PARTS[name]()


if __name__ == "__main__":
    main()
