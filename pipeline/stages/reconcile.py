"""Reconciling: each task joins the sightings in its range of keys to the catalog, and decides which copies count."""

import functools
import itertools
import os
import pickle
from collections.abc import Iterator
from typing import TYPE_CHECKING

import msgspec

from pipeline.folder.catalog import Copy, Entry, encode, entry_of
from pipeline.folder.index import KeyRange, Record, key_of, key_ranges, latest, records_of
from pipeline.job import Job, Sent, unique_name
from pipeline.stages import Outcome, texts
from pipeline.stages.read import Read, Sighting
from storyseg.copies import place, precedence, same_sequence, with_other_pieces
from storyseg.errors import UnusableInputError
from storyseg.fitting.shows import Profile, ProfileSample
from storyseg.program import Rejection
from storyseg.storage import is_url

if TYPE_CHECKING:
    from storyseg.readers.labels import Labels

# The share of a transcript that may go without --allow-loss: of any new text, and of one that just breaks off.
MOST_LOST, MOST_CUT_OFF = 0.5, 0.1
_decode_sighting = msgspec.msgpack.Decoder(Sighting).decode


class Verdict(msgspec.Struct, array_like=True, gc=False):
    entry: Entry
    counted: list[Copy]  # what its rows should be made from; their text can be had
    leaving: bool = False
    relabelled: bool = False
    profile: Profile | None = None  # where it is to be given its show


decode_verdict = msgspec.msgpack.Decoder(Verdict).decode


class Reconciled(Outcome):
    profiles: str  # the file of a sample of the verdicts' profiles
    verdicts: Sent = msgspec.field(default_factory=Sent)
    resighted: int = 0  # programs with rows that were read again
    leaving: int = 0
    superseded: int = 0
    wanted: list[str] = []  # unchanged files that hold a copy which now counts
    dropped: list[
        tuple[int, int]
    ] = []  # the key of a file, and of a program that the catalog no longer looks for there
    labels_used: list[str] = []
    label_faults: list[Rejection] = []


def plan(job: Job) -> Iterator[tuple[int, KeyRange]]:
    job.save("sightings", sightings := Sent.of(outcome.sightings for outcome in job.outcomes("read", Read)))
    return ((1, keys) for keys in key_ranges(sightings.count + job.request.scan * job.index("programs").size))


def run(job: Job, task: str) -> Reconciled:
    keys, request = job.load(task, KeyRange), job.request
    received = sorted(job.receive(job.shared("sightings", Sent).names, keys), key=lambda record: record.key)
    sighted = {key: [record.value for record in run] for key, run in itertools.groupby(received, lambda each: each.key)}
    if request.scan:
        known = {record.key: record for record in records_of(latest(job.index("programs").history(keys)))}
    else:
        known = job.index("programs").get(sighted)

    outcome, sample, verdicts = Reconciled(profiles=unique_name("profiles")), ProfileSample(), []
    for key in known.keys() | sighted.keys():
        sightings = list(map(_decode_sighting, sighted.get(key, ())))
        program_id = next((each.program_id for each in sightings if each.copy), None)
        if key in known or program_id is not None:
            verdict = _reconcile(
                job, entry_of(known[key]) if key in known else Entry(program_id or ""), sightings, outcome
            )
            if profile := _profile_to_place(job, verdict, sightings):
                verdict.profile = profile
                sample.add(profile, next(copy for copy in verdict.counted if copy.spooled))
            verdicts.append(verdict)
    if request.labels:
        _apply_labels(job, verdicts, outcome)

    def news(verdict: Verdict) -> bool:
        key, entry = verdict.entry.key, verdict.entry
        return key in sighted or verdict != Verdict(entry, entry.published) or encode(entry) != known[key].value

    outcome.verdicts.send(job, [Record(each.entry.key, 0, encode(each)) for each in verdicts if news(each)])
    job.save(outcome.profiles, pickle.dumps(sample))
    return outcome


def _reconcile(job: Job, entry: Entry, sightings: list[Sighting], outcome: Reconciled) -> Verdict:
    before, fresh = entry.copies, [each.copy for each in sightings if each.copy]
    reread = {each.source for each in sightings}
    kept = []
    for copy in (copy for copy in before if copy.source not in reread):
        if job.is_present(copy.source) or not (job.request.prune or _is_replaced(copy, fresh)):
            kept.append(copy)
        else:
            outcome.dropped.append((key_of(copy.source), entry.key))
    entry.copies = kept + fresh
    outcome.resighted += bool(fresh and entry.rows)
    here = [copy for copy in entry.copies if job.is_present(copy.source)]

    winner = _winner(job, entry, here, before)
    if winner is None:
        entry.failure = (
            entry.failure if entry.failure and any(each.source == entry.failure.source for each in kept) else None
        )
        leaving = bool(job.request.prune and entry.rows)
        outcome.leaving += leaving
        return Verdict(entry, entry.published, leaving)
    if not texts.is_kept(job, entry, winner):
        if entry.failure is None or entry.failure.source != winner.source:
            outcome.wanted.append(winner.source)
        return Verdict(entry, entry.published)

    counted = [winner]
    if winner.piece:
        pieces = (
            each for each in entry.copies if each.piece and not entry.is_older(each) and texts.is_kept(job, entry, each)
        )
        counted = with_other_pieces(winner, pieces, lambda copy: texts.load(job, entry, [copy]))
    outcome.superseded += len({copy.digest for copy in here} - {copy.digest for copy in counted}) * (
        not winner.fingerprint
    )
    loss = None if job.request.allow_loss else _loss(job, entry, counted)
    entry.failure = Rejection(winner.source, winner.line, entry.program_id, loss) if loss else None
    entry.held_back = loss is not None
    return Verdict(entry, entry.published if loss else counted)


