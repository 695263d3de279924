"""The SGML files of the TDT corpora: tokens, and the story boundaries that go with them."""

import re
from collections.abc import Iterator
from itertools import accumulate, chain, pairwise

from storyseg.errors import UnusableInputError
from storyseg.program import Program, Utterance
from storyseg.readers.marks import unescape
from storyseg.readers.source_file import CUT_OFF, LineError, SourceFile
from storyseg.readers.times import parse_times
from storyseg.readers.words import CHINESE, ends_after, group_words

type _Row = tuple[str, str, str, str]  # a word's start, length and text as written, or else the whole line

_ELEMENT = re.compile(r"<(/?\w++)([^<>]*+)>(.*)")
# The usual line's attributes need no second pass.
_ROW = re.compile(r"<W recid=\d+(?: Bsec=([\d.]+) Dur=([\d.]+)(?: [^<>\n]*)?)?> ?(\S*)\n|(.*\n)")
_ATTRIBUTE = re.compile(r'\b(\w+)=(?:"([^"]*)"|(\S*))')
_SHOW = re.compile(r"\d{8}_\d{4}_\d{4}_(\w+)")
_CHINESE_WORD = re.compile(f"[{CHINESE}].|.[{CHINESE}]")
_TOKEN_PATTERNS = (re.compile(r"\S+"), re.compile(f"[{CHINESE}]|[^\\s{CHINESE}]+"))


def is_boundary_file(text: str) -> bool:
    return text.lstrip()[:9].upper() == "<BOUNDSET"


def elements(text: str, file: SourceFile) -> Iterator[tuple[int, str, dict[str, str], str]]:
    """Each line's number, tag, attributes and text. Values are seldom quoted, so this is not XML."""
    _check_closed(text)
    for number, line in enumerate(text.split("\n"), 1):
        if element := _element(number, line, file):
            yield number, *element


def _element(number: int, line: str, file: SourceFile) -> tuple[str, dict[str, str], str] | None:
    if element := _ELEMENT.match(line.strip()):
        attributes = {name.lower(): quoted or bare for name, quoted, bare in _ATTRIBUTE.findall(element[2])}
        return element[1].upper(), attributes, element[3].strip()
    if line.strip():
        file.reject_line(number, "not a line of a TDT file: expected a tag such as <W ...> or <BOUNDARY ...>")
    return None


def _check_closed(text: str) -> None:
    if not text[text.rfind("<") :].upper().startswith(("</DOCSET", "</BOUNDSET")):
        raise LineError(text.rstrip().count("\n") + 1, f"{CUT_OFF}: its closing tag is missing")


def read(text: str, file: SourceFile) -> Iterator[Program]:
    if is_boundary_file(text):
        raise UnusableInputError("a TDT boundary file holds labels, not text: pass it with --labels")
    _check_closed(text)
    rows: list[_Row] = _ROW.findall(f"{text}\n\n")
    recordings: dict[str, list[list[int]]] = {}  # the rows of each run of words between stretches of non-speech
    runs: list[list[int]] = [[]]
    for before, index in pairwise([-1, *[index for index, row in enumerate(rows) if row[3]]]):
        runs[-1] += range(before + 1, index)
        if element := _element(index + 1, rows[index][3], file):
            tag, attributes, word = element
            if tag == "DOCSET":
                runs = recordings.setdefault(attributes.get("fileid", ""), [[]])
            elif tag == "X":
                runs.append([])
            elif tag == "W":
                rows[index] = (attributes.get("bsec", ""), attributes.get("dur", ""), word, "")
                runs[-1].append(index)
    for recording, runs in recordings.items():
        program = file.program(_utterances(rows, runs, file), recording or None, alone=len(recordings) == 1)
        if show := _SHOW.fullmatch(recording):
            program.series = None if file.options.series or file.options.series_from_path else show[1]
        yield program


def _utterances(rows: list[_Row], runs: list[list[int]], file: SourceFile) -> list[Utterance]:
    places = list(chain(*runs))
    starts, lengths = ([rows[place][column] or None for place in places] for column in (0, 1))
    words = [rows[place][2] for place in places]
    if "&" in "".join(words):
        words = list(map(unescape, words))
    edges = [0, *accumulate(map(len, runs))]
    if not any(starts) and any(map(_CHINESE_WORD.search, words)):
        # Boundaries can then only count tokens, so the spaces between Chinese words have to stay.
        return [Utterance(" ".join(words[first:last])) for first, last in pairwise(edges) if first < last]

    def reject(index: int, error: UnusableInputError) -> None:
        file.reject_line(places[index] + 1, f"{error}; the word was kept")

    times = parse_times(starts, reject)
    return group_words(words, times, ends_after(times, parse_times(lengths, reject)), breaks=edges)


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
