"""Stored games, open for reading."""

from __future__ import annotations

import abc
import hashlib
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, SupportsIndex

from awale import _core
from awale._agents.labels import USUAL
from awale._core import Rules
from awale._dataset import parquet
from awale._dataset.batches import Batches, Part, Pass
from awale._dataset.manifest import Manifest
from awale._dataset.report import Report, report
from awale._dataset.rows import Cut, Selection
from awale._games.columns import Columns
from awale._games.file import verify
from awale._games.games import Games, as_games, columns_of, shared_settings
from awale._games.rows import row_bytes
from awale._runtime import files
from awale._runtime.args import choice, is_collection, real, seed_or_entropy, wrong_type
from awale._runtime.errors import ArgumentError, CorruptDataError, RulesError
from awale._runtime.html import table_html
from awale._runtime.long_call import LongCall
from awale._runtime.text import counted, size_text

_MOST_FAULTS_SHOWN = 10
_BYTES_PER_GAME = 64


class Rows(abc.ABC):
    """What a dataset and a side of its split have in common."""

    @property
    @abc.abstractmethod
    def rules(self) -> Rules: ...

    @property
    @abc.abstractmethod
    def _selection(self) -> Selection: ...

    @property
    def rows(self) -> int:
        """The number of positions: one for each move played."""
        return sum(self._selection.rows())

    def batches(
        self,
        size: SupportsIndex,
        *,
        shuffle: bool = True,
        seed: SupportsIndex | None = None,
        part: Part = (0, 1),
        drop_last: bool = False,
        fields: str | Iterable[str] | None = None,
        only_searched: bool = False,
    ) -> Batches:
        """One pass over every row, as dicts of fresh arrays like those of `Games.positions`.

        Args:
            size: Rows to a batch. Only the last one may have fewer.
            shuffle: Mixes rows across games, shards and folders. `False` keeps their order.
            seed: Of the shuffle. `None` draws one, which the result records as `seed`.
            part: `(i, n)` is the `i`th of `n` disjoint parts, whatever each one's seed.
            drop_last: Gives full batches only, and as many in every part.
            fields: The names wanted; `None` is all.
            only_searched: Skips the rows that have no search behind them.
        """
        options = Pass.checked(
            self.rules,
            self._selection,
            size,
            shuffle=shuffle,
            seed=seed,
            part=part,
            drop_last=drop_last,
            fields=fields,
            only_searched=only_searched,
        )
        return Batches(options)


