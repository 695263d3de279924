"""Story starts from a separate file, for programs in any format."""

import hashlib
import re
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, BinaryIO, NamedTuple

import msgspec

from storyseg.corrections import Correction, Start, place, words_around
from storyseg.errors import UnusableInputError, UsageError
from storyseg.program import Program, Utterance
from storyseg.readers import columns, fields, names, tdt
from storyseg.readers.encodings import wrong_encoding
from storyseg.readers.options import ReadOptions
from storyseg.readers.record import name_from
from storyseg.readers.source_file import LineError, SourceFile
from storyseg.readers.table import without_digit_groups
from storyseg.readers.times import parse_seconds

_WITHDRAWN = "auto"
KINDS = {
    "story": r"stor(y|ies)|news(stor(y|ies)|items?)?|(report|item)s?|新[闻聞]|报道|報[道導]|消息",
    "non_story": r"ads?|advert(s|is\w+|iz\w+)?|(commercial|teaser?|headline|filler|promo|trailer|intro|outro|signoff)s?"
    r"|(ad|commercial)breaks?|misc(ellaneous)?|no[nt](stor(y|ies)|news)"
    r"|[广廣]告|[预預]告|(内容|內容|新[闻聞])?提要|片[头頭尾花]|宣[传傳]片|非新[闻聞]",
    _WITHDRAWN: _WITHDRAWN,
}
_SPREADSHEET_GUARD = re.compile(r"^'(?='*[=+\-@\t\r])")
_PATH = re.compile(r"/|\w+://|[A-Za-z]:[/\\]")
_RECORDING = re.compile(r"\.\w+(#[^/]+)$")
_NEAR = 3.0  # seconds within which a time means an utterance's start, not a place inside it
_PAST_THE_END = 15.0


class Label(NamedTuple):
    """Where a story starts, in as many ways as the file says."""

    time: float | None = None
    utterance_index: int | None = None
    char_offset: int = 0
    tokens: tuple[int, int] | None = None  # TDT's first and last token, counted from 1
    kind: str | None = None  # None in a file that gives no kinds
    title: str | None = None
    words_before: str = ""
    words_after: str = ""

    @property
    def has_words(self) -> bool:
        """Such a row holds the words of the transcript that it was made on, which may have changed since."""
        return self.utterance_index is not None and bool(self.words_after)


@dataclass
class Labels:
    """Labels by the name that the file gives each program: its id, or its file's path, name or stem."""

    by_name: dict[str, list[Label]]
    sources: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self._stems = set(map(_stem, self.by_name))

    def merge(self, other: Labels) -> Labels:
        """Add the labels of another file. For a program in both, the other file's stand."""
        self.by_name |= other.by_name
        self.sources |= other.sources
        self._stems |= other._stems
        return self

    def for_files(self, sources: Iterable[str]) -> Labels:
        """Check that no name could stand for more than one of the input files."""
        first_named: dict[str, str] = {}
        for source in sorted({source for source in sources if _stem(source) in self._stems} - self.sources):
            if _names_its_programs(source):
                continue
            for name in _file_names(source) & self.by_name.keys():
                if first_named.setdefault(name, source) != source:
                    raise UsageError(
                        f"the labels name {name!r}, which could be {first_named[name]} or {source}: "
                        "give more of its path"
                    )
        return self

    def name_for(self, program_id: str, source: str, recording: str | None = None) -> str | None:
        """The name under which the labels hold a program: its id, or else the fullest of its other names."""
        return next(iter(self._names_for(program_id, source, recording)), None)

    def name_of(self, program: Program) -> str | None:
        return self.name_for(program.program_id, program.source, _recording(program))

    def unmatched(self, names_seen: Iterable[str | None]) -> list[str]:
        """The labelled programs that are not among those that `name_of` found."""
        return sorted(self.by_name.keys() - set(names_seen))

    def digest(self, name: str) -> bytes:
        """Changes when the program's rows do, whatever their order."""
        return hashlib.blake2b(b"".join(sorted(map(msgspec.json.encode, self.by_name[name]))), digest_size=16).digest()

    def withdraws(self, name: str) -> bool:
        """Whether the labels hand this program back to the model."""
        return any(label.kind == _WITHDRAWN for label in self.by_name[name])

    def correction(self, name: str, program: Program) -> Correction:
        """A program's rows as a correction. Raises `UnusableInputError` where they do not fit it."""
        labels = self.by_name[name]
        first = Label(kind="story" if any(label.kind for label in labels) else None)
        placed = {(0, 0): first} | {
            at: label for label, at in zip(labels, _places(labels, program), strict=True) if at is not None
        }
        unworded = [at for at, label in placed.items() if not label.has_words]
        indexes, offsets = [index for index, _ in unworded], [offset for _, offset in unworded]
        fields.check_labels(msgspec.structs.replace(program, story_starts=indexes, story_offsets=offsets))
        words = dict(zip(unworded, words_around(program, unworded), strict=True))
        return Correction(
            [
                Start(*at, label.kind, label.title, *words.get(at, (label.words_before, label.words_after)))
                for at, label in sorted(placed.items())
            ]
        )

    def apply(self, program: Program) -> Program:
        """The program with these labels in place of its own, or unchanged if they do not label it."""
        found = self._names_for(program.program_id, program.source, _recording(program))
        if len(found) > 1:
            raise UnusableInputError(f"the labels name this program in two ways, {found[0]!r} and {found[1]!r}")
        if not found or self.withdraws(found[0]):
            return program
        placed = place(self.correction(found[0], program), program)
        if placed.lost:
            raise UnusableInputError(f"the labels were made on another transcript: {placed.lost[0]}")
        return placed.program

    def _names_for(self, program_id: str, source: str, recording: str | None) -> list[str]:
        if self._stems.isdisjoint((_stem(program_id), _stem(source), _stem(recording or ""))):
            return []
        own = _plain_name(program_id)
        known = {own}
        if named := _first_path(program_id, source):
            part = program_id.removeprefix(named)
            known |= {name + part for name in _file_names(named) | _file_names(source)} | {recording or own}
        return sorted(known & self.by_name.keys(), key=lambda name: (name != own, -len(name), name))


