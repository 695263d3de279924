"""Adverts, teasers and sign-offs: which segments they are, and where one break ends."""

import numpy as np

from storyseg.analysis.document import Document
from storyseg.arrays import Flags, Floats, Ints, compiled
from storyseg.languages.text import LETTER
from storyseg.methods.fused.evidence import COLUMNS

# The fewest sentences and seconds. Less is a stock phrase, but a sign-off can be brief.
MIN_BOILERPLATE, MIN_SIGN_OFF = (3, 10), (2, 5)
MAX_BOILERPLATE_SECONDS = 120  # longer is a report that is shown again
MAX_BREAK_SECONDS = 360
UPPER_CASE_SHARE = 0.6  # of the letters, in a program that is captioned in capitals

type Passage = tuple[int, int]  # the gaps at its ends


def find_boilerplate(evidence: Floats, times: Floats) -> list[Passage]:
    """The gaps around each passage that comes word for word on several days: an advert, a sign-on or a sign-off."""
    repeated, whole_program = evidence[:, COLUMNS["repeats"]].T
    flags = repeated > 0.5
    if whole_program[0] > 0.5 or not flags.any():  # if most repeats, it is aired again
        return []
    flags[1:-1] |= flags[:-2] & flags[2:]
    passages = []
    for first, last in _runs(flags):
        sentences, seconds = MIN_SIGN_OFF if last == len(flags) else MIN_BOILERPLATE
        right_length = last - first >= sentences and seconds <= times[last] - times[first] <= MAX_BOILERPLATE_SECONDS
        if right_length and repeated[first:last].mean() > 0.65:
            passages.append((first, last))
    return passages


def find_mixed_case(document: Document) -> list[Passage]:
    """Live captions are typed in capitals. Adverts bring their own, which mostly are not."""
    transcript = document.transcript
    if transcript.language.units_per_word > 1:
        return []
    letters = transcript.classes == LETTER
    capitals = letters & (transcript.characters != transcript.codes)
    if np.count_nonzero(capitals) <= UPPER_CASE_SHARE * np.count_nonzero(letters):
        return []
    counts, capital_counts = (np.add.reduceat(each, document.offsets[:-1], dtype=int) for each in (letters, capitals))
    flags = 2 * capital_counts < counts
    flags[1:-1] |= flags[:-2] & flags[2:]
    sentences, seconds = MIN_BOILERPLATE
    return [
        (first, last)
        for first, last in _runs(flags)
        if last - first >= sentences and seconds <= document.times[last] - document.times[first] <= MAX_BREAK_SECONDS
    ]


@compiled
def mostly(chances: Floats, times: Floats, boundaries: Ints) -> Flags:
    """Whether something holds for most of each segment's time."""
    holds, first = np.empty(len(boundaries) + 1, np.bool_), 0
    for segment in range(len(holds)):
        end, lead = boundaries[segment] if segment < len(boundaries) else len(chances), 0.0
        for sentence in range(first, end):
            lead += (chances[sentence] - 0.5) * (times[sentence + 1] - times[sentence])
        holds[segment], first = lead > 0, end
    return holds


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
