"""A small residual network of dilated convolutions over a program's gaps, and its gradients."""

import numpy as np

from storyseg.arrays import Floats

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
    size = len(evidence)
    state = evidence @ network[0][:-1] + network[0][-1]
    padded = np.zeros((size + 2 * PAD, state.shape[1]), np.float32)
    active = padded[PAD:-PAD]
    for layer, dilation in zip(network[1:-1], DILATIONS, strict=True):
        np.maximum(state, 0, out=active)
        if live is not None:
            active *= live
        stacked = np.concatenate([padded[PAD + shift :][:size] for shift in (-dilation, 0, dilation)], axis=1)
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
    inputs, channels = [evidence], network[0].shape[1]
    errors = np.nan_to_num(sigmoid(_forward(network, evidence, live, inputs)) - targets) / np.float32(len(evidence))
    ones = np.ones((1, len(evidence)), np.float32)
    slopes: Network = [np.vstack((inputs[-1].T @ errors, ones @ errors))]
    errors = (errors @ network[-1][:-1].T) * (inputs[-1] > 0)
    for layer, dilation, stacked in reversed(list(zip(network[1:-1], DILATIONS, inputs[1:-1], strict=True))):
        slopes.append(np.vstack((stacked.T @ errors, ones @ errors)))
        earlier, own, later = (errors @ layer[part * channels :][:channels].T for part in range(3))
        own[:-dilation] += earlier[dilation:]
        own[dilation:] += later[:-dilation]
        own *= stacked[:, channels : 2 * channels] > 0
        errors += own
    slopes.append(np.vstack((evidence.T @ errors, ones @ errors)))
    return list(reversed(slopes))


def sigmoid(log_odds: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(0.5 * log_odds)


def logit(chances: Floats | float) -> Floats:
    return np.log(np.divide(chances, 1 - chances))
