"""How long an archive's stories are, inferred from how high and how even its cohesion is."""

from collections.abc import Sequence

import numpy as np

from storyseg.arrays import Floats
from storyseg.methods.fused.cohesion import LINK_SECONDS, WINDOWS
from storyseg.methods.fused.decoding import Lengths, spread_of
from storyseg.methods.fused.evidence import COLUMNS
from storyseg.methods.fused.learning import Case
from storyseg.methods.fused.network import Network
from storyseg.settings import LANGUAGES

MAX_CASES = 300
EDGE_SECONDS = 20  # windows are cut short this near to a program's ends
TYPICAL_SECONDS = 90.0
HALF_TRUST_SECONDS = 400  # with this much speech, the estimate is halfway from the typical length
_WIDE_WINDOWS = np.flatnonzero((WINDOWS[:, 0] == WINDOWS[:, 1]) & (WINDOWS[:, 0] >= 20))


def profile(cases: Sequence[Case], language: str) -> Floats:
    """Cohesion stays high within long stories. Among short ones it is low, and often drops to nothing."""
    cases = cases[:MAX_CASES]
    evidence = np.concatenate([case.evidence[:, : COLUMNS["word links"].stop] for case in cases], dtype=np.float32)
    inside = [np.minimum(case.times, case.times[-1] - case.times)[:-1] > EDGE_SECONDS for case in cases]
    weights = np.concatenate([np.minimum(30, np.diff(case.times)) for case in cases]) * np.concatenate(inside) + 1e-6
    weights /= weights.sum()
    columns: list[Floats] = [
        np.array([float((language in ("zh", "yue", "ja")) == (code == "zh")) for code in LANGUAGES])
    ]
    columns.append(cases[0].evidence[0, COLUMNS["shape"]][-2:].astype(np.float64))  # the archive's size sways cosines
    for view in ("noun", "word"):
        cosines = evidence[:, COLUMNS[f"{view} cosines"]][:, _WIDE_WINDOWS]
        means = weights @ cosines
        spreads = np.sqrt(weights @ (cosines - means) ** 2) / (means + 0.01)
        links = weights @ evidence[:, COLUMNS[f"{view} links"]][:, : len(LINK_SECONDS)] ** 2 + 1e-3
        columns += [
            means,
            spreads,
            weights @ (cosines < means / 2),
            np.log([links[2] / links[:2].sum(), links[3] / links[2]]),
        ]
    return np.concatenate(columns)


def infer_story_length(cases: Sequence[Case], language: str, regression: Floats) -> float:
    """The mean in nominal seconds. `regression` maps a profile to its logarithm."""
    if not cases:
        return TYPICAL_SECONDS
    speech = sum(float(case.times[-1]) for case in cases)
    trust = speech / (speech + HALF_TRUST_SECONDS)
    return float(np.exp(trust * (profile(cases, language) @ regression) + (1 - trust) * np.log(TYPICAL_SECONDS)))


def refine_story_length(cases: Sequence[Case], seconds: float, network: Network) -> float:
    """Halfway from an estimate to the length of the stories that the network finds when it is told that estimate."""
    spoken = stories = 0.0
    for case in cases[:MAX_CASES]:
        case.set_story_length(seconds)
        spoken, stories = spoken + case.times[-1] / case.pace, stories + 1 + float(case.chances(network).sum())
    return float(np.sqrt(seconds * max(1, spoken / stories))) if cases else seconds


def labelled_lengths(cases: Sequence[Case]) -> Lengths:
    labelled = (case for case in cases if case.targets is not None)
    seconds = np.concatenate([np.diff(case.true_edges()) for case in labelled])
    return Lengths(max(1.0, float(seconds.mean())), spread_of(seconds))


def length_curve(cases: Sequence[Case]) -> Floats:
    """Programs' nominal durations, and the mean story length at each: many shows run longer by longer stories."""
    edges = [case.true_edges() for case in cases]
    durations, stories = np.log([[max(1, each[-1]), len(each) - 1] for each in edges]).T
    offsets = durations - durations.mean()
    slope = np.clip(offsets @ (durations - stories) / (offsets @ offsets + 0.5), 0, 1)
    knots = np.linspace(np.quantile(offsets, 0.02), np.quantile(offsets, 0.98), 8)
    return np.array([np.exp(durations.mean() + knots), labelled_lengths(cases).mean * np.exp(slope * knots)]).round(1)
