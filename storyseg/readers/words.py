"""Joining pieces of text, and grouping timed words into utterances."""

import re
from collections.abc import Iterable, Sequence
from itertools import count, pairwise, repeat

from storyseg.program import Utterance
from storyseg.readers.timeline import in_time_order, is_in_order
from storyseg.readers.times import Times

CHINESE = "\u2e80-\u9fff\uf900-\ufaff\ufe30-\ufe4f\uff00-\uffef\U00020000-\U0003134f"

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


def with_punctuation(words: list[str], transcript: str) -> list[str]:
    """Recognisers may give the punctuation in the whole transcript alone."""
    if not _ANY_PUNCTUATION.search(transcript) or transcript in (" ".join(words), "".join(words)):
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
    texts: Sequence[str], starts: Times, ends: Times, speakers: Sequence[str | None] = (), *, spaced: bool = False
) -> list[Utterance]:
    """End an utterance at a pause, a sentence's end or a change of speaker. Untimed words join their neighbours.

    `spaced` says that the words carry the spaces that belong between them. They come as columns, since an object
    for each word would double the time to read them.
    """
    if not is_in_order(starts):
        words = in_time_order(list(map(Utterance, texts, starts, ends, speakers or repeat(None), strict=False)))
        texts, speakers = [word.text for word in words], [word.speaker for word in words]
        starts, ends = [word.start for word in words], [word.end for word in words]
    utterances: list[Utterance] = []
    firsts = []
    opened = closed = voice = None
    previous = ""
    for index, text, start, end, speaker in zip(count(), texts, starts, ends, speakers or repeat(None)):
        if not text or text == " ":
            continue
        if (
            not previous
            or (
                start is not None
                and opened is not None
                and closed is not None
                and (
                    start - closed >= _PAUSE
                    or (closed - opened >= _LONG and (start - closed >= _BREATH or closed - opened >= 2 * _LONG))
                )
            )
            or (
                ((speaker and voice and speaker != voice) or (previous[-1] in _LAST_MARKS and _ends_sentence(previous)))
                and (start is not None or any(map(str.isalnum, text)))
            )
        ):
            if previous:
                utterances.append(Utterance("", opened, closed, voice))
            firsts.append(index)
            opened = closed = voice = None
        previous = text
        voice = voice or speaker
        if opened is None:
            opened = start
        if end is None:
            end = start
        if end is not None and (closed is None or end > closed):
            closed = end
    if previous:
        utterances.append(Utterance("", opened, closed, voice))
    joined = "".join if spaced else join
    for utterance, (first, last) in zip(utterances, pairwise([*firsts, len(texts)]), strict=True):
        utterance.text = joined(filter(None, texts[first:last])).strip()
        utterance.end = utterance.end and round(utterance.end, 6)
    return utterances


def _ends_sentence(word: str) -> bool:
    word = word.rstrip()
    return _SENTENCE_END.search(word[-20:]) is not None and not _ABBREVIATION.search(word[-4:])


def ends_after(starts: Times, lengths: Times) -> Times:
    return [
        None if start is None or length is None else start + length
        for start, length in zip(starts, lengths, strict=True)
    ]
