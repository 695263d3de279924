"""Bringing an output folder of format 1 to the present format, a part at a time, and as one step of publishing."""

import itertools
import time
from collections import defaultdict

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.folder import rejections, transcripts
from pipeline.folder.catalog import Copy, Entry, FileEntry, Measures, Rows, encode, file_tag
from pipeline.folder.index import RECORDS_IN_A_TASK, Record, key_of
from pipeline.folder.publishing import OutputFolder
from pipeline.folder.state import FORMAT_1_STATE, SHOWS, TRANSCRIPTS, Show, State, part_files, spare_copy
from pipeline.job import LARGEST_TASK, Job, Request, Sent
from pipeline.progress import say
from pipeline.stages import record, run_task
from pipeline.stages.assign import MATURE
from pipeline.stages.identity import fingerprint_keys
from pipeline.stages.updates import Updates
from storyseg.copies import Fingerprint, named_by_file, richness
from storyseg.errors import StorysegError
from storyseg.fitting.shows import ProfileSample, Shows, profile_of
from storyseg.output import changes
from storyseg.output.layout import (
    FORMAT_VERSION,
    PRIVATE,
    PROGRAM_TABLES,
    Manifest,
    SavedModel,
    run_id,
    table_file,
)
from storyseg.output.tables import SCHEMAS, among, to_parquet
from storyseg.program import Program, Rejection
from storyseg.settings import Settings


def is_needed(folder: OutputFolder) -> bool:
    return folder.manifest() is not None or folder.storage.exists(f"{folder.path}/{FORMAT_1_STATE['copies']}")


def migrate(folder: OutputFolder) -> State | None:
    """None for a folder that is new."""
    if not is_needed(folder):
        return None
    say(f"bringing {folder.path} to format {FORMAT_VERSION}")
    folder.storage.remove_folder(folder.work)
    migration = _Migration(folder, folder)
    folder.commit(migration.job.staged, migration.stage(), migration.state)
    return migration.state


def migrated_copy(folder: OutputFolder, path: str) -> OutputFolder:
    """For a dry run, which must leave the folder as it is."""
    copy = OutputFolder(folder.storage, f"{path}/copy", lambda: True)
    migration = _Migration(folder, copy)
    copy.commit(migration.job.staged, migration.stage(), migration.state)
    for name in folder.storage.names(f"{folder.path}/models"):
        folder.storage.write(f"{copy.path}/models/{name}", folder.storage.read(f"{folder.path}/models/{name}"))
    return copy


