"""Train the starter weights of `fused` on the corpora in ../shared: python -m tools.train_starter

They are trained once on every show, and once without each fold of broadcasters. The latter calibrate the confidence
on shows that they never saw, and are kept for the benchmarks.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmarks import corpora  # isort: skip  (first, since it pins numpy to one thread)

import msgspec
import numpy as np

from storyseg.arrays import Floats, Ints
from storyseg.fitting.encoding import encode_array
from storyseg.methods.fused import granularity, markers
from storyseg.methods.fused.decoding import PREDICTORS, Lengths, calibrate, infer_spread
from storyseg.methods.fused.evidence import COLUMNS, WIDTH
from storyseg.methods.fused.features import MIN_CUE_PROGRAMS, Features, teach_cues
from storyseg.methods.fused.network import BOUNDARY, NON_STORY, Network, new_network
from storyseg.methods.fused.starter import script_of
from storyseg.methods.fused.training import Example, Schedule, train
from tools.archives import Archive, simulate
from tools.priors import count_words, priors_of

SHIPPED = Path(__file__).resolve().parents[1] / "storyseg" / "methods" / "fused" / "starter.json"
STYLE_WEIGHTS = {
    "whole": 0.3,
    "real": 0.17,
    "packaged": 0.4,
    "cipher": 0.08,
    "long": 0.22,
    "loose": 0.11,
    "briefs": 0.11,
    "short": 0.07,
    "formulaic": 0.03,
    "excerpts": 0.03,
    "single": 0.06,
}
LENGTH_ERROR = 0.2  # the spread of the logarithm of the story length that the network is told
RIDGE = 0.01
MIN_BROADCASTERS, MIN_USES = 3, 8  # of a marker
KIND_QUANTILES = (0.55, 0.8)  # of the captions' segments, by how like filler they read: news below, filler above
# How often a crop lacks each kind of evidence, so that the network leans on none.
OPTIONAL = {"grammar": 0.22, "shape": 0.2, "markers": 0.15}
STEPS = 16_000
SEED = 2  # the best of five on the dev splits
SCHEDULE = Schedule(STEPS, 4.5e-3, 0.3, 0, 0.25, 0.15, tuple((COLUMNS[name], OPTIONAL[name]) for name in OPTIONAL))
MAX_CALIBRATION_PROGRAMS = 40  # of an archive

type Weighted = list[tuple[Archive, float]]
type Weights = dict[str, Any]


def shares(weighted: Weighted, sizes: Sequence[float]) -> list[float]:
    """What one unit of size counts in each archive, so that shows and styles get their set weights."""
    totals: dict[Any, float] = defaultdict(float)
    for (archive, weight), size in zip(weighted, sizes, strict=True):
        totals[archive[:2]] += weight * size
    return [
        weight * corpora.SHOWS[archive.show].weight * STYLE_WEIGHTS[archive.style] / totals[archive[:2]]
        for archive, weight in weighted
    ]


def _whole(archives: list[Archive]) -> Iterator[tuple[str, str, Features, markers.Markers]]:
    for archive in archives:
        for each in zip(*archive[3:], strict=True) if archive.style == "whole" else ():
            yield archive.show, *each


def shared_phrases(archives: list[Archive]) -> Ints:
    """For each slot, the key of the commonest phrase there that several broadcasters use."""
    used = defaultdict(list)
    for _, broadcaster, _, phrases in _whole(archives):
        used[broadcaster].append(phrases.keys)
    counted = [np.unique(np.concatenate(keys), return_counts=True) for keys in used.values()]
    keys, index = np.unique(np.concatenate([keys for keys, _ in counted]), return_inverse=True)
    uses = np.bincount(index, np.concatenate([np.minimum(counts, 50) for _, counts in counted]))
    common = uses >= MIN_USES * np.where(keys & 3 == markers.ANYWHERE, 4, 1)
    kept = np.flatnonzero((np.bincount(index) >= MIN_BROADCASTERS) & common)
    keys = keys[kept[np.argsort(-uses[kept], kind="stable")]]
    slots, commonest = np.unique(markers.slots_of(keys), return_index=True)
    known = np.full(markers.SLOTS, -1, np.int32)
    known[slots] = keys[commonest]
    return known


def fit_markers(archives: list[Archive], copies: list[Archive]) -> dict[str, Ints]:
    """A table for each script, since in one their phrases would crowd each other out."""
    return {
        script: _fit_table(
            *([each for each in group if script_of(each.language) == script] for group in (archives, copies))
        )
        for script in sorted({script_of(archive.language) for archive in archives})
    }


def _fit_table(archives: list[Archive], copies: list[Archive]) -> Ints:
    """Also gives each program the scores of a table that never saw its broadcaster, as a user's show will have."""
    known, rows, boundaries = shared_phrases(archives), list(_whole(archives)), Counter[str]()
    for show, _, program, _ in rows:
        boundaries[show] += len(program.true_edges())
    importance = {show: min(1.5, 150 * corpora.SHOWS[show].weight / boundaries[show]) ** 0.5 for show in boundaries}
    examples = [(name, (own.only(known), each.targets, importance[show])) for show, name, each, own in rows]

    def table_without(broadcaster: str | None) -> Ints:
        return markers.learn_markers([example for name, example in examples if name != broadcaster], known)

    captions = [archive for archive in archives if archive.show.startswith("captions") and archive.style != "cipher"]
    for program in (program for archive in captions for program in archive.programs):
        program.targets[:, NON_STORY] = np.nan
    infer_kinds(captions, table_without(None))
    tables = {name: table_without(name) for name in sorted({name for name, _ in examples})}
    for archive in archives + copies:
        for name, program, phrases in zip(*archive[3:], strict=True):
            program.add_markers(phrases, tables[name])
    return table_without(None)


