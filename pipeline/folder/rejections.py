"""The input that has no rows, and why. The `rejected` table is the part of it that users need."""

from collections.abc import Iterable
from enum import StrEnum

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pipeline.folder.catalog import Entry
from pipeline.folder.index import key_of, open_parquet
from pipeline.folder.state import REJECTIONS
from storyseg.copies import superseded
from storyseg.errors import StorysegError
from storyseg.output.tables import SCHEMAS, among
from storyseg.program import Rejection
from storyseg.storage import Storage

SCHEMA = SCHEMAS["rejected"].append(pa.field("owner", pa.int64())).append(pa.field("file", pa.int64()))
SCHEMA = SCHEMA.append(pa.field("cause", pa.string()))
THIS_RUN = 0  # the owner of the faults of a run's labels, which the next run clears
_IDENTITY = ("source", "program_id", "reason")


class Cause(StrEnum):
    UNUSABLE = "unusable"
    HELD_BACK = "held back"
    UNPLACED = "unplaced correction"
    SUPERSEDED = "superseded"
    POORER_FILE = "poorer file"  # of a recording that is read from a richer one


FAULTS = (Cause.UNUSABLE, Cause.HELD_BACK, Cause.UNPLACED)  # those that make a run exit with 3


class Reason(msgspec.Struct, array_like=True, gc=False):
    owner: int  # the key of the file or program whose next change replaces it
    cause: Cause
    rejection: Rejection


def of_file(source: str, rejections: Iterable[Rejection]) -> list[Reason]:
    return [Reason(file_owner(key_of(source)), Cause.UNUSABLE, rejection) for rejection in rejections]


def file_owner(key: int) -> int:
    return -key  # a program may have its file's path as its id


def of_program(entry: Entry) -> list[Reason]:
    found = []
    if failure := entry.failure:
        found.append((Cause.HELD_BACK if entry.held_back else Cause.UNUSABLE, failure))
    if entry.published:
        winner = entry.published[-1]
        for reason in entry.unplaced:
            found.append((Cause.UNPLACED, Rejection(winner.source, winner.line, entry.program_id, reason)))
        for copy in entry.copies:
            poorer = copy.fingerprint and copy.source != winner.source and not entry.is_older(copy)
            failed = failure and (failure.source, failure.line) == (copy.source, copy.line)
            if not failed and (poorer or all(copy.digest != each.digest for each in entry.published)):
                found.append(
                    (Cause.POORER_FILE if poorer else Cause.SUPERSEDED, superseded(copy, entry.program_id, winner))
                )
    return [Reason(entry.key, cause, rejection) for cause, rejection in found]


def load(storage: Storage, folder: str) -> pa.Table:
    try:
        return open_parquet(storage.read(f"{folder}/{REJECTIONS}")).read(use_threads=False)
    except FileNotFoundError:
        return SCHEMA.empty_table()
    except pa.ArrowInvalid:
        raise StorysegError(f"{folder}/{REJECTIONS} is damaged: restore it, or use a new folder") from None


def save(storage: Storage, folder: str, table: pa.Table) -> None:
    with storage.create(f"{folder}/{REJECTIONS}", durable=True) as stream:
        pq.write_table(table, stream)


def updated(old: pa.Table, cleared: list[int], new: list[Reason], run_id: str | None) -> pa.Table:
    """Replaces the rows of the cleared owners. A row that is found again keeps the run that first found it."""
    leaving = pc.is_in(old["owner"], pa.array(cleared, pa.int64()))
    first_found = {tuple(map(row.get, _IDENTITY)): row["run_id"] for row in old.filter(leaving).to_pylist()}
    rows = []
    for reason in new:
        row = msgspec.structs.asdict(reason.rejection)
        row["run_id"] = first_found.get(tuple(map(row.get, _IDENTITY)), run_id)
        rows.append(row | {"owner": reason.owner, "file": key_of(row["source"]), "cause": reason.cause.value})
    table = pa.concat_tables([old.filter(pc.invert(leaving)), pa.Table.from_pylist(rows, SCHEMA)])
    return table.sort_by([("source", "ascending"), ("line", "ascending")])


def with_cause(table: pa.Table, *causes: Cause) -> pa.Table:
    return table.filter(among(table["cause"], causes))


def public(table: pa.Table) -> pa.Table:
    return with_cause(table, *FAULTS, Cause.SUPERSEDED).select(SCHEMAS["rejected"].names)
