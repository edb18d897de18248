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

LOCK = ".awale-lock"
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


def _contents(folder: Path) -> list[Path]:
    if folder.exists() and not folder.is_dir():
        raise ArgumentError(f"{folder} is a file, not a folder")
    return sorted(folder.iterdir()) if folder.exists() else []


def held(folder: Path) -> list[Path]:
    """What somebody put in a folder, if it exists, without what a writer has there as it works."""
    paths = (path for path in _contents(folder) if path.name not in _LITTER)
    return [path for path in paths if not path.name.startswith((LOCK, _TEMPORARY))]


def remove_temporaries(folder: Path) -> None:
    """Removes what killed writers left. Only the holder of the lock may call it."""
    for path in _contents(folder) if os.access(folder, os.W_OK) else ():
        if path.name.startswith(_TEMPORARY):
            path.unlink()


@contextlib.contextmanager
def sole_writer(folder: Path) -> Iterator[None]:
    """Makes the folder and locks it. A failure that leaves it empty takes it away again."""
    missing = [path for path in (folder, *folder.parents) if not path.exists()]
    if missing and not missing[-1].parent.is_dir():
        raise ArgumentError(f"cannot make {folder}: {missing[-1].parent} is a file")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with locked(folder / LOCK, folder):
            remove_temporaries(folder)
            yield
    except BaseException:
        with contextlib.suppress(OSError):
            for path in missing:
                path.rmdir()
        raise


@contextlib.contextmanager
def locked(path: Path, guarded: Path) -> Iterator[None]:
    """Keeps other writers out, until the block ends or the process dies."""
    import filelock

    if not os.access(path.parent, os.W_OK):
        # A finished run is only read. Any other fails at its first write.
        yield
        return
    lock: filelock.BaseFileLock = filelock.FileLock(path, blocking=False)
    try:
        try:
            lock.acquire()
        except OSError as error:
            if error.errno not in (errno.ENOLCK, errno.EOPNOTSUPP):
                raise
            # Where the file system has no locks, it is the existence of a file that counts.
            path.unlink(missing_ok=True)
            (lock := filelock.SoftFileLock(f"{path}-holder", blocking=False)).acquire()
    except filelock.Timeout:
        raise ArgumentError(
            f"another writer is at work in {guarded}: wait for it, or use another path and seed. "
            f"If it has died on another machine, delete {lock.lock_file}"
        ) from None
    try:
        yield
    finally:
        # Removing it first leaves no moment at which two writers could hold it.
        with contextlib.suppress(OSError):
            path.unlink()
        lock.release()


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
    target = path.resolve()
    _remove_abandoned(target.parent)
    # A pipe or a device cannot be replaced.
    with path.open("wb") if path.exists() and not path.is_file() else replacing(target) as file:
        file.write(write) if isinstance(write, bytes) else write(file)
    sync_folder(target.parent)


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A new file, which takes the place of `path` once the block has filled it."""
    # The name tells who writes it. `tempfile` would make it private, whatever the umask.
    temporary = path.with_name(f"{_TEMPORARY}{_machine()}-{os.getpid()}-{secrets.token_hex(8)}")
    try:
        with temporary.open("xb") as file:
            if path.is_file() and not path.is_symlink():
                shutil.copymode(path, temporary)
            yield file
            file.flush()
            os.fsync(file.fileno())
        # Windows refuses while a reader or a virus scanner has either file open.
        deadline = time.monotonic() + _SECONDS_OF_PATIENCE
        while time.monotonic() < deadline:
            with contextlib.suppress(PermissionError):
                temporary.replace(path)
                return
            time.sleep(0.01)
        temporary.replace(path)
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