class Dataset(Rows):
    """A folder written by `aw.generate`, or several under the same rules as one replay window.

    It holds the games that were stored when it was opened, and it pickles by path. Opening reads
    only the manifests; each shard is checked against its checksum whenever it is read.
    """

    def __init__(self, path_or_paths: files.StrPath | Iterable[files.StrPath]) -> None:
        self._hold([Manifest.read(folder) for folder in _checked_folders(path_or_paths)])

    def _hold(self, manifests: list[Manifest]) -> None:
        first = manifests[0]
        for manifest in manifests:
            if manifest.rules != first.rules:
                raise RulesError(
                    f'cannot join {first.folder}, under the rules "{first.rules}", '
                    f'and {manifest.folder}, under "{manifest.rules}"'
                )
        self._manifests = manifests
        self._shards = [shard for manifest in manifests for shard in manifest.shards()]

    @property
    def rules(self) -> Rules:
        """The rules of every game."""
        return self._manifests[0].rules

    @property
    def paths(self) -> list[Path]:
        """The folders."""
        return [manifest.folder for manifest in self._manifests]

    @property
    def manifests(self) -> list[dict[str, Any]]:
        """A copy of each folder's `manifest.json`."""
        return [json.loads(manifest.as_text()) for manifest in self._manifests]

    @property
    def seed(self) -> int | None:
        """The seed of the games; `None` if the folders differ in it."""
        seeds = {manifest.settings["seed"] for manifest in self._manifests}
        return seeds.pop() if len(seeds) == 1 else None

    @property
    def complete(self) -> bool:
        """Whether every folder holds all the games that `generate` was asked for."""
        return all(manifest.games >= manifest.games_wanted for manifest in self._manifests)

    def games(self, *, progress: bool | None = None) -> Games:
        """All of it in memory, as one `Games`."""
        for shard in self._shards:
            shard.check_present()
        rows, pits = self.rows, self.rules.pits
        labels = USUAL if any(s.entry.searched_rows is not None for s in self._shards) else ()
        need = rows * (1 + row_bytes(labels, pits))
        way_out = "read it with batches(), or a shard at a time with aw.Games.load"
        _core.check_memory(f"{len(self)} games", need + _BYTES_PER_GAME * len(self), way_out)

        def parts(call: LongCall) -> Iterator[Columns]:
            for shard in self._shards:
                yield columns_of(shard.load())
                call.advance(shard.entry.games)

        with LongCall(None, progress, total=len(self)) as call:
            whole = (
                Columns.concat(parts(call), rows, labels)
                if self._shards
                else Columns.empty(self.rules)
            )
        shared = shared_settings([manifest.settings for manifest in self._manifests])
        return as_games(whole, {"rules": str(self.rules), **shared, "keep_moves": True})

    def split(
        self, fraction: float, *, by: str, seed: SupportsIndex | None = 0
    ) -> tuple[Split, Split]:
        """The rows for training, and about `fraction` of them for validation.

        A row's side follows from a hash, so it stays the same as the dataset grows.

        Args:
            fraction: The share of the games, positions or boards that is held out.
            by: `"game"` keeps each game on one side, so positions that games share leak.
                `"position"` keeps each observation on one side, and `"board"` each arrangement
                of the pits, so the outcomes of games leak.
            seed: Another seed gives an unrelated split.
        """
        cut = _checked_cut(
            choice("kind of split", by, ["game", "position", "board"]), fraction, seed
        )
        return Split(self, cut, held_out=False), Split(self, cut, held_out=True)

    def verify(self, *, threads: SupportsIndex | None = None, progress: bool | None = None) -> bool:
        """Checks every shard's checksum, and replays every game to its stored ending.

        Returns `True`, or raises a `CorruptDataError` that names the damaged files.
        """
        faults = []
        with LongCall(threads, progress, total=len(self)) as call:
            for shard in self._shards:
                try:
                    games = shard.load()
                    with shard.blamed():
                        verify(columns_of(games), call)
                except CorruptDataError as fault:
                    faults.append(str(fault))
                call.advance(shard.entry.games)
        if len(faults) > _MOST_FAULTS_SHOWN:
            faults[_MOST_FAULTS_SHOWN:] = [f"and {len(faults) - _MOST_FAULTS_SHOWN:,} more shards"]
        if faults:
            raise CorruptDataError("\n".join(faults))
        return True

    def report(
        self,
        *,
        fraction: float = 0.1,
        seed: SupportsIndex = 0,
        threads: SupportsIndex | None = None,
        progress: bool | None = None,
    ) -> Report:
        """Size, duplicates, outcome balance, forced moves, and what a split by game would leak.

        That split is `split(fraction, by="game", seed=seed)`. Counts of distinct things are exact
        up to 1,500,000; beyond, they are within 2% and are named in the entry `estimated`.
        """
        by_game = _checked_cut("game", fraction, seed)
        with LongCall(threads, progress, total=len(self)) as call:
            return report(self.rules, self._shards, by_game, call)

    def to_parquet(
        self, folder: files.StrPath, level: str = "positions", *, progress: bool | None = None
    ) -> Path:
        """Writes a row per position, or per game with `level="games"`, into a new folder.

        pandas, Polars and DuckDB read the folder, which is returned, as one table.
        """
        level = choice("level", level, ["positions", "games"])
        path = files.checked_path("folder", folder)
        total = self.rows if level == "positions" else len(self)
        with LongCall(None, progress, total=total, unit=level) as call:
            parquet.export(self._manifests, path, level, call)
        return path

    def __len__(self) -> int:
        return sum(manifest.games for manifest in self._manifests)

    def __eq__(self, other: object) -> bool:
        """The same shards in the same folders."""
        if not isinstance(other, Dataset):
            return NotImplemented
        return self.__getstate__() == other.__getstate__()

    def __hash__(self) -> int:
        return hash(self.__getstate__())

    def __getstate__(self) -> tuple[tuple[str, int, str], ...]:
        return tuple((str(m.folder), len(m.entries), _digest(m)) for m in self._manifests)

    def __setstate__(self, state: tuple[tuple[str, int, str], ...]) -> None:
        # Loader workers must agree on their parts, even while a writer extends the folder.
        manifests = [Manifest.read(Path(folder)) for folder, _, _ in state]
        for manifest, (_, shards, digest) in zip(manifests, state, strict=True):
            del manifest.entries[shards:]
            if _digest(manifest) != digest:
                raise CorruptDataError(
                    f"{manifest.folder} no longer holds the games that it held when this dataset "
                    "was pickled: open it again with aw.Dataset"
                )
        self._hold(manifests)

    def __repr__(self) -> str:
        count = len(self._manifests)
        where = str(self.paths[0]) if count == 1 else f"{count} folders"
        state = "" if self.complete else ", unfinished"
        games, rows = counted(len(self), "game"), counted(self.rows, "row")
        return f"<Dataset: {games} of {self.rules}, {rows}{state}, in {where}>"

    def _repr_html_(self) -> str:
        return table_html("Dataset", self._facts())

    @property
    def _selection(self) -> Selection:
        return Selection(self._shards)

    def _facts(self) -> list[tuple[str, object]]:
        wanted = sum(manifest.games_wanted for manifest in self._manifests)
        size = size_text(sum(shard.entry.bytes for shard in self._shards))
        folders = ", ".join(folder.name for folder in self.paths)
        return [
            ("Folder" if len(self.paths) == 1 else "Folders", folders),
            ("Rules", self.rules),
            ("Games", f"{len(self):,}" + ("" if self.complete else f" of {wanted:,}")),
            ("Rows", f"{self.rows:,}"),
            ("Shards", f"{len(self._shards):,}, {size} in all"),
            ("Seed", "several" if self.seed is None else self.seed),
        ]


