"""Adverts, teasers and sign-offs: which segments they are, and where one break ends."""

import numpy as np

from storyseg.analysis.document import Document
from storyseg.arrays import Flags, Floats, Ints, compiled, subroutine
from storyseg.languages.text import LETTER
from storyseg.methods.fused.evidence import COLUMNS

# The fewest sentences and seconds. Less is a stock phrase, but a sign-off can be brief.
MIN_BOILERPLATE, MIN_SIGN_OFF = (3, 10), (2, 5)
MAX_BOILERPLATE_SECONDS = 120  # longer is a report that is shown again
MAX_BREAK_SECONDS = 360
UPPER_CASE_SHARE = 0.6  # of the letters, in a program that is captioned in capitals

type Passages = Ints  # a row for each, with the gaps at its ends

NO_PASSAGES = np.empty((0, 2), np.int64)


def find_boilerplate(evidence: Floats, times: Floats) -> Passages:
    """Those that come word for word on several days: an advert, a sign-on or a sign-off."""
    return _repeated_passages(evidence[:, COLUMNS["repeats"]].astype(np.float32), times)


@compiled
def _repeated_passages(repeats: Floats, times: Floats) -> Passages:
    flags, count = np.empty(len(repeats), np.bool_), 0
    for sentence in range(len(flags)):  # if most repeats, it is aired again
        flags[sentence] = repeats[sentence, 0] > 0.5 >= repeats[0, 1]
    passages = _runs(_bridged(flags))
    for first, last in passages:
        sentences, seconds = MIN_SIGN_OFF if last == len(flags) else MIN_BOILERPLATE
        right_length = last - first >= sentences and seconds <= times[last] - times[first] <= MAX_BOILERPLATE_SECONDS
        if right_length and repeats[first:last, 0].mean() > 0.65:
            passages[count, 0], passages[count, 1], count = first, last, count + 1
    return passages[:count]


def find_mixed_case(document: Document) -> Passages:
    """Live captions are typed in capitals. Adverts bring their own, which mostly are not."""
    transcript = document.transcript
    if transcript.language.units_per_word > 1:
        return NO_PASSAGES
    return _mixed_case(transcript.characters, transcript.codes, transcript.classes, document.offsets, document.times)


@compiled
def _mixed_case(characters: Ints, codes: Ints, classes: Ints, offsets: Ints, times: Floats) -> Passages:
    flags, all_letters, all_capitals, count = np.empty(len(offsets) - 1, np.bool_), 0, 0, 0
    for sentence in range(len(flags)):
        letters = capitals = 0
        for at in range(np.uint64(offsets[sentence]), np.uint64(offsets[sentence + 1])):
            letters += classes[at] == LETTER
            capitals += (classes[at] == LETTER) & (characters[at] != codes[at])
        flags[sentence] = 2 * capitals < letters
        all_letters, all_capitals = all_letters + letters, all_capitals + capitals
    passages, (sentences, seconds) = _runs(_bridged(flags)), MIN_BOILERPLATE
    for first, last in passages if all_capitals > UPPER_CASE_SHARE * all_letters else passages[:0]:
        if last - first >= sentences and seconds <= times[last] - times[first] <= MAX_BREAK_SECONDS:
            passages[count, 0], passages[count, 1], count = first, last, count + 1
    return passages[:count]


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


@compiled
def within_breaks(non_story: Flags, edges: Floats) -> Flags:
    """Which segments carry on a break. A break is one segment, however many adverts it holds."""
    within = np.zeros(len(non_story), np.bool_)
    for first, last in _runs(non_story):
        for segment in range(first + 1, last):
            within[segment] = edges[last] - edges[first] <= MAX_BREAK_SECONDS
    return within


@subroutine
def _bridged(flags: Flags) -> Flags:
    """Sets each flag between two that are set."""
    for at in range(1, len(flags) - 1):
        flags[at] |= flags[at - 1] & flags[at + 1]
    return flags


@subroutine
def _runs(flags: Flags) -> Ints:
    """A row with the start and the end of each run of true flags."""
    runs, edges = np.empty((len(flags) // 2 + 1, 2), np.int64), 0
    for at in range(len(flags) + 1):
        if (at < len(flags) and flags[at]) != edges % 2:
            runs[edges // 2, edges % 2], edges = at, edges + 1
    return runs[: edges // 2]
