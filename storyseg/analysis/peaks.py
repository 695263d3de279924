"""Search over a score at each gap, and the F1 by which a search is tuned."""

from collections.abc import Iterable

import numpy as np

from storyseg.analysis.document import Document
from storyseg.analysis.matching import count_hits
from storyseg.arrays import Floats, Ints, running_total


def moving_average(scores: Floats, times: Floats, reach: float) -> Floats:
    """The mean of the scores within `reach` seconds either side of each."""
    first, last = np.searchsorted(times, times - reach), np.searchsorted(times, times + reach, "right")
    totals = running_total(scores)
    return (totals[last] - totals[first]) / (last - first)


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
