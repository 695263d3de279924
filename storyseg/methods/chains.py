"""Chan, Xie and Meng (2007): the n best local maxima of the chain-endpoint score."""

import numpy as np

from storyseg.analysis.document import Document
from storyseg.analysis.peaks import pooled_f1, ranked_peaks
from storyseg.arrays import Floats, Ints
from storyseg.chains.score import BUILT_IN, MIN_ENDPOINTS, fit_chains, guess_boundaries, normalised_score
from storyseg.fitting.background import Background
from storyseg.fitting.method import Method, Parameters, Segmentation, Training
from storyseg.fitting.model import Model
from storyseg.settings import Settings

BUILT_IN_STORY_SECONDS = 90.0
ONE_STORY_SECONDS = 86_400.0
STORY_SECONDS_GRID = np.geomspace(15, 1200, 90)
SLOPE_GRID = (0, 0.5, 1)
TUNING_SLOTS = 600


def fit(training: Training) -> Parameters:
    chains = fit_chains(training.endpoints, training.settings.distribution)
    cases = []
    for document in training.documents[: training.labelled or None].within(TUNING_SLOTS):
        true = guess_boundaries(document) if document.labels is None else document.labels
        cases.append((document, true, ranked_peaks(normalised_score(document, chains))))

    if not any(len(true) for _, true, _ in cases):
        seconds = ONE_STORY_SECONDS if training.labelled else BUILT_IN_STORY_SECONDS
        return {"chains": chains, "story_seconds": seconds, "length_curve": np.array([[0], [seconds]])}

    # A curve gives the seconds for each story, by a program's duration. A slope of 1 is the paper's fixed n, and
    # 0 a fixed story length. Past the durations fitted the curve is flat, so that n follows the duration.
    durations = np.quantile([document.duration + 1 for document, _, _ in cases], (0.02, 0.25, 0.5, 0.75, 0.98))
    curves = [
        np.array([durations, seconds * (durations / durations[2]) ** slope]).round(2)
        for slope in SLOPE_GRID
        for seconds in STORY_SECONDS_GRID
    ]

    def f1_with(curve: Floats) -> float:
        found = ((each, true, _n_best(each, peaks, np.interp(each.duration, *curve))) for each, true, peaks in cases)
        return pooled_f1(found)[0]

    rough = max(range(0, len(STORY_SECONDS_GRID), 4), key=lambda index: f1_with(curves[index]))
    near = (curve for index, curve in enumerate(curves) if abs(index % len(STORY_SECONDS_GRID) - rough) <= 6)
    curve = max(near, key=f1_with)
    return {"chains": chains, "story_seconds": float(curve[1, 2]), "length_curve": curve}


def segment(document: Document, parameters: Parameters, background: Background, settings: Settings) -> Segmentation:
    scores = normalised_score(document, parameters["chains"])
    peaks = ranked_peaks(scores)
    story_seconds = settings.story_length or float(np.interp(document.duration, *parameters["length_curve"]))
    boundaries = np.sort(_n_best(document, peaks[scores[peaks] > scores.min()], story_seconds))
    return Segmentation(scores, boundaries, 1 / (1 + np.exp(-scores[boundaries] / (scores.std() or 1))))


def _n_best(document: Document, peaks: Ints, story_seconds: float) -> Ints:
    seconds = document.duration - document.transcript.looped_seconds
    return peaks[: max(0, round(seconds / story_seconds) - 1)]


def distribution_notice(model: Model) -> str | None:
    """What the user must be told if the model was asked for a distribution that some of its shows go without."""
    asked, built_in = model.settings.distribution, BUILT_IN["distribution"]
    if asked == built_in:
        return None

    def falls_back(show: str) -> bool:
        languages = (language for language in model.fit_for(show).languages.values() if language.programs)
        groups = (parameters for language in languages for parameters in language.groups.values())
        return any(parameters.get("chains", {}).get("distribution") == built_in for parameters in groups)

    if not (shows := list(filter(falls_back, model.fits))):
        return None
    where = f" in {len(shows)} of {len(model.fits)} shows, such as {shows[0]!r}" if len(model.fits) > 1 else ""
    reason = f"fewer than {MIN_ENDPOINTS} chain endpoints were found{where}"
    return f"{reason}, so the built-in {built_in} distribution is used in place of {asked}"


METHOD = Method(fit, segment, uses_endpoints=True, by_length=True)