def _is_replaced(absent: Copy, fresh: list[Copy]) -> bool:
    """Whether a copy outside the input is only the old place of one that has moved."""
    if any(copy.speaks_as(absent) and copy.richness >= absent.richness for copy in fresh):
        return True
    return bool(fresh) and not absent.piece and not is_url(absent.source) and not os.path.lexists(absent.source)


def _winner(job: Job, entry: Entry, here: list[Copy], before: list[Copy]) -> Copy | None:
    """The copy in the input that counts. One that was superseded returns only with --prune, or in the winner's file."""
    if len(here) == 1 and entry.rows is None:
        return here[0]
    last = entry.published[-1] if entry.published else None

    def is_new(copy: Copy) -> bool:
        return not any(each.source == copy.source and each.speaks_as(copy) for each in before)

    eligible = [
        copy for copy in here if not entry.is_older(copy) or (last and copy.source == last.source and is_new(copy))
    ]
    if not eligible:
        return max(here, key=lambda copy: precedence(copy, copy.richness)) if job.request.prune and here else None

    def rank(copy: Copy) -> tuple:
        # Between files of one recording, the order of their paths says nothing of time, but an edit does.
        edited = bool(copy.fingerprint and last and is_new(copy) and not copy.speaks_as(last))
        published = bool(copy.fingerprint and last and copy.source == last.source)
        return copy.richness, edited, published, place(copy.source, copy.line)

    winner = max(eligible, key=rank)
    if last and not job.request.prune and not job.is_present(last.source):
        richer = last.richness > winner.richness and any(copy.source == last.source for copy in entry.copies)
        later = (
            not last.fingerprint
            and same_sequence(last.source, winner.source)
            and place(last.source) > place(winner.source)
        )
        if richer or (later and not winner.speaks_as(last) and not (winner.piece and last.piece)):
            return None
    return winner


def _loss(job: Job, entry: Entry, counted: list[Copy]) -> str | None:
    """Why the new text looks like a half-written file, if it does."""
    was, now = (sum(copy.characters for copy in copies) for copies in (entry.published, counted))
    if now >= (1 - MOST_CUT_OFF) * was:
        return None
    if now >= (1 - MOST_LOST) * was:
        if not all(texts.is_kept(job, entry, copy) for copy in entry.published):
            return None
        old, new = (
            ["".join(each.text.split()) for each in texts.load(job, entry, copies).utterances]
            for copies in (entry.published, counted)
        )
        if not "".join(old).startswith("".join(new[:-1])):
            return None
    return (
        f"the transcript has shrunk from {was:,} to {now:,} characters, as if it were half written: "
        "its earlier stories are kept (--allow-loss accepts it)"
    )


def _profile_to_place(job: Job, verdict: Verdict, sightings: list[Sighting]) -> Profile | None:
    """A program stays in its show, so that what other programs do cannot move it."""
    read = [copy for copy in verdict.counted if copy.spooled]
    published = verdict.entry.published
    if not read or (published and not job.request.regroup and read[0].series == published[-1].series):
        return None
    return next(each.profile for each in sightings if each.copy is read[0])


def _apply_labels(job: Job, verdicts: list[Verdict], outcome: Reconciled) -> None:
    labels = _labels(job)
    for verdict in sorted(verdicts, key=lambda each: each.entry.rows.part if each.entry.rows else 0):
        entry, counted = verdict.entry, verdict.counted
        if not counted or not (name := labels.name_for(entry.program_id, counted[-1].source)):
            continue
        outcome.labels_used.append(name)
        # Labels that were applied before are not laid over a transcript that has changed since.
        if labels.digest(name) == entry.labels or not all(texts.is_kept(job, entry, copy) for copy in counted):
            continue
        try:
            entry.correction = (
                None if labels.withdraws(name) else labels.correction(name, texts.load(job, entry, counted))
            )
        except UnusableInputError as error:
            reason = f"the labels do not fit: {error}"
            outcome.label_faults.append(Rejection(counted[-1].source, counted[-1].line, entry.program_id, reason))
        else:
            entry.labels, verdict.relabelled = labels.digest(name), True


@functools.lru_cache(maxsize=1)
def _labels(job: Job) -> Labels:
    return pickle.loads(job.load("labels", bytes))
