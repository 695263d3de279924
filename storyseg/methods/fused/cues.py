"""A logistic model of the n-grams on either side of a gap.

Programs are dealt into folds, and each fold has weights that never saw its programs. So a cue's score is as
trustworthy on the programs that it was learned from as on new ones.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from storyseg.arrays import Floats, Ints, compiled, subroutine
from storyseg.methods.fused.grams import ORDERS, Grams
from storyseg.methods.fused.network import logit

KINDS = len(ORDERS)
BUCKETS = 1 << 16  # for each kind
FOLDS = 4
# A zone is a range of units, counted from the gap, in which an n-gram has one weight. Far zones learn slower.
ZONES = np.array([(0, 1), (1, 4), (4, 12), (12, 36), (-1, 0), (-4, -1), (-12, -4), (-36, -12)])
SCALES = np.array([1.0, 0.55, 0.33, 0.18, 0.65, 0.35, 0.25, 0.14], np.float32)
RATE, DAMPING = 0.12, 0.7
WEIGHT_STEP = 1 / 64  # as stored


class Phrases(NamedTuple):
    """What the cue model needs of one program."""

    buckets: Ints  # a row for each kind
    bounds: Ints
    fold: int


def find_phrases(grams: Grams) -> Phrases:
    # The fold follows a min-hash of the text, so that a copy, renamed or slightly corrected, stays in it.
    fold = int(grams.shingles.min(initial=2**31 - 1)) % FOLDS
    return Phrases(grams.buckets, grams.bounds, fold)


def cue_scores(phrases: Phrases, weights: Ints) -> Floats:
    """The log-odds that the phrases after, then before, each gap add. `weights` has one fold, or all of them."""
    scores = np.zeros((len(phrases.bounds) - 1, 2), np.float32)
    rows = np.empty(phrases.buckets.shape[1], np.int64)
    table = weights[phrases.fold % len(weights)].view(np.int64)  # a bucket's eight zones are fetched at once
    _score(phrases.buckets, phrases.bounds, table, rows, rows.view(np.int8), scores)
    return scores


def learn_cues(programs: Sequence[Phrases], targets: Sequence[Floats], epochs: int) -> Ints:
    """Weights by fold, kind, bucket and zone, for targets that are probabilities. Learned by AdaGrad."""
    weights = np.zeros((KINDS, BUCKETS, len(ZONES), FOLDS), np.float32)
    squares = np.zeros(weights.shape[:-1], np.float32)
    share = (sum(float(target.sum()) for target in targets) + 0.5) / (sum(map(len, targets)) + 1)
    bias = float(logit(share))
    generator = np.random.default_rng(0)
    for _ in range(epochs):
        for program, target in zip(programs, targets, strict=True):
            # Most gaps are plain non-boundaries: a share of them, weighted up, teaches as much.
            chance = np.minimum(1, 3 * share + 4 * target.astype(np.float64))
            gaps = 1 + np.flatnonzero(generator.random(len(target) - 1) < chance[1:])
            examples = np.column_stack((target[gaps], 1 / chance[gaps]))
            _descend(program.buckets, program.bounds[gaps], program.fold, examples, bias, weights, squares)
    stored = np.zeros((FOLDS, *squares.shape), np.int8)
    _quantise(weights, squares, stored)
    return stored


@compiled
def _quantise(weights: Floats, squares: Floats, stored: Ints) -> None:
    for kind, bucket, zone in np.ndindex(squares.shape):
        if squares[kind, bucket, zone]:
            for fold in range(FOLDS):
                steps = np.rint(weights[kind, bucket, zone, fold] * SCALES[zone] / WEIGHT_STEP)
                stored[fold, kind, bucket, zone] = min(127, max(-127, steps))


def merge_folds(weights: Ints) -> Ints:
    """One fold, the mean of all: the better guide to programs that none of them saw."""
    return np.rint(weights.mean(axis=0, keepdims=True, dtype=np.float32)).astype(np.int8)


@subroutine
def zone_range(unit: int, zone: int, kind: int, units: int) -> tuple[int, int]:
    """The last units of the n-grams that start in a zone after the gap at `unit`, or end in one before it."""
    shift = unit + (ORDERS[kind] - 1 if ZONES[zone, 0] >= 0 else 0)
    return max(0, shift + ZONES[zone, 0]), min(units, shift + ZONES[zone, 1])


@compiled
def _score(buckets: Ints, bounds: Ints, table: Ints, rows: Ints, weights: Ints, scores: Floats) -> None:
    """By running totals of each zone's weights. `rows` and `weights` are one buffer, by unit and by zone."""
    zones = len(ZONES)
    totals = np.zeros(len(weights) + zones, np.int16)  # they wrap around, which their differences undo
    for kind in range(KINDS):
        for unit in range(len(rows)):
            rows[unit] = table[kind, buckets[kind, unit], 0]
        for at in range(len(weights)):
            totals[at + zones] = totals[at] + weights[at]
        for gap in range(1, len(scores)):
            after = before = 0
            for zone in range(zones):
                first, last = zone_range(bounds[gap], zone, kind, len(rows))
                first, last = min(first, len(rows)), max(0, last)
                total = int(np.int16(totals[np.uint64(last * zones + zone)] - totals[np.uint64(first * zones + zone)]))
                after, before = (after + total, before) if ZONES[zone, 0] >= 0 else (after, before + total)
            scores[gap, 0] += after * WEIGHT_STEP
            scores[gap, 1] += before * WEIGHT_STEP


@compiled
def _descend(
    buckets: Ints, gaps: Ints, fold: int, examples: Floats, bias: float, weights: Floats, squares: Floats
) -> None:
    """One step for each gap, given by its unit. An example is the target there and how much it counts."""
    errors = np.empty(FOLDS, np.float32)
    for gap in range(len(gaps)):
        for column in range(FOLDS):
            errors[column] = bias
        for kind in range(KINDS):
            for zone in range(len(ZONES)):
                first, last = zone_range(gaps[gap], zone, kind, buckets.shape[1])
                for unit in range(first, last):
                    bucket = buckets[kind, unit]
                    for column in range(FOLDS):
                        errors[column] += weights[kind, bucket, zone, column] * SCALES[zone]
        square = np.float32(0)
        for column in range(FOLDS):
            errors[column] = (
                (examples[gap, 0] - 1 / (1 + np.exp(-errors[column]))) * examples[gap, 1] * (column != fold)
            )
            square += np.float32(errors[column] ** 2 / (FOLDS - 1))
        if square < 1e-3:
            continue
        for kind in range(KINDS):
            for zone in range(len(ZONES)):
                first, last = zone_range(gaps[gap], zone, kind, buckets.shape[1])
                for unit in range(first, last):
                    bucket = buckets[kind, unit]
                    squares[kind, bucket, zone] += square
                    step = np.float32(RATE) / np.sqrt(squares[kind, bucket, zone] + np.float32(DAMPING))
                    for column in range(FOLDS):
                        weights[kind, bucket, zone, column] += step * errors[column]
