"""Discourse markers: short phrases that several broadcasters use, weighed by logistic regression.

A phrase is up to three words, or four Chinese characters, at one place in a sentence. All names count as one word, and
so do all numbers. Only hashes are kept: a table has a row for each slot, with a weight for each of `SCORES` and then a
check on the phrase's key.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from storyseg.analysis.document import Document
from storyseg.arrays import HASH_FACTOR, Floats, Ints, compiled, running_total, subroutine
from storyseg.languages import INSIDE_WORD, NAME, NUMBER
from storyseg.languages.text import SPACE
from storyseg.methods.fused.network import BOUNDARY, NON_STORY, logit

OPENS, CLOSES, FILLER = SCORES = range(3)  # what a phrase says of its sentence
CHECK = len(SCORES)
SLOTS = 1 << 16
MAX_WORDS, MAX_UNITS = 3, 4
OPENING_WORDS = 6
FIRST, OPENING, LAST, ANYWHERE = range(4)  # places, kept in a key's last two bits
SCALES = np.array([1, 0.6, 1, 0.35], np.float32)
_TWENTIETHS = np.rint(20 * SCALES).astype(np.int32)  # whole numbers are summed faster
EPOCHS, RATE, DAMPING = 3, 0.2, 10.0
FILLER_SHARE = 0.2
WEIGHT_STEP = 1 / 64  # as stored


class Markers(NamedTuple):
    """The phrases of one program."""

    keys: Ints
    bounds: Ints  # each sentence's first key, followed by the total

    def only(self, known: Ints) -> Markers:
        """Those in `known`, which holds a key for each slot."""
        kept = known.take(slots_of(self.keys)) == self.keys
        return Markers(self.keys[kept], running_total(kept)[self.bounds])


def find_markers(document: Document) -> Markers:
    transcript = document.transcript
    speech = transcript.units.ids, document.roles, document.unit_bounds
    return Markers(*_hash_phrases(*speech, transcript.codes, transcript.classes, document.offsets))


def slots_of(keys: Ints) -> Ints:
    return keys >> 2 & SLOTS - 1


def marker_scores(markers: Markers, table: Ints) -> Floats:
    """The log-odds that each sentence's phrases add to each of `SCORES`."""
    scores = np.zeros((len(markers.bounds) - 1, len(SCORES)), np.float32)
    _score(markers.keys, markers.bounds, table, scores)
    return scores


def learn_markers(programs: Sequence[tuple[Markers, Floats, float]], known: Ints) -> Ints:
    """A table, by AdaGrad, from each program's known phrases, its targets for the network, and how much it counts."""
    weights, squares = np.zeros((2, SLOTS, len(SCORES)), np.float32)
    generator = np.random.default_rng(0)
    for _ in range(EPOCHS):
        for index in generator.permutation(len(programs)):
            markers, targets, importance = programs[index]
            share = (targets[:, BOUNDARY].sum() + 0.5) / (len(targets) + 2)  # its own, since shows differ in pace
            biases = logit(np.array([share, share, FILLER_SHARE]))
            scores = np.column_stack((targets[:-1, BOUNDARY], targets[1:, BOUNDARY], targets[:-1, NON_STORY]))
            _descend(markers.keys, markers.bounds, scores, biases, importance, weights, squares)
    steps = np.clip(np.rint(weights / WEIGHT_STEP), -127, 127)
    return np.column_stack((steps, (known >> 18 & 127) * steps.any(axis=1))).astype(np.int8)


@subroutine
def _key(phrase: int, place: int) -> int:
    return (phrase + place) * 0x2545F4914F6CDD1D >> 32 & 0x7FFFFFFC | place


