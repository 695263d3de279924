"""Which programs a report or an export takes. Light to import, so that `--help` can list the choices."""

import zlib
from collections.abc import Collection
from datetime import date
from typing import TYPE_CHECKING

import msgspec

from storyseg.errors import UsageError

if TYPE_CHECKING:
    import pyarrow as pa

ORDERS = {
    "confidence": "least confident first",
    "newest": "newest first",
    "longest": "longest stories first",
    "random": "in a fixed random order",
}
COLUMNS = ["program_id", "series", "show", "language", "aired_at", "duration_s", "stories", "confidence"]


class Selection(msgspec.Struct, frozen=True, kw_only=True):
    limit: int | None = None
    order: str = "confidence"
    programs: tuple[str, ...] = ()  # ids, or parts of ids
    series: tuple[str, ...] = ()
    shows: tuple[str, ...] = ()
    language: str | None = None
    since: date | None = None
    until: date | None = None

    def __post_init__(self) -> None:
        if self.limit is not None and self.limit < 1:
            raise UsageError("the limit must be at least 1")
        if self.order not in ORDERS:
            raise UsageError(f"unknown order {self.order!r}: choose from {', '.join(ORDERS)}")

    def choose(self, programs: pa.Table, preferred: Collection[str] = ()) -> pa.Table:
        """The chosen rows of `programs`, which needs `COLUMNS`, in order. A limit keeps the preferred ids first."""
        import pyarrow as pa
        import pyarrow.compute as pc

        matching = self.matching(programs)
        if len(programs) and not len(matching):
            raise UsageError(f"none of the {len(programs):,} programs matches the selection")
        ranked = self._sort(matching)
        others = pc.invert(pc.is_in(ranked["program_id"], pa.array(list(preferred), pa.string())))
        return ranked.take(pc.sort_indices(others)[: self.limit].sort())

    def matching(self, programs: pa.Table) -> pa.Table:
        """The rows that pass the filters, whatever the limit."""
        import pyarrow as pa
        import pyarrow.compute as pc

        ids, day = programs["program_id"], pc.utf8_slice_codeunits(pc.field("aired_at"), 0, 10)
        named = []
        for text in self.programs:
            named.append(ids.filter(pc.equal(ids, text)) or ids.filter(pc.match_substring(ids, text)))
            if not named[-1]:
                raise UsageError(f"no program's id holds {text!r}")
        if named:
            programs = programs.filter(pc.is_in(ids, pa.concat_arrays([each.combine_chunks() for each in named])))
        if self.series:
            programs = programs.filter(pc.field("series").isin(self.series))
        if self.shows:
            programs = programs.filter(pc.field("show").isin(self.shows))
        if self.language:
            programs = programs.filter(pc.field("language") == self.language)
        if self.since:
            programs = programs.filter(day >= self.since.isoformat())
        if self.until:
            programs = programs.filter(day <= self.until.isoformat())
        return programs

    def _sort(self, programs: pa.Table) -> pa.Table:
        import pyarrow as pa
        import pyarrow.compute as pc

        if self.order == "random":
            key = pa.array([zlib.crc32(each.encode()) for each in programs["program_id"].to_pylist()], pa.int64())
        elif self.order == "longest":
            key = pc.divide(programs["duration_s"], programs["stories"])
        elif self.order == "newest":
            key = programs["aired_at"]
        else:
            key = programs["confidence"].fill_null(-1)  # a program without cuts is the likeliest failure
        direction = "ascending" if self.order == "confidence" else "descending"
        keys = pa.table({"key": key, "id": programs["program_id"]})
        return programs.take(pc.sort_indices(keys, [("key", direction), ("id", "ascending")]))
