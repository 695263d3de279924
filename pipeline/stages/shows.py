"""Finding shows: the programs that count are sampled, the known shows extended, and each new program given its own."""

import pickle
from collections import Counter
from collections.abc import Iterator
from functools import partial

import msgspec

from pipeline.folder.catalog import encode
from pipeline.folder.index import KeyRange
from pipeline.folder.state import SHOWS
from pipeline.job import Job, Sent
from pipeline.stages import Outcome, texts
from pipeline.stages.reconcile import Reconciled, decode_verdict
from storyseg.fitting.shows import ProfileSample, Shows


class Grouped(Outcome):
    verdicts: Sent = msgspec.field(default_factory=Sent)
    arrivals: dict[str, int] = {}  # how many programs each show that was sighted gains


def plan(job: Job) -> Iterator[tuple[int, list[str]]]:
    sample, tasks = ProfileSample(), []
    for outcome in job.outcomes("reconcile", Reconciled):
        sample.merge(pickle.loads(job.load(outcome.profiles, bytes)))
        tasks.append((1, outcome.verdicts.names))
    sample.add_styles(partial(texts.spooled_program, job))
    job.save("shows", _known_shows(job).extended(sample))
    return iter(tasks)


def _known_shows(job: Job) -> Shows:
    if job.has("given-shows"):
        return job.load("given-shows", Shows)
    if job.request.forget_shows or not job.state.shows:
        return Shows()
    return msgspec.msgpack.decode(job.storage.read(f"{job.folder}/{SHOWS}"), type=Shows)


def run(job: Job, task: str) -> Grouped:
    shows, arrivals, records = job.shared("shows", Shows), Counter[str](), []
    for record in job.receive(job.load(task, list[str]), KeyRange()):
        verdict = decode_verdict(record.value)
        entry, sighted = verdict.entry, any(copy.spooled for copy in verdict.counted)
        if profile := verdict.profile:
            entry.show = profile.series or shows.show_of(profile)
            # A given model names its own shows, and can use the profile if it is that of the whole program as stored.
            whole = len(verdict.counted) == 1 and profile.program_id == entry.program_id
            verdict.profile = profile if job.request.given and whole and not profile.series else None
        if sighted:
            arrivals[entry.show] += 1
        if entry.rows and (sighted or verdict.leaving):
            arrivals[entry.rows.show] -= 1
        records.append(record._replace(value=encode(verdict)))
    outcome = Grouped(arrivals=dict(arrivals))
    outcome.verdicts.send(job, records)
    return outcome
