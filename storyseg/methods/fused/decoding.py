"""From the chance of a boundary at each gap to the boundaries to report, each with a calibrated confidence."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from storyseg.analysis.matching import match_closely
from storyseg.arrays import Flags, Floats, Ints, compiled, subroutine
from storyseg.methods.fused.contrast import Words, compare_sides
from storyseg.methods.fused.network import logit, sigmoid

PREDICTORS, INTERCEPT = 7, 3
MIN_SHARPNESS = 0.6  # so that a likelier candidate always has the higher confidence
MIN_CHANCE = 0.04
USUAL_F1, USUAL_F1_BOUNDARIES = 0.9, 15  # the F1 assumed, and how many boundaries' worth that belief is
USUAL_SPREAD, USUAL_SPREAD_STORIES = 0.9, 20  # the spread assumed, and how many stories' worth that belief is
ONE_STORY_ODDS = 4
MAX_SKIPPED = 60  # candidates inside one story


class Lengths(NamedTuple):
    """A log-normal distribution of story lengths."""

    mean: float  # seconds
    spread: float  # the deviation of their logarithm


class Candidates(NamedTuple):
    gaps: Ints
    edges: Floats  # their times, between the program's start and its end
    own: Floats  # the log-odds of a boundary at each
    gathered: Floats  # and of one there or within the tolerance
    likeness: Floats  # of the words on either side, as far as the nearest likelier candidates
    shorter: Floats  # the seconds of the shorter of those sides


def gather_candidates(chances: Floats, times: Floats, tolerance: float, words: Words) -> Candidates:
    """A boundary whose place is uncertain spreads its chance over neighbouring gaps. The likeliest takes it back."""
    (likely,) = (chances > MIN_CHANCE).nonzero()
    gaps, edges, own, gathered = _claim(likely[(-chances[likely]).argsort(kind="stable")], chances, times, tolerance)
    return Candidates(gaps, edges, own, gathered, *compare_sides(gaps, own, times, words))


def choose_boundaries(
    candidates: Candidates, lengths: Lengths, calibration: Floats, threshold: float, ruled: Flags
) -> tuple[Ints, Floats]:
    """The boundaries, and the chance of each that a true one lies within the tolerance.

    `threshold` is the least confidence kept. At the gaps that are `ruled`, a rule set the chance, and it stands.
    """
    predictors = _predictors(candidates, length_evidence(candidates, lengths))
    return _choose(candidates.gaps, candidates.own, predictors @ calibration, threshold, ruled, ONE_STORY_ODDS)


@compiled
def _choose(
    gaps: Ints, own: Floats, log_odds: Floats, threshold: float, ruled: Flags, one_story_odds: float
) -> tuple[Ints, Floats]:
    chosen, confidence, uncut = np.empty(len(gaps), np.int64), np.empty(len(gaps)), 1.0
    for each in range(len(gaps)):
        confidence[each] = sigmoid(log_odds[each])
        uncut *= 1 - confidence[each]
    hits, total, count = USUAL_F1 * USUAL_F1_BOUNDARIES / 2, float(USUAL_F1_BOUNDARIES), 0
    for each in range(len(gaps)):
        # Recordings of one story are commoner than independent boundaries would make them.
        chance = confidence[each] / (1 + (one_story_odds - 1) * uncut)
        confidence[each] = chance = max(chance, sigmoid(own[each])) if ruled[gaps[each]] else chance
        hits, total = hits + chance * (chance > 0.5), total + chance + (chance > 0.5)
    for each in range(len(gaps)):  # a boundary raises F1 if its chance of being right is above half of F1
        if confidence[each] > max(threshold, hits / total):
            chosen[count], confidence[count], count = gaps[each], confidence[each], count + 1
    return chosen[:count], confidence[:count]


@compiled
def _predictors(candidates: Candidates, length_gains: Floats) -> Floats:
    _, _, own, gathered, likeness, shorter = candidates
    predictors, squares, total = np.empty((len(own), PREDICTORS)), 1.0, 2.0
    for log_odds in own:
        chance = sigmoid(log_odds)
        squares, total = squares + chance * chance, total + chance
    # Where most of a program's chances are clear-cut, the network knows the style, and can be taken at its word.
    sharpness = max(MIN_SHARPNESS, squares / total)
    for each in range(len(own)):
        sides = np.sqrt(likeness[each]), np.log1p(shorter[each])
        for column, value in enumerate((own[each], gathered[each], length_gains[each], 1.0, *sides)):
            predictors[each, column] = value
        predictors[each, -1] = own[each] * sharpness
    return predictors


def length_evidence(candidates: Candidates, lengths: Lengths) -> Floats:
    """The log-odds that each candidate gains from the lengths of the stories that it makes, over all segmentations."""
    return _weigh_lengths(candidates.edges, np.maximum(candidates.own, candidates.gathered), *map(float, lengths))


def spread_of(lengths: Floats) -> float:
    logs = np.log(np.maximum(1, lengths))
    squares = logs.var() * len(logs) if len(logs) else 0
    return float(np.sqrt((squares + USUAL_SPREAD_STORIES * USUAL_SPREAD**2) / (len(logs) + USUAL_SPREAD_STORIES)))


def infer_spread(programs: Sequence[Candidates], mean: float) -> float:
    """Without labels: the spread of the stories found, which in turn helps to find them."""
    spread = USUAL_SPREAD
    for _ in range(4):
        lengths = [np.empty(0)]
        for candidates in programs:
            likely = candidates.gathered + length_evidence(candidates, Lengths(mean, spread)) > 0
            lengths.append(np.diff(candidates.edges[np.concatenate(([True], likely, [True]))]))
        spread = spread_of(np.concatenate(lengths))
    return spread


def judge_candidates(candidates: Candidates, lengths: Lengths, true: Floats, tolerance: float) -> Floats:
    """A row for each plausible candidate, given the true boundaries' times: its predictors, then 1 for a hit."""
    plausible = candidates.gathered > -1.8
    pairs = match_closely(true.tolist(), candidates.edges[1:-1][plausible].tolist(), tolerance)
    hits = np.isin(np.arange(plausible.sum()), [found for _, found in pairs])
    return np.column_stack((_predictors(candidates, length_evidence(candidates, lengths))[plausible], hits))


