"""Story starts from a separate file, for programs in any format."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, BinaryIO, NamedTuple

import msgspec

from storyseg.errors import UnusableInputError, UsageError
from storyseg.program import Program, Utterance
from storyseg.readers import columns, fields, names, tdt
from storyseg.readers.encodings import wrong_encoding
from storyseg.readers.input_file import InputFile, LineError
from storyseg.readers.options import ReadOptions
from storyseg.readers.record import name_from
from storyseg.readers.table import without_digit_groups
from storyseg.readers.times import parse_seconds

_NON_STORY = re.compile(
    r"ad(s|vert\w*)?|commercial|teaser?|headlines?|filler|misc\w*|promo|(non|not)[-_ ]?(story|news)"
)
_SPREADSHEET_GUARD = re.compile(r"^'(?='*[=+\-@\t\r])")
_NEAR = 3.0  # seconds within which a time means an utterance's start, not a place inside it
_PAST_THE_END = 15.0


class Label(NamedTuple):
    """Where a story starts, in as many ways as the file says."""

    time: float | None = None
    utterance_index: int | None = None
    char_offset: int = 0
    tokens: tuple[int, int] | None = None  # TDT's first and last token, counted from 1
    is_story: bool = True


@dataclass
class Labels:
    """Labels by the name that the file gives each program: its id, or its file's path, name or stem."""

    by_name: dict[str, list[Label]]
    sources: set[str] = field(default_factory=set)

    def merge(self, other: Labels) -> Labels:
        """Add the labels of another file. For a program in both, the other file's stand."""
        self.by_name |= other.by_name
        self.sources |= other.sources
        return self

    def for_files(self, sources: Iterable[str]) -> Labels:
        """Check that no name could stand for more than one of the input files."""
        first_named: dict[str, str] = {}
        for source in sorted(set(sources) - self.sources):
            if names.extension(source) in ("jsonl", "ndjson"):
                continue
            for name in _file_names(source) & self.by_name.keys():
                if first_named.setdefault(name, source) != source:
                    raise UsageError(
                        f"the labels name {name!r}, which could be {first_named[name]} or {source}: "
                        "give more of its path"
                    )
        return self

    def name_of(self, program: Program) -> str | None:
        return next(iter(self._names_of(program)), None)

    def unmatched(self, names_seen: Iterable[str | None]) -> list[str]:
        """The labelled programs that are not among those that `name_of` found."""
        return sorted(self.by_name.keys() - set(names_seen))

    def apply(self, program: Program) -> Program:
        """The program with these labels in place of its own, or unchanged if they do not name it."""
        found = self._names_of(program)
        if not found:
            return program
        if len(found) > 1:
            raise UnusableInputError(f"the labels name this program in two ways, {found[0]!r} and {found[1]!r}")
        labels = self.by_name[found[0]]
        is_story = {(0, 0): True}
        for label, place in zip(labels, _places(labels, program), strict=True):
            if place is not None:
                is_story[place] = label.is_story
        labelled = msgspec.structs.replace(
            program,
            story_starts=[index for index, _ in is_story],
            story_offsets=[offset for _, offset in is_story],
            non_story_starts=sorted({index for (index, _), story in is_story.items() if not story}) or None,
        )
        fields.check_labels(labelled)
        return labelled

    def _names_of(self, program: Program) -> list[str]:
        known = {_plain_name(program.program_id)}
        if program.program_id == program.source or program.program_id.startswith(f"{program.source}#"):
            part = program.program_id.removeprefix(program.source)
            known |= {name + part for name in _file_names(program.source)}
            if isinstance(program.metadata, dict) and isinstance(program.metadata.get("recording"), str):
                known.add(program.metadata["recording"])
        return sorted(known & self.by_name.keys())


def _plain_name(name: str) -> str:
    return name.strip().replace("\\", "/").removeprefix("./")


def _file_names(source: str) -> set[str]:
    """Every tail of the path, with any number of its extensions left off."""
    *folders, name = names.parts(source)
    pieces = name.split(".")
    endings = [".".join(pieces[:count]) for count in range(1, len(pieces) + 1)]
    return {"/".join([*folders[first:], ending]) for first in range(len(folders) + 1) for ending in endings}


def _places(labels: list[Label], program: Program) -> list[tuple[int, int] | None]:
    utterances = program.utterances
    last_token = max((label.tokens[1] for label in labels if label.tokens), default=0)
    token_places = tdt.token_places(program, last_token) if last_token else None
    starts = sorted((u.start, index) for index, u in enumerate(utterances) if u.start is not None and u.text.strip())
    places: list[tuple[int, int] | None] = []
    for label in labels:
        if label.utterance_index is not None:
            places.append((label.utterance_index, label.char_offset))
        elif label.tokens and token_places:
            places.append(token_places[label.tokens[0] - 1])
        elif label.time is not None and starts:
            places.append(_place_at(label.time, starts, utterances))
        elif label.tokens:
            raise UnusableInputError(f"the boundary file counts {last_token} tokens, which this program does not have")
        elif label.time:
            raise UnusableInputError("the labels give times, but the program has none: give utterance_index instead")
        else:
            places.append((0, 0))
    return places


