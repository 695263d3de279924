"""Chan, Xie and Meng (2007): the n best local maxima of the chain-endpoint score."""

import numpy as np

from storyseg.arrays import Ints
from storyseg.background import Background
from storyseg.chain_score import fit_chains, guess_boundaries, normalised_score
from storyseg.document import Document
from storyseg.methods import Method, Parameters, Segmentation, Training
from storyseg.peaks import pooled_f1, ranked_peaks
from storyseg.settings import Settings

BUILT_IN_STORY_SECONDS = 90.0
ONE_STORY_SECONDS = 86_400.0
STORY_SECONDS_GRID = np.geomspace(15, 1200, 90)
TUNING_SLOTS = 600


def fit(training: Training) -> Parameters:
    chains = fit_chains(training.endpoints, training.settings.distribution)
    cases = []
    for document in training.documents[: training.labelled or None].within(TUNING_SLOTS):
        true = guess_boundaries(document) if document.labels is None else document.labels
        cases.append((document, true, ranked_peaks(normalised_score(document, chains))))

    # The paper searches n for each length of program. Searching the seconds for each story instead is the same
    # for programs of one length, and carries over to any other.
    def f1_at(story_seconds: float) -> float:
        return pooled_f1((document, true, _n_best(document, peaks, story_seconds)) for document, true, peaks in cases)[
            0
        ]

    found_any = any(len(true) for _, true, _ in cases)
    otherwise = ONE_STORY_SECONDS if training.labelled else BUILT_IN_STORY_SECONDS
    story_seconds = max(STORY_SECONDS_GRID, key=f1_at) if found_any else otherwise
    return {"chains": chains, "story_seconds": round(float(story_seconds), 2)}


def segment(document: Document, parameters: Parameters, background: Background, settings: Settings) -> Segmentation:
    scores = normalised_score(document, parameters["chains"])
    peaks = ranked_peaks(scores)
    story_seconds = settings.story_length or parameters["story_seconds"]
    boundaries = np.sort(_n_best(document, peaks[scores[peaks] > scores.min()], story_seconds))
    return Segmentation(scores, boundaries, 1 / (1 + np.exp(-scores[boundaries] / (scores.std() or 1))))


def _n_best(document: Document, peaks: Ints, story_seconds: float) -> Ints:
    seconds = document.duration - document.transcript.looped_seconds
    return peaks[: max(0, round(seconds / story_seconds) - 1)]


METHOD = Method(fit, segment, uses_endpoints=True, by_length=True)
