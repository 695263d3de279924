"""The evidence at each gap, as the columns that the network reads."""

import numpy as np

from storyseg.analysis.document import Document
from storyseg.arrays import Floats, Ints, compiled
from storyseg.chains.score import ChainFit, normalised_score
from storyseg.fitting.background import Background
from storyseg.languages import ADVERB, CONNECTIVE, NUMBER, OTHER_WORD, PREPOSITION, PRONOUN, ROLES, TIME, VERB
from storyseg.methods.fused import cohesion, markers
from storyseg.methods.fused.grams import SHINGLE, Grams
from storyseg.methods.fused.vocabulary import (
    BUCKETS,
    DIMENSIONS,
    TOPICALITY_STEPS,
    UNSEEN_PASSAGES,
    Vocabulary,
    add_vectors,
    find_repeats,
)

MAX_RARITY = 7.0
_WINDOWS, _LINKS = len(cohesion.WINDOWS), 3 * len(cohesion.LINK_SECONDS)
_ROLES = len(ROLES) - PRONOUN
OPENING_UNITS = 8
# A small archive cannot show that function words mark no topic.
_ROLE_WEIGHTS = np.full(len(ROLES), 1 / TOPICALITY_STEPS, np.float32)
_ROLE_WEIGHTS[[PRONOUN, CONNECTIVE, PREPOSITION]] *= 0.3
_ROLE_WEIGHTS[[OTHER_WORD, ADVERB, VERB, NUMBER, TIME]] *= 0.7
_WIDTHS = {
    "noun cosines": _WINDOWS,
    "noun links": _LINKS,
    "word cosines": _WINDOWS,
    "word links": _LINKS,
    "vector cosines": _WINDOWS,
    "chains": 1,
    "repeats": 2,
    "grammar": 3 * _ROLES + 1,
    "shape": 9,
    "story length": 1,
    "cues": 4,
    "non-story cues": 2,
    # Format-1 networks read no further, so new columns go last.
    "relative cosines": 8,
    "markers": len(markers.SCORES),
}
_ENDS = np.cumsum(list(_WIDTHS.values())).tolist()
COLUMNS = {name: slice(end - width, end) for (name, width), end in zip(_WIDTHS.items(), _ENDS, strict=True)}
WIDTH = _ENDS[-1]


def word_weights(document: Document, grams: Grams, vocabulary: Vocabulary) -> Floats:
    """How far the word at each unit marks a topic."""
    weights: Floats = vocabulary["topicality"].take(grams.words & BUCKETS - 1) * _ROLE_WEIGHTS.take(document.roles)
    return weights


def gather_evidence(
    document: Document,
    grams: Grams,
    topicality: Floats,
    vocabulary: Vocabulary,
    chains: ChainFit,
    background: Background,
) -> Floats:
    """A row for each gap. The columns of the cues, the markers and the story length are left at zero."""
    clock, size = grams.clock, document.size
    evidence = np.zeros((size, WIDTH), np.float32)
    width = cohesion.band_width(clock)
    rarity = np.minimum(background.rarity(document.terms.ids, UNSEEN_PASSAGES), MAX_RARITY, dtype=np.float32)

    for name, ids, weights, bounds in (
        ("noun", document.terms.ids, rarity, document.term_bounds),
        ("word", grams.words, topicality, grams.bounds),
    ):
        products = np.zeros((size, width), np.float32)
        cosines = evidence[:, COLUMNS[f"{name} cosines"]]
        cohesion.pair_words(ids, weights, bounds, clock, products, evidence[:, COLUMNS[f"{name} links"]])
        cohesion.window_cosines(products, clock, cosines)
        np.sqrt(np.maximum(cosines, 0), out=cosines)
    if "vectors" in vocabulary:
        vectors = np.zeros((size, DIMENSIONS), np.float32)
        add_vectors(grams.words, grams.bounds, vocabulary["words"], vocabulary["vectors"], vectors)
        cohesion.pair_vectors(vectors, products)
        cohesion.window_cosines(products, clock, evidence[:, COLUMNS["vector cosines"]])

    evidence[:, COLUMNS["chains"].start] = np.arcsinh(normalised_score(document, chains) * 3) / 3
    repeats = evidence[:, COLUMNS["repeats"]].T
    find_repeats(grams.ids[SHINGLE], grams.bounds, vocabulary["repeated"], repeats[0])
    repeats[1] = repeats[0].mean()  # a whole program that is aired again is still made of stories
    grammar = evidence[:, COLUMNS["grammar"]]
    _count_roles(document.roles, grams.bounds, grammar)
    questions = np.flatnonzero(document.transcript.codes == ord("?"))
    grammar[np.searchsorted(document.offsets, questions, "right") - 1, -1] = 1
    grammar -= grammar.mean(axis=0)  # the level is a show's style, and would mislead the network on a new one
    seconds = clock[1:] - clock[:-1]
    shape = evidence[:, COLUMNS["shape"]].T
    shape[0] = np.log1p(seconds) / 3
    shape[1] = np.exp(-clock[:-1] / 40)
    shape[2] = np.exp((clock[:-1] - clock[-1]) / 40)
    shape[3] = (document.term_bounds[1:] - document.term_bounds[:-1]) / (seconds + 1) / 2
    if len(topicality):
        shape[4] = np.add.reduceat(topicality, grams.bounds[:-1]) / (grams.bounds[1:] - grams.bounds[:-1] + 1) / 4
    shape[5] = np.log1p(clock[-1] / size) / 3
    shape[6] = np.exp(-clock[-1] / 400)
    shape[7] = min(1, np.log1p(vocabulary["passages"]) / 9)
    shape[8] = "vectors" in vocabulary
    cosines = np.concatenate([evidence[:, COLUMNS[f"{name} cosines"]][:, 1:5] for name in ("noun", "word")], axis=1)
    evidence[:, COLUMNS["relative cosines"]] = (cosines - cosines.mean(axis=0)) / (cosines.std(axis=0) + 0.03) / 3
    return evidence


@compiled
def _count_roles(roles: Ints, bounds: Ints, grammar: Floats) -> None:
    """The part of speech of each sentence's first word, then their counts in its opening, then their shares in all."""
    for sentence in range(len(grammar)):
        first, last = bounds[sentence], bounds[sentence + 1]
        share = np.float32(4 / (last - first + 8))
        for unit in range(first, last):
            role = np.int64(roles[unit]) - PRONOUN
            if role >= 0:
                grammar[sentence, role] += unit == first
                grammar[sentence, _ROLES + role] += 0.4 * (unit < first + OPENING_UNITS)
                grammar[sentence, 2 * _ROLES + role] += share
