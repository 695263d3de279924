"""The 1- to 3-grams at the edges of sentences, as hashed keys."""

import re
from typing import NamedTuple

import numpy as np

from storyseg.analysis.document import Document
from storyseg.arrays import HASH_FACTOR, Ints
from storyseg.languages.text import unfold

SIDES = ("opens", "closes")
KEY_BITS = 39
LENGTH_MASK = 7  # a key's lowest three bits hold the n-gram's length
FINGERPRINTS = 3
# The longest n-gram, and how far from the edge one may reach, in units. A Chinese word is about two units.
_WORD_LIMITS, _LIMITS = (3, 8), {"zh": (6, 12)}
_MIX = np.int64(HASH_FACTOR)


class Ngrams(NamedTuple):
    keys: Ints
    sentences: Ints
    first: Ints  # in `transcript.units`


def edge_ngrams(document: Document, side: str) -> Ngrams:
    """Those at the start of each sentence, which may open a story, or at its end, which may close one."""
    longest, reach = _LIMITS.get(document.language, _WORD_LIMITS)
    ids, starts, ends = document.transcript.units.ids, document.unit_bounds[:-1], document.unit_bounds[1:]
    if side == "opens":
        ends = np.minimum(ends, starts + reach)
    else:
        starts = np.maximum(starts, ends - reach)
    sentences, steps = np.nonzero(np.arange(reach) < (ends - starts)[:, None])
    first, columns = starts[sentences] + steps, []
    hashes: Ints = np.zeros(len(steps), np.int64)
    for length in range(1, longest + 1):
        fits = first + length <= ends[sentences]
        sentences, first = sentences[fits], first[fits]
        hashes = _mix(hashes[fits] + ids[first + length - 1])
        columns.append(((hashes >> 24 << 3 | length) & (1 << KEY_BITS) - 1, sentences, first))
    return Ngrams(*map(np.concatenate, zip(*columns, strict=True)))


def fingerprints(document: Document) -> Ints:
    """Rows of min-hashes over runs of about six words, a column for each sentence. Near copies share some."""
    ids, rows = document.transcript.units.ids, []
    hashes: Ints = np.zeros(len(ids) + 1, np.int64)
    for step in range(2 * _LIMITS.get(document.language, _WORD_LIMITS)[0]):
        hashes[: len(ids[step:])] += ids[step:]
        hashes = _mix(hashes)
    for _ in range(FINGERPRINTS):
        hashes = _mix(hashes)
        rows.append(np.minimum.reduceat(hashes, document.unit_bounds[:-1]))
    return np.array(rows)


def spell(document: Document, side: str, key: int) -> str:
    """An n-gram of this document as text. Any digit stands for every other, and is shown as #."""
    ngrams, units = edge_ngrams(document, side), document.transcript.units
    first = ngrams.first[np.argmax(ngrams.keys == key)]
    last = first + (key & LENGTH_MASK) - 1
    text = unfold(document.transcript.codes[units.offsets[first] : units.offsets[last] + units.lengths[last]])
    return re.sub("[0-9]", "#", " ".join(text.split()))


def _mix(values: Ints) -> Ints:
    values = values * _MIX
    return values ^ values >> 31
