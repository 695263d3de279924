"""The cue phrases in words, for people to read: the cue model itself keeps only hashes."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from storyseg.analysis.document import Document
from storyseg.arrays import Ints
from storyseg.languages.text import unfold

MAX_PHRASES = 30  # for each side
MIN_USES = 3
MAX_WORDS = 4


def list_phrases(segmented: Iterable[tuple[Document, Ints]]) -> list[dict[str, Any]]:
    """The phrases that open and close stories far more often than other sentences, given each one's boundaries."""
    at_boundaries: Counter[tuple[str, str]] = Counter()
    anywhere: Counter[tuple[str, str]] = Counter()
    boundary_count = gap_count = 0
    for document, boundaries in segmented:
        for gap, phrases in enumerate(_phrases_at_gaps(document), 1):
            anywhere.update(phrases)
            if gap in boundaries:
                at_boundaries.update(phrases)
        boundary_count, gap_count = boundary_count + len(boundaries), gap_count + document.size - 1

    weights = {
        key: float(np.log(uses / (anywhere[key] + MIN_USES) * gap_count / boundary_count))
        for key, uses in at_boundaries.items()
        if uses >= MIN_USES
    }
    kept: dict[str, list[str]] = {"opens": [], "closes": []}
    for side, phrase in sorted(weights, key=lambda key: (-weights[key], -len(key[1]), key)):
        fresh = not any(phrase in other or other in phrase for other in kept[side])
        if fresh and weights[side, phrase] > 0.5 and len(kept[side]) < MAX_PHRASES:
            kept[side].append(phrase)
    return [
        {"phrase": phrase, "side": side, "weight": round(weights[side, phrase], 2)}
        for side in kept
        for phrase in kept[side]
    ]


def _phrases_at_gaps(document: Document) -> Iterator[list[tuple[str, str]]]:
    """For each gap but the first, the first few words after it and the last few before it."""
    units, text = document.transcript.units, unfold(document.transcript.codes)
    firsts = np.flatnonzero(document.roles)
    starts = units.offsets[firsts].tolist()
    ends = (units.offsets + units.lengths)[np.append(firsts[1:], len(units.ids))[: len(firsts)] - 1].tolist()
    bounds = np.searchsorted(firsts, document.unit_bounds).tolist()
    for before, word, after in zip(bounds, bounds[1:], bounds[2:], strict=False):
        yield [
            *(("opens", text[starts[word] : end]) for end in ends[word : min(after, word + MAX_WORDS)]),
            *(("closes", text[start : ends[word - 1]]) for start in starts[max(before, word - MAX_WORDS) : word]),
        ]
