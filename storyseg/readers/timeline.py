"""Putting utterances in order when some of their times are wrong."""

from collections.abc import Sequence
from itertools import pairwise

_SHORTEST_RUN = 3


def find_restarts(starts: Sequence[float | None]) -> list[int]:
    """Where the clock goes back to its beginning and covers the same ground again."""
    timed = [(index, start) for index, start in enumerate(starts) if start is not None]
    edges = [place for place in range(1, len(timed)) if timed[place][1] < timed[place - 1][1] / 2]
    runs = [timed[first:last] for first, last in pairwise([0, *edges, len(timed)])]
    if not edges or len(timed) < _SHORTEST_RUN * len(runs):
        return []
    return [
        run[0][0]
        for before, run in pairwise(runs)
        if len(before) > 1 and len(run) > 1 and run[0][1] <= before[1][1] and before[0][1] < run[-1][1]
    ]
