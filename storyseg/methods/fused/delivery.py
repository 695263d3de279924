"""Evidence from how a program was delivered: pauses, changes of speaker, and captioners' marks.

Most labelled text has none of these, and what they mean differs from one recogniser and show to the next. So each
program is judged by itself: a signal counts as far as it falls where the text already suggests boundaries.
"""

from collections import Counter

import numpy as np

from storyseg.analysis.document import Document
from storyseg.arrays import Flags, Floats, compiled, subroutine
from storyseg.methods.fused.network import logit, sigmoid

PAUSE_SECONDS = np.array([0.25, 0.5, 0.75, 1.0, 1.5, 2.0, 3.0, 6.0])
RECALLS = np.array([0.15, 0.4, 0.65, 0.85, 0.95])  # the shares of boundaries that a signal might mark
MAX_PRECISION = 0.93
TEXT_CERTAINTY = (-5.8, 3.9)  # log-odds. Text with signals is seldom quite like the text that a model was fitted on
BREAK_SECONDS, BREAK_LOG_ODDS = 30, 1.4  # a silence so long is mostly a break that nobody captioned
SIGNAL_ODDS = 0.3  # that a signal means anything, before looking
# The F1 of a signal alone at which it starts to count, and counts fully. A weak one mostly marks turns and clips,
# where the text is misled too.
SIGNAL_F1 = (0.35, 0.65)
STORY_MARK_ODDS, STORY_MARK_PRECISION = 30.0, 0.92
_FACTORS = 32  # chances that are multiplied before a logarithm is taken, which is too few to underflow


class Delivery:
    """Each signal is a set of readings, and a reading flags some gaps."""

    def __init__(self, document: Document) -> None:
        transcript, starts = document.transcript, document.offsets[:-1]
        self.signals: list[Flags] = []
        self.story_marks: Flags | None = None
        self.breaks = document.pauses > BREAK_SECONDS
        if np.count_nonzero(self.breaks) > 2 + document.size / 20:  # common ones are left to be judged like any pause
            self.breaks[:] = False
        self.marked = self.breaks  # the gaps at a long silence or a `>>>`
        if np.count_nonzero(document.pauses):
            self.signals.append(document.pauses > PAUSE_SECONDS[:, None])
        if np.count_nonzero(transcript.codes.take(starts) == ord(">")):
            arrows = transcript.codes.take(starts + np.arange(3)[:, None], mode="clip") == ord(">")
            self.signals.append(np.stack((arrows[:2].all(axis=0), arrows.all(axis=0))))
            self.story_marks = arrows.all(axis=0)
            self.marked = self.breaks | self.story_marks
        speakers = [utterance.speaker for utterance in document.program.utterances]
        if speakers.count(speakers[0]) < len(speakers):
            voices = np.unique(np.array(speakers, str), return_inverse=True)[1][transcript.locate(starts)[0]]
            changes = np.diff(voices, prepend=voices[0]) != 0
            anchor = Counter(voices[changes].tolist()).most_common(1)[0][0] if changes.any() else -1
            self.signals.append(np.stack((changes, changes & (voices == anchor))))

    def adjust(self, log_odds: Floats) -> Floats:
        """The log-odds of a boundary at each gap, given the text's."""
        adjusted = log_odds.astype(np.float64)
        if len(log_odds) > 2:
            for readings in self.signals:
                adjusted[1:] = _with_signal(readings[:, 1:].copy(), adjusted[1:])
        np.maximum(adjusted, BREAK_LOG_ODDS, out=adjusted, where=self.breaks)
        if self.story_marks is not None and self.story_marks[1:].any():
            trust = STORY_MARK_PRECISION * _trust_in_marks(self.story_marks[1:], sigmoid(log_odds[1:])) + 1e-9
            adjusted[self.story_marks] = np.maximum(adjusted[self.story_marks], logit(trust))
        return adjusted


def _with_signal(readings: Flags, log_odds: Floats) -> Floats:
    """Bayes' rule, averaged over every reading and recall, and over the signal meaning nothing, by their fit."""
    doubted = np.minimum(np.maximum(log_odds, TEXT_CERTAINTY[0]), TEXT_CERTAINTY[1])
    trust, weights, bias = _weigh_readings(readings, sigmoid(doubted))
    return log_odds + trust * (doubted - log_odds) + (weights @ readings + bias)


@compiled
def _weigh_readings(readings: Flags, chances: Floats) -> tuple[float, Floats, float]:
    """How far the signal counts, the log-odds that each reading's flag adds, and those that every gap gains."""
    gaps, expected, best = len(chances), chances.sum(), 0.0
    theories, count = np.empty((len(readings) * len(RECALLS), 5)), 0
    for reading in range(len(readings)):
        flagged = readings[reading].sum()
        for hit in RECALLS:
            if 0 < 1.3 * flagged / gaps < hit:
                stray = min(0.99, max(flagged - hit * expected, (1 - MAX_PRECISION) * flagged) / (gaps - expected))
                by_chance = flagged * np.log(flagged / gaps) + (gaps - flagged) * np.log1p(-flagged / gaps)
                fit = _log_likelihood(readings[reading], chances, hit, stray) - by_chance
                f1 = 2 * min(flagged, hit * expected) / (flagged + expected)
                for column, value in enumerate((float(reading), fit, f1, hit, stray)):
                    theories[count, column] = value
                best, count = max(best, fit), count + 1
    weights, trust, bias = np.zeros(len(readings)), 0.0, 0.0
    total = np.exp(-best) * max(1, count) / SIGNAL_ODDS  # the belief that it means nothing
    for theory in range(count):
        total += np.exp(theories[theory, 1] - best)
    for row, fit, f1, hit, stray in theories[:count]:
        say = min(max((f1 - SIGNAL_F1[0]) / (SIGNAL_F1[1] - SIGNAL_F1[0]), 0.0), 1.0) * np.exp(fit - best) / total
        if_flagged, if_not = np.log(hit / stray), np.log((1 - hit) / (1 - stray))
        weights[int(row)] += say * (if_flagged - if_not)
        trust, bias = trust + say, bias + say * if_not
    return trust, weights, bias


@subroutine
def _log_likelihood(flags: Flags, chances: Floats, hit: float, stray: float) -> float:
    """Of the flags, if they mark a share `hit` of the boundaries and `stray` of the other gaps."""
    total = 0.0
    for first in range(0, len(flags), _FACTORS):
        own, product = chances[first : first + _FACTORS], 1.0
        marks = flags[first : first + _FACTORS]
        for gap in range(len(own)):
            flagged = own[gap] * hit + (1 - own[gap]) * stray
            product *= flagged if marks[gap] else 1 - flagged
        total += np.log(product)
    return total


def _trust_in_marks(marks: Flags, chances: Floats) -> float:
    """By convention `>>>` opens a story. Believe it unless the marks fall as if at random, or everywhere."""
    affinity = chances**0.75 + 0.005
    fit = np.log(STORY_MARK_PRECISION * affinity[marks] / affinity.mean() + 1 - STORY_MARK_PRECISION).sum()
    surplus = max(0, marks.sum() - 3 * chances.sum() - 5)  # far more marks than stories mark something else
    return float(sigmoid(fit - surplus + np.log(STORY_MARK_ODDS)))
