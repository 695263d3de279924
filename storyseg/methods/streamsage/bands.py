"""Values for pairs of nearby sentences, in linear space: `band[i, k]` is for sentences `i` and `i + k + 1`."""

import numpy as np
from scipy.sparse import csr_array

from storyseg.arrays import Flags, Floats, Ints, compiled


def incidence(rows: Ints, columns: Ints, shape: tuple[int, int]) -> csr_array:
    """A matrix with 1 at each row and column given, however often."""
    matrix = csr_array((np.ones(len(rows), np.float32), (rows.astype(np.int32), columns.astype(np.int32))), shape)
    matrix.data[:] = 1
    return matrix


def band_products(earlier: csr_array, later: csr_array, width: int) -> Floats:
    """The dot product of each row of `earlier` with each of the next `width` rows of `later`."""
    band = np.zeros((earlier.shape[0], width))
    arrays = [(matrix.indptr, matrix.indices, matrix.data) for matrix in (earlier, later)]
    _fill_band(*arrays[0], *arrays[1], np.zeros(earlier.shape[1]), band)
    return band


class PairTotals:
    """Sums of a band over stretches of sentences, each at most one sentence longer than the band is wide."""

    def __init__(self, band: Floats) -> None:
        self.size, width = band.shape
        reached = band.cumsum(axis=1)
        self._totals = np.zeros((width + 2, self.size + 1))  # by length, then first sentence
        for length in range(2, width + 2):
            self._totals[length, :-1] = self._totals[length - 1, 1:] + reached[:, length - 2]

    def within(self, first: Ints, end: Ints) -> Floats:
        return self._totals[end - first, first]

    def across(self, first: Ints, gap: Ints, end: Ints) -> Floats:
        """Over the pairs with one sentence on each side of the gap. Rounded, so that no link gives exactly 0."""
        return np.abs(self.within(first, end) - self.within(first, gap) - self.within(gap, end)).round(9)


def spanning(band: Floats | Flags) -> Floats:
    """At each gap, the sum over all the band's pairs that have a sentence on each side."""
    further = band[:, ::-1].cumsum(axis=1)[:, ::-1]
    totals = np.zeros(len(band) + band.shape[1])
    for step in range(band.shape[1]):
        totals[step + 1 : step + 1 + len(band)] += further[:, step]
    return totals[: len(band)]


def per_sentence(band: Floats) -> Floats:
    """For each sentence, the sum over the pairs that it is in."""
    partners = np.add.outer(np.arange(len(band)), np.arange(1, band.shape[1] + 1))
    return band.sum(axis=1) + np.bincount(partners.ravel(), band.ravel())[: len(band)]


@compiled
def _fill_band(
    bounds: Ints,
    columns: Ints,
    values: Floats,
    later_bounds: Ints,
    later_columns: Ints,
    later_values: Floats,
    dense: Floats,
    band: Floats,
) -> None:
    for row in range(len(band)):
        for entry in range(bounds[row], bounds[row + 1]):
            dense[columns[entry]] = values[entry]
        for other in range(row + 1, min(len(band), row + 1 + band.shape[1])):
            for entry in range(later_bounds[other], later_bounds[other + 1]):
                band[row, other - row - 1] += dense[later_columns[entry]] * later_values[entry]
        for entry in range(bounds[row], bounds[row + 1]):
            dense[columns[entry]] = 0
