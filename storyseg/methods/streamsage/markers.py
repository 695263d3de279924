"""Markers: the n-grams that concentrate just before or just after an archive's candidate boundaries."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from storyseg.analysis.document import Document
from storyseg.arrays import Floats, Ints, owners, running_total
from storyseg.methods.streamsage.ngrams import KEY_BITS, LENGTH_MASK, SIDES, edge_ngrams, fingerprints, spell
from storyseg.methods.streamsage.selection import either

MAX_MARKERS = 400
MIN_VOTES = 5
MIN_WEIGHT = 0.15
DOUBT = 2.0  # standard errors taken off each share
NEXT_TO_CANDIDATE = 0.4  # what a gap one sentence from a candidate counts for
PASSAGE_SENTENCES = 5
MAX_COVERED, WEIGHT_MARGIN = 0.6, 0.15
_SENTENCE_BITS = 63 - KEY_BITS

# For each of `SIDES`, sorted n-gram "keys" and their "weights".
Markers = dict[str, dict[str, Any]]


class _Marker(NamedTuple):
    usefulness: float
    side: str
    key: int
    weight: float
    sentences: Ints  # numbered through all the documents


def induce_markers(
    documents: Sequence[Document], candidates_of: Callable[[Document], Floats]
) -> tuple[Markers, list[dict[str, Any]]]:
    """The markers, and the same as cue phrases, best first. A gap is a candidate to a degree from 0 to 1."""
    candidates, prints = [], []
    for document in documents:
        candidates.append(candidates_of(document))
        prints.append(fingerprints(document))
    bounds = running_total(np.array([len(each) for each in candidates], np.int64))
    found: list[_Marker] = []
    if candidates:
        votes = 1 / _copies(np.concatenate(prints, axis=1))
        for side in SIDES:
            nearness = np.concatenate([_nearness(each, side) for each in candidates])
            for packed in _occurrences(documents, side):
                found += _concentrated(side, *_frequent(packed), nearness, votes)
    best = _without_repeats(sorted(found, key=lambda marker: (-marker.usefulness, marker.side, marker.key)), bounds[-1])

    cues, markers = [], {}
    for marker in best:
        example = documents[int(np.searchsorted(bounds, marker.sentences[0], "right")) - 1]
        cues.append({"phrase": spell(example, marker.side, marker.key), "side": marker.side, "weight": marker.weight})
    for side in SIDES:
        weights = dict(sorted((marker.key, marker.weight) for marker in best if marker.side == side))
        markers[side] = {"keys": np.array(list(weights), np.int64), "weights": np.array(list(weights.values()))}
    return markers, _fragments_last(cues)


def marker_strength(document: Document, markers: Markers) -> Floats:
    """At each gap, the joint weight of the best marker that opens the next sentence and the best closing the last."""
    strength = np.zeros((len(SIDES), document.size + 1))
    for shift, side in enumerate(SIDES):
        keys, weights = markers[side]["keys"], markers[side]["weights"]
        if len(keys):
            ngrams = edge_ngrams(document, side)
            places = np.searchsorted(keys[:-1], ngrams.keys)
            found = keys[places] == ngrams.keys
            np.maximum.at(strength[shift], ngrams.sentences[found] + shift, weights[places[found]])
    strength[:, 0] = 0
    return either(*strength[:, :-1])


def _copies(prints: Ints) -> Floats:
    """How often the passage around each sentence recurs.

    The copies of an advert share one vote, while a lone formula amid fresh text has one each time it is said.
    """
    counts = [np.unique(row, return_inverse=True, return_counts=True)[1:] for row in prints]
    copies = np.pad(np.max([count[which] for which, count in counts], axis=0), PASSAGE_SENTENCES // 2, "edge")
    return np.median(sliding_window_view(copies, PASSAGE_SENTENCES), axis=1)


def _nearness(candidates: Floats, side: str) -> Floats:
    """For each sentence, how far the gap before it ("opens") or after it ("closes") counts as a candidate."""
    padded = np.pad(candidates, (1, 2))
    at_gaps = np.maximum(padded[1:-1], NEXT_TO_CANDIDATE * np.maximum(padded[:-2], padded[2:]))
    return at_gaps[:-1] if side == "opens" else at_gaps[1:]


def _occurrences(documents: Sequence[Document], side: str) -> Iterator[Ints]:
    """Each n-gram's key packed with its sentence. One length at a time, which keeps the working arrays small."""
    by_length: dict[int, list[Ints]] = defaultdict(list)
    count = 0
    for document in documents:
        ngrams = edge_ngrams(document, side)
        at_a_gap = ngrams.sentences != (0 if side == "opens" else document.size - 1)
        packed, lengths = ngrams.keys << _SENTENCE_BITS | count + ngrams.sentences, ngrams.keys & LENGTH_MASK
        for length in range(1, lengths.max(initial=0) + 1):
            by_length[length].append(packed[at_a_gap & (lengths == length)])
        count += document.size
    while by_length:
        yield np.concatenate(by_length.popitem()[1])


def _frequent(packed: Ints) -> tuple[Ints, Ints, Ints]:
    """The n-grams that come often enough, and their sentences: n-gram `i` has those from `bounds[i]` to the next."""
    packed.sort()
    packed = packed[np.diff(packed, prepend=-1) != 0]
    starts = np.flatnonzero(np.diff(packed >> _SENTENCE_BITS, prepend=-1, append=-1))
    sizes = np.diff(starts)
    often = sizes >= MIN_VOTES
    sentences = packed[np.repeat(often, sizes)] & (1 << _SENTENCE_BITS) - 1
    return packed[starts[:-1][often]] >> _SENTENCE_BITS, running_total(sizes[often]), sentences


def _concentrated(
    side: str, keys: Ints, bounds: Ints, sentences: Ints, nearness: Floats, votes: Floats
) -> Iterator[_Marker]:
    """A weight is the share of an n-gram's occurrences near candidates, less doubt, on a scale from chance to 1."""
    ngram, chance = owners(bounds), nearness.mean()
    totals = np.bincount(ngram, votes[sentences])
    shares = np.bincount(ngram, (votes * nearness)[sentences]) / totals
    weights = (shares - chance - DOUBT * nearness.std() / np.sqrt(totals)) / (1 - chance)
    for index in np.flatnonzero((weights >= MIN_WEIGHT) & (totals >= MIN_VOTES)).tolist():
        key, weight, own = (
            int(keys[index]),
            round(float(weights[index]), 3),
            sentences[bounds[index] : bounds[index + 1]],
        )
        # Length counts, so that a whole phrase comes before its parts.
        yield _Marker(weight * (totals[index] * (key & LENGTH_MASK)) ** 0.5, side, key, weight, own)


def _without_repeats(markers: list[_Marker], sentences: int) -> list[_Marker]:
    """Leave out each marker that mostly fires where an earlier one, about as heavy, already does."""
    heaviest, kept = np.zeros(sentences), []
    for marker in markers:
        if np.mean(heaviest[marker.sentences] >= marker.weight - WEIGHT_MARGIN) <= MAX_COVERED:
            kept.append(marker)
            heaviest[marker.sentences] = np.maximum(heaviest[marker.sentences], marker.weight)
    return kept[:MAX_MARKERS]


def _fragments_last(cues: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A piece of a better phrase tells a reader nothing new."""
    phrases = [cue["phrase"] for cue in cues]
    order = sorted(range(len(cues)), key=lambda rank: any(phrases[rank] in better for better in phrases[:rank]))
    return [cues[rank] for rank in order]
