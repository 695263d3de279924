"""Several unnamed shows in one archive, against each show alone: python -m benchmarks.mixed_archive

The scaling of styles is learned anew without the broadcasters that are measured, unless --shipped is given.
"""

import argparse
import hashlib
import random
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from unittest import mock

from benchmarks import corpora  # isort: skip  (first, since it pins numpy to one thread)

from msgspec.structs import replace

import storyseg
from storyseg.fitting import style
from storyseg.fitting.shows import STRAYS, ProfileSample, Shows, find_shows, profile_of
from storyseg.program import Program
from tools import train_styles

# The shows of each archive, and how the files of their broadcasters start.
ARCHIVES = {
    "four Mandarin broadcasters": (
        ("xwlb/dev*", "cankao/dev*", "shows/bedtime-daily*", "shows/zaokafei-asr*"),
        ("xwlb", "cankao", "shows/bedtime", "shows/zaokafei"),
    ),
    "one broadcaster's four shows": (
        ("shows/ntd-jinwen*", "shows/ntd-reports*", "shows/ntd-paianjingqi*", "shows/ntd-pinpan*"),
        ("shows/ntd",),
    ),
    "English": (
        ("bbc-dev.csv", "cnn/*.gz", "shows/syntax-potluck*"),
        ("bbc", "cnn", "shows/cnn", "shows/captions-cnn", "shows/syntax"),
    ),
}
type Archive = Sequence[Sequence[Program]]


def unnamed(program: Program, series: str | None = None) -> Program:
    name = hashlib.blake2b(program.program_id.encode(), digest_size=8).hexdigest()
    return replace(program, program_id=name, series=series, aired_at=None, metadata=None)


def mean_f1(archive: Archive, series: Sequence[str | None]) -> float:
    """Over the shows, when each is given one of these series."""
    programs = [unnamed(program, name) for show, name in zip(archive, series, strict=True) for program in show]
    random.Random(0).shuffle(programs)
    stories = storyseg.segment(list(map(corpora.without_labels, programs)))
    return sum(storyseg.evaluate(list(map(unnamed, show)), stories).overall.f1 for show in archive) / len(archive)


def at_once(archive: Archive) -> dict[str, str]:
    _, members = find_shows(program for show in archive for program in show)
    return {program.program_id: name for name, programs in members.items() for program in programs}


def night_by_night(archive: Archive) -> dict[str, str]:
    """Each show sends one program a night, and starts five nights after the one before it."""
    shows, given = Shows(), {}
    for night in zip_longest(*([None] * 5 * index + list(show) for index, show in enumerate(archive))):
        profiles, sample = [profile_of(program) for program in night if program], ProfileSample()
        for profile in profiles:
            sample.add(profile)
        shows = shows.extended(sample)
        given |= {profile.program_id: shows.show_of(profile) for profile in profiles}
    return given


def share_right(archive: Archive, given: dict[str, str]) -> float:
    """The share of programs in their own show, where a found show can stand for only one true one."""
    pairs = Counter((index, given[program.program_id]) for index, show in enumerate(archive) for program in show)
    taken: set[int | str] = {STRAYS}
    right = 0
    for pair, programs in pairs.most_common():
        if taken.isdisjoint(pair):
            taken.update(pair)
            right += programs
    return right / pairs.total()


def measure(name: str, archive: Archive) -> None:
    count = len(archive)
    scores = [mean_f1(archive, series) for series in (list(map(str, range(count))), [None] * count, ["all"] * count)]
    named = [[replace(program, series=None) for program in show] for show in archive]
    scrambled = [list(map(unnamed, show)) for show in archive]
    shares = [share_right(each, way(each)) for each in (scrambled, named) for way in (at_once, night_by_night)]
    corpora.print_row(
        name, sum(map(len, archive)), *(f"{f1:.3f}" for f1 in scores), *(f"{each:.0%}" for each in shares)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--archives", nargs="+", choices=ARCHIVES, default=ARCHIVES)
    parser.add_argument("--limit", type=int, default=60, metavar="N", help="programs of each show, evenly spread")
    parser.add_argument("--shipped", action="store_true", help="use the scaling that ships")
    args = parser.parse_args()
    known = {} if args.shipped else train_styles.load_shows(train_styles.PROGRAMS)
    scores = ("F1, each alone", "F1, found", "F1, as one show")
    shares = ("right, no names", "the same nightly", "right, with names", "the same nightly")
    corpora.print_heading("Mixed archives", "archive", "programs", *scores, *shares)
    for name in args.archives:
        patterns, broadcasters = ARCHIVES[name]
        others = {pattern: show for pattern, show in known.items() if not pattern.startswith(broadcasters)}
        with mock.patch.object(style, "scalings", return_value=style.scalings() | train_styles.train(others)):
            measure(name, [corpora.load(pattern, args.limit) for pattern in patterns])


if __name__ == "__main__":
    main()
