"""Adverts, teasers and sign-offs: which segments they are, and where one break ends."""

import numpy as np

from storyseg.arrays import Flags, Floats, Ints
from storyseg.methods.fused.evidence import COLUMNS

# The fewest sentences and seconds. Less is a stock phrase, but a sign-off can be brief.
MIN_FIXTURE, MIN_SIGN_OFF = (3, 10), (2, 5)
MAX_FIXTURE_SECONDS = 120  # longer is a report that is shown again
MAX_BREAK_SECONDS = 360


def find_fixtures(evidence: Floats, times: Floats) -> list[tuple[int, int]]:
    """The gaps around each passage that comes word for word on several days: an advert, a sign-on or a sign-off."""
    repeated, whole_program = evidence[:, COLUMNS["repeats"]].T
    flags = repeated > 0.5
    if whole_program[0] > 0.5 or not flags.any():  # if most repeats, it is aired again
        return []
    flags[1:-1] |= flags[:-2] & flags[2:]
    fixtures = []
    for first, last in _runs(flags):
        sentences, seconds = MIN_SIGN_OFF if last == len(flags) else MIN_FIXTURE
        right_length = last - first >= sentences and seconds <= times[last] - times[first] <= MAX_FIXTURE_SECONDS
        if right_length and repeated[first:last].mean() > 0.65:
            fixtures.append((first, last))
    return fixtures


def mostly(chances: Floats, times: Floats, boundaries: Ints) -> Flags:
    """Whether something holds for most of each segment's time."""
    return np.add.reduceat((chances - 0.5) * np.diff(times), np.concatenate(([0], boundaries))) > 0


def within_breaks(non_story: Flags, edges: Floats) -> Flags:
    """Which segments carry on a break. A break is one segment, however many adverts it holds."""
    within = np.zeros(len(non_story), np.bool_)
    for first, last in _runs(non_story):
        within[first + 1 : last] = edges[last] - edges[first] <= MAX_BREAK_SECONDS
    return within


def _runs(flags: Flags) -> list[list[int]]:
    """The start and end of each run of true flags."""
    padded = np.concatenate(([False], flags, [False]))
    return np.flatnonzero(padded[1:] != padded[:-1]).reshape(-1, 2).tolist()
