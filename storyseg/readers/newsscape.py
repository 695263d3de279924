"""UCLA NewsScape files: a header, then rows in wall-clock time, as START|END|TAG|TEXT or the older TAG|START|TEXT."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import lru_cache

from storyseg.errors import UnusableInputError
from storyseg.program import Program
from storyseg.readers.captions import Caption, to_utterances
from storyseg.readers.source_file import SourceFile

_TOP = re.compile(r"TOP\|(\d{14})")
_MODE = r"(?:(?:POP|RU[234]|PAI|TLT)\|)?"  # which CCExtractor adds
_ROW = re.compile(
    rf"(?P<start>\d{{14}}(?:\.\d+)?)\|(?:(?P<end>\d{{14}}(?:\.\d+)?)\|)?(?P<tag>\w+)\|?{_MODE}(?P<text>.*)"
)
_OLDER_ROW = re.compile(r"(?P<tag>\w{3})\|(?P<start>\d{14}(?:\.\d+)?)\|(?:(?P<end>\d{14}(?:\.\d+)?)\|)?(?P<text>.*)")
_OTHER_ROW = re.compile(r"[A-Z]\w{2,15}\|")  # the header's fields, story marks such as SegStart, and the like
# In order of preference: first caption channel, transcript, teletext page, recogniser, other channels.
_SPEECH_TAGS = re.compile(r"(CC[1O0])|(TR\d)|(\d{3})|(ASR(?:_\d+)?)|(CC\d)")


def read(text: str, file: SourceFile) -> Iterator[Program]:
    top = None
    tracks: dict[tuple[int, str], list[Caption]] = {}
    for number, line in enumerate(text.split("\n"), 1):
        line = line.strip()
        try:
            if top is None and (opening := _TOP.match(line)):
                top = _minute(opening[1][:12]) + int(opening[1][12:])
            elif row := _ROW.match(line) or _OLDER_ROW.match(line):
                written_start, written_end, tag, words = row.group("start", "end", "tag", "text")
                if (speech := _SPEECH_TAGS.fullmatch(tag)) is None:
                    continue
                if top is None:
                    top = _minute(written_start[:12]) + int(written_start[12:14])
                start = _seconds_since(top, written_start)
                end = _seconds_since(top, written_end) if written_end else start
                rank = speech.lastindex or 0
                tracks.setdefault((rank, "" if rank == 1 else tag), []).append(
                    Caption(words.strip(), start, end, None, number)
                )
            elif line and not _OTHER_ROW.match(line):
                raise ValueError
        except ValueError:
            file.check_not_cut_off(number, "its last row is incomplete")
            file.reject_line(number, "not a NewsScape row: expected START|END|TAG|TEXT", file.source)
    if top is None or not tracks:
        raise UnusableInputError("the NewsScape file has no caption or recogniser rows")
    sizes = {key: sum(len(caption.text) for caption in track) for key, track in tracks.items()}
    captions = tracks[min(key for key, size in sizes.items() if size >= max(sizes.values()) / 4)]
    if all(caption.start == caption.end for caption in captions):
        captions[-1].end = None
    program = file.program(to_utterances(captions))
    if top > 86_400:  # CCExtractor counts from 1970 where it is not told the time
        program.aired_at = datetime.fromtimestamp(top, UTC).isoformat()
    yield program


@lru_cache(maxsize=4)
def _minute(digits: str) -> float:
    return datetime.fromisoformat(f"{digits[:8]}T{digits[8:]}Z").timestamp()


def _seconds_since(top: float, written: str) -> float:
    seconds = round(_minute(written[:12]) - top + float(written[12:]), 3)
    return max(0.0, seconds) if seconds > -60 else seconds  # captions may lead the recording by a moment
