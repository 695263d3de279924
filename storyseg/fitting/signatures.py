"""What a group of programs has in common, and how unlike two groups are."""

import zlib
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import msgspec
import numpy as np

from storyseg.fitting import style
from storyseg.fitting.profiles import Profile

if TYPE_CHECKING:  # that module loads numba
    from storyseg.arrays import Flags, Floats, Ints

# Two groups are one show within the sum of these distances. Different shows of one genre lie 0.1 to 0.3 apart.
DRIFT = 0.07  # how far a show moves in years
CHANCE = 0.1  # how far one program strays from its show
NEWS = 0.085  # how far one night's events move its programs, all in the same direction
# What phrases and names add to the distance, or take from it.
OTHER_PHRASES, SAME_PHRASES = 0.6, 0.2
OTHER_NAME, OTHER_NAME_IN_DOUBT = 0.1, 0.03
SAME_NAME, SAME_NAME_IN_DOUBT, SAME_NAME_SETTLED = 0.015, 0.1, 0.055

SETTLED = 24  # programs, from which a known show gets the full benefit of `NEWS` and of its name
CHANCE_PHRASES = 0.15  # what the openings of unrelated programs share
RERUN = 0.25  # programs that vary by less than this share of their noise are one text, and count once
USUAL_NAME = 0.7  # the share of a group's programs that must bear a name for it to be the group's


class Signature(msgspec.Struct, frozen=True, gc=False):
    """The mean of some programs' profiles."""

    show: str
    script: str
    programs: int
    name: str
    folder: str
    style: bytes
    noise: float  # the squared distance from the true mean that chance gives
    phrases: bytes
    recurrence: float  # how alike two of the programs open and close, from 0 to 1. For a single one, 0
    members: tuple[int, ...]  # a checksum of each, so that a program that is offered again counts once

    @classmethod
    def of(cls, profile: Profile) -> Signature:
        about = (profile.name, profile.folder, profile.style, profile.noise, profile.phrases)
        return cls("", profile.script, 1, *about, 0.0, (zlib.crc32(profile.style, _code(profile.series or "")),))

    @classmethod
    def joined(cls, parts: Sequence[Signature], show: str = "") -> Signature:
        if len(parts) == 1:
            return msgspec.structs.replace(parts[0], show=show)
        each = Signatures(parts)
        total, shares = int(each.programs.sum()), each.programs / each.programs.sum()
        mean, phrases = shares @ each.styles, shares @ each.phrases
        scatter = shares @ (each.noise * (each.programs - 1) + np.square(each.styles - mean).sum(axis=1))
        members = tuple(member for part in parts for member in part.members)
        if scatter / (total - 1) < RERUN * (shares @ (each.noise * each.programs)) / total:
            return msgspec.structs.replace(parts[int(each.programs.argmax())], show=show, members=members)
        return cls(
            show,
            parts[0].script,
            total,
            _usual([(part.name, part.programs) for part in parts], total),
            _usual([(part.folder, part.programs) for part in parts], total),
            style.to_bytes(mean),
            round(float(scatter) / (total - 1), 4),
            style.to_bytes(phrases),
            round(max(0, total * float(phrases @ phrases) - 1) / (total - 1), 3),
            members,
        )


def _usual(names: list[tuple[str, int]], total: int) -> str:
    counts: Counter[str] = Counter()
    for name, programs in names:
        counts[name] += programs
    name, programs = counts.most_common(1)[0]
    return name if programs >= USUAL_NAME * total else ""


class Signatures:
    """Signatures of one script, as arrays."""

    def __init__(self, signatures: Sequence[Signature]) -> None:
        self.styles = style.from_bytes([each.style for each in signatures])
        self.phrases = style.from_bytes([each.phrases for each in signatures])
        numbers = np.array([(each.programs, each.noise, each.recurrence) for each in signatures], np.float32)
        self.programs, self.noise, self.recurrence = numbers.T
        self.names, self.folders = np.array([(_code(each.name), _code(each.folder)) for each in signatures]).T
        self.settled = np.minimum(1, self.programs / SETTLED) * np.array([bool(each.show) for each in signatures])
        # The true mean's squared length. Chance adds to that of any sample's mean.
        self.lengths = np.vecdot(self.styles, self.styles) - self.noise
        self.doubt = self.programs**-1.5 * np.sqrt(np.maximum(1, self.noise * self.programs))

    def style_distances(self, other: Signatures) -> Floats:
        """Squared and unbiased, and relative, since the more marked a style is, the more its programs vary."""
        lengths = self.lengths[:, None] + other.lengths
        return (lengths - 2 * (self.styles @ other.styles.T)) / (1 + np.maximum(0, lengths))

    def compare(self, other: Signatures) -> tuple[Floats, Floats]:
        """The distance from each of these to each of the others, and the limit within which two are one show.

        It is that of their styles, moved by what recurring phrases and names say.
        """
        doubt = np.hypot.outer(self.doubt, other.doubt)
        shared = self.phrases @ other.phrases.T
        recurring = np.minimum.outer(self.recurrence, other.recurrence)
        same_name, other_name = _compare(self.names, other.names)
        other_name |= _compare(self.folders, other.folders)[1] & ~same_name
        likeness = SAME_PHRASES * np.maximum(0, shared - CHANCE_PHRASES) * np.minimum(1, 2 * doubt)
        distances = self.style_distances(other) - likeness
        distances += OTHER_PHRASES * recurring * np.maximum(0, recurring - shared)
        # Two shows may share an advert or a whole report, which puts them below 0 and must not outweigh their names.
        distances = np.where(other_name, np.maximum(0, distances) + OTHER_NAME + OTHER_NAME_IN_DOUBT * doubt, distances)
        # All files may bear one name, so it decides little more than what the style leaves in doubt.
        distances -= same_name * (SAME_NAME + SAME_NAME_IN_DOUBT * doubt + SAME_NAME_SETTLED * other.settled)
        return distances, DRIFT + CHANCE * doubt + NEWS * other.settled * self.programs[:, None] ** -0.15


def _code(name: str) -> int:
    return zlib.crc32(name.encode(errors="replace"))  # 0 for no name


def _compare(first: Ints, second: Ints) -> tuple[Flags, Flags]:
    """Where both have a name: whether it is the same, and whether it is another."""
    named, equal = np.logical_and.outer(first, second), np.equal.outer(first, second)
    return named & equal, named & ~equal
