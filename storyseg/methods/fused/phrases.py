"""The cue phrases in words, for people to read: the cue model itself keeps only hashes."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import compress
from typing import Any

import numpy as np

from storyseg.analysis.document import Document
from storyseg.arrays import Ints
from storyseg.languages.text import unfold

SIDES = ("opens", "closes")
MAX_PHRASES = 30  # for each side
MIN_USES = 3
MAX_WORDS = 4


def list_phrases(segmented: Iterable[tuple[Document, Ints]]) -> list[dict[str, Any]]:
    """The phrases that open and close stories far more often than other sentences, given each one's boundaries."""
    at_boundaries, anywhere = ({side: Counter[str]() for side in SIDES} for _ in range(2))
    boundary_count = gap_count = 0
    for document, boundaries in segmented:
        for side, gaps, phrases in _phrases_at_gaps(document):
            anywhere[side].update(phrases)
            at_boundaries[side].update(compress(phrases, np.isin(gaps, boundaries).tolist()))
        boundary_count, gap_count = boundary_count + len(boundaries), gap_count + document.size - 1

    weights = {
        (side, phrase): float(np.log(uses / (anywhere[side][phrase] + MIN_USES) * gap_count / boundary_count))
        for side in SIDES
        for phrase, uses in at_boundaries[side].items()
        if uses >= MIN_USES
    }
    kept: dict[str, list[str]] = {side: [] for side in SIDES}
    for side, phrase in sorted(weights, key=lambda key: (-weights[key], -len(key[1]), key)):
        fresh = not any(phrase in other or other in phrase for other in kept[side])
        if fresh and weights[side, phrase] > 0.5 and len(kept[side]) < MAX_PHRASES:
            kept[side].append(phrase)
    return [
        {"phrase": phrase, "side": side, "weight": round(weights[side, phrase], 2)}
        for side in kept
        for phrase in kept[side]
    ]


def _phrases_at_gaps(document: Document) -> Iterator[tuple[str, Ints, list[str]]]:
    """For each side, the gaps and their phrases: the first few words after a gap, or the last few before it."""
    units, text = document.transcript.units, unfold(document.transcript.codes)
    firsts = np.flatnonzero(document.roles)
    starts = units.offsets[firsts]
    ends = (units.offsets + units.lengths)[np.append(firsts[1:], len(units.ids))[: len(firsts)] - 1]
    bounds = np.searchsorted(firsts, document.unit_bounds)
    for side, sizes in zip(SIDES, (np.diff(bounds)[1:], np.diff(bounds)[:-1]), strict=True):
        gaps, extra = np.nonzero(np.arange(MAX_WORDS) < sizes[:, None])
        first = bounds[gaps + 1] - (side == "closes") * (extra + 1)
        spans = zip(starts[first].tolist(), ends[first + extra].tolist(), strict=True)
        yield side, gaps + 1, [text[start:end] for start, end in spans]
