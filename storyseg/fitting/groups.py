"""The groups of a show's programs that some methods fit apart, within one language."""

LONG_PROGRAM_SECONDS = 20 * 60
LENGTHS = ("short", "long")
ALL = "all"


def length_of(duration: float) -> str:
    return LENGTHS[duration >= LONG_PROGRAM_SECONDS]
