"""Which show a program belongs to: its `series` where one is stated, and else found from the programs."""

import hashlib
from collections import defaultdict
from collections.abc import Container, Iterable
from functools import cached_property
from itertools import count

import msgspec
import numpy as np

from storyseg.fitting.clustering import CERTAINTY, cluster, split
from storyseg.fitting.profile_sample import ProfileSample
from storyseg.fitting.profiles import Profile, profile_for_sample, profile_of
from storyseg.fitting.signatures import NEWS, Signature, Signatures
from storyseg.fitting.style import SCRIPTS
from storyseg.program import Program

__all__ = ["STRAYS", "Profile", "ProfileSample", "Shows", "find_shows", "profile_for_sample", "profile_of"]

FOUND = "~"  # starts the name of every show that no `series` states
STRAYS = f"{FOUND}other"  # the show of the programs that fit no other
MAX_FOUND_SHOWS = 2000
DOUBLE = 0.09  # the distance within which a young show proves to be an older one
MATURE = 128  # programs, after which a signature stays as it is
SURE, MAX_UNSURE = 48, 400  # programs: of a show that is no longer split, and kept in all for splitting
ESTABLISHED = 3  # programs. A smaller group may be chance
MAX_NEW_SMALL_SHOWS, MAX_SMALL_SHOWS = 12, 48  # more than that are strays
REMEMBERED_STRAYS = 500  # in each script, since any of them may be the first program of a show
# A wrong show's fit does far more harm than none, so a single program must lie this near, whatever the night's news.
BELONGS = 0.18
SERVES = 0.14  # the same by style alone, for a program that bears another name


class Shows(msgspec.Struct, frozen=True, dict=True):
    names: tuple[str, ...] = ()
    signatures: tuple[Signature, ...] = ()  # one for each script of a show, and many of `STRAYS`
    unsure: tuple[Signature, ...] = ()  # the programs of young shows without a name, each of which may yet prove two

    @classmethod
    def stated(cls, names: Iterable[str]) -> Shows:
        return cls(tuple(names))

    def show_of(self, profile: Profile) -> str:
        if profile.series:
            return profile.series
        if not profile.style:
            return self._by_name.get(profile.name, STRAYS)
        if profile.script not in self._by_script:
            return STRAYS
        shows, signatures = self._by_script[profile.script]
        own = Signatures([Signature.of(profile)])
        (distances,), (limits,) = own.compare(signatures)
        best = int((distances + CERTAINTY * limits).argmin())
        return shows[best] if distances[best] < max(BELONGS, limits[best] - NEWS * signatures.settled[best]) else STRAYS

    def nearest(self, profile: Profile, among: Container[str]) -> str | None:
        """Of some shows, the one whose fit would serve a program whatever its series, if any would."""
        if (show := self.show_of(msgspec.structs.replace(profile, series=None))) in among:
            return show
        if profile.script not in self._by_script:
            return None
        shows, signatures = self._by_script[profile.script]
        (distances,) = Signatures([Signature.of(profile)]).style_distances(signatures)
        near = np.flatnonzero(distances < SERVES)
        return next((shows[at] for at in near[distances[near].argsort()].tolist() if shows[at] in among), None)

    def extended(self, sample: ProfileSample) -> Shows:
        """With shows for the programs that fit no known one, and with young shows' signatures sharpened."""
        names = dict.fromkeys([*self.names, *sorted(sample.series)])
        seen = {member for signature in self.signatures for member in signature.members}
        offered = [(profile.series, Signature.of(profile)) for profile in sample.profiles()]
        signatures: list[Signature] = []
        unsure: list[Signature] = []
        for script in SCRIPTS:
            new: dict[str | None, list[Signature]] = defaultdict(list)
            for series, signature in offered:
                if signature.script == script and seen.isdisjoint(signature.members):
                    new[series].append(signature)
            members: dict[str, list[Signature]] = defaultdict(list)
            for signature in self.unsure:
                if signature.script == script:
                    members[signature.show].append(signature)
            known = _extended([each for each in self.signatures if each.script == script], new, members, names)
            signatures += known
            for each in known:
                if not each.name and each.programs < SURE and len(unsure) + each.programs <= MAX_UNSURE:
                    unsure += [msgspec.structs.replace(member, show=each.show) for member in members[each.show]]
        names |= dict.fromkeys(signature.show for signature in signatures)
        return Shows(tuple(names), tuple(signatures), tuple(unsure))

    @cached_property
    def _by_script(self) -> dict[str, tuple[list[str], Signatures]]:
        scripts = {script: [each for each in self.signatures if each.script == script] for script in SCRIPTS}
        return {script: ([each.show for each in own], Signatures(own)) for script, own in scripts.items() if own}

    @cached_property
    def _by_name(self) -> dict[str, str]:
        return {each.name: each.show for each in sorted(self.signatures, key=lambda each: each.programs) if each.name}


