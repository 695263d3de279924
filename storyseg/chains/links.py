"""Lexical chains: repetitions of a term, linked wherever they lie within the maximum chaining distance."""

from typing import NamedTuple

import numpy as np

from storyseg.analysis.document import Document
from storyseg.arrays import Flags, Floats, Ints, compiled


class Chains(NamedTuple):
    """For each chain, the index in `Document.terms` of its first and its last term."""

    first: Ints
    last: Ints


class Links(NamedTuple):
    """For each of `Document.terms`, its previous use, and the time since that and until the next: infinite if none."""

    previous: Ints
    before: Floats
    after: Floats

    def endpoints(self, distance: float) -> tuple[Flags, Flags]:
        """Which terms start a chain, and which end one."""
        backward, forward = self.before <= distance, self.after <= distance
        return forward > backward, backward > forward


def sort_by_term(ids: Ints) -> Ints:
    """The indices that order terms by id, and equal ones as in the text. Faster than a stable argsort."""
    return np.sort(ids.astype(np.int64) << 32 | np.arange(len(ids))) & 0xFFFFFFFF


def find_links(document: Document) -> Links:
    size = len(document.terms.ids)
    links = Links(np.empty(size, np.int64), *np.full((2, size), np.inf))
    _link(document.terms.ids, document.term_times, np.full(2 << size.bit_length(), -1, np.int32), *links)
    return links


def form_chains(document: Document, distance: float) -> Chains:
    endpoints = map(np.flatnonzero, find_links(document).endpoints(distance))
    return Chains(*(terms[sort_by_term(document.terms.ids[terms])] for terms in endpoints))


@compiled
def _link(ids: Ints, times: Floats, latest: Ints, previous: Ints, before: Floats, after: Floats) -> None:
    """`latest` is a hash table of each id's latest use."""
    mask = len(latest) - 1
    for term in range(len(ids)):
        slot = ids[term] * 0x1E3779B97F4A7C15 >> 32 & mask
        while latest[slot] >= 0 and ids[latest[slot]] != ids[term]:
            slot = slot + 1 & mask
        previous[term] = earlier = latest[slot]
        latest[slot] = term
        if earlier >= 0:
            before[term] = after[earlier] = times[term] - times[earlier]
