"""Score found boundaries against labels. Distances are measured on the reference's own utterances, untokenised."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from storyseg.analysis.matching import TOLERANCE_SECONDS, match_closely
from storyseg.errors import UnusableInputError, UsageError
from storyseg.program import Program
from storyseg.results import Results

Place = tuple[int, int]  # utterance_index, char_offset

TOLERANCE_CHARACTERS, TOLERANCE_WORDS = 75, 50
MISS_COST, FALSE_ALARM_COST, BOUNDARY_PRIOR = 1.0, 0.3, 0.3
_HAN = re.compile("[\u4e00-\u9fff]")


class Scores(msgspec.Struct, frozen=True):
    f1: float
    precision: float
    recall: float
    exact_f1: float
    pk: float
    window_diff: float
    tdt_cost: float
    programs: int
    true_boundaries: int
    found_boundaries: int


class Evaluation(msgspec.Struct, frozen=True):
    overall: Scores
    by_series: dict[str | None, Scores]
    missing: list[str]  # labelled programs without results; their boundaries count as missed
    unlabelled: list[str]  # programs left out for want of labels


class Judgement(NamedTuple):
    """One program's boundaries, each list in text order."""

    hits: list[Place]  # found, and within the tolerance of a true one
    false_alarms: list[Place]
    misses: list[Place]  # true, and not found


class _Tally(NamedTuple):
    """What one program adds to the scores. The last four are lengths, in tolerances, that TDT's window slides."""

    programs: int
    true: int
    found: int
    hits: int
    exact_hits: int
    pk: float
    window_diff: float
    across: float
    missed: float
    within: float
    falsely_cut: float


def evaluate(programs: Iterable[Program], boundaries: Mapping[str, Iterable[Place]]) -> Evaluation:
    """`boundaries` has, for each program that was segmented, the start of each story but its first."""
    tallies: dict[str | None, list[_Tally]] = defaultdict(list)
    missing, unlabelled = [], []
    for program in programs:
        if program.story_starts is None:
            unlabelled.append(program.program_id)
            continue
        if program.program_id not in boundaries:
            missing.append(program.program_id)
        tallies[program.series].append(_tally(program, boundaries.get(program.program_id, ())))
    if not tallies:
        raise UsageError("no reference program has labels: give them story_starts, or a labels file")
    by_series = {series: _scores(tallies[series]) for series in sorted(tallies, key=lambda series: series or "")}
    return Evaluation(_scores([tally for each in tallies.values() for tally in each]), by_series, missing, unlabelled)


def judge(program: Program, boundaries: Iterable[Place]) -> Judgement:
    """Sort one labelled program's boundaries into hits, false alarms and misses."""
    axis = _Axis(program)
    true, found = axis.ordered(_true_places(program)), axis.ordered(boundaries)
    pairs = match_closely(axis.positions(true), axis.positions(found), axis.tolerance)
    met, hit = {i for i, _ in pairs}, {j for _, j in pairs}
    return Judgement(
        sorted(found[j] for j in hit),
        sorted(place for j, place in enumerate(found) if j not in hit),
        sorted(place for i, place in enumerate(true) if i not in met),
    )


def found_boundaries(results: Results) -> dict[str, list[Place]]:
    """An output folder's boundaries. Every program in it has an entry, also one of a single story."""
    ids = results.dataset("programs").to_table(columns=["program_id"])["program_id"].to_pylist()
    found: dict[str, list[Place]] = {program_id: [] for program_id in ids}
    for batch in results.dataset("boundaries").to_batches(columns=["program_id", "utterance_index", "char_offset"]):
        for program_id, index, offset in zip(*batch.to_pydict().values(), strict=True):
            found.setdefault(program_id, []).append((index, offset))
    return found


def tdt_cost(miss_rate: float, false_alarm_rate: float) -> float:
    """TDT's segmentation cost, divided by that of the better of cutting everywhere and cutting nowhere."""
    miss, false_alarm = MISS_COST * BOUNDARY_PRIOR, FALSE_ALARM_COST * (1 - BOUNDARY_PRIOR)
    return (miss * miss_rate + false_alarm * false_alarm_rate) / min(miss, false_alarm)


class _Axis:
    """Where a program's utterances lie: in seconds, or without times in Chinese characters or in words."""

    def __init__(self, program: Program) -> None:
        self.program_id = program.program_id
        self.texts = [utterance.text for utterance in program.utterances]
        self.starts = [u.start or 0 for u in program.utterances]
        self.ends = [(u.start if u.end is None else u.end) or 0 for u in program.utterances]
        self.tolerance = TOLERANCE_SECONDS
        self.first, self.last = min(self.starts + self.ends, default=0), max(self.starts + self.ends, default=0)
        if self.first == self.last:  # no times, or placeholders
            chinese = program.language == "zh" if program.language else _HAN.search("".join(self.texts[:20]))
            edges = _letters_before(self.texts) if chinese else _words_before(self.texts)
            self.starts, self.ends, self.first, self.last = edges[:-1], edges[1:], 0, edges[-1]
            self.tolerance = TOLERANCE_CHARACTERS if chinese else TOLERANCE_WORDS

    def share(self, place: Place) -> float:
        """How far into its utterance a place lies, from 0 to 1."""
        index, offset = place
        if not (0 <= index < len(self.texts) and 0 <= offset <= len(self.texts[index])):
            raise UnusableInputError(
                f"{self.program_id} has no character {offset} in utterance {index}:"
                " the reference is not the transcript that was segmented"
            )
        return offset / max(1, len(self.texts[index]))

    def position(self, place: Place) -> float:
        share = self.share(place)
        start, end = self.starts[place[0]], self.ends[place[0]]
        return start + share * (end - start)

    def positions(self, places: Iterable[Place]) -> list[float]:
        return list(map(self.position, places))

    def ordered(self, places: Iterable[Place]) -> list[Place]:
        return sorted(places, key=lambda place: (self.position(place), place))


