"""Watching each show's confidence, stories an hour and share of filler against its earlier nights."""

import math
from typing import NamedTuple

import msgspec

from pipeline.folder.catalog import Measures

_MIN_EARLIER_PROGRAMS = 2
_MIN_SECONDS = 60.0  # a clip of one sentence is not a rate of 700 stories an hour
_STANDARD_ERRORS = 3
_PRIOR_PROGRAMS = 3


class Moments(msgspec.Struct, array_like=True):
    count: float = 0
    total: float = 0
    squares: float = 0

    @property
    def mean(self) -> float:
        return self.total / self.count

    def add(self, other: Moments, sign: int) -> None:
        self.count += sign * other.count
        self.total += sign * other.total
        self.squares += sign * other.squares


class Totals(msgspec.Struct):
    """Sums over programs, so that one can be taken out again."""

    programs: int = 0
    stories: int = 0
    seconds: float = 0.0
    confidence: Moments = msgspec.field(default_factory=Moments)
    log_rate: Moments = msgspec.field(default_factory=Moments)
    filler: Moments = msgspec.field(default_factory=Moments)

    def count(self, program: Measures, sign: int = 1) -> None:
        rate = math.log(3600 * program.stories / max(program.seconds, _MIN_SECONDS))
        self.programs += sign
        self.stories += sign * program.stories
        self.seconds += sign * program.seconds
        for moments, value in (
            (self.confidence, program.confidence),
            (self.log_rate, rate),
            (self.filler, program.filler),
        ):
            if value is not None:
                moments.add(Moments(1, value, value * value), sign)

    def add(self, other: Totals, sign: int = 1) -> None:
        self.programs += sign * other.programs
        self.stories += sign * other.stories
        self.seconds += sign * other.seconds
        for watched in _WATCHED:
            getattr(self, watched.field).add(getattr(other, watched.field), sign)

    def figures(self) -> dict[str, float | None]:
        return {
            "programs": self.programs,
            "stories": self.stories,
            "hours": round(self.seconds / 3600, 3),
            "confidence": round(self.confidence.mean, 3) if self.confidence.count else None,
            "stories_per_hour": round(3600 * self.stories / self.seconds, 1) if self.seconds > 1e-3 else None,
            "filler_share": round(self.filler.mean, 3) if self.filler.count else None,
        }


class _Watched(NamedTuple):
    field: str
    name: str
    least_jump: float  # a smaller one is not worth a warning, however sure
    usual_deviation: float  # between programs; it stands in while a show has few


_WATCHED = (
    _Watched("confidence", "mean confidence", 0.08, 0.04),
    _Watched("log_rate", "stories an hour", math.log(1.5), 0.25),
    _Watched("filler", "the share of filler", 0.15, 0.08),
)


def warning(tonight: Totals, held: Totals) -> str | None:
    """What jumped in tonight's new transcripts, which are among those that the folder holds."""
    earlier = Totals()
    earlier.add(held)
    earlier.add(tonight, -1)
    jumps = []
    for field, name, least_jump, usual_deviation in _WATCHED:
        before, now = getattr(earlier, field), getattr(tonight, field)
        if before.count < _MIN_EARLIER_PROGRAMS or not now.count:
            continue
        scatter = max(0, before.squares - before.total * before.mean) + _PRIOR_PROGRAMS * usual_deviation**2
        error = math.sqrt(scatter / (before.count - 1 + _PRIOR_PROGRAMS) * (1 / before.count + 1 / now.count))
        if abs(now.mean - before.mean) > max(least_jump, _STANDARD_ERRORS * error):
            was, became = (f"{math.exp(m):.0f}" if field == "log_rate" else f"{m:.2f}" for m in (before.mean, now.mean))
            jumps.append(f"{name} went from {was} to {became}")
    return f"{' and '.join(jumps)}: check the new transcripts" if jumps else None
