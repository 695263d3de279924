"""Work in passes: a generator that yields between the parts of its work on one program, and returns the result.

A batch's programs can then take turns, so that each pass finds its code and tables in the processor's cache. That
saves about a third of the time in Mandarin.
"""

from collections.abc import Generator

type Passes[T] = Generator[None, None, T]


def finish[T](passes: Passes[T]) -> T:
    """For a program by itself."""
    try:
        while True:
            next(passes)
    except StopIteration as end:
        return end.value
