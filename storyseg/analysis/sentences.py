"""Form sentences, the pieces between which a story can start, from caption fragments, clauses or long segments.

While they are formed, `opens` holds for each unit the offset of the sentence that it opens, or 0. Of several starts
before one unit the last counts, so that notes and loops go with the sentence before them.
"""

from collections.abc import Callable

import numpy as np

from storyseg.analysis.transcript import Transcript
from storyseg.arrays import Flags, Floats, Ints, compiled, subroutine
from storyseg.languages import INSIDE_WORD
from storyseg.languages.text import APOSTROPHE, CLOSER, COMMA, DIGIT, HAN, LETTER, PERIOD, SPACE, STOP

BREAKING_PAUSE = 1.0
MAX_JOINED_SECONDS = 20  # past this, lines without a full stop between them are taken to lack punctuation
MAX_OPEN_SECONDS = 12  # a longer piece that does not end in a full stop is split
MAX_CLOSED_SECONDS = 60  # and this is the limit for one that does
CHUNK_SECONDS = 2
_TITLES = tuple(map(int.from_bytes, b"mr mrs ms dr st sen rep gov gen lt col sgt prof vs".split()))
_TURN_MARK, _MUSIC_MARK = ord(">"), ord("♪")


def find_sentences(transcript: Transcript, roles: Ints) -> Ints:
    """Where each sentence starts in the text, followed by the text's length. Every sentence holds a unit."""
    lines, units_before, clock = transcript.utterance_offsets[:-1], transcript.units_before, transcript.unit_clock
    silences = transcript.silences if transcript.has_clock else np.zeros(len(lines))
    codes, classes = transcript.codes, transcript.classes
    (signs,) = ((classes == STOP) | (classes == PERIOD) | (codes == _TURN_MARK)).nonzero()
    opens, closed = _open_sentences(codes, classes, signs, lines, silences, units_before, clock)
    for places in _places_to_split(transcript, roles):
        starts = _list_starts(opens, len(transcript.text))
        if not len(overlong := _overlong(starts, units_before, closed, clock)):
            return starts
        _open_within(opens, places(), units_before, overlong)
    return _list_starts(opens, len(transcript.text))


def find_fragments(transcript: Transcript, sentences: Ints) -> Ints:
    """The same, split at every clause and utterance too, as a recogniser that does not punctuate would give it."""
    opens, size = np.zeros(len(transcript.unit_clock), np.int32), len(transcript.text)
    for places in (sentences[:-1], transcript.utterance_offsets[:-1], clause_starts(transcript.classes)):
        _open_within(opens, places, transcript.units_before, np.array([[0, size]]))
    return _list_starts(opens, size)


