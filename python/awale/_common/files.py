"""Users' paths, and files that appear whole or not at all."""

import contextlib
import errno
import functools
import itertools
import os
import platform
import re
import secrets
import shutil
import stat
import sys
import time
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

from awale._common.args import wrong_type
from awale._common.errors import ArgumentError, CorruptDataError, FileError, NotFoundError

StrPath = str | os.PathLike[str]

_TEMPORARY = ".awale-tmp-"
# No file takes this long to write, even on another machine with its own clock.
_SECONDS_UNTIL_ABANDONED = 24 * 3600
# Otherwise, filling a folder with files would take quadratic time.
_MOST_NAMES_SEARCHED = 2048
_SECONDS_OF_PATIENCE = 5.0 if sys.platform == "win32" else 0.0
# What file browsers and Jupyter leave in any folder that they have shown.
_LITTER = {".DS_Store", ".ipynb_checkpoints", "Thumbs.db", "desktop.ini"}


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
    if not (os.access(path.resolve().parent, os.W_OK) or (path.exists() and not path.is_file())):
        raise FileError(f"cannot write {path}: its folder is read-only", errno.EACCES)
    return path


def existing_file(name: str, value: object, folder_hint: str = "give the path of a file") -> Path:
    path = checked_path(name, value)
    if not path.exists():
        raise NotFoundError(f"there is no file {path}")
    if path.is_dir():
        raise ArgumentError(f"{path} is a folder: {folder_hint}")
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
    """A new name, which tells who writes the file."""
    return folder / f"{_TEMPORARY}{_machine()}-{os.getpid()}-{secrets.token_hex(8)}"


@functools.cache
def _machine() -> str:
    """The same for processes that see each other's ids. Containers may share a host's name."""
    namespace = os.path.realpath("/proc/self/ns/pid").rpartition("/")[2]
    return f"{zlib.crc32(os.fsencode(platform.node() + namespace)):08x}"


def _remove_abandoned(folder: Path) -> None:
    """Removes the temporary files of writers that were killed."""
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        for entry in itertools.islice(entries, _MOST_NAMES_SEARCHED):
            if entry.name.startswith(_TEMPORARY):
                with contextlib.suppress(OSError):
                    if _is_abandoned(path := Path(entry)):
                        path.unlink()


def _is_abandoned(temporary: Path) -> bool:
    writer = re.match(rf"{_TEMPORARY}{_machine()}-(\d{{1,9}})-", temporary.name)
    # On Windows, this signal would be a Ctrl-C.
    if writer and sys.platform != "win32":
        try:
            os.kill(int(writer[1]), 0)
        except ProcessLookupError:
            return True
    return time.time() - temporary.lstat().st_mtime > _SECONDS_UNTIL_ABANDONED


def write_whole(path: Path, write: Callable[[BinaryIO], object] | bytes) -> None:
    """Writes as `open` would, through a link and keeping permissions, but all or nothing."""
    if path.exists() and not path.is_file():
        # A pipe or a device cannot be replaced.
        with path.open("wb") as file:
            _fill(file, write)
        return
    target = path.resolve()
    _remove_abandoned(target.parent)
    publish(stage(target, write), target)
    sync_folder(target.parent)


def stage(path: Path, write: Callable[[BinaryIO], object] | bytes) -> Path:
    """The first half of `write_whole`: a temporary file beside `path`, all of it on the disk."""
    temporary = temporary_in(path.parent)
    with _discarded_on_failure(temporary, path), temporary.open("xb") as file:
        if path.is_file():
            shutil.copymode(path, temporary)
        _fill(file, write)
        file.flush()
        os.fsync(file.fileno())
    return temporary


def _fill(file: BinaryIO, write: Callable[[BinaryIO], object] | bytes) -> None:
    file.write(write) if isinstance(write, bytes) else write(file)


def publish(temporary: Path, path: Path) -> None:
    with _discarded_on_failure(temporary, path):
        # Windows refuses while a reader or a virus scanner has either file open.
        deadline = time.monotonic() + _SECONDS_OF_PATIENCE
        while time.monotonic() < deadline:
            with contextlib.suppress(PermissionError):
                temporary.replace(path)
                return
            time.sleep(0.01)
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
