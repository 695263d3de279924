import numpy as np
import pytest

from storyseg.methods.fused.network import gradients, new_network, predict
from storyseg.methods.fused.training import Example, Schedule, train


def test_gradients_are_the_slopes_of_the_cross_entropy():
    generator = np.random.default_rng(0)
    network = new_network(6)
    evidence = generator.standard_normal((40, 6), np.float32)
    targets = generator.random((40, 2), np.float32)
    targets[::3, 1] = np.nan

    def loss(index, shift):
        odds = predict([*network[:index], network[index] + shift, *network[index + 1 :]], evidence)
        return np.nansum(np.logaddexp(0, odds, dtype=np.float64) - targets * odds) / len(evidence)

    for index, slope in enumerate(gradients(network, evidence, targets, np.ones((40, 1), np.float32))):
        # Along the gradient itself, and along one bent at random, which a wrongly placed entry would not follow.
        for direction in (slope, slope * generator.exponential(1, slope.shape).astype(np.float32)):
            step = 1e-3 * direction / np.linalg.norm(direction)
            assert (loss(index, step) - loss(index, -step)) / 2 == pytest.approx(np.sum(slope * step), rel=0.01)


def test_training_learns_a_rule_about_neighbouring_gaps():
    def example(seed):
        evidence = np.random.default_rng(seed).standard_normal((300, 3), np.float32)
        return Example(evidence, np.column_stack((np.roll(evidence[:, 0], 2), np.roll(evidence[:, 1], -1))) > 0)

    plain = Schedule(steps=80, rate=1e-2, decay=0, anchor=0, noise=0, drift=0)
    network = train(new_network(3), [example(seed) for seed in range(8)], plain)
    evidence, targets, _ = example(99)
    assert ((predict(network, evidence) > 0) == targets).mean() > 0.9