def calibrate(judged: Floats, weights: Floats | float, start: Floats, inertia: float) -> Floats:
    """Logistic regression on rows from `judge_candidates`, by Newton's method, pulled toward `start`."""
    predictors, slopes = judged[:, :-1], start
    for _ in range(30):
        chances = sigmoid(predictors @ slopes)
        curvature = predictors.T * (weights * chances * (1 - chances)) @ predictors + inertia * np.eye(len(start))
        gradient = predictors.T @ (weights * (judged[:, -1] - chances)) - inertia * (slopes - start)
        slopes = slopes + 0.5 * np.linalg.solve(curvature, gradient)
    return slopes.round(4)


@compiled
def _claim(order: Ints, chances: Floats, times: Floats, tolerance: float) -> tuple[Ints, Floats, Floats, Floats]:
    """The first four fields of `Candidates`."""
    unclaimed, masses, count = chances.copy(), np.zeros(len(chances)), 0
    for gap in order:
        if unclaimed[gap] <= MIN_CHANCE:
            continue
        first = last = gap
        while first > 0 and times[gap] - times[first - 1] <= tolerance:
            first -= 1
        while last + 1 < len(unclaimed) and times[last + 1] - times[gap] <= tolerance:
            last += 1
        own, nearby, unclaimed[gap] = unclaimed[gap], 1e-9, 0
        for other in range(first, last + 1):
            nearby += unclaimed[other]
        taken = min(1 - own, nearby)
        for other in range(first, last + 1):
            unclaimed[other] *= 1 - taken / nearby
        masses[gap], count = own + taken, count + 1
    gaps, edges, alone, gathered = np.empty(count, np.int64), np.empty(count + 2), np.empty(count), np.empty(count)
    edges[0], edges[-1], each = times[0], times[-1], 0
    for gap in range(len(masses)):
        if masses[gap]:
            gaps[each], edges[each + 1] = gap, times[gap]
            alone[each], gathered[each] = logit(min(chances[gap], 0.999)), logit(min(masses[gap], 0.9))
            each += 1
    return gaps, edges, alone, gathered


@compiled
def _weigh_lengths(edges: Floats, log_odds: Floats, mean: float, spread: float) -> Floats:
    """By the forward-backward algorithm. Going backward is going forward over the mirrored program."""
    last = len(edges) - 1
    odds, mirrored_odds, mirrored = np.zeros(last + 1), np.zeros(last + 1), np.empty(last + 1)
    for edge in range(last + 1):
        mirrored[last - edge] = -edges[edge]
        odds[edge] = mirrored_odds[last - edge] = log_odds[edge - 1] if 0 < edge < last else 0
    before, after = _sum_paths(edges, odds, mean, spread), _sum_paths(mirrored, mirrored_odds, mean, spread)
    gains = np.empty(last - 1)
    for edge in range(1, last):
        chance = min(max(np.exp(before[edge] + after[last - edge] - odds[edge] - before[last]), 1e-6), 1 - 1e-6)
        gains[edge - 1] = min(max(np.log(chance / (1 - chance)) - odds[edge], -4.0), 4.0)
    return gains


@subroutine
def _sum_paths(edges: Floats, odds: Floats, mean: float, spread: float) -> Floats:
    """The log of the total weight of all segmentations up to a cut at each edge.

    A story weighs as much as its length is likelier than it would be if boundaries fell independently.
    """
    totals, peak = odds.copy(), 0.0
    centre, scale = np.log(mean) - spread**2 / 2, np.log(mean / spread / np.sqrt(2 * np.pi))
    for end in range(1, len(edges)):
        total = 1e-300
        for start in range(end - 1, max(-1, end - MAX_SKIPPED), -1):
            if totals[start] > peak - 16:
                seconds = max(1.0, edges[end] - edges[start])
                log = np.log(seconds)
                weight = scale - log - ((log - centre) / spread) ** 2 / 2 + seconds / mean
                total += np.exp(totals[start] - peak + min(1.0, max(-4.0, weight)))
        totals[end] += peak + np.log(total)
        peak = max(peak, totals[end])
    return totals
