"""Search over a score at each gap, and the F1 by which a search is tuned."""

from collections.abc import Iterable

import numpy as np

from storyseg.analysis.document import Document
from storyseg.analysis.matching import count_hits
from storyseg.arrays import Floats, Ints, compiled_exactly


@compiled_exactly
def moving_average(scores: Floats, times: Floats, reach: float) -> Floats:
    """The mean of the scores within `reach` seconds either side of each."""
    totals, means = np.zeros(len(scores) + 1), np.empty(len(scores))
    first = last = 0
    for gap in range(len(scores)):
        while times[first] < times[gap] - reach:
            first += 1
        while last < len(scores) and times[last] <= times[gap] + reach:
            totals[last + 1], last = totals[last] + scores[last], last + 1
        means[gap] = (totals[last] - totals[first]) / (last - first)
    return means


def ranked_peaks(scores: Floats) -> Ints:
    """The gaps at which the score has a local maximum, highest first. A plateau counts at its start."""
    padded = np.concatenate(([-np.inf], scores[1:], [-np.inf]))
    peaks = np.flatnonzero((padded[1:-1] > padded[:-2]) & (padded[1:-1] >= padded[2:])) + 1
    return peaks[np.argsort(-scores[peaks], kind="stable")]


def pooled_f1(cases: Iterable[tuple[Document, Ints, Ints]]) -> tuple[float, float]:
    """F1 and precision at the TDT tolerance, over documents with their true and their found boundaries."""
    hits = n_true = n_found = 0
    for document, true, found in cases:
        hits += count_hits(document.times[true].tolist(), np.sort(document.times[found]).tolist(), document.tolerance)
        n_true, n_found = n_true + len(true), n_found + len(found)
    return 2 * hits / max(1, n_true + n_found), hits / max(1, n_found)
