"""What a file's path says about its program."""

import re
from datetime import datetime

_DATE = re.compile(
    r"(?<!\d)(?P<year>19[2-9]\d|20\d\d)"
    r"(?:(?P<month>\d\d)(?P<day>\d\d)|[-_. 年](?P<month_apart>\d\d?)[-_. 月](?P<day_apart>\d\d?)(?!\d)日?)"
    r"(?:[-_ T]?(?P<hour>[01]\d|2[0-3])[-:.h]?(?P<minute>[0-5]\d)(?:[-:.]?(?P<second>[0-5]\d))?)?(?!\d)"
)


def parts(source: str) -> list[str]:
    return source.replace("\\", "/").split("/")


def file_name(source: str) -> str:
    """The last part of a path, without ".gz" or ".zst"."""
    name = source.replace("\\", "/").rpartition("/")[2]
    return name.rpartition(".")[0] if name.lower().endswith((".gz", ".zst", ".zstd")) else name


def extension(source: str) -> str:
    _, dot, ending = file_name(source).rpartition(".")
    return ending.lower() if dot else ""


def stem(source: str) -> str:
    name = file_name(source)
    return name.rpartition(".")[0] or name


def date_in(name: str) -> str | None:
    """The first year-month-day date in a name, with the time of day if one follows, in ISO 8601."""
    for match in _DATE.finditer(name):
        year, month, day, *clock = (int(number) for number in match.groups() if number is not None)
        try:
            moment = datetime(year, month, day, *clock)  # type: ignore[arg-type]
        except ValueError:
            continue
        return moment.isoformat() if clock else moment.date().isoformat()
    return None


def is_iso_date(text: str) -> bool:
    return re.fullmatch(r"\d{4}-\d\d-\d\d(T.*)?", text) is not None


def series_in(source: str, part: str) -> str | None:
    """The file's name, or that of the nearest folder which is more than a date, without dates and numbers."""
    candidates = [stem(source)] if part == "name" else reversed(parts(source)[:-1])
    for candidate in candidates:
        if part == "name":
            candidate = re.sub(r"(\.(cc\d|[a-z]{2}(-\w+)?|mp[34]|m4a|wav))+$", "", candidate)
        words = [piece.strip("-_. ") for piece in _DATE.sub("/", candidate).split("/")]
        if part == "name":
            words = [re.sub(r"(^|[-_. ])\d+$|^\d{4}[-_. ]", "", word) for word in words]
        if series := "_".join(word for word in words if word.strip("-_. 0123456789年月日")):
            return series
    return None
