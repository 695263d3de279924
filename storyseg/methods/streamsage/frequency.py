"""Centrality-weighted frequency over the whole archive, and the cut-off that leaves the content words."""

import numpy as np

from storyseg.analysis.document import Document
from storyseg.arrays import Flags, Ints
from storyseg.fitting.background import BUCKETS, PASSAGE_SECONDS

STORIES_PER_MENTION = 3.3
PRIOR_STORIES = 20  # in which no term occurs, so that a single file keeps its topic words
FULL_WEIGHT = 12  # weights are integers, whose sums do not depend on the order of the programs
_CENTRALITY = np.array([12, 12, 12, 10, 10, 8, 8, 6])  # by a term's place among those of its sentence


def passage_of_terms(document: Document) -> Ints:
    """Passages stand in for the paper's newspaper stories. They are numbered from 0, leaving out silent ones."""
    return np.unique(document.times[document.term_sentences] // PASSAGE_SECONDS, return_inverse=True)[1]


def count_frequency(document: Document, tables: dict[str, Ints]) -> None:
    """Add each term once for each passage that holds it, with the weight of its most central mention there."""
    places = np.arange(len(document.terms.ids)) - document.term_bounds[document.term_sentences]
    weights = _CENTRALITY.take(places, mode="clip")
    keys = passage_of_terms(document) * BUCKETS + document.terms.ids % BUCKETS
    keys, weights = np.divmod(np.sort(keys * (FULL_WEIGHT + 1) + weights), FULL_WEIGHT + 1)
    heaviest = np.diff(keys, append=-1) != 0
    if "frequency" not in tables:
        tables["frequency"] = np.zeros(BUCKETS, np.int64)
    np.add.at(tables["frequency"], keys[heaviest] % BUCKETS, weights[heaviest])


def common_terms(tables: dict[str, Ints], passages: int) -> Ints:
    """The buckets of the terms that come more often than once every 3.3 stories."""
    limit = FULL_WEIGHT * (passages + PRIOR_STORIES) / STORIES_PER_MENTION
    return np.flatnonzero(tables.get("frequency", np.zeros(0)) > limit)


def is_content(document: Document, common: Ints) -> Flags:
    return ~np.isin(document.terms.ids % BUCKETS, common)
