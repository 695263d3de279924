"""A table with a row for each utterance, of one program or of many."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec

from storyseg.errors import UnusableInputError
from storyseg.program import Program, Utterance
from storyseg.readers import columns, fields
from storyseg.readers.broadcasts import Broadcast, find_broadcasts
from storyseg.readers.record import name_from, record_from, to_program, whole_numbers
from storyseg.readers.source_file import SourceFile
from storyseg.readers.timeline import in_time_order
from storyseg.readers.times import parse_times, to_seconds
from storyseg.readers.words import ends_after, group_words

_PROGRAM_FIELDS = ("language", "series", "aired_at", "metadata")
_QUOTED_ROW = re.compile(r'"?[\d:.]+"?[,;] ?"?[\d:.]+"?[,;] ?"')
_RANGE = re.compile(r"\[?([\d:;.,]+) ?(?:-+>?|[–—~]) ?([\d:;.,]+)\]?")
_GROUPED = re.compile(r"[1-9]\d{0,2}([,. '’\u00a0\u202f])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")


def recognises(head: str, file: SourceFile) -> bool:
    """Spreadsheets save tables as .txt too."""
    lines = [line for line in head.split("\n", 5)[:5] if len(line) < 500 and line.strip()]
    if not any(mark in line for line in lines for mark in "\t,;|"):
        return False
    if all(map(_QUOTED_ROW.match, lines[:3])):
        return True
    found = columns.find_header(lines, file, "text")[3]
    return "text" in found and ("start" in found or "program_id" in found)


def read(text: str, file: SourceFile) -> Iterator[Program]:
    return _programs(columns.text_table(text, file, "text"), file)


def read_parquet(file: SourceFile) -> Iterator[Program]:
    table = columns.parquet_table(file, ("text", "utterances"))
    if "utterances" not in table.headings:
        yield from _programs(table, file)
        return
    file.holds_records = True
    for line, row in table.rows:  # whole records, a row each
        try:
            yield to_program(record_from(_as_json(row)), file.options, line)
        except UnusableInputError as error:
            file.reject_line(line, error, name_from((row or {}).get("program_id")))


def _as_json(value: object) -> Any:
    return msgspec.to_builtins(value, enc_hook=str, str_keys=True)


def _programs(table: columns.Table, file: SourceFile) -> Iterator[Program]:
    has_ids = "program_id" in table.headings
    groups: dict[str | None, dict[str, list[Any]]] = {}
    program_id = None
    for line, row in table.rows:
        if row is not None and has_ids:
            program_id = name_from(row["program_id"])
        if has_ids and program_id is None:
            if row is not None:
                file.reject_line(line, "the row has no program_id")
            continue
        if program_id not in groups:
            groups[program_id] = {name: [] for name in (*table.headings, "line")}
        for name, cells in groups[program_id].items():  # a rejected row stays, empty, to keep the numbering
            cells.append(line if name == "line" else row and row[name])
    for program_id, group in groups.items():
        try:
            broadcasts = list(find_broadcasts(program_id, group, table, file))
        except UnusableInputError as error:
            file.reject_line(group["line"][0], error, program_id or file.source)
            continue
        for broadcast in broadcasts:
            try:
                yield _program(broadcast, table, file)
            except UnusableInputError as error:
                file.reject_line(broadcast.cells["line"][0], error, broadcast.program_id)


def _program(broadcast: Broadcast, table: columns.Table, file: SourceFile) -> Program:
    group = broadcast.cells
    rows = _utterances(group, broadcast.program_id, table, file)
    numbers = None
    if "utterance_index" in group and None not in (order := parse_times(group["utterance_index"])):
        utterances = [rows[index] for index in sorted(range(len(rows)), key=lambda index: order[index] or 0)]
        numbers = sorted(number or 0 for number in order)
    else:
        utterances = in_time_order(rows)
    first = {
        name: next((cell for cell in group.get(name, ()) if cell not in (None, "")), None) for name in _PROGRAM_FIELDS
    }
    if len({str(cell) for cell in group.get("series", ()) if cell not in (None, "")}) > 1:
        raise UnusableInputError("the program's rows differ in series: give each broadcast its own program_id")
    program = Program(
        program_id=fields.check_id(broadcast.program_id),
        utterances=utterances,
        language=fields.language_code(name_from(first["language"])),
        series=name_from(first["series"]) or (None if file.options.series else broadcast.series),
        aired_at=first["aired_at"],
        metadata=_metadata(first["metadata"]),
        line=group["line"][0],
        rows_from_table=broadcast.is_keyed,
        utterance_indexes=numbers if broadcast.is_keyed else None,
    )
    if table.headings["text"] == "word":
        words: Any = zip(*map(msgspec.structs.astuple, utterances), strict=True)
        program.utterances, program.utterance_indexes = group_words(*map(list, words)), None
    elif "story_starts" in group and file.options.labels:
        program.story_starts = _story_starts(group["story_starts"], rows, utterances)
        fields.check_labels(program)
    return program


def _utterances(
    group: dict[str, list[Any]], program_id: str, table: columns.Table, file: SourceFile
) -> list[Utterance]:
    blank = [None] * len(group["line"])
    written = group.get("start", blank) + group.get("end", blank)
    if "end" not in group and _RANGE.fullmatch(str(written[0])):
        ranges = [found.groups() if (found := _RANGE.fullmatch(str(cell))) else (cell, None) for cell in group["start"]]
        written = [each[side] for side in (0, 1) for each in ranges]
    faults: dict[int, UnusableInputError] = {}

    def note(index: int, error: UnusableInputError) -> None:
        faults.setdefault(group["line"][index % len(blank)], error)

    times = parse_times(without_digit_groups(written), note)
    starts, ends = times[: len(blank)], times[len(blank) :]
    if "duration" in group and "end" not in group:
        lengths = parse_times(without_digit_groups(group["duration"]), lambda *_: None)
        ends = [end and round(end, 6) for end in ends_after(starts, lengths)]
    if len(faults) > len(blank) / 2:
        raise next(iter(faults.values()))
    for line, fault in sorted(faults.items()):
        file.reject_line(line, f"{fault}; the row's text was kept", program_id)
    heading = table.headings.get("start", table.headings.get("end", ""))
    unit = "ms" if heading.endswith(("ms", "milliseconds")) else file.options.time_unit
    if any(":" in str(time) or ";" in str(time) or str(time).endswith(("s", "S")) for time in written[:3]):
        unit = "s"
    texts = [text if isinstance(text, str) else _text(text) for text in group["text"]]
    speakers = map(name_from, group.get("speaker", blank))
    return to_seconds(list(map(Utterance, texts, starts, ends, speakers, strict=True)), unit)


def without_digit_groups(cells: list[Any]) -> list[Any]:
    """Take the thousands separator out of a column of numbers, where its other numbers show that it is one."""
    texts = [cell for cell in cells if isinstance(cell, str) and cell]
    joined = "".join(texts)
    for mark in ",. '’\u00a0\u202f":
        marked = [text for text in texts if mark in text] if mark in joined else []
        if not marked or not all((match := _GROUPED.fullmatch(text)) and match[1] == mark for text in marked):
            continue
        # 1,234 alone could be a decimal, but not beside 620 or 5.5.
        others = (text for text in texts if mark not in text)
        if mark not in ",." or any(len(text) > 7 for text in marked) or any(len(text) > 2 for text in others):
            return [cell.replace(mark, "") if isinstance(cell, str) else cell for cell in cells]
    return cells


def _text(cell: object) -> str:
    if not isinstance(cell, bytes):
        return name_from(cell) or ""
    try:
        return cell.decode()
    except UnicodeDecodeError:
        raise UnusableInputError("the text column holds bytes that are not UTF-8") from None


def _metadata(cell: object) -> Any:
    """CSV can only hold an object as JSON text."""
    try:
        value = msgspec.json.decode(cell) if isinstance(cell, str) and cell.startswith(("{", "[")) else _as_json(cell)
    except msgspec.DecodeError, RecursionError:
        return cell
    fields.check_nesting(value)
    return value


def _story_starts(cells: list[Any], rows: list[Utterance], utterances: list[Utterance]) -> list[int] | None:
    """The record's list, repeated in each row, or a mark in each row that opens a story."""
    first = _metadata(cells[0])
    if isinstance(first, list):
        return whole_numbers(first, "story_starts")
    marks = [(name_from(cell) or "").lower() for cell in cells]
    if unknown := set(marks) - {"", "0", "false", "no", "1", "true", "yes", "x"}:
        raise UnusableInputError(f"story_start holds {min(unknown)[:40]!r}: write 1 in each row that opens a story")
    opening = {id(row) for row, mark in zip(rows, marks, strict=True) if mark in ("1", "true", "yes", "x")}
    return (
        [index for index, utterance in enumerate(utterances) if id(utterance) in opening or not index]
        if opening
        else None
    )
