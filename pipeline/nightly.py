"""One run of `segment` over an output folder: plan, run the job, record what it did, publish."""

import hashlib
import time
import uuid
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

import storyseg
from pipeline.folder import summary
from pipeline.folder.catalog import Catalog, write_parquet
from pipeline.folder.publishing import OutputFolder, to_json
from pipeline.folder.saved_model import Choice
from pipeline.inputs import InputFile, Listing, Reader
from pipeline.job import Job
from pipeline.progress import count, say
from pipeline.runners import Runner
from pipeline.settling import Settlement, files_to_read, place
from pipeline.stages import assign, read, segment
from pipeline.stages.assign import Assignment
from pipeline.stages.segment import Segmented
from storyseg.fitting.model import Model
from storyseg.output.tables import SCHEMAS, rejected_table
from storyseg.readers import ReadOptions
from storyseg.results import (
    FORMAT_VERSION,
    PROGRAM_TABLES,
    Manifest,
    SavedModel,
    model_file,
    summary_file,
    table_file,
)


@dataclass
class Night:
    folder: OutputFolder
    runner: Runner
    listing: Listing
    read_options: ReadOptions
    prune: bool
    started: float = field(default_factory=time.time)

    def __post_init__(self) -> None:
        add_way_of_reading(self.listing.files, self.read_options)
        self.present = [file.source for file in self.listing.files]

    def run(self, manifest: Manifest, choice: Choice) -> dict[str, Any]:
        """Returns the summary."""
        run_id = f"{manifest.runs + 1:06}-{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime(self.started))}"
        work = f"{self.folder.work}/{uuid.uuid4().hex}"
        with self.runner.scratch(work) as scratch:
            job = self.job(choice.model_id, scratch, run_id=run_id, staged=f"{work}/staged", refit_at=choice.refit_at)
            catalog = assign.load_catalog(job)
            files = files_to_read(catalog, self.listing.files, job.model_id)
            if choice.why:
                say(choice.why)
            assignment = None if files else assign.decide(job, catalog, self.present, read.Harvest())
            if assignment is None or assignment.settlement.to_remove:
                say(f"reading {len(files):,} of {count(len(self.present), 'file')}")
                assignment = self._launch(job, choice, files, catalog)
            if not assignment.outgrown:
                return self._commit(job, manifest, choice, catalog, assignment, files)
        return self.run(manifest, choice.outgrown(assignment.input_programs))

    def rehearse(self, manifest: Manifest | None, choice: Choice) -> str:
        """What `run` would do. It reads the changed files, and writes nothing."""
        job = self.job(choice.model_id, "", refit_at=choice.refit_at)
        catalog = assign.load_catalog(job) if manifest else Catalog()
        files, harvest = files_to_read(catalog, self.listing.files, job.model_id), read.Harvest()
        for copy, _ in read.read_copies(Reader(job.storage, job.read_options), files, harvest):
            copy.spooled = ("", 0)
        assignment = assign.decide(job, catalog, self.present, harvest)
        if assignment.outgrown:
            return self.rehearse(manifest, choice.outgrown(assignment.input_programs))
        return summary.describe_plan(choice, self.listing, files, assignment, len(harvest.faults))

    def job(self, model_id: str | None, scratch: str, **details: Any) -> Job:
        return Job(
            storage=self.folder.storage,
            scratch=scratch,
            workers=self.runner.workers,
            read_options=self.read_options,
            model_id=model_id,
            folder=self.folder.path,
            prune=self.prune,
            **details,
        )

    def _launch(self, job: Job, choice: Choice, files: list[InputFile], catalog: Catalog) -> Assignment:
        job.prepare(files, self.present, choice.settings)
        if choice.model:
            job.storage.write(f"{job.scratch}/model", choice.model.to_bytes())
        self.runner.run(job, sum(map(read.weigh, files)))
        harvest = read.gather(job)
        catalog.replace_sources(harvest.stamps, harvest.faults)
        del harvest  # as large as the assignment
        return job.load("assignment", Assignment)

    def _commit(
        self, job: Job, old: Manifest, choice: Choice, catalog: Catalog, assignment: Assignment, files: list[InputFile]
    ) -> dict[str, Any]:
        storage, staged = job.storage, str(job.staged)
        new = Manifest(format_version=FORMAT_VERSION, runs=old.runs + 1, run_id=job.run_id, model=old.model)
        new.models = list(old.models)
        model, fitted_on = choice.model, choice.fitted_on
        if model is None and storage.exists(f"{job.scratch}/model"):
            model, fitted_on = segment.load_model(job), assignment.input_programs
        if model is not None:
            self._keep_model(model, fitted_on, new, staged)

        outcomes = list(job.outcomes("segment", Segmented))
        parts = {table_file(table, outcome.part) for outcome in outcomes for table in PROGRAM_TABLES}
        if missing := parts.difference(storage.names(staged)):
            raise OSError(f"{staged}/{min(missing)} has vanished")
        _record(assignment.settlement, outcomes, model.model_id if model else None)
        catalog.replace_copies(assignment.settlement.programs)
        if self.prune:
            catalog.keep_sources(pa.array(self.present))
        rejected = table_file("rejected", 0)
        if files or self.prune or assignment.settlement.programs or not storage.exists(f"{job.folder}/{rejected}"):
            catalog.save(storage, staged)
            rejections = sorted(catalog.rejections() + catalog.superseded(), key=place)
            write_parquet(storage, f"{staged}/{rejected}", rejected_table(rejections))
        if changed := [outcome.part for outcome in outcomes if any(outcome.changes.values())]:
            _write_changes(job, changed)
        self.folder.stage_missing_tables(staged)

        new.summary = summary.counts(catalog, self.listing, files, assignment, outcomes) | {
            "seconds": round(time.time() - self.started, 2),
            "run_id": job.run_id,
            "model_id": new.model and new.model.model_id,
            "fitted": choice.model is None and model is not None,
            **summary.circumstances(choice.settings, job, self.runner.name),
        }
        storage.write(f"{staged}/{summary_file(job.run_id)}", to_json(new.summary), durable=True)
        self.folder.commit(staged, old, new)
        summary.report_rejections(catalog, self.present)
        return new.summary

    def _keep_model(self, model: Model, fitted_on: int | None, manifest: Manifest, staged: str) -> None:
        manifest.model = SavedModel(model.model_id, fitted_on)
        name, storage = model_file(model.model_id), self.folder.storage
        kept = f"{self.folder.path}/{name}"
        if not storage.exists(kept) or storage.read(kept) != model.to_bytes():
            storage.write(f"{staged}/{name}", model.to_bytes(), durable=True)
        if model.model_id not in manifest.models:
            manifest.models.append(model.model_id)


