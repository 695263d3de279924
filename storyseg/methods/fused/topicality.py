"""How far each word marks a topic: as far as using it raises the chance that the next passage uses it too.

A few programs cannot even show which words are function words, so the estimate starts from a shipped prior.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from storyseg.arrays import Floats, Ints, compiled
from storyseg.methods.fused.grams import Grams

BUCKETS = 1 << 18
PASSAGE_SECONDS = 40
TOPICALITY_STEPS = 16  # to a unit of weight, as stored
USUAL_LIFT = 0.12
PRIOR_PASSAGES = 30  # that the prior's share is worth
KNOWN_USES, UNKNOWN_USES = 20, 4  # that its lift is worth, and that the usual lift is
MIN_BROADCASTERS = 3  # of a word in the prior


class Prior(NamedTuple):
    """How several broadcasters use words. Figures are in 255ths."""

    buckets: Ints
    root_shares: Ints  # the square root of the share of passages that use a word
    lifts: Ints  # how far using it raises that share toward 1 in the next passage

    def on(self, words: Ints) -> Prior:
        """The part that bears on these words."""
        wanted = np.zeros(BUCKETS, np.bool_)
        wanted[words & BUCKETS - 1] = True
        (kept,) = wanted.take(self.buckets).nonzero()
        return Prior(*(column.take(kept) for column in self))


NO_PRIOR = Prior(np.empty(0, np.int32), *np.empty((2, 0), np.uint8))


class WordUse:
    """For each bucket of words, the passages that use it, and those of them whose next passage does too."""

    def __init__(self) -> None:
        self.passages = 0
        self.counts, self.carried = np.zeros((2, BUCKETS), np.int32)

    def add(self, grams: Grams) -> Ints:
        """Returns the program's distinct pairs of passage and bucket, each as one number, passage by passage."""
        pairs, self.passages = _count(grams.words, grams.bounds, grams.clock, self.passages, self.counts, self.carried)
        return pairs

    def topicality(self, prior: Prior) -> Ints:
        """For each bucket."""
        table = np.full(BUCKETS, self._weights(np.zeros(1), 0, 0, USUAL_LIFT, UNKNOWN_USES)[0])
        used, known = np.flatnonzero(self.counts > 0), prior.buckets
        table[used] = self._weights(self.counts[used], self.carried[used], 0, USUAL_LIFT, UNKNOWN_USES)
        shares, lifts = (prior.root_shares / 255) ** 2, prior.lifts / 255
        table[known] = self._weights(self.counts[known], self.carried[known], shares, lifts, KNOWN_USES)
        return table

    def _weights(
        self, counts: Ints | Floats, carried: Ints | int, shares: Floats | int, lifts: Floats | float, uses: int
    ) -> Ints:
        share = (counts + 1 + PRIOR_PASSAGES * shares) / (self.passages + 1 + PRIOR_PASSAGES)
        again = _chance_again(counts, carried, share, lifts, uses)
        weights = 1.6 * np.log(again / (share + 0.002)) * np.sqrt(np.sqrt(again / 0.2))
        return (np.clip(weights, 0, 7) * TOPICALITY_STEPS).astype(np.uint8)


def learn_prior(broadcasters: Sequence[WordUse]) -> Prior:
    if len(broadcasters) < MIN_BROADCASTERS:
        return NO_PRIOR
    buckets = np.flatnonzero(np.count_nonzero([use.counts for use in broadcasters], axis=0) >= MIN_BROADCASTERS)
    counts, carried = np.sum([(use.counts[buckets], use.carried[buckets]) for use in broadcasters], axis=0)
    share = (counts + 1) / (sum(use.passages for use in broadcasters) + 2)
    lifts = (_chance_again(counts, carried, share, USUAL_LIFT, KNOWN_USES) - share) / (1 - share)
    stored = np.rint(255 * np.array([np.sqrt(share), np.maximum(lifts, 0)])).astype(np.uint8)
    return Prior(buckets.astype(np.int32), *stored)


def _chance_again(
    counts: Ints | Floats, carried: Ints | int, share: Floats, lifts: Floats | float, uses: int
) -> Floats:
    return (carried + uses * (lifts + (1 - lifts) * share)) / (counts + uses)


@compiled
def _count(words: Ints, bounds: Ints, clock: Floats, passage: int, counts: Ints, carried: Ints) -> tuple[Ints, int]:
    """Returns the pairs, and the number of passages so far."""
    pairs, size, previous, first = np.empty(len(words) + 1, np.int64), 0, 0, 0
    flags = np.zeros(BUCKETS, np.uint8)  # 1 where this passage uses a bucket, and 2 where the one before did
    for sentence in range(1, len(bounds)):
        for word in words[bounds[sentence - 1] : bounds[sentence]]:
            bucket = word & BUCKETS - 1
            pairs[size], size = passage * BUCKETS + bucket, size + (~flags[bucket] & 1)
            flags[bucket] |= 1
        if sentence + 1 < len(bounds) and clock[sentence] // PASSAGE_SECONDS == clock[sentence - 1] // PASSAGE_SECONDS:
            continue
        for pair in pairs[first:size]:
            counts[pair & BUCKETS - 1] += 1
            carried[pair & BUCKETS - 1] += flags[pair & BUCKETS - 1] >> 1
        for pair in pairs[previous:first]:
            flags[pair & BUCKETS - 1] = 0
        for pair in pairs[first:size]:
            flags[pair & BUCKETS - 1] = 2
        previous, first, passage = first, size, passage + 1
    return pairs[:size].copy(), passage
