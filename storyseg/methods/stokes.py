"""Stokes (2004), the first paper's baseline: boundaries where many chains end and many start."""

import numpy as np

from storyseg.analysis.document import Document
from storyseg.analysis.peaks import ranked_peaks
from storyseg.arrays import Floats, Ints
from storyseg.chains.links import form_chains
from storyseg.fitting.background import Background
from storyseg.fitting.method import Method, Parameters, Segmentation, Training
from storyseg.settings import Settings

# Fixed by hand, which is the paper's complaint against this scheme.
DISTANCE_SECONDS = 120.0
MIN_STORY_SECONDS = 20.0


def boundary_strength(document: Document, distance: float) -> Floats:
    """The chains that end in the sentence before each gap, plus those that start in the sentence after it."""
    chains = form_chains(document, distance)
    first, last = document.term_sentences[chains.first], document.term_sentences[chains.last]
    gaps = np.concatenate((first[first < last], last[first < last] + 1))
    return np.bincount(gaps, minlength=document.size + 1)[:-1].astype(np.float64)


def fit(training: Training) -> Parameters:
    return {"distance": DISTANCE_SECONDS}


def segment(document: Document, parameters: Parameters, background: Background, settings: Settings) -> Segmentation:
    strength = boundary_strength(document, parameters["distance"])
    threshold = strength.sum() / max(1, int(np.count_nonzero(strength)))
    peaks = ranked_peaks(strength)
    boundaries = _strongest_apart(document.times, peaks[strength[peaks] > threshold])
    return Segmentation(strength, boundaries, 1 - threshold / 2 / strength[boundaries])


def _strongest_apart(times: Floats, peaks: Ints) -> Ints:
    free, kept = np.ones(len(times), np.bool_), []
    for peak in peaks:
        if free[peak]:
            kept.append(peak)
            first, last = np.searchsorted(times, (times[peak] - MIN_STORY_SECONDS, times[peak] + MIN_STORY_SECONDS))
            free[first:last] = False
    return np.sort(np.array(kept, np.int64))


METHOD = Method(fit, segment)