def find_shows(programs: Iterable[Program]) -> tuple[Shows, dict[str, list[Program]]]:
    """The shows of programs that are all in memory, and the programs of each."""
    profiles, sample = [(program, profile_for_sample(program)) for program in programs], ProfileSample()
    for program, profile in profiles:
        sample.add(profile, program)
    sample.add_styles(lambda program: program)
    shows = Shows().extended(sample)
    members: dict[str, list[Program]] = defaultdict(list)
    for program, profile in profiles:
        members[shows.show_of(profile)].append(program)
    return shows, members


def _extended(
    signatures: list[Signature],
    new: dict[str | None, list[Signature]],
    members: dict[str, list[Signature]],
    names: dict[str, None],
) -> list[Signature]:
    """The signatures of one script, given new programs by series. It brings `members` and `names` up to date."""
    unnamed = new.pop(None, [])
    strays = [each for each in signatures if each.show == STRAYS]
    known = [_sharpened(each, new.pop(each.show, [])) for each in signatures if each.show != STRAYS]
    known += [Signature.joined(parts, series) for series, parts in new.items() if series]
    if not unnamed:
        return known + strays

    joining, groups = cluster(unnamed + strays, known)
    for index, (signature, joiners) in enumerate(zip(known, joining, strict=True)):
        if joiners and members[signature.show]:
            members[signature.show], *others = split(members[signature.show] + joiners)
            known[index] = Signature.joined(members[signature.show], signature.show)
            groups += others
        else:
            known[index] = _sharpened(signature, joiners)
    known = _without_doubles(known)

    means = sorted(zip(map(Signature.joined, groups), groups, strict=True), key=lambda pair: -pair[0].programs)
    small = sum(not _established(mean) for mean, _ in means)
    young = sum(not _established(each) and each.show.startswith(FOUND) for each in known)
    pooling = small > MAX_NEW_SMALL_SHOWS or small + young > MAX_SMALL_SHOWS
    room, pooled = MAX_FOUND_SHOWS - sum(name.startswith(FOUND) and name != STRAYS for name in names), []
    for mean, group in means:
        if room > 0 and (_established(mean) or not pooling):
            name = _new_name(mean, names)
            known.append(msgspec.structs.replace(mean, show=name))
            names[name], members[name], room = None, group, room - 1
        else:
            pooled.append(msgspec.structs.replace(mean, show=STRAYS))
    earlier = {each: age for age, each in enumerate(strays, 1)}
    return known + sorted(pooled, key=lambda each: earlier.get(each, 0))[:REMEMBERED_STRAYS]


def _established(signature: Signature) -> bool:
    return signature.programs >= ESTABLISHED or (signature.programs > 1 and bool(signature.name))


def _sharpened(signature: Signature, new: list[Signature]) -> Signature:
    return signature if signature.programs >= MATURE else Signature.joined([signature, *new], signature.show)


def _without_doubles(signatures: list[Signature]) -> list[Signature]:
    """An unusual program can found a show that then grows like its true one. Such a show takes no more programs."""
    young = [each for each in signatures if each.show.startswith(FOUND) and 1 < each.programs < MATURE]
    if not young:
        return signatures
    rows, columns = Signatures(young), Signatures(signatures)
    doubles = ((rows.compare(columns)[0] < DOUBLE) & (rows.programs[:, None] < columns.programs)).any(axis=1)
    retired = {each.show for each, double in zip(young, doubles, strict=True) if double}
    return [each for each in signatures if each.show not in retired]


def _new_name(signature: Signature, taken: Container[str]) -> str:
    digest = hashlib.blake2b(signature.style, digest_size=3).hexdigest()
    base = FOUND + (signature.name or signature.folder or f"show-{digest}")
    names = (base if number == 1 else f"{base}-{number}" for number in count(1))
    return next(name for name in names if name not in taken and name != STRAYS)
