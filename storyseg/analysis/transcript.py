"""A program laid out as one text, with the ways from an offset in it to utterances and times."""

from collections import defaultdict
from functools import cached_property
from operator import attrgetter

import numpy as np

from storyseg.analysis.repetition import in_loops
from storyseg.arrays import Flags, Floats, Ints, compiled_exactly
from storyseg.errors import UnusableInputError
from storyseg.languages import Language, get_language
from storyseg.languages.detection import Stretch, find_stretches
from storyseg.languages.text import Units, classify, find_units, fold_characters, join_utterances
from storyseg.program import Program


class Transcript:
    """`units` leaves out a recogniser's loops; `looped_offsets` says where the units left out are.

    `language` is the stated one, or else that of most of the speech. `stretches` says where each is spoken.
    """

    def __init__(
        self,
        program: Program,
        language: str | None,
        stretches: list[Stretch] | None = None,
        looped: Flags | None = None,
    ) -> None:
        """`stretches`, and which units are `looped`, are found unless they are given."""
        self.program = program
        utterances = program.utterances
        texts = [utterance.text for utterance in utterances]
        self.text, self.characters, self.utterance_offsets, self._lengths = join_utterances(texts)
        if self.text.isspace() or not self.text:
            raise UnusableInputError("the program has no text")
        self.codes = fold_characters(self.characters)
        self.classes = classify(self.codes)
        units = find_units(self.codes, self.classes)
        self._looped = in_loops(units.ids) if looped is None else looped
        self.looped_offsets = units.offsets.compress(self._looped)
        self.units = Units(*(column[~self._looped] for column in units)) if len(self.looped_offsets) else units
        self.stretches = stretches or find_stretches(
            self.codes, self.classes, self.units, self.utterance_offsets, language
        )

        if len(self.stretches) == 1:
            seconds = get_language(code := self.stretches[0].language).speaking_time(self.units)
        else:
            seconds, code = self._speaking_time_by_stretch()
        self.language = get_language(language or code)
        # The units before each offset; and each unit's nominal time, followed by the total.
        self.units_before, self.unit_clock = _index_units(self.units.offsets, seconds, len(self.text))

        self.timed = utterances[0].start is not None
        if self.timed:
            self.utterance_starts = np.fromiter(map(attrgetter("start"), utterances), np.float64, len(texts))
            ends = np.fromiter(map(attrgetter("end"), utterances), np.float64, len(texts))
            self.utterance_ends = np.fmax(ends, self.utterance_starts)

    def _speaking_time_by_stretch(self) -> tuple[Floats, str]:
        """Each unit's seconds, and the language with the most."""
        seconds, spoken = np.empty(len(self.units.ids)), defaultdict[str, float](float)
        for code, first, end in self.stretches:
            own = slice(*self.units.offsets.searchsorted(self.utterance_offsets[[first, end]]))
            seconds[own] = get_language(code).speaking_time(Units(*(column[own] for column in self.units)))
            spoken[code] += seconds[own].sum()
        return seconds, max(spoken, key=spoken.__getitem__)

    def part(self, stretch: Stretch) -> Transcript:
        """One stretch as a program of its own, without labels."""
        offsets = self.utterance_offsets[[stretch.first, stretch.end]]
        first, end = self.units_before[offsets] + self.looped_offsets.searchsorted(offsets)
        utterances = self.program.utterances[stretch.first : stretch.end]
        program = Program(self.program.program_id, utterances, aired_at=self.program.aired_at)
        return Transcript(
            program, stretch.language, [Stretch(stretch.language, 0, len(utterances))], self._looped[first:end]
        )

    def language_at(self, offset: int) -> Language:
        utterance = self.utterance_offsets[:-1].searchsorted(offset, "right") - 1
        return get_language(next(each.language for each in self.stretches if utterance < each.end))

    @cached_property
    def has_clock(self) -> bool:
        """Whether the times can measure distance. Placeholders, such as all zeros, cannot."""
        return self.timed and bool(np.ptp(self.utterance_starts) > 0.1 * self.unit_clock[-1])

    def locate(self, offsets: Ints) -> tuple[Ints, Ints]:
        """The utterance at each offset, and the offset within it."""
        utterances = np.searchsorted(self.utterance_offsets[:-1], offsets, "right") - 1
        return utterances, offsets - self.utterance_offsets[utterances]

    def nominal_time(self, offsets: Ints) -> Floats:
        return self.unit_clock.take(self.units_before.take(offsets))

    def stated_time(self, offsets: Ints, ahead: int = 0) -> Floats:
        """The input's time `ahead` characters past each offset, spread evenly over the utterance there."""
        utterances, within = self.locate(offsets)
        share = np.minimum(1, (within + ahead) / np.maximum(1, self._lengths[utterances]))
        return (1 - share) * self.utterance_starts[utterances] + share * self.utterance_ends[utterances]

    def clock_time(self, offsets: Ints) -> Floats:
        """Seconds since the first utterance, never running backwards: the axis on which distances are measured."""
        if not self.has_clock:
            return self.nominal_time(offsets)
        return np.interp(offsets, *self._steady_clock[1:])

    @cached_property
    def looped_seconds(self) -> float:
        """How much of `clock_time` loops take."""
        if not len(self.looped_offsets):
            return 0.0
        offsets = np.sort(np.concatenate((self.units.offsets, self.looped_offsets, [len(self.text)])))
        return float(np.diff(self.clock_time(offsets))[offsets.searchsorted(self.looped_offsets)].sum())

    @property
    def silences(self) -> Floats:
        """The pause before each utterance. It is 0 beside one whose time is out of order."""
        return self._steady_clock[0]

    @cached_property
    def _steady_clock(self) -> tuple[Floats, Floats, Floats]:
        return _steady_clock(self.utterance_starts, self.utterance_ends, self.utterance_offsets)


@compiled_exactly
def _steady_clock(starts: Floats, ends: Floats, offsets: Ints) -> tuple[Floats, Floats, Floats]:
    """The silences, and the offset and the clock time at which each utterance starts and ends."""
    count, clock = len(starts), 0.0
    steady, silences, knots, times = np.empty(count), np.empty(count), np.empty(2 * count), np.empty(2 * count)
    for own in range(count):  # the median of a start and its neighbours: the start itself, unless it is a stray
        before, after = (starts[own - 1], starts[own + 1]) if 0 < own < count - 1 else (starts[own], starts[own])
        steady[own] = min(max(starts[own], min(before, after)), max(before, after))
    for own in range(count):
        in_order = own > 0 and steady[own] == starts[own] and steady[own - 1] == starts[own - 1]
        silences[own] = max(0.0, starts[own] - ends[own - 1]) if in_order else 0.0
        length = ends[own] - starts[own]
        step = max(0.0, steady[own + 1] - steady[own]) if own + 1 < count else length
        knots[2 * own], knots[2 * own + 1] = offsets[own], offsets[own + 1] - 0.5
        times[2 * own], times[2 * own + 1] = clock, clock + min(step, length)
        clock += step
    return silences, knots, times


@compiled_exactly
def _index_units(offsets: Ints, seconds: Floats, characters: int) -> tuple[Ints, Floats]:
    units_before, clock = np.zeros(characters + 1, np.int32), np.empty(len(offsets) + 1)
    clock[0], time, count = 0, 0.0, 0
    for unit in range(len(offsets)):
        units_before[np.uint32(offsets[unit] + 1)] = 1
        clock[unit + 1] = time = time + seconds[unit]
    for offset in range(len(units_before)):
        units_before[offset] = count = count + units_before[offset]
    return units_before, clock
