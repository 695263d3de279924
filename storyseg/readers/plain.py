"""Plain text, a line an utterance. Lines may open with times, as Whisper prints them."""

import re
from collections.abc import Iterator

from storyseg.program import Program, Utterance
from storyseg.readers import limits
from storyseg.readers.source_file import SourceFile
from storyseg.readers.times import in_time_order, parse_seconds

_CLOCK = r"(?:\d{1,3}:)?\d{1,3}:[0-5]\d(?:[.,]\d{1,6})?|\d{1,6}\.\d{1,6}s"
_TIMED_LINE = re.compile(rf"\[({_CLOCK})(?: --?> ({_CLOCK}))?\]\s*(.*)")


def read(text: str, file: SourceFile) -> Iterator[Program]:
    limits.enforce(len(text), limits.CHARACTERS, "characters in a program")
    lines = [stripped for line in text.split("\n") if (stripped := line.strip())]
    limits.enforce(len(lines), limits.UTTERANCES, "utterances in a program")
    timed = [_TIMED_LINE.match(line) for line in lines]
    if 2 * timed.count(None) > len(lines):
        yield file.program([Utterance(line) for line in lines])
        return
    utterances = [
        Utterance(match[3], parse_seconds(match[1]), parse_seconds(match[2])) if match else Utterance(line)
        for line, match in zip(lines, timed, strict=True)
    ]
    yield file.program(in_time_order(utterances))
