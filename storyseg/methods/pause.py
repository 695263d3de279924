"""The first paper's simplest baseline: a boundary at every pause longer than a tuned threshold."""

import numpy as np

from storyseg.analysis.document import Document
from storyseg.analysis.peaks import pooled_f1
from storyseg.fitting.background import Background
from storyseg.fitting.method import Method, Parameters, Segmentation, Training
from storyseg.settings import Settings

BUILT_IN_SECONDS = 1.5
THRESHOLD_GRID = np.geomspace(0.1, 20, 60)
TUNING_SLOTS = 600


def fit(training: Training) -> Parameters:
    documents = training.documents[: training.labelled].within(TUNING_SLOTS)
    cases = [
        (document, document.labels) for document in documents if document.labels is not None and document.pauses.any()
    ]

    def f1_at(threshold: float) -> float:
        return pooled_f1((document, true, np.flatnonzero(document.pauses > threshold)) for document, true in cases)[0]

    return {"threshold": round(float(max(THRESHOLD_GRID, key=f1_at)), 3) if cases else BUILT_IN_SECONDS}


def segment(document: Document, parameters: Parameters, background: Background, settings: Settings) -> Segmentation:
    pauses, threshold = document.pauses, parameters["threshold"]
    boundaries = np.flatnonzero(pauses > threshold)
    return Segmentation(pauses, boundaries, 1 - threshold / 2 / pauses[boundaries])


METHOD = Method(fit, segment, by_length=True)
