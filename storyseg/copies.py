"""Telling when two inputs are one broadcast, and which copy of it counts."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Protocol

import msgspec
import numpy as np

from storyseg.program import Program, Rejection, location
from storyseg.readers import names, pieces

SUPERSEDED = "superseded by"  # opens the reason of a copy that does not count
SHINGLE = 8  # characters
SKETCH_SIZE = 32
SAME_RECORDING = 0.7  # the share of shingles in common; two editions of one show stay far below it
_POOREST_FIRST = ("txt", "tsv", "srt", "vtt", "json")  # what Whisper writes of one recording
_NUMBER = re.compile(r"\d{1,40}")


def place(source: str, line: int | None = None) -> tuple[str, str, int]:
    """The order of the input: by path, with numbers in their order (shard-10 after shard-9), and then by line."""
    return _NUMBER.sub(lambda number: number[0].zfill(40), source), source, line or 0


def same_sequence(first: str, second: str) -> bool:
    """Whether two paths differ only in their numbers, so that their order is the order in time."""
    return _NUMBER.sub("", first) == _NUMBER.sub("", second)


def named_by_file(program: Program) -> bool:
    return program.program_id == program.source or program.program_id.startswith(f"{program.source}#")


def recording_of(source: str) -> tuple[str, str]:
    """The name and the folder that all of a recording's files share, whatever their format and compression."""
    return names.stem(source), source.rpartition("/")[0]


def richness(program: Program) -> int:
    """Ranks the files of one recording by what they say beyond its words."""
    first, extension = program.utterances[0], names.extension(program.source)
    rank = _POOREST_FIRST.index(extension if extension in _POOREST_FIRST else "srt")
    return 1 + rank + 10 * any(each.speaker for each in program.utterances) + 20 * (first.start is not None)


def shingles(text: str) -> np.ndarray:
    """A hash of each run of letters and digits, whatever the spacing, the punctuation and the letter case."""
    codes = np.frombuffer(text.lower().encode("utf-32-le", "replace"), np.uint32)
    # Unsigned, so that each difference tests a range.
    marks = (codes - 0x2000 < 0x70) | (codes - 0x3000 < 0x40) | (codes - 0xFF00 < 0x21)
    kept = codes[(codes - ord("a") < 26) | (codes - ord("0") < 10) | ((codes > 0xBF) & ~marks)]
    hashes = np.concatenate((kept, np.zeros(max(0, SHINGLE - len(kept)), np.uint32)), dtype=np.uint64)
    for width in (1, 2, 4):
        hashes = (hashes[:-width] * np.uint64(0x9E3779B97F4A7C15) + hashes[width:]) * np.uint64(0xD6E8FEB86659FD93)
        hashes ^= hashes >> np.uint64(32)
    return hashes


class Fingerprint(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """A program's words in a few bytes, the same in every format."""

    words: bytes  # a digest of them all
    sketch: tuple[int, ...]  # the smallest hashes of their shingles

    @classmethod
    def of(cls, program: Program) -> Fingerprint:
        hashes = shingles("".join([utterance.text for utterance in program.utterances]))
        short = hashes.astype(np.uint32)
        lowest = np.partition(short, 4 * SKETCH_SIZE)[: 4 * SKETCH_SIZE] if len(short) > 4 * SKETCH_SIZE else short
        return cls(hashlib.sha256(hashes.data).digest()[:12], tuple(sorted(set(lowest.tolist()))[:SKETCH_SIZE]))

    def resembles(self, other: Fingerprint) -> bool:
        """By Broder's estimate of the share of shingles that the two have in common."""
        sample = sorted({*self.sketch, *other.sketch})[:SKETCH_SIZE]
        return len(set(sample).intersection(self.sketch, other.sketch)) >= SAME_RECORDING * len(sample)


class Located(Protocol):
    @property
    def source(self) -> str: ...
    @property
    def line(self) -> int | None: ...


def precedence(copy: Located, richness: int) -> tuple[int, tuple[str, str, int]]:
    """Of the copies of a program, the highest counts: the richest file of a recording, and else the last."""
    return richness, place(copy.source, copy.line)


def with_other_pieces[T: Located](winner: T, others: Iterable[T], load: Callable[[T], Program]) -> list[T]:
    """A table's rows may run on into other files. Gives the winner and those that join up with it, in order."""
    earlier, later = list[T](), list[T]()
    for other in sorted(others, key=lambda copy: place(copy.source, copy.line)):
        if other.source != winner.source:
            (earlier if place(other.source) < place(winner.source) else later).append(other)
    joined = [winner]
    for other in (*reversed(earlier), *later):
        longer = [other, *joined] if other in earlier else [*joined, other]
        if pieces.join([load(copy) for copy in longer]) is not None:
            joined = longer
    return joined


def whole(programs: Sequence[Program]) -> Program:
    """The program that these pieces make."""
    return programs[-1] if len(programs) == 1 else pieces.join(list(programs)) or programs[-1]


def superseded(copy: Located, program_id: str, winner: Located) -> Rejection:
    return Rejection(copy.source, copy.line, program_id, f"{SUPERSEDED} {location(winner.source, winner.line)}")


def group_of(program: Program) -> str:
    """Programs can be copies of each other only where this is the same."""
    return "/".join(recording_of(program.source)) if program.program_id == program.source else program.program_id


def resolve(programs: Iterable[Program]) -> tuple[list[Program], list[Rejection]]:
    """Each broadcast once, and the copies that a different one supersedes."""
    groups: dict[str, list[Program]] = defaultdict(list)
    for program in programs:
        groups[group_of(program)].append(program)
    kept: list[Program] = []
    dropped: list[Rejection] = []
    for group in groups.values():
        if len(group) == 1:
            kept += group
        elif group[0].program_id == group[0].source:
            kept += _richest_files(group)
        else:
            winner = max(reversed(group), key=lambda copy: precedence(copy, 0))
            others = (copy for copy in group if copy.rows_from_table and winner.rows_from_table)
            counted = with_other_pieces(winner, others, lambda copy: copy)
            kept.append(whole(counted))
            dropped += [
                superseded(copy, copy.program_id, winner)
                for copy in group
                if not any(
                    msgspec.structs.replace(copy, source=each.source, line=each.line) == each for each in counted
                )
            ]
    return kept, dropped


def _richest_files(files: list[Program]) -> list[Program]:
    kept: list[tuple[Fingerprint, Program]] = []
    for program in sorted(files, key=lambda copy: precedence(copy, richness(copy)), reverse=True):
        fingerprint = Fingerprint.of(program)
        if not any(fingerprint.resembles(other) for other, _ in kept):
            kept.append((fingerprint, program))
    return [program for _, program in reversed(kept)]
