"""Gathering what a job's tasks did into the folder's next state, its `changes`, its `rejected` and its summary."""

import copy
import itertools
import time
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from pipeline.folder import rejections, summary
from pipeline.folder.catalog import GONE, UNPUBLISHED
from pipeline.folder.index import Index
from pipeline.folder.publishing import OutputFolder
from pipeline.folder.rejections import THIS_RUN, Cause, Reason
from pipeline.folder.state import CATALOG, SHOWS, Checksum, State, spare_copy
from pipeline.inputs import overlay
from pipeline.job import Job, Request
from pipeline.launch import Input
from pipeline.progress import say
from pipeline.runners import Runner
from pipeline.stages import assign, record
from pipeline.stages.fit import Models
from pipeline.stages.reconcile import Reconciled
from pipeline.stages.updates import Updates
from pipeline.stages.write import Written
from storyseg.output.layout import SavedModel, run_id, summary_file, table_file, to_json
from storyseg.output.tables import SCHEMAS, parquet_options, to_parquet
from storyseg.program import Rejection

if TYPE_CHECKING:
    from storyseg.readers.labels import Labels


class Commit:
    def __init__(
        self,
        folder: OutputFolder,
        state: State,
        input: Input,
        rejected: pa.Table,
        damaged: list[str],
        job: Job | None,
        started: float,
    ) -> None:
        self.folder, self.old, self.input, self.rejected, self.damaged, self.job = (
            folder,
            state,
            input,
            rejected,
            damaged,
            job,
        )
        self.started, self.state, self.done = started, copy.deepcopy(state), summary.Done()
        self.staged = job.staged if job else f"{folder.work}/idle/staged"
        self.run_id = run_id(state.manifest.runs + 1, started)
        self._reasons: list[Reason] = []
        self._cleared = [THIS_RUN]

    def publish(self, request: Request, labels: Labels | None, runner: Runner) -> dict[str, Any]:
        """Returns the summary."""
        storage, manifest = self.folder.storage, self.state.manifest
        if self.job is None:
            storage.remove_folder(self.folder.work)
        else:
            self._drop_earlier_attempt()
            self._take_models(self.job)
            self._take_catalog(self.job)
            self._take_rows(self.job)
            self._take_labels(self.job, labels)
        self._mend_changes()
        self._stage_rejections(request)
        manifest.runs, manifest.run_id = manifest.runs + 1, self.run_id
        self.done.absent = self._count_absent(request)
        manifest.summary = summary.counts(self.done, self.state, self.input, self.rejected) | {
            "seconds": round(time.time() - self.started, 2),
            "finished_at": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
            "run_id": self.run_id,
            "model_id": request.given or (manifest.model and manifest.model.model_id),
            **summary.circumstances(request, self.state, runner),
        }
        storage.write(f"{self.staged}/{summary_file(self.run_id)}", to_json(manifest.summary), durable=True)
        self.folder.commit(self.staged, set(self.old.checksums), self.state)
        summary.show_rejections(
            [
                Rejection(*map(row.get, Rejection.__struct_fields__))
                for row in summary.faults(self.rejected, self.input).to_pylist()
            ]
        )
        return manifest.summary

    def _drop_earlier_attempt(self) -> None:
        """A run that was killed while it committed has staged files under its own run id."""
        for name in self.folder.storage.names(self.staged):
            if name.startswith(("changes/", spare_copy("changes/"), "runs/")):
                self.folder.storage.remove(f"{self.staged}/{name}")

    def _take_models(self, job: Job) -> None:
        models, request, manifest = job.load("models", Models), job.request, self.state.manifest
        self.state.shows, self.done.fitted = models.shows, models.fitted
        for name in models.fitted[: summary.SHOWN]:
            say(f"fitted the show {name}: {job.shared('decision', assign.Decision).fits[name]}")
        if models.model_id is not None and models.model_id not in manifest.models:
            manifest.models.append(models.model_id)
        if request.trial:
            say("the given model cut only this input, under half of the folder, and does not become the folder's")
        elif models.model_id is not None and (request.given or models.fitted):
            own = sum(show.fitted_on or 0 for show in models.shows.values())
            manifest.model = SavedModel(models.model_id, None if request.given else own)
        if not self.old.manifest.runs or request.refit:
            self.state.reading = overlay(self.old.reading, request.reading)
        self.folder.storage.write(f"{self.staged}/{SHOWS}", job.storage.read(f"{job.scratch}/shows"), durable=True)

    def _take_catalog(self, job: Job) -> None:
        self.state.indexes = record.indexes(job)
        for outcome in itertools.chain(job.outcomes("read", Updates), job.outcomes("assign", Updates)):
            self._take_reasons(outcome)
        if job.request.prune:
            self._cleared += map(rejections.file_owner, self.input.absent.tolist())
        self.done.files_read = job.load("files-read", int)
        for part in assign.parts(job):
            if part.number > self.state.last_part:
                self.state.last_part, self.state.last_part_weight = part.number, 0
            if part.number == self.state.last_part:
                self.state.last_part_weight += part.added

    def _take_reasons(self, outcome: Updates) -> None:
        self._reasons += outcome.reasons
        self._cleared += outcome.cleared
        self.state.any_gone |= outcome.any_gone

    def _take_rows(self, job: Job) -> None:
        staged, files = job.storage.listing(self.staged), list[str]()
        for outcome in job.outcomes("write", Written):
            if missing := outcome.checksums.keys() - staged.keys():
                job.storage.remove_folder(self.folder.work)
                raise OSError(f"{self.staged}/{min(missing)} has vanished")
            self._take_reasons(outcome)
            self.state.checksums |= outcome.checksums
            self.done.add(outcome)
            for name, difference in outcome.difference.items():
                self.state.shows[name].totals.add(difference)
            files += filter(None, [outcome.changes_file])
        self.state.shows = {name: show for name, show in self.state.shows.items() if show.basis or show.totals.programs}
        self.done.mended = len(self.damaged)
        if files:
            self._stage_changes(job, files)

    def _stage_changes(self, job: Job, files: list[str]) -> None:
        """A spare copy is kept, since nothing else could make them again."""
        schema, name = SCHEMAS["changes"], table_file("changes", self.run_id)
        path, options = f"{self.staged}/{name}", parquet_options("changes")
        with job.storage.create(path, durable=True) as stream, pq.ParquetWriter(stream, schema, **options) as writer:
            for file in files:
                rows = pa.ipc.open_stream(job.storage.read(f"{job.scratch}/{file}")).read_all()
                writer.write_table(rows.add_column(0, "run_id", pa.repeat(self.run_id, len(rows))))
        checksum = self.state.checksums[name] = Checksum(0, 0)
        with job.storage.open(path) as source, job.storage.create(f"{self.staged}/{spare_copy(name)}", True) as spare:
            while block := source.read(1 << 20):
                spare.write(block)
                checksum.extend(block)

    def _mend_changes(self) -> None:
        """A file of changes that was deleted stays so: that is how the log is trimmed."""
        storage, path = self.folder.storage, self.folder.path
        for name in self.damaged:
            if name.startswith("changes/"):
                spare = f"{path}/{spare_copy(name)}"
                del self.state.checksums[name]
                if storage.exists(spare) and storage.exists(f"{path}/{name}"):
                    self.folder.stage(self.staged, name, storage.read(spare), self.state)
                elif storage.exists(spare):
                    storage.remove(spare)

    def _take_labels(self, job: Job, labels: Labels | None) -> None:
        if labels is None:
            return
        used, faults = set[str](), []
        for outcome in job.outcomes("reconcile", Reconciled):
            used.update(outcome.labels_used)
            faults += outcome.label_faults
        if job.request.scan:
            source = min(labels.sources)
            faults += [
                Rejection(source, None, name, f"the labels name {name!r}, which is no program of this folder")
                for name in labels.unmatched(used)
            ]
        self._reasons += [Reason(THIS_RUN, Cause.UNPLACED, fault) for fault in faults]
        self.state.labels = "" if faults else job.request.labels

    def _stage_rejections(self, request: Request) -> None:
        if request.prune_refused:
            reason = f"{request.prune_refused}: check that the archive is mounted (--allow-loss accepts the loss)"
            self._reasons.append(Reason(THIS_RUN, Cause.HELD_BACK, Rejection(self.folder.path, None, None, reason)))
        name, old = table_file("rejected", 0), self.rejected
        self.rejected = rejections.updated(old, self._cleared, self._reasons, self.run_id)
        if not self.rejected.equals(old) or name in self.damaged:
            rejections.save(self.folder.storage, self.staged, self.rejected)
            self.folder.stage(self.staged, name, to_parquet("rejected", rejections.public(self.rejected)), self.state)

    def _count_absent(self, request: Request) -> int:
        """The programs that have rows, but no place in this input."""
        if request.prune and request.scan:
            self.state.any_gone = False
        if not self.state.any_gone and (request.prune or not len(self.input.absent)):
            return 0
        levels = self.state.indexes.get("programs", [])
        index = Index(self.folder.storage, f"{self.folder.path}/{CATALOG}", levels, f"{self.staged}/{CATALOG}")
        present, absent, gone = np.sort(self.input.keys), 0, 0
        for _, tags in index.tags():
            absent += int(np.count_nonzero((tags != UNPUBLISHED) & ~np.isin(tags, present)))
            gone += int(np.count_nonzero(tags == GONE))
        self.state.any_gone = gone > 0
        return absent
