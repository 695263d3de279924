"""How long an archive's stories are, inferred from how high and how even its cohesion is."""

from collections.abc import Sequence

import numpy as np

from storyseg.arrays import Floats
from storyseg.languages import get_language
from storyseg.methods.fused.cohesion import LINK_SECONDS, WINDOWS
from storyseg.methods.fused.decoding import Lengths, spread_of
from storyseg.methods.fused.evidence import COLUMNS
from storyseg.methods.fused.features import Features
from storyseg.methods.fused.network import Network

MAX_PROGRAMS = 100
EDGE_SECONDS = 20  # windows are cut short this near to a program's ends
TYPICAL_SECONDS = 90.0
HALF_TRUST_SECONDS = 400  # with this much speech, the estimate is halfway from the typical length
_WIDE_WINDOWS = np.flatnonzero((WINDOWS[:, 0] == WINDOWS[:, 1]) & (WINDOWS[:, 0] >= 20))


def profile(programs: Sequence[Features], language: str) -> Floats:
    """Cohesion stays high within long stories. Among short ones it is low, and often drops to nothing."""
    programs = programs[:MAX_PROGRAMS]
    evidence = np.concatenate(
        [program.evidence[:, : COLUMNS["word links"].stop] for program in programs], dtype=np.float32
    )
    inside = [np.minimum(program.times, program.times[-1] - program.times)[:-1] > EDGE_SECONDS for program in programs]
    weights = (
        np.concatenate([np.minimum(30, np.diff(program.times)) for program in programs]) * np.concatenate(inside) + 1e-6
    )
    weights /= weights.sum()
    characters = get_language(language).units_per_word > 1
    columns: list[Floats] = [np.array([characters, not characters], float)]
    columns.append(
        programs[0].evidence[0, COLUMNS["shape"]][-2:].astype(np.float64)
    )  # the archive's size sways cosines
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


def infer_story_length(programs: Sequence[Features], language: str, regression: Floats) -> float:
    """The mean in nominal seconds. `regression` maps a profile to its logarithm."""
    if not programs:
        return TYPICAL_SECONDS
    speech = sum(float(program.times[-1]) for program in programs)
    trust = speech / (speech + HALF_TRUST_SECONDS)
    return float(np.exp(trust * (profile(programs, language) @ regression) + (1 - trust) * np.log(TYPICAL_SECONDS)))


def refine_story_length(programs: Sequence[Features], seconds: float, network: Network) -> float:
    """Halfway from an estimate to the length of the stories that the network finds when it is told that estimate."""
    spoken = stories = 0.0
    for program in programs[:MAX_PROGRAMS]:
        program.set_story_length(seconds)
        spoken, stories = spoken + program.times[-1] / program.pace, stories + 1 + float(program.chances(network).sum())
    return float(np.sqrt(seconds * max(1, spoken / stories))) if programs else seconds


def labelled_lengths(programs: Sequence[Features]) -> Lengths:
    labelled = (program for program in programs if program.targets is not None)
    seconds = np.concatenate([np.diff(program.true_edges()) for program in labelled])
    return Lengths(max(1.0, float(seconds.mean())), spread_of(seconds))


def length_curve(programs: Sequence[Features]) -> Floats:
    """Programs' nominal durations, and the mean story length at each: many shows run longer by longer stories."""
    edges = [program.true_edges() for program in programs]
    durations, stories = np.log([[max(1, each[-1]), len(each) - 1] for each in edges]).T
    offsets = durations - durations.mean()
    slope = np.clip(offsets @ (durations - stories) / (offsets @ offsets + 0.5), 0, 1)
    knots = np.linspace(np.quantile(offsets, 0.02), np.quantile(offsets, 0.98), 8)
    return np.array([np.exp(durations.mean() + knots), labelled_lengths(programs).mean * np.exp(slope * knots)]).round(
        1
    )