class _Migration:
    def __init__(self, source: OutputFolder, target: OutputFolder) -> None:
        self.source, self.target = source, target
        self.job = Job(storage=source.storage, scratch=f"{target.work}/migration", workers=1, folder=source.path)
        self.job.save("state", State())
        try:
            self.old = {name: self.job.read_table(file) for name, file in FORMAT_1_STATE.items()}
        except FileNotFoundError, pa.ArrowInvalid:
            raise StorysegError(
                f"{source.path} has lost its state in {PRIVATE}/: restore it, or use a new folder"
            ) from None
        manifest = source.manifest() or self._manifest_from_runs()
        self.state = State(manifest=msgspec.structs.replace(manifest, format_version=FORMAT_VERSION), any_restored=True)
        self.stamps = dict(zip(*(column.to_pylist() for column in self.old["sources"].columns), strict=True))
        self.updates, self.sent = Updates(), {name: Sent() for name in ("programs", "files", "fingerprints")}
        self.reopened: set[str] = set()  # the files to read again, since their rows are lost or outdated
        self.lost_rows = False
        self.story_ids: list[pa.Array] = []

    def stage(self) -> set[str]:
        """Returns the names of the files that the old format wrote."""
        copies, sample = self.old["copies"], ProfileSample()
        parts = sorted({0, *pc.unique(copies["part"]).drop_null().to_pylist()} | self._parts_on_disk())
        for part in parts:
            for program in self._read_part(part)[1].values():
                sample.add(profile_of(program))
        shows = Shows().extended(sample)
        self.source.storage.write(f"{self.job.staged}/{SHOWS}", msgspec.msgpack.encode(shows), durable=True)
        published = copies["program_id"].filter(pc.is_valid(copies["part"]))
        for part in parts:
            ids = copies["program_id"].filter(pc.fill_null(pc.equal(copies["part"], part), False))
            self._stage_part(part, copies.filter(among(copies["program_id"], ids)), shows)
        self._enter(copies.filter(pc.invert(among(copies["program_id"], published))), {}, {})
        self.state.last_part, self.state.last_part_weight = parts[-1], LARGEST_TASK * bool(len(published))
        self._pin_shows()
        self._stage_catalog()
        self._stage_other_tables()
        return set(self.state.checksums) | {table_file("changes", 0)}

    def _manifest_from_runs(self) -> Manifest:
        runs = self.source.storage.names(f"{self.source.path}/runs")
        last = msgspec.json.decode(self.source.storage.read(f"{self.source.path}/runs/{runs[-1]}")) if runs else {}
        models = [name.removeprefix("storyseg-").removesuffix(".json") for name in self._own_files("models")]
        saved = SavedModel(last["model_id"], None) if last.get("model_id") else None
        return Manifest(runs=len(runs), run_id=last.get("run_id"), model=saved, models=models, summary=last)

    def _own_files(self, table: str) -> list[str]:
        return [
            name for name in self.source.storage.names(f"{self.source.path}/{table}") if name.startswith("storyseg-")
        ]

    def _parts_on_disk(self) -> set[int]:
        names = itertools.chain(*map(self._own_files, PROGRAM_TABLES))
        return {
            int(number) for name in names if (number := name.removeprefix("storyseg-").partition(".")[0]).isdecimal()
        }

    def _read_part(self, part: int) -> tuple[dict[str, pa.Table], dict[str, Program]]:
        """A damaged part counts as empty, and its programs are cut again from the input."""
        try:
            tables = {name: _widened(name, self.job.read_table(table_file(name, part))) for name in PROGRAM_TABLES}
        except FileNotFoundError, pa.ArrowInvalid:
            tables = {name: SCHEMAS[name].empty_table() for name in PROGRAM_TABLES}
        return tables, transcripts.restored(tables["programs"], tables["stories"])

    def _stage_part(self, part: int, copies: pa.Table, shows: Shows) -> None:
        tables, programs = self._read_part(part)
        names = {key: program.series or shows.show_of(profile_of(program)) for key, program in programs.items()}
        column = pa.array([names[key] for key in tables["programs"]["program_id"].to_pylist()], pa.string())
        tables["programs"] = tables["programs"].drop_columns("show").append_column("show", column)
        tables["stories"] = (
            tables["stories"]
            .drop_columns("corrected")
            .append_column("corrected", pa.repeat(False, len(tables["stories"])))
        )
        self.story_ids += tables["stories"]["story_id"].chunks
        self.lost_rows |= bool(len(copies)) and not programs
        texts = self._enter(copies, programs, _rows(part, tables))
        files = part_files(part)
        for name, table in tables.items():
            self.target.stage(self.job.staged, files[name], to_parquet(name, table), self.state)
        self.target.stage(self.job.staged, files[TRANSCRIPTS], transcripts.to_parquet(texts), self.state)

    def _enter(self, copies: pa.Table, programs: dict[str, Program], rows: dict[str, Rows]) -> transcripts.Texts:
        """Makes the catalog's entries, and gives the text of those that have rows."""
        entries: dict[str, Entry] = {}
        texts, fingerprints = {}, []
        for old in copies.to_pylist():
            entry = entries.setdefault(key := old["program_id"], Entry(key))
            copy = Copy(old["source"], old["line"], old["digest"], b"", old["size"], 0)
            if old["part"] is not None and key in programs:
                texts[copy.digest] = self._describe(copy, programs[key])
                entry.rows, entry.show = msgspec.structs.replace(rows[key], copies=[copy]), rows[key].show
                self.state.shows.setdefault(entry.show, Show()).totals.count(entry.rows.measures)
                if copy.fingerprint:
                    fingerprints += [
                        Record(each, entry.key, b"") for each in fingerprint_keys(copy.source, copy.fingerprint)
                    ]
            saved = self.state.manifest.model
            if old["part"] is not None and (key not in programs or not saved or old["model_id"] != saved.model_id):
                self.reopened.add(copy.source)
            if old["superseded_by"]:
                entry.older.append(copy.digest)
            if old["failure"]:
                entry.failure = Rejection(copy.source, copy.line, key, old["failure"])
            entry.copies += [copy] * (not old["gone"])
        with self.updates.collecting(self.job) as update:
            for entry in entries.values():
                update(entry, entry.published)
        self.sent["fingerprints"].send(self.job, fingerprints)
        return texts

    def _describe(self, copy: Copy, program: Program) -> bytes:
        restored, text = transcripts.copy_of(program)
        copy.characters, copy.series, copy.outline = restored.characters, program.series, transcripts.outline(program)
        if named_by_file(program):
            copy.richness, copy.fingerprint = richness(program), Fingerprint.of(program)
            copy.modified = " ".join(self.stamps.get(copy.source, "").split()[:2])
        return text

    def _pin_shows(self) -> None:
        """Every show stays with the old model. One that the job fitted on few programs is renewed as they grow."""
        if (saved := self.state.manifest.model) is None:
            return
        for show in self.state.shows.values():
            show.given = saved.model_id
            if saved.fitted_on is not None:
                share = round(saved.fitted_on * show.totals.programs / self.state.programs)
                show.fitted_on = MATURE if saved.fitted_on >= MATURE else max(share, show.totals.programs // 2 + 1)

    def _stage_catalog(self) -> None:
        live = self.old["copies"].filter(pc.invert(self.old["copies"]["gone"]))
        held = live.group_by("source", use_threads=False).aggregate([("program_id", "list")])
        ids = dict(zip(held["source"].to_pylist(), held["program_id_list"], strict=True))
        faulty = set(self.old["faults"]["source"].to_pylist())
        reading = {name: value for name, value in self.state.manifest.summary.get("reading", {}).items() if value}
        reading_key = Request(settings=Settings(), reading=reading).reading_key
        for batch in itertools.batched(self.stamps.items(), RECORDS_IN_A_TASK, strict=False):
            records = []
            for source, stamp in batch:
                own = ids[source].as_py() if source in ids else []
                named = {
                    key.removeprefix(source): key for key in own if key.partition("#")[0] == source or key == source
                }
                entry = FileEntry(
                    source, np.unique(np.fromiter(map(key_of, own), np.int64)).tobytes(), named, {}, source in faulty
                )
                stamp = (
                    "" if source in self.reopened else stamp.rpartition(" ")[0]
                )  # the last word stood for the options
                records.append(Record(key_of(source), file_tag(stamp, reading_key), encode(entry)))
            self.sent["files"].send(self.job, records)
        self.sent["programs"] = self.updates.entries
        for task in self.job.plan("record", lambda job: record.merges(job, self.sent)):
            run_task(self.job, record.run, None, task)
        self.state.indexes, self.state.any_gone = record.indexes(self.job), self.updates.any_gone

    def _stage_other_tables(self) -> None:
        staged, storage = self.job.staged, self.source.storage
        faults = (Rejection(**row) for row in self.old["faults"].to_pylist())
        reasons = [reason for fault in faults for reason in rejections.of_file(fault.source, [fault])]
        table = rejections.updated(rejections.SCHEMA.empty_table(), [], reasons + self.updates.reasons, None)
        rejections.save(storage, staged, table)
        self.target.stage(
            staged, table_file("rejected", 0), to_parquet("rejected", rejections.public(table)), self.state
        )
        for name in self._own_files("changes"):
            self._stage_changes(f"changes/{name}", self._read_changes(name))
        if self.lost_rows:
            self._announce_lost_stories()

    def _read_changes(self, name: str) -> pa.Table:
        try:
            return _widened("changes", self.job.read_table(f"changes/{name}"))
        except pa.ArrowInvalid:
            raise StorysegError(f"{self.source.path}/changes/{name} is damaged: restore it, or delete it") from None

    def _stage_changes(self, name: str, table: pa.Table) -> None:
        self.target.stage(self.job.staged, name, data := to_parquet("changes", table), self.state)
        self.source.storage.write(f"{self.job.staged}/{spare_copy(name)}", data, durable=True)

    def _announce_lost_stories(self) -> None:
        """The old catalog holds no story ids, so those of a damaged part are the ones that only `changes` still has."""
        log = pa.concat_tables(map(self._read_changes, self._own_files("changes")))
        last = log.group_by("story_id", use_threads=False).aggregate([("change", "last")])
        lost = last["story_id"].filter(pc.not_equal(last["change_last"], "removed"))
        lost = lost.filter(pc.invert(among(lost, pa.chunked_array(self.story_ids, pa.string()))))
        manifest = self.state.manifest
        manifest.runs, manifest.run_id = manifest.runs + 1, run_id(manifest.runs + 1, time.time())
        rows = changes.rows("removed", lost, successor_ids=[[]] * len(lost))
        self._stage_changes(
            table_file("changes", manifest.run_id), rows.add_column(0, "run_id", pa.repeat(manifest.run_id, len(rows)))
        )


def _widened(name: str, table: pa.Table) -> pa.Table:
    """With today's columns; the new ones are null."""
    return pa.concat_tables([SCHEMAS[name].empty_table(), table], promote_options="permissive").cast(SCHEMAS[name])


def _rows(part: int, tables: dict[str, pa.Table]) -> dict[str, Rows]:
    stories = defaultdict(list)
    lengths = tables["stories"].append_column("length", pc.utf8_length(tables["stories"]["text"]))
    for story in lengths.sort_by("story_index").select(["program_id", "story_id", "kind", "length"]).to_pylist():
        stories[story["program_id"]].append(story)
    found = {}
    for row in tables["programs"].select(["program_id", "show", "model_id", "duration_s", "confidence"]).to_pylist():
        own = stories[row["program_id"]]
        filler = sum(story["length"] for story in own if story["kind"] != "story") / max(
            1, sum(story["length"] for story in own)
        )
        measures = Measures(len(own), row["duration_s"], row["confidence"], filler)
        story_ids = " ".join(story["story_id"] for story in own)
        found[row["program_id"]] = Rows(
            part, [], row["show"], row["model_id"], row["model_id"], story_ids, measures, ""
        )
    return found
