"""Find story starts again, by the words around them, in a transcript that has changed.

Only letters and digits are compared, in one case and script, so punctuation and the split into utterances do not
matter. Each start gets a few candidates by approximate matching, and the best choice that keeps their order wins.
"""

import re
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from storyseg.arrays import Floats, Ints, compiled
from storyseg.languages.text import COMMA, DIGIT, HAN, LETTER, STOP, classify, fold, join_utterances
from storyseg.program import Program

if TYPE_CHECKING:
    from storyseg.corrections import Start

LETTERS, HAN_CHARACTERS = 64, 32  # compared on each side: about a sentence
LEAST_MATCH = 0.35  # 1 is a perfect side. Unrelated text stays under 0.2
BEFORE_WEIGHT = 0.8  # where text was inserted between two stories, a start stays with its own words
BREAK_BONUS = 0.2  # a start that followed punctuation or opened an utterance prefers to again
DRIFT_COST = 0.05  # only settles the choice between repeats of the same words
CANDIDATES = 16
LEAST_STORY = 12  # letters left to a story whose own opening is gone; with fewer, the whole story is gone


class _Candidate(NamedTuple):
    letter: int
    merit: float
    room: int  # how many letters must lie between it and the next start


class _Letters:
    """A program's letters and digits, and what is known of the gap before each and after the last."""

    def __init__(self, program: Program) -> None:
        self.text, _, self.utterance_offsets, _ = join_utterances([utterance.text for utterance in program.utterances])
        self.codes, offsets, classes = _letters(self.text)
        self.offsets = np.append(offsets, len(self.text))
        self.utterances = self.utterance_offsets.searchsorted(self.offsets, "right") - 1
        marks = np.cumsum((classes >= STOP) & (classes <= COMMA))[offsets]
        self.at_break = np.append(np.diff(marks, prepend=-1) > 0, True) | (np.diff(self.utterances, prepend=-1) > 0)
        spelled = classes[offsets] != HAN
        self.in_word = np.zeros(len(self.offsets), np.bool_)
        self.in_word[1:-1] = (np.diff(offsets) == 1) & spelled[1:] & spelled[:-1]

    def place(self, letter: int, words_after: str) -> tuple[int, int]:
        """The utterance and character at which a story opens, with any quotation or speaker mark before the letter."""
        if not letter:
            return 0, 0
        index, end = int(self.utterances[letter]), int(self.offsets[letter])
        first, previous = int(self.utterance_offsets[index]), int(self.offsets[letter - 1])
        if previous < first:
            return index, 0
        gap = self.text[previous + 1 : end]
        lead = re.split(r"[^\W_]", words_after, maxsplit=1)[0]
        opening = lead if lead and gap.endswith(lead) else re.split(r"[\s。！？，；：”」』）》]", gap)[-1]
        return index, end - len(opening) - first


def find_again(starts: list[Start], program: Program) -> list[tuple[int, int] | None]:
    """Each start's utterance and character, or None. The first opens the program, unless its story is gone."""
    letters = _Letters(program)
    chosen = _best_in_order([_candidates(start, letters) for start in starts[1:]], len(letters.codes))
    places = [
        None if at is None else letters.place(at, start.words_after)
        for at, start in zip(chosen, starts[1:], strict=True)
    ]
    return [None if (0, 0) in places else (0, 0), *places]


def _letters(text: str) -> tuple[Ints, Ints, Ints]:
    """The folded letters and digits, their offsets, and the class of every character."""
    codes = fold(text)
    classes = classify(codes)
    offsets = np.flatnonzero((classes == LETTER) | (classes == DIGIT) | (classes == HAN))
    return codes[offsets], offsets, classes


def _candidates(start: Start, letters: _Letters) -> list[_Candidate]:
    (before, before_offsets, _), (after, _, classes) = _letters(start.words_before), _letters(start.words_after)
    size = HAN_CHARACTERS if np.count_nonzero(classes == HAN) > len(after) / 2 else LETTERS
    opens = _matches(after[:size][::-1], letters.codes[::-1], size)[::-1]
    match = opens + BEFORE_WEIGHT * _matches(before[-size:], letters.codes, size)
    merit = match - DRIFT_COST * np.abs(letters.utterances - start.utterance_index) / (
        len(letters.utterance_offsets) + start.utterance_index
    )
    if not start.char_offset or (len(before) and start.words_before[before_offsets[-1] + 1 :]):
        merit += BREAK_BONUS * letters.at_break
    merit[letters.in_word | (match < LEAST_MATCH)] = 0
    found: list[_Candidate] = []
    while len(found) < CANDIDATES and merit[best := int(merit.argmax())] > 0:
        found.append(_Candidate(best, float(merit[best]), 1 if opens[best] >= LEAST_MATCH else LEAST_STORY))
        merit[max(0, best - size // 2) : best + size // 2] = 0
    return found


def _matches(pattern: Ints, codes: Ints, size: int) -> Floats:
    """How well the pattern ends at each gap, from 0 to 1. Its nearer half is tried too, lest the rest was edited."""
    best = np.zeros(len(codes) + 1)
    for part in (pattern, pattern[-size // 2 :]) if len(pattern) else ():
        distances = _edit_distances(np.ascontiguousarray(part), np.ascontiguousarray(codes))
        np.maximum(best, (len(part) - 2 * distances) / size, out=best)
    return best


@compiled
def _edit_distances(pattern: Ints, codes: Ints) -> Ints:
    """The least edit distance from a pattern of up to 64 codes to a text that ends at each gap (Myers, 1999)."""
    places = np.zeros(1 << 16, np.int64)
    for at in range(len(pattern)):
        places[pattern[at]] |= 1 << at
    distances = np.full(len(codes) + 1, len(pattern))
    rises, falls, last = -1, 0, len(pattern) - 1
    for at in range(len(codes)):
        equal = places[codes[at]]
        carried = np.int64(np.uint64(equal & rises) + np.uint64(rises))
        same = (carried ^ rises) | equal | falls
        grows, shrinks = falls | ~(same | rises), rises & same
        distances[at + 1] = distances[at] + (grows >> last & 1) - (shrinks >> last & 1)
        rises, falls = shrinks << 1 | ~(same | grows << 1), same & grows << 1
    return distances


def _best_in_order(candidates: list[list[_Candidate]], size: int) -> list[int | None]:
    """For each start a candidate or none, in rising order, with the greatest total merit."""
    total = np.zeros(size + 1)  # the best merit of the earlier starts that leaves each letter free
    ending = np.full(size + 1, -1)  # and the last step of that choice
    steps: list[tuple[int, int, int]] = []  # a start, its letter, and the step before
    for start, options in enumerate(candidates):
        for (letter, merit, room), so_far, step in [
            (each, total[each.letter], ending[each.letter]) for each in options
        ]:
            better = slice(letter + room, max(letter + room, int(total.searchsorted(so_far + merit))))
            total[better], ending[better] = so_far + merit, len(steps)
            steps.append((start, letter, step))
    chosen: list[int | None] = [None] * len(candidates)
    step = ending[-1]
    while step >= 0:
        start, letter, step = steps[step]
        chosen[start] = letter
    return chosen
