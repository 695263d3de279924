"""The geometry of the charts: values to SVG coordinates. The templates draw them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from storyseg.arrays import Floats

Tick = tuple[float, str]  # a coordinate and its label
_CLOCK_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21_600, 86_400)


@dataclass(frozen=True)
class Scale:
    """Maps the values from `low` to `high` onto the coordinates from `start` to `end`, and clips the rest."""

    low: float
    high: float
    start: float
    end: float
    logarithmic: bool = False

    def __call__(self, values: Any) -> Any:
        spread: Callable[[Any], Any] = np.log if self.logarithmic else np.asarray
        return np.interp(spread(values), spread([self.low, self.high]), [self.start, self.end]).round(1)

    def ticks(self, values: Sequence[float] | Floats, label: Callable[[float], str] = "{:g}".format) -> list[Tick]:
        return [(self(value), label(value)) for value in values if self.low <= value <= self.high]

    def round_ticks(self, most: int, label: Callable[[float], str] = "{:g}".format) -> list[Tick]:
        least = (self.high - self.low) / most or 1
        power = 10 ** math.floor(math.log10(least))
        return self._every(next(power * step for step in (1, 2, 5, 10) if power * step >= least), label)

    def count_ticks(self, most: int) -> list[Tick]:
        return self.round_ticks(max(1, min(most, int(self.high))), "{:,.0f}".format)

    def clock_ticks(self, most: int) -> list[Tick]:
        least = (self.high - self.low) / most
        return self._every(next((step for step in _CLOCK_STEPS if step >= least), least), clock)

    def _every(self, step: float, label: Callable[[float], str]) -> list[Tick]:
        return self.ticks([n * step for n in range(math.ceil(self.low / step), int(self.high / step) + 1)], label)


def line(x: Floats, y: Floats) -> str:
    """The `points` of a polyline."""
    return " ".join(map("{},{}".format, x.tolist(), y.tolist(), strict=False))


def bars(x: Scale, y: Scale, edges: Floats, heights: Floats) -> list[tuple[float, float, float, float]]:
    """The x, y, width and height of each bar of a histogram."""
    sides, tops = x(edges), y(heights)
    return list(zip(sides[:-1], tops, np.diff(sides).round(1), (y.start - tops).round(1), strict=True))


def clock(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"