class Split(Rows):
    """One side of `Dataset.split`. Its `rows`, and its parts, cost one pass over the dataset."""

    def __init__(self, dataset: Dataset, cut: Cut, *, held_out: bool) -> None:
        self._dataset, self._cut, self._held_out = dataset, cut, held_out

    @property
    def rules(self) -> Rules:
        """The rules of every game."""
        return self._dataset.rules

    @property
    def seed(self) -> int:
        """The seed of the split."""
        return self._cut.seed

    def __repr__(self) -> str:
        cut, side = self._cut, "validation" if self._held_out else "training"
        share = 100 * (cut.fraction if self._held_out else 1 - cut.fraction)
        return (
            f"<Split: {share:g}% for {side}, by {cut.by} with seed {cut.seed}, of {self._dataset}>"
        )

    @property
    def _selection(self) -> Selection:
        return Selection(self._dataset._shards, self._cut, self._held_out)


def _checked_folders(given: object) -> list[Path]:
    if isinstance(given, bytes | dict):
        raise wrong_type("path_or_paths", "a path or a list of paths", given)
    paths = [given] if isinstance(given, str) or not is_collection(given) else given
    folders: dict[Path, Path] = {}
    for path in paths:
        folder = files.checked_path("path", path)
        if folder.resolve() in folders:
            raise ArgumentError(f"{folder} is given twice")
        folders[folder.resolve()] = folder
    if not folders:
        raise ArgumentError("at least one folder is needed")
    return list(folders.values())


def _checked_cut(by: str, fraction: float, seed: SupportsIndex | None) -> Cut:
    fraction = real("fraction", fraction, high=1)
    if fraction in (0, 1):
        raise ArgumentError(f"fraction must be above 0 and below 1, not {fraction:g}")
    return Cut(by, fraction, seed_or_entropy(seed))


def _digest(manifest: Manifest) -> str:
    return hashlib.sha256("".join(shard.sha256 for shard in manifest.entries).encode()).hexdigest()
