"""Scenarist SCC: the codes of line 21, which ttconv plays as a television would."""

import logging
import re
from collections.abc import Iterator

from storyseg.errors import UnusableInputError
from storyseg.program import Program
from storyseg.readers import limits
from storyseg.readers.captions import Caption, to_utterances
from storyseg.readers.marks import tidy
from storyseg.readers.source_file import SourceFile
from storyseg.readers.times import first_hour

_ROW = re.compile(r"(\d\d[:;]\d\d[:;]\d\d[:;.,]\d\d)((?:\s+[0-9a-fA-F]{4})+)")

logging.getLogger("ttconv").setLevel(logging.CRITICAL)  # it warns of each caption's place on the screen


def read(text: str, file: SourceFile) -> Iterator[Program]:
    from ttconv import model
    from ttconv.scc.reader import to_model

    limits.enforce(len(text), limits.TEXT_CHARACTERS, "characters in an SCC file")
    rows = []
    for number, line in enumerate(text.split("\n"), 1):
        if row := _ROW.fullmatch(line.strip()):
            rows.append(f"{row[1]}\t{' '.join(row[2].split())}")
        elif line.strip() and not line.startswith("Scenarist_SCC"):
            file.check_not_cut_off(number, "its last row is incomplete")
            file.reject_line(number, "not an SCC row: expected a timecode and codes of four hex digits", file.source)
    try:
        body = to_model("\n".join(rows)).get_body()
    except (RuntimeError, ValueError, AttributeError, LookupError, TypeError) as error:
        raise UnusableInputError(f"the SCC codes make no captions: {error}") from None
    shown = []
    for paragraph in (element for element in body.dfs_iterator() if isinstance(element, model.P)):
        pieces = [
            each.get_text() if isinstance(each, model.Text) else "\n" * isinstance(each, model.Br)
            for each in paragraph.dfs_iterator()
        ]
        if words := tidy("".join(pieces)):
            shown.append((words, paragraph.get_begin() or 0, paragraph.get_end()))
    origin = first_hour(shown[0][1]) if shown else 0
    captions = [
        Caption(words, round(float(start - origin), 3), end and round(float(end - origin), 3))
        for words, start, end in shown
    ]
    yield file.program(to_utterances(captions))
