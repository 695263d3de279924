"""What tells a program's show: its names, its first and last words, and its style."""

import re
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
    return with_style(_named(program), program)


def profile_for_sample(program: Program) -> Profile:
    """The same, but without the style where the series is stated. `ProfileSample` needs that of only a few."""
    return _named(program) if program.series else profile_of(program)


def _named(program: Program) -> Profile:
    return Profile(program.program_id, program.series or None, *_names(program.program_id))


def with_style(profile: Profile, program: Program) -> Profile:
    if (excerpt := style.excerpt_of(program)) is None:
        return profile
    vector, noise = style.style_of(program, excerpt)
    phrases = _phrases(program.utterances, excerpt.script)
    return msgspec.structs.replace(
        profile, script=excerpt.script, style=style.to_bytes(vector), noise=round(noise, 3), phrases=phrases
    )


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
