"""Joining pieces of text, and grouping timed words into utterances."""

import re
from collections.abc import Iterable

from storyseg.program import Utterance

CHINESE = "\u2e80-\u9fff\uf900-\ufaff\ufe30-\ufe4f\uff00-\uffef\U00020000-\U0003134f"

_PAUSE = 0.3
# Where nobody pauses, an utterance ends at the first breath after this long, and anywhere after twice as long.
_LONG = 10.0
_BREATH = 0.05

_NEEDLESS_SPACE = re.compile(f"\n(?:(?<=[{CHINESE}]\n)(?=[{CHINESE}])|(?=[，。！？、；：])|(?<=[，。！？、；：]\n))")
_SENTENCE_END = re.compile(r"(?:[。！？!?]|\w{4}\.|\b[a-z]+\.|[^\x00-\x7f]\.)[\"'”’)]*$")
_ABBREVIATION = re.compile(r"\w\.\w\.$")


def join(pieces: Iterable[str]) -> str:
    """Put spaces between words or lines, but none between Chinese characters."""
    text = "\n".join(pieces)
    return (text if text.isascii() else _NEEDLESS_SPACE.sub("", text)).replace("\n", " ")


def group_words(words: Iterable[Utterance], *, spaced: bool = False) -> list[Utterance]:
    """End an utterance at a pause, a sentence's end or a change of speaker. Untimed words join their neighbours.

    `spaced` says that the words carry the spaces that belong between them.
    """
    joined = "".join if spaced else join
    utterances = []
    texts: list[str] = []
    current = Utterance("")
    for word in words:
        if not word.text.strip():
            continue
        if texts and _opens_utterance(word, current, texts[-1].rstrip()):
            current.text = joined(texts).strip()
            utterances.append(current)
            texts, current = [], Utterance("")
        texts.append(word.text)
        current.speaker = current.speaker or word.speaker
        if current.start is None:
            current.start = word.start
        if (end := word.start if word.end is None else word.end) is not None:
            current.end = max(end, current.end or end)
    if texts:
        current.text = joined(texts).strip()
        utterances.append(current)
    return utterances


def _opens_utterance(word: Utterance, current: Utterance, previous: str) -> bool:
    if word.start is None and not any(map(str.isalnum, word.text)):
        return False
    if word.speaker and current.speaker and word.speaker != current.speaker:
        return True
    if not previous[-1].isalnum() and _SENTENCE_END.search(previous[-20:]) and not _ABBREVIATION.search(previous[-4:]):
        return True
    if word.start is None or current.start is None or current.end is None:
        return False
    pause, length = round(word.start - current.end, 3), current.end - current.start
    return pause >= _PAUSE or (length >= _LONG and pause >= _BREATH) or length >= 2 * _LONG
