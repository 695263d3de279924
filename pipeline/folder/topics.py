"""Bring the `topics` table in step with `stories`, by following `changes`."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pipeline.folder.publishing import OutputFolder
from pipeline.folder.topic_parts import Index, TopicParts, month_of
from storyseg.feed import topics
from storyseg.output.layout import Manifest

_NO_IDS = pa.array([], pa.string())


class TopicCounts(NamedTuple):
    linked: int  # stories that this run placed
    dropped: int  # rows that it removed, those of stories that it placed anew included
    stories: int  # in the table
    topics: int


class _Backlog:
    """The rows to be linked, sorted into months on local disk, so that a whole archive's are never in memory."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self.files: dict[str, list[Path]] = defaultdict(list)

    def add(self, rows: pa.Table) -> None:
        days, places = np.unique(rows["day"].to_numpy(), return_inverse=True)
        months = np.array([month_of(day) for day in days.tolist()])
        for month in set(months.tolist()):
            self.files[month].append(Path(self._folder, f"{month}-{len(self.files[month])}"))
            with pa.ipc.new_stream(self.files[month][-1], rows.schema) as file:
                file.write_table(rows.filter((months == month)[places]))

    def rows(self, month: str) -> Iterator[pa.Table]:
        """In air order. Undated stories have none, and can be a whole archive, so they come a file at a time."""
        files = self.files.get(month, [])
        for each in [[file] for file in files] if month == month_of(topics.UNDATED) or not files else [files]:
            tables = [pa.ipc.open_stream(pa.memory_map(str(file))).read_all() for file in each]
            yield pa.concat_tables(tables)


def update_topics(folder: OutputFolder, manifest: Manifest) -> TopicCounts:
    """The caller holds the folder."""
    parts, linked, dropped = TopicParts(folder.storage, folder.path), 0, 0
    if (parts.index.run_id or "") > (manifest.run_id or ""):  # the other tables were restored from a backup
        parts.index = Index()
    if parts.index.run_id is None or parts.index.run_id != manifest.run_id:
        present, stale = _changes(folder, manifest, parts.index.run_id)
        with tempfile.TemporaryDirectory(prefix="storyseg-topics-") as scratch:
            backlog = _Backlog(scratch)
            for stories in _stories(folder, manifest, present):
                backlog.add(topics.unlinked_rows(stories))
            kept, dropped, unsettled = _revise(parts, stale, backlog)
            parts.index.dropped += dropped
            for batch in _batches(backlog, kept, parts):
                near = parts.near(batch["day"].to_numpy())
                rows, reopened = topics.link_rows(batch, near, parts.last_day, parts.index.dropped)
                parts.append(rows)
                unsettled.update(reopened)
                linked += len(rows)
        _settle_openings(parts, pa.array(unsettled, pa.string()))
        parts.commit(manifest.run_id, folder.still_held)
    totals = parts.index.parts.values()
    return TopicCounts(linked, dropped, sum(part.stories for part in totals), sum(part.topics for part in totals))


def _read(folder: OutputFolder, file: str, columns: list[str]) -> pa.Table:
    with folder.storage.open_ranges(f"{folder.path}/{file}") as stream:
        return pq.ParquetFile(stream).read(columns, use_threads=False)


def _changes(folder: OutputFolder, manifest: Manifest, since: str | None) -> tuple[pa.Array | None, pa.Array]:
    """The stories to read, None for all, and those whose rows may be out of date."""
    if since is None:
        return None, _NO_IDS
    files = [file for file in manifest.tables["changes"] if file > f"changes/storyseg-{since}.parquet"]
    if not files:
        return _NO_IDS, _NO_IDS
    changes = pa.concat_tables(_read(folder, file, ["story_id", "change"]) for file in files)
    last = changes.group_by("story_id", use_threads=False).aggregate([("change", "last")])
    present = last.filter(pc.field("change_last") != "removed")["story_id"].combine_chunks()
    return present, changes.filter(pc.field("change") != "added")["story_id"].unique()


def _stories(folder: OutputFolder, manifest: Manifest, wanted: pa.Array | None) -> Iterator[pa.Table]:
    files = manifest.tables["stories"]
    if wanted is None:
        yield from (_read(folder, file, topics.STORY_COLUMNS) for file in files)
        return
    found, missing = {}, len(wanted)
    for file in reversed(files):  # new programs are in the last parts
        if not missing:
            break
        found[file] = pc.is_in(_read(folder, file, ["story_id"])["story_id"], wanted).combine_chunks()
        missing -= found[file].true_count
    for file, flags in reversed(found.items()):
        if flags.true_count:
            yield _read(folder, file, topics.STORY_COLUMNS).filter(flags)


def _revise(parts: TopicParts, stale: pa.Array, backlog: _Backlog) -> tuple[dict[str, list[pa.Array]], int, set[str]]:
    """Updates or drops the stale rows. Returns the ids kept in each month, the number dropped, and their topics."""
    kept: dict[str, list[pa.Array]] = defaultdict(list)
    dropped, unsettled = 0, set()
    for name in list(parts.index.parts) if len(stale) else ():
        flags = pc.is_in(parts.read(name, ["story_id"])["story_id"], stale)
        if pc.any(flags).as_py():
            rows, month = parts.read(name), name.rpartition("-")[0]
            old = rows.filter(flags)
            carried = (topics.carried_over(old, new) for new in backlog.rows(month))
            same = pa.concat_tables([topics.LINKED.empty_table(), *carried])
            parts.replace(name, pa.concat_tables([rows.filter(pc.invert(flags)), same]).sort_by(topics.AIR_ORDER))
            kept[month] += same["story_id"].chunks
            dropped += len(old) - len(same)
            unsettled.update(old["topic_id"].to_pylist())
    return kept, dropped, unsettled


def _batches(backlog: _Backlog, kept: dict[str, list[pa.Array]], parts: TopicParts) -> Iterator[pa.Table]:
    """A day at a time, so that memory is bounded, or a whole month where that gives the same for less work."""
    for month in sorted(backlog.files):
        settled = pa.chunked_array(kept[month], pa.string())
        for rows in backlog.rows(month):
            rows = rows.filter(pc.invert(pc.is_in(rows["story_id"], settled)))
            rows = rows.sort_by([("day", "ascending"), *topics.AIR_ORDER])
            days = rows["day"].to_numpy()
            if len(days) and parts.is_sparse(days):
                yield rows
            else:
                yield from (rows[batch] for batch in topics.batches(days))


def _settle_openings(parts: TopicParts, unsettled: pa.Array) -> None:
    """Finds the first story of each of these topics anew. An ordinary night has none."""
    columns = ["topic_id", "story_id", "own_label", "is_first", *(name for name, _ in topics.AIR_ORDER)]
    candidates = {}
    for name in parts.index.parts if len(unsettled) else ():
        if pc.any(flags := pc.is_in(parts.read(name, ["topic_id"])["topic_id"], unsettled)).as_py():
            candidates[name] = topics.openings(parts.read(name, columns).filter(flags))
    if candidates:
        firsts = topics.openings(pa.concat_tables(candidates.values()))
        for name in candidates:
            rows = parts.read(name)
            if not (settled := topics.reopened(rows, firsts)).equals(rows):
                parts.replace(name, settled)
