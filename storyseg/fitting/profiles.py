"""What tells a program's show: its names, its first and last words, and its style. And a bounded sample of that."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Hashable
from functools import lru_cache

import msgspec
import numpy as np

from storyseg.fitting import style
from storyseg.program import Program, Utterance

PHRASE_BUCKETS = 128
_EDGE_CHARACTERS = {style.HAN: 30, style.ALPHABET: 90}  # about seven seconds of speech
_SHINGLE = {style.HAN: 3, style.ALPHABET: 8}
_NOT_LETTERS = re.compile(r"[\W\d_]+")

_LONGEST_NAME = 100
_DATE = re.compile(r"(?<!\d)((19|20)\d\d([-_. 年月]?\d\d?){2}|(\d\d?[-_.]){2}(19|20)\d\d)")
_LAST_NUMBER, _DIGITS = re.compile(r"\d+(?=\D*$)"), re.compile(r"\d+")
# A UUID, a hexadecimal number, or letters and digits that alternate.
_RANDOM = re.compile(
    r"(?<![a-z\d])([\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}|(?=\d*[a-f])(?=[a-f]*\d)[\da-f]{6,}"
    r"|[a-z\d]*?[a-z]\d+[a-z]+\d+[a-z][a-z\d]*)(?![a-z\d])"
)
_EXTENSIONS = re.compile(r"(\.[a-z][a-z\d]{1,4})+(#\d+)?$")
_WORD = re.compile(r"([^\W\d_]+)(?:[-_ ]?(\d{1,4})(?!\d))?")
# Words that the files of any show may bear.
_COMMON = frozenset(
    """
    program programs programme prog episode episodes ep e p part file files transcript transcripts recording recordings
    rec clip item doc id text txt srt vtt json jsonl captions subtitles audio video data input in out output archive
    incoming new old copy final batch shard train dev test tmp day night week t z 年 月 日 第 期 集
    jan feb mar apr may jun jul aug sep sept oct nov dec january february march april june july august september october
    november december mon tue wed thu fri monday tuesday wednesday thursday friday
    """.split()  # noqa: SIM905
)
_VAGUE = frozenset(("show", "broadcast", "tape", "sample", "untitled", "anon"))  # unless a word or a number is added


class Profile(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """About 1 KB. A program too short to have a style has only its names."""

    program_id: str
    series: str | None
    name: str = ""  # the words of its id
    folder: str = ""  # where the id is a path, those of the nearest folder that has any
    script: str = ""
    style: bytes = b""
    noise: float = 0.0  # the squared distance from its show's style that chance alone gives
    phrases: bytes = b""  # its first and last words, hashed into a vector of length 1


def profile_of(program: Program) -> Profile:
    """Where it was read plays no part, unless that is its id: a model must not depend on the sharding."""
    identity = (program.program_id, program.series or None, *_names(program.program_id))
    if (excerpt := style.excerpt_of(program)) is None:
        return Profile(*identity)
    vector, noise = style.style_of(program, excerpt)
    phrases = _phrases(program.utterances, excerpt.script)
    return Profile(*identity, excerpt.script, style.to_bytes(vector), round(noise, 3), phrases)


def _names(program_id: str) -> tuple[str, str]:
    """A name counts only where it is a pattern, with a date or a number in it. Any other is the program's own title."""
    folder, _, name = program_id.lower().replace("\\", "/").rpartition("/")
    name = name[-_LONGEST_NAME:]
    name = _RANDOM.sub("0", _EXTENSIONS.sub("", name))
    varying = _DATE.search(name) or _LAST_NUMBER.search(name)
    return _words(name[: varying.start()], _DIGITS.sub(" ", name[varying.end() :])) if varying else "", _folder(folder)


@lru_cache(maxsize=256)
def _folder(path: str) -> str:
    folders = (_words(_RANDOM.sub(" ", _DATE.sub(" ", folder)), "") for folder in reversed(path.split("/")))
    return next(filter(None, folders), "")


