"""UCLA NewsScape files: a header, then rows of START|END|TAG|TEXT in wall-clock time."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import lru_cache

from storyseg.errors import UnusableInputError
from storyseg.program import Program
from storyseg.readers.captions import Caption, to_utterances
from storyseg.readers.source_file import SourceFile

_TOP = re.compile(r"TOP\|(\d{14})")
_ROW = re.compile(r"(\d{14})(\.\d+)?\|(?:(\d{14})(\.\d+)?\|)?(\w+)\|?(.*)")
_HEADER_ROW = re.compile(r"[A-Z]\w{2,6}\|")
# In order of preference: first caption channel, transcript, teletext page, recogniser, other channels.
_SPEECH_TAGS = re.compile(r"(CC[1O0])|(TR\d)|(\d{3})|(ASR(?:_\d+)?)|(CC\d)")


def recognises(head: str) -> bool:
    return _TOP.match(head) is not None or _ROW.match(head) is not None


def read(text: str, file: SourceFile) -> Iterator[Program]:
    top = None
    tracks: dict[tuple[int, str], list[Caption]] = {}
    for number, line in enumerate(text.split("\n"), 1):
        line = line.strip()
        try:
            if row := _ROW.match(line):
                if (speech := _SPEECH_TAGS.fullmatch(row[5])) is None:
                    continue
                top = top or _moment(row[1])
                start = _seconds_since(top, row[1], row[2])
                end = _seconds_since(top, row[3], row[4]) if row[3] else start
                rank = speech.lastindex or 0
                caption = Caption(start, end, [row[6].strip()] if row[6].strip() else [], number)
                tracks.setdefault((rank, "" if rank == 1 else row[5]), []).append(caption)
            elif top is None and (opening := _TOP.match(line)):
                top = _moment(opening[1])
            elif line and not _HEADER_ROW.match(line):
                raise ValueError
        except ValueError:
            file.check_not_cut_off(number, "its last row is incomplete")
            file.reject_line(number, "not a NewsScape row: expected START|END|TAG|TEXT", file.source)
    if top is None or not tracks:
        raise UnusableInputError("the NewsScape file has no caption or recogniser rows")
    sizes = {key: sum(len(line) for caption in track for line in caption.lines) for key, track in tracks.items()}
    chosen = min(key for key, size in sizes.items() if size >= max(sizes.values()) / 4)
    program = file.program(to_utterances(tracks[chosen]))
    program.aired_at = top.isoformat()
    yield program


@lru_cache(maxsize=4)
def _moment(digits: str) -> datetime:
    return datetime.fromisoformat(f"{digits[:8]}T{digits[8:]}").replace(tzinfo=UTC)


def _seconds_since(top: datetime, digits: str, fraction: str | None) -> float:
    seconds = round((_moment(digits) - top).total_seconds() + float(fraction or 0), 3)
    return max(0.0, seconds) if seconds > -60 else seconds  # captions may lead the recording by a moment
