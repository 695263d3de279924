"""How common each term is in the archive, in a table of fixed size."""

import numpy as np

from storyseg.analysis.document import Document
from storyseg.arrays import Floats, Ints

BUCKETS = 1 << 19
PASSAGE_SECONDS = 60  # about one story


class Background:
    """For each bucket of term ids, how many of the archive's passages hold such a term."""

    def __init__(self, passages: int = 0, counts: Ints | None = None) -> None:
        self.passages = passages
        self.counts = np.zeros(BUCKETS, np.int32) if counts is None else counts

    def add(self, document: Document) -> None:
        passages = (document.times[:-1] // PASSAGE_SECONDS).astype(np.int64)
        self.passages += len(set(passages.tolist()))
        pairs = np.sort(passages[document.term_sentences] * BUCKETS + document.terms.ids % BUCKETS)
        np.add.at(self.counts, pairs[np.diff(pairs, prepend=-1) > 0] % BUCKETS, np.int32(1))

    def merge(self, other: Background) -> None:
        self.passages += other.passages
        self.counts += other.counts

    def rarity(self, ids: Ints, unseen: int = 2) -> Floats:
        """Each term's inverse passage frequency. Positive, since `unseen` passages without it are assumed."""
        return np.log((self.passages + unseen) / (np.minimum(self.counts.take(ids & BUCKETS - 1), self.passages) + 1))
