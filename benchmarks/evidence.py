"""What each kind of evidence is worth on left-out broadcasters, as Markdown: python -m benchmarks.evidence

For each kind and fold, a network is trained without it. The last row, which only changes the seed, shows the noise.
"""

import argparse
from collections import defaultdict
from unittest import mock

from benchmarks import corpora, fused, left_out  # isort: skip  (first, since it pins numpy to one thread)

from storyseg.methods.fused import starter
from storyseg.methods.fused.evidence import COLUMNS
from storyseg.methods.fused.network import Network
from tools import archives, priors, train_starter

KINDS = ("markers", "word", "noun", "vector", "relative", "chains", "grammar", "shape", "repeats")
STEPS = 3000
WHOLE, RESEEDED = "", "nothing, with another seed"


def train_networks(scale: float) -> dict[tuple[int, str], Network]:
    """By fold, and by what each lacks."""
    simulated = list(archives.simulate(corpora.SHOWS, priors.count_words(corpora.SHOWS, scale), scale))
    steps, networks = round(STEPS * scale), {}
    weighted = train_starter.add_cued_copies(simulated, steps // 2)
    for fold in range(len(corpora.FOLDS)):
        kept, _ = train_starter.prepare_fold(weighted, len(simulated), fold)
        for kind in (WHOLE, *KINDS, RESEEDED):
            unread = [columns for name, columns in COLUMNS.items() if kind in name.split()]
            networks[fold, kind] = train_starter.train_on(kept, steps, unread, seed=int(kind == RESEEDED))
    return networks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    left_out.add_arguments(parser, limit=40)
    parser.add_argument("--scale", type=float, default=1, help="of the programs and the steps, for a trial")
    args = parser.parse_args()
    networks, changes = train_networks(args.scale), defaultdict(dict)
    for show in fused.prepared(args):
        fold, figures = corpora.fold_of(corpora.SHOWS[show.name].broadcaster), {}
        for kind in (WHOLE, *KINDS, RESEEDED):
            with mock.patch.dict(starter.starter(), network=networks[fold, kind]):
                figures[kind] = show.figures(*show.learn())
        for kind in (*KINDS, RESEEDED):
            changes[kind][show.name] = figures[kind] - figures[WHOLE]
    fused.print_changes(changes)


if __name__ == "__main__":
    main()
