"""Telling the user how far a run is: a bar on a terminal, a few plain lines in a log."""

import logging
import os
import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import groupby

LOG_EVERY_S = 10.0
_LOG_STEPS = 4  # lines for each stage, at most
_CLEAR_LINE = "\r\x1b[K"

type Progress = Callable[[], dict[str, float]]  # the finished share of each stage, in the order in which they began


def say(message: str) -> None:
    """One line on standard error. Control characters in users' text do not reach the terminal."""
    line = "".join(c if c.isprintable() else repr(c)[1:-1] for c in message)
    print(_CLEAR_LINE * sys.stderr.isatty() + line, file=sys.stderr, flush=True)


def show_notices(may_speak: Callable[[], bool] = lambda: True) -> None:
    """Prints only the log's lines that explain a wait: Beam also logs each failure that it raises."""

    class Notices(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if record.name == "storyseg" and may_speak():
                say(record.getMessage())
            elif record.name.startswith(("apache_beam.utils.retry", "apache_beam.runners.dataflow")):
                say(f"warning: {record.getMessage().strip().partition('\n')[0]}")

    logging.basicConfig(handlers=None if os.environ.get("STORYSEG_DEBUG") else [Notices()], force=True)


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


@contextmanager
def showing(progress: Progress, every_s: float) -> Iterator[None]:
    """Shows the latest stage while the block runs."""
    finished = threading.Event()
    show, every_s = (_draw, every_s) if sys.stderr.isatty() else (_log, LOG_EVERY_S)
    thread = threading.Thread(target=show, args=(_poll(progress, every_s, finished),))
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()


def _poll(progress: Progress, every_s: float, finished: threading.Event) -> Iterator[tuple[str, float]]:
    while not finished.wait(every_s):
        with suppress(OSError):  # the job reports its own troubles with storage
            yield from list(progress().items())[-1:]


def _draw(states: Iterator[tuple[str, float]]) -> None:
    for stage, shares in groupby(states, lambda state: state[0]):
        from tqdm import tqdm

        tqdm.set_lock(threading.RLock())  # its own is for several processes, and starts one more
        columns, rows = shutil.get_terminal_size()  # tqdm draws nothing on a terminal that states no size
        size = {"ncols": min(columns, 80) - 1, "nrows": rows}
        layout = "{desc}: {percentage:3.0f}% |{bar}| {remaining} left"
        with tqdm(None, stage, 1, leave=False, initial=next(shares)[1], bar_format=layout, miniters=0, **size) as bar:
            for _, share in shares:  # noqa: B031  (only the first was taken)
                bar.update(share - bar.n)


def _log(states: Iterator[tuple[str, float]]) -> None:
    firsts: dict[str, tuple[float, float]] = {}
    logged = None
    for stage, share in states:
        began, initial = firsts.setdefault(stage, (time.monotonic(), share))
        if (step := (stage, int(share * _LOG_STEPS))) != logged:
            logged = step
            say(describe(stage, share, time.monotonic() - began, initial))


def describe(stage: str, share: float, elapsed_s: float, initial: float = 0) -> str:
    """A line for the log. The stage stood at `initial` when the clock was started."""
    from tqdm import tqdm

    layout = "{desc}: {percentage:.0f}%" + (", {remaining} left" if initial < share < 1 else "")
    return tqdm.format_meter(share, 1, elapsed_s, prefix=stage, bar_format=layout, initial=initial)
