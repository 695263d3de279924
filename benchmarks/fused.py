"""What the accuracy of `fused` rests on, on left-out broadcasters, as Markdown: python -m benchmarks.fused [PART...]"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from typing import Any, NamedTuple
from unittest import mock

from benchmarks import corpora, left_out  # isort: skip  (first, since it pins numpy to one thread)

import msgspec
import numpy as np

from storyseg.analysis.document import Document, analyse
from storyseg.fitting.method import Parameters
from storyseg.methods.fused import decision, decoding, delivery, learning, starter
from storyseg.methods.fused.features import Features
from storyseg.methods.fused.markers import find_markers
from storyseg.program import Program
from storyseg.settings import Settings
from tools import archives, simulation

LABELLED = (3, 10)
MIN_REST = 4  # programs to measure on, after the labelled ones


def _returning(value: object) -> Any:
    return lambda *_: value


def _unrelated(gaps: np.ndarray, *_: object) -> tuple[np.ndarray, np.ndarray]:
    return np.full(len(gaps), 0.08), np.full(len(gaps), 25.0)  # typical values


# What to replace, and with what, to take each rule away.
RULES: dict[str, tuple[object, str, object]] = {
    "comparing whole segments": (decoding, "compare_sides", _unrelated),
    "the distribution of story lengths": (decoding, "length_evidence", lambda found, _: np.zeros(len(found.gaps))),
    "pauses and speakers": (delivery, "_with_signal", lambda _, log_odds: log_odds),
    "cutting at long silences": (delivery, "BREAK_LOG_ODDS", -np.inf),
    "cutting around boilerplate": (decision, "find_boilerplate", _returning(decision.NO_PASSAGES)),
    "joining a break": (decision, "within_breaks", lambda kinds, _: np.zeros_like(kinds)),
    "discounting a lone cut": (decoding, "ONE_STORY_ODDS", 1),
}


class Show(NamedTuple):
    """Features are extracted once, and each trial learns from copies."""

    name: str
    documents: list[Document]
    features: list[Features]

    def learn(self, labelled: range = range(0)) -> tuple[list[Features], Parameters]:
        programs = [replace(each, evidence=each.evidence.copy()) for each in self.features]
        for index, program in enumerate(programs):
            program.targets = copy(program.targets) if index in labelled else None
            if program.targets is not None:
                program.targets[:, 1] = np.nan  # labels that give no kinds are the harder case
        return programs, learning.adapt(programs, [], self.documents[0].language, None)

    def figures(self, programs: list[Features], parameters: Parameters, skipped: range = range(0)) -> np.ndarray:
        pairs = [pair for index, pair in enumerate(zip(self.documents, programs, strict=True)) if index not in skipped]
        found = {
            document.program.program_id: left_out.places(
                document, decision.decide(program, parameters, None).boundaries
            )
            for document, program in pairs
        }
        return left_out.figures([document.program for document, _ in pairs], found)


def prepared(args: argparse.Namespace) -> Iterator[Show]:
    for name, programs in left_out.each_show(args.shows or left_out.NEWS, args.limit, args.folds):
        documents = [analyse(program, Settings()) for program in programs]
        features = archives.features_of(documents, starter.prior_for(documents[0].language))
        for document, program in zip(documents, features, strict=True):
            program.add_markers(find_markers(document), starter.markers_for(document.language))
        yield Show(name, documents, features)


def _print_means(name: str, *columns: dict[str, np.ndarray], form: str = ".3f") -> None:
    means = (left_out.mean(column, language) for column in columns for language in left_out.LANGUAGES)
    corpora.print_row(name, *(left_out.cell(each, form) for each in means))


def ablations(args: argparse.Namespace) -> None:
    changes: dict[str, dict[str, np.ndarray]] = defaultdict(dict)
    for show in prepared(args):
        fit = show.learn()
        whole = show.figures(*fit)
        with mock.patch.object(learning, "MIN_CUE_PROGRAMS", np.inf):
            changes["the show's own cues"][show.name] = show.figures(*show.learn()) - whole
        with mock.patch.object(learning.granularity, "infer_story_length", _returning(90.0)):
            changes["the estimate of story length"][show.name] = show.figures(*show.learn()) - whole
        for rule, replacement in RULES.items():
            with mock.patch.object(*replacement):
                changes[rule][show.name] = show.figures(*fit) - whole
    print_changes(changes)


def print_changes(changes: dict[str, dict[str, np.ndarray]]) -> None:
    """From each part's change on each show."""
    corpora.print_heading(
        "The change without one part", "without", *left_out.LANGUAGES.values(), "the show hit hardest"
    )
    for name, change in changes.items():
        worst = min(change, key=lambda show: change[show].sum())
        means = (left_out.cell(left_out.mean(change, language), "+.3f") for language in left_out.LANGUAGES)
        corpora.print_row(name, *means, f"`{worst}` {left_out.cell(change[worst], '+.2f')}")


