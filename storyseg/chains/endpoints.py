"""Fixed-size histograms of links and chain endpoints around boundaries: sections 3 and 4 of Chan, Xie and Meng.

Endpoints depend on the chaining distance, which is known only once every link is counted. But a term starts a
chain for exactly those distances that reach its next repetition and not its previous one. So one pass counts the
endpoints for every distance: +1 where that range of distances opens, and -1 where it closes.
"""

import numpy as np

from storyseg.analysis.document import Document
from storyseg.arrays import Floats, Ints
from storyseg.chains.links import find_links

DISTANCES = np.geomspace(4, 3600, 128)
_SHORTEST, _LONGEST, _BINS = 0.05, 20_000, 512
_LOG_STEP = np.log(_LONGEST / _SHORTEST) / _BINS
BIN_EDGES = _SHORTEST * np.exp(_LOG_STEP * np.arange(_BINS + 1))
BIN_CENTRES = np.sqrt(BIN_EDGES[:-1] * BIN_EDGES[1:])
SIDES = ("ends", "starts")  # the paper's P and F


class EndpointCounts:
    """Integers only, so that the order in which programs are added cannot change the sums."""

    def __init__(self) -> None:
        self.programs = 0
        self.links = np.zeros((2, len(DISTANCES) + 1), np.int64)  # across stories, then within one; by length
        self._steps = np.zeros((len(SIDES), len(DISTANCES) + 1, _BINS), np.int64)

    def add(self, observed: tuple[Ints, Ints, Ints]) -> None:
        links, opened, closed = observed
        self.programs += 1
        np.add.at(self.links.ravel(), links, 1)
        np.add.at(self._steps.ravel(), opened, 1)
        np.add.at(self._steps.ravel(), closed, -1)

    def merge(self, other: EndpointCounts) -> None:
        self.programs += other.programs
        self.links += other.links
        self._steps += other._steps

    def link_f1(self) -> Floats:
        """The harmonic mean of equations 1 and 2, at each of `DISTANCES`."""
        wrong, correct = np.cumsum(self.links, axis=1)
        return (2 * correct / np.maximum(1, correct[-1] + correct + wrong))[:-1]

    def histograms(self, distance_index: int) -> Ints:
        """For each of `SIDES`, how many endpoints lie each of `BIN_CENTRES` seconds from their boundary."""
        return self._steps[:, : distance_index + 1].sum(axis=1)


def observe(document: Document, boundaries: Ints) -> tuple[Ints, Ints, Ints]:
    """The cells of `EndpointCounts` that a program with these boundaries adds to."""
    found, times = find_links(document), document.term_times
    stories = np.searchsorted(boundaries, np.arange(document.size), "right").take(document.term_sentences)
    rows, later = len(DISTANCES) + 1, np.flatnonzero(found.previous >= 0)
    earlier = found.previous.take(later)
    before, after = np.full((2, len(times)), len(DISTANCES))
    before[later] = after[earlier] = reach = DISTANCES.searchsorted(found.before.take(later))
    links = (stories.take(later) == stories.take(earlier)) * rows + reach

    # A program's own start and end are not boundaries.
    edges = np.concatenate(([np.nan], document.times[boundaries], [np.nan]))
    seconds = np.stack((edges[stories + 1] - times, times - edges[stories]))
    inward, outward = np.stack((before, after)), np.stack((after, before))
    counted = (inward < outward) & ~np.isnan(seconds)
    bins = np.minimum(_BINS - 1, np.log(np.maximum(1, seconds[counted] / _SHORTEST)) / _LOG_STEP).astype(np.int64)
    side_rows = np.nonzero(counted)[0] * rows
    return links, (side_rows + inward[counted]) * _BINS + bins, (side_rows + outward[counted]) * _BINS + bins
