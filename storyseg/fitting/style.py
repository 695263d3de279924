"""A program's style: how often it uses the commonest characters or letter trigrams, and a little of its form.

Only letters count towards the wording, so a show keeps its style through another format or recogniser. The vector is
scaled so that the programs of one show lie at a squared distance of about 1 from their mean.
"""

import math
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from storyseg.program import Program

if TYPE_CHECKING:  # that module loads numba
    from storyseg.arrays import Floats, Ints

HAN, ALPHABET = SCRIPTS = ("han", "alphabet")
WORDING, FORM = 764, 4  # features
STEP = 1 / 160  # a style is stored in bytes, as multiples of this
MIN_BYTES = 240  # a shorter text has no style to speak of
_SAMPLED_CHARACTERS = {HAN: 6000, ALPHABET: 12_000}
_SAMPLED_UTTERANCES = 320
_SPANS = 8


class Scaling(NamedTuple):
    """From counts to a style, for one script. `tools/train_styles.py` learns it."""

    features: Ints  # for each character or trigram; `WORDING` for those that are not counted
    usual: Floats  # each feature's share of an ordinary text
    scale: Floats
    topics: Floats  # the directions in which the programs of one show differ most, to be damped
    weights: Floats  # higher for the features in which shows differ


class Excerpt(NamedTuple):
    script: str
    symbols: Ints  # characters or trigrams
    characters: float  # in the whole program
    stops: float  # the share of sentence ends among the characters


@cache
def scalings() -> dict[str, Scaling]:
    with files(__package__).joinpath("styles.npz").open("rb") as stream, np.load(stream) as stored:
        return {script: Scaling(*(stored[f"{script}_{name}"] for name in Scaling._fields)) for script in SCRIPTS}


@cache
def _letters() -> Ints:
    """Letters as 1 to 26 in either case, and all else as 0. Those of other alphabets share the numbers."""
    table = (np.arange(1 << 16) % 26 + 1).astype(np.uint16)
    table[:0xC0] = table[0x2000:0x3040] = table[0xD800:] = 0
    table[ord("a") : ord("z") + 1] = table[ord("A") : ord("Z") + 1] = np.arange(1, 27)
    return table


def excerpt_of(program: Program) -> Excerpt | None:
    """Text from all parts of a program. None where it has too little."""
    utterances = program.utterances
    sampled = utterances[:: len(utterances) // _SAMPLED_UTTERANCES + 1]
    text = " ".join([utterance.text for utterance in sampled])
    if len(text) < MIN_BYTES and len(text.encode(errors="replace")) < MIN_BYTES:
        return None
    characters = len(text) * len(utterances) / len(sampled)
    glimpse = text[:: len(text) // 200 + 1].encode("utf-16-le", "replace")
    han = np.count_nonzero(np.frombuffer(glimpse, np.uint8)[1::2] - np.uint8(0x34) < 0xA0 - 0x34)
    script = HAN if 8 * han > len(glimpse) else ALPHABET  # a quarter of the characters
    if len(text) > (limit := _SAMPLED_CHARACTERS[script]):
        starts = range(0, len(text) - len(text) % _SPANS, len(text) // _SPANS)
        text = "".join([text[start : start + limit // _SPANS] for start in starts])
    symbols: Ints = np.frombuffer(text.encode("utf-16-le", "replace"), np.uint16)
    stops = np.count_nonzero(symbols == ord("。" if script == HAN else ".")) / len(text)
    if script == ALPHABET:
        letters = _letters().take(symbols)
        symbols = letters[:-2] << 10 | letters[1:-1] << 5 | letters[2:]
    return Excerpt(script, symbols, characters, stops)


def shares_of(excerpt: Excerpt, features: Ints) -> Floats:
    """Each feature's share of the letters, in the first half of the text and in the second."""
    found, middle = features.take(excerpt.symbols), len(excerpt.symbols) // 2
    halves = found[:middle], found[middle:]
    counts = np.array([np.bincount(half, minlength=WORDING + 1)[:WORDING] for half in halves], np.float32)
    return counts / (counts.sum(axis=1, keepdims=True) + 1)


def compressed(shares: Floats, usual: Floats) -> Floats:
    """Nearly linear for a few mentions, so that length causes no bias; a root for the many that one story makes."""
    return np.sqrt(shares + usual / 2) - np.sqrt(usual * 1.5)


def style_of(program: Program, excerpt: Excerpt) -> tuple[Floats, float]:
    """The style, and how far chance alone puts it from its show's, squared: the two halves' disagreement says that."""
    scaling = scalings()[excerpt.script]
    halves = compressed(shares_of(excerpt, scaling.features), scaling.usual) * scaling.scale
    first, second = (halves - halves @ scaling.topics.T @ scaling.topics) * scaling.weights
    opening = program.utterances[0]
    form = (
        0.25 * math.log(excerpt.characters / 10_000),
        0.2 * (opening.start is not None),
        0.2 * (opening.speaker is not None),
        0.2 * (excerpt.stops > 0.003),
    )
    apart = first - second
    return np.concatenate(((first + second) / 2, form)), float(apart @ apart) / 4


def to_bytes(vector: Floats) -> bytes:
    return np.rint(vector / STEP).clip(-127, 127).astype(np.int8).tobytes()


def from_bytes(stored: list[bytes]) -> Floats:
    """A row for each vector."""
    return np.frombuffer(b"".join(stored), np.int8).reshape(len(stored), -1) * np.float32(STEP)
