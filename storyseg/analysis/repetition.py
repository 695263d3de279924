"""Find what a recogniser repeats by fault. It stays in the text, but is not evidence of anything."""

import numpy as np

from storyseg.arrays import Flags, Ints, compiled, copies

MIN_COPIES = 4
MIN_LOOP_UNITS = 12
MAX_PHRASE_UNITS = 120
MIN_REFRAINS = 3
_SLOTS = 4096


@compiled
def in_loops(units: Ints) -> Flags:
    """Which units are the second or a later copy of a phrase said many times in a row."""
    looped, last_seen = np.zeros(len(units), np.bool_), np.zeros(_SLOTS, np.int64)
    period = first = 0
    for at in range(2, len(units) + 1):
        if period and (at == len(units) or units[at] != units[at - period]):
            while first > period and units[first - 1] == units[first - 1 - period]:
                first -= 1
            if at - first >= max((MIN_COPIES - 1) * period, MIN_LOOP_UNITS):
                for unit in range(first, at - (at - first) % period):
                    looped[unit] = True
            period = 0
        if at < len(units):
            slot = (units[at] * 961 + units[at - 1] * 31 + units[at - 2]) & (_SLOTS - 1)
            distance = at - last_seen[slot]
            if not period and distance <= MAX_PHRASE_UNITS and units[at] == units[at - distance]:
                period, first = distance, at
            last_seen[slot] = at
    return looped


@compiled
def refrains(units: Ints, bounds: Ints) -> Flags:
    """Which sentences come back word for word several times, as an invented sign-off does."""
    sums, repeated = np.zeros(len(bounds) - 1, np.int64), np.zeros(len(bounds) - 1, np.bool_)
    if len(sums) < MIN_REFRAINS:
        return repeated
    for sentence in range(len(sums)):  # sums of scrambled ids stand for the sentences
        own, total = units[bounds[sentence] : bounds[sentence + 1]], 0
        for unit in range(len(own)):
            total += own[unit] * (own[unit] >> 3 | 1)
        sums[sentence] = total
    for sentence, count in enumerate(copies(sums)):
        repeated[sentence] = count >= MIN_REFRAINS
    return repeated
