"""The product's own record, one program a line."""

from collections.abc import Iterator
from typing import Any, BinaryIO

import msgspec

from storyseg.errors import UnusableInputError
from storyseg.program import Program, Rejection, Utterance
from storyseg.readers import limits
from storyseg.readers.times import complete_times, parse_seconds


class _Utterance(msgspec.Struct, gc=False):
    text: str | None
    start: float | str | None = None
    end: float | str | None = None
    speaker: str | int | float | None = None


class _Record(msgspec.Struct):
    program_id: str | int
    utterances: list[_Utterance]
    language: str | None = None
    series: str | int | None = None
    aired_at: str | None = None
    metadata: Any = None
    story_starts: list[int] | None = None
    story_offsets: list[int] | None = None
    non_story_starts: list[int] | None = None


_decode = msgspec.json.Decoder(_Record).decode


def read(stream: BinaryIO, source: str) -> Iterator[Program | Rejection]:
    for number, line in enumerate(iter(lambda: stream.readline(limits.LINE_BYTES), b""), 1):
        if line.isspace():
            continue
        try:
            record = _decode(line.removeprefix(b"\xef\xbb\xbf"))
            utterances = [
                Utterance(
                    u.text or "",
                    parse_seconds(u.start),
                    parse_seconds(u.end),
                    None if u.speaker is None else str(u.speaker),
                )
                for u in record.utterances
            ]
            complete_times(utterances)
            series = None if record.series is None else str(record.series)
            yield Program(
                str(record.program_id),
                utterances,
                record.language,
                series,
                record.aired_at,
                record.metadata,
                record.story_starts,
                record.story_offsets,
                record.non_story_starts,
                source,
                number,
            )
        except (msgspec.DecodeError, UnicodeError, RecursionError, UnusableInputError) as error:
            yield Rejection(source, number, None, str(error))
