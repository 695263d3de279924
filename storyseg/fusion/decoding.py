"""From the chance of a boundary at each gap to the boundaries to report."""

import numpy as np

from storyseg.arrays import Floats, Ints, compiled
from storyseg.fusion.network import sigmoid

MIN_CHANCE = 0.04
MIN_CONFIDENCE = 0.4  # a boundary raises F1 if its chance of being right is above half of F1


def choose_boundaries(chances: Floats, times: Floats, tolerance: float, calibration: Floats) -> tuple[Ints, Floats]:
    """The boundaries, and the chance of each that a true one lies within the tolerance."""
    gaps, predictors = gather_candidates(chances, times, tolerance)
    confidence = sigmoid(predictors @ calibration)
    return gaps[confidence > MIN_CONFIDENCE], confidence[confidence > MIN_CONFIDENCE]


def gather_candidates(chances: Floats, times: Floats, tolerance: float) -> tuple[Ints, Floats]:
    """Gaps, and what their confidence is calibrated from: their own chance, and that with their neighbours'.

    A boundary whose place is uncertain spreads its chance over neighbouring gaps. The likeliest gap takes it back.
    """
    order = np.flatnonzero(chances > MIN_CHANCE)
    order = order[np.argsort(-chances[order], kind="stable")]
    masses = np.zeros(len(chances))
    _claim(order, chances.astype(np.float64), times, tolerance, masses)
    gaps = np.flatnonzero(masses)
    own, gathered = np.minimum(chances[gaps], 0.999), np.minimum(masses[gaps], 0.9)
    return gaps, np.column_stack((np.log(own / (1 - own)), np.log(gathered / (1 - gathered)), np.ones(len(gaps))))


@compiled
def _claim(order: Ints, unclaimed: Floats, times: Floats, tolerance: float, masses: Floats) -> None:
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
        masses[gap] = own + taken
