"""Form sentences, the pieces between which a story can start, from caption fragments, clauses or long segments."""

import numpy as np

from storyseg.analysis.transcript import Transcript
from storyseg.arrays import Flags, Ints, compiled
from storyseg.languages import INSIDE_WORD
from storyseg.languages.text import APOSTROPHE, CLOSER, COMMA, DIGIT, HAN, LETTER, PERIOD, SPACE, STOP

BREAKING_PAUSE = 1.0
MAX_JOINED_SECONDS = 20  # past this, lines without a full stop between them are taken to lack punctuation
MAX_OPEN_SECONDS = 12  # a longer piece that does not end in a full stop is split
MAX_CLOSED_SECONDS = 60  # and this is the limit for one that does
CHUNK_SECONDS = 2
_TITLES = np.array([int.from_bytes(title) for title in b"mr mrs ms dr st sen rep gov gen lt col sgt prof vs".split()])
_TURN_MARK, _MUSIC_MARK = ord(">"), ord("♪")


def find_sentences(transcript: Transcript, roles: Ints) -> Ints:
    """Where each sentence starts in the text, followed by the text's length. Every sentence holds a unit."""
    size = len(transcript.text)
    stops = np.empty(size + 1, np.int64)
    stops = stops[: _after_stops(transcript.codes, transcript.classes, _TITLES, stops)]
    lines = transcript.utterance_offsets[:-1]
    line_units = transcript.units_before[lines]
    closed = np.zeros(len(transcript.units.ids) + 1, np.bool_)  # by unit: a sentence ends just before it
    closed[transcript.units_before[stops]] = True
    kept = closed[line_units] | ~_continues(transcript, line_units, closed)

    if ">>" in transcript.text or "＞＞" in transcript.text:  # a captioner's mark opens a sentence, wherever it stands
        arrows = np.concatenate(([False], transcript.codes == _TURN_MARK))
        stops = np.concatenate((stops, np.flatnonzero(~arrows[:-2] & arrows[1:-1] & arrows[2:])))
    opens_line = np.zeros_like(closed)
    opens_line[line_units[kept]] = True
    starts = np.concatenate((lines[kept], stops[~opens_line[transcript.units_before[stops]]]))
    starts = _one_per_unit(transcript, starts)
    return _split_long(transcript, starts, closed, roles)


def find_fragments(transcript: Transcript, sentences: Ints) -> Ints:
    """The same, split at every clause and utterance too, as a recogniser that does not punctuate would give it."""
    starts = (sentences[:-1], transcript.utterance_offsets[:-1], clause_starts(transcript.classes))
    return _one_per_unit(transcript, np.concatenate(starts))


def _continues(transcript: Transcript, line_units: Ints, closed: Flags) -> Flags:
    """Which utterances, unless a full stop comes before them, carry on the sentence of the one before."""
    lines = transcript.utterance_offsets[:-1]
    if len(lines) == 1 or np.count_nonzero(closed[line_units]) > 0.7 * len(lines):  # the lines are sentences already
        return np.zeros(len(lines), np.bool_)
    edges = np.concatenate(([0], np.flatnonzero(closed), [len(closed) - 1]))
    around = np.searchsorted(edges[:-1], line_units, "right")
    seconds = transcript.unit_clock[edges[around]] - transcript.unit_clock[edges[around - 1]]
    last = np.maximum(0, lines - 1 - (transcript.classes[lines - 1] == SPACE))
    continues = ((seconds <= MAX_JOINED_SECONDS) & closed.any()) | (transcript.classes[last] == COMMA)
    continues &= (transcript.codes[lines] != _TURN_MARK) & (transcript.codes[last] != _MUSIC_MARK)
    if transcript.has_clock:
        continues &= transcript.silences < BREAKING_PAUSE
    return continues


def _one_per_unit(transcript: Transcript, starts: Ints) -> Ints:
    """Leave the last start before each unit, so that notes and loops go with the sentence before them."""
    starts = np.sort(starts)
    units = transcript.units_before[starts]
    keep = (units > 0) & (units < np.concatenate((units[1:], [len(transcript.units.ids)])))
    return np.concatenate(([0], starts[keep], [len(transcript.text)]))


def _split_long(transcript: Transcript, starts: Ints, closed: Flags, roles: Ints) -> Ints:
    """Split overlong pieces at the best places they have: utterances, then clauses, then words."""
    for level in ("utterances", "clauses", "words"):
        units = transcript.units_before[starts]
        limits = np.where(closed[units[1:]], MAX_CLOSED_SECONDS, MAX_OPEN_SECONDS)
        overlong = transcript.unit_clock[units[1:]] - transcript.unit_clock[units[:-1]] > limits
        if not overlong.any():
            break
        if level == "utterances":
            places = transcript.utterance_offsets[:-1]
        elif level == "clauses":
            places = clause_starts(transcript.classes)
        else:
            places = transcript.units.offsets[roles != INSIDE_WORD]
            places = places[np.unique(transcript.nominal_time(places) // CHUNK_SECONDS, return_index=True)[1]]
        places = places[overlong[np.searchsorted(starts, places, "right") - 1]]
        starts = _one_per_unit(transcript, np.concatenate((starts[:-1], places)))
    return starts


def clause_starts(classes: Ints) -> Ints:
    """Offsets just past a comma and its space, or past a space between Chinese characters."""
    before, after = classes[:-2], classes[2:]
    spaced = (classes[1:-1] == SPACE) & ((before == COMMA) | ((before == HAN) & (after == HAN)))
    unspaced = (classes[1:-1] == COMMA) & (after != SPACE) & ((before != DIGIT) | (after != DIGIT))
    if np.count_nonzero(spaced) > len(classes) / 4:  # the spaces part words, not clauses
        spaced &= before == COMMA
    return np.flatnonzero(spaced | unspaced) + 2


@compiled
def _after_stops(codes: Ints, classes: Ints, titles: Ints, stops: Ints) -> int:
    """Write the offset that follows each sentence end, past its closing quotes and spaces, and return how many."""
    count = 0
    for at in range(len(codes)):
        kind = classes[at]
        if STOP <= kind <= PERIOD:
            word, letters = np.int64(0), 0  # the last five letters before it
            while letters < min(5, at) and classes[at - letters - 1] == LETTER:
                word, letters = word | np.int64(codes[at - letters - 1]) << 8 * letters, letters + 1
            after = at + 1
            while after < len(codes) and (classes[after] == CLOSER or classes[after] == APOSTROPHE):
                after += 1
            following = np.int64(classes[after]) if after < len(codes) else SPACE
            ends = following not in (STOP, PERIOD, COMMA)
            if kind == PERIOD:
                initial = letters == 1 and (at < 2 or classes[at - 2] != APOSTROPHE)
                ends = following in (SPACE, HAN) and not initial
                for title in titles:
                    ends = ends and word != title
            while after < len(codes) and classes[after] == SPACE:
                after += 1
            if ends and (count == 0 or stops[count - 1] != after):
                stops[count] = after
                count += 1
    return count
