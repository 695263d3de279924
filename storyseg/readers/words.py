"""Joining pieces of text, and grouping timed words into utterances."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise, repeat

import numpy as np

from storyseg.program import Utterance
from storyseg.readers.timeline import in_time_order, is_in_order
from storyseg.readers.times import Times

CHINESE = "\u2e80-\u9fff\uf900-\ufaff\ufe30-\ufe4f\uff00-\uffef\U00020000-\U0003134f"

CLOSING_MARKS = frozenset((*".,?!;:%)，。？！、；：…", "..."))

_PAUSE = 0.2995  # 0.3 s, to the millisecond
# Where nobody pauses, an utterance ends at the first breath after this long, and anywhere after twice as long.
_LONG = 10.0
_BREATH = 0.0495

_NEEDLESS_SPACE = re.compile(f"\n(?:(?<=[{CHINESE}]\n)(?=[{CHINESE}])|(?=[，。！？、；：])|(?<=[，。！？、；：]\n))")
_ALL_CHINESE = re.compile(f"[{CHINESE}]*")
_LAST_MARKS = frozenset("。！？!?.\"'”’) ")
_SENTENCE_END = re.compile(r"(?:[。！？!?]|\w{4}\.|\b[a-z]+\.|[^\x00-\x7f]\.)[\"'”’)]*$")
_ABBREVIATION = re.compile(r"\w\.\w\.$")
_PUNCTUATION = re.compile(r"[^\w\s]*")
_ANY_PUNCTUATION = re.compile(r"[,.?!，。？！、]")


def join(pieces: Iterable[str]) -> str:
    """Put spaces between words or lines, but none between Chinese characters."""
    text = "\n".join(pieces)
    if text.isascii() or "\n" not in text:
        return text.replace("\n", " ")
    closed_up = text.replace("\n", "")
    return closed_up if _ALL_CHINESE.fullmatch(closed_up) else _NEEDLESS_SPACE.sub("", text).replace("\n", " ")


def one_line(text: str) -> str:
    return join([text]) if "\n" in text else text


def with_punctuation(words: list[str], transcript: str) -> list[str]:
    """Recognisers may give the punctuation in the whole transcript alone."""
    if not _ANY_PUNCTUATION.search(transcript) or not CLOSING_MARKS.isdisjoint(words):
        return words
    if transcript in (" ".join(words), "".join(words)):
        return words
    punctuated = []
    position = 0
    for word in words:
        start = transcript.find(word, position, position + len(word) + 20) if word else -1
        if start >= 0:
            position = _PUNCTUATION.match(transcript, start + len(word)).end()  # type: ignore[union-attr]
        punctuated.append(transcript[start:position] if start >= 0 else word)
    return punctuated


def group_words(
    texts: Sequence[str],
    starts: Times,
    ends: Times,
    speakers: Sequence[str | None] = (),
    *,
    spaced: bool = False,
    breaks: Iterable[int] = (),
) -> list[Utterance]:
    """End an utterance at a pause, a sentence's end, a change of speaker and before each of `breaks`.

    Untimed words join their neighbours. `spaced` says that the words carry the spaces that belong between them.
    """
    if not is_in_order(starts):
        words = in_time_order(list(map(Utterance, texts, starts, ends, speakers or repeat(None), strict=False)))
        texts, speakers = [word.text for word in words], [word.speaker for word in words]
        starts, ends = [word.start for word in words], [word.end for word in words]
    start, end = np.array(starts, float), np.array(ends, float)  # None becomes NaN
    opens = np.zeros(len(texts) + 1, bool)
    opens[list(breaks)] = True
    if "" in texts or " " in texts:
        kept = [index for index, text in enumerate(texts) if text and (spaced or text != " ")]
        texts, speakers = [texts[index] for index in kept], speakers and [speakers[index] for index in kept]
        start, end, opens = start[kept], end[kept], np.diff(opens.cumsum()[[*kept, -1]], prepend=0) > 0
    if not texts:
        return []
    end = np.fmax(start, end)
    timed = np.flatnonzero(end == end)
    pauses = np.zeros(len(texts))
    pauses[timed[1:]] = start[timed[1:]] - end[timed[:-1]]
    opens[:-1] |= pauses >= _PAUSE
    opens[[0, -1]] = True
    voices, whole = _voices(speakers), "".join(texts)
    turns = [index for index, (a, b) in enumerate(pairwise(voices), 1) if a != b] if len(set(voices)) > 1 else []
    for index in (*turns, *_sentence_starts(texts, whole)):
        opens[index] |= start[index] == start[index] or any(map(str.isalnum, texts[index]))
    edges = np.flatnonzero(opens)
    for place in np.flatnonzero(np.fmax.reduceat(end, edges[:-1]) - np.fmin.reduceat(start, edges[:-1]) > _LONG):
        part = slice(edges[place], edges[place + 1])
        opens[part][_breaths(start[part].tolist(), end[part].tolist())] = True
    edges = np.flatnonzero(opens)
    firsts, lasts = np.fmin.reduceat(start, edges[:-1]), np.fmax.reduceat(end, edges[:-1]).round(6)
    parts = list(pairwise(edges.tolist()))
    joiner = "" if spaced or _ALL_CHINESE.fullmatch(whole) else " " if whole.isascii() else None
    joined = join if joiner is None else joiner.join
    return [
        Utterance(
            joined(texts[a:b]).strip(),
            first if first == first else None,
            last if last == last else None,
            voices[a] if voices else None,
        )
        for (a, b), first, last in zip(parts, firsts.tolist(), lasts.tolist(), strict=True)
    ]


def _voices(speakers: Sequence[str | None]) -> Sequence[str | None]:
    """A word without a speaker has that of the word before."""
    voice = next(filter(None, speakers), None)
    if voice is None or None not in speakers:
        return speakers if voice else ()
    return [voice := speaker or voice for speaker in speakers]


def _sentence_starts(texts: Sequence[str], whole: str) -> list[int]:
    if not any(mark in whole for mark in "。！？!?."):
        return []
    return [index for index, text in enumerate(texts[:-1], 1) if text[-1] in _LAST_MARKS and _ends_sentence(text)]


def _breaths(starts: list[float], ends: list[float]) -> list[int]:
    """Where to divide a long stretch of words."""
    places = []
    opened, closed = starts[0], ends[0]
    for index, (start, end) in enumerate(zip(starts, ends, strict=True)):
        if index and start == start and closed - opened >= (_LONG if start - closed >= _BREATH else 2 * _LONG):
            places.append(index)
            opened, closed = start, end
        opened = opened if opened == opened else start
        closed = end if end > closed or closed != closed else closed
    return places


def _ends_sentence(word: str) -> bool:
    word = word.rstrip()
    return _SENTENCE_END.search(word[-20:]) is not None and not _ABBREVIATION.search(word[-4:])


def ends_after(starts: Times, lengths: Times) -> Times:
    return [
        None if start is None or length is None else start + length
        for start, length in zip(starts, lengths, strict=True)
    ]
