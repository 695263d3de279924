"""Assigning: deciding which shows are fitted, and what each program needs. The orders are sorted by part.

A part is one file in each table of programs. A program stays in its part for good, so that replacing one file
swaps its old rows for its new ones, and new programs cost no rewriting of old ones.
"""

import copy
import itertools
from collections import Counter
from collections.abc import Iterator

import msgspec

from pipeline.folder.catalog import Copy, Entry, encode, entry_of
from pipeline.folder.index import KeyRange, Record, key_of, key_ranges, latest, records_of
from pipeline.folder.state import TRANSCRIPTS, Show
from pipeline.job import PROGRAM_WEIGHT, SMALLEST_TASK, Job, Request, Sent, divide
from pipeline.stages import texts
from pipeline.stages.reconcile import Reconciled, Verdict, decode_verdict
from pipeline.stages.shows import Grouped
from pipeline.stages.updates import Updates
from storyseg.fitting.shows import STRAYS, Profile

MATURE = 1000  # a show that was fitted on this many programs is fitted again only on request
FEW_TO_PRUNE = 5
_NEW = 1 << 60  # orders for new programs are keyed by this and their spool's number, and the others by their part
_FULL_ENOUGH = 4 * SMALLEST_TASK  # a last part below this takes in more, so that quiet nights add no files


class Decision(msgspec.Struct):
    shows: dict[str, Show] = {}
    fits: dict[str, str] = {}  # why each of these shows is fitted
    verdicts: Sent = msgspec.field(default_factory=Sent)
    recuts: bool = False  # some published programs get another model
    scan: bool = False  # programs that were not read tonight may need work too
    instead: Request | None = None  # what was read calls for another run than the one that was asked for


class Order(msgspec.Struct, array_like=True, gc=False):
    entry: Entry
    copies: list[Copy]
    cut: bool = False
    new_speech: bool = False
    redescribed: bool = False  # its file, or what it says of itself, has changed
    store: bool = False  # its text, and the columns that describe it
    learn: bool = False  # for its show's fit
    remove: bool = False
    as_before: bool = False  # cut with the model of its lost rows
    profile: Profile | None = None


class Assigned(Updates):
    orders: Sent = msgspec.field(default_factory=Sent)
    weights: dict[int, int] = {}  # of the orders of each key
    new: int = 0
    again: int = 0
    removed: int = 0


class Part(msgspec.Struct):
    number: int
    spools: KeyRange | None = None  # whose new programs it takes
    weight: int = 0
    added: int = 0  # the weight of those


def plan(job: Job) -> Iterator[tuple[int, KeyRange]]:
    job.save("decision", decision := _decide(job))
    records = decision.verdicts.count + decision.scan * job.index("programs").size
    return ((1, keys) for keys in key_ranges(0 if decision.instead else records))


def _decide(job: Job) -> Decision:
    request, state = job.request, job.state
    decision = Decision(copy.deepcopy(state.shows))
    arrivals, resighted, leaving, wanted = Counter[str](), 0, 0, set(request.reread)
    for outcome in job.outcomes("reconcile", Reconciled):
        resighted, leaving = resighted + outcome.resighted, leaving + outcome.leaving
        wanted.update(outcome.wanted)
    for grouped in job.outcomes("shows", Grouped):
        arrivals.update(grouped.arrivals)
        decision.verdicts = Sent.of([decision.verdicts, grouped.verdicts])

    adopting = request.given is not None and request.regroup
    if leaving > max(FEW_TO_PRUNE, state.programs / 2) and not request.allow_loss:
        refusal = f"--prune would remove {leaving:,} of {state.programs:,} programs, so it removed none"
        decision.instead = msgspec.structs.replace(request, prune=False, prune_refused=refusal)
    elif adopting and state.manifest.model and 2 * resighted < state.programs - leaving:
        decision.instead = msgspec.structs.replace(request, trial=True, regroup=False)
    elif len(wanted) > len(request.reread):
        decision.instead = msgspec.structs.replace(request, reread=sorted(wanted))

    for name in (*arrivals, *(job.load("given-fits", list[str]) if adopting else ())):
        decision.shows.setdefault(name, Show())
    for name, show in decision.shows.items():
        if request.given and not request.trial:
            show.given, show.fit_id, show.fitted_on = request.given, None, None
        elif request.forget_fits:
            show.given = show.fit_id = show.fitted_on = None
        programs = show.totals.programs + arrivals[name]
        if not request.given and name in arrivals and programs > 0 and (why := _why_fit(name, show, programs, request)):
            decision.fits[name] = why
    refitted = any(decision.shows[name].totals.programs for name in decision.fits)
    decision.recuts = bool(state.programs) and (refitted or request.regroup or request.forget_fits or request.trial)
    decision.scan = decision.recuts or bool(request.damaged)
    return decision


def _why_fit(name: str, show: Show, programs: int, request: Request) -> str | None:
    if request.refit and name not in request.taught:
        return "as asked"
    if not show.basis:
        return "it is new"
    # Strays are each cut as their own archive, so more of them teach nothing.
    if name != STRAYS and show.fitted_on is not None and show.fitted_on < MATURE and programs >= 2 * show.fitted_on:
        return f"it has at least doubled since it was fitted, from {show.fitted_on:,} to {programs:,} programs"
    return None


