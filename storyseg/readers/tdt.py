"""The SGML files of the TDT corpora: tokens, and the story boundaries that go with them."""

import re
from collections.abc import Iterator

from storyseg.errors import UnusableInputError
from storyseg.program import Program, Utterance
from storyseg.readers.captions import unescape
from storyseg.readers.source_file import CUT_OFF, LineError, SourceFile
from storyseg.readers.times import parse_seconds
from storyseg.readers.words import CHINESE, group_words

_ELEMENT = re.compile(r"<(/?\w++)([^<>]*+)>(.*)")
_ATTRIBUTE = re.compile(r'\b(\w+)=(?:"([^"]*)"|(\S*))')
_SHOW = re.compile(r"\d{8}_\d{4}_\d{4}_(\w+)")
_CHINESE_WORD = re.compile(f"[{CHINESE}].|.[{CHINESE}]")
_TOKEN_PATTERNS = (re.compile(r"\S+"), re.compile(f"[{CHINESE}]|[^\\s{CHINESE}]+"))


def recognises(head: str) -> bool:
    return head[:7].upper() == "<DOCSET" or is_boundary_file(head)


def is_boundary_file(text: str) -> bool:
    return text.lstrip()[:9].upper() == "<BOUNDSET"


def elements(text: str, file: SourceFile) -> Iterator[tuple[int, str, dict[str, str], str]]:
    """Each line's number, tag, attributes and text. Values are seldom quoted, so this is not XML."""
    closed = False
    for number, line in enumerate(text.split("\n"), 1):
        if element := _ELEMENT.match(line.strip()):
            tag = element[1].upper()
            closed = tag in ("/DOCSET", "/BOUNDSET")
            attributes = {name.lower(): quoted or bare for name, quoted, bare in _ATTRIBUTE.findall(element[2])}
            yield number, tag, attributes, element[3].strip()
        elif line.strip():
            file.reject_line(number, "not a line of a TDT file: expected a tag such as <W ...> or <BOUNDARY ...>")
    if not closed:
        raise LineError(text.rstrip().count("\n") + 1, f"{CUT_OFF}: its closing tag is missing")


def read(text: str, file: SourceFile) -> Iterator[Program]:
    if is_boundary_file(text):
        raise UnusableInputError("a TDT boundary file holds labels, not text: pass it with --labels")
    recordings: dict[str, list[list[Utterance]]] = {}  # runs of words between stretches of non-speech
    runs: list[list[Utterance]] = [[]]
    for number, tag, attributes, word in elements(text, file):
        if tag == "DOCSET":
            runs = recordings.setdefault(attributes.get("fileid", ""), [[]])
        elif tag == "X":
            runs.append([])
        elif tag == "W":
            try:
                start, length = parse_seconds(attributes.get("bsec")), parse_seconds(attributes.get("dur"))
            except UnusableInputError as error:
                file.reject_line(number, f"{error}; the word was kept")
                start = length = None
            end = None if start is None or length is None else round(start + length, 6)
            runs[-1].append(Utterance(unescape(word), start, end))
    for recording, runs in recordings.items():
        program = file.program(_utterances(runs), recording or None, alone=len(recordings) == 1)
        if show := _SHOW.fullmatch(recording):
            program.series = None if file.options.series or file.options.series_from_path else show[1]
        yield program


def _utterances(runs: list[list[Utterance]]) -> list[Utterance]:
    timed = any(word.start is not None for run in runs for word in run)
    if not timed and any(_CHINESE_WORD.search(word.text) for run in runs for word in run):
        # Boundaries can then only count tokens, so the spaces between Chinese words have to stay.
        return [Utterance(" ".join(word.text for word in run)) for run in runs if run]
    return [utterance for run in runs for utterance in group_words(run)]


def token_places(program: Program, count: int) -> list[tuple[int, int]] | None:
    """The utterance and character at which each token starts, if the text divides into `count` tokens."""
    for pattern in _TOKEN_PATTERNS:
        places = [
            (index, token.start())
            for index, utterance in enumerate(program.utterances)
            for token in pattern.finditer(utterance.text)
        ]
        if len(places) == count:
            return places
    return None