def labels(args: argparse.Namespace) -> None:
    """Each figure is the mean of up to two draws of the labelled programs."""
    corpora.print_heading("What labels add to the rest of a show", "show", *(f"{count} programs" for count in LABELLED))
    gains: dict[int, dict[str, np.ndarray]] = {count: {} for count in LABELLED}
    for show in prepared(args):
        plain, size = show.learn(), len(show.features)
        for count in (count for count in LABELLED if size >= count + MIN_REST):
            draws = [range(first, size, size // count)[:count] for first in range(min(2, size // count))]
            changes = [show.figures(*show.learn(drawn), drawn) - show.figures(*plain, drawn) for drawn in draws]
            gains[count][show.name] = np.mean(changes, axis=0)
        corpora.print_row(f"`{show.name}`", *(left_out.cell(gains[count].get(show.name), "+.3f") for count in LABELLED))
    for language, name in left_out.LANGUAGES.items():
        corpora.print_row(name, *(left_out.cell(left_out.mean(gains[count], language), "+.3f") for count in LABELLED))


def small(args: argparse.Namespace) -> None:
    sizes = (1, 4, args.limit)
    results: dict[int, dict[str, np.ndarray]] = {size: {} for size in sizes}
    uncut = {}
    for show, programs in left_out.each_show(args.shows or left_out.NEWS, args.limit, args.folds):
        for size in sizes:
            parts = (
                corpora.segment_unlabelled(programs[first : first + size]) for first in range(0, len(programs), size)
            )
            results[size][show] = left_out.figures(
                programs, {name: cuts for part in parts for name, cuts in part.items()}
            )
        stories = [
            Program("story", each.utterances[first:end], each.language)
            for each in programs
            for first, end in zip(each.story_starts, each.story_starts[1:], strict=False)
            if end - first >= 8 and first not in (each.non_story_starts or ())
        ]
        if stories:
            uncut[show] = np.mean(
                [not corpora.segment_unlabelled([story])["story"] for story in corpora.spread(stories, 10)],
                keepdims=True,
            )
    corpora.print_heading("Little to learn from", "programs in the archive", *left_out.LANGUAGES.values())
    for size in sizes:
        _print_means(f"up to {size}", results[size])
    _print_means("one story: the share left uncut", uncut, form=".0%")


def _untimed(program: Program) -> Program:
    utterances = [msgspec.structs.replace(each, start=None, end=None) for each in program.utterances]
    return msgspec.structs.replace(program, utterances=utterances)


def languages(args: argparse.Namespace) -> None:
    corpora.print_heading("English through a letter cipher", "show", "plain", "enciphered")
    shows = args.shows or left_out.NEWS
    results: list[dict[str, np.ndarray]] = [{}, {}]
    for show, programs in left_out.each_show(
        [each for each in shows if corpora.SHOWS[each].language == "en"], args.limit, args.folds
    ):
        for result, archive in zip(results, (programs, list(map(simulation.enciphered, programs))), strict=True):
            result[show] = left_out.figures(programs, corpora.segment_unlabelled(archive))
        corpora.print_row(f"`{show}`", *(left_out.cell(result[show]) for result in results))
    corpora.print_row("mean", *(left_out.cell(left_out.mean(result, "en")) for result in results))

    corpora.print_heading("Two shows joined into bilingual programs", "stretch", "in programs of its own", "joined")
    for show, first_halves in left_out.each_show(["ntd-reports"], args.limit, args.folds):  # in one fold with `bbc`
        halves = {show: first_halves, "bbc": list(map(_untimed, left_out.programs_of("bbc", args.limit)))}
        pairs = list(zip(*halves.values(), strict=False))
        joined = [
            Program(str(index), first.utterances + second.utterances, "zh")
            for index, (first, second) in enumerate(pairs)
        ]
        found = corpora.segment_unlabelled(joined)
        for side, name in enumerate(halves):
            own, cuts = [pair[side] for pair in pairs], {}
            for index, pair in enumerate(pairs):
                shifted = ((line - side * len(pair[0].utterances), offset) for line, offset in found[str(index)])
                cuts[pair[side].program_id] = [
                    each for each in shifted if (0, 0) < each < (len(pair[side].utterances), 0)
                ]
            corpora.print_row(
                f"`{name}`",
                *(left_out.cell(left_out.figures(own, each)) for each in (corpora.segment_unlabelled(own), cuts)),
            )


PARTS = {part.__name__: part for part in (labels, small, languages, ablations)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)} (default: all)")
    left_out.add_arguments(parser, limit=24)
    args = parser.parse_args()
    for name in args.parts or PARTS:
        PARTS[name](args)


if __name__ == "__main__":
    main()
