"""Telling the user how far a run is: one changing line on a terminal, a few plain lines in a log."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

_STAGES = {"read": "reading", "analyse": "analysing", "segment": "segmenting"}
_LOG_STEPS = 4  # lines for each stage, at most
_LOG_EVERY_S = 10.0
_CLEAR_LINE = "\r\x1b[K"


def say(message: str) -> None:
    """One line on standard error. Control characters in users' text do not reach the terminal."""
    line = "".join(c if c.isprintable() else repr(c)[1:-1] for c in message)
    print(_CLEAR_LINE * sys.stderr.isatty() + line, file=sys.stderr, flush=True)


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


@contextmanager
def showing(progress: Callable[[], dict[str, float]], every_s: float) -> Iterator[None]:
    """Polls the finished share of each stage while the block runs."""
    finished = threading.Event()
    terminal = sys.stderr.isatty()
    thread = threading.Thread(target=_show, args=(progress, every_s if terminal else _LOG_EVERY_S, terminal, finished))
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()
        if terminal:
            print(_CLEAR_LINE, end="", file=sys.stderr, flush=True)


def _show(progress: Callable[[], dict[str, float]], every_s: float, terminal: bool, finished: threading.Event) -> None:
    began: dict[str, float] = {}
    logged = None
    while not finished.wait(every_s):
        shares = {}
        with suppress(OSError):  # the job reports its own troubles with storage
            shares = progress()
        if not shares:
            continue
        stage = [name for name in _STAGES if name in shares][-1]
        share = shares[stage]
        line = describe(stage, share, time.monotonic() - began.setdefault(stage, time.monotonic() - every_s / 2))
        if terminal:
            print(_CLEAR_LINE + line, end="", file=sys.stderr, flush=True)
        elif (step := (stage, int(share * _LOG_STEPS))) != logged:
            logged = step
            say(line)


def describe(stage: str, share: float, elapsed_s: float) -> str:
    if stage == "analyse" and share == 1:
        return "fitting the model"
    if not share:
        return f"{_STAGES[stage]}: 0%, estimating the time left"
    minutes, seconds = divmod(round(elapsed_s * (1 - share) / share), 60)
    return f"{_STAGES[stage]}: {share:.0%}, {minutes}:{seconds:02} left"
