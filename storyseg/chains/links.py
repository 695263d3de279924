"""Lexical chains: repetitions of a term, linked wherever they lie within the maximum chaining distance."""

from typing import NamedTuple

import numpy as np

from storyseg.analysis.document import Document
from storyseg.arrays import Floats, Ints


class Chains(NamedTuple):
    """For each chain, the index in `Document.terms` of its first and its last term."""

    first: Ints
    last: Ints


def sort_by_term(ids: Ints) -> Ints:
    """The indices that order terms by id, and equal ones as in the text. Faster than a stable argsort."""
    return np.sort(ids.astype(np.int64) << 32 | np.arange(len(ids))) & 0xFFFFFFFF


def link_lengths(document: Document) -> tuple[Ints, Floats]:
    """The terms ordered by id, and the time between neighbours in that order: infinite where they differ.

    Length `i` comes before term `i`, and one more length follows the last term.
    """
    order = sort_by_term(document.terms.ids)
    ids, times = document.terms.ids[order], document.term_times[order]
    lengths = np.full(len(order) + 1, np.inf)
    np.subtract(times[1:], times[:-1], out=lengths[1:-1], where=ids[1:] == ids[:-1])
    return order, lengths


def form_chains(document: Document, distance: float) -> Chains:
    order, lengths = link_lengths(document)
    linked = lengths <= distance
    return Chains(order[~linked[:-1] & linked[1:]], order[linked[:-1] & ~linked[1:]])
