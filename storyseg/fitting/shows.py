"""Which show a program belongs to: its `series` where one is stated, and else found from the programs."""

import re
from collections.abc import Container, Iterable

import msgspec

from storyseg.program import Program

STRAYS = "~other"  # the show of the programs that fit no other
MAX_FOUND_SHOWS = 2000


class Profile(msgspec.Struct, frozen=True, array_like=True):
    program_id: str
    series: str | None
    key: str = ""


def profile_of(program: Program) -> Profile:
    opening = program.utterances[0].text[:100] if program.utterances else ""
    words = (
        []
        if re.search(r"[0-9a-f]{8}", re.sub(r"\d{8}", "", program.program_id))
        else re.findall(r"[^\W\d_]{2,}", program.program_id.rpartition("/")[2])
    )
    return Profile(
        program.program_id,
        program.series or None,
        words[0] if words else "zh" if re.search("[一-鿿]", opening) else "en",
    )


class ProfileSample:
    def __init__(self) -> None:
        self.series: dict[str, str] = {}
        self.keys: set[str] = set()

    def add(self, profile: Profile) -> None:
        if profile.series:
            self.series[profile.series] = min(profile.key, self.series.get(profile.series, profile.key))
        else:
            self.keys.add(profile.key)
            if len(self.keys) > MAX_FOUND_SHOWS:
                self.keys.remove(max(self.keys))

    def merge(self, other: ProfileSample) -> None:
        for series, key in other.series.items():
            self.add(Profile("", series, key))
        for key in other.keys:
            self.add(Profile("", None, key))


class Shows(msgspec.Struct, frozen=True):
    known: tuple[tuple[str, str], ...] = ()

    @classmethod
    def stated(cls, names: Iterable[str]) -> Shows:
        return cls(tuple((name, "") for name in names))

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(name for name, _ in self.known)

    def extended(self, sample: ProfileSample) -> Shows:
        new = sample.series | {f"~{key}": key for key in sample.keys}
        names = set(self.names)
        return Shows((*self.known, *sorted(item for item in new.items() if item[0] not in names)))

    def show_of(self, profile: Profile) -> str:
        return profile.series or (f"~{profile.key}" if f"~{profile.key}" in self.names else STRAYS)

    def nearest(self, profile: Profile, among: Container[str]) -> str | None:
        return next((name for name, key in self.known if key == profile.key and name in among), None)


def find_shows(programs: Iterable[Program]) -> tuple[Shows, dict[str, list[Program]]]:
    """The shows of programs that are all in memory, and the programs of each."""
    profiles, sample = [(program, profile_of(program)) for program in programs], ProfileSample()
    for _, profile in profiles:
        sample.add(profile)
    shows = Shows().extended(sample)
    members: dict[str, list[Program]] = {}
    for program, profile in profiles:
        members.setdefault(shows.show_of(profile), []).append(program)
    return shows, members
