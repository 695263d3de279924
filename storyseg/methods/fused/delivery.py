"""Evidence from how a program was delivered: pauses, changes of speaker, and captioners' marks.

Most labelled text has none of these, and what they mean differs from one recogniser and show to the next. So each
program is judged by itself: a signal counts as far as it falls where the text already suggests boundaries.
"""

from collections import Counter

import numpy as np

from storyseg.analysis.document import Document
from storyseg.arrays import Flags, Floats, Ints, compiled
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


class Delivery:
    """Each signal is a set of readings, and a reading flags some gaps."""

    def __init__(self, document: Document) -> None:
        transcript, starts = document.transcript, document.offsets[:-1]
        self.size = document.size
        self.signals: list[Flags] = []
        self.story_marks: Flags | None = None
        self.breaks = np.flatnonzero(document.pauses > BREAK_SECONDS)
        if len(self.breaks) > 2 + document.size / 20:  # common ones are left to be judged like any pause
            self.breaks = self.breaks[:0]
        if document.pauses.any():
            self.signals.append(document.pauses > PAUSE_SECONDS[:, None])
        if ">>" in transcript.text or "＞＞" in transcript.text:
            arrows = transcript.codes.take(starts + np.arange(3)[:, None], mode="clip") == ord(">")
            self.signals.append(np.stack((arrows[:2].all(axis=0), arrows.all(axis=0))))
            self.story_marks = arrows.all(axis=0)
        speakers = [utterance.speaker for utterance in document.program.utterances]
        if len(set(speakers)) > 1:
            voices = np.unique(np.array(speakers, str), return_inverse=True)[1][transcript.locate(starts)[0]]
            changes = np.diff(voices, prepend=voices[0]) != 0
            anchor = Counter(voices[changes].tolist()).most_common(1)[0][0] if changes.any() else -1
            self.signals.append(np.stack((changes, changes & (voices == anchor))))

    @property
    def marked(self) -> Flags:
        """The gaps at a long silence or a `>>>`."""
        marked = np.zeros(self.size, np.bool_) if self.story_marks is None else self.story_marks.copy()
        marked[self.breaks] = True
        return marked

    def adjust(self, log_odds: Floats) -> Floats:
        """The log-odds of a boundary at each gap, given the text's."""
        adjusted = log_odds.astype(np.float64)
        if len(log_odds) > 2:
            for readings in self.signals:
                adjusted[1:] = _with_signal(readings[:, 1:], adjusted[1:])
        adjusted[self.breaks] = np.maximum(adjusted[self.breaks], BREAK_LOG_ODDS)
        if self.story_marks is not None and self.story_marks[1:].any():
            trust = STORY_MARK_PRECISION * _trust_in_marks(self.story_marks[1:], sigmoid(log_odds[1:])) + 1e-9
            adjusted[self.story_marks] = np.maximum(adjusted[self.story_marks], logit(trust))
        return adjusted


def _with_signal(readings: Flags, log_odds: Floats) -> Floats:
    """Bayes' rule, averaged over every reading and recall, and over the signal meaning nothing, by their fit."""
    doubted = np.clip(log_odds, *TEXT_CERTAINTY)
    chances = sigmoid(doubted)
    gaps, expected, flagged = len(chances), chances.sum(), readings.sum(axis=1)
    reading, recall = np.nonzero((flagged[:, None] > 0) & (1.3 * flagged[:, None] / gaps < RECALLS))
    if not len(reading):
        return log_odds
    count, hit = flagged[reading], RECALLS[recall]
    stray = np.minimum(0.99, np.maximum(count - hit * expected, (1 - MAX_PRECISION) * count) / (gaps - expected))
    fits = np.zeros(len(reading) + 1)
    _log_likelihoods(np.ascontiguousarray(readings), reading, chances, hit, stray, fits)
    by_chance = count * np.log(count / gaps) + (gaps - count) * np.log1p(-count / gaps)
    fits[:-1] += np.log(SIGNAL_ODDS / len(reading)) - by_chance
    belief = np.exp(fits - fits.max())
    say = np.interp(2 * np.minimum(count, hit * expected) / (count + expected), SIGNAL_F1, (0, 1))
    say *= belief[:-1] / belief.sum()
    if_flagged, if_not = np.log(hit / stray), np.log((1 - hit) / (1 - stray))
    by_reading = np.bincount(reading, say * (if_flagged - if_not), len(readings))
    return log_odds + say.sum() * (doubted - log_odds) + say @ if_not + by_reading @ readings


@compiled
def _log_likelihoods(readings: Flags, chosen: Ints, chances: Floats, hit: Floats, stray: Floats, fits: Floats) -> None:
    """Of each chosen reading's flags, if they mark a share `hit` of the boundaries and `stray` of the other gaps."""
    for index in range(len(chosen)):
        flags, if_boundary, if_not, product = readings[chosen[index]], hit[index], stray[index], 1.0
        for gap in range(len(chances)):
            flagged = chances[gap] * if_boundary + (1 - chances[gap]) * if_not
            product *= flagged if flags[gap] else 1 - flagged
            if product < 1e-200:  # a logarithm for each gap would take ten times as long
                fits[index], product = fits[index] + np.log(product), 1.0
        fits[index] += np.log(product)


def _trust_in_marks(marks: Flags, chances: Floats) -> float:
    """By convention `>>>` opens a story. Believe it unless the marks fall as if at random, or everywhere."""
    affinity = chances**0.75 + 0.005
    fit = np.log(STORY_MARK_PRECISION * affinity[marks] / affinity.mean() + 1 - STORY_MARK_PRECISION).sum()
    surplus = max(0, marks.sum() - 3 * chances.sum() - 5)  # far more marks than stories mark something else
    return float(sigmoid(fit - surplus + np.log(STORY_MARK_ODDS)))
