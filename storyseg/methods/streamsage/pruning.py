"""Take out boundaries whose two sides turn out to be one story."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from storyseg.analysis.document import Document
from storyseg.arrays import Floats, Ints, owners, running_total
from storyseg.fitting.background import Background

REACH_SECONDS = 120


def prune(boundaries: Ints, size: int, margins_of: Callable[[Ints, Ints, Ints], Floats]) -> tuple[Ints, Floats]:
    """The boundaries that keep a margin of 0 or more, and their margins.

    `margins_of` gets the boundary before each, itself and the one after. Taking one out changes the stories of its
    neighbours, so of several in a row the weakest goes first, and the others are judged again.
    """
    while True:
        edges = np.concatenate(([0], boundaries, [size]))
        margins = margins_of(edges[:-2], boundaries, edges[2:])
        around = np.concatenate(([np.inf], margins, [np.inf]))
        weakest = (margins <= around[:-2]) & (margins <= around[2:]) & (margins < 0)
        if not weakest.any():
            return boundaries, margins
        boundaries = boundaries[~weakest]


def story_similarity(document: Document, background: Background) -> Callable[[Ints, Ints, Ints], Floats]:
    """A function for the cosine between the two stories at each boundary, with terms weighted by rarity."""
    terms, columns = np.unique(document.terms.ids, return_inverse=True)
    rarity, times, bounds = background.rarity(terms), document.times, document.term_bounds

    def vectors(first: Ints, end: Ints) -> csr_array:
        starts = running_total(bounds[end] - bounds[first])
        members = np.arange(starts[-1]) + (bounds[first] - starts[:-1])[owners(starts)]
        matrix = csr_array((np.ones(len(members)), columns[members], starts), (len(first), len(terms)))
        matrix.sum_duplicates()
        weights, rows = np.sqrt(matrix.data) * rarity[matrix.indices], owners(matrix.indptr)
        matrix.data = weights / np.sqrt(np.bincount(rows, weights**2))[rows]
        return matrix

    def similarity(first: Ints, gap: Ints, end: Ints) -> Floats:
        first = np.searchsorted(times, times[gap] - REACH_SECONDS).clip(first, gap)
        end = np.searchsorted(times, times[gap] + REACH_SECONDS).clip(gap, end)
        return (vectors(first, gap) * vectors(gap, end)).sum(axis=1)

    return similarity
