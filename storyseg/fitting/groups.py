"""The groups of programs that are fitted apart, within one language."""

from typing import NamedTuple

LONG_PROGRAM_SECONDS = 20 * 60


class Group(NamedTuple):
    """None stands for every series, or every length."""

    series: str | None = None
    length: str | None = None

    def __str__(self) -> str:
        series = "all series" if self.series is None else f"series {self.series}"
        return series if self.length is None else f"{series}, {self.length} programs"


def groups_of(series: str | None, duration: float) -> list[Group]:
    """The groups that a program belongs to, the narrowest first."""
    length = "long" if duration >= LONG_PROGRAM_SECONDS else "short"
    return list(dict.fromkeys((Group(series, length), Group(series), Group(None, length), Group())))
