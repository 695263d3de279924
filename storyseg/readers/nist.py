"""NIST's CTM (a word a line) and STM (an utterance a line). A file may hold several recordings."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import zip_longest
from typing import Any

from storyseg.errors import UnusableInputError
from storyseg.program import Program, Utterance
from storyseg.readers.source_file import SourceFile
from storyseg.readers.timeline import by_start, in_time_order
from storyseg.readers.times import parse_seconds, parse_times
from storyseg.readers.words import ends_after, group_words, join

type _Row = tuple[int, list[str]]  # its line and its fields

_NOT_WORDS = {"@", "<s>", "</s>", "<sil>", "<eps>", "<epsilon>", "!sil", "ignore_time_segment_in_scoring"}
_ALTERNATIVES = re.compile(r"\{\s([^{}/]*)/[^{}]*\}")
_PRONUNCIATION = re.compile(r"(?<=\w)\(\d\)$")
_CTM_ROW = re.compile(r"\S+\s+\w+\s+\d+\.\d+\s+\d+\.\d+\s+\S")
_STM_ROW = re.compile(r"\S+\s+\w+\s+\S+\s+\d+\.\d+\s+\d+\.\d+(?:\s|$)")


def reader_for(head: str) -> Callable[[str, SourceFile], Iterator[Program]] | None:
    """For files named "ctm" or "hyp.ctm.txt", whose numbers would otherwise pass for speech."""
    rows = [" ".join(fields) for _, fields in _rows(head)][:3]
    for row_pattern, reader in ((_CTM_ROW, read_ctm), (_STM_ROW, read_stm)):
        if rows and all(map(row_pattern.match, rows)):
            return reader
    return None


def read_ctm(text: str, file: SourceFile) -> Iterator[Program]:
    recordings: dict[str, dict[str, list[Utterance]]] = {}
    for lines, columns in _ctm_channels(text, file):
        recordings.setdefault(columns[0][0], {})[columns[1][0]] = _ctm_utterances(lines, columns, file)
    file.rejections.sort(key=lambda rejection: rejection.line or 0)
    for recording, spoken in recordings.items():
        for channel, utterances in spoken.items() if len(spoken) > 1 else ():
            for utterance in utterances:
                utterance.speaker = utterance.speaker or channel
        yield file.program(
            by_start([u for each in spoken.values() for u in each]), recording, alone=len(recordings) == 1
        )


def _ctm_channels(text: str, file: SourceFile) -> Iterator[tuple[Sequence[int], list[Sequence[Any]]]]:
    """The line numbers and the columns of each channel of each recording."""
    # Most files are one channel in even rows, and cutting them whole saves a third of the time.
    cells, count = text.split(), text.rstrip().count("\n") + 1
    width = len(cells) // count
    is_even = (
        width >= 5
        and len(cells) == width * count
        and cells[0][0] not in ";#"
        and "<ALT" not in text
        and "<alt" not in text
    )
    if is_even and all(cells[column::width].count(cells[column]) == count for column in (0, 1)):
        yield range(1, count + 1), [cells[column::width] for column in range(width)]
        return
    channels: dict[tuple[str, str], list[_Row]] = {}
    for row in _ctm_words(_rows(text), file):
        channels.setdefault((row[1][0], row[1][1]), []).append(row)
    for rows in channels.values():
        yield [number for number, _ in rows], list(zip_longest(*[fields for _, fields in rows]))


def _ctm_words(rows: list[_Row], file: SourceFile) -> Iterator[_Row]:
    in_later_alternative = False
    for number, fields in rows:
        if len(fields) < 5:
            file.check_not_cut_off(number, "its last row is incomplete")
            file.reject_line(number, "not a CTM row: expected RECORDING CHANNEL START DURATION WORD")
        elif fields[4].upper() in ("<ALT_BEGIN>", "<ALT>", "<ALT_END>"):
            in_later_alternative = fields[4].upper() == "<ALT>"
        elif not in_later_alternative:
            yield number, fields


def _ctm_utterances(lines: Sequence[int], columns: list[Sequence[Any]], file: SourceFile) -> list[Utterance]:
    _, _, starts, lengths, written, *more = columns
    words = [word if word.isalnum() else _spelling(word) for word in written]

    def reject(index: int, error: UnusableInputError) -> None:
        file.reject_line(lines[index], error)
        words[index] = ""

    times = parse_times(starts, reject)
    speakers = [None if speaker in ("null", "NA") else speaker for speaker in more[2]] if len(more) > 2 else ()
    return group_words(words, times, ends_after(times, parse_times(lengths, reject)), speakers)


def read_stm(text: str, file: SourceFile) -> Iterator[Program]:
    recordings: dict[str, list[Utterance]] = {}
    for number, fields in _rows(text):
        try:
            if len(fields) < 5:
                raise UnusableInputError("not an STM row: expected RECORDING CHANNEL SPEAKER START END TEXT")
            recording, _, speaker, start, end, *words = fields
            if words and words[0].startswith("<") and words[0].endswith(">"):
                del words[0]  # the scoring labels
            words = _ALTERNATIVES.sub(r"\1", " ".join(words)).split()
            spoken = join(filter(None, map(_spelling, words)))
            utterance = Utterance(spoken, parse_seconds(start), parse_seconds(end), speaker)
        except UnusableInputError as error:
            file.check_not_cut_off(number, error)
            file.reject_line(number, error)
            continue
        if utterance.text:
            recordings.setdefault(recording, []).append(utterance)
    for recording, utterances in recordings.items():
        in_order = in_time_order if len({utterance.speaker for utterance in utterances}) == 1 else by_start
        yield file.program(in_order(utterances), recording, alone=len(recordings) == 1)


def _rows(text: str) -> list[_Row]:
    rows = enumerate(map(str.split, text.split("\n")), 1)
    if ";;" in text or "#" in text:
        return [row for row in rows if row[1] and not row[1][0].startswith((";;", "#"))]
    return [row for row in rows if row[1]]


def _spelling(word: str) -> str:
    if word.isalnum():
        return word
    return "" if word.lower() in _NOT_WORDS else _PRONUNCIATION.sub("", word).replace("\\;", ";")
