"""The figures on the first page, which cover the whole folder whatever the selection."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from storyseg.arrays import Floats
from storyseg.report.charts import Scale, bars
from storyseg.report.reading import Part, story_lengths
from storyseg.results import Results

SHOWS_SHOWN, REJECTED_SHOWN, REASONS_SHOWN = 30, 100, 8
LENGTH_BINS = 30


def overview(results: Results, parts: list[Part], programs: pa.Table) -> dict[str, Any]:
    lengths, summary = story_lengths(parts), results.summary()
    shows = sorted(summary.get("shows") or _shows(programs), key=lambda show: (not show["warning"], -show["programs"]))
    return {
        "summary": summary,
        "finished_at": _finished_at(summary),
        "programs": len(programs),
        "hours": (pc.sum(programs["duration_s"]).as_py() or 0) / 3600,
        "lengths": lengths,
        "quartiles": np.percentile(lengths.seconds, (25, 50, 75)).tolist() if len(programs) else None,
        "histogram": _histogram(lengths.seconds) if len(programs) else None,
        "shows": shows[:SHOWS_SHOWN],
        "more_shows": max(0, len(shows) - SHOWS_SHOWN),
        **_rejections(results),
    }


def _finished_at(summary: dict[str, Any]) -> datetime | None:
    """A summary of format 1 has only the time in the run's id."""
    written = summary.get("finished_at") or (summary.get("run_id") or "").partition("-")[2]
    return datetime.fromisoformat(written).astimezone(UTC) if written else None


def _shows(programs: pa.Table) -> Iterator[dict[str, Any]]:
    """What the tables tell, for a summary of format 1, which lists no shows."""
    totals = [([], "count_all"), ("stories", "sum"), ("duration_s", "sum"), ("confidence", "mean")]
    for row in programs.group_by("show", use_threads=False).aggregate(totals).to_pylist():
        hours, stories = row["duration_s_sum"] / 3600, row["stories_sum"]
        yield {"show": row["show"], "programs": row["count_all"], "stories": stories, "hours": hours} | {
            "stories_per_hour": stories / hours if hours else None,
            "confidence": row["confidence_mean"],
            **dict.fromkeys(("filler_share", "fitted", "warning")),
        }


def _rejections(results: Results) -> dict[str, Any]:
    """The latest first. The summary does not count a superseded copy as rejected, and nor does the page."""
    rows = results.dataset("rejected").to_table()
    rows = rows.sort_by([("run_id", "descending"), ("source", "ascending"), ("line", "ascending")])
    superseded = pc.starts_with(pc.field("reason"), "superseded by")
    faults, copies = rows.filter(~superseded), rows.filter(superseded)
    reasons = faults.group_by("reason", use_threads=False).aggregate([([], "count_all")])
    return {
        "rejected": faults[:REJECTED_SHOWN].to_pylist(),
        "rejected_count": len(faults),
        "newly_rejected": len(faults.filter(pc.field("run_id") == (results.manifest.run_id or ""))),
        "reasons": reasons.sort_by([("count_all", "descending")])[:REASONS_SHOWN].to_pylist(),
        "superseded": copies[:REJECTED_SHOWN].to_pylist(),
        "superseded_count": len(copies),
    }


def _histogram(seconds: Floats) -> dict[str, Any]:
    reach = max(30, float(np.percentile(seconds, 98)))
    width = 5 * np.ceil(reach / LENGTH_BINS / 5)
    edges = np.arange(reach // width + 2) * width
    counts, _ = np.histogram(seconds.clip(0, edges[-1]), edges)
    x, y = Scale(0, edges[-1], 56, 505), Scale(0, counts.max() * 1.05, 190, 10)
    return {"x": x, "y": y, "bars": bars(x, y, edges, counts.astype(np.float64))}