def add_way_of_reading(files: list[InputFile], options: ReadOptions) -> None:
    """Makes it part of each stamp, so that a file is read again when it changes."""
    way = hashlib.sha256(msgspec.json.encode([storyseg.__version__, options])).hexdigest()[:8]
    for file in files:
        file.stamp = file.stamp and f"{file.stamp} {way}"


def _record(settlement: Settlement, outcomes: list[Segmented], model_id: str | None) -> None:
    """Enters what became of each program in its catalog rows. A failed program keeps its last good rows."""
    segmented = {program_id: outcome for outcome in outcomes for program_id in outcome.programs}
    failures = {program_id: reason for outcome in outcomes for program_id, reason in outcome.failures.items()}
    for chosen, _ in settlement.to_segment:
        copies = settlement.programs[chosen.program_id]
        winner = next(copy for copy in copies if copy.spooled == chosen.spooled)
        winner.failure = failures.get(chosen.program_id)
        if outcome := segmented.get(chosen.program_id):
            copies[:] = [copy for copy in copies if not copy.gone]
            for copy in copies:
                copy.part = copy.model_id = None
            winner.part, winner.model_id = outcome.part, model_id
            winner.stories, winner.duration = outcome.programs[chosen.program_id]
        elif winner.part is None:
            winner.model_id = model_id


def _write_changes(job: Job, parts: Iterable[int]) -> None:
    schema = SCHEMAS["changes"]
    path = f"{job.staged}/{table_file('changes', job.run_id)}"
    with job.storage.create(path, durable=True) as stream, pq.ParquetWriter(stream, schema) as writer:
        for part in parts:
            changes = job.load(f"changes/{part}", dict[str, list[str]])
            story_ids = [story_id for story_ids in changes.values() for story_id in story_ids]
            kinds = [change for change, story_ids in changes.items() for _ in story_ids]
            writer.write_table(pa.table([[job.run_id] * len(kinds), story_ids, kinds], schema=schema))
