"""What an archive teaches without labels: which words mark a topic, word vectors, and which text repeats."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from storyseg.analysis.document import Document
from storyseg.arrays import Floats, Ints, subroutine
from storyseg.methods.fused.grams import find_grams
from storyseg.methods.fused.topicality import BUCKETS, Prior, WordUse

UNSEEN_PASSAGES = 20  # assumed to lack each word, or one story alone would make its own words look common
DIMENSIONS = 48
MAX_WORDS = 24_000
MIN_VECTOR_PASSAGES = 400
MAX_VECTOR_PASSAGES = 24_000
MIN_REPEATS = 3
SHINGLE_STRIDE = 4  # one shingle in this many is looked at, chosen by its hash

Vocabulary = dict[str, Any]


def learn_vocabulary(documents: Iterable[Document], prior: Prior) -> Vocabulary:
    use, rows = WordUse(), []
    days: dict[str, list[Ints]] = defaultdict(list)
    fingerprints = set()
    for number, document in enumerate(documents):
        grams = find_grams(document)
        fingerprint = np.sort(grams.shingles)[:8].tobytes()
        if fingerprint in fingerprints:  # aired again
            continue
        fingerprints.add(fingerprint)
        wanted, pairs = use.passages < MAX_VECTOR_PASSAGES, use.add(grams)
        if wanted:
            rows.append(pairs)
        day = (document.program.aired_at or "")[:10] or str(number)
        days[day].append(grams.shingles[grams.shingles & SHINGLE_STRIDE - 1 == 0])

    vocabulary: Vocabulary = {"passages": use.passages, "topicality": use.topicality(prior)}
    vocabulary["repeated"] = _repeated([_distinct(np.concatenate(shingles)) for shingles in days.values()])
    if use.passages >= MIN_VECTOR_PASSAGES:
        rarity = -np.log((use.counts + 1) / (use.passages + UNSEEN_PASSAGES))
        vocabulary |= _word_vectors(np.concatenate(rows), use.counts, rarity)
    return vocabulary


def _distinct(values: Ints) -> Ints:
    values = np.sort(values)
    return values[np.diff(values, prepend=-1) > 0]


def _repeated(days: list[Ints]) -> Ints:
    """A hash table of the shingles heard on several days. A story is often read again, but within the day."""
    shingles, counts = np.unique(np.concatenate([np.empty(0, np.int32), *days]), return_counts=True)
    common = np.flatnonzero(counts >= max(MIN_REPEATS, len(days) / 100))
    shingles = shingles[common[np.argsort(-counts[common], kind="stable")]]
    table = np.full(min(BUCKETS, 8 << len(shingles).bit_length()), -1, np.int32)
    slots, commonest = np.unique(shingles // SHINGLE_STRIDE % len(table), return_index=True)
    table[slots] = shingles[commonest]
    return table


def _word_vectors(pairs: Ints, counts: Ints, rarity: Floats) -> Vocabulary:
    """Latent semantic analysis of passages, by randomised subspace iteration."""
    from scipy.sparse import csr_array

    candidates = np.flatnonzero((counts >= 3) & (rarity > 1))
    words = candidates[np.argsort(-counts[candidates], kind="stable")[:MAX_WORDS]]
    if len(words) < 4 * DIMENSIONS:
        return {}
    index = np.zeros(BUCKETS, np.uint16)  # row 0 of the vectors is for every other word
    index[words] = np.arange(1, len(words) + 1)
    pairs = pairs[index[pairs & BUCKETS - 1] > 0]
    passages, buckets = pairs // BUCKETS, pairs & BUCKETS - 1
    values = rarity[buckets] / np.sqrt(np.bincount(passages, rarity[buckets] ** 2))[passages]
    bounds = np.searchsorted(passages, np.arange(passages[-1] + 2)).astype(np.int32)
    matrix = csr_array(
        (values.astype(np.float32), index[buckets].astype(np.int32), bounds), (len(bounds) - 1, len(words) + 1)
    )
    basis = np.random.default_rng(0).standard_normal((matrix.shape[1], DIMENSIONS + 16), np.float32)
    for _ in range(3):
        basis = matrix.T @ (matrix @ basis)
        squares, rotation = np.linalg.eigh((basis.T @ basis).astype(np.float64))
        basis = basis @ (rotation / np.sqrt(np.maximum(squares, squares[-1] * 1e-7)))[:, ::-1].astype(np.float32)
    vectors = basis[:, 1 : DIMENSIONS + 1]  # the first direction is what all passages share
    vectors[1:] *= (rarity[words] / np.sqrt(np.linalg.norm(vectors[1:], axis=1) + 1e-9))[:, None]
    return {"words": index, "vectors": np.round(vectors * (127 / np.abs(vectors).max())).astype(np.int8, order="C")}


@subroutine
def sum_vectors(words: Ints, bounds: Ints, rows: Ints, vectors: Ints) -> Floats:
    """Each sentence's word vectors, summed."""
    sums, found = np.zeros((len(bounds) - 1, vectors.shape[1]), np.float32), np.empty(len(words) + 3, np.uint16)
    for unit in range(len(words)):  # all look-ups come first, so that they wait for memory together
        found[unit + 3] = rows[np.uint32(words[unit] & BUCKETS - 1)]
    for sentence in range(len(sums)):
        total, count = sums[sentence], np.uint32(0)
        for row in found[bounds[sentence] + 3 : bounds[sentence + 1] + 3]:
            found[count], count = row, np.uint32(count + (row > 0))
        found[count] = found[count + 1] = found[count + 2] = 0  # so that they can be added four at a time
        for at in range(0, count, 4):
            a, b, c, d = found[at], found[at + 1], found[at + 2], found[at + 3]
            for axis in range(len(total)):
                total[axis] += np.int16(vectors[a, axis] + vectors[b, axis] + vectors[c, axis] + vectors[d, axis])
    return sums


@subroutine
def find_repeats(shingles: Ints, bounds: Ints, repeated: Ints, shares: Floats) -> None:
    """How much of each sentence comes word for word on several days, and the mean of that over the program."""
    total, mask = 0.0, np.uint32(len(repeated) - 1)
    for sentence in range(len(shares)):
        known = looked_at = 0
        for shingle in shingles[bounds[sentence] + 4 : bounds[sentence + 1] + 4]:  # each is filed under its last unit
            sampled = shingle & SHINGLE_STRIDE - 1 == 0
            looked_at += sampled
            known += repeated[(np.uint32(shingle) // np.uint32(SHINGLE_STRIDE) & mask) * np.uint32(sampled)] == shingle
        shares[sentence, 0] = share = known / (looked_at + 0.5)
        total += share
    for sentence in range(len(shares)):
        shares[sentence, 1] = total / len(shares)  # a whole program that is aired again is still made of stories
