"""A person's stories for one program, kept in a form that outlives changes to its transcript. Light to import."""

from collections.abc import Iterable
from itertools import accumulate
from typing import NamedTuple

import msgspec

from storyseg.program import Program

CONTEXT = 90  # characters kept on each side of a start


class Start(msgspec.Struct, frozen=True):
    """Where a story started in the transcript that was corrected."""

    utterance_index: int
    char_offset: int
    kind: str | None  # "story" or "non_story"; None where the labels give no kinds
    title: str | None
    words_before: str
    words_after: str


class Correction(msgspec.Struct, frozen=True):
    starts: list[Start]  # in order; the first is the program's opening


class Placed(NamedTuple):
    program: Program  # with the starts that were found as its labels
    titles: list[str | None]  # for each of its stories
    lost: list[str]  # a line for each start that was not found
    kinds: list[str] | None  # for each of its stories; None where the labels give no kinds


def words_around(program: Program, places: Iterable[tuple[int, int]]) -> list[tuple[str, str]]:
    """The text before and after each utterance index and character offset."""
    text = " ".join(utterance.text for utterance in program.utterances)
    firsts = [0, *accumulate(len(utterance.text) + 1 for utterance in program.utterances)]
    offsets = [firsts[index] + offset for index, offset in places]
    return [(text[max(0, at - CONTEXT) : at].strip(), text[at : at + CONTEXT].strip()) for at in offsets]


def place(correction: Correction, program: Program) -> Placed:
    """Find each start in the program's present transcript."""
    starts = correction.starts
    places: list[tuple[int, int] | None] = [(start.utterance_index, start.char_offset) for start in starts]
    if not _still_in_place(starts, program):
        from storyseg.corrections.anchoring import find_again

        places = find_again(starts, program)
    found = {at: start for at, start in zip(places, starts, strict=True) if at is not None}
    kinds = [start.kind or "story" for start in found.values()] if any(start.kind for start in starts) else None
    fillers = {index for (index, _), start in found.items() if start.kind == "non_story"}
    labelled = msgspec.structs.replace(
        program,
        story_starts=[index for index, _ in found],
        story_offsets=[offset for _, offset in found] if any(offset for _, offset in found) else None,
        non_story_starts=None if kinds is None else sorted(fillers),
    )
    lost = [_describe(start) for at, start in zip(places, starts, strict=True) if at is None]
    return Placed(labelled, [start.title for start in found.values()], lost, kinds)


def _still_in_place(starts: list[Start], program: Program) -> bool:
    utterances = program.utterances
    places = [(start.utterance_index, start.char_offset) for start in starts]
    if any(index >= len(utterances) or offset >= max(1, len(utterances[index].text)) for index, offset in places):
        return False
    for start, (before, after) in zip(starts, words_around(program, places), strict=True):
        if not (_open_alike(start.words_after, after) and _open_alike(start.words_before[::-1], before[::-1])):
            return False
    return True


def _open_alike(kept: str, present: str) -> bool:
    """Spaces are left out, since the report joins utterances in another way, and so keeps a little more or less."""
    kept, present = "".join(kept.split()), "".join(present.split())
    return kept[: CONTEXT // 2] == present[: CONTEXT // 2]


def _describe(start: Start) -> str:
    titled = f" titled {start.title!r}" if start.title else ""
    return f"the story{titled} that opened with {start.words_after[:40]!r} is no longer found"
