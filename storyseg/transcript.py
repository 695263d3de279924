"""A program laid out as one text, with the ways from an offset in it to utterances and times."""

from functools import cached_property

import numpy as np

from storyseg.arrays import Floats, Ints, running_total
from storyseg.errors import UnusableInputError
from storyseg.languages import detect_language, get_language
from storyseg.loops import in_loops
from storyseg.program import Program
from storyseg.text import Units, classify, find_units, fold, join_utterances


class Transcript:
    """`units` leaves out a recogniser's loops; `looped_offsets` says where the units left out are."""

    def __init__(self, program: Program, language: str | None) -> None:
        self.program = program
        utterances = program.utterances
        texts = [utterance.text for utterance in utterances]
        self.text, self.utterance_offsets = join_utterances(texts)
        if not self.text.strip():
            raise UnusableInputError("the program has no text")
        self.codes = fold(self.text)
        self.classes = classify(self.codes)
        units = find_units(self.codes, self.classes)
        self.language = get_language(language) if language else detect_language(self.codes, self.classes, units)
        looped = in_loops(units.ids)
        self.looped_offsets = units.offsets[looped]
        self.units = Units(*(column[~looped] for column in units)) if len(self.looped_offsets) else units

        self.timed = utterances[0].start is not None
        if self.timed:
            self.utterance_lengths = np.maximum(1, np.fromiter(map(len, texts), np.int64, len(texts)))
            self.utterance_starts = np.array([utterance.start for utterance in utterances], np.float64)
            self.utterance_ends = np.fmax(np.array([u.end for u in utterances], np.float64), self.utterance_starts)

    @cached_property
    def unit_clock(self) -> Floats:
        """The nominal time at which each unit starts, followed by the total."""
        return running_total(self.language.speaking_time(self.units))

    @cached_property
    def has_clock(self) -> bool:
        """Whether the times can measure distance. Placeholders, such as all zeros, cannot."""
        return self.timed and bool(np.ptp(self.utterance_starts) > 0.1 * self.unit_clock[-1])

    def locate(self, offsets: Ints) -> tuple[Ints, Ints]:
        """The utterance at each offset, and the offset within it."""
        utterances = np.searchsorted(self.utterance_offsets[:-1], offsets, "right") - 1
        return utterances, offsets - self.utterance_offsets[utterances]

    def nominal_time(self, offsets: Ints) -> Floats:
        return self.unit_clock[np.searchsorted(self.units.offsets, offsets)]

    def stated_time(self, offsets: Ints, ahead: int = 0) -> Floats:
        """The input's time `ahead` characters past each offset, spread evenly over the utterance there."""
        utterances, within = self.locate(offsets)
        share = np.minimum(1, (within + ahead) / self.utterance_lengths[utterances])
        return (1 - share) * self.utterance_starts[utterances] + share * self.utterance_ends[utterances]

    def clock_time(self, offsets: Ints) -> Floats:
        """Seconds since the first utterance, never running backwards: the axis on which distances are measured."""
        if not self.has_clock:
            return self.nominal_time(offsets)
        return np.interp(offsets, *self._clock_knots)

    @cached_property
    def _clock_knots(self) -> tuple[Floats, Floats]:
        steps = np.maximum(0, np.diff(self.utterance_starts, append=self.utterance_ends[-1]))
        starts = running_total(steps)[:-1]
        ends = starts + np.minimum(steps, self.utterance_ends - self.utterance_starts)
        offsets = np.column_stack((self.utterance_offsets[:-1], self.utterance_offsets[1:] - 0.5))
        return offsets.ravel(), np.column_stack((starts, ends)).ravel()