def _first_path(program_id: str, source: str) -> str | None:
    """The file after which a program is named, which may have moved since. None where it names itself."""
    if program_id == source or program_id.startswith(f"{source}#"):
        return source
    if not _PATH.match(program_id) or _names_its_programs(source):
        return None
    return program_id[: part.start(1)] if (part := _RECORDING.search(program_id)) else program_id


def _names_its_programs(source: str) -> bool:
    return names.extension(source) in ("jsonl", "ndjson")


def _recording(program: Program) -> str | None:
    recording = program.metadata.get("recording") if isinstance(program.metadata, dict) else None
    return recording if isinstance(recording, str) else None


def _stem(name: str) -> str:
    """What all the names of one file share."""
    return name.strip().rpartition("/")[2].rpartition("\\")[2].partition(".")[0].partition("#")[0]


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
    return index, min(word_starts, key=lambda at: abs(at - offset), default=offset)


def read_labels(stream: BinaryIO, source: str, options: ReadOptions) -> Labels:
    """Read a table of story starts, or a TDT boundary file. Any fault is an error: it would skew every figure."""
    file = SourceFile(stream, source, options)
    try:
        text = None if file.is_parquet else file.read_text()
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
        where = f"{source}, line {error.line}" if isinstance(error, LineError) else source
        raise UsageError(f"cannot use the labels in {where}: {error}") from None
    return Labels(by_name, {source})


def _table_labels(table: columns.Table) -> dict[str, list[Label]]:
    if not {"start", "utterance_index", "kind"} & table.headings.keys():
        raise UnusableInputError("the table needs a start or an utterance_index column: name it with --column")
    rows = [(line, row) for line, row in table.rows if row is not None]
    times = without_digit_groups([row.get("start") for _, row in rows])
    per_second = 1000 if table.headings.get("start", "").endswith("ms") else 1
    kinds = {_text(row.get("kind")).lower() for _, row in rows}
    unstated = "story" if kinds - {"", _WITHDRAWN} else None
    by_name: dict[str, list[Label]] = {}
    for (line, row), written in zip(rows, times, strict=True):
        try:
            time = parse_seconds(written)
            label = Label(
                time=None if time is None else time / per_second,
                utterance_index=_count(row.get("utterance_index")),
                char_offset=_count(row.get("char_offset")) or 0,
                kind=_kind(_text(row.get("kind"))) or unstated,
                title=" ".join(_text(row.get("title")).split()) or None,
                words_before=_text(row.get("words_before")),
                words_after=_text(row.get("words_after")),
            )
            if label.kind != _WITHDRAWN and label.utterance_index is None and (time is None or time < 0):
                raise UnusableInputError("the row needs a start of 0 or more, or an utterance_index")
            labels = by_name.setdefault(_plain_name(fields.check_id(_text(row["program_id"]))), [])
            if labels and (labels[0].kind == _WITHDRAWN) != (label.kind == _WITHDRAWN):
                raise UnusableInputError(
                    f"the kind {_WITHDRAWN} withdraws a correction, so the program can have no stories"
                )
        except UnusableInputError as error:
            raise LineError(line, str(error)) from None
        labels.append(label)
    return by_name


def _text(cell: Any) -> str:
    return _SPREADSHEET_GUARD.sub("", name_from(cell) or "")


def _kind(written: str) -> str | None:
    plain = re.sub(r"[-_\s]", "", written.lower())
    kind = next((kind for kind, words in KINDS.items() if re.fullmatch(words, plain)), None)
    if plain and kind is None:
        raise UnusableInputError(
            f"the kind {written[:40]!r} is not known: write story, or non_story for adverts, teasers and other filler"
        )
    return kind


def _count(cell: Any) -> int | None:
    text = name_from(cell)
    if text is not None and not re.fullmatch(r"\d{1,9}([.,]0+)?", text):
        raise UnusableInputError(f"{text[:40]!r} is not a whole number of 0 or more")
    return None if text is None else int(re.split("[.,]", text)[0])


def _tdt_labels(text: str, file: SourceFile) -> dict[str, list[Label]]:
    by_name: dict[str, list[Label]] = {}
    labels: list[Label] = []
    for line, tag, attributes, _ in tdt.elements(text, file):
        try:
            if tag == "BOUNDSET":
                labels = by_name.setdefault(attributes.get("fileid") or names.stem(file.source), [])
            elif tag == "BOUNDARY":
                first, last = _count(attributes.get("brecid")), _count(attributes.get("erecid"))
                tokens = (first, last) if first and last and first <= last else None
                kind = "story" if attributes.get("doctype", "NEWS").upper() in ("NEWS", "AUTOMATIC") else "non_story"
                labels.append(Label(parse_seconds(attributes.get("bsec")), tokens=tokens, kind=kind))
        except UnusableInputError as error:
            raise LineError(line, str(error)) from None
    # A story without tokens had no words, so it starts nowhere in the text.
    return {name: [label for label in labels if label.tokens] or labels for name, labels in by_name.items()}