def run(job: Job, task: str) -> Assigned:
    keys, decision = job.load(task, KeyRange), job.shared("decision", Decision)
    received = {record.key: record.value for record in job.receive(decision.verdicts.names, keys)}
    outcome, orders, weights = Assigned(), [], Counter[int]()
    others = records_of(latest(job.index("programs").history(keys))) if decision.scan else ()
    entries = (entry_of(record) for record in others if record.key not in received)
    unsighted = ((Verdict(entry, entry.published), False) for entry in entries)
    with outcome.collecting(job) as update:
        for verdict, changed in itertools.chain(
            ((decode_verdict(each), True) for each in received.values()), unsighted
        ):
            entry, order = verdict.entry, _order(job, verdict, decision, outcome)
            if order.cut or order.store or order.learn or order.remove:
                spooled = order.copies[-1].spooled
                key = entry.rows.part if entry.rows else _NEW + (spooled[1] if spooled else 0)
                orders.append(Record(key, 0, encode(order)))
                weights[key] += PROGRAM_WEIGHT + sum(copy.size for copy in order.copies)
                outcome.new += order.cut and entry.rows is None
                outcome.again += order.cut and entry.rows is not None
                outcome.removed += order.remove
            if changed and not (order.cut or order.store or order.remove):
                update(entry, verdict.counted)
    outcome.orders.send(job, orders)
    outcome.weights = dict(weights)
    return outcome


def _order(job: Job, verdict: Verdict, decision: Decision, outcome: Assigned) -> Order:
    entry, counted, rows = verdict.entry, verdict.counted, verdict.entry.rows
    if not counted:
        return Order(entry, counted)
    if verdict.leaving or not all(texts.is_kept(job, entry, copy) for copy in counted):
        outcome.reopened += [key_of(copy.source) for copy in entry.copies]
        return Order(entry, counted, remove=True)
    order = Order(entry, counted, learn=entry.show in decision.fits, profile=verdict.profile)
    if rows is None:
        order.cut = order.new_speech = order.store = True
        return order

    order.new_speech = len(counted) != len(rows.copies) or not all(
        map(Copy.speaks_as, counted, rows.copies, strict=True)
    )
    damaged = job.request.damaged.get(rows.part, [])
    order.redescribed = _described(counted) != _described(rows.copies)
    order.store = order.redescribed or TRANSCRIPTS in damaged
    basis = job.request.given if job.request.trial else decision.shows[entry.show].basis
    outdated = order.learn or rows.basis != basis or rows.show != entry.show
    present = any(job.is_present(each.source) and not entry.is_older(each) for each in entry.copies)
    if outdated and not present:  # it keeps its rows until it returns, and its file is then read whatever its stamp
        outcome.reopened += [key_of(each.source) for each in entry.copies]
    order.cut = order.new_speech or verdict.relabelled or (outdated and present and bool(basis or order.learn))
    order.as_before = (not order.cut and bool(set(damaged) - {TRANSCRIPTS})) or (
        order.cut and not (basis or order.learn)
    )
    order.cut |= order.as_before
    return order


def _described(copies: list[Copy]) -> list[tuple[str, bytes, bytes]]:
    return [(each.source, each.digest, each.speech) for each in copies]


def parts(job: Job) -> list[Part]:
    """The parts that have orders. New programs fill the last part, and then new ones."""
    if job.has("parts"):
        return job.load("parts", list[Part])
    weights, orders = Counter[int](), Sent()
    for outcome in job.outcomes("assign", Assigned):
        weights.update(outcome.weights)
        orders = Sent.of([orders, outcome.orders])
    decision = job.load("decision", Decision)
    if decision.instead or (job.request.plan_only and not decision.recuts):
        return []
    found = {
        number: Part(number, weight=weights[number]) for number in (*weights, *job.request.damaged) if number < _NEW
    }
    first = job.state.last_part + (job.state.last_part_weight >= _FULL_ENOUGH)
    spools = sorted(key for key in weights if key >= _NEW)
    for number, group in enumerate(divide(spools, weights.__getitem__, job.workers), first):
        part = found.setdefault(number, Part(number))
        part.spools, part.added = KeyRange(group[0], group[-1] + 1), sum(weights[key] for key in group)
        part.weight += part.added
    job.save("orders", orders)
    job.save("parts", listed := sorted(found.values(), key=lambda part: part.number))
    return listed


def orders_of(job: Job, part: Part) -> list[Order]:
    """Show by show, so that one fit at a time is in use, and then in the order of the input."""
    names, decode = job.shared("orders", Sent).names, msgspec.msgpack.Decoder(Order).decode
    ranges = [KeyRange(part.number, part.number + 1)] * (part.weight > part.added) + [part.spools] * bool(part.spools)
    orders = [decode(record.value) for keys in ranges if keys for record in job.receive(names, keys)]
    return sorted(
        orders, key=lambda order: (order.entry.show, (order.copies[-1].spooled or ("",))[1:], order.entry.program_id)
    )
