"""`manifest.json`: how a folder's games were played, and which shards hold them."""

from __future__ import annotations

import contextlib
import dataclasses
import hashlib
import io
import json
import os
import re
from pathlib import Path
from typing import Any, BinaryIO, Self

from awale import _core
from awale._agents.labels import LABELS, USUAL
from awale._agents.stored import with_defaults
from awale._common import files
from awale._common.errors import ArgumentError, CorruptDataError, NotFoundError
from awale._core import Rules, __version__
from awale._games.fields import Layouts
from awale._games.file import read_games
from awale._games.games import Games, as_games, columns_of
from awale._games.header import (
    entry,
    new_header,
    read_columns,
    read_header,
    stored_columns,
    whole_number,
)

MANIFEST = "manifest.json"
SHARDS = "shards"
# With the rules, these decide every game.
SETTINGS = ("agent", "opponent", "seed", "first_id", "start", "opening_plies")

_FORMAT = "awale-dataset"
_LARGEST_MANIFEST = 1 << 28
_PIECE_BYTES = 1 << 22
_CALLS = {"generate": "aw.generate", "write": "aw.Dataset.write", "relabel": "relabel"}
_REPAIR = ". Calling {} again with the same settings rebuilds it"


def shard_file(first_id: int) -> str:
    return f"{SHARDS}/{first_id:012d}.npz"


@dataclasses.dataclass(frozen=True)
class Entry:
    """What the manifest says about one shard."""

    first_id: int
    games: int
    rows: int
    # The rows with any label; `None` if the shard has no labels.
    searched_rows: int | None
    bytes: int
    sha256: str
    # Of the file and then `sha256`, so that it can stand in for that at a tenth of the cost.
    xxh3: str | None = None

    @classmethod
    def of(cls, first_id: int, games: Games, path: Path) -> Self:
        sha256 = _sha256(data := path.read_bytes())
        quick = _core.xxh3(data, sha256)
        return cls(first_id, **_counts(games), bytes=len(data), sha256=sha256, xxh3=quick)

    @classmethod
    def parse(cls, table: Any, first_id: int) -> Self:
        if not isinstance(table, dict):
            raise CorruptDataError("it is not a JSON object")
        whole_number(table, "first_id", first_id, first_id)
        # The name follows from the id, so a manifest cannot point anywhere else.
        if entry(table, "file", str) != shard_file(first_id):
            found = table["file"][:80]
            raise CorruptDataError(f"its file must be {shard_file(first_id)}, not {found!r}")
        if not re.fullmatch("[0-9a-f]{64}", entry(table, "sha256", str)):
            raise CorruptDataError('"sha256" is not 64 hexadecimal digits')
        size = whole_number(table, "bytes")
        rows = whole_number(table, "rows", high=size)
        games = whole_number(table, "games", 1, min(size, 2**63 - first_id))
        searched = _optional_number(table, "searched_rows", 0, rows)
        quick = entry(table, "xxh3", str) if "xxh3" in table else None
        return cls(first_id, games, rows, searched, size, table["sha256"], quick)

    def as_table(self) -> dict[str, Any]:
        table = {"file": shard_file(self.first_id)} | dataclasses.asdict(self)
        return {name: value for name, value in table.items() if value or name != "xxh3"}


