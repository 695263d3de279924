"""StreamSage's section 2.4: markers, noun-link and boc-choi combined and pruned, with short stories added."""

import numpy as np
from scipy.special import expit

from storyseg.analysis.document import Document
from storyseg.arrays import Flags, Floats, Ints
from storyseg.fitting.background import Background
from storyseg.fitting.method import Method, Parameters, Segmentation
from storyseg.methods.streamsage import boc_choi, induced_ngrams, noun_link
from storyseg.methods.streamsage.frequency import count_frequency
from storyseg.methods.streamsage.markers import marker_strength
from storyseg.methods.streamsage.pruning import prune, story_similarity
from storyseg.methods.streamsage.selection import best_first, either, finish, keep_apart
from storyseg.methods.streamsage.short_stories import MIN_SECONDS, find_short_stories
from storyseg.settings import Settings

BELIEVED_MARKER, UNPRUNED_MARKER = 0.2, 0.4
AGREEMENT_SENTENCES = 2
# The confidence that the other method must have in a boundary that only this one finds.
NOUN_LINK_CHECK, BOC_CHOI_CHECK = 0.4, 0.25
BELIEVED_CONFIDENCE = 0.5
MIN_CONFIDENCE, SIMILARITY_COST = 0.2, 5


def believed(by_links: tuple[Floats, Ints], by_windows: tuple[Floats, Ints], markers: Floats) -> Flags:
    """The gaps that a marker indicates, or both methods, or one that passes the other's check."""
    gaps = markers >= BELIEVED_MARKER
    for (_, own), (confidence, others), check in (
        (by_links, by_windows, NOUN_LINK_CHECK),
        (by_windows, by_links, BOC_CHOI_CHECK),
    ):
        first = np.searchsorted(others, own - AGREEMENT_SENTENCES)
        agreed = np.searchsorted(others, own + AGREEMENT_SENTENCES, "right") > first
        gaps[own] |= agreed | (either(confidence[own], markers[own]) >= check)
    return gaps


def joint_confidence(document: Document, links: Floats, windows: Floats, markers: Floats, turn: Floats) -> Floats:
    """The three parts' confidence, raised where a sentence reads as a lead: after a pause, and rich in new terms."""
    richness = np.log1p(np.diff(document.term_bounds))
    lead = 0.7 * turn + richness - richness.mean() + np.log1p(document.pauses)
    confidence = expit(1.5 * links + 2.5 * windows + 7 * markers + lead - 3.5)
    confidence[0] = 0
    return confidence


def segment(document: Document, parameters: Parameters, background: Background, settings: Settings) -> Segmentation:
    links, distance = noun_link.link_band(document, parameters)
    by_links, by_windows = noun_link.find_boundaries(document, links, distance), boc_choi.find_boundaries(document)
    markers = marker_strength(document, parameters["markers"])
    confidence = joint_confidence(document, by_links[0], by_windows[0], markers, noun_link.turn(links, distance))

    gaps: Ints = np.flatnonzero(believed(by_links, by_windows, markers) | (confidence > BELIEVED_CONFIDENCE))
    gaps = keep_apart(best_first(gaps, confidence), document.times, induced_ngrams.MIN_STORY_SECONDS)
    edges = find_short_stories(document, links, confidence).ravel()
    edges = best_first(edges[(edges > 0) & (edges < document.size)], confidence)
    gaps = np.sort(keep_apart(np.concatenate((gaps, edges)), document.times, MIN_SECONDS))

    similarity = story_similarity(document, background)
    support = np.where(markers >= UNPRUNED_MARKER, np.inf, confidence - MIN_CONFIDENCE)
    boundaries, _ = prune(
        gaps, document.size, lambda first, gap, end: support[gap] - SIMILARITY_COST * similarity(first, gap, end)
    )
    return finish(document, confidence, boundaries, settings)


METHOD = Method(induced_ngrams.fit, segment, count_frequency)
