"""StreamSage's section 2.4: markers, noun-link and boc-choi combined, with short stories added."""

import numpy as np

from storyseg.arrays import Flags, Floats, Ints
from storyseg.background import Background
from storyseg.document import Document
from storyseg.methods import Method, Parameters, Segmentation, boc_choi, induced_ngrams, noun_link
from storyseg.settings import Settings
from storyseg.streamsage.frequency import count_frequency
from storyseg.streamsage.markers import marker_strength
from storyseg.streamsage.selection import best_first, either, finish, keep_apart
from storyseg.streamsage.short_stories import MIN_SECONDS, find_short_stories

BELIEVED_MARKER = 0.25
AGREEMENT_SENTENCES = 2
# The confidence that the other method must have in a boundary that only this one finds.
NOUN_LINK_CHECK, BOC_CHOI_CHECK = 0.6, 0.4


def believed(by_links: tuple[Floats, Ints], by_windows: tuple[Floats, Ints], markers: Floats) -> Flags:
    """The gaps that a strong marker indicates, or both methods, or one whose check by the other it passes."""
    gaps = markers >= BELIEVED_MARKER
    for (_, own), (confidence, others), check in (
        (by_links, by_windows, NOUN_LINK_CHECK),
        (by_windows, by_links, BOC_CHOI_CHECK),
    ):
        first = np.searchsorted(others, own - AGREEMENT_SENTENCES)
        agreed = np.searchsorted(others, own + AGREEMENT_SENTENCES, "right") > first
        gaps[own] |= agreed | (either(confidence[own], markers[own]) >= check)
    return gaps


def segment(document: Document, parameters: Parameters, background: Background, settings: Settings) -> Segmentation:
    links, distance = noun_link.link_band(document, parameters)
    by_links, by_windows = noun_link.find_boundaries(document, links, distance), boc_choi.find_boundaries(document)
    markers = marker_strength(document, parameters["markers"])
    confidence = either((by_links[0] + by_windows[0]) / 2, markers)

    gaps = best_first(np.flatnonzero(believed(by_links, by_windows, markers)), confidence)
    gaps = keep_apart(gaps, document.times, induced_ngrams.MIN_STORY_SECONDS)
    edges = find_short_stories(document, links, confidence).ravel()
    edges = best_first(edges[(edges > 0) & (edges < document.size)], confidence)
    boundaries = np.sort(keep_apart(np.concatenate((gaps, edges)), document.times, MIN_SECONDS))
    return finish(document, confidence, boundaries, settings)


METHOD = Method(induced_ngrams.fit, segment, count_frequency)
