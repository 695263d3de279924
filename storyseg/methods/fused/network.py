"""A small residual network of dilated convolutions over a program's gaps, and its gradients."""

from typing import Any

import numpy as np

from storyseg.arrays import Floats, compiled, subroutine

CHANNELS = 48
DILATIONS = (1, 2, 4, 8, 1)
BOUNDARY, NON_STORY = OUTPUTS = range(2)
PAD = max(DILATIONS)

Network = list[Floats]  # each layer's matrix, with the bias as its last row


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
    state = evidence @ network[0][:-1]
    state += network[0][-1]
    for layer, dilation in zip(network[1:-1], DILATIONS, strict=True):
        stacked = np.empty((len(state), 3 * CHANNELS + 1), np.float32)
        _stack(state if live is None else state * live, dilation, stacked)
        state += stacked @ layer
        if inputs is not None:
            inputs.append(stacked)
    np.maximum(state, 0, out=state)
    if inputs is not None:
        inputs.append(state)
    return state @ network[-1][:-1] + network[-1][-1]


@compiled
def _stack(state: Floats, dilation: int, stacked: Floats) -> None:
    """What a layer reads at each gap: the rectified state before, at and after it, and 1 for the bias."""
    size, zero = len(state), np.float32(0)
    for gap in range(size):
        earlier, later = max(0, gap - dilation), min(size - 1, gap + dilation)
        has_earlier, has_later = np.float32(gap >= dilation), np.float32(gap + dilation < size)
        for channel in range(CHANNELS):
            stacked[gap, channel] = max(state[earlier, channel], zero) * has_earlier
        for channel in range(CHANNELS):
            stacked[gap, CHANNELS + channel] = max(state[gap, channel], zero)
        for channel in range(CHANNELS):
            stacked[gap, 2 * CHANNELS + channel] = max(state[later, channel], zero) * has_later
        stacked[gap, 3 * CHANNELS] = 1


def gradients(network: Network, evidence: Floats, targets: Floats, live: Floats) -> Network:
    """Of the mean cross-entropy over the rows."""
    inputs, channels = [evidence], network[0].shape[1]
    errors = np.nan_to_num(sigmoid(_forward(network, evidence, live, inputs)) - targets) / np.float32(len(evidence))
    ones = np.ones((1, len(evidence)), np.float32)
    slopes: Network = [np.vstack((inputs[-1].T @ errors, ones @ errors))]
    errors = (errors @ network[-1][:-1].T) * (inputs[-1] > 0)
    for layer, dilation, stacked in reversed(list(zip(network[1:-1], DILATIONS, inputs[1:-1], strict=True))):
        slopes.append(stacked.T @ errors)
        earlier, own, later = (errors @ layer[part * channels :][:channels].T for part in range(3))
        own[:-dilation] += earlier[dilation:]
        own[dilation:] += later[:-dilation]
        own *= stacked[:, channels : 2 * channels] > 0
        errors += own
    slopes.append(np.vstack((evidence.T @ errors, ones @ errors)))
    return list(reversed(slopes))


@subroutine
def sigmoid(log_odds: Any) -> Any:
    """Of a number or an array."""
    return 0.5 + 0.5 * np.tanh(0.5 * log_odds)


@subroutine
def logit(chances: Any) -> Any:
    return np.log(np.divide(chances, 1 - chances))
