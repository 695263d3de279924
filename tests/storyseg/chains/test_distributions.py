import numpy as np
import pytest
from scipy import stats

from storyseg.chains.distributions import density, fit_distribution
from storyseg.chains.endpoints import BIN_CENTRES, BIN_EDGES
from storyseg.settings import DISTRIBUTIONS

FAMILIES = {
    "half-normal": stats.halfnorm,
    "exponential": stats.expon,
    "pareto": stats.genpareto,
    "gamma": stats.gamma,
    "weibull": stats.weibull_min,
    "log-normal": stats.lognorm,
}
SOURCES = {
    "heavy": stats.lognorm(1.3, scale=20),
    "steep": stats.gamma(0.8, scale=60),
    "light": stats.halfnorm(scale=30),
}


@pytest.mark.parametrize("name", DISTRIBUTIONS)
@pytest.mark.parametrize("shape", [0.4, 1.0, 2.5])
def test_densities_are_scipys(name, shape):
    seconds, shapes = np.geomspace(0.01, 900, 50), [shape] * FAMILIES[name].numargs
    assert density(name, [*shapes, 30], seconds) == pytest.approx(FAMILIES[name].pdf(seconds, *shapes, scale=30))


def test_a_pareto_of_negative_shape_ends():
    seconds = np.array([1, 50, 99, 101, 900.0])
    assert density("pareto", [-0.3, 30], seconds) == pytest.approx(stats.genpareto.pdf(seconds, -0.3, scale=30))


@pytest.mark.parametrize("name", DISTRIBUTIONS)
@pytest.mark.parametrize("source", SOURCES)
def test_a_fit_to_the_histogram_is_within_a_hundredth_of_scipys_to_the_points(name, source):
    points = 0.06 + SOURCES[source].rvs(3000, random_state=1)
    parameters, likelihood = fit_distribution(name, BIN_CENTRES, np.histogram(points, BIN_EDGES)[0])
    *shapes, _, scale = FAMILIES[name].fit(points, floc=0)
    assert parameters == pytest.approx([*shapes, scale], rel=0.01)
    assert likelihood == pytest.approx(FAMILIES[name].logpdf(points, *shapes, scale=scale).sum(), rel=0.001)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", DISTRIBUTIONS)
@pytest.mark.parametrize("only_bin", [0, 200, -1])
def test_endpoints_all_at_one_distance_give_a_finite_fit(name, only_bin):
    counts = np.zeros(len(BIN_CENTRES), np.int64)
    counts[only_bin] = 80
    parameters, likelihood = fit_distribution(name, BIN_CENTRES, counts)
    assert np.isfinite([*parameters, likelihood, *density(name, parameters, np.geomspace(0.025, 900, 50))]).all()
