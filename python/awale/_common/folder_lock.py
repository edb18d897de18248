"""The lock that gives a folder one writer at a time."""

import contextlib
import errno
import os
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path

from awale._common import files
from awale._common.errors import ArgumentError

LOCK = ".awale-lock"

_held_locks: set[int] = set()


def held_files(folder: Path) -> list[Path]:
    """What somebody put in a folder, without what a writer has there while it works."""
    return [p for p in files.contents(folder) if p.name != LOCK and not files.is_temporary(p)]


def remove_temporaries(folder: Path) -> None:
    """Removes what killed writers left. Only the holder of the lock may call it."""
    if os.access(folder, os.W_OK):
        for path in filter(files.is_temporary, files.contents(folder)):
            path.unlink()


@contextlib.contextmanager
def sole_writer(folder: Path) -> Iterator[None]:
    """Keeps other writers out. The system lifts the lock when the process dies, however it does."""
    if not os.access(folder, os.W_OK):
        # A finished run is only read. Any other fails at its first write.
        yield
        return
    path = folder / LOCK
    descriptor = _take_lock(path)
    _held_locks.add(descriptor)
    try:
        yield
    finally:
        _held_locks.remove(descriptor)
        # Windows cannot remove an open file; elsewhere, removing it first leaves no gap.
        if sys.platform == "win32":
            os.close(descriptor)
        with contextlib.suppress(OSError):
            path.unlink()
        if sys.platform != "win32":
            os.close(descriptor)


def _take_lock(path: Path) -> int:
    while True:
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT | getattr(os, "O_NOFOLLOW", 0), 0o666)
        try:
            _lock(descriptor)
        except OSError as error:
            if error.errno in (errno.EAGAIN, errno.EACCES):
                os.close(descriptor)
                raise ArgumentError(
                    f"another writer is at work in {path.parent}: wait for it, or use a "
                    "second folder with another seed"
                ) from None
            message = f"{path.parent} cannot be locked ({error.strerror}): run one writer only"
            warnings.warn(message, RuntimeWarning, stacklevel=5)
        # The previous writer may have removed this file since it was opened.
        with contextlib.suppress(FileNotFoundError):
            if os.path.samestat(os.fstat(descriptor), path.stat()):
                return descriptor
        os.close(descriptor)


if sys.platform == "win32":
    import msvcrt

    def _lock(descriptor: int) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)

else:
    import fcntl

    def _lock(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)

    def _drop_inherited_locks() -> None:
        # Otherwise a forked worker that outlives a killed writer would keep its lock.
        while _held_locks:
            os.close(_held_locks.pop())

    os.register_at_fork(after_in_child=_drop_inherited_locks)
