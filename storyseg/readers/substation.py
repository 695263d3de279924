"""SubStation Alpha: ASS and SSA."""

from collections.abc import Iterator

from storyseg.errors import UnusableInputError
from storyseg.program import Program
from storyseg.readers import limits
from storyseg.readers.captions import Caption, to_utterances
from storyseg.readers.marks import tidy
from storyseg.readers.source_file import SourceFile
from storyseg.readers.times import parse_seconds

_FIELDS = ["layer", "start", "end", "style", "name", "marginl", "marginr", "marginv", "effect", "text"]


def read(text: str, file: SourceFile) -> Iterator[Program]:
    import pysubs2

    limits.enforce(text.count("Dialogue:"), limits.UTTERANCES, "utterances in a program")
    fields, captions = _FIELDS, []
    for number, line in enumerate(text.split("\n"), 1):
        kind, _, rest = line.strip().partition(":")
        if kind == "Format" and "text" in rest.lower():
            fields = rest.lower().replace("actor", "name").replace(" ", "").split(",")
        if kind != "Dialogue":
            continue
        # pysubs2's own parser ignores the Format line, and gives up on a file at its first bad time.
        cells = dict(zip(fields, rest.split(",", len(fields) - 1), strict=False))
        try:
            event = pysubs2.SSAEvent(text=cells["text"])
            start, end = parse_seconds(cells["start"].strip()), parse_seconds(cells["end"].strip())
        except KeyError, UnusableInputError:
            file.check_not_cut_off(number, "its last line is incomplete")
            file.reject_line(
                number, "not a line of dialogue: expected the fields that the Format line names", file.source
            )
            continue
        if not ("\\p" in event.text and event.is_drawing):
            captions.append(Caption(tidy(event.plaintext), start, end, cells.get("name", "").strip() or None, number))
    yield file.program(to_utterances(captions))
