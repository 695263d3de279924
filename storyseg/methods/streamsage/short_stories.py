"""The module that StreamSage's authors asked for: stories of a sentence or a few, which windows of five blur."""

import numpy as np

from storyseg.analysis.document import Document
from storyseg.arrays import Floats, Ints, running_total
from storyseg.methods.streamsage.bands import PairTotals, per_sentence

MIN_SECONDS, MAX_SECONDS = 8, 35
MIN_TERMS = 12
MIN_EDGE_CONFIDENCE = 0.1
SPARE_LINKS = 1.0  # to the sentences around it, beyond as many as it has inside


def find_short_stories(document: Document, links: Floats, confidence: Floats) -> Ints:
    """A row for each short stretch with a subject of its own: its first sentence, and the one after its last.

    Such a stretch is rich in terms, and they link to each other, or to nothing, rather than to its surroundings.
    """
    size, width = links.shape
    first, extra = np.nonzero(np.add.outer(np.arange(size), np.arange(width)) < size)
    end = first + extra + 1
    seconds, terms = (each[end] - each[first] for each in (document.times, document.term_bounds))
    edges = np.concatenate(([1], confidence[1:], [1]))
    likely = (seconds >= MIN_SECONDS) & (seconds <= MAX_SECONDS) & (terms >= MIN_TERMS)
    likely &= np.minimum(edges[first], edges[end]) >= MIN_EDGE_CONFIDENCE
    first, end = first[likely], end[likely]

    inside, linked = PairTotals(links).within(first, end), running_total(per_sentence(links))
    outside = linked[end] - linked[first] - 2 * inside
    return np.column_stack((first, end))[outside <= inside + SPARE_LINKS]
