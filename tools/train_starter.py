"""Train the starter weights of `fused` on the train splits in ../shared: python -m tools.train_starter"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.corpora import SPLITS, load  # isort: skip  (first, since it pins numpy to one thread)

import msgspec
import numpy as np

from storyseg.chains.score import BUILT_IN
from storyseg.fitting.background import Background
from storyseg.fitting.model import encode_array
from storyseg.methods.fused import granularity
from storyseg.methods.fused.decoding import Lengths, calibrate, infer_spread
from storyseg.methods.fused.evidence import COLUMNS, WIDTH
from storyseg.methods.fused.learning import MIN_CUE_PROGRAMS, SELF_TRAINING_ROUNDS, Case, make_lesson, teach_cues
from storyseg.methods.fused.network import Example, Network, Schedule, new_network, train
from storyseg.methods.fused.vocabulary import learn_usage
from tools import simulation

SHIPPED = Path(__file__).resolve().parents[1] / "storyseg" / "fusion" / "starter.json"
# For each corpus: its series, and how many archives of how many programs to draw from it.
PLANS = {
    "xwlb": ("xwlb", {1: 120, 4: 12, 20: 5, 200: 3}),
    "xwlb-noisy": ("xwlb", {1: 25, 4: 4, 20: 2, 120: 1}),
    "cankao": ("cankao", {1: 100, 5: 12, 25: 5, 160: 3}),
    "cnn": ("cnn", {1: 16, 4: 5, 11: 3}),
    "bbc": ("bbc", {1: 48, 4: 8, 16: 4, 48: 2}),
}
SERIES_WEIGHTS = {"xwlb": 0.42, "cankao": 0.24, "cnn": 0.17, "bbc": 0.17}
STYLE_WEIGHTS: dict[simulation.Style | None, float] = {
    None: 0.55,
    simulation.long_stories: 0.16,
    simulation.loose_stories: 0.1,
    simulation.runs_of_briefs: 0.1,
    simulation.short_stories: 0.06,
    simulation.excerpts: 0.05,
    simulation.single_stories: 0.1,
}
FORMS = {"sentences": 0.6, "fragments": 0.33, "one line": 0.07}
LENGTH_ERROR = 0.2  # the spread of the logarithm of the story length that the network is told
RIDGE = 0.01
STEPS = 5500


class Archive(NamedTuple):
    series: str
    style: simulation.Style | None
    language: str
    cases: list[Case]


def simulate(part: tuple[float, float] = (0, 1)) -> Iterator[Archive]:
    """Archives drawn from one stretch of each train split."""
    generator = np.random.default_rng(0)
    for corpus, (series, plan) in PLANS.items():
        programs = load(SPLITS[corpus][0])
        programs = programs[round(part[0] * len(programs)) : round(part[1] * len(programs))]
        shows, language = list(map(simulation.take_apart, programs)), programs[0].language
        for style in STYLE_WEIGHTS:
            for size, count in plan.items():
                brief = style in (simulation.excerpts, simulation.single_stories)
                count = count if style is None or (brief and size == 1) else round(count * 0.3)
                for _ in range(count * (3 if style is simulation.single_stories and size == 1 else 1)):
                    first = generator.integers(max(1, len(shows) - size + 1))
                    drawn = shows[first : first + size * (1 if style is None else 2)]
                    drawn = style(drawn, generator)[:size] if style else drawn
                    if not brief and generator.random() < 0.5:
                        spare = [piece for show in shows[first - 3 : first] or shows[-1:] for piece in show]
                        drawn = simulation.add_packaging(drawn, spare, generator)
                    yield Archive(series, style, language, _lessons(drawn, language, generator))


def _lessons(shows: list[simulation.Show], language: str, generator: np.random.Generator) -> list[Case]:
    forms = generator.choice(list(FORMS), len(shows) // 30 + 1, p=list(FORMS.values()))
    documents = [simulation.put_together(show, language, forms[index // 30]) for index, show in enumerate(shows)]
    background, usage = Background(), learn_usage(documents)
    for document in documents:
        background.add(document)
    return [make_lesson(document, usage, BUILT_IN, background) for document in documents]


def _shares(archives: list[Archive], sizes: list[float]) -> list[float]:
    """What one unit of size counts in each archive, so that series and styles get their set weights."""
    totals: Counter[Any] = Counter()
    for archive, size in zip(archives, sizes, strict=True):
        totals[archive[:2]] += size
    return [SERIES_WEIGHTS[archive.series] * STYLE_WEIGHTS[archive.style] / totals[archive[:2]] for archive in archives]


def fit_story_length(archives: list[Archive]) -> np.ndarray:
    """A ridge regression from an archive's profile to the logarithm of its mean story length."""
    archives = [archive for archive in archives if archive.style is not simulation.single_stories]
    sizes = [min(30, len(archive.cases)) for archive in archives]
    weights = np.multiply(_shares(archives, sizes), sizes)
    weights /= weights.sum()
    profiles = np.array([granularity.profile(archive.cases, archive.language) for archive in archives])
    lengths = np.log([granularity.labelled_lengths(archive.cases).mean for archive in archives])
    mean, mean_length = weights @ profiles, weights @ lengths
    centred = profiles - mean
    covariance = centred.T @ (centred * weights[:, None])
    penalty = np.diag(RIDGE * np.diag(covariance) + 1e-9)
    regression = np.linalg.solve(covariance + penalty, centred.T @ (weights * (lengths - mean_length)))
    regression[: len(granularity.LANGUAGES)] += mean_length - mean @ regression
    return regression