def _place_at(time: float, starts: list[tuple[float, int]], utterances: list[Utterance]) -> tuple[int, int] | None:
    """The utterance and character for a time. None for a story that starts after the last word."""
    position = bisect_right(starts, (time, -1))
    following = starts[position] if position < len(starts) else None
    if not position or (following and following[0] == time):
        return (starts[position][1] if position else 0), 0
    start, index = starts[position - 1]
    text, end = utterances[index].text, utterances[index].end or start
    if following is None and time > end + _PAST_THE_END:
        raise UnusableInputError(f"a story is labelled at {time:g} s, but the program ends at {end:g} s")
    if time - start <= min(_NEAR, end - time):
        return index, 0
    if end - time <= _NEAR:
        return (following[1], 0) if following else None
    # Well inside a long utterance: the nearest start of a word, or any character in text without spaces.
    offset = min(len(text) - 1, round(len(text) * (time - start) / (end - start)))
    word_starts = [space.end() for space in re.finditer(r"\s(?=\S)", text) if abs(space.end() - offset) <= 10]
    return index, min(word_starts, key=lambda place: abs(place - offset), default=offset)


def read_labels(stream: BinaryIO, source: str, options: ReadOptions) -> Labels:
    """Read a table of story starts, or a TDT boundary file. Any fault is an error: it would skew every figure."""
    file = InputFile(stream, source, options)
    try:
        text = None if columns.is_parquet(file) else file.read_text()
        if file.first_undecodable_line:
            raise LineError(file.first_undecodable_line, wrong_encoding(file.encoding))
        if text is None:
            by_name = _table_labels(columns.parquet_table(file, ("program_id",)))
        elif tdt.is_boundary_file(text):
            by_name = _tdt_labels(text, file)
        else:
            by_name = _table_labels(columns.text_table(text, file, "program_id"))
        for rejection in file.rejections:
            raise LineError(rejection.line or 1, rejection.reason)
        if not by_name:
            raise UnusableInputError("the file holds no label")
    except UnusableInputError as error:
        place = f"{source}, line {error.line}" if isinstance(error, LineError) else source
        raise UsageError(f"cannot use the labels in {place}: {error}") from None
    return Labels(by_name, {source})


def _table_labels(table: columns.Table) -> dict[str, list[Label]]:
    if not {"start", "utterance_index"} & table.headings.keys():
        raise UnusableInputError("the table needs a start or an utterance_index column: name it with --column")
    rows = [(line, row) for line, row in table.rows if row is not None]
    times = without_digit_groups([row.get("start") for _, row in rows])
    per_second = 1000 if table.headings.get("start", "").endswith("ms") else 1
    by_name: dict[str, list[Label]] = {}
    for (line, row), written in zip(rows, times, strict=True):
        try:
            time = parse_seconds(written)
            label = Label(
                time=None if time is None else time / per_second,
                utterance_index=_count(row.get("utterance_index")),
                char_offset=_count(row.get("char_offset")) or 0,
                is_story=_NON_STORY.fullmatch(str(row.get("kind")).lower()) is None,
            )
            if label.utterance_index is None and (time is None or time < 0):
                raise UnusableInputError("the row needs a start of 0 or more, or an utterance_index")
            name = _plain_name(fields.check_id(_SPREADSHEET_GUARD.sub("", name_from(row["program_id"]) or "")))
        except UnusableInputError as error:
            raise LineError(line, str(error)) from None
        by_name.setdefault(name, []).append(label)
    return by_name


def _count(cell: Any) -> int | None:
    text = name_from(cell)
    if text is not None and not re.fullmatch(r"\d{1,9}([.,]0+)?", text):
        raise UnusableInputError(f"{text[:40]!r} is not a whole number of 0 or more")
    return None if text is None else int(re.split("[.,]", text)[0])


def _tdt_labels(text: str, file: InputFile) -> dict[str, list[Label]]:
    by_name: dict[str, list[Label]] = {}
    labels: list[Label] = []
    for line, tag, attributes, _ in tdt.elements(text, file):
        try:
            if tag == "BOUNDSET":
                labels = by_name.setdefault(attributes.get("fileid") or names.stem(file.source), [])
            elif tag == "BOUNDARY":
                first, last = _count(attributes.get("brecid")), _count(attributes.get("erecid"))
                tokens = (first, last) if first and last and first <= last else None
                is_story = attributes.get("doctype", "NEWS").upper() in ("NEWS", "AUTOMATIC")
                labels.append(Label(parse_seconds(attributes.get("bsec")), tokens=tokens, is_story=is_story))
        except UnusableInputError as error:
            raise LineError(line, str(error)) from None
    # A story without tokens had no words, so it starts nowhere in the text.
    return {name: [label for label in labels if label.tokens] or labels for name, labels in by_name.items()}
