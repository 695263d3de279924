"""The input record that every format is read into."""

from typing import Any

import msgspec


class Utterance(msgspec.Struct, omit_defaults=True, gc=False):
    """A stretch of speech. Times are seconds from the start of the program."""

    text: str
    start: float | None = None
    end: float | None = None
    speaker: str | None = None


class Program(msgspec.Struct, omit_defaults=True):
    """One broadcast. In a program that a reader yields, every utterance has both times or none has."""

    program_id: str
    utterances: list[Utterance]
    language: str | None = None
    series: str | None = None
    aired_at: str | None = None
    metadata: Any = None
    # Labels. Only fitting and evaluating read them.
    story_starts: list[int] | None = None
    story_offsets: list[int] | None = None  # characters into each of those utterances; None means all 0
    non_story_starts: list[int] | None = None  # the story starts that open an advert, teaser or other filler
    # Where it was read.
    source: str = ""
    line: int | None = None
    rows_from_table: bool = False  # a table's column names it, so more of its rows may lie in another file
    utterance_indexes: list[float] | None = None  # that table's numbering of the rows, if it has one


class Rejection(msgspec.Struct):
    """An input that could not be used: a row of the `rejected` table."""

    source: str
    line: int | None
    program_id: str | None
    reason: str

    def __str__(self) -> str:
        return f"{location(self.source, self.line)}: {self.reason}"

    @classmethod
    def unreadable(cls, source: str, error: OSError) -> Rejection:
        return cls(source, None, None, f"cannot be read: {error.strerror or error}")


def location(source: str, line: int | None) -> str:
    return source if line is None else f"{source}, line {line}"
