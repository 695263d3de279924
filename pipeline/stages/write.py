"""Writing: a part's new rows join its other rows in new files, staged for publishing."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

import storyseg
from pipeline.folder import transcripts
from pipeline.folder.catalog import Entry, Rows
from pipeline.folder.index import key_of
from pipeline.folder.quality import Totals
from pipeline.folder.state import TRANSCRIPTS, Checksum, part_files
from pipeline.job import Job, unique_name
from pipeline.stages import texts
from pipeline.stages.assign import Order, orders_of
from pipeline.stages.segment import Cut, Cuts, Segmented, rows_of
from pipeline.stages.updates import Updates
from storyseg.output import changes
from storyseg.output.layout import PROGRAM_TABLES
from storyseg.output.tables import SCHEMAS, among, described_by


class Written(Updates):
    checksums: dict[str, Checksum] = {}
    changes_file: str | None = None
    changes: dict[str, int] = {}
    difference: dict[str, Totals] = {}  # that it makes to each show's totals
    new_speech: dict[str, Totals] = {}  # of the programs whose transcript is new or changed
    segmented: Totals = msgspec.field(default_factory=Totals)
    absent: int = 0  # of those, the programs that are not in the input
    corrected: int = 0
    removed: int = 0


def plan(job: Job) -> Iterator[tuple[int, Segmented]]:
    return ((outcome.part.weight, outcome) for outcome in job.outcomes("segment", Segmented))


def run(job: Job, task: str, to_parquet: Callable[[str, pa.Table], pa.Buffer]) -> Written:
    segmented = job.load(task, Segmented)
    number, cuts, outcome = segmented.part.number, job.load(segmented.name, Cuts), Written()
    damaged = job.request.damaged.get(number, [])
    orders = [order for order in orders_of(job, segmented.part) if order.cut or order.store or order.remove]
    if not orders and not damaged:  # its programs were only learned from
        return outcome
    for order in orders:
        if (failure := cuts.failures.get(order.entry.program_id)) is not None:  # it keeps its last good rows
            order.entry.failure, order.entry.held_back = failure, False
            order.copies, order.cut, order.store = order.entry.published, False, TRANSCRIPTS in damaged
            order.remove = bool(order.entry.rows and damaged)

    files = part_files(number)
    fetched = texts.fetch(job, ((order.entry, order.copies) for order in orders if order.store and not order.remove))
    moved = [texts.program_of(each.copies, fetched) for each in orders if each.store and not (each.cut or each.remove)]
    touched = [order.entry.program_id for order in orders if order.cut or order.remove] + [
        each.program_id for each in moved
    ]
    for name in PROGRAM_TABLES:
        intact = name not in damaged and files[name] in job.state.checksums
        old = job.read_table(files[name]).cast(SCHEMAS[name]) if intact else SCHEMAS[name].empty_table()
        leaving = among(old["program_id"], touched)
        new = pa.concat_tables([described_by(old, moved), rows_of(job, segmented, name)])
        _stage(job, files[name], to_parquet(name, pa.concat_tables([old.filter(pc.invert(leaving)), new])), outcome)
        if name == "stories":
            found = (
                _changes_of_lost_rows(orders, cuts) if name in damaged else changes.compare(old.filter(leaving), new)
            )
            _hand_over_changes(job, found, outcome)
    if fetched or damaged or any(order.remove for order in orders):
        intact = TRANSCRIPTS not in damaged and files[TRANSCRIPTS] in job.state.checksums
        replaced = {copy.digest for order in orders if order.store or order.remove for copy in order.entry.published}
        kept = {
            digest: text
            for digest, text in (texts.stored(job, number) if intact else {}).items()
            if digest not in replaced
        }
        _stage(job, files[TRANSCRIPTS], transcripts.to_parquet(kept | fetched), outcome)

    difference, new_speech = defaultdict[str, Totals](Totals), defaultdict[str, Totals](Totals)
    with outcome.collecting(job) as update:
        for order in orders:
            entry, cut = order.entry, cuts.made.get(order.entry.program_id)
            if entry.rows and (cut or order.remove):
                difference[entry.rows.show].count(entry.rows.measures, -1)
            if order.remove:
                outcome.reopened += [key_of(copy.source) for copy in entry.copies]
                entry.rows, outcome.removed = None, outcome.removed + 1
            elif cut:
                _enter(entry, cut, number)
                difference[entry.show].count(cut.measures)
                outcome.segmented.count(cut.measures)
                outcome.corrected += entry.correction is not None
                outcome.absent += not any(job.is_present(copy.source) for copy in entry.copies)
                if order.new_speech and entry.correction is None:
                    new_speech[entry.show].count(cut.measures)
            update(entry, order.copies)
    outcome.difference, outcome.new_speech = dict(difference), dict(new_speech)
    return outcome


def _enter(entry: Entry, cut: Cut, part: int) -> None:
    made = (cut.basis, cut.model_id, cut.story_ids, cut.measures, storyseg.__version__)
    entry.rows = Rows(part, entry.published, entry.show, *made)
    entry.unplaced = [f"a correction could not be placed: {line}" for line in cut.unplaced]


def _stage(job: Job, name: str, data: pa.Buffer, outcome: Written) -> None:
    with job.storage.create(f"{job.staged}/{name}", durable=True) as stream:
        stream.write(data)
    outcome.checksums[name] = Checksum.of(data)


def _hand_over_changes(job: Job, table: pa.Table, outcome: Written) -> None:
    if len(table):
        outcome.changes, outcome.changes_file = dict(Counter(table["change"].to_pylist())), unique_name("changes")
        with (
            job.storage.create(f"{job.scratch}/{outcome.changes_file}") as stream,
            pa.ipc.new_stream(stream, table.schema) as writer,
        ):
            writer.write_table(table)


def _changes_of_lost_rows(orders: list[Order], cuts: Cuts) -> pa.Table:
    """By the ids in the catalog. Rows that may differ from the lost ones count as changed in every column."""
    removed, added, changed = [], [], []
    for order in orders:
        rows, cut = order.entry.rows, cuts.made.get(order.entry.program_id)
        old, new = rows.story_ids.split() if rows else [], cut.story_ids.split() if cut else []
        removed += [story_id for story_id in old if story_id not in new]
        added += [story_id for story_id in new if story_id not in old]
        if rows and (not order.as_before or order.redescribed or rows.version != storyseg.__version__):
            changed += [story_id for story_id in new if story_id in old]
    columns = [name for name in SCHEMAS["stories"].names if name not in ("story_id", "program_id")]
    return pa.concat_tables(
        [
            changes.rows("removed", removed, successor_ids=[[]] * len(removed)),
            changes.rows("added", added),
            changes.rows("changed", changed, columns=[columns] * len(changed)),
        ]
    )
