"""The model's page: the first paper's Figure 1 and Table 1, link F1, and the cue phrases."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from storyseg.arrays import running_total
from storyseg.chains.distributions import density
from storyseg.chains.endpoints import BIN_EDGES, DISTANCES, SIDES
from storyseg.chains.score import ChainFit, compare_distributions
from storyseg.fitting.model import Model
from storyseg.report.charts import Scale, bars, line

BARS, CURVE_POINTS, FITS_SHOWN = 40, 120, 8
SHARE_SHOWN = 0.92  # of the endpoints; the tail would squeeze the part in which the fits differ


def model_page(model: Model | None, programs: pa.Table) -> dict[str, Any]:
    """The fits of the shows that have the most of these programs."""
    if model is None:
        return {"model": None, "groups": [], "more_shows": 0}
    sizes = Counter(programs["show"].to_pylist())
    shows: dict[str, list[str]] = {}  # by fit
    for show in sorted(model.fits, key=lambda show: (-sizes[show], -model.fits[show].programs)):
        shows.setdefault(model.fits[show].fit_id, []).append(show)
    groups = [group for names in list(shows.values())[:FITS_SHOWN] for group in _groups(model, names)]
    return {"model": model, "groups": groups, "more_shows": sum(map(len, list(shows.values())[FITS_SHOWN:]))}


def _groups(model: Model, shows: list[str]) -> Iterator[dict[str, Any]]:
    fit = model.fit_for(shows[0])
    counted = fit if fit.programs else model  # format 1 counted programs only for the whole model
    for code, language in fit.languages.items():
        for length, parameters in language.groups.items() if language.programs else ():
            chains, charts = parameters.get("chains", {}), None
            if fits := compare_distributions(chains):
                chains = chains | {"fits": fits}
                charts = {"links": _links(chains)} | {side: _endpoints(chains, side) for side in SIDES}
            about = {"shows": shows, "language": code, "length": length, "fit": counted}
            yield about | {"parameters": parameters, "chains": chains, "charts": charts}


def _endpoints(chains: ChainFit, side: str) -> dict[str, Any]:
    """The stored bins are logarithmic; these are even, as in the paper."""
    below = running_total(chains["histograms"][side])
    shares = below / below[-1]
    edges = np.linspace(0, BIN_EDGES[np.searchsorted(shares, SHARE_SHOWN)], BARS + 1)
    heights = np.diff(np.interp(edges, BIN_EDGES, shares)) / edges[1]
    x, y = Scale(0, edges[-1], 50, 350), Scale(0, heights.max() * 1.25, 190, 10)
    seconds = np.linspace(0, 1, CURVE_POINTS + 1)[1:] ** 2 * edges[-1]
    curves = {}
    for name, fit in chains["fits"].items():
        values = density(name, fit[side].parameters, seconds)
        inside = values <= y.high
        curves[name] = line(x(seconds[inside]), y(values[inside]))
    return {"x": x, "y": y, "bars": bars(x, y, edges, heights), "curves": curves, "count": int(below[-1])}


def _links(chains: ChainFit) -> dict[str, Any]:
    x, y = Scale(DISTANCES[0], DISTANCES[-1], 50, 350, logarithmic=True), Scale(0, 1, 190, 10)
    return {"x": x, "y": y, "curve": line(x(DISTANCES), y(chains["link_f1"])), "best": max(chains["link_f1"])}
