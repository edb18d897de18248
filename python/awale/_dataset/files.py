"""Paths, files that appear whole or not at all, and the writer's lock."""

import contextlib
import errno
import os
import secrets
import stat
import sys
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

from awale._args import wrong_type
from awale._errors import ArgumentError, CorruptDataError

StrPath = str | os.PathLike[str]

LOCK = ".awale-lock"
_TEMPORARY = ".awale-tmp-"
# What file browsers and Jupyter leave in any folder that they have shown.
_LITTER = {".DS_Store", ".ipynb_checkpoints", "Thumbs.db", "desktop.ini"}


class NotFoundError(ArgumentError, FileNotFoundError):
    """A path with nothing at it. Callers may look for either base."""


def checked_path(name: str, value: object) -> Path:
    """An absolute path, so that it outlives a change of the working folder."""
    if not isinstance(value, str | os.PathLike):
        raise wrong_type(name, "a path", value)
    text = os.fsdecode(value)
    if not text or "\0" in text:
        raise ArgumentError(f"{name} must be a path, not {text!r}")
    if "://" in text:
        raise ArgumentError(f"{name} must be a local or mounted path, not a URL: {text}")
    path = Path(os.path.expanduser(text)).absolute()  # noqa: PTH111  (it never raises)
    try:
        path.stat()
    except UnicodeError:
        raise ArgumentError(f"{name} has a character that no path can: {text[:80]!r}") from None
    except OSError as error:
        if error.errno in (errno.ENAMETOOLONG, errno.ELOOP):
            raise ArgumentError(f"{name} cannot be {text[:80]!r}: {error.strerror}") from None
    return path


def writable_path(name: str, value: object) -> Path:
    """The path of a file in a folder that exists."""
    path = checked_path(name, value)
    if path.is_dir():
        raise ArgumentError(f"cannot write {path}: it is a folder, and a file's name is needed")
    if not path.parent.is_dir():
        raise NotFoundError(f"cannot write {path}: there is no folder {path.parent}")
    return path


def is_temporary(path: Path) -> bool:
    return path.name.startswith(_TEMPORARY)


def contents(folder: Path) -> list[Path]:
    """What somebody put in a folder, if it exists."""
    if not folder.exists():
        return []
    if not folder.is_dir():
        raise ArgumentError(f"{folder} is a file, not a folder")
    return sorted(path for path in folder.iterdir() if path.name not in _LITTER)


@contextlib.contextmanager
def made(folder: Path) -> Iterator[None]:
    """Makes the folder, and takes it away again if a failure leaves it empty."""
    missing = [path for path in (folder, *folder.parents) if not path.exists()]
    if missing and not missing[-1].parent.is_dir():
        raise ArgumentError(f"cannot make {folder}: {missing[-1].parent} is a file")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        yield
    except BaseException:
        with contextlib.suppress(OSError):
            for path in missing:
                path.rmdir()
        raise


@contextlib.contextmanager
def blaming(path: Path, advice: str = "") -> Iterator[None]:
    """Puts the file's name on a `CorruptDataError`."""
    try:
        yield
    except CorruptDataError as error:
        raise CorruptDataError(f"cannot read {path}: {error}{advice}") from None


def open_regular(path: Path) -> BinaryIO:
    # Opening a pipe would wait for ever.
    if not stat.S_ISREG(path.stat().st_mode):
        raise CorruptDataError("it is not a regular file")
    return path.open("rb")


def temporary_in(folder: Path) -> Path:
    return folder / f"{_TEMPORARY}{secrets.token_hex(8)}"


def stage(path: Path, write: Callable[[BinaryIO], object]) -> Path:
    """A temporary file beside `path`, all of it on the disk. `publish` gives it its name."""
    temporary = temporary_in(path.parent)
    with _discarded_on_failure(temporary, path), temporary.open("xb") as file:
        write(file)
        file.flush()
        os.fsync(file.fileno())
    return temporary


def publish(temporary: Path, path: Path) -> None:
    with _discarded_on_failure(temporary, path):
        temporary.replace(path)


@contextlib.contextmanager
def _discarded_on_failure(temporary: Path, path: Path) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        with contextlib.suppress(OSError):
            temporary.unlink()
        if isinstance(error, OSError) and error.errno is not None:
            raise OSError(error.errno, error.strerror, str(path)) from None
        raise


def sync_folder(folder: Path) -> None:
    """Makes renames survive a power cut, on the systems that need and allow it."""
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


_held_locks: set[int] = set()


@contextlib.contextmanager
def sole_writer(folder: Path) -> Iterator[None]:
    """Keeps other writers out. The system lifts the lock when the process dies, however it does."""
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
                    f"another writer is generating into {path.parent}: wait for it, or use a "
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
