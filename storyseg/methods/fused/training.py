"""Train the network by Adam."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from storyseg.arrays import Floats, compiled
from storyseg.methods.fused.network import OUTPUTS, PAD, Network, gradients

BATCH_GAPS = 1024
CROP_GAPS = 128


class Example(NamedTuple):
    evidence: Floats
    targets: Floats  # a column for each output; NaN where unknown
    weight: float = 1.0  # of each gap


class Schedule(NamedTuple):
    steps: int
    rate: float
    decay: float  # pulls the weights toward `anchor` times where they started
    anchor: float
    noise: float  # added to each value of the evidence
    drift: float  # scales each column of a crop, so that levels, which differ between shows, count for less
    optional: tuple[
        tuple[slice, float], ...
    ] = ()  # columns, and how often a crop lacks them, so that none is leaned on
    seed: int = 0


def train(start: Network, examples: Sequence[Example], schedule: Schedule) -> Network:
    generator = np.random.default_rng(schedule.seed)
    network = [layer.copy() for layer in start]
    means, squares = ([np.zeros_like(layer) for layer in network] for _ in range(2))
    anchors = [layer * np.float32(schedule.anchor) for layer in start]
    chances = np.cumsum([example.weight * max(1, len(example.evidence) / CROP_GAPS) for example in examples])
    # Drawn once, and read from a random row on: drawing it afresh would take a fifth of each step.
    noise = (generator.random((4 * BATCH_GAPS, len(start[0]) - 1), np.float32) - 0.5) * np.float32(schedule.noise)
    for step in range(1, schedule.steps + 1):
        slopes = gradients(network, *_draw_batch(examples, chances, noise, schedule, generator))
        rate = schedule.rate * min(step / 20, 1.02 - step / schedule.steps)
        pace = np.array([rate, schedule.decay, 1 - 0.99**step], np.float32)
        for layer in zip(network, slopes, means, squares, anchors, strict=True):
            _step(pace, *(each.ravel() for each in layer))
    return network


@compiled
def _step(pace: Floats, weights: Floats, slopes: Floats, means: Floats, squares: Floats, anchor: Floats) -> None:
    rate, decay, seen = pace
    for at in range(len(weights)):
        means[at] += np.float32(0.1) * (slopes[at] - means[at])
        squares[at] += np.float32(0.01) * (slopes[at] * slopes[at] - squares[at])
        direction = means[at] / (np.sqrt(squares[at] / seen) + np.float32(1e-7))
        weights[at] -= rate * (direction + decay * (weights[at] - anchor[at]))


def _draw_batch(
    examples: Sequence[Example], chances: Floats, noise: Floats, schedule: Schedule, generator: np.random.Generator
) -> tuple[Floats, Floats, Floats]:
    """Crops of examples, side by side and jittered: their evidence, their targets and which rows are not padding."""
    rows, width = BATCH_GAPS + CROP_GAPS + PAD, examples[0].evidence.shape[1]
    evidence = noise[generator.integers(len(noise) - rows) :][:rows].copy()
    targets = np.full((rows, len(OUTPUTS)), np.nan, np.float32)
    live = np.zeros((rows, 1), np.float32)
    filled = 0
    while filled < BATCH_GAPS:
        example = examples[chances.searchsorted(generator.random() * chances[-1])]
        length = len(example.evidence)
        size = min(CROP_GAPS, length)
        first = min(length - size, max(0, int(generator.integers(length)) - size // 2))
        crop = slice(filled, filled + size)
        gains = np.exp(generator.standard_normal(width, np.float32) * np.float32(schedule.drift))
        for columns, share in schedule.optional:
            if generator.random() < share:
                gains[columns] = 0
        evidence[crop] += example.evidence[first : first + size] * gains
        targets[crop], live[crop] = example.targets[first : first + size], 1
        filled += size + PAD
    return evidence[:filled], targets[:filled], live[:filled]
