"""A folder that keeps each part of a run as it is played, and the networks trained for it."""

from __future__ import annotations

import contextlib
import hashlib
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from awale._agents.stored import differences, with_defaults
from awale._common import files
from awale._common.errors import ArgumentError, CorruptDataError
from awale._common.folder_lock import held_files, remove_temporaries, sole_writer
from awale._games.columns import PER_GAME
from awale._games.npz import ArrayReader, write_arrays
from awale._runs import document
from awale._runs.part import Played, games_as_bytes, games_from_bytes

# A variant and an agent, or two agents.
Key = tuple[str, str]

_SETTINGS = "checkpoint.json"
_PART = re.compile(r"([0-9a-f]{16})-(\d{1,19})-(\d{1,19})\.npz")
_LAYOUTS: dict[str, tuple[Any, tuple[int | None, ...]]] = {
    **PER_GAME,
    "of_moves": (np.int32, (None,)),
    "lines": (np.uint64, (None,)),
    "games": (np.uint8, ()),
}


class Checkpoint:
    """Making one only reads. `settings` are those stored: empty for a new folder."""

    def __init__(self, path: object) -> None:
        self.folder = files.checked_path("path", path)
        self.networks, self._parts = self.folder / "networks", self.folder / "parts"
        self.settings = self._read_settings()
        # By cell: each stored part's first game and its end.
        self._spans: dict[str, dict[int, int]] = {}

    def _read_settings(self) -> dict[str, Any]:
        if not (held := held_files(self.folder)):
            return {}
        if self.folder / _SETTINGS not in held:
            raise ArgumentError(
                f"{self.folder} is no checkpoint and not empty (it holds {held[0].name!r}, and no "
                f"{_SETTINGS}): use a new folder"
            )
        with document.reading(self.folder / _SETTINGS, "checkpoint", 1) as (_, content):
            return dict(content["settings"])

    def seed_or(self, given: Any) -> Any:
        """A call without a seed goes on with the stored one."""
        return self.settings.get("seed") if given is None else given

    def require_same(self, wanted: dict[str, Any], growing: tuple[str, ...]) -> None:
        """Refuses other settings. The tables named in `growing` may have gained entries."""
        if not self.settings:
            return
        stored = {name: self.settings.get(name) for name in wanted}
        wanted = wanted | {
            name: {key: wanted[name].get(key) for key in stored[name] or ()} for name in growing
        }
        if found := differences(with_defaults(stored), with_defaults(wanted)):
            raise ArgumentError(
                f"{self.folder} is a checkpoint of other settings: {'; '.join(found[:3])}. "
                "Use a new folder"
            )

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        with files.made(self.folder), sole_writer(self.folder):
            if self._read_settings() != self.settings:
                raise ArgumentError(f"another run has just written to {self.folder}: call again")
            for path in files.contents(self._parts):
                if found := _PART.fullmatch(path.name):
                    self._spans.setdefault(found[1], {})[int(found[2])] = int(found[3])
            for folder in self.folder, self._parts, self.networks:
                remove_temporaries(folder)
            yield

    def record(self, settings: dict[str, Any]) -> None:
        if settings != self.settings:
            document.write(self.folder / _SETTINGS, "checkpoint", 1, {"settings": settings})
            self.settings = json.loads(json.dumps(settings))

    def span_from(self, key: Key, game: int) -> tuple[int, int] | None:
        """The stored part that holds this game, or else the next one after it."""
        spans = self._spans.get(_name(key), {}).items()
        return min((span for span in spans if span[1] > game), default=None)

    def write(self, key: Key, first: int, played: Played) -> None:
        arrays = dict(played.records)
        if played.games is not None:
            arrays["games"] = np.frombuffer(games_as_bytes(played.games), np.uint8)
        self._parts.mkdir(exist_ok=True)
        path = self._path(key, (first, first + len(arrays["plies"])))
        files.write_whole(path, lambda file: write_arrays(file, arrays))

    def read(self, key: Key, span: tuple[int, int]) -> Played:
        path = self._path(key, span)
        with (
            files.blaming(path, ". Delete it, and its games are played again"),
            files.open_regular(path) as file,
        ):
            reader, records = ArrayReader(file), {}
            for name in dict.fromkeys([*PER_GAME, *reader.names]):
                dtype, shape = _LAYOUTS.get(name, (np.int64, ()))
                rows = None if name in ("lines", "games") else span[1] - span[0]
                records[name] = reader.read(name, dtype, rows, *shape)
            games = games_from_bytes(records.pop("games").tobytes()) if "games" in records else None
            if games is not None and len(games) != len(records["plies"]):
                raise CorruptDataError("its arrays do not fit together")
            return Played(records, games)

    def _path(self, key: Key, span: tuple[int, int]) -> Path:
        return self._parts / f"{_name(key)}-{span[0]}-{span[1]}.npz"


def _name(key: Key) -> str:
    return hashlib.sha256(json.dumps(key).encode()).hexdigest()[:16]