@lru_cache(maxsize=256)
def _words(before: str, after: str) -> str:
    """A short number stays where it follows a word, as in "radio 4"."""
    words = _WORD.findall(f"{before} {after}")
    name = "-".join(filter(None, (word for pair in words if pair[0] not in _COMMON for word in pair)))[:60]
    return "" if name in _VAGUE or (len(name) == 1 and name.isascii()) else name


def _phrases(utterances: list[Utterance], script: str) -> bytes:
    size, width = _EDGE_CHARACTERS[script], _SHINGLE[script]
    opening = "".join([each.text[: 2 * size] for each in utterances[:12]])[: 2 * size]
    closing = "".join([each.text[-2 * size :] for each in utterances[-12:]])[-2 * size :]
    text = (_NOT_LETTERS.sub("", opening)[:size] + _NOT_LETTERS.sub("", closing)[-size:]).lower().ljust(width)
    codes = np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32)
    hashes = np.convolve(codes, _MULTIPLIERS[:width], "valid")
    hashes = (hashes ^ hashes >> 15) * _MULTIPLIERS[0] >> 24
    counts = np.bincount(hashes, minlength=2 * PHRASE_BUCKETS)
    vector = counts[:PHRASE_BUCKETS] - counts[PHRASE_BUCKETS:]
    return style.to_bytes(vector / max(1.0, float(vector @ vector)) ** 0.5)


_MULTIPLIERS = np.cumprod(np.full(8, 0x9E3779B1, np.uint32), dtype=np.uint32)


class _FairSample:
    """Strata take turns, each giving its profile of the next lowest hash, so a small one survives beside a huge one.

    More profiles only move a turn later, so what a part of the archive drops, the whole drops too.
    """

    def __init__(self, size: int, turns: int) -> None:
        self._size, self._turns = size, turns
        self._strata: dict[Hashable, dict[bytes, Profile]] = defaultdict(dict)
        self._added = 0

    def add(self, stratum: Hashable, rank: bytes, profile: Profile) -> None:
        self._strata[stratum][rank] = profile
        self._added += 1
        if self._added > self._size:
            self.profiles()

    def merge(self, other: _FairSample) -> None:
        for stratum, members in other._strata.items():
            for rank, profile in members.items():
                self.add(stratum, rank, profile)

    def profiles(self) -> dict[bytes, Profile]:
        strata, self._strata, self._added = self._strata, defaultdict(dict), 0
        turns = [
            (turn, rank, stratum)
            for stratum, members in strata.items()
            for turn, rank in enumerate(sorted(members)[: self._turns])
        ]
        for _, rank, stratum in sorted(turns)[: self._size]:
            self._strata[stratum][rank] = strata[stratum][rank]
        return {rank: profile for members in self._strata.values() for rank, profile in members.items()}

    def __getstate__(self) -> object:
        self.profiles()
        return vars(self)


class ProfileSample:
    """The same in whatever order and parts profiles are added, and when one is added twice. At most about 10 MB."""

    def __init__(self) -> None:
        self.series: set[str] = set()
        self._by_series = _FairSample(4000, 32)
        self._by_name = _FairSample(3000, 1000)
        self._by_style = _FairSample(1500, 3)  # for shows that names do not tell apart

    def add(self, profile: Profile) -> None:
        profile = msgspec.structs.replace(profile, program_id="")  # a rerun says nothing new
        rank = hashlib.blake2b(msgspec.msgpack.encode(profile), digest_size=12).digest()
        if profile.series:
            self.series.add(profile.series)
            if profile.style:
                self._by_series.add(profile.series, rank, profile)
        elif profile.style:
            self._by_name.add((profile.script, profile.name, profile.folder), rank, profile)
            favourite = int(np.frombuffer(profile.style, np.int8, style.WORDING).argmax())
            self._by_style.add((profile.script, favourite, profile.style[1 - style.FORM :]), rank, profile)

    def merge(self, other: ProfileSample) -> None:
        self.series |= other.series
        self._by_series.merge(other._by_series)
        self._by_name.merge(other._by_name)
        self._by_style.merge(other._by_style)

    def profiles(self) -> list[Profile]:
        """Those that have a style, without their ids and in the order of a hash."""
        kept = self._by_series.profiles() | self._by_name.profiles() | self._by_style.profiles()
        return [kept[rank] for rank in sorted(kept)]
