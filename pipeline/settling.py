"""Deciding which files a run reads, which copy of each program counts, and which rows must be replaced."""

from collections import defaultdict
from collections.abc import Collection

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from pipeline.folder.catalog import Catalog, Copy, among
from pipeline.inputs import InputFile
from storyseg.program import Rejection, location


class Settlement(msgspec.Struct):
    programs: dict[str, list[Copy]] = {}  # the new catalog rows of each program that the run touches
    to_segment: list[tuple[Copy, int | None]] = []  # with the part that holds the program's old rows
    to_remove: list[Copy] = []


def files_to_read(catalog: Catalog, files: list[InputFile], model_id: str | None) -> list[InputFile]:
    """The changed files, and the unchanged ones that hold a last copy which this model has not segmented."""
    if model_id is None:
        return files
    sources = pa.array([file.source for file in files], pa.string())
    known = catalog.sources["stamp"].take(pc.index_in(sources, catalog.sources["source"]))
    same = pc.and_(pc.equal(known, pa.array([file.stamp for file in files], pa.string())), pc.not_equal(known, ""))
    unchanged = sources.filter(same)
    current = pc.and_not(among(catalog.copies["source"], unchanged), catalog.copies["gone"])
    candidates = Catalog(copies=catalog.copies.filter(current))
    stale = candidates.copies_of(candidates.copies["program_id"].filter(candidates.stale(model_id)))
    needed = {last.source for copies in stale.values() if (last := max(copies, key=place)).model_id != model_id}
    return [file for file, skip in zip(files, same.to_pylist(), strict=True) if not skip or file.source in needed]


def place(copy: Copy | Rejection) -> tuple[str, int]:
    return copy.source, copy.line or 0


def settle(
    catalog: Catalog,
    present: Collection[str],
    reread: Collection[str],
    fresh: list[Copy],
    model_id: str | None,
    prune: bool,
) -> Settlement:
    """Joins the copies just read to the remembered ones. The catalog already has the faults of the reread files."""
    rows = catalog.copies
    here = among(rows["source"], present)
    touched = pc.or_(among(rows["source"], reread), pc.and_(here, catalog.stale(model_id)))
    if prune:
        touched = pc.or_(touched, pc.or_(pc.invert(here), rows["gone"]))
    new: dict[str, list[Copy]] = defaultdict(list)
    for copy in fresh:
        new[copy.program_id].append(copy)
    program_ids = dict.fromkeys([*new, *rows["program_id"].filter(touched).to_pylist()])
    old = catalog.copies_of(program_ids)
    faults = set(zip(catalog.faults["source"].to_pylist(), catalog.faults["program_id"].to_pylist(), strict=True))
    rules = _Rules(set(present), set(reread), faults, model_id, prune, Settlement())
    for program_id in program_ids:
        rules.settle(program_id, old.get(program_id, []), new.get(program_id, []))
    return rules.settlement


class _Rules(msgspec.Struct):
    present: set[str]
    reread: set[str]
    faults: set[tuple[str, str | None]]
    model_id: str | None
    prune: bool
    settlement: Settlement

    def settle(self, program_id: str, old: list[Copy], new: list[Copy]) -> None:
        kept = [replace(copy) for copy in old if not copy.gone and copy.source not in self.reread]
        here = sorted([*new, *(copy for copy in kept if copy.source in self.present)], key=place)
        copies = here + [copy for copy in kept if copy.source not in self.present and not self.prune]
        published = _carry_over(old, copies)
        winner = here[-1] if here else None
        sheltered = published is not None and self._sheltered(published)
        if published and sheltered and winner and winner.digest != published.digest and not _any_unseen(new, old):
            winner = None  # an old version does not come back because the newer one's file is missing or damaged

        if published and self.prune and not sheltered and not winner:
            self.settlement.to_remove.append(published)
            published = None
        if published and published.gone:
            copies.append(published)
        if counting := winner or published:
            for copy in here:
                same = copy.digest == counting.digest
                copy.superseded_by = None if same else location(counting.source, counting.line)
                if copy is not winner:
                    copy.failure = None
        if winner and winner.spooled and (self.model_id is None or winner.model_id != self.model_id):
            self.settlement.to_segment.append((winner, published.part if published else None))
        if sorted(copies, key=place) != sorted(old, key=place):
            self.settlement.programs[program_id] = copies

    def _sheltered(self, published: Copy) -> bool:
        """Whether the copy is missing only because its file was left out of the arguments, or is damaged."""
        if published.source not in self.present:
            return not self.prune
        return published.gone and not self.faults.isdisjoint(
            [(published.source, None), (published.source, published.program_id)]
        )


def _carry_over(old: list[Copy], copies: list[Copy]) -> Copy | None:
    """Moves the record of the published rows to the same copy as it now stands, or to one marked as gone."""
    was = next((copy for copy in old if copy.part is not None), None)
    if was is None:
        return None
    same = [copy for copy in copies if (copy.source, copy.digest) == (was.source, was.digest)]
    if not same:
        return replace(was, gone=True, superseded_by=None, failure=None)
    for copy in same[:-1]:
        copy.part = copy.model_id = None
    now = same[-1]
    now.part, now.model_id, now.stories, now.duration = was.part, was.model_id, was.stories, was.duration
    return now


def _any_unseen(new: list[Copy], old: list[Copy]) -> bool:
    return not {(copy.source, copy.digest) for copy in new} <= {(copy.source, copy.digest) for copy in old}
