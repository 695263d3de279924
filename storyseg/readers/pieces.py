"""Joining a program whose rows lie in several files of one table."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import msgspec

from storyseg.program import Program, Utterance

_NOT_LETTERS = re.compile(r"\W+")
_PHRASE_BYTES = 24  # eight Chinese characters, or five English words


class _Row(NamedTuple):
    place: float
    piece: int
    position: tuple[int, int]  # its piece and its index there, which order rows with the same place
    utterance: Utterance


def join(programs: Sequence[Program]) -> Program | None:
    """One program from same-id programs in file order, or None if the last is a version that replaces all the others.

    Of two versions of one piece, the later is used. The result has the `source` and `line` of its first piece.
    """
    pieces: list[Program] = []
    for program in reversed(programs):
        if not program.rows_from_table:
            break
        if not any(_are_rivals(program, later) for later in pieces):
            pieces.insert(0, program)
    if len(pieces) < 2:
        return None
    rows: list[_Row] = []
    for row in _rows(pieces):
        if rows and rows[-1].piece != row.piece:
            before, start = rows[-1].utterance, row.utterance.start
            if before == row.utterance and start is not None:
                continue  # both files hold the row at their edge
            if start is not None and before.start is not None and before.start <= start < (before.end or 0):
                rows[-1] = rows[-1]._replace(utterance=msgspec.structs.replace(before, end=start))
        rows.append(row)
    stated = {
        field: next((value for piece in pieces if (value := getattr(piece, field)) is not None), None)
        for field in ("language", "series", "aired_at", "metadata")
    }
    # Every labelled piece claims that a story opens at its first row.
    opening = {(number, index) for number, piece in enumerate(pieces) for index in piece.story_starts or () if index}
    return msgspec.structs.replace(
        pieces[0],
        utterances=[row.utterance for row in rows],
        utterance_indexes=[row.place for row in rows] if all(piece.utterance_indexes for piece in pieces) else None,
        story_starts=[n for n, row in enumerate(rows) if not n or row.position in opening] if opening else None,
        **stated,
    )


def _rows(pieces: Sequence[Program]) -> list[_Row]:
    """In the order of `utterance_index`, else of time, else of the files."""
    numbered = all(piece.utterance_indexes for piece in pieces)
    return sorted(
        _Row(
            piece.utterance_indexes[index] if numbered and piece.utterance_indexes else utterance.start or 0.0,
            number,
            (number, index),
            utterance,
        )
        for number, piece in enumerate(pieces)
        for index, utterance in enumerate(piece.utterances)
    )


def _are_rivals(first: Program, second: Program) -> bool:
    timed = first.utterances[0].start is not None
    if timed != (second.utterances[0].start is not None):
        return True
    fewest = min(len(first.utterances), len(second.utterances))
    if first.utterance_indexes and second.utterance_indexes:
        return len(set(first.utterance_indexes) & set(second.utterance_indexes)) > fewest / 5
    if not timed:
        return first.aired_at != second.aired_at or _share_text(first, second)
    spoken_over = sum(
        row.piece != following.piece and following.place <= (row.place + (row.utterance.end or 0)) / 2
        for row, following in pairwise(_rows([first, second]))
    )
    return spoken_over > fewest / 5 or _share_text(first, second)


def _share_text(*programs: Program) -> bool:
    """Whether most of the shorter one's phrases are in the other."""
    shorter, longer = sorted(
        (_NOT_LETTERS.sub("", "".join(u.text for u in program.utterances)).lower().encode() for program in programs),
        key=len,
    )
    step = max(_PHRASE_BYTES, len(shorter) // 50)
    phrases = [shorter[start : start + 2 * _PHRASE_BYTES] for start in range(0, len(shorter), step)]
    return sum(phrase in longer for phrase in phrases) > len(phrases) / 2
