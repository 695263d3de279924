"""What all caption formats need: markup removed, captions put in order, and rolling repeats dropped."""

import html
import re
from itertools import pairwise

import msgspec

from storyseg.program import Utterance
from storyseg.readers import limits
from storyseg.readers.source_file import LineError
from storyseg.readers.words import join

# Only known tags go, since <laughs> and the like are sound notes.
_MARKUP = re.compile(
    r"<(r[tp])>[^<>]{0,200}(?:</\1>)?"
    r"|</?(?:[bciusv]|font|span|ruby|rt|lang|em|strong)(?:\.[^<>\s]{0,200})?>"
    r"|<(?:(?:font|span|lang)\s|[bciu]\s+\w+=|v(?:\.[^<>\s]{0,200})?\s)[^<>]{0,300}>"
    r"|<[\d:.]{5,14}>|\{\\[^{}]{0,200}\}|\{/?[biu]\}|[\u200b\u200e\u200f]",
    re.IGNORECASE,
)
_SPACE = re.compile(r"<br ?/?>|\\[Nh]")
_VOICE = re.compile(r"<v(?:\.[^<>\s]{0,200})?\s([^<>]{1,300})>")
_ENTITY = re.compile(r"&#?\w{1,30};")
_NEEDS_CLEANING = re.compile(r"[<&{\\\u200b\u200e\u200f]")

_LONGEST_SHOWING = 10.0
_CONTIGUOUS = 0.5  # seconds between captions within which the screen was not cleared


class Caption(msgspec.Struct, gc=False):
    start: float
    end: float
    lines: list[str]  # none blank
    line_number: int
    speaker: str | None = None


def to_utterances(captions: list[Caption]) -> list[Utterance]:
    """An utterance for each caption, except those that only repeat what is on the screen."""
    limits.enforce(len(captions), limits.UTTERANCES, "utterances in a program")
    if _NEEDS_CLEANING.search("".join([line for caption in captions for line in caption.lines])):
        captions = _without_highlighting(captions)
        for caption in captions:
            _remove_markup(caption)
    captions = _drop_repeats(_in_order(captions))
    # A caption's end says when it left the screen. Its speech stops when the next one's starts.
    for caption, following in pairwise(captions):
        if caption.end <= caption.start:
            caption.end = min(following.start, caption.start + _LONGEST_SHOWING)
        elif caption.start < following.start < caption.end <= following.end:
            caption.end = following.start
    return [Utterance(join(caption.lines), caption.start, caption.end, caption.speaker) for caption in captions]


def _without_highlighting(captions: list[Caption]) -> list[Caption]:
    """Whisper can show a caption once for each of its words, with that word underlined."""
    kept: list[Caption] = []
    shown, underlined = "", -1
    for caption in captions:
        text = "\n".join(caption.lines)
        place, bare = text.find("<u>"), text.replace("<u>", "").replace("</u>", "")
        if bare == shown and underlined >= 0 and (place > underlined or place < 0):
            kept[-1].end = max(kept[-1].end, caption.end)
            underlined = max(underlined, place)
        else:
            kept.append(caption)
            shown, underlined = bare, place
    return kept


def unescape(text: str) -> str:
    """Only entities with their semicolon, so that "cut&copy" stays as it is."""
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)


def _remove_markup(caption: Caption) -> None:
    text = "\n".join(caption.lines)
    if voice := _VOICE.search(text):
        caption.speaker = unescape(voice[1].strip())
    text = unescape(_MARKUP.sub("", _SPACE.sub("\n", text)))
    caption.lines = [cleaned for line in text.split("\n") if (cleaned := " ".join(line.split()))]


def _in_order(captions: list[Caption]) -> list[Caption]:
    steps_back = [second for first, second in pairwise(captions) if second.start < first.start]
    if not steps_back:
        return captions
    ordered = sorted(captions, key=lambda caption: (caption.start, caption.end > caption.start))
    as_written, as_sorted = (
        sum(first.start <= second.start < first.end for first, second in pairwise(each)) for each in (captions, ordered)
    )
    if len(steps_back) < len(captions) / 20 and as_sorted > len(captions) / 3 + 5 * as_written:
        raise LineError(steps_back[0].line_number, "the times start again here: give each recording a file of its own")
    return ordered


def _drop_repeats(captions: list[Caption]) -> list[Caption]:
    """Rolling captions open with the last lines of the caption before.

    One such pair may be a line that was really said twice, so it counts only where the file, or this stretch of it,
    keeps rolling.
    """
    pairs = list(pairwise(captions))
    shared = [
        _shared_lines(first.lines, second.lines) if second.lines and second.lines[0] in first.lines else 0
        for first, second in pairs
    ]
    if not any(shared):
        return captions
    rolls = [bool(count) and first.lines != second.lines for count, (first, second) in zip(shared, pairs, strict=True)]
    file_rolls = 3 * sum(rolls) >= len(rolls)
    kept = [captions[0]]
    for index, (first, second) in enumerate(pairs):
        rolling = file_rolls or sum(rolls[max(0, index - 4) : index + 5]) >= 3
        written_twice = first.lines == second.lines and first.start == second.start < first.end == second.end
        new_lines = second.lines[shared[index] :]
        if written_twice:
            continue
        if not rolling or (not new_lines and second.start - first.end > _CONTIGUOUS):
            kept.append(second)
        elif new_lines:
            kept.append(msgspec.structs.replace(second, lines=new_lines))
        elif second.lines:
            kept[-1].end = max(kept[-1].end, second.end)
    return kept


def _shared_lines(before: list[str], after: list[str]) -> int:
    # A screen filled with one line stays the same when that line is said again.
    most = len(after) - 1 if before == after and len(after) > 1 and len(set(after)) == 1 else len(after)
    return next((count for count in range(min(most, len(before), 15), 0, -1) if before[-count:] == after[:count]), 0)
