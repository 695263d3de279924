import numpy as np
import pytest
from scipy import special, stats

from storyseg.methods.fused import delivery


@pytest.mark.parametrize(("seed", "gaps"), [(0, 3), (1, 40), (2, 400), (3, 400), (4, 5000)])
def test_a_signal_is_weighed_by_bayes_rule_over_every_reading_and_recall(seed, gaps):
    generator = np.random.default_rng(seed)
    true = generator.random(gaps) < 0.06
    log_odds = generator.normal(np.where(true, 1, -5), 2)
    readings = generator.random((3, gaps)) < np.where(true, [[0.8], [0.4], [0]], [[0.03], [0.005], [0]])

    doubted = log_odds.clip(*delivery.TEXT_CERTAINTY)
    chances, fits, changes = special.expit(doubted), [], []
    for flags in filter(np.any, readings):
        count, expected = flags.sum(), chances.sum()
        for hit in delivery.RECALLS[1.3 * flags.mean() < delivery.RECALLS]:
            stray = min(0.99, max(count - hit * expected, (1 - delivery.MAX_PRECISION) * count) / (gaps - expected))
            likelihoods = [
                stats.bernoulli.logpmf(flags, each) for each in (chances * (hit - stray) + stray, count / gaps)
            ]
            fits.append(likelihoods[0].sum() - likelihoods[1].sum())
            say = np.interp(2 * min(count, hit * expected) / (count + expected), delivery.SIGNAL_F1, (0, 1))
            ratios = stats.bernoulli.logpmf(flags, hit) - stats.bernoulli.logpmf(flags, stray)
            changes.append(say * (doubted + ratios - log_odds))
    beliefs = special.softmax([0, *(fit + np.log(delivery.SIGNAL_ODDS / len(fits)) for fit in fits)])[1:]
    assert delivery._with_signal(readings, log_odds) == pytest.approx(
        log_odds + beliefs @ np.reshape(changes, (-1, gaps))
    )
