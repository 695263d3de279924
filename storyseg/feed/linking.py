"""Link stories about the same event, by the mean cosine between their key terms (average linkage).

A day's stories are first grouped among themselves. Each group then joins the most similar live topic, or opens one.
"""

import zlib
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.cluster import hierarchy
from scipy.sparse import csr_array
from scipy.spatial.distance import squareform

from storyseg.arrays import Floats, Ints, compiled, owners
from storyseg.languages.text import fold, unfold

MIN_SIMILARITY = 0.22


class Vectors(NamedTuple):
    """Story `i` has the hashed terms from `bounds[i]` to `bounds[i + 1]`. Its weights have length 1."""

    bounds: Ints
    ids: Ints
    weights: Floats

    def part(self, stories: slice) -> Vectors:
        bounds = self.bounds[stories.start : stories.stop + 1]
        terms = slice(bounds[0], bounds[-1])
        return Vectors(bounds - bounds[0], self.ids[terms], self.weights[terms])

    def matrix(self) -> csr_array:
        """A row for each story, and a column for each of `np.unique(ids)`."""
        terms, columns = np.unique(self.ids, return_inverse=True)
        return csr_array((self.weights, columns, self.bounds), shape=(len(self.bounds) - 1, len(terms)))


class Links(NamedTuple):
    """For each new story."""

    groups: Ints  # the first new story of its group
    topics: Ints  # the live topic that its group joins, or -1
    scores: Floats  # its mean cosine with that topic's stories, or else with its group's


def vectorise(terms: pa.ListArray) -> Vectors:
    """From the `terms` column of `stories`. Letter case and Chinese script make no difference."""
    bounds = np.append(0, pc.list_value_length(terms).to_numpy().cumsum()).astype(np.int32)
    flat = terms.flatten()
    names = flat.field("term").dictionary_encode()
    joined = "\n".join(pc.replace_substring(names.dictionary, "\n", " ").to_pylist())
    ids = np.fromiter(map(zlib.crc32, unfold(fold(joined)).encode().split(b"\n")), np.uint32)
    weights, stories = flat.field("weight").to_numpy(), owners(bounds)
    lengths = np.sqrt(np.bincount(stories, weights**2)) + 1e-12
    return Vectors(bounds, ids[names.indices.to_numpy()], (weights / lengths[stories]).astype(np.float32))


def cosines(first: Vectors, second: Vectors) -> Floats:
    """Between each story of `first` and the one in the same place in `second`."""
    bounds, count = np.append(first.bounds, second.bounds[1:] + first.bounds[-1]), len(first.bounds) - 1
    both = Vectors(bounds, np.append(first.ids, second.ids), np.append(first.weights, second.weights)).matrix()
    return (both[:count] * both[count:]).sum(axis=1)


def link(new: Vectors, live: Vectors, live_topics: Ints) -> Links:
    """`live_topics` numbers the topic of each story in `live`, and is -1 for one that does not count.

    Time and memory grow with the square of the new stories.
    """
    matrix = new.matrix()
    similarity = (matrix @ matrix.T).toarray()
    clusters = _clusters(similarity)
    _, firsts, groups, sizes = np.unique(clusters, return_index=True, return_inverse=True, return_counts=True)
    scores = (similarity * (groups[:, None] == groups)).sum(axis=1) / sizes[groups]

    slot_count = 1 << (4 * len(new.ids)).bit_length()  # few enough are taken that most live terms meet none
    slots = new.ids % slot_count
    by_slot = np.argsort(slots)
    postings = Vectors(
        np.append(0, np.bincount(slots, minlength=slot_count).cumsum()), new.ids[by_slot], new.weights[by_slot]
    )
    topics = np.full(len(sizes), -1)
    counted = np.flatnonzero(live_topics >= 0)
    by_topic = counted[np.argsort(live_topics[counted], kind="stable")]
    _join_topics(postings, owners(new.bounds)[by_slot], groups, sizes, live, live_topics, by_topic, topics, scores)
    return Links(firsts[groups], topics[groups], scores.clip(0, 1))


def _clusters(similarity: Floats) -> Ints:
    """A number for each story's cluster. The tree is cut here, since the checks of `fcluster` outweigh a small day."""
    count, distances = len(similarity), squareform((1 - similarity).clip(0), checks=False).astype(np.float64)
    roots = np.arange(2 * count)
    if (distances <= 1 - MIN_SIMILARITY).any():
        tree = hierarchy.linkage(distances, "average")
        merges = tree[tree[:, 2] <= 1 - MIN_SIMILARITY, :2].astype(np.int64)
        for node in reversed(range(len(merges))):
            roots[merges[node]] = roots[count + node]
    return roots[:count]


@compiled
def _join_topics(
    postings: Vectors,
    stories: Ints,
    groups: Ints,
    sizes: Ints,
    live: Vectors,
    live_topics: Ints,
    by_topic: Ints,
    topics: Ints,
    scores: Floats,
) -> None:
    """Give each group its best topic. `postings` holds the new stories' terms by slot, and `stories` says whose."""
    sums, means = np.zeros(len(groups), np.float32), np.zeros(len(sizes), np.float32)
    best, members = np.full(len(sizes), MIN_SIMILARITY), 0
    last_slot = len(postings.bounds) - 2  # their number is a power of two
    for place in range(len(by_topic)):
        member, members = by_topic[place], members + 1
        for term in range(live.bounds[member], live.bounds[member + 1]):
            slot = live.ids[term] & last_slot
            for posting in range(postings.bounds[slot], postings.bounds[slot + 1]):
                if postings.ids[posting] == live.ids[term]:
                    sums[stories[posting]] += live.weights[term] * postings.weights[posting]
        topic = live_topics[member]
        if place + 1 < len(by_topic) and live_topics[by_topic[place + 1]] == topic:
            continue
        close, least = 0, np.float32(MIN_SIMILARITY * members)
        for story in range(len(sums)):
            close += sums[story] > least
        if close:  # few topics are
            means[:] = 0
            for story in range(len(sums)):
                means[groups[story]] += sums[story] / (members * sizes[groups[story]])
            for story in range(len(sums)):
                group = groups[story]
                if means[group] > best[group]:
                    best[group], topics[group] = means[group], topic
                if topics[group] == topic:
                    scores[story] = sums[story] / members
        sums[:] = 0
        members = 0
