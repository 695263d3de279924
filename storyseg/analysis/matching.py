"""Pair found boundaries with true ones, within a tolerance."""

from collections.abc import Sequence

TOLERANCE_SECONDS = 15.0  # TDT's


def match(true: Sequence[float], found: Sequence[float], tolerance: float) -> list[tuple[int, int]]:
    """A largest one-to-one matching between two sorted lists of positions, as pairs of indices."""
    pairs, candidate = [], 0
    for index, position in enumerate(true):
        while candidate < len(found) and position - found[candidate] > tolerance:
            candidate += 1
        if candidate < len(found) and found[candidate] - position <= tolerance:
            pairs.append((index, candidate))
            candidate += 1
    return pairs


def count_hits(true: Sequence[float], found: Sequence[float], tolerance: float) -> int:
    return len(match(true, found, tolerance))


def match_closely(true: Sequence[float], found: Sequence[float], tolerance: float) -> list[tuple[int, int]]:
    """As many pairs as `match`, which takes the earliest partner, but each moved on to a nearer one that is free."""
    pairs = [(len(true), len(found))]
    for i, j in reversed(match(true, found, tolerance)):
        next_i, next_j = pairs[-1]
        while j + 1 < next_j and abs(found[j + 1] - true[i]) <= abs(found[j] - true[i]):
            j += 1
        while i + 1 < next_i and abs(found[j] - true[i + 1]) <= abs(found[j] - true[i]):
            i += 1
        pairs.append((i, j))
    return pairs[:0:-1]
