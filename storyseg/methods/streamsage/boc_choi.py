"""StreamSage's section 2.2, after Choi (2000): cut at the deeper minima of the similarity between windows.

It reads one program at a time, and learns nothing from the archive.
"""

import numpy as np
from scipy.special import expit

from storyseg.analysis.document import Document
from storyseg.analysis.peaks import ranked_peaks
from storyseg.arrays import Floats, Ints, owners, running_total
from storyseg.chains.links import sort_by_term
from storyseg.fitting.background import Background
from storyseg.fitting.method import Method, Parameters, Segmentation, Training
from storyseg.methods.streamsage.bands import PairTotals, band_products, incidence
from storyseg.methods.streamsage.pruning import prune
from storyseg.methods.streamsage.selection import finish, keep_apart
from storyseg.settings import Settings

WINDOW = 5  # sentences, as are the next four
BUNDLE = 12
MIN_STORY = 3
BURST_GAP = 8
BURST_REACH = 90
BURST_MENTIONS = 6  # an unbroken stretch counts anew after this many
PRIOR_TERMS = 3  # unshared ones added to every sentence, so that two very short ones are not alike by chance
FLOOR = 0.15  # of the mean similarity, added to both sides of a ratio
MIN_DEPTH = 1.15


def similarity_band(document: Document, width: int) -> Floats:
    """The root of the cosine between nearby sentences. Like Choi's ranks, the root evens out large values."""
    terms, columns = np.unique(document.terms.ids, return_inverse=True)
    vectors = incidence(document.term_sentences, columns, (document.size, len(terms)))
    sentences = owners(vectors.indptr)
    weights = 1 / _bursts(vectors.indices, sentences)
    lengths = np.sqrt(np.bincount(sentences, weights**2, document.size) + PRIOR_TERMS)
    vectors.data[:] = weights / lengths[sentences]
    return np.sqrt(band_products(vectors, vectors, width))


def _bursts(terms: Ints, sentences: Ints) -> Ints:
    """For each mention, in how many separate stretches around it the term occurs. A topic word has one."""
    order = sort_by_term(terms)
    places = terms[order].astype(np.int64) << 32 | sentences[order]
    opened = running_total(np.diff(places, prepend=-BURST_GAP) >= BURST_GAP)
    first, end = np.searchsorted(places, places - BURST_REACH), np.searchsorted(places, places + BURST_REACH)
    bursts = np.empty(len(terms), np.int64)
    bursts[order] = np.maximum(1 + opened[end] - opened[first + 1], (end - first) // BURST_MENTIONS)
    return bursts


def _similarities(totals: PairTotals, first: Ints, gap: Ints, end: Ints) -> tuple[Floats, Floats]:
    """The mean similarity inside the two windows that meet at a gap, and that between them."""
    before, after = gap - first, end - gap
    pairs = (before * (before - 1) + after * (after - 1)) / 2
    inside = (totals.within(first, gap) + totals.within(gap, end)) / np.maximum(1, pairs)
    return inside, totals.across(first, gap, end) / np.maximum(1, before * after)


def find_boundaries(document: Document) -> tuple[Floats, Ints]:
    """The confidence at each gap, and the boundaries."""
    size, gaps = document.size, np.arange(document.size)
    totals = PairTotals(similarity_band(document, 2 * BUNDLE - 1))
    inside, between = _similarities(totals, np.maximum(0, gaps - WINDOW), gaps, np.minimum(size, gaps + WINDOW))
    floor = FLOOR * inside.mean() or 1
    depths = np.log((inside + floor) / (between + floor))
    depths[[0, min(1, size - 1), -1]] = 0  # a window of one sentence says too little
    minima = ranked_peaks(depths)
    minima = np.sort(keep_apart(minima[depths[minima] > MIN_DEPTH / 2], gaps, MIN_STORY))

    # Windows may straddle other boundaries, or miss a longer story's links, so the bundles of sentences between the
    # minima are compared too.
    def margins_of(first: Ints, gap: Ints, end: Ints) -> Floats:
        inside, between = _similarities(totals, np.maximum(first, gap - BUNDLE), gap, np.minimum(end, gap + BUNDLE))
        return (depths[gap] + np.log((inside + floor) / (between + floor))) / 2 - MIN_DEPTH

    boundaries, kept = prune(minima, size, margins_of)
    margins = np.minimum(depths - MIN_DEPTH, (depths - MIN_DEPTH) / 2)
    margins[boundaries] = kept
    return expit(2 * margins), boundaries


def fit(training: Training) -> Parameters:
    return {}


def segment(document: Document, parameters: Parameters, background: Background, settings: Settings) -> Segmentation:
    return finish(document, *find_boundaries(document), settings)


METHOD = Method(fit, segment)