def infer_kinds(captions: list[Archive], table: Ints) -> None:
    """Captions hold adverts that their labels do not name. A whole segment is easy to tell by its phrases."""
    found = []
    for archive in captions:
        for program, phrases in zip(archive.programs, archive.markers, strict=True):
            starts = np.array([0, *np.flatnonzero(program.targets[:, BOUNDARY])])
            sizes = np.diff(starts, append=len(program.targets))
            scores = markers.marker_scores(phrases, table)[:, markers.FILLER]
            found.append((archive.style, program, np.add.reduceat(scores, starts) / (sizes + 1), sizes))
    if found:
        low, high = np.quantile(np.concatenate([row[2] for row in found if row[0] == "whole"]), KIND_QUANTILES)
        for _, program, means, sizes in found:
            program.targets[:, NON_STORY] = np.select([means < low, means > high], [0, 1], np.nan).repeat(sizes)


def fit_story_length(archives: list[Archive]) -> Floats:
    """A ridge regression from an archive's profile to the logarithm of its mean story length."""
    archives = [archive for archive in archives if archive.style != "single"]
    sizes = [len(archive.programs) for archive in archives]
    weights = np.multiply(shares([(archive, 1) for archive in archives], sizes), sizes)
    weights /= weights.sum()
    profiles = np.array([granularity.profile(archive.programs, archive.language) for archive in archives])
    lengths = np.log([granularity.labelled_lengths(archive.programs).mean for archive in archives])
    mean, mean_length = weights @ profiles, weights @ lengths
    centred = profiles - mean
    covariance = centred.T @ (centred * weights[:, None])
    penalty = np.diag(RIDGE * np.diag(covariance) + 1e-9)
    regression = np.linalg.solve(covariance + penalty, centred.T @ (weights * (lengths - mean_length)))
    regression[:2] += mean_length - mean @ regression  # a profile opens with one flag for each kind of script
    return regression


def tell_story_lengths(archives: list[Archive], regression: Floats) -> None:
    """Small archives get the estimate, so that the network learns how far to trust it. Others get about the truth."""
    generator = np.random.default_rng(1)
    for archive in archives:
        inferred = granularity.infer_story_length(archive.programs, archive.language, regression)
        true = granularity.labelled_lengths(archive.programs).mean
        for program in archive.programs:
            estimated = archive.style == "single" or generator.random() < 0.7 / len(archive.programs)
            program.set_story_length(inferred if estimated else true * generator.lognormal(0, LENGTH_ERROR))


def _copied(archive: Archive) -> Archive:
    return archive._replace(programs=[replace(each, evidence=each.evidence.copy()) for each in archive.programs])


def with_cues(archive: Archive, network: Network, labelled: bool) -> Archive:
    """A copy that has learned its cues as `fit` would."""
    archive = _copied(archive)
    taught = archive.programs if labelled else [replace(program, targets=None) for program in archive.programs]
    teach_cues(taught, network, labelled_share=float(labelled))
    return archive


def train_on(weighted: Weighted, steps: int, unread: Sequence[slice] = (), seed: int = 0) -> Network:
    """The columns of evidence that are `unread` get no weight."""
    sizes = [sum(len(program.evidence) ** 0.7 for program in archive.programs) for archive, _ in weighted]
    examples = [
        Example(program.evidence, program.targets, share / len(program.evidence) ** 0.3)
        for (archive, _), share in zip(weighted, shares(weighted, sizes), strict=True)
        for program in archive.programs
    ]
    optional = (*SCHEDULE.optional, *((columns, 1) for columns in unread))
    network = train(new_network(WIDTH, seed), examples, SCHEDULE._replace(steps=steps, optional=optional, seed=seed))
    for columns in unread:
        network[0][columns] = 0
    return network


