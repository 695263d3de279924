"""One run of `segment` over an output folder: see what is new, run the job, and publish what it did."""

import hashlib
import itertools
import tempfile
import time
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

import storyseg
from pipeline.folder import damage, migration, rejections, saved_model, summary
from pipeline.folder.catalog import READ_AGAIN, file_tag, stamp_bits
from pipeline.folder.commit import Commit
from pipeline.folder.index import Index, key_of
from pipeline.folder.publishing import OutputFolder
from pipeline.folder.rejections import Cause
from pipeline.folder.state import CATALOG, TRANSCRIPTS, State
from pipeline.inputs import InputFile, Listing
from pipeline.job import Job, Request
from pipeline.launch import Input, Launcher, interrupted_input
from pipeline.progress import count, say
from pipeline.runners import Runner
from storyseg.fitting.model import Model

if TYPE_CHECKING:
    from storyseg.readers.labels import Labels


@dataclass(kw_only=True)
class Update:
    """What the command line asks for."""

    runner: Runner
    listing: Listing
    settings: dict[str, Any]  # those that it names
    reading: dict[str, Any]
    model: Model | None
    labels: Labels | None
    refit: bool
    prune: bool
    allow_loss: bool
    started: float = field(default_factory=time.time)

    def run(self, folder: OutputFolder) -> dict[str, Any]:
        """Returns the summary. The caller holds the folder."""
        state = folder.state() or migration.migrate(folder) or folder.create()
        plan = _Plan(self, folder, state)
        if earlier := plan.interrupted():
            say(summary.describe(earlier.carry_out(), folder.path).partition("\n")[0])
            plan = _Plan(replace(self, refit=False), folder, folder.state() or state)
        return plan.carry_out()

    def rehearse(self, folder: OutputFolder) -> str:
        """What `run` would do. It works in a temporary folder, and leaves the output folder as it is."""
        folder.manifest()  # refuses a folder of a newer release
        with tempfile.TemporaryDirectory(prefix="storyseg-") as temporary:
            if (state := folder.state()) is None and migration.is_needed(folder):
                folder = migration.migrated_copy(folder, temporary)
                state = folder.state()
            plan = _Plan(self, folder, state or State())
            plan.request.plan_only = True
            return summary.describe_plan(plan.launch(f"{temporary}/work"), plan.input, plan.state)


class _Plan:
    """The request, and the files to read for it."""

    def __init__(self, update: Update, folder: OutputFolder, state: State) -> None:
        self.update, self.folder, self.state = update, folder, state
        files = Index(folder.storage, f"{folder.path}/{CATALOG}", state.indexes.get("files", []))
        self._keys, self._tags = (
            np.concatenate(each) for each in zip((np.empty(0, np.int64),) * 2, *files.tags(), strict=True)
        )
        self.input = Input.of(update.listing, self._keys)
        self.rejections = rejections.load(folder.storage, folder.path)
        self.damaged = damage.damaged_files(folder, state)
        self.request = self._request()

    def carry_out(self) -> dict[str, Any]:
        update, job = self.update, self.launch(self.folder.work)
        commit = Commit(self.folder, self.state, self.input, self.rejections, self.damaged, job, update.started)
        return commit.publish(self.request if job is None else job.request, update.labels, update.runner)

    def interrupted(self) -> _Plan | None:
        """The plan of a killed run that had the same request and only some of these files, which is finished first."""
        keys = interrupted_input(self.folder.storage, self.folder.work)
        if keys is None or self.update.prune or len(keys) >= len(self.input.keys):
            return None
        files = list(itertools.compress(self.update.listing.files, np.isin(self.input.keys, keys)))
        earlier = _Plan(replace(self.update, listing=Listing(files, 0)), self.folder, self.state)
        begun = earlier._launcher(self.folder.work).has_begun(earlier.request, earlier._files_for(earlier.request))
        return earlier if begun else None

    def launch(self, work: str) -> Job | None:
        """None where there is nothing to do."""
        request = self.request
        if not (files := self._files_for(request)) and not request.scan:
            return None
        if not request.plan_only:
            for name in self.damaged:
                say(f"mending {self.folder.path}/{name}, which is damaged or lost")
            say(f"reading {len(files):,} of {count(len(self.input.keys), 'file')}")
        return self._launcher(work).run(request, lambda asked: files if asked is request else self._files_for(asked))

    def _launcher(self, work: str) -> Launcher:
        update, folder = self.update, self.folder
        return Launcher(
            folder.storage, update.runner, work, folder.path, self.state, self.input, update.model, update.labels
        )

    def _request(self) -> Request:
        update, state, folder = self.update, self.state, self.folder
        if update.model is not None:
            request = saved_model.with_given_model(state, update.model)
        else:
            request = saved_model.with_saved_model(folder.storage, folder.path, state, update.settings, update.refit)
        if request.refit and not request.taught and (update.prune or not len(self.input.absent)):
            request.regroup = request.forget_shows = request.forget_fits = True  # all is here, as in a first run
        request.reading, request.prune, request.allow_loss = update.reading, update.prune, update.allow_loss
        request.damaged = damage.by_part(self.damaged)
        if labels := update.labels:
            request.labels = hashlib.sha256(
                msgspec.msgpack.encode([[name, labels.digest(name)] for name in sorted(labels.by_name)])
            ).hexdigest()
        prunable = update.prune and (len(self.input.absent) > 0 or state.any_gone)
        request.scan = prunable or bool(request.damaged) or request.labels not in ("", state.labels)
        return request

    def _files_for(self, request: Request) -> list[InputFile]:
        files, keys = self.update.listing.files, self.input.keys
        lost_text = any(TRANSCRIPTS in tables for tables in request.damaged.values())
        if request.refit or request.regroup or request.trial or lost_text or not len(self._keys):
            return files
        rows = np.minimum(self._keys.searchsorted(keys), len(self._keys) - 1)
        known = np.where(self._keys[rows] == keys, self._tags[rows], READ_AGAIN)
        reading_key = request.reading_key
        tags = np.fromiter((file_tag(file.stamp, reading_key) for file in files), np.int64, len(files))
        # A run that names no reading option leaves each file with those that it was read with.
        same = (known == tags if request.reading else stamp_bits(known) == stamp_bits(tags)) & (known != READ_AGAIN)
        causes = [Cause.HELD_BACK] * request.allow_loss
        if self.state.manifest.summary.get("versions", {}).get("storyseg") != storyseg.__version__:
            causes.append(Cause.UNUSABLE)  # this release may be able to read it
        again = [*map(key_of, request.reread), *rejections.with_cause(self.rejections, *causes)["file"].to_pylist()]
        return [files[row] for row in np.flatnonzero(~same | np.isin(keys, again))]