@compiled
def _hash_phrases(
    units: Ints, roles: Ints, sentences: Ints, codes: Ints, classes: Ints, offsets: Ints
) -> tuple[Ints, Ints]:
    keys = np.empty(MAX_WORDS * (len(units) + (OPENING_WORDS + 2) * len(sentences)), np.int32)
    words, lengths = np.empty(len(units) + 1, np.int64), np.empty(len(units) + 1, np.int64)
    bounds, count = np.zeros(len(sentences), np.int64), np.uint32(0)
    for sentence in range(len(sentences) - 1):
        first, end = sentences[sentence], sentences[sentence + 1]
        size = _list_words(units[first:end], roles[first:end], words, lengths)
        # The phrases of one, two and three words that end at this word, and their lengths.
        phrases, spans = (0, 0, 0), (MAX_UNITS, MAX_UNITS, MAX_UNITS)
        for place in range(size):
            word, length = words[place + 1], lengths[place + 1]
            phrases = word * HASH_FACTOR, _extended(phrases[0], word), _extended(phrases[1], word)
            spans = length, spans[0] + length, spans[1] + length
            for order in range(MAX_WORDS):
                fits = spans[order] <= MAX_UNITS
                keys[count], count = _key(phrases[order], ANYWHERE), np.uint32(count + fits)
                if place - order < OPENING_WORDS:
                    where = FIRST if place == order else OPENING
                    keys[count], count = _key(phrases[order], where), np.uint32(count + fits)
        for order in range(MAX_WORDS if size else 0):
            keys[count], count = _key(phrases[order], LAST), np.uint32(count + (spans[order] <= MAX_UNITS))
        last = offsets[sentence + 1] - 1
        keys[count] = _key(codes[last - (classes[last] == SPACE)], LAST)
        bounds[sentence + 1] = count = np.uint32(count + 1)
    return keys[:count].copy(), bounds


@subroutine
def _extended(phrase: int, word: int) -> int:
    return ((phrase >> 7) + word) * HASH_FACTOR


@subroutine
def _list_words(units: Ints, roles: Ints, words: Ints, lengths: Ints) -> int:
    """Writes each word's hash and its length in units, from place 1 on, and returns their number."""
    count, word, length, role = np.uint32(0), 0, 0, 0
    for unit in range(len(units)):
        inside = (roles[unit] == INSIDE_WORD) & (unit > 0)
        word, length = word * 65_599 * inside + units[unit], length * inside + 1
        role, count = role * inside + roles[unit], np.uint32(count + 1 - inside)
        alike = (role == NAME) | (role == NUMBER)
        words[count], lengths[count] = word + (role - word) * alike, length + (1 - length) * alike
    return int(np.int64(count))


@compiled
def _score(keys: Ints, bounds: Ints, table: Ints, scores: Floats) -> None:
    for sentence in range(len(scores)):
        opens = closes = filler = 0
        for key in keys[bounds[sentence] : bounds[sentence + 1]]:
            slot = key >> 2 & SLOTS - 1
            scale = _TWENTIETHS[key & 3] * (table[slot, CHECK] == key >> 18 & 127)
            opens += scale * table[slot, OPENS]
            closes += scale * table[slot, CLOSES]
            filler += scale * table[slot, FILLER]
        step = WEIGHT_STEP / 20
        scores[sentence, OPENS], scores[sentence, CLOSES] = opens * step, closes * step
        scores[sentence, FILLER] = filler * step


@compiled
def _descend(
    keys: Ints, bounds: Ints, targets: Floats, biases: Floats, importance: float, weights: Floats, squares: Floats
) -> None:
    for sentence in range(1, len(targets)):
        own = keys[bounds[sentence] : bounds[sentence + 1]]
        for score in range(CHECK):
            odds = biases[score]
            for key in own:
                odds += SCALES[key & 3] * weights[key >> 2 & SLOTS - 1, score]
            error = np.float32(importance * (targets[sentence, score] - 1 / (1 + np.exp(-odds))))
            if abs(error) > 0.005:  # and so not NaN, where the labels do not say
                for key in own:
                    slot = key >> 2 & SLOTS - 1
                    squares[slot, score] += error * error
                    step = np.float32(RATE) / np.sqrt(squares[slot, score] + np.float32(DAMPING))
                    weights[slot, score] += step * error * SCALES[key & 3]
