"""Fixed-size histograms of links and chain endpoints around boundaries: sections 3 and 4 of Chan, Xie and Meng.

Endpoints depend on the chaining distance, which is known only once every link is counted. But a term starts a
chain for exactly those distances that reach its next repetition and not its previous one. So one pass counts the
endpoints for every distance: +1 where that range of distances opens, and -1 where it closes.
"""

import numpy as np

from storyseg.analysis.document import Document
from storyseg.arrays import Floats, Ints, compiled_exactly
from storyseg.chains.links import Links, find_links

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
    edges = document.times[boundaries]
    return _observe(find_links(document), document.term_bounds, document.term_times, boundaries, edges)


@compiled_exactly
def _observe(found: Links, bounds: Ints, times: Floats, boundaries: Ints, edges: Floats) -> tuple[Ints, Ints, Ints]:
    rows, size = len(DISTANCES) + 1, len(times)
    links, opened, closed = np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size, np.int64)
    stories, before, after = np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size, np.int64)
    story = link_count = count = 0
    for sentence in range(len(bounds) - 1):
        while story < len(boundaries) and boundaries[story] <= sentence:
            story += 1
        for term in range(bounds[sentence], bounds[sentence + 1]):
            stories[term], before[term], after[term] = story, len(DISTANCES), len(DISTANCES)
            earlier = found.previous[term]
            if earlier >= 0:
                before[term] = after[earlier] = np.searchsorted(DISTANCES, found.before[term])
                links[link_count], link_count = (stories[earlier] == story) * rows + before[term], link_count + 1
    for term in range(size):
        side = 1 if after[term] < before[term] else 0  # in `SIDES`
        boundary = stories[term] - side
        if before[term] != after[term] and 0 <= boundary < len(edges):  # a program's own start and end are none
            seconds = abs(edges[boundary] - times[term])
            place = int(min(_BINS - 1, np.log(max(1.0, seconds / _SHORTEST)) / _LOG_STEP))
            opened[count] = (side * rows + min(before[term], after[term])) * _BINS + place
            closed[count] = (side * rows + max(before[term], after[term])) * _BINS + place
            count += 1
    return links[:link_count], opened[:count], closed[:count]