def _places_to_split(transcript: Transcript, roles: Ints) -> tuple[Callable[[], Ints], ...]:
    """For overlong pieces, the best first: utterances, then clauses, then words."""

    def words() -> Ints:
        places = transcript.units.offsets[roles != INSIDE_WORD].astype(np.int64)
        return places[np.unique(transcript.nominal_time(places) // CHUNK_SECONDS, return_index=True)[1]]

    return lambda: transcript.utterance_offsets[:-1], lambda: clause_starts(transcript.classes), words


def clause_starts(classes: Ints) -> Ints:
    """Offsets just past a comma and its space, or past a space between Chinese characters."""
    before, after = classes[:-2], classes[2:]
    spaced = (classes[1:-1] == SPACE) & ((before == COMMA) | ((before == HAN) & (after == HAN)))
    unspaced = (classes[1:-1] == COMMA) & (after != SPACE) & ((before != DIGIT) | (after != DIGIT))
    if np.count_nonzero(spaced) > len(classes) / 4:  # the spaces part words, not clauses
        spaced &= before == COMMA
    return np.flatnonzero(spaced | unspaced) + 2


@compiled
def _open_sentences(
    codes: Ints, classes: Ints, signs: Ints, lines: Ints, silences: Floats, units_before: Ints, clock: Floats
) -> tuple[Ints, Flags]:
    """`opens`, by punctuation and utterances, and for each unit whether a full stop comes just before it."""
    opens, closed = np.zeros(len(clock), np.int32), np.zeros(len(clock), np.bool_)
    edges, count = np.empty(len(signs) + 2, np.int64), 1  # the closed units, between the first unit and the end
    for at in signs:
        if codes[at] != _TURN_MARK:
            after = _after_stop(codes, classes, at)
            if after > 0:
                unit = units_before[after]
                opens[unit], closed[unit], edges[count], count = after, True, unit, count + 1
        elif _starts_turn_mark(codes, at):  # it opens a sentence, wherever it stands
            opens[units_before[at]] = at
    edges[0], edges[count] = 0, len(clock) - 1
    _open_lines(codes, classes, lines, silences, units_before, clock, edges[: count + 1], closed, opens)
    return opens, closed


@subroutine
def _starts_turn_mark(codes: Ints, at: int) -> bool:
    """A captioner's `>>`."""
    return at + 1 < len(codes) and codes[at + 1] == _TURN_MARK and (at == 0 or codes[at - 1] != _TURN_MARK)


@subroutine
def _after_stop(codes: Ints, classes: Ints, at: int) -> int:
    """The offset past a stop's closing quotes and spaces, or 0 if it ends no sentence."""
    after = at + 1
    while after < len(codes) and (classes[after] == CLOSER or classes[after] == APOSTROPHE):
        after += 1
    following = np.int64(classes[after]) if after < len(codes) else SPACE
    ends = following not in (STOP, PERIOD, COMMA)
    if classes[at] == PERIOD:
        word, letters = np.int64(0), 0  # the last five letters before it
        while letters < min(5, at) and classes[at - letters - 1] == LETTER:
            word, letters = word | np.int64(codes[at - letters - 1]) << 8 * letters, letters + 1
        initial = letters == 1 and (at < 2 or classes[at - 2] != APOSTROPHE)
        ends = following in (SPACE, HAN) and not initial and word not in _TITLES
    while after < len(codes) and classes[after] == SPACE:
        after += 1
    return after if ends else 0


@subroutine
def _open_lines(
    codes: Ints,
    classes: Ints,
    lines: Ints,
    silences: Floats,
    units_before: Ints,
    clock: Floats,
    edges: Ints,
    closed: Flags,
    opens: Ints,
) -> None:
    """An utterance opens a sentence unless it carries on that of the one before."""
    closed_lines, edge, punctuated = 0, 1, len(edges) > 2
    for line in lines:
        closed_lines += closed[units_before[line]]
    are_sentences = closed_lines > 0.7 * len(lines)
    for number in range(1, len(lines)):
        line = lines[number]
        unit, last = units_before[line], max(0, line - 1 - (classes[line - 1] == SPACE))
        while edge + 1 < len(edges) and edges[edge] <= unit:
            edge += 1
        seconds = clock[edges[edge]] - clock[edges[edge - 1]]
        continues = (punctuated and seconds <= MAX_JOINED_SECONDS) or classes[last] == COMMA
        continues &= codes[line] != _TURN_MARK and codes[last] != _MUSIC_MARK and silences[number] < BREAKING_PAUSE
        if are_sentences or closed[unit] or not continues:
            opens[unit] = line


@compiled
def _list_starts(opens: Ints, size: int) -> Ints:
    starts, count = np.empty(len(opens) + 1, np.int64), 1
    for unit in range(1, len(opens) - 1):
        if opens[unit]:
            starts[count], count = opens[unit], count + 1
    starts[0], starts[count] = 0, size
    return starts[: count + 1].copy()


@compiled
def _overlong(starts: Ints, units_before: Ints, closed: Flags, clock: Floats) -> Ints:
    """A row with the start and the end of each piece that is too long."""
    pieces, count = np.empty((len(starts), 2), np.int64), 0
    for piece in range(len(starts) - 1):
        first, end = units_before[starts[piece]], units_before[starts[piece + 1]]
        pieces[count, 0], pieces[count, 1] = starts[piece], starts[piece + 1]
        count += clock[end] - clock[first] > (MAX_CLOSED_SECONDS if closed[end] else MAX_OPEN_SECONDS)
    return pieces[:count]


@compiled
def _open_within(opens: Ints, places: Ints, units_before: Ints, pieces: Ints) -> None:
    """Opens a sentence at each of the ascending `places` that lies in one of the pieces."""
    piece = 0
    for place in places:
        while piece < len(pieces) and pieces[piece, 1] <= place:
            piece += 1
        if piece < len(pieces) and pieces[piece, 0] <= place:
            opens[units_before[place]] = max(opens[units_before[place]], place)
