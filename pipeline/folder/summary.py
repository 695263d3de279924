"""What a run did, or would do: as counts for the folder, and as lines for the user."""

import platform
from collections import Counter
from importlib.metadata import version
from typing import Any

import msgspec
import pyarrow.compute as pc

import storyseg
from pipeline.folder.catalog import Catalog, among
from pipeline.folder.saved_model import Choice
from pipeline.inputs import InputFile, Listing
from pipeline.job import Job
from pipeline.progress import count, say
from pipeline.stages.assign import Assignment
from pipeline.stages.segment import Segmented
from storyseg.program import Rejection
from storyseg.results import FORMAT_VERSION, model_file
from storyseg.settings import Settings

_LIBRARIES = ("apache-beam", "jieba", "numba", "numpy", "pyarrow", "rjieba", "scipy")
_SHOWN = 10


def counts(
    catalog: Catalog, listing: Listing, read: list[InputFile], assignment: Assignment, outcomes: list[Segmented]
) -> dict[str, Any]:
    present = {file.source for file in listing.files}
    segmented = [sizes for outcome in outcomes for sizes in outcome.programs.values()]
    published = catalog.copies.filter(pc.is_valid(catalog.copies["part"]))
    current = pc.sum(pc.and_not(among(published["source"], present), published["gone"])).as_py() or 0
    changes = sum((Counter(outcome.changes) for outcome in outcomes), Counter[str]())
    return {
        "programs": len(segmented),
        "hours": round(sum(duration for _, duration in segmented) / 3600, 3),
        "stories": sum(stories for stories, _ in segmented),
        "skipped": current - len(segmented),
        "rejected": sum(rejection.source in present for rejection in catalog.rejections()),
        "superseded": sum(rejection.source in present for rejection in catalog.superseded()),
        "absent": len(published) - current,
        "pruned": len(assignment.settlement.to_remove),
        "files": len(present),
        "files_read": len(read),
        "passed_over": listing.passed_over,
        "changes": {change: changes[change] for change in ("added", "changed", "removed")},
        "totals": {
            "programs": len(published),
            "hours": round((pc.sum(published["duration"]).as_py() or 0) / 3600, 3),
            "stories": pc.sum(published["stories"]).as_py() or 0,
        },
    }


def circumstances(settings: Settings, job: Job, runner: str) -> dict[str, Any]:
    """Beam's options are left out: they may hold keys."""
    versions = {"storyseg": storyseg.__version__, "python": platform.python_version()}
    return {
        "format_version": FORMAT_VERSION,
        "versions": versions | {name: version(name) for name in _LIBRARIES},
        "settings": msgspec.to_builtins(settings) | {"user_dictionary": len(settings.user_dictionary)},
        "reading": msgspec.to_builtins(job.read_options),
        "runner": runner,
        "workers": job.workers,
    }


def describe(summary: dict[str, Any], folder: str) -> str:
    lines = [
        f"{count(summary['programs'], 'program')}, {summary['hours']:,.1f} hours, "
        f"{count(summary['stories'], 'story', 'stories')}; {summary['skipped']:,} skipped as unchanged, "
        f"{summary['rejected']:,} rejected; {summary['seconds']:.1f} seconds"
    ]
    for key, noun, plural, fate in (
        ("superseded", "copy", "copies", "superseded by a later one with the same id"),
        ("passed_over", "file", None, "passed over as audio, pictures or the like"),
        ("absent", "program", None, "kept though not in this input (--prune removes them)"),
        ("pruned", "program", None, "pruned"),
    ):
        if summary[key]:
            lines.append(f"{count(summary[key], noun, plural)} {fate}")
    if summary["fitted"]:
        lines.append(f"the new model is {folder}/{model_file(summary['model_id'])}")
    totals = summary["totals"]
    held = f"{count(totals['stories'], 'story', 'stories')} of {count(totals['programs'], 'program')}"
    return "\n".join([*lines, f"{folder} holds {held}"])


def describe_plan(choice: Choice, listing: Listing, read: list[InputFile], assignment: Assignment, faults: int) -> str:
    settlement = assignment.settlement
    replaced = sum(part is not None for _, part in settlement.to_segment)
    shown = [f"    {file.source!r}" for file in read[:_SHOWN]] + ["    ..."] * (len(read) > _SHOWN)
    return "\n".join(
        [
            "Dry run: nothing is written. A real run would be:",
            f"  using model {choice.model.model_id}" if choice.model else f"  {choice.why}",
            f"  reading {len(read):,} of {count(len(listing.files), 'file')}, passing over {listing.passed_over:,}",
            *shown,
            f"  segmenting {count(len(settlement.to_segment), 'program')}: "
            f"{len(settlement.to_segment) - replaced:,} new, {replaced:,} again",
            f"  skipping {count(assignment.input_programs - len(settlement.to_segment), 'unchanged program')}",
            f"  removing {count(len(settlement.to_remove), 'program')}",
            f"  rejecting {count(faults, 'unreadable line or file', 'unreadable lines or files')} among those read",
        ]
    )


def report_rejections(catalog: Catalog, present: list[str]) -> None:
    sources = set(present)
    show_rejections([rejection for rejection in catalog.rejections() if rejection.source in sources])


def show_rejections(rejections: list[Rejection]) -> None:
    for rejection in rejections[:_SHOWN]:
        say(f"rejected {rejection}")
    if len(rejections) > _SHOWN:
        say(f"... and {len(rejections) - _SHOWN:,} more")
