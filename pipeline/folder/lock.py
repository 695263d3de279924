"""One run at a time in an output folder. Neither kind of lock outlives its holder."""

import os
import tempfile
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from pipeline.progress import say
from storyseg.errors import StorysegError
from storyseg.output.layout import PRIVATE
from storyseg.storage import Storage, is_url

RENEW_EVERY_S = 3.0
SILENCE_OF_THE_DEAD_S = 30.0


class BusyError(StorysegError):
    def __init__(self, folder: str) -> None:
        super().__init__(f"{folder} is busy: another run is writing to it")


def lock(storage: Storage, folder: str) -> AbstractContextManager[Callable[[], bool]]:
    """Holds the folder, or raises `BusyError`. Gives a function that tells whether it is still held."""
    return _lease(storage, folder) if is_url(folder) else _file_lock(f"{folder}/{PRIVATE}/lock", folder)


@contextmanager
def _file_lock(path: str, folder: str) -> Iterator[Callable[[], bool]]:
    from filelock import FileLock, Timeout

    # The system's own lock, which ends with its process, and which a forked worker does not keep.
    held = FileLock(path, blocking=False, fallback_to_soft=False)
    try:
        held.acquire()
    except Timeout:
        raise BusyError(folder) from None
    try:
        yield lambda: True
    finally:
        held.release()


@contextmanager
def _lease(storage: Storage, folder: str) -> Iterator[Callable[[], bool]]:
    """Each run writes a lease of its own and then looks for others, so of two rivals at least one sees the other."""
    leases, token = f"{folder}/{PRIVATE}/leases", uuid.uuid4().hex
    mine = f"{leases}/{token}"
    released = threading.Event()

    def renew() -> None:
        while not released.wait(RENEW_EVERY_S):
            with suppress(OSError):
                if storage.exists(mine):  # otherwise a rival took this run for dead
                    storage.write(mine, uuid.uuid4().bytes)

    with _file_lock(_witness(token), folder):
        renewing = threading.Thread(target=renew, daemon=True)
        try:
            storage.write(mine, uuid.uuid4().bytes)
            renewing.start()
            for rival in set(storage.names(leases)) - {token}:
                _outlast(storage, folder, f"{leases}/{rival}")
            yield lambda: storage.exists(mine)
        finally:
            released.set()
            if renewing.is_alive():
                renewing.join()
            with suppress(OSError):
                storage.remove(mine)
            os.remove(_witness(token))


def _witness(token: str) -> str:
    """A file that the lease's holder keeps locked, by which its own machine knows at once whether it lives."""
    return f"{tempfile.gettempdir()}/storyseg-{token}.lock"


def _outlast(storage: Storage, folder: str, lease: str) -> None:
    """Removes a dead run's lease. A run elsewhere is dead if it stops renewing, which needs no shared clock."""
    witness = _witness(lease.rpartition("/")[2])
    if os.access(witness, os.W_OK):
        with _file_lock(witness, folder):
            os.remove(witness)
    else:
        say(f"another run left a lease on {folder}: waiting up to {SILENCE_OF_THE_DEAD_S:.0f} s for a sign of life")
        deadline, first = time.monotonic() + SILENCE_OF_THE_DEAD_S, None
        while time.monotonic() < deadline:
            try:
                latest = storage.read(lease)
            except FileNotFoundError:
                return
            if latest != (first := first or latest):
                raise BusyError(folder)
            time.sleep(RENEW_EVERY_S / 3)
    storage.remove(lease)