def add_cued_copies(archives: list[Archive], steps: int) -> Weighted:
    """A briefly trained network guesses the boundaries that teach the cues, about as well as on a new show."""
    tell_story_lengths(archives, fit_story_length(archives))
    teacher = train_on([(archive, 1) for archive in archives], steps)
    large = [archive for archive in archives if len(archive.programs) >= MIN_CUE_PROGRAMS]
    return [
        *((archive, 1 if len(archive.programs) >= MIN_CUE_PROGRAMS else 3) for archive in archives),
        *((with_cues(archive, teacher, False), 2.5) for archive in large),
        *((with_cues(archive, teacher, True), 0.7) for archive in large if archive.style in ("whole", "real")),
    ]


def prepare_fold(weighted: Weighted, originals: int, fold: int | None) -> tuple[Weighted, Weights]:
    """What a network learns from without one fold, and the weights that go with it.

    The first `originals` archives have no cues, and the rest are copies of them.
    """
    weighted = [(archive.without(fold), weight) for archive, weight in weighted]
    archives = [archive for archive, _ in weighted[:originals] if archive.programs]
    copies = [archive for archive, _ in weighted[originals:] if archive.programs]
    tables, regression = fit_markers(archives, copies), fit_story_length(archives)
    tell_story_lengths(archives + copies, regression)
    return [each for each in weighted if each[0].programs], {"markers": tables, "story_length": regression}


def judge(archive: Archive, weights: Weights) -> Floats:
    """Rows for `calibrate`, from an archive segmented as it would be without labels."""
    network, kept = weights["network"], slice(MAX_CALIBRATION_PROGRAMS)
    archive = _copied(archive._replace(programs=archive.programs[kept]))
    for program, phrases in zip(archive.programs, archive.markers[kept], strict=True):
        program.add_markers(phrases, weights["markers"][script_of(archive.language)])
    mean = granularity.infer_story_length(archive.programs, archive.language, weights["story_length"])
    mean = granularity.refine_story_length(archive.programs, mean, network)
    for program in archive.programs:
        program.set_story_length(mean)
    programs = (with_cues(archive, network, False) if len(archive.programs) >= MIN_CUE_PROGRAMS else archive).programs
    lengths = Lengths(mean, infer_spread([each.candidates(each.chances(network)) for each in programs], mean))
    return np.concatenate([program.judge(network, lengths) for program in programs])


def fit_calibration(judged: dict[str, Floats]) -> Floats:
    """From each show's rows. A row counts less where its show has many."""
    weights = [np.full(len(rows), corpora.SHOWS[show].weight ** 0.7 / (len(rows) + 1)) for show, rows in judged.items()]
    return calibrate(np.concatenate(list(judged.values())), np.concatenate(weights), np.zeros(PREDICTORS), 1e-4)


def save(weights: Weights, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(msgspec.json.encode(weights, enc_hook=encode_array))


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=SHIPPED)
    parser.add_argument("--folds", type=Path, default=corpora.FOLD_WEIGHTS, help="a folder for the left-out weights")
    parser.add_argument("--shows", nargs="+", choices=corpora.SHOWS, default=corpora.SHOWS)
    parser.add_argument("--scale", type=float, default=1, help="of the programs and the steps, for a trial")
    parser.add_argument("--seed", type=int, default=SEED, help="of the networks")
    args = parser.parse_args(arguments)
    uses = count_words(args.shows, args.scale)
    archives, steps = list(simulate(args.shows, uses, args.scale)), round(STEPS * args.scale)
    weighted = add_cued_copies(archives, steps // 8)
    trained, judged = {}, {}
    for fold in (None, *range(len(corpora.FOLDS))):
        kept, trained[fold] = prepare_fold(weighted, len(archives), fold)
        trained[fold]["network"] = train_on(kept, steps, seed=args.seed)
        trained[fold]["priors"] = priors_of(uses, {name for _, name in uses if corpora.fold_of(name) != fold})
        save(trained[fold], args.folds / f"{'all' if fold is None else fold}.json")
        for archive in archives:
            show = corpora.SHOWS[archive.show]
            if show.news and corpora.fold_of(show.broadcaster) == fold and archive.show not in judged:
                judged[archive.show] = judge(archive, trained[fold])
    save(trained.pop(None) | {"calibration": fit_calibration(judged)}, args.output)
    for fold, weights in trained.items():
        others = {show: judged[show] for show in judged if corpora.fold_of(corpora.SHOWS[show].broadcaster) != fold}
        save(weights | {"calibration": fit_calibration(others)}, args.folds / f"{fold}.json")


if __name__ == "__main__":
    main()
