"""A bounded sample of profiles, from which shows are found."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Hashable
from typing import Any

import msgspec
import numpy as np

from storyseg.fitting import style
from storyseg.fitting.profiles import Profile, with_style
from storyseg.program import Program


class _FairSample[T]:
    """Strata take turns, each giving its member of the next lowest hash, so a small one survives beside a huge one.

    More members only move a turn later, so what a part of the archive drops, the whole drops too.
    """

    def __init__(self, size: int, turns: int) -> None:
        self._size, self._turns = size, turns
        self._strata: dict[Hashable, dict[bytes, T]] = defaultdict(dict)
        self._added = 0

    def add(self, stratum: Hashable, rank: bytes, member: T) -> None:
        self._strata[stratum][rank] = member
        self._added += 1
        if self._added > self._size:
            self.members()

    def merge(self, other: _FairSample[T]) -> None:
        for stratum, members in other._strata.items():
            for rank, member in members.items():
                self.add(stratum, rank, member)

    def members(self) -> dict[bytes, T]:
        strata, self._strata, self._added = self._strata, defaultdict(dict), 0
        turns = [
            (turn, rank, stratum)
            for stratum, members in strata.items()
            for turn, rank in enumerate(sorted(members)[: self._turns])
        ]
        for _, rank, stratum in sorted(turns)[: self._size]:
            self._strata[stratum][rank] = strata[stratum][rank]
        return {rank: member for members in self._strata.values() for rank, member in members.items()}

    def __getstate__(self) -> object:
        self.members()
        return vars(self)


class ProfileSample:
    """The same in whatever order and parts profiles are added, and when one is added twice. At most about 10 MB."""

    def __init__(self) -> None:
        self.series: set[str] = set()
        self._by_series = _FairSample[tuple[Profile, Any]](4000, 32)
        self._by_name = _FairSample[Profile](3000, 1000)
        self._by_style = _FairSample[Profile](1500, 3)  # for shows that names do not tell apart

    def add(self, profile: Profile, place: Any = None) -> None:
        """A stated series' profile may lack its style, if `add_styles` can get the program from its `place`."""
        if profile.series:
            self.series.add(profile.series)
            self._by_series.add(profile.series, _hash(profile.program_id) + _hash(profile), (profile, place))
        elif profile.style:
            rank, profile = _ranked(profile)
            self._by_name.add((profile.script, profile.name, profile.folder), rank, profile)
            favourite = int(np.frombuffer(profile.style, np.int8, style.WORDING).argmax())
            self._by_style.add((profile.script, favourite, profile.style[1 - style.FORM :]), rank, profile)

    def add_styles(self, program_at: Callable[[Any], Program]) -> None:
        for rank, (profile, place) in self._by_series.members().items():
            if place is not None:
                self._by_series.add(profile.series, rank, (with_style(profile, program_at(place)), None))

    def merge(self, other: ProfileSample) -> None:
        self.series |= other.series
        self._by_series.merge(other._by_series)
        self._by_name.merge(other._by_name)
        self._by_style.merge(other._by_style)

    def profiles(self) -> list[Profile]:
        """Those that have a style, without their ids and in the order of a hash."""
        stated = (_ranked(profile) for profile, _ in self._by_series.members().values() if profile.style)
        kept = dict(stated) | self._by_name.members() | self._by_style.members()
        return [kept[rank] for rank in sorted(kept)]


def _ranked(profile: Profile) -> tuple[bytes, Profile]:
    profile = msgspec.structs.replace(profile, program_id="")  # a rerun says nothing new
    return _hash(profile), profile


def _hash(value: object) -> bytes:
    return hashlib.blake2b(msgspec.msgpack.encode(value), digest_size=12).digest()
