"""Choosing among gaps: apart from each other, or as many as a known story length asks for."""

import numpy as np

from storyseg.analysis.document import Document
from storyseg.analysis.peaks import ranked_peaks
from storyseg.arrays import Floats, Ints
from storyseg.fitting.method import Segmentation
from storyseg.settings import Settings

SHORTEST_SHARE = 1 / 6  # of a given story length


def either(first: Floats, second: Floats) -> Floats:
    """The confidence that two independent ones give together."""
    return 1 - (1 - first) * (1 - second)


def keep_apart(ranked: Ints, positions: Floats | Ints, distance: float) -> Ints:
    """The gaps, still best first, less each whose position is under `distance` from that of one kept before it."""
    firsts = np.searchsorted(positions, positions[ranked] - distance, "right").tolist()
    ends = np.searchsorted(positions, positions[ranked] + distance).tolist()
    taken, kept = np.zeros(len(positions), np.bool_), []
    for gap, first, end in zip(ranked.tolist(), firsts, ends, strict=True):
        if not taken[gap]:
            kept.append(gap)
            taken[first:end] = True
    return np.array(kept, np.int64)


def best_first(gaps: Ints, scores: Floats) -> Ints:
    return gaps[np.argsort(-scores[gaps], kind="stable")]


def finish(document: Document, confidence: Floats, boundaries: Ints, settings: Settings) -> Segmentation:
    """A method's own boundaries or, given a story length, the best of them, followed if need be by other peaks."""
    if settings.story_length:
        peaks = ranked_peaks(confidence)
        ranked = np.concatenate((best_first(boundaries, confidence), peaks[confidence[peaks] > confidence.min()]))
        wanted = max(0, round(document.duration / settings.story_length) - 1)
        boundaries = np.sort(keep_apart(ranked, document.times, SHORTEST_SHARE * settings.story_length)[:wanted])
    return Segmentation(confidence, boundaries, confidence[boundaries])
