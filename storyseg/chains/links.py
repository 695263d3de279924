"""Lexical chains: repetitions of a term, linked wherever they lie within the maximum chaining distance."""

from typing import NamedTuple

import numpy as np

from storyseg.analysis.document import Document
from storyseg.arrays import HASH_FACTOR, Flags, Floats, Ints, compiled, hash_slots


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
    return _link(document.terms.ids, document.term_times)


def form_chains(document: Document, distance: float) -> Chains:
    endpoints = map(np.flatnonzero, find_links(document).endpoints(distance))
    return Chains(*(terms[sort_by_term(document.terms.ids[terms])] for terms in endpoints))


@compiled
def _link(ids: Ints, times: Floats) -> Links:
    previous, before, after = np.empty(len(ids), np.int64), np.empty(len(ids)), np.empty(len(ids))
    latest = hash_slots(len(ids))  # each id's latest use, counted from 1
    for term in range(len(ids)):
        slot = ids[term] * HASH_FACTOR >> 32 & len(latest) - 1
        while latest[slot] and ids[latest[slot] - 1] != ids[term]:
            slot = slot + 1 & len(latest) - 1
        previous[term] = earlier = latest[slot] - 1
        latest[slot], before[term], after[term] = term + 1, np.inf, np.inf
        if earlier >= 0:
            before[term] = after[earlier] = times[term] - times[earlier]
    return Links(previous, before, after)
