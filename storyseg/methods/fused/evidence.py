"""The evidence at each gap, as the columns that the network reads."""

import math

import numpy as np

from storyseg.analysis.document import Document
from storyseg.arrays import Floats, Ints, compiled
from storyseg.chains.score import ChainFit, normalised_score
from storyseg.fitting.background import Background
from storyseg.languages import ADVERB, CONNECTIVE, NUMBER, OTHER_WORD, PREPOSITION, PRONOUN, ROLES, TIME, VERB
from storyseg.methods.fused import cohesion, markers
from storyseg.methods.fused.grams import SHINGLE, Grams
from storyseg.methods.fused.topicality import BUCKETS, TOPICALITY_STEPS
from storyseg.methods.fused.vocabulary import DIMENSIONS, UNSEEN_PASSAGES, Vocabulary, add_vectors, find_repeats
from storyseg.passes import Passes

MAX_RARITY = 7.0
_WINDOWS, _LINKS = len(cohesion.WINDOWS), 3 * len(cohesion.LINK_SECONDS)
_ROLES = len(ROLES) - PRONOUN
OPENING_UNITS = 8
_QUESTION_MARK = ord("?")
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
_RELATED = np.array([COLUMNS[f"{view} cosines"].start + window for view in ("noun", "word") for window in range(1, 5)])


def word_weights(document: Document, grams: Grams, vocabulary: Vocabulary) -> Floats:
    """How far the word at each unit marks a topic."""
    weights = np.empty(len(grams.words), np.float32)
    _weigh(grams.words, document.roles, vocabulary["topicality"], weights)
    return weights


def gather_evidence(
    document: Document,
    grams: Grams,
    topicality: Floats,
    vocabulary: Vocabulary,
    chains: ChainFit,
    background: Background,
) -> Passes[Floats]:
    """A row for each gap. The columns of the cues, the markers and the story length are left at zero."""
    clock, size = grams.clock, document.size
    evidence = np.zeros((size, WIDTH), np.float32)
    width = cohesion.band_width(clock)
    windows = cohesion.find_windows(clock, width)
    rarity = np.minimum(background.rarity(document.terms.ids, UNSEEN_PASSAGES), MAX_RARITY, dtype=np.float32)

    for name, ids, weights, bounds in (
        ("noun", document.terms.ids, rarity, document.term_bounds),
        ("word", grams.words, topicality, grams.bounds),
    ):
        products = np.zeros((size, width), np.float32)
        cosines = evidence[:, COLUMNS[f"{name} cosines"]]
        cohesion.pair_words(ids, weights, bounds, clock, products, evidence[:, COLUMNS[f"{name} links"]])
        cohesion.window_cosines(products, windows, cosines)
        _take_roots(cosines)
    yield
    if "vectors" in vocabulary:
        vectors = np.zeros((size, DIMENSIONS), np.float32)
        add_vectors(grams.words, grams.bounds, vocabulary["words"], vocabulary["vectors"], vectors)
        cohesion.pair_vectors(vectors, products)
        cohesion.window_cosines(products, windows, evidence[:, COLUMNS["vector cosines"]])
    yield
    evidence[:, COLUMNS["chains"].start] = np.arcsinh(normalised_score(document, chains) * 3) / 3
    repeats = evidence[:, COLUMNS["repeats"]]
    find_repeats(grams.ids[SHINGLE], grams.bounds, vocabulary["repeated"], repeats)
    _describe_grammar(
        document.roles, grams.bounds, document.transcript.codes, document.offsets, evidence[:, COLUMNS["grammar"]]
    )
    archive = min(1.0, math.log1p(vocabulary["passages"]) / 9), float("vectors" in vocabulary)
    _describe_shape(clock, document.term_bounds, topicality, grams.bounds, archive, evidence[:, COLUMNS["shape"]])
    _standardise(evidence, evidence[:, COLUMNS["relative cosines"]])
    return evidence


@compiled
def _weigh(words: Ints, roles: Ints, topicality: Ints, weights: Floats) -> None:
    for unit in range(len(words)):
        weights[unit] = topicality[words[unit] & BUCKETS - 1] * _ROLE_WEIGHTS[roles[unit]]


@compiled
def _take_roots(cosines: Floats) -> None:
    for gap, window in np.ndindex(cosines.shape):
        cosines[gap, window] = np.sqrt(np.maximum(cosines[gap, window], np.float32(0)))


@compiled
def _describe_grammar(roles: Ints, bounds: Ints, codes: Ints, offsets: Ints, grammar: Floats) -> None:
    """The part of speech of a sentence's first word, their counts in its opening, their shares in all, and if it asks.

    Each is taken less its mean: the level is a show's style, and would mislead the network on a new one.
    """
    means, counts = np.zeros(grammar.shape[1], np.float32), np.zeros((3, PRONOUN + _ROLES), np.int32)
    for sentence in range(len(grammar)):
        own, asks = roles[bounds[sentence] : bounds[sentence + 1]], False
        counts.fill(0)
        for part, units in enumerate((1, OPENING_UNITS, len(own))):
            for role in own[:units]:
                counts[part, role] += 1
        for part, scale in enumerate((1.0, 0.4, 4 / (len(own) + 8))):
            for role in range(_ROLES):
                grammar[sentence, part * _ROLES + role] = scale * counts[part, PRONOUN + role]
        text = codes[offsets[sentence] : offsets[sentence + 1]]
        for at in range(len(text)):
            asks |= text[at] == _QUESTION_MARK
        grammar[sentence, -1] = asks
        for column in range(len(means)):
            means[column] += grammar[sentence, column]
    for sentence, column in np.ndindex(grammar.shape):
        grammar[sentence, column] -= means[column] * np.float32(1 / len(grammar))


@compiled
def _describe_shape(
    clock: Floats, terms: Ints, topicality: Floats, bounds: Ints, archive: tuple[float, float], shape: Floats
) -> None:
    program = np.log1p(clock[-1] / len(shape)) / 3, np.exp(-clock[-1] / 400)
    for gap in range(len(shape)):
        seconds, weights = clock[gap + 1] - clock[gap], topicality[bounds[gap] : bounds[gap + 1]]
        total = np.float32(0)
        for unit in range(len(weights)):
            total += weights[unit]
        place = np.exp(-clock[gap] / 40), np.exp((clock[gap] - clock[-1]) / 40)
        density = (terms[gap + 1] - terms[gap]) / (seconds + 1) / 2, total / (len(weights) + 1) / 4
        for column, value in enumerate((np.log(1 + seconds) / 3, *place, *density, *program, *archive)):
            shape[gap, column] = value


@compiled
def _standardise(evidence: Floats, relative: Floats) -> None:
    """The cosines of the even windows, against the program's own mean and spread."""
    for column, source in enumerate(_RELATED):
        total = squares = 0.0
        for value in evidence[:, source]:
            total, squares = total + value, squares + value * value
        mean = total / len(evidence)
        scale = 1 / (3 * (np.sqrt(max(0, squares / len(evidence) - mean * mean)) + 0.03))
        for gap in range(len(evidence)):
            relative[gap, column] = (evidence[gap, source] - mean) * scale
