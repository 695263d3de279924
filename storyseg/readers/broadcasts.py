"""Which rows of a table are one broadcast, and what it is called."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from storyseg.errors import UnusableInputError
from storyseg.program import Utterance
from storyseg.readers import fields, names
from storyseg.readers.columns import Table
from storyseg.readers.record import name_from
from storyseg.readers.source_file import SourceFile
from storyseg.readers.timeline import find_restarts, is_in_order
from storyseg.readers.times import Times, parse_times

type Cells = dict[str, list[Any]]  # by field, and the rows' lines under "line"

# What tells "evening-0105" or "Episode 12" from "60 Minutes".
_NUMBERED = re.compile(
    r"\d{4}|^\d+$|[-_#]\d+$|^(?:[a-z]|ep|episode|prog|program|programme|show|rec) ?\d+$|\d[期集]", re.IGNORECASE
)


class Broadcast(NamedTuple):
    program_id: str
    cells: Cells
    series: str | None  # the show that the `program` column names
    is_keyed: bool  # its id comes from the table alone, so more of its rows may lie in another file


def find_broadcasts(name: str | None, cells: Cells, table: Table, file: SourceFile) -> Iterator[Broadcast]:
    """Divide the rows that share a value in the program column, or all the rows of a table without one."""
    shows = list(map(name_from, cells.get("series") or cells.get("show") or ())) if name is None else []
    if None in shows or len(set(shows)) < 2:
        yield from _of_one_name(name, _is_show(name, table, file), cells, table, file)
        return
    for show, rows in _divide(cells, shows).items():
        yield from _of_one_name(show, True, rows, table, file)


def _is_show(name: str | None, table: Table, file: SourceFile) -> bool:
    return (
        name is not None
        and table.headings["program_id"] in ("program", "programme")
        and not any(column.startswith("program_id=") for column in file.options.columns)
        and not (_NUMBERED.search(name) or names.date_in(name))
    )


def _of_one_name(name: str | None, is_show: bool, cells: Cells, table: Table, file: SourceFile) -> Iterator[Broadcast]:
    days = _divide(cells, _days(cells, table, file))
    if len(days) > 1 and not is_show and _times_run_on(list(days.values())):  # past midnight
        days = {None: cells | {"aired_at": [next(filter(None, cells["aired_at"]))] * len(cells["line"])}}
    for day, rows in days.items():
        parts = [name] if name else []
        if day and (is_show or len(days) > 1):
            parts.append(day)
        is_keyed = name is not None and (day is not None or not is_show)
        program_id = "/".join(parts) if is_keyed else "#".join(filter(None, [file.source, "/".join(parts)]))
        for number, edition in enumerate(_editions(rows) if is_show else [rows], 1):
            suffix = f"/{number}" if number > 1 else ""
            yield Broadcast(program_id + suffix, edition, name if is_show else None, is_keyed)


def _days(cells: Cells, table: Table, file: SourceFile) -> list[str | None]:
    """Each row's air date. It may stand in a broadcast's first row only."""
    if "aired_at" not in cells:
        return [None]
    written = [name_from(cell) for cell in cells["aired_at"]]
    dates = {}
    for value in set(written) - {None}:
        try:
            dates[value] = fields.air_date(value, file.options.date_order)
        except UnusableInputError:
            if table.headings["aired_at"] == "airedat" or any(c.startswith("aired_at=") for c in file.options.columns):
                raise
            dates[value] = value  # it still tells the days apart
    if len(dates) > max(2, len(written) / 2):  # the time at which each row was spoken
        dates = {value: date and date.partition("T")[0] for value, date in dates.items()}
    day = next((dates[value] for value in written if value), None)
    days = [day := dates.get(value, day) for value in written]
    cells["aired_at"] = [each if each and names.is_iso_date(each) else None for each in days]
    return days


def _divide[K](cells: Cells, keys: list[K]) -> dict[K, Cells]:
    if len(set(keys)) == 1:
        return {keys[0]: cells}
    places: dict[K, list[int]] = {}
    for index, key in enumerate(keys):
        places.setdefault(key, []).append(index)
    return {
        key: {field: [column[index] for index in indexes] for field, column in cells.items()}
        for key, indexes in places.items()
    }


def _times(cells: Cells, field: str) -> Times:
    return parse_times(cells.get(field) or [None] * len(cells["line"]), lambda *_: None)


def _times_run_on(days: list[Cells]) -> bool:
    starts = [[start for start in _times(cells, "start") if start is not None] for cells in days]
    return len(days) == 2 and all(starts) and max(starts[0]) < min(starts[1]) and any(days[0]["aired_at"])


def _editions(cells: Cells) -> list[Cells]:
    """A show's rows that only their times tell apart."""
    starts, ends = _times(cells, "start"), _times(cells, "end")
    rows = list(
        map(Utterance, map(str, cells["text"]), starts, ends, cells.get("speaker") or [None] * len(starts), strict=True)
    )
    restarts = set() if is_in_order(starts) else set(find_restarts(rows)) - {len(rows) - 1}
    edition = 0
    return list(_divide(cells, [edition := edition + (row in restarts) for row in range(len(cells["line"]))]).values())
