"""Learn the scaling of styles, storyseg/fitting/styles.npz, from the shows in ../shared. No label is read.

Run it from the project's folder: python -m tools.train_styles
"""

import argparse
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from benchmarks import corpora
from storyseg.arrays import Floats, Ints
from storyseg.fitting import style
from storyseg.fitting.style import HAN, WORDING, Excerpt, Scaling
from storyseg.languages.text import HAN_FIRST, HAN_LAST, fold
from storyseg.program import Program

SHOWS = ("xwlb/train*", "cankao/train*", "cnn/train*", "bbc/*.gz")  # and each file in shows/
PROGRAMS = 150  # of each
FULL_WEIGHT = 60  # programs: a larger show counts for no more
TOPICS = 16
SYMBOLS = 1 << 16


def load_shows(limit: int) -> dict[str, list[Program]]:
    patterns = [*SHOWS, *(f"shows/{path.name}" for path in corpora.shards("shows/*.gz"))]
    return {pattern: corpora.load(pattern, limit) for pattern in patterns}


def train(shows: Mapping[str, Sequence[Program]]) -> dict[str, Scaling]:
    excerpts: dict[str, dict[str, list[Excerpt]]] = defaultdict(lambda: defaultdict(list))
    for name, programs in shows.items():
        for excerpt in filter(None, map(style.excerpt_of, programs)):
            excerpts[excerpt.script][name].append(excerpt)
    return {
        script: _scaling(script, [show for show in by_show.values() if len(show) > 2])
        for script, by_show in excerpts.items()
    }


def _features(script: str, shows: list[list[Excerpt]]) -> Ints:
    """The symbols that most shows use often. A Traditional character counts as its Simplified one."""
    codes = np.arange(SYMBOLS)
    if script == HAN:
        letters = (codes >= HAN_FIRST) & (codes <= HAN_LAST)
        codes[letters] = fold("".join(map(chr, codes[letters])))
    else:
        letters = (codes >> 5) % 32 > 0  # in the middle, so that line breaks and punctuation change nothing
    counts = [np.bincount(codes[np.concatenate([each.symbols for each in show])], None, SYMBOLS) for show in shows]
    use = np.mean([(each / each.sum()) ** 0.3 for each in counts], axis=0) * letters
    features = np.full(SYMBOLS, WORDING, np.uint16)
    features[np.argsort(-use, kind="stable")[:WORDING]] = np.arange(WORDING)
    return features[codes]


def _scaling(script: str, shows: list[list[Excerpt]]) -> Scaling:
    features = _features(script, shows)
    shares = [np.array([style.shares_of(excerpt, features) for excerpt in show]) for show in shows]
    usual = np.mean([show.mean(axis=(0, 1)) for show in shares], axis=0)
    vectors = [style.compressed(show, usual).mean(axis=1).astype(np.float64) for show in shares]
    spreads = [np.cov(show.T) for show in vectors]
    sizes = [float(np.trace(spread)) for spread in spreads]
    shapes = [spread * np.median(sizes) / size for spread, size in zip(spreads, sizes, strict=True)]
    within = np.average(shapes, axis=0, weights=[min(FULL_WEIGHT, len(show)) - 1 for show in vectors])
    scale = 1 / np.sqrt(np.diag(within) + 1e-9)
    within *= np.outer(scale, scale)

    variances, directions = (part[..., ::-1] for part in np.linalg.eigh(within))
    topics: Floats = (directions[:, :TOPICS] * np.sqrt(1 - np.sqrt(variances[TOPICS] / variances[:TOPICS]))).T
    between = np.var([show.mean(axis=0) * scale for show in vectors], axis=0)
    # A symbol that varies more than chance explains follows the news of the week, and so misleads over many programs.
    weights = between / (between + 1) * np.minimum(scale, np.percentile(scale, 80))
    damping = (np.eye(WORDING) - topics.T @ topics) * weights
    weights /= np.sqrt(np.trace(damping.T @ within @ damping))
    return Scaling(features, *(part.astype(np.float32) for part in (usual, scale, topics, weights)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=Path(style.__file__).with_name("styles.npz"))
    parser.add_argument("--limit", type=int, default=PROGRAMS, metavar="N", help="programs of each show")
    args = parser.parse_args()
    scalings = train(load_shows(args.limit))
    arrays = {f"{script}_{name}": part for script in scalings for name, part in scalings[script]._asdict().items()}
    np.savez_compressed(args.output, allow_pickle=False, **arrays)


if __name__ == "__main__":
    main()
