"""What a run did, or would do: as counts for the folder, and as lines for the user."""

import platform
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

import storyseg
from pipeline.folder import quality, rejections
from pipeline.folder.quality import Totals
from pipeline.folder.rejections import FAULTS, THIS_RUN, Cause
from pipeline.folder.state import State
from pipeline.inputs import InputFile, merged_options
from pipeline.job import Job, Request
from pipeline.launch import Input
from pipeline.progress import count, say
from pipeline.runners import Runner
from pipeline.stages.assign import Assigned, Decision
from pipeline.stages.updates import Updates
from pipeline.stages.write import Written
from storyseg.output.layout import FORMAT_VERSION, model_file
from storyseg.program import Rejection

SHOWN = 10
_LIBRARIES = ("apache-beam", "jieba", "numba", "numpy", "pyarrow", "scipy")


@dataclass
class Done:
    files_read: int = 0
    segmented: Totals = field(default_factory=Totals)
    segmented_absent: int = 0
    new_speech: dict[str, Totals] = field(default_factory=lambda: defaultdict(Totals))
    changes: Counter[str] = field(default_factory=Counter)
    fitted: list[str] = field(default_factory=list)
    corrected: int = 0
    removed: int = 0
    mended: int = 0
    absent: int = 0

    def add(self, written: Written) -> None:
        self.segmented.add(written.segmented)
        self.segmented_absent += written.absent
        self.changes.update(written.changes)
        self.corrected += written.corrected
        self.removed += written.removed
        for name, totals in written.new_speech.items():
            self.new_speech[name].add(totals)


def counts(done: Done, state: State, input: Input, rejected: pa.Table) -> dict[str, Any]:
    held, own = Totals(), _of_this_input(rejected, input)
    for show in state.shows.values():
        held.add(show.totals)
    sizes = ("programs", "hours", "stories")
    return {
        **{name: done.segmented.figures()[name] for name in sizes},
        "skipped": max(0, held.programs - done.absent - done.segmented.programs + done.segmented_absent),
        "rejected": len(rejections.with_cause(own, *FAULTS)),
        "superseded": len(rejections.with_cause(own, Cause.SUPERSEDED)),
        "absent": done.absent,
        "pruned": done.removed,
        "corrected": done.corrected,
        "mended": done.mended,
        "files": len(input.keys),
        "files_read": done.files_read,
        "passed_over": input.listing.passed_over + len(rejections.with_cause(own, Cause.POORER_FILE)),
        "changes": {change: done.changes[change] for change in ("added", "changed", "removed")},
        "totals": {name: held.figures()[name] for name in sizes},
        "fitted": bool(done.fitted),
        "shows": [
            {"show": name, **show.totals.figures(), "fitted": name in done.fitted}
            | {"new": done.new_speech[name].figures(), "warning": quality.warning(done.new_speech[name], show.totals)}
            for name, show in sorted(state.shows.items(), key=lambda item: (-item[1].totals.programs, item[0]))
            if show.totals.programs
        ],
    }


def faults(rejected: pa.Table, input: Input) -> pa.Table:
    """Those of this input, the newest first."""
    return rejections.with_cause(_of_this_input(rejected, input), *FAULTS).sort_by([("run_id", "descending")])


def _of_this_input(rejected: pa.Table, input: Input) -> pa.Table:
    return rejected.filter(
        pc.or_(pc.is_in(rejected["file"], pa.array(input.keys)), pc.equal(rejected["owner"], THIS_RUN))
    )


def circumstances(request: Request, state: State, runner: Runner) -> dict[str, Any]:
    """Beam's options are left out: they may hold keys."""
    versions = {"storyseg": storyseg.__version__, "python": platform.python_version()}
    return {
        "format_version": FORMAT_VERSION,
        "versions": versions | {name: version(name) for name in _LIBRARIES},
        "settings": msgspec.to_builtins(request.settings) | {"user_dictionary": len(request.settings.user_dictionary)},
        "reading": msgspec.to_builtins(merged_options(state.reading, request.reading, labels=False)),
        "runner": runner.name,
        "workers": runner.workers,
    }


