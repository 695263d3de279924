"""A program's own fields, as the record and tables spell them."""

import re
import unicodedata
from datetime import datetime
from functools import lru_cache

from storyseg.errors import UnusableInputError
from storyseg.program import Program
from storyseg.readers import limits

# Each language's ISO 639-1 code, and then its other codes and names.
_SPELLINGS = """
    zh zho chi cmn cn chinese mandarin 中文 汉语 普通话, yue cantonese 粤语 粵語, en eng english 英文 英语,
    ar ara arabic, bn ben bengali, cs ces cze czech, da dan danish, de deu ger german, el ell gre greek,
    es spa spanish, fa fas per persian farsi, fi fin finnish, fr fra fre french, he heb hebrew, hi hin hindi,
    hu hun hungarian, id ind indonesian, it ita italian, ja jpn japanese, ko kor korean, ms msa may malay,
    nl nld dut dutch, no nor norwegian, pl pol polish, pt por portuguese, ro ron rum romanian, ru rus russian,
    sv swe swedish, th tha thai, tr tur turkish, uk ukr ukrainian, ur urd urdu, vi vie vietnamese
"""
_LANGUAGES = {
    **{spelling: entry.split()[0] for entry in _SPELLINGS.split(",") for spelling in entry.split()},
    **dict.fromkeys(("", "und", "auto", "unknown", "mul", "none"), None),
}


@lru_cache(maxsize=256)
def language_code(name: str | None) -> str | None:
    """Reduce "zh-CN", "cmn_Hans" or "English" to the short code. Unknown languages keep their first word."""
    first, *rest = re.split(r"[\W_]", unicodedata.normalize("NFKC", name or "").strip().lower())
    return "yue" if "yue" in rest else _LANGUAGES.get(first, first)


@lru_cache(maxsize=256)
def air_date(written: str | None, order: str | None) -> str | None:
    """An air date in ISO 8601. `order` settles dates such as 01/02/2024."""
    written = unicodedata.normalize("NFKC", written or "").strip()
    if not written:
        return None
    if re.fullmatch(r"[\d.]+", written) and written.count(".") < 2 and len(written) not in (8, 12, 14):
        raise _not_a_date(written)  # a spreadsheet's day number, or Unix time
    try:
        # In a run of digits, the first of the hour would pass for the "T".
        moment = datetime.fromisoformat(re.sub(r"^(\d{8})(?=\d{4}(\d\d)?$)", r"\1T", written))
    except ValueError:
        moment = _parse_date(written, order)
    return moment.isoformat() if ":" in written or moment.hour or moment.minute else moment.date().isoformat()


def _parse_date(written: str, order: str | None) -> datetime:
    from dateutil import parser

    text = re.sub(r"[年月]", "-", written[:100]).replace("日", " ")
    year_first = re.match(r"\d{4}\D", text) is not None
    day_first = [False] if year_first else [order == "dmy"] if order else [False, True]
    try:
        # Two defaults show up a date that lacks its year, month or day.
        readings = [
            {parser.parse(text, default=default, dayfirst=first, tzinfos=_named_zone) for first in day_first}
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
        ]
    except ValueError, ArithmeticError:
        readings = []
    if not readings or readings[0] != readings[1]:
        raise _not_a_date(written)
    if len(readings[0]) > 1:
        raise UnusableInputError(f"aired_at {written!r} could be day or month first: say which with --date-order")
    return readings[0].pop()


def _not_a_date(written: str) -> UnusableInputError:
    return UnusableInputError(f"aired_at {written[:40]!r} is not a date: write it as 2024-01-05T19:00:00+08:00")


def _named_zone(name: str | None, offset: int | None) -> int | None:
    if name and offset is None:
        raise ValueError("names such as CST stand for several zones")
    return offset


def check_id(program_id: str) -> str:
    if not program_id.strip():
        raise UnusableInputError("program_id is empty")
    limits.enforce(len(program_id), limits.ID_CHARACTERS, "characters in a program_id")
    return program_id


def check_nesting(metadata: object) -> None:
    level = [metadata]
    for depth in range(1, limits.NESTING + 2):
        containers = [value for value in level if isinstance(value, dict | list)]
        if not containers:
            return
        limits.enforce(depth, limits.NESTING, "levels of nesting")
        level = [inner for value in containers for inner in (value.values() if isinstance(value, dict) else value)]


def check_labels(program: Program) -> None:
    """Check that the labels lie inside the program, and put them in order, once each."""
    if program.story_starts is None:
        program.story_offsets = program.non_story_starts = None
        return
    offsets = program.story_offsets or [0] * len(program.story_starts)
    if len(offsets) != len(program.story_starts):
        raise UnusableInputError("story_offsets and story_starts differ in length")
    places = sorted(set(zip(program.story_starts, offsets, strict=True)))
    count = len(program.utterances)
    for index, offset in (*places, *((index, 0) for index in program.non_story_starts or ())):
        if not 0 <= index < count:
            raise UnusableInputError(f"a story starts at utterance {index}, but they run from 0 to {count - 1}")
        if offset and not 0 < offset < len(program.utterances[index].text):
            raise UnusableInputError(f"a story starts at character {offset} of utterance {index}, which is outside it")
    program.story_starts = [index for index, _ in places]
    program.story_offsets = [offset for _, offset in places] if any(offsets) else None