@dataclasses.dataclass(eq=False)
class Manifest:
    folder: Path
    rules: Rules
    settings: dict[str, Any]
    # `None` until `Dataset.write` has seen the last of its parts.
    games_wanted: int | None
    # As the user gave it.
    shard_games: int | None
    entries: list[Entry]
    # The call that made it. Only the games of "generate" have the ids that name their shards.
    origin: str = "generate"
    # The labels that any of its shards may hold, and the user's columns, which they all hold.
    labels: tuple[str, ...] = USUAL
    own: Layouts = dataclasses.field(default_factory=dict)
    package_version: str = __version__
    # What the agents' own functions answered, to tell them from others of the same name.
    answers: dict[str, Any] = dataclasses.field(default_factory=dict)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"own": {}, "answers": {}} | state)

    @classmethod
    def read(cls, folder: Path) -> Self:
        path = folder / MANIFEST
        if folder.is_file():
            raise ArgumentError(
                f"{folder} is a file: give the dataset's folder, or use aw.Games.load for one shard"
            )
        if not path.exists():
            if (folder / SHARDS).is_dir():
                raise CorruptDataError(f"cannot read {path}: it is missing")
            lack = f"it has no {MANIFEST}" if folder.exists() else "there is no such folder"
            raise NotFoundError(f"{folder} is not a dataset: {lack}")
        with files.blaming(path), files.open_regular(path) as file:
            if os.fstat(file.fileno()).st_size > _LARGEST_MANIFEST:
                raise CorruptDataError(f"a manifest is at most {_LARGEST_MANIFEST:,} bytes")
            return cls._parse(folder, file.read())

    @classmethod
    def _parse(cls, folder: Path, text: bytes) -> Self:
        table, rules = read_header(text, _FORMAT)
        origin, labels = table.get("origin", "generate"), table.get("labels", USUAL)
        if origin not in tuple(_CALLS):
            raise CorruptDataError(f'"origin" cannot be {json.dumps(origin)[:80]}')
        if not (isinstance(labels, list | tuple) and all(name in tuple(LABELS) for name in labels)):
            raise CorruptDataError(f'"labels" cannot be {json.dumps(labels)[:80]}')
        manifest = cls(
            folder,
            rules,
            settings=_played_settings(table)
            if origin == "generate"
            else entry(table, "settings", dict),
            games_wanted=_optional_number(table, "games_wanted", 0, 2**63 - 1)
            if origin == "write"
            else whole_number(table, "games_wanted"),
            shard_games=_optional_number(table, "shard_games", 1, 2**63 - 1),
            entries=[],
            package_version=entry(table, "package_version", str),
            origin=origin,
            labels=tuple(labels),
            own=read_columns(table),
            answers=entry(table, "answers", dict) if "answers" in table else {},
        )
        for number, shard in enumerate(entry(table, "shards", list)):
            try:
                manifest.entries.append(Entry.parse(shard, manifest.first_id + manifest.games))
            except CorruptDataError as error:
                raise CorruptDataError(f"in shard {number}, {error}") from None
        if (entry(table, "games", int), entry(table, "rows", int)) != manifest._totals():
            raise CorruptDataError('its shards do not add up to its "games" and "rows"')
        return manifest

    @property
    def first_id(self) -> int:
        return self.settings["first_id"] if self.origin == "generate" else 0

    @property
    def games(self) -> int:
        return (
            self.entries[-1].first_id + self.entries[-1].games - self.first_id
            if self.entries
            else 0
        )

    @property
    def complete(self) -> bool:
        return self.games_wanted is not None and self.games >= self.games_wanted

    @property
    def held_labels(self) -> tuple[str, ...]:
        return self.labels if any(each.searched_rows is not None for each in self.entries) else ()

    def as_text(self) -> str:
        """JSON with a line to a shard."""
        games, rows = self._totals()
        table = {
            **new_header(_FORMAT, self.rules),
            "origin": self.origin,
            "labels": self.labels,
            "columns": stored_columns(self.own),
            "package_version": self.package_version,
            **(self.settings if self.origin == "generate" else {"settings": self.settings}),
            **({"answers": self.answers} if self.answers else {}),
            "games": games,
            "rows": rows,
            "games_wanted": self.games_wanted,
            "shard_games": self.shard_games,
        }
        head = "".join(f"  {json.dumps(n)}: {json.dumps(value)},\n" for n, value in table.items())
        shards = ",".join(f"\n    {json.dumps(each.as_table())}" for each in self.entries)
        return f'{{\n{head}  "shards": [{shards}\n  ]\n}}\n'

    def shards(self) -> list[Shard]:
        return [Shard(self, listed) for listed in self.entries]

    def check_settings(self, games: Games) -> None:
        """Refuses a shard from another run."""
        if games.moves is None:
            raise CorruptDataError("it has no moves")
        if games.rules != self.rules:
            raise CorruptDataError(f"its rules are not those in {MANIFEST}")
        columns = columns_of(games)
        if columns.own != self.own or not set(columns.label_names) <= set(self.labels):
            raise CorruptDataError(f"its labels and columns are not those in {MANIFEST}")
        for name, value in self.settings.items() if self.origin == "generate" else ():
            # A shard records its own first id, and its own share of a list of starts.
            shared = name != "first_id" and not (name == "start" and isinstance(value, dict))
            if shared and with_defaults(games.settings.get(name, ...)) != with_defaults(value):
                raise CorruptDataError(f"its {name} is not the one in {MANIFEST}")

    def _totals(self) -> tuple[int, int]:
        return self.games, sum(listed.rows for listed in self.entries)


