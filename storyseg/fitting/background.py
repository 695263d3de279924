"""How common each term is in the archive, in a table of fixed size."""

import numpy as np

from storyseg.analysis.document import Document
from storyseg.arrays import Floats, Ints, compiled

BUCKETS = 1 << 19
PASSAGE_SECONDS = 60  # about one story


class Background:
    """For each bucket of term ids, how many of the archive's passages hold such a term."""

    def __init__(self, passages: int = 0, counts: Ints | None = None) -> None:
        self.passages = passages
        self.counts = np.zeros(BUCKETS, np.int32) if counts is None else counts

    def add(self, document: Document) -> None:
        self.passages += _count(document.times, document.term_bounds, document.terms.ids, self.counts)

    def merge(self, other: Background) -> None:
        self.passages += other.passages
        self.counts += other.counts

    def rarity(self, ids: Ints, unseen: int = 2) -> Floats:
        """Each term's inverse passage frequency. Positive, since `unseen` passages without it are assumed."""
        return np.log(_inverse_shares(self.counts, self.passages, ids, unseen))


@compiled
def _inverse_shares(counts: Ints, passages: int, ids: Ints, unseen: int) -> Floats:
    inverse = np.empty(len(ids), np.float32)
    for term in range(len(ids)):
        inverse[term] = np.float32(passages + unseen) / np.float32(min(counts[ids[term] & BUCKETS - 1], passages) + 1)
    return inverse


@compiled
def _count(times: Floats, bounds: Ints, ids: Ints, counts: Ints) -> int:
    """Counts each bucket once for each passage that holds it, and returns the number of passages."""
    seen, passages, first = np.zeros(BUCKETS // 64, np.int64), 0, 0  # a bit for each bucket
    for sentence in range(1, len(times)):
        if sentence + 1 < len(times) and times[sentence] // PASSAGE_SECONDS == times[sentence - 1] // PASSAGE_SECONDS:
            continue
        for term in range(first, bounds[sentence]):
            bucket = ids[term] & BUCKETS - 1
            counts[bucket] += ~seen[bucket >> 6] >> (bucket & 63) & 1
            seen[bucket >> 6] |= 1 << (bucket & 63)
        for term in range(first, bounds[sentence]):
            seen[(ids[term] & BUCKETS - 1) >> 6] = 0
        passages, first = passages + 1, bounds[sentence]
    return passages