def tell_story_lengths(archives: list[Archive], regression: np.ndarray, generator: np.random.Generator) -> None:
    """Small archives get the estimate, so that the network learns how far to trust it. Others get about the truth."""
    for archive in archives:
        inferred = granularity.infer_story_length(archive.cases, archive.language, regression)
        true = granularity.labelled_lengths(archive.cases).mean
        for case in archive.cases:
            estimated = archive.style is simulation.single_stories or generator.random() < 0.7 / len(archive.cases)
            case.set_story_length(inferred if estimated else true * generator.lognormal(0, LENGTH_ERROR))


def with_cues(archive: Archive, network: Network, rounds: int) -> Archive:
    """The archive after learning its cues as `fit` would: from its labels, or in that many rounds without."""
    cases = [replace(case, evidence=case.evidence.copy()) for case in archive.cases]
    taught = [replace(case, targets=None) for case in cases] if rounds else cases
    for _ in range(max(1, rounds)):
        teach_cues(taught, network, labelled_share=float(not rounds))
    return archive._replace(cases=cases)


def train_on(start: Network, archives: list[Archive], steps: int) -> Network:
    shares = _shares(archives, [sum(len(case.evidence) ** 0.7 for case in archive.cases) for archive in archives])
    examples = [
        Example(case.evidence, case.targets, share / len(case.evidence) ** 0.3 * min(256, len(case.evidence)) ** 0.5)
        for archive, share in zip(archives, shares, strict=True)
        for case in archive.cases
    ]
    return train(
        start,
        examples,
        Schedule(
            steps,
            4e-3,
            decay=0.2,
            anchor=0,
            noise=0.25,
            drift=0.15,
            optional=(COLUMNS["grammar"], COLUMNS["shape"]),
        ),
    )


def train_starter(archives: list[Archive]) -> dict[str, Any]:
    """All but the calibration."""
    regression = fit_story_length(archives)
    tell_story_lengths(archives, regression, np.random.default_rng(1))
    large = [archive for archive in archives if len(archive.cases) >= MIN_CUE_PROGRAMS]
    small = [archive for archive in archives if len(archive.cases) < MIN_CUE_PROGRAMS]
    network = train_on(new_network(WIDTH), archives, STEPS // 7)
    network = train_on(network, archives + [with_cues(archive, network, 1) for archive in large], STEPS // 7)
    cued = [with_cues(archive, network, SELF_TRAINING_ROUNDS) for archive in large]
    labelled = [with_cues(archive, network, 0) for archive in large if archive.style is None]
    network = train_on(network, archives + 2 * small + 3 * cued + labelled, STEPS)
    return {"network": network, "story_length": regression}


def fit_calibration(weights: dict[str, Any], archives: list[Archive]) -> np.ndarray:
    """On archives that these weights never saw, each segmented as it would be without labels."""
    network, rows, shares = weights["network"], [], []
    archives = [archive for archive in archives if archive.style is None]
    for archive, share in zip(archives, _shares(archives, [len(archive.cases) for archive in archives]), strict=True):
        mean = granularity.infer_story_length(archive.cases, archive.language, weights["story_length"])
        mean = granularity.refine_story_length(archive.cases, mean, network)
        for case in archive.cases:
            case.set_story_length(mean)
        large = len(archive.cases) >= MIN_CUE_PROGRAMS
        cases = with_cues(archive, network, SELF_TRAINING_ROUNDS).cases if large else archive.cases
        lengths = Lengths(mean, infer_spread([case.candidates(case.chances(network)) for case in cases], mean))
        for case in cases:
            rows.append(case.judge(network, lengths))
            shares.append(np.full(len(rows[-1]), share))
    return calibrate(np.concatenate(rows), np.concatenate(shares), np.zeros(4), 1e-6)


def main() -> None:
    calibration = fit_calibration(train_starter(list(simulate((0, 0.7)))), list(simulate((0.7, 1))))
    weights = train_starter(list(simulate())) | {"calibration": calibration}
    SHIPPED.write_bytes(msgspec.json.encode(weights, enc_hook=encode_array))


if __name__ == "__main__":
    main()
