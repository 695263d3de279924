"""The evidence at each gap, as the columns that the network reads."""

import math

import numpy as np

from storyseg.analysis.document import Document
from storyseg.arrays import Floats, Ints, compiled, subroutine
from storyseg.chains.score import ChainFit, normalised_score
from storyseg.fitting.background import Background
from storyseg.languages import ADVERB, CONNECTIVE, NUMBER, OTHER_WORD, PREPOSITION, PRONOUN, ROLES, TIME, VERB
from storyseg.methods.fused import cohesion, markers
from storyseg.methods.fused.grams import Grams
from storyseg.methods.fused.topicality import BUCKETS, TOPICALITY_STEPS
from storyseg.methods.fused.vocabulary import UNSEEN_PASSAGES, Vocabulary, find_repeats, sum_vectors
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
_NOUNS, _WORDS, _VECTORS = (COLUMNS[f"{view} cosines"].start for view in ("noun", "word", "vector"))
_REPEATS, _GRAMMAR, _SHAPE, _RELATIVE = (
    COLUMNS[name].start for name in ("repeats", "grammar", "shape", "relative cosines")
)

type Weighted = tuple[Ints, Floats, Ints]  # ids, their weights, and each sentence's first followed by the total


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
    evidence = np.zeros((document.size, WIDTH), np.float32)
    rarity = np.minimum(background.rarity(document.terms.ids, UNSEEN_PASSAGES), MAX_RARITY)
    nouns, words = (document.terms.ids, rarity, document.term_bounds), (grams.words, topicality, grams.bounds)
    windows = _compare_words(nouns, words, grams.clock, evidence)
    yield
    if "vectors" in vocabulary:
        _compare_vectors(words, vocabulary["words"], vocabulary["vectors"], grams.clock, windows, evidence)
    yield
    evidence[:, COLUMNS["chains"].start] = np.arcsinh(normalised_score(document, chains) * 3) / 3
    text = document.roles, document.transcript.codes, document.offsets, document.term_bounds
    archive = min(1.0, math.log1p(vocabulary["passages"]) / 9), float("vectors" in vocabulary)
    _describe(*text, grams.shingles, grams.clock, words, vocabulary["repeated"], archive, evidence)
    return evidence


@compiled
def _compare_words(nouns: Weighted, words: Weighted, clock: Floats, evidence: Floats) -> Ints:
    """Returns the windows."""
    width = cohesion.band_width(clock)
    windows = cohesion.find_windows(clock, width)
    for (ids, weights, bounds), first in ((nouns, _NOUNS), (words, _WORDS)):
        products = np.zeros((width, len(evidence)), np.float32)
        cohesion.pair_words(ids, weights, bounds, clock, products, evidence[:, first + _WINDOWS :])
        cosines = cohesion.window_cosines(products, windows)
        roots = cosines.ravel()
        for at in range(len(roots)):
            roots[at] = np.sqrt(np.maximum(roots[at], np.float32(0)))
        _place(cosines, evidence, first)
    return windows


@compiled
def _compare_vectors(
    words: Weighted, rows: Ints, vectors: Ints, clock: Floats, windows: Ints, evidence: Floats
) -> None:
    products = np.zeros((cohesion.band_width(clock), len(evidence)), np.float32)
    cohesion.pair_vectors(sum_vectors(words[0], words[2], rows, vectors), products)
    _place(cohesion.window_cosines(products, windows), evidence, _VECTORS)


@compiled
def _describe(
    roles: Ints,
    codes: Ints,
    offsets: Ints,
    term_bounds: Ints,
    shingles: Ints,
    clock: Floats,
    words: Weighted,
    repeated: Ints,
    archive: tuple[float, float],
    evidence: Floats,
) -> None:
    _, topicality, bounds = words
    find_repeats(shingles, bounds, repeated, evidence[:, _REPEATS:])
    _place(_describe_grammar(roles, bounds, codes, offsets), evidence, _GRAMMAR)
    _describe_shape(clock, term_bounds, topicality, bounds, archive, evidence[:, _SHAPE:])
    _standardise(evidence, evidence[:, _RELATIVE:])


@subroutine
def _place(columns: Floats, evidence: Floats, first: int) -> None:
    for gap in range(len(columns)):
        row = evidence[gap, first:]
        for column in range(columns.shape[1]):
            row[column] = columns[gap, column]


@compiled
def _weigh(words: Ints, roles: Ints, topicality: Ints, weights: Floats) -> None:
    for unit in range(len(words)):
        weights[unit] = topicality[words[unit] & BUCKETS - 1] * _ROLE_WEIGHTS[roles[unit]]


@subroutine
def _describe_grammar(roles: Ints, bounds: Ints, codes: Ints, offsets: Ints) -> Floats:
    """The part of speech of a sentence's first word, their counts in its opening, their shares in all, and if it asks.

    Each is taken less its mean: the level is a show's style, and would mislead the network on a new one.
    """
    grammar, means = np.zeros((len(bounds) - 1, 3 * _ROLES + 1), np.float32), np.zeros(3 * _ROLES + 1, np.float32)
    counts = np.zeros(len(_ROLE_WEIGHTS), np.int32)
    for sentence in range(len(grammar)):
        own, row, asks = roles[bounds[sentence] : bounds[sentence + 1]], grammar[sentence], False
        counts.fill(0)
        for part, first, end, scale in (
            (0, 0, 1, 1.0),
            (1, 1, OPENING_UNITS, 0.4),
            (2, OPENING_UNITS, len(own), 4 / (len(own) + 8)),
        ):
            for role in own[first:end]:
                counts[role] += 1
            for role in range(_ROLES):
                row[part * _ROLES + role] = scale * counts[PRONOUN + role]
        text = codes[offsets[sentence] : offsets[sentence + 1]]
        for at in range(len(text)):
            asks |= text[at] == _QUESTION_MARK
        row[-1] = asks
        for column in range(len(means)):
            means[column] += row[column]
    for sentence in range(len(grammar)):
        for column in range(len(means)):
            grammar[sentence, column] -= means[column] * np.float32(1 / len(grammar))
    return grammar


@subroutine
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


@subroutine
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
