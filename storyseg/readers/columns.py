"""Rows of a CSV, TSV or Parquet file, with their cells under the record's field names."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, zip_longest
from typing import Any

from storyseg.errors import UnusableInputError
from storyseg.readers import limits
from storyseg.readers.source_file import LineError, SourceFile

# A field's headings, best first, in lower case and without separators.
_HEADINGS = {
    "program_id": ("programid", "program", "programme", "programmeid", "recordingid", "filename", "file"),
    "text": ("text", "transcript", "sentence", "utterance", "caption", "word",
             "transcription", "subtitle", "dialogue", "speech", "content", "文本", "字幕"),
    "start": ("start", "starts", "startms", "starttime", "startsec", "startseconds",
              "begin", "from", "times", "time", "timestamp",
              "in", "tcin", "timein", "intime", "inpoint", "timecodein", "starttimecode", "starttc", "timecode",
              "begintime", "starttimes", "starttimems", "onset", "开始时间", "开始", "入点", "时间"),
    "end": ("end", "ends", "endms", "endtime", "endsec", "endseconds", "stop", "to",
            "out", "tcout", "timeout", "outtime", "outpoint", "timecodeout", "endtimecode", "endtc",
            "endtimes", "endtimems", "结束时间", "结束", "出点"),
    "duration": ("duration", "dur"),
    "speaker": ("speaker", "speakername", "speakerid", "speakerlabel", "spk", "说话人", "发言人"),
    "language": ("language",),
    "series": ("series",),
    "show": ("show", "showname", "programname", "programmename", "节目", "栏目"),
    "aired_at": ("airedat", "airdate", "broadcastdate", "date", "日期", "播出日期"),
    "metadata": ("metadata",),
    "utterance_index": ("utteranceindex",),
    "story_starts": ("storystarts", "storystart"),
    "utterances": ("utterances",),
}  # fmt: skip
_LABEL_HEADINGS = _HEADINGS | {
    field: (field.replace("_", ""),) for field in ("char_offset", "kind", "title", "words_before", "words_after")
}
_DELIMITERS = "\t,;|"
_TITLE_ROWS = 30
_TIME_CELL = re.compile(r"\s*\d[\d:;.,]*\s*")
_CLOCK_CELL = re.compile(r"\s*\d+[:;]\d\d[\d:;.,]*\s*")
_ESCAPED_QUOTE = re.compile(r'\\"(?![",;|\t]|$)', re.MULTILINE)
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*+"')


@dataclass
class Table:
    headings: dict[str, str]  # each field that is present, and its heading without case or separators
    rows: Iterator[tuple[int, dict[str, Any] | None]]  # by line; None for a row that was rejected


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.lower())


def _find_columns(header: list[str], file: SourceFile, needed: str) -> dict[str, int]:
    named = {field: _plain(heading) for field, _, heading in (each.partition("=") for each in file.options.columns)}
    plain = [_plain(heading) for heading in header]
    columns = {field: plain.index(heading) for field, heading in named.items() if heading in plain}
    for field, headings in (_HEADINGS if needed == "text" else _LABEL_HEADINGS).items():
        free = [heading for heading in headings if heading in plain and heading not in named.values()]
        if free and field not in columns:
            columns[field] = plain.index(free[0])
    return columns


def _headings(header: list[str], columns: dict[str, int], file: SourceFile, needed: tuple[str, ...]) -> dict[str, str]:
    plain = [_plain(heading) for heading in header]
    if not any(field in columns for field in needed):
        raise UnusableInputError(
            f"the table has no {needed[0]} column among {', '.join(header)[:200]!r}: "
            f"name it with --column {needed[0]}=HEADING"
        )
    if needed[0] == "text" and "storyid" in plain and "modelid" in plain:
        raise UnusableInputError("the table holds the stories of an earlier run, not a transcript")
    for index in columns.values():
        if plain.count(plain[index]) > 1:
            raise UnusableInputError(f"two columns are headed {header[index]!r}: rename one")
    # A mistyped heading must not pass for a table without times. Whisper's own tables may lie in the same folder.
    if needed[0] == "text" and plain != ["start", "end", "text"]:
        for field, _, heading in (each.partition("=") for each in file.options.columns):
            if field not in columns and field in _HEADINGS and field != "utterance_index":
                raise UnusableInputError(f"the table has no column {heading!r}, which --column names")
    return {field: plain[index] for field, index in columns.items()}


def find_header(lines: list[str], file: SourceFile, needed: str) -> tuple[int, str, list[str], dict[str, int]]:
    """The line index, delimiter, cells and fields of the row that reads best as a header. Titles may lie above it."""
    candidates = []
    widest = dict.fromkeys(_DELIMITERS, 0)
    for index, line in islice(((index, line) for index, line in enumerate(lines) if line.strip()), _TITLE_ROWS):
        for delimiter in _DELIMITERS:
            header = next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True))
            columns = _find_columns(header, file, needed)
            # A row of data may hold the word "text" too, inside a cell or as one.
            if line.count("\t") > line.count(delimiter) > 0 or (
                len(columns) < 2 and 1 < widest[delimiter] >= len(header)
            ):
                columns = {}
            widest[delimiter] = max(widest[delimiter], sum(map(bool, header)))
            merit = (needed in columns, len(columns), -index, len(header), delimiter == "\t")
            candidates.append((merit, (index, delimiter, header, columns)))
        if max(merit for merit, _ in candidates)[:2] >= (True, 2):
            break
    return max(candidates, key=lambda candidate: candidate[0])[1]


def text_table(text: str, file: SourceFile, needed: str) -> Table:
    lines = text.split("\n")
    limits.enforce(len(lines), limits.ROWS, "rows in a table")
    index, delimiter, header, columns = find_header(lines, file, needed)
    if len(header) == 1 and file.extension == "csv":
        delimiter = ","
    if needed == "text" and not file.options.columns and "start" not in columns:
        index, delimiter, header, columns = _by_their_cells(lines, index, delimiter, header, columns)
    try:
        headings = _headings(header, columns, file, (needed,))
    except UnusableInputError as error:
        raise LineError(index + 1, str(error)) from None
    return Table(headings, _text_rows(lines, index, delimiter, header, columns, file))


def _by_their_cells(
    lines: list[str], top: int, delimiter: str, header: list[str], columns: dict[str, int]
) -> tuple[int, str, list[str], dict[str, int]]:
    """Find the times under headings that are not known, and all the columns of a table without a header."""
    headed = "text" in columns
    numbered = enumerate(lines[top + 1 if headed else 0 :])
    sample = list(islice(((index, line[:10_000]) for index, line in numbered if line.strip()), _TITLE_ROWS))
    pattern = _CLOCK_CELL if headed else _TIME_CELL
    for mark in [delimiter] if headed else _DELIMITERS:
        parsed = {index: next(csv.reader([line], delimiter=mark, skipinitialspace=True)) for index, line in sample}
        timed = {index: row for index, row in parsed.items() if len(row) > 1 and any(map(pattern.fullmatch, row))}
        rows = list(timed.values())
        # A row of other headings must not be passed over as a title.
        above = parsed.get(min(timed, default=0) - 1, ())
        if not rows or (not headed and sum(map(bool, above)) >= sum(map(bool, rows[0]))):
            continue
        cells = list(zip_longest(*rows, fillvalue=""))
        numeric = [
            n for n, column in enumerate(cells) if sum(1 for _ in filter(pattern.fullmatch, column)) > 0.6 * len(rows)
        ]
        times = [n for n in numeric if len(set(cells[n])) > (len(rows) > 1)]
        if len(times) > 1 and (len(times) > 2 or len(rows) > 2) and _counts_rows(cells[times[0]]):
            del times[0]
        found = dict(zip(("start", "end"), (n for n in times if n not in columns.values()), strict=False))
        if headed:
            return top, delimiter, header, found | columns
        others = [n for n, column in enumerate(cells) if n not in numeric and any(column) and n < len(rows[0])]
        others.sort(key=lambda n: -len("".join(cells[n])))
        if any(len(cell.split()) > 4 or '"' in cell for n in others[1:] for cell in cells[n]):
            continue  # more than one column could be the speech
        if found and others and (len(found) > 1 or ":" in cells[found["start"]][0] or "." in cells[found["start"]][0]):
            found |= zip(("text", "speaker"), others, strict=False)
            return min(timed) - 1, mark, [f"column {n}" for n in range(len(rows[0]))], found
    return top, delimiter, header, columns


def _counts_rows(column: tuple[str, ...]) -> bool:
    return any(list(column) == [str(first + n) for n in range(len(column))] for first in (0, 1))


def _text_rows(
    lines: list[str], top: int, delimiter: str, header: list[str], columns: dict[str, int], file: SourceFile
) -> Iterator[tuple[int, dict[str, Any] | None]]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.CHARACTERS))
    quote = None if delimiter == "\t" and _quotes_are_text(lines[max(0, top) :]) else '"'
    escape = "\\" if quote and _ESCAPED_QUOTE.search("\n".join(lines)) else None  # as whisper.cpp writes
    position = top + 1
    while position < len(lines):
        first = position
        remaining = (f"{lines[index]}\n" for index in range(first, len(lines)))
        reader = csv.reader(
            remaining, delimiter=delimiter, quotechar=quote, escapechar=escape, skipinitialspace=True, strict=True
        )
        try:
            for cells in reader:
                line, position = position + 1, first + reader.line_num
                if cells == header or not "".join(cells).strip():
                    continue
                if len(cells) <= columns.get("text", 0) or "".join(cells[len(header) :]).strip():
                    reason = f"the row has {len(cells)} cells, and the header {len(header)}"
                    if len(cells) < len(header):
                        file.check_not_cut_off(line, reason)
                    file.reject_line(line, reason)
                    yield line, None
                    continue
                cells += [""] * (len(header) - len(cells))
                yield line, {field: cells[index].strip() for field, index in columns.items()}
        except csv.Error as error:
            # An unclosed quotation mark swallows the rows after it, so start again at the next line.
            position += 1
            if "end of data" in str(error):
                file.check_not_cut_off(position, "a quotation is not closed")
            file.reject_line(position, f"the row's quotation marks do not pair up ({error})")
            yield position, None


def _quotes_are_text(lines: list[str]) -> bool:
    """Whisper writes tab-separated text as it is, whereas spreadsheets quote it."""
    tabs = lines[0].count("\t")
    if lines[0].startswith('"') or any(line.count("\t") != tabs for line in lines if '"' in line):
        return False
    opened = [cell for line in lines if '"' in line for cell in line.split("\t") if cell.startswith('"')]
    if not all(_QUOTED_CELL.fullmatch(cell) for cell in opened):
        return True
    return lines[0] == "start\tend\ttext" and not any('"' in cell[1:-1] for cell in opened)


def parquet_table(file: SourceFile, needed: tuple[str, ...]) -> Table:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def rows() -> Iterator[tuple[int, dict[str, Any] | None]]:
        number = size = 0
        try:
            for batch in parquet.iter_batches(64, columns=chosen, use_threads=False):
                size += batch.nbytes
                limits.enforce(size, limits.FILE_BYTES, "bytes in a file, once unzipped")
                for cells in zip(*(batch[name].to_pylist(maps_as_pydicts="lossy") for name in chosen), strict=True):
                    number += 1
                    if any(cell is not None for cell in cells):
                        yield number, dict(zip(columns, cells, strict=True))
        except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
            raise LineError(number + 1, f"the file is damaged: {error}") from None

    try:
        parquet = pq.ParquetFile(pa.BufferReader(file.read_bytes()) if file.zipped else file.stream)
        header = parquet.schema_arrow.names
    except (pa.ArrowException, OSError, ValueError) as error:
        raise UnusableInputError(f"the file is cut off or damaged: {error}") from None
    columns = _find_columns(header, file, needed[0])
    headings = _headings(header, columns, file, needed)
    chosen = [header[index] for index in columns.values()]
    limits.enforce(parquet.metadata.num_rows, limits.ROWS, "rows in a table")
    # A column's own size would be tighter, but pyarrow aborts the process if the entry that holds it is damaged.
    for index in range(parquet.num_row_groups):
        limits.enforce(
            parquet.metadata.row_group(index).total_byte_size, limits.ROW_GROUP_BYTES, "bytes in a row group"
        )
    return Table(headings, rows())
