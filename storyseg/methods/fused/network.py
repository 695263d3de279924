"""A small residual network of dilated convolutions over a program's gaps, and its training by Adam."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from storyseg.arrays import Floats

CHANNELS = 48
DILATIONS = (1, 2, 4, 8, 1)
BOUNDARY, NON_STORY = OUTPUTS = range(2)
BATCH_GAPS = 1024
CROP_GAPS = 256
OPTIONAL_SHARE = 0.25
_PAD = max(DILATIONS)

Network = list[Floats]  # each layer's matrix, with the bias as its last row


class Example(NamedTuple):
    evidence: Floats
    targets: Floats  # a column for each output; NaN where unknown
    weight: float = 1.0  # how often it is drawn, for its length


class Schedule(NamedTuple):
    steps: int
    rate: float
    decay: float  # pulls the weights toward `anchor` times where they started
    anchor: float
    noise: float  # added to each value of the evidence
    drift: float  # scales each column of a crop, so that levels, which differ between shows, count for less
    optional: tuple[slice, ...] = ()  # groups of columns that a crop may lack, so that none is leaned on


def new_network(inputs: int, seed: int = 0) -> Network:
    generator = np.random.default_rng(seed)
    shapes = [(inputs, CHANNELS, 2.0), *[(3 * CHANNELS, CHANNELS, 0.3)] * len(DILATIONS), (CHANNELS, len(OUTPUTS), 0.1)]
    network = [
        generator.normal(0, np.sqrt(gain / rows), (rows + 1, columns)).astype(np.float32)
        for rows, columns, gain in shapes
    ]
    network[-1][-1] = -2.5
    return network


def predict(network: Network, evidence: Floats) -> Floats:
    """The log-odds of each output at each gap."""
    return _forward(network, evidence, None, None)


def _forward(network: Network, evidence: Floats, live: Floats | None, inputs: list[Floats] | None) -> Floats:
    """`live` is 0 on the padding between programs, and `inputs` collects what each layer read."""
    size = len(evidence)
    state = evidence @ network[0][:-1] + network[0][-1]
    padded = np.zeros((size + 2 * _PAD, CHANNELS), np.float32)
    active = padded[_PAD:-_PAD]
    for layer, dilation in zip(network[1:-1], DILATIONS, strict=True):
        np.maximum(state, 0, out=active)
        if live is not None:
            active *= live
        stacked = np.concatenate([padded[_PAD + shift :][:size] for shift in (-dilation, 0, dilation)], axis=1)
        state += stacked @ layer[:-1]
        state += layer[-1]
        if inputs is not None:
            inputs.append(stacked)
    np.maximum(state, 0, out=state)
    if inputs is not None:
        inputs.append(state)
    return state @ network[-1][:-1] + network[-1][-1]


def gradients(network: Network, evidence: Floats, targets: Floats, live: Floats) -> Network:
    """Of the mean cross-entropy over the rows."""
    inputs = [evidence]
    errors = np.nan_to_num(sigmoid(_forward(network, evidence, live, inputs)) - targets) / np.float32(len(evidence))
    ones = np.ones((1, len(evidence)), np.float32)
    slopes: Network = [np.vstack((inputs[-1].T @ errors, ones @ errors))]
    errors = (errors @ network[-1][:-1].T) * (inputs[-1] > 0)
    for layer, dilation, stacked in reversed(list(zip(network[1:-1], DILATIONS, inputs[1:-1], strict=True))):
        slopes.append(np.vstack((stacked.T @ errors, ones @ errors)))
        earlier, own, later = (errors @ layer[part * CHANNELS :][:CHANNELS].T for part in range(3))
        own[:-dilation] += earlier[dilation:]
        own[dilation:] += later[:-dilation]
        own *= stacked[:, CHANNELS : 2 * CHANNELS] > 0
        errors += own
    slopes.append(np.vstack((evidence.T @ errors, ones @ errors)))
    return list(reversed(slopes))


def train(start: Network, examples: Sequence[Example], schedule: Schedule) -> Network:
    generator = np.random.default_rng(0)
    network = [layer.copy() for layer in start]
    means, squares = ([np.zeros_like(layer) for layer in network] for _ in range(2))
    chances = np.cumsum([example.weight * max(1, len(example.evidence) / CROP_GAPS) for example in examples])
    for step in range(1, schedule.steps + 1):
        batch = _draw_batch(examples, chances, schedule, generator)
        size = schedule.rate * min(step / 20, 1.02 - step / schedule.steps)
        for index, slope in enumerate(gradients(network, *batch)):
            means[index] += 0.1 * (slope - means[index])
            squares[index] += 0.01 * (slope**2 - squares[index])
            direction = means[index] / (np.sqrt(squares[index] / (1 - 0.99**step)) + 1e-7)
            network[index] -= size * (direction + schedule.decay * (network[index] - schedule.anchor * start[index]))
    return network


def _draw_batch(
    examples: Sequence[Example], chances: Floats, schedule: Schedule, generator: np.random.Generator
) -> tuple[Floats, Floats, Floats]:
    """Crops of examples, side by side and jittered: their evidence, their targets and which rows are not padding."""
    width = examples[0].evidence.shape[1]
    evidence = (generator.random((BATCH_GAPS + CROP_GAPS + _PAD, width), np.float32) - 0.5) * np.float32(schedule.noise)
    targets = np.full((len(evidence), len(OUTPUTS)), np.nan, np.float32)
    live = np.zeros((len(evidence), 1), np.float32)
    filled = 0
    while filled < BATCH_GAPS:
        example = examples[np.searchsorted(chances, generator.random() * chances[-1])]
        length = len(example.evidence)
        size = min(CROP_GAPS, length)
        first = min(length - size, max(0, int(generator.integers(length)) - size // 2))
        rows = slice(filled, filled + size)
        gains = np.exp(generator.standard_normal(width, np.float32) * np.float32(schedule.drift))
        for columns in schedule.optional:
            gains[columns] *= generator.random() > OPTIONAL_SHARE
        evidence[rows] += example.evidence[first : first + size] * gains
        targets[rows], live[rows] = example.targets[first : first + size], 1
        filled += size + _PAD
    return evidence[:filled], targets[:filled], live[:filled]


def sigmoid(log_odds: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(0.5 * log_odds)


def logit(chances: Floats | float) -> Floats:
    return np.log(np.divide(chances, 1 - chances))
