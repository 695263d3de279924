"""Moving speakers' names out of the text."""

import re
from collections import Counter
from collections.abc import Sequence

from storyseg.program import Utterance

_NUMBERED = (
    r"(?:(?:unknown |unidentified )?(?:speaker|spk)[ _-]?(?:\d{1,3}|(?-i:[A-Z])\b|\?|unknown)"
    r"|(?:说话人|发言人|讲话人|說話人|發言人) ?\d{1,3})"
)
_LABEL = re.compile(rf"{_NUMBERED}|unknown(?: speaker)?", re.IGNORECASE)
_LABELLED = re.compile(
    rf"(>>+ ?)?(?:[\[(【<]({_NUMBERED}|unknown)[\])】>][:：]?|({_NUMBERED}) ?(?:[:：|\n]|- )|((?-i:SPEAKER_)\d+) )\s*",
    re.IGNORECASE,
)
_NAMED = re.compile(r"(>>+ ?)?\[?([^\W\d][^:：\n\]]{0,48}?)\]?(?::(?:\s+|$)|：\s*|:(?=[^\x00-\x7f]))")
_WORD = r"(?:[A-ZÀ-Þ][\w'’.-]*|\d{1,3}|de|van|von|der|al|bin)"
_NAME = re.compile(rf"(?=\D){_WORD}(?:,? {_WORD}){{0,4}}(?: ?\([^()]{{1,30}}\))?|[\u3400-\u9fff·]{{2,8}} ?\d{{0,2}}")
_REPORTED_SPEECH = re.compile(
    "(?:[说說称稱是有问道]|指出|表示|强调|認為|认为|要求|包括|如下|提出|显示|介绍|宣布|提醒|消息)$"
)


def is_label(text: str) -> bool:
    """A recogniser's name for a voice, such as SPEAKER_00."""
    return _LABEL.fullmatch(text) is not None


def is_name(text: str) -> bool:
    if len(text) > 50:
        return False
    return is_label(text) or (bool(_NAME.fullmatch(text)) and text[-1] != "." and not _REPORTED_SPEECH.search(text))


def speakers_among(lines: Sequence[str]) -> set[str]:
    """The names, if the lines that stand in one place in every block say who speaks."""
    counts = Counter(lines)
    names, named = set(), len(lines)
    for line, count in counts.items():
        if is_name(line) or (count > 1 and line.replace(" ", "", 1).isalpha() and len(line) < 15):
            names.add(line)
        elif (named := named - count) < 0.8 * len(lines):
            return set()
    people = all(
        is_label(name) or (named > 1 and " " in name and name[0].isupper() and not name.isupper()) for name in names
    )
    return names if people or len(names) <= min(named - 1, 2 + named / 3) else set()


def take_speakers(utterances: Sequence[Utterance], text: str, *, names: bool) -> bool:
    """A recogniser's labels always go. With `names`, so do people's, where the transcript regularly opens with them.

    A captioner's occasional "NAME:" stays. `text` is all the utterances' text. True if any were taken.
    """
    prefixes: list[re.Match[str] | None] = []
    if (
        "peaker" in text
        or "PEAKER" in text
        or "spk" in text
        or "SPK" in text
        or "言人" in text
        or "话人" in text
        or "話人" in text
    ):
        prefixes = [_LABELLED.match(utterance.text) for utterance in utterances]
    if names and not any(prefixes) and text.count(":") + text.count("：") >= max(2, len(utterances) / 5):
        prefixes = _name_prefixes(utterances)
    if not any(prefixes):
        return False
    speaker = None
    for utterance, prefix in zip(utterances, prefixes, strict=True):
        if prefix:
            speaker = prefix[prefix.lastindex or 0]
            utterance.text = (prefix[1] or "") + utterance.text[prefix.end() :]
        elif utterance.text.startswith(">>"):
            speaker = None
        utterance.speaker = utterance.speaker or speaker
    return True


def _name_prefixes(utterances: Sequence[Utterance]) -> list[re.Match[str] | None]:
    matches = [None if utterance.speaker else _NAMED.match(utterance.text) for utterance in utterances]
    counts = Counter(match[2] for match in matches if match and is_name(match[2]))
    if counts.total() < max(2, len(utterances) / 5):
        return []
    every_line = counts.total() >= 0.8 * len(utterances)
    recurs = max(counts.values()) > 1
    # "Update:" may open a line once, but is not written like a person.
    people = {
        name for name, count in counts.items() if count > 1 or name.isupper() or " " in name or (every_line and recurs)
    }
    if not (recurs or (every_line and people == counts.keys())):
        return []
    return [match if match and match[2] in people else None for match in matches]
