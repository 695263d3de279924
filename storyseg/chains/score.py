"""The boundary score of Chan, Xie and Meng's section 5.2, and the fit of the parameters that it needs."""

from functools import lru_cache
from typing import Any

import numpy as np

from storyseg.analysis.document import Document
from storyseg.analysis.peaks import moving_average, ranked_peaks
from storyseg.arrays import Flags, Floats, Ints, compiled
from storyseg.chains.distributions import Fitted, density, fit_distribution
from storyseg.chains.endpoints import BIN_CENTRES, DISTANCES, SIDES, EndpointCounts, observe
from storyseg.chains.links import find_links
from storyseg.settings import DISTRIBUTIONS

HORIZON_SECONDS = 900  # endpoints further off are left out, so that time grows linearly with a program's length
AVERAGE_REACH_SECONDS = 60
CONFIDENT_DEVIATIONS = 0.5
MIN_ENDPOINTS = 50
_STEPS_PER_SECOND = 20

ChainFit = dict[str, Any]
BUILT_IN: ChainFit = {"distance": 90.0, "distribution": "log-normal", "ends": [1.3, 25.0], "starts": [1.5, 15.0]}


def fit_chains(counts: EndpointCounts, distribution: str) -> ChainFit:
    """Choose the chaining distance by link F1, then fit the distribution to the endpoints at that distance."""
    link_f1 = counts.link_f1()
    best = int(np.argmax(link_f1))
    histograms = dict(zip(SIDES, counts.histograms(best), strict=True))
    if min(histogram.sum() for histogram in histograms.values()) < MIN_ENDPOINTS:
        return BUILT_IN
    return {
        "distance": float(DISTANCES[best]),
        "distribution": distribution,
        **{side: fit_distribution(distribution, BIN_CENTRES, histograms[side]).parameters for side in SIDES},
        "link_f1": link_f1.round(4).tolist(),  # at `endpoints.DISTANCES`
        "histograms": histograms,  # over `endpoints.BIN_EDGES`
    }


def compare_distributions(fit: ChainFit) -> dict[str, dict[str, Fitted]]:
    """Table 1: every distribution's fit to each side. Empty for the built-in parameters."""
    return {
        name: {side: fit_distribution(name, BIN_CENTRES, fit["histograms"][side]) for side in SIDES}
        for name in (DISTRIBUTIONS if "histograms" in fit else ())
    }


def boundary_score(document: Document, fit: ChainFit) -> Floats:
    """Equation 6 at each gap: the density of every chain end before it and every chain start after it."""
    starts, ends = find_links(document).endpoints(fit["distance"])
    scores = np.zeros(document.size)
    for side, chosen in zip(SIDES, (ends, starts), strict=True):
        table = _density_table(fit["distribution"], *fit[side])
        _add_densities(scores, document.times, chosen, document.term_bounds, table, side == "starts")
    return scores


def normalised_score(document: Document, fit: ChainFit) -> Floats:
    """The paper's S_N: the boundary score less its moving average."""
    scores = boundary_score(document, fit)
    return scores - moving_average(scores, document.times[:-1], AVERAGE_REACH_SECONDS)


def guess_boundaries(document: Document) -> Ints:
    """The boundaries of which the built-in parameters are confident. They stand in for labels."""
    scores = normalised_score(document, BUILT_IN)
    peaks = ranked_peaks(scores)
    return np.sort(peaks[scores[peaks] > CONFIDENT_DEVIATIONS * scores.std()])


def observe_endpoints(document: Document, labels: Ints | None) -> tuple[Ints, Ints, Ints]:
    """What a program adds to `EndpointCounts`."""
    return observe(document, guess_boundaries(document) if labels is None else labels)


@lru_cache(maxsize=64)
def _density_table(distribution: str, *parameters: float) -> Floats:
    return density(distribution, parameters, (np.arange(HORIZON_SECONDS * _STEPS_PER_SECOND) + 0.5) / _STEPS_PER_SECOND)


@compiled
def _add_densities(scores: Floats, clock: Floats, chosen: Flags, bounds: Ints, table: Floats, following: bool) -> None:
    """The `chosen` terms of one sentence share a time, its middle, and are added at once."""
    times = clock[:-1]
    own = first = last = 0
    for sentence in range(len(times)):
        time, count = (clock[sentence] + clock[sentence + 1]) / 2, 0
        for flag in chosen[bounds[sentence] : bounds[sentence + 1]]:
            count += flag
        if not count:
            continue
        while own < len(times) and times[own] <= time:
            own += 1
        while first < own and time - times[first] >= HORIZON_SECONDS:
            first += 1
        while last < len(times) and times[last] - time < HORIZON_SECONDS:
            last += 1
        start, end = (first, own) if following else (own, last)
        near, totals = times[start:end], scores[start:end]
        for gap in range(len(near)):
            totals[gap] += count * table[np.uint32(abs(time - near[gap]) * _STEPS_PER_SECOND)]