def describe(summary: dict[str, Any], folder: str) -> str:
    lines = [
        f"{count(summary['programs'], 'program')}, {summary['hours']:,.1f} hours, "
        f"{count(summary['stories'], 'story', 'stories')}; {summary['skipped']:,} skipped as unchanged, "
        f"{summary['rejected']:,} rejected; {summary['seconds']:.1f} seconds"
    ]
    for key, noun, plural, fate in (
        ("superseded", "copy", "copies", "superseded by a later one with the same id"),
        ("passed_over", "file", None, "passed over: audio, backups, a recording's other formats and the like"),
        ("absent", "program", None, "kept though not in this input (--prune removes them)"),
        ("pruned", "program", None, "pruned"),
        ("mended", "damaged file", None, "mended"),
        (
            "corrected",
            "program",
            None,
            "cut as corrected; the show learns from that at its next fit, or now with --refit",
        ),
    ):
        if summary[key]:
            lines.append(f"{count(summary[key], noun, plural)} {fate}")
    active = [show for show in summary["shows"] if show["new"]["programs"] or show["fitted"]]
    lines += [_describe_show(show) for show in active[:SHOWN]] + [f"and {len(active) - SHOWN:,} more shows"] * (
        len(active) > SHOWN
    )
    if summary["fitted"]:
        lines.append(f"the new model is {folder}/{model_file(summary['model_id'])}")
    totals = summary["totals"]
    held = f"{count(totals['stories'], 'story', 'stories')} of {count(totals['programs'], 'program')}"
    return "\n".join([*lines, f"{folder} holds {held} in {count(len(summary['shows']), 'show')}"])


def _describe_show(show: dict[str, Any]) -> str:
    figures = show["new"] if show["new"]["programs"] else show
    name = "".join(character for character in show["show"] if character.isprintable())
    line = (
        f"show {name}: {count(figures['programs'], 'program')}, {figures['stories_per_hour'] or 0:.0f} stories an hour"
    )
    confidence = "" if figures["confidence"] is None else f", confidence {figures['confidence']:.2f}"
    return f"{line}{confidence}, {figures['filler_share']:.0%} filler"


def warn_of_quality(summary: dict[str, Any]) -> None:
    for show in summary["shows"]:
        if show["warning"]:
            say(f"warning: in the show {show['show']}, {show['warning']}")


def describe_plan(job: Job | None, input: Input, state: State) -> str:
    lines, files = [], job.load("files", list[InputFile]) if job else []
    assigned = list(job.outcomes("assign", Assigned)) if job else []
    new, again, removed = (sum(getattr(each, name) for each in assigned) for name in ("new", "again", "removed"))
    decision = job.load("decision", Decision) if job else Decision()
    if model_id := (job and job.request.given) or (state.manifest.model and state.manifest.model.model_id):
        lines.append(f"using model {model_id}")
    lines += [f"fitting the show {name}: {why}" for name, why in list(decision.fits.items())[:SHOWN]]
    lines.append(
        f"reading {len(files):,} of {count(len(input.keys), 'file')}, passing over {input.listing.passed_over:,}"
    )
    lines += [f"  {file.source!r}" for file in files[:SHOWN]] + ["  ..."] * (len(files) > SHOWN)
    lines.append(f"segmenting {count(new + again, 'program')}: {new:,} new, {again:,} again")
    lines.append(f"skipping {count(state.programs - again - removed, 'unchanged program')}")
    lines.append(f"removing {count(removed, 'program')}")
    if job:
        outcomes = (*job.outcomes("read", Updates), *assigned)
        unusable = sum(reason.cause in FAULTS for outcome in outcomes for reason in outcome.reasons)
        lines.append(f"rejecting {count(unusable, 'line or file', 'lines or files')} among those read")
        lines += [f"mending {count(len(job.request.damaged), 'damaged part')}"] * bool(job.request.damaged)
        lines += [f"holding back: {job.request.prune_refused} without --allow-loss"] * bool(job.request.prune_refused)
        if decision.recuts:
            lost = sum(each.changes.get("removed", 0) for each in job.outcomes("write", Written))
            stories = sum(show.totals.stories for show in state.shows.values())
            lines.append(f"losing {count(lost, 'story id')} of {stories:,}")
    return "\n  ".join(["Dry run: nothing is written. A real run would be:", *lines])


def show_rejections(found: list[Rejection]) -> None:
    for rejection in found[:SHOWN]:
        say(f"rejected {rejection}")
    if len(found) > SHOWN:
        say(f"... and {len(found) - SHOWN:,} more")
