"""Starting the job for a request, or taking it up where a killed run left it."""

import errno
import hashlib
import pickle
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import msgspec
import numpy as np

import storyseg
from pipeline.folder.index import REMOVED, Record, key_of
from pipeline.folder.saved_model import store_model
from pipeline.folder.state import State
from pipeline.inputs import InputFile, Listing
from pipeline.job import Job, Request, Sent
from pipeline.progress import say
from pipeline.runners import Runner
from pipeline.stages import read
from pipeline.stages.assign import Decision
from storyseg.fitting.model import Model
from storyseg.output.layout import table_file
from storyseg.storage import Storage

if TYPE_CHECKING:
    from storyseg.readers.labels import Labels


class Input(msgspec.Struct):
    """A run's input, set against what the folder remembers."""

    listing: Listing
    keys: np.ndarray  # of the listing's files
    absent: np.ndarray  # the keys of remembered files that are not among them

    @classmethod
    def of(cls, listing: Listing, remembered: np.ndarray | None = None) -> Input:
        keys = np.fromiter((key_of(file.source) for file in listing.files), np.int64, len(listing.files))
        return cls(listing, keys, keys[:0] if remembered is None else np.setdiff1d(remembered, keys))

    @property
    def sorted_keys(self) -> bytes:
        return np.sort(self.keys).tobytes()


@dataclass
class Launcher:
    storage: Storage
    runner: Runner
    work: str  # a folder that every worker can reach
    folder: str | None  # None for `fit`
    state: State
    input: Input
    model: Model | None = None
    labels: Labels | None = None

    def run(self, request: Request, files_for: Callable[[Request], list[InputFile]]) -> Job:
        """Runs the job, and again with another request if what it read calls for that. Gives the one that counts."""
        kept: list[str] = []
        while True:
            job = self._prepare(request, files_for(request), kept)
            kept.append(job.scratch)
            resumed = bool(self.storage.names(f"{job.scratch}/plans"))
            if resumed:
                say("resuming an interrupted run")
            try:
                self.runner.run(job, job.load("weight", int))
            except Exception as error:
                # Work that fails twice may be damaged, and on a full disk it is in the way.
                if resumed or (isinstance(error, OSError) and error.errno == errno.ENOSPC):
                    self.storage.remove_folder(self.work)
                raise
            if (instead := job.load("decision", Decision).instead) is None:
                return job
            request = instead

    def has_begun(self, request: Request, files: list[InputFile]) -> bool:
        return self.storage.exists(f"{self.work}/{self._digest(request, files)}/request")

    def _digest(self, request: Request, files: list[InputFile]) -> str:
        """Of all that a job's work depends on. It names the job's folder, so the same command finds that again."""
        depends_on = [self.state.manifest.run_id, storyseg.__version__, request, files, self.input.sorted_keys]
        return hashlib.sha256(msgspec.msgpack.encode(depends_on)).hexdigest()[:16]

    def _prepare(self, request: Request, files: list[InputFile], kept: list[str]) -> Job:
        scratch = f"{kept[0] if kept else self.work}/{self._digest(request, files)}"
        job = job_of(self.storage, self.runner, scratch, self.folder, fits=request.given is None)
        if job.has("request"):
            return job
        self.storage.remove_folder(scratch if kept else self.work)
        weight = sum(map(read.weigh, files)) + sum(
            self.state.checksums[table_file("stories", part)].size for part in request.damaged
        )
        for name, value in {
            "state": self.state,
            "files": files,
            "first": files[:1],
            "files-read": len(files),
            "present": self.input.sorted_keys,
            "weight": weight,
        }.items():
            job.save(name, value)
        job.save("labels", pickle.dumps(self.labels))
        pruned = Sent()
        pruned.send(job, [Record(key, REMOVED, b"") for key in self.input.absent.tolist() if request.prune])
        job.save("pruned-files", pruned)
        if self.model is not None:
            store_model(self.storage, self.model, job.staged, str(self.folder))
            if request.regroup:
                job.save("given-shows", self.model.shows)
                job.save("given-fits", list(self.model.fits))
        job.save("request", request)
        return job


def job_of(storage: Storage, runner: Runner, scratch: str, folder: str | None, fits: bool) -> Job:
    return Job(storage=storage, scratch=scratch, workers=runner.workers, folder=folder, fits=fits)


def interrupted_input(storage: Storage, work: str) -> np.ndarray | None:
    """The keys of the files that a killed run was given."""
    names = [name for name in storage.names(work) if name.partition("/")[2] == "present"]
    return np.frombuffer(msgspec.msgpack.decode(storage.read(f"{work}/{names[0]}")), np.int64) if names else None
