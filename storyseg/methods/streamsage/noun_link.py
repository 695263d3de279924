"""StreamSage's section 2.1: link sentences that share content words, and cut where no link breaks."""

from itertools import pairwise

import numpy as np

from storyseg.analysis.document import Document
from storyseg.analysis.peaks import moving_average
from storyseg.arrays import Flags, Floats, Ints
from storyseg.fitting.background import Background
from storyseg.fitting.method import Method, Parameters, Segmentation, Training
from storyseg.methods.streamsage.association import association_band, fit_associations
from storyseg.methods.streamsage.bands import band_products, incidence, per_sentence, spanning
from storyseg.methods.streamsage.frequency import common_terms, count_frequency, is_content
from storyseg.methods.streamsage.selection import finish
from storyseg.settings import Settings

LINK_WORDS = 25  # the link distance is the number of average sentences that hold this many content words
MIN_DISTANCE, MAX_DISTANCE = 2, 20  # sentences
REACH = 3  # link distances over which links count toward confidence
AVERAGE_REACH_SECONDS = 300
ASSOCIATION_SLOTS = 2000


def link_distance(content_words: int, sentences: int) -> int:
    return min(MAX_DISTANCE, max(MIN_DISTANCE, round(LINK_WORDS * sentences / max(1, content_words))))


def link_band(document: Document, parameters: Parameters) -> tuple[Floats, int]:
    """The links between nearby sentences, and the link distance.

    A shared content word counts 1 and a pair of associated ones their mutual information. A total of 1 is a full link.
    """
    content = is_content(document, parameters["common"])
    distance = link_distance(int(content.sum()), document.size)
    words, columns = np.unique(document.terms.ids[content], return_inverse=True)
    holds = incidence(document.term_sentences[content], columns, (document.size, len(words)))
    partial = association_band(document, parameters["associations"], REACH * distance)
    return band_products(holds, holds, REACH * distance) + partial, distance


def find_boundaries(document: Document, links: Floats, distance: int) -> tuple[Floats, Ints]:
    """The confidence at each gap, and the boundaries."""
    unbroken = spanning(links[:, :distance] >= 1) == 0
    fading = _fading(distance)
    # Near either end of the program fewer pairs span a gap, so the mean over the pairs is taken.
    pairs = np.add.outer(np.arange(document.size), np.arange(1, links.shape[1] + 1)) < document.size
    cohesion = spanning(np.sqrt(links) * fading) / np.maximum(1, spanning(pairs * fading))
    usual = moving_average(cohesion, document.times[:-1], AVERAGE_REACH_SECONDS)
    confidence = np.where(usual > 1e-9, np.exp(-2 * cohesion / np.maximum(usual, 1e-9)), 0)
    confidence[0] = 0
    return confidence, _weakest_of_each_run(unbroken, cohesion)


def turn(links: Floats, distance: int) -> Floats:
    """At each gap, how far the sentence after it links forward and the one before it backward."""
    faded = np.sqrt(links) * _fading(distance)
    forward = faded.sum(axis=1)
    return np.diff(np.log1p(forward) - np.log1p(per_sentence(faded) - forward), prepend=0)


def _fading(distance: int) -> Floats:
    return np.exp(-np.arange(REACH * distance) / distance)


def _weakest_of_each_run(unbroken: Flags, cohesion: Floats) -> Ints:
    """A boundary needs linked sentences somewhere on both sides, so a run at either end of the program gives none."""
    linked = np.flatnonzero(~unbroken).tolist()
    runs = [(before + 1, after) for before, after in pairwise(linked) if after > before + 1]
    return np.array([end - 1 - np.argmin(cohesion[first:end][::-1]) for first, end in runs], np.int64)


def fit(training: Training) -> Parameters:
    common = common_terms(training.tables, training.background.passages)
    return {"common": common, "associations": fit_associations(training.documents.within(ASSOCIATION_SLOTS), common)}


def segment(document: Document, parameters: Parameters, background: Background, settings: Settings) -> Segmentation:
    return finish(document, *find_boundaries(document, *link_band(document, parameters)), settings)


METHOD = Method(fit, segment, count_frequency)
