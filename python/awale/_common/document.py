"""JSON files with a format, a version and a checksum."""

import contextlib
import hashlib
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from awale._common import files
from awale._common.errors import CorruptDataError

_HEADER = ("format", "format_version", "sha256")


def write(path: Path, kind: str, version: int, content: dict[str, Any]) -> None:
    header = dict(zip(_HEADER, (f"awale-{kind}", version, checksum(content)), strict=True))
    files.write_whole(path, json.dumps(header | content).encode() + b"\n")


def checksum(content: dict[str, Any], sort_keys: bool = True) -> str:
    """Of the data and not of its layout, so line ends, indentation and key order do not matter."""
    text = json.dumps(content, separators=(",", ":"), sort_keys=sort_keys)
    return hashlib.sha256(text.encode()).hexdigest()


@contextlib.contextmanager
def reading(
    path: Path,
    kind: str,
    newest: int,
    is_sound: Callable[[int, dict[str, Any], str], bool] | None = None,
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Its version and content. What goes wrong in the block is reported as damage to the file.

    `is_sound(version, content, sha256)` may accept a file whose checksum is of an older kind.
    """
    try:
        with files.open_regular(path) as file:
            stored = json.load(file)
    except (ValueError, RecursionError) as error:
        raise CorruptDataError(f"{path} is not a {kind}, or is damaged: {error}") from None
    if not isinstance(stored, dict) or stored.get("format") != f"awale-{kind}":
        raise CorruptDataError(f"{path} is not a {kind} that awale wrote")
    if (version := stored.get("format_version", 0)) not in range(1, newest + 1):
        raise CorruptDataError(
            f"{path} has format version {version!r}, and this release reads up to version "
            f"{newest}: upgrade awale"
        )
    try:
        content = {name: value for name, value in stored.items() if name not in _HEADER}
        sound = checksum(content) == stored["sha256"] or (
            is_sound and is_sound(int(version), content, stored["sha256"])
        )
        require(bool(sound), "its checksum does not match")
        yield int(version), content
    except KeyError as error:
        raise CorruptDataError(f"{path} is damaged: it lacks {error}") from None
    except (AttributeError, IndexError, RecursionError, TypeError, ValueError) as error:
        raise CorruptDataError(f"{path} is damaged: {error}") from None


def require(condition: bool, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


def in_order(table: dict[str, Any], names: list[str]) -> dict[str, Any]:
    """With the keys in `names` first, in that order."""
    return {name: table[name] for name in names if name in table} | table