@dataclasses.dataclass(frozen=True)
class Shard:
    """A listed file. Nothing of it is used before it has matched its checksum."""

    manifest: Manifest
    entry: Entry

    @property
    def key(self) -> tuple[Path, int]:
        return self.manifest.folder, self.entry.first_id

    def blamed(self) -> contextlib.AbstractContextManager[None]:
        return files.blaming(self._path, _REPAIR.format(_CALLS[self.manifest.origin]))

    def check_present(self) -> None:
        with self.blamed():
            self._open().close()

    def load(self) -> Games:
        games = self.read()
        self.check_listing(games)
        return games

    def read(self) -> Games:
        with self.blamed():
            with self._open() as file:
                data, sha256 = file.read(self.entry.bytes), self.entry.sha256
            if self.entry.xxh3 != _core.xxh3(data, sha256) and _sha256(data) != sha256:
                raise CorruptDataError(f"its checksum is not the one in {MANIFEST}")
            return as_games(*read_games(io.BytesIO(data), verified=data)[:2])

    def check_listing(self, games: Games) -> None:
        """A sound shard that differs from the manifest shows that the manifest is wrong."""
        with files.blaming(self._path, f". {MANIFEST} was altered: restore it"):
            self.manifest.check_settings(games)
            ids = range(self.entry.first_id, self.entry.first_id + self.entry.games)
            listed = dataclasses.replace(self.entry, **_counts(games)) == self.entry
            if not (listed and (has_ids(games, ids) or self.manifest.origin != "generate")):
                raise CorruptDataError(f"its games are not those that {MANIFEST} lists")

    @property
    def _path(self) -> Path:
        return self.manifest.folder / shard_file(self.entry.first_id)

    def _open(self) -> BinaryIO:
        try:
            file = files.open_regular(self._path)
        except (FileNotFoundError, NotADirectoryError):
            raise CorruptDataError("it is missing") from None
        size = os.fstat(file.fileno()).st_size
        if size != self.entry.bytes:
            file.close()
            raise CorruptDataError(f"it has {size:,} bytes, and should have {self.entry.bytes:,}")
        return file


def _played_settings(table: dict[str, Any]) -> dict[str, Any]:
    if isinstance(start := entry(table, "start", str, dict), dict):
        whole_number(start, "count")
    return {
        "agent": entry(table, "agent", dict),
        "opponent": entry(table, "opponent", dict, type(None)),
        "seed": whole_number(table, "seed", high=2**64 - 1),
        "first_id": whole_number(table, "first_id"),
        "start": start,
        "opening_plies": whole_number(table, "opening_plies"),
    }


def digest(manifest: Manifest) -> str:
    """Of all its shards."""
    return hashlib.sha256("".join(shard.sha256 for shard in manifest.entries).encode()).hexdigest()


def _sha256(data: bytes) -> str:
    found = hashlib.sha256()
    # In pieces, so that Ctrl-C is heard.
    for at in range(0, len(data), _PIECE_BYTES):
        found.update(memoryview(data)[at : at + _PIECE_BYTES])
    return found.hexdigest()


def has_ids(games: Games, ids: range) -> bool:
    stored = columns_of(games).ids
    return isinstance(stored, range) and stored == ids


def _counts(games: Games) -> dict[str, Any]:
    columns = columns_of(games)
    searched = columns.count_labelled() if columns.label_names else None
    return {"games": len(games), "rows": columns.rows, "searched_rows": searched}


def _optional_number(table: dict[str, Any], name: str, low: int, high: int) -> int | None:
    return None if table.get(name, ...) is None else whole_number(table, name, low, high)
