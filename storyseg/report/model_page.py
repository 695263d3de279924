"""The model's page: the first paper's Figure 1 and Table 1, link F1, and the cue phrases."""

from collections.abc import Collection
from typing import Any

import numpy as np

from storyseg.arrays import running_total
from storyseg.chains.distributions import density
from storyseg.chains.endpoints import BIN_EDGES, DISTANCES, SIDES
from storyseg.chains.score import ChainFit
from storyseg.fitting.model import Model
from storyseg.report.charts import Scale, bars, line

BARS, CURVE_POINTS = 40, 120
SHARE_SHOWN = 0.92  # of the endpoints; the tail would squeeze the part in which the fits differ


def model_groups(model: Model, languages_used: Collection[str]) -> list[dict[str, Any]]:
    groups = []
    for code, language in model.languages.items():
        for group, parameters in language.groups.items() if language.programs or code in languages_used else ():
            chains = parameters.get("chains", {})
            view = {"language": code, "name": str(group), "parameters": parameters, "chains": chains, "charts": None}
            if chains.get("fits"):
                view["charts"] = {"links": _links(chains)} | {side: _endpoints(chains, side) for side in SIDES}
            groups.append(view)
    return groups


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
        values = density(name, fit[side]["parameters"], seconds)
        inside = values <= y.high
        curves[name] = line(x(seconds[inside]), y(values[inside]))
    return {"x": x, "y": y, "bars": bars(x, y, edges, heights), "curves": curves, "count": int(below[-1])}


def _links(chains: ChainFit) -> dict[str, Any]:
    x, y = Scale(DISTANCES[0], DISTANCES[-1], 50, 350, logarithmic=True), Scale(0, 1, 190, 10)
    return {"x": x, "y": y, "curve": line(x(DISTANCES), y(chains["link_f1"])), "best": max(chains["link_f1"])}