def _words_before(texts: list[str]) -> list[float]:
    """Before each text, and then in all."""
    return np.cumsum([0, *(len(text.split()) for text in texts)]).tolist()


def _letters_before(texts: list[str]) -> list[float]:
    """Before each text, and then in all."""
    codes = np.frombuffer("".join(texts).encode("utf-32-le", "replace"), np.uint32)
    edges = np.cumsum([0, *map(len, texts)])
    return (edges - np.flatnonzero(_unspoken().take(codes, mode="clip")).searchsorted(edges)).tolist()


@cache
def _unspoken() -> NDArray[np.bool_]:
    """What `\\W` matches, by code point. No letter lies beyond the first four planes."""
    characters = np.arange(0x40000, dtype=np.uint32).view("U1")
    return ~np.strings.isalnum(characters) & (characters != "_")


def _true_places(program: Program) -> set[Place]:
    starts = program.story_starts or []
    return set(zip(starts, program.story_offsets or [0] * len(starts), strict=True)) - {(0, 0)}


def _tally(program: Program, boundaries: Iterable[Place]) -> _Tally:
    axis = _Axis(program)
    true, found = axis.ordered(_true_places(program)), axis.ordered(boundaries)
    true_at, found_at = axis.positions(true), axis.positions(found)
    hits = len(match_closely(true_at, found_at, axis.tolerance))
    true_cuts, found_cuts = ({round(place[0] + axis.share(place)) for place in places} for places in (true, found))
    return _Tally(
        *(1, len(true), len(found), hits, len(set(true) & set(found))),
        *_probe_errors(true_cuts, found_cuts, len(axis.texts)),
        *_window_lengths(true_at, found_at, _news(program, true), axis),
    )


def _probe_errors(true: set[int], found: set[int], length: int) -> tuple[float, float]:
    """Pk and WindowDiff over utterances, with a probe of half the mean true story."""
    probe = max(1, round(length / (len(true - {0, length}) + 1) / 2))
    stories = [np.searchsorted(sorted(cuts), np.arange(length), "right") for cuts in (true, found)]
    in_true, in_found = (story[probe:] - story[:-probe] for story in stories)
    probes = max(1, len(in_true))
    return int(np.sum((in_true > 0) != (in_found > 0))) / probes, int(np.sum(in_true != in_found)) / probes


def _news(program: Program, true: Sequence[Place]) -> list[bool]:
    """Which of the stretches before, between and after the true boundaries are not labelled as filler."""
    filler = set(program.non_story_starts or ())
    return [index not in filler for index, _ in [(0, 0), *true]]


def _window_lengths(
    true: Sequence[float], found: Sequence[float], news: Sequence[bool], axis: _Axis
) -> tuple[float, float, float, float]:
    """How far a window of one tolerance slides across a true boundary, missing it, inside a story, and cutting it.

    As in NIST's evaluations, a window that lies wholly in filler does not count.
    """
    window = axis.tolerance
    first, last = axis.first, max(axis.first, axis.last - window)
    cuts = np.array([*true, *found])
    edges = np.unique(np.concatenate(([first, last], cuts, cuts - window)).clip(first, last))
    starts, lengths = (edges[:-1] + edges[1:]) / 2, np.diff(edges) / window
    news_before = np.cumsum([0, *news])
    lengths *= news_before[np.searchsorted(true, starts + window) + 1] > news_before[np.searchsorted(true, starts)]
    across, cut = (np.searchsorted(each, starts + window) > np.searchsorted(each, starts) for each in (true, found))
    return (
        float(lengths @ across),
        float(lengths @ (across & ~cut)),
        float(lengths @ ~across),
        float(lengths @ (cut & ~across)),
    )


def _scores(tallies: Sequence[_Tally]) -> Scores:
    total = _Tally._make(map(sum, zip(*tallies, strict=True)))
    both = max(1, total.true + total.found)
    return Scores(
        f1=2 * total.hits / both,
        precision=total.hits / max(1, total.found),
        recall=total.hits / max(1, total.true),
        exact_f1=2 * total.exact_hits / both,
        pk=total.pk / total.programs,
        window_diff=total.window_diff / total.programs,
        tdt_cost=tdt_cost(total.missed / (total.across or 1), total.falsely_cut / (total.within or 1)),
        programs=total.programs,
        true_boundaries=total.true,
        found_boundaries=total.found,
    )
