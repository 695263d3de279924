"""The figures on the first page, which cover the whole folder whatever the selection."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from storyseg.arrays import Floats
from storyseg.report.charts import Scale, bars
from storyseg.report.reading import story_lengths
from storyseg.results import Results

SERIES_SHOWN, REJECTED_SHOWN, REASONS_SHOWN = 8, 100, 8
LENGTH_BINS = 30


def overview(results: Results, programs: pa.Table) -> dict[str, Any]:
    lengths = story_lengths(results)
    totals = [("program_id", "count"), ("stories", "sum"), ("duration_s", "sum")]
    series = programs.group_by(["series", "language"], use_threads=False).aggregate(totals)
    series = series.sort_by([("program_id_count", "descending"), ("series", "ascending")])
    rejected = results.dataset("rejected").to_table()
    reasons = rejected.group_by("reason", use_threads=False).aggregate([([], "count_all")])
    return {
        "programs": len(programs),
        "hours": (pc.sum(programs["duration_s"]).as_py() or 0) / 3600,
        "lengths": lengths,
        "quartiles": np.percentile(lengths.seconds, (25, 50, 75)).tolist() if len(programs) else None,
        "histogram": _histogram(lengths.seconds) if len(programs) else None,
        "series": series[:SERIES_SHOWN].to_pylist(),
        "more_series": max(0, len(series) - SERIES_SHOWN),
        "rejected_count": len(rejected),
        "rejected": rejected[:REJECTED_SHOWN].to_pylist(),
        "reasons": reasons.sort_by([("count_all", "descending")])[:REASONS_SHOWN].to_pylist(),
    }


def _histogram(seconds: Floats) -> dict[str, Any]:
    reach = max(30, float(np.percentile(seconds, 98)))
    width = 5 * np.ceil(reach / LENGTH_BINS / 5)
    edges = np.arange(reach // width + 2) * width
    counts, _ = np.histogram(seconds.clip(0, edges[-1]), edges)
    x, y = Scale(0, edges[-1], 56, 505), Scale(0, counts.max() * 1.05, 190, 10)
    return {"x": x, "y": y, "bars": bars(x, y, edges, counts.astype(np.float64))}
