"""NIST's CTM (a word a line) and STM (an utterance a line). A file may hold several recordings."""

import re
from collections.abc import Callable, Iterator

from storyseg.errors import UnusableInputError
from storyseg.program import Program, Utterance
from storyseg.readers.source_file import SourceFile
from storyseg.readers.times import in_time_order, parse_seconds
from storyseg.readers.words import group_words, join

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
    in_later_alternative = False
    for number, fields in _rows(text):
        try:
            if len(fields) < 5:
                raise UnusableInputError("not a CTM row: expected RECORDING CHANNEL START DURATION WORD")
            recording, channel, start, duration, word = fields[:5]
            if word.upper() in ("<ALT_BEGIN>", "<ALT>", "<ALT_END>"):
                in_later_alternative = word.upper() == "<ALT>"
            elif not in_later_alternative:
                begin, length = _time(start), _time(duration)
                end = None if begin is None or length is None else round(begin + length, 6)
                speaker = fields[7] if len(fields) > 7 and fields[7] not in ("null", "NA") else None
                words = recordings.setdefault(recording, {}).setdefault(channel, [])
                words.append(Utterance(_spelling(word), begin, end, speaker))
        except UnusableInputError as error:
            file.check_not_cut_off(number, error)
            file.reject_line(number, error)
    for recording, channels in recordings.items():
        utterances = []
        for channel, words in channels.items():
            for utterance in group_words(in_time_order(words)):
                utterance.speaker = utterance.speaker or (channel if len(channels) > 1 else None)
                utterances.append(utterance)
        yield file.program(in_time_order(utterances), recording, alone=len(recordings) == 1)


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
            utterance = Utterance(join(filter(None, map(_spelling, words))), _time(start), _time(end), speaker)
        except UnusableInputError as error:
            file.check_not_cut_off(number, error)
            file.reject_line(number, error)
            continue
        if utterance.text:
            recordings.setdefault(recording, []).append(utterance)
    for recording, utterances in recordings.items():
        yield file.program(in_time_order(utterances), recording, alone=len(recordings) == 1)


def _rows(text: str) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(text.split("\n"), 1):
        fields = line.split()
        if fields and not fields[0].startswith((";;", "#")):
            yield number, fields


def _time(written: str) -> float | None:
    seconds = None if written == "*" else parse_seconds(written)
    if seconds is not None and seconds < 0:
        raise UnusableInputError(f"the time {written[:40]} is negative")
    return seconds


def _spelling(word: str) -> str:
    if word.isalnum():
        return word
    return "" if word.lower() in _NOT_WORDS else _PRONUNCIATION.sub("", word).replace("\\;", ";")
