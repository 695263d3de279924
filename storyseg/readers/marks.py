"""Taking out what is not speech, and refusing text that is still full of it."""

import html
import re
from collections.abc import Sequence

import numpy as np

from storyseg.program import Utterance

_INVISIBLE = "\u200b\u200e\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff"
# Persian, Indian scripts and emoji need their single joiners.
_TAGS = re.compile(
    r"< ?\| ?[^|<>\n]{1,30}\| ?>|\[_[A-Z]+_\d*\]|\[(?:blank_audio|speaker_turn|unk|pad)\]|%HESITATION"
    r"|<(?:unk|oov|sil|silence|eps|blank|blk|pad|noise|spn|spoken_noise|non_speech|sos/eos|eou|asr_text)>"
    rf"|[{_INVISIBLE}][{_INVISIBLE}\u200c\u200d]*|[\u200c\u200d][{_INVISIBLE}\u200c\u200d]+"
    r"|[\u200c\u200d](?<![\u0600-\u0dff\u2600-\u27bf\ufe0f\U0001f000-\U0001faff].)",
    re.IGNORECASE,
)
# Only known tags go, since <laughs> and the like are sound notes.
_MARKUP = re.compile(
    r"<(r[tp])>[^<>]{0,200}(?:</\1>)?"
    r"|</?(?:[bcipusv]|font|span|div|ruby|rt|lang|em|strong)(?:\.[^<>\s]{0,200})?>"
    r"|<(?:(?:font|span|lang)\s|(?:[bcipu]|div)\s+\w+=|v(?:\.[^<>\s]{0,200})?\s)[^<>]{0,300}>"
    r"|<[\d:.]{5,14}>|\{\\[^{}]{0,200}\}|\{/?[biu]\}"
    r"|(?:(?<=\[inaudible)|(?<=\[crosstalk)) [\d:]{4,8}(?=\])",
    re.IGNORECASE,
)
_LINE_BREAK = re.compile(r"<br ?/?>|\[br\]|\\[Nh]", re.IGNORECASE)
_VOICE = re.compile(r"<v(?:\.[^<>\s]{0,200})?\s([^<>]{1,300})>")
_ENTITY = re.compile(r"&(?:amp;)*(#?\w{1,30};)")

_STAMP = re.compile(
    r"\d:\d\d[:;]\d\d|\d:\d\d[.,]\d{2,3}\b|[\[(]\d+:\d\d[\])]|^\d+:\d\d\b|\d:\d\d$"
    r"|\d{14}\.\d|\d\.\d+s? ?(?:-+>?|\t) ?\d+\.\d+s?[\])\t:]|\d\.\d+s? ?-+> ?\d",
    re.MULTILINE,
)
_LEFT_MARKUP = re.compile(
    r"</\w[\w:]*>|<\w[\w:]*(?:\s+[\w:-]+=|\s*/>)|\{\d+\}\{\d+\}|[\"']\w+[\"']: ?[\"'\d\[{]|\b(?:start|end)=\d"
)
_CHARACTERS_A_MARK = 150
_WORTH_AN_ARRAY = 1000  # characters


def unescape(text: str) -> str:
    """Only entities with their semicolon, so that "cut&copy" stays as it is. They may be escaped more than once."""
    return _ENTITY.sub(lambda entity: html.unescape(f"&{entity[1]}"), text)


def remove_tags(utterances: Sequence[Utterance], text: str) -> bool:
    """Recognisers' tokens and invisible characters. `text` is all the utterances' text. True if there were any."""
    if not ("<" in text or "[" in text or "%H" in text or _may_have_invisible(text)):
        return False
    found = False
    for utterance in utterances:
        each = utterance.text
        if "<" in each or "[" in each or "%" in each or not each.isprintable():
            cleaned = _TAGS.sub("", each)
            if cleaned != each:
                utterance.text, found = tidy(cleaned), True
    return found


def _may_have_invisible(text: str) -> bool:
    if text.isascii() or len(text) < _WORTH_AN_ARRAY:
        return not text.isascii()
    codes = np.frombuffer(text.encode("utf-16-le", "replace"), np.uint16)
    signs = codes.compress((codes - np.uint16(0x2000) < 0x70) | (codes == 0xFEFF))
    return not signs.tobytes().decode("utf-16-le").isprintable()


def remove_markup(utterances: Sequence[Utterance], text: str) -> bool:
    """Styling, inline times and entities. A voice tag becomes the speaker. True if there may have been any."""
    if not ("<" in text or "&" in text or "{" in text or "\\" in text or "[" in text):
        return False
    for utterance in utterances:
        each = utterance.text
        if "&" in each:
            each = unescape(each)
        if "<" in each or "{" in each or "\\" in each or "[" in each:
            if voice := "<v" in each and _VOICE.search(each):
                utterance.speaker = voice[1].strip()
            each = _MARKUP.sub("", _LINE_BREAK.sub("\n", each))
        if each != utterance.text:
            utterance.text = tidy(each)
    return True


def tidy(text: str) -> str:
    """Single spaces, and no blank lines."""
    if "\n" not in text:
        return " ".join(text.split())
    return "\n".join([" ".join(words) for line in text.split("\n") if (words := line.split())])


def find_leftover(text: str, *, markup: bool) -> tuple[str, str] | None:
    """What the text is full of and a line that shows it, if it was not read as the format that it is in."""
    if not (
        ":" in text
        or "<" in text
        or "->" in text
        or "]" in text
        or "{" in text
        or "=" in text
        or "\t" in text
        or "|" in text
    ):
        return None
    fewest = max(3, len(text) // _CHARACTERS_A_MARK)
    kinds = [("time stamps", _STAMP, (":", "\t", "->", "|", "]")), ("markup", _LEFT_MARKUP, ":<{=")]
    for kind, pattern, signs in kinds[: 1 + markup]:
        if sum(text.count(sign) for sign in signs if sign in text) < fewest:
            continue
        if len(found := list(pattern.finditer(text))) >= fewest:
            place = found[0].start()
            opening = max(text.rfind("\n", 0, place) + 1, place - 30)
            return kind, text[opening : opening + 80].partition("\n")[0]
    return None
