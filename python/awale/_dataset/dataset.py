"""Stored games, open for reading."""

from __future__ import annotations

import abc
import contextlib
import dataclasses
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, SupportsIndex

from numpy.typing import ArrayLike

from awale import _core
from awale._agents.base import Agent, checked_agent, labels_for
from awale._agents.labels import USUAL
from awale._common import files
from awale._common.args import choice, flag, is_collection, real, seed_or_entropy, wrong_type
from awale._common.errors import ArgumentError, AwaleError, CorruptDataError, RulesError
from awale._common.html import table_html
from awale._common.long_call import LongCall
from awale._common.text import counted, escaped, size_text
from awale._core import Rules
from awale._dataset import parquet, store
from awale._dataset.batches import Batches, Part, Pass
from awale._dataset.card import card
from awale._dataset.folder import DatasetFolder
from awale._dataset.manifest import Manifest, digest
from awale._dataset.report import Report, report
from awale._dataset.rows import Cut, Kept, Selection, held_by
from awale._dataset.sequences import Sequences
from awale._dataset.where import kept_rows
from awale._games import fields as field
from awale._games.columns import Columns
from awale._games.file import verify
from awale._games.games import Games, as_games, columns_of, shared_settings
from awale._games.rows import Batch, checked_length
from awale._runs.executor import Executor
from awale._runs.run import Run

_MOST_FAULTS_SHOWN = 10
_BYTES_PER_GAME = 64
_MIXED = "mixed_rules"


class Rows(abc.ABC):
    """What a dataset and a view of it have in common."""

    @property
    @abc.abstractmethod
    def _view(self) -> Split: ...

    @property
    def _folders(self) -> list[Manifest]:
        return self._view._dataset._manifests

    @property
    def rules(self) -> Rules:
        """The rules of every game."""
        if len(rule_sets := self.rule_sets) > 1:
            raise RulesError(f"this dataset mixes {len(rule_sets)} rule sets: see its rule_sets")
        return rule_sets[0]

    @property
    def rule_sets(self) -> list[Rules]:
        """The different rules of its folders, in order. The field `rule_set` indexes this."""
        return list(dict.fromkeys(manifest.rules for manifest in self._folders))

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
        unique: Literal["position", "board"] | None = None,
    ) -> Batches:
        """One pass over every row, as dicts of fresh arrays like those of `Games.positions`.

        Args:
            size: Rows to a batch. Only the last one may have fewer.
            shuffle: Mixes rows across games, shards and folders. `False` keeps their order.
            seed: Of the shuffle. `None` draws one, which the result records as `seed`.
            part: `(i, n)` is the `i`th of `n` disjoint parts, whatever each one's seed.
            drop_last: Gives full batches only, and as many in every part.
            fields: The names wanted; `None` is all.
            only_searched: Skips the rows that lack a label, such as those of random openings.
            unique: Keeps only the first stored row of each position, or of each board.
        """
        options = Pass.checked(
            self.rule_sets[0],
            self._selection,
            size,
            shuffle=shuffle,
            seed=seed,
            part=part,
            drop_last=drop_last,
            fields=fields,
            only_searched=only_searched,
            unique=unique,
        )
        return Batches(options)

    def sequences(
        self,
        size: SupportsIndex,
        fields: str | Iterable[str] | None = None,
        *,
        length: SupportsIndex | None = None,
        shuffle: bool = True,
        seed: SupportsIndex | None = None,
        part: Part = (0, 1),
    ) -> Sequences:
        """One pass over whole games, `size` at a time, as `Games.sequences` pads them.

        `length` is by default that of each batch's longest game. The rest are as for `batches`.
        """
        options = Pass.checked(
            self.rule_sets[0],
            self._selection,
            size,
            shuffle=shuffle,
            seed=seed,
            part=part,
            fields=fields,
        )
        return Sequences(dataclasses.replace(options, length=checked_length(length)))

    def where(
        self,
        function: Callable[[Batch], ArrayLike],
        *,
        seed: SupportsIndex | None = 0,
        progress: bool | None = None,
    ) -> Split:
        """A view of some rows, which are the same in every epoch.

        `function` gets a dict of some rows' fields, and returns a bool, or a chance of keeping, for
        each. It is asked here, once about every row, so it need not pickle.
        """
        if not callable(function) or isinstance(function, type):
            raise wrong_type("function", "a function of a dict of rows", function)
        view, seeds = self._view, (*self._view._seeds, seed_or_entropy(seed))
        with LongCall(None, progress, total=len(view._dataset)) as call:
            # A second filter with the same seed must draw afresh.
            kept = kept_rows(self._selection, function, str(seeds), call)
        return dataclasses.replace(view, _kept=kept, _seeds=seeds, _counts={})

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
        if self._view._cut:
            raise ArgumentError(
                "this is a side of a split already: choose among its rows with where"
            )
        train, held_out = (
            dataclasses.replace(self._view, _cut=cut, _held_out=s) for s in (False, True)
        )
        return train, held_out

    def to_parquet(
        self,
        folder: files.StrPath,
        level: str = "positions",
        *,
        layout: Literal["columns", "arrays"] = "columns",
        labels: str | Iterable[str] | None = None,
        splits: Mapping[str, Rows] | None = None,
        progress: bool | None = None,
    ) -> Path:
        """Writes a row per position, or per game with `level="games"`, into a new folder.

        pandas, Polars, DuckDB and Hugging Face read the folder, which is returned, as one table.

        Args:
            layout: `"columns"` has a column for each pit, and `"arrays"` has list columns.
            labels: Exactly these labels and columns of your own, with nulls where games lack a
                label. `None` is those that the games hold.
            splits: `{name: view}`, to write a subfolder for each, under a `README.md` card.
        """
        choice("level", level, ["positions", "games"])
        choice("layout", layout, ["columns", "arrays"])
        views = {"": self._view} if splits is None else _checked_splits(splits)
        # The folders of them all, which the column `source` counts.
        sources = {m.folder: m for view in (self, *views.values()) for m in view._folders}
        whole = Dataset._of([*sources.values()], any(v._dataset._mixed for v in views.values()))
        path = files.checked_path("folder", folder)
        with LongCall():
            export = parquet.Export(whole._manifests, whole._selection, level, layout, labels)
        about = {name: (view.rows, view._code) for name, view in views.items()}
        readme = card(whole._manifests, about, whole.report(), export) if splits else ""
        total = sum(rows for rows, _ in about.values()) if level == "positions" else len(whole)
        with LongCall(None, progress, total=total, unit=level) as call:
            export.write(
                path, {name: view._selection for name, view in views.items()}, readme, call
            )
        return path


class Dataset(Rows):
    """A folder of games, or several as one replay window.

    The folders have the same rules or, with `mixed_rules`, any rules with the same pits.
    It holds the games that were stored when it was opened, and it pickles by path. Opening reads
    only the manifests; each shard is checked against its checksum whenever it is read.
    """

    _mixed = False

    def __init__(
        self, path_or_paths: files.StrPath | Iterable[files.StrPath], *, mixed_rules: bool = False
    ) -> None:
        self._mixed = flag("mixed_rules", mixed_rules)
        self._hold([Manifest.read(folder) for folder in _checked_folders(path_or_paths)])

    @staticmethod
    def _of(manifests: list[Manifest], mixed: bool = False) -> Dataset:
        dataset = Dataset.__new__(Dataset)
        dataset._mixed = mixed
        dataset._hold(manifests)
        return dataset

    def _hold(self, manifests: list[Manifest]) -> None:
        first = manifests[0]
        for manifest in manifests:
            fits = manifest.rules.pits == first.rules.pits
            if manifest.rules != first.rules and not (self._mixed and fits):
                raise RulesError(
                    f'cannot join {first.folder}, under the rules "{first.rules}", '
                    f'and {manifest.folder}, under "{manifest.rules}": '
                    + ("pass mixed_rules=True" if fits else "they differ in pits")
                )
            field.require_same_columns(first.own, manifest.own, first.folder, manifest.folder)
        self._manifests = manifests
        self._shards = [shard for manifest in manifests for shard in manifest.shards()]
        self._counts: dict[object, int] = {}

    @staticmethod
    def write(
        path: files.StrPath,
        parts: Games | Iterable[Games],
        *,
        threads: SupportsIndex | None = None,
        progress: bool | None = None,
    ) -> Dataset:
        """Stores a `Games`, or any iterable of them, with its ids, labels and columns.

        The parts are read one at a time. The same call resumes a write that was stopped.
        """
        folder = DatasetFolder(path, "write")
        with LongCall(partial=lambda _: opened(folder.path)):
            store.write(Run(threads, progress, folder), folder, parts)
        return Dataset(folder.path)

    def relabel(
        self,
        path: files.StrPath,
        agent: Agent,
        *,
        labels: str | Iterable[str] = USUAL,
        seed: SupportsIndex | None = None,
        executor: Executor | None = None,
        threads: SupportsIndex | None = None,
        progress: bool | None = None,
    ) -> Dataset:
        """A new dataset of the same games, relabelled as by `Games.relabel`.

        The same call resumes. `executor` and `seed` are as for `aw.generate`.
        """
        if len(self.rule_sets) > 1:
            raise RulesError("a folder holds one rule set: relabel each folder by itself")
        names = labels_for(labels, checked_agent("agent", agent))
        run = Run(threads, progress, folder := DatasetFolder(path, "relabel"), executor)
        with LongCall(partial=lambda _: opened(folder.path)):
            # Reading a long manifest back would take more memory than all the relabelling.
            return Dataset._of([store.relabel(run, folder, self._manifests, agent, names, seed)])

    @property
    def _view(self) -> Split:
        return Split(self)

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
        seeds = {manifest.settings.get("seed") for manifest in self._manifests}
        return seeds.pop() if len(seeds) == 1 else None

    @property
    def complete(self) -> bool:
        """Whether every folder holds all the games that it was meant to."""
        return all(manifest.complete for manifest in self._manifests)

    def games(self, *, progress: bool | None = None) -> Games:
        """All of it in memory, as one `Games`."""
        for shard in self._shards:
            shard.check_present()
        rows, pits, (held, own) = self.rows, self.rules.pits, held_by(self._manifests)
        labels = field.chosen([*held, *own], pits, held, own)
        need = rows * (1 + field.row_bytes(labels))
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

    def verify(self, *, threads: SupportsIndex | None = None, progress: bool | None = None) -> bool:
        """Checks every shard's checksum, and replays every game to its stored ending.

        Returns `True`, or raises a `CorruptDataError` that names the damaged files.
        """
        faults = []
        with LongCall(threads, progress, total=len(self)) as call:
            for shard in self._shards:
                try:
                    by_sha256 = dataclasses.replace(shard.entry, xxh3=None)
                    games = dataclasses.replace(shard, entry=by_sha256).load()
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
            return report(", ".join(map(str, self.rule_sets)), self._shards, by_game, call)

    @property
    def _amount(self) -> str:
        return counted(len(self), "game")

    def __len__(self) -> int:
        return sum(manifest.games for manifest in self._manifests)

    def __eq__(self, other: object) -> bool:
        """The same shards in the same folders."""
        if not isinstance(other, Dataset):
            return NotImplemented
        return self.__getstate__() == other.__getstate__()

    def __hash__(self) -> int:
        return hash(self.__getstate__())

    def __getstate__(self) -> tuple[Any, ...]:
        folders = tuple((str(m.folder), len(m.entries), digest(m)) for m in self._manifests)
        return (*folders, _MIXED) if self._mixed else folders

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._mixed, folders = _MIXED in state, [each for each in state if each != _MIXED]
        # Loader workers must agree on their parts, even while a writer extends the folder.
        manifests = [Manifest.read(Path(folder)) for folder, _, _ in folders]
        for manifest, (_, shards, stored) in zip(manifests, folders, strict=True):
            del manifest.entries[shards:]
            if digest(manifest) != stored:
                raise CorruptDataError(
                    f"{manifest.folder} no longer holds the games that it held when this dataset "
                    "was pickled: open it again with aw.Dataset"
                )
        self._hold(manifests)

    def __repr__(self) -> str:
        count = len(self._manifests)
        where = escaped(self.paths[0]) if count == 1 else f"{count} folders"
        state = "" if self.complete else ", unfinished"
        games, rows = counted(len(self), "game"), counted(self.rows, "row")
        return f"<Dataset: {games} of {self._rules_text}, {rows}{state}, in {where}>"

    def _repr_html_(self) -> str:
        return table_html("Dataset", self._facts())

    @property
    def _selection(self) -> Selection:
        rule_sets = tuple(self.rule_sets) if self._mixed else ()
        return Selection(
            self._shards, rule_sets=rule_sets, folders=tuple(self.paths), counts=self._counts
        )

    @property
    def _rules_text(self) -> str:
        return f"{len(self.rule_sets)} rule sets" if len(self.rule_sets) > 1 else str(self.rules)

    def _facts(self) -> list[tuple[str, object]]:
        wanted = [manifest.games_wanted for manifest in self._manifests]
        lack = " so far" if None in wanted else f" of {sum(filter(None, wanted)):,}"
        size = size_text(sum(shard.entry.bytes for shard in self._shards))
        folders = ", ".join(folder.name for folder in self.paths)
        return [
            ("Folder" if len(self.paths) == 1 else "Folders", folders),
            ("Rules", self._rules_text),
            ("Games", f"{len(self):,}" + ("" if self.complete else lack)),
            ("Rows", f"{self.rows:,}"),
            ("Shards", f"{len(self._shards):,}, {size} in all"),
            ("Seed", "several" if self.seed is None else self.seed),
        ]


@dataclasses.dataclass(eq=False, repr=False)
class Split(Rows):
    """Some of a dataset's rows: a side of its `split`, those that `where` kept, or both.

    The `rows` of a side, and its parts, cost one pass over the dataset.
    """

    _dataset: Dataset
    _cut: Cut | None = None
    _held_out: bool = False
    _kept: Kept | None = None
    # The seed of each `where`, and what has been counted of the rows that they kept.
    _seeds: tuple[int, ...] = ()
    _counts: dict[object, int] | None = None

    @property
    def _view(self) -> Split:
        return self

    @property
    def seed(self) -> int:
        """The seed of the split, or else of the last `where`."""
        return self._cut.seed if self._cut else self._seeds[-1]

    @property
    def _code(self) -> str:
        """How it is made from `dataset`."""
        cut, wheres = self._cut, (f".where(function, seed={seed})" for seed in self._seeds)
        side = cut and f".split({cut.fraction}, by={cut.by!r}, seed={cut.seed})[{self._held_out:d}]"
        return f"dataset{side or ''}{''.join(wheres)}"

    def __repr__(self) -> str:
        parts = ["the rows that where() kept"] * bool(self._seeds)
        if cut := self._cut:
            side = "validation" if self._held_out else "training"
            share = 100 * (cut.fraction if self._held_out else 1 - cut.fraction)
            parts.append(f"{share:g}% for {side}, by {cut.by} with seed {cut.seed}")
        return f"<Split: {', and '.join(parts)}, of {self._dataset}>"

    @property
    def _selection(self) -> Selection:
        whole = self._dataset._selection
        counts = whole.counts if self._counts is None else self._counts
        return dataclasses.replace(
            whole, cut=self._cut, held_out=self._held_out, kept=self._kept, counts=counts
        )


def _checked_splits(splits: object) -> dict[str, Split]:
    if not isinstance(splits, Mapping):
        raise wrong_type("splits", 'a dict, such as {"train": side, "test": side}', splits)
    if not splits:
        raise ArgumentError("splits is empty: name at least one, or leave it out")
    for name, view in splits.items():
        is_twice = [str(other).lower() for other in splits].count(str(name).lower()) > 1
        if (
            not (
                isinstance(name, str) and re.fullmatch(r"(?!(?i:all)$)[A-Za-z]\w{0,99}", name, re.A)
            )
            or is_twice
        ):
            raise ArgumentError(
                f"a split cannot be called {name!r}: use distinct names of letters, digits and "
                "underscores, other than all"
            )
        if not isinstance(view, Rows):
            raise wrong_type(f"the split {name!r}", "a dataset or a view of one", view)
    return {name: view._view for name, view in splits.items()}


def opened(folder: Path) -> Dataset | None:
    """What a call that was stopped has stored so far."""
    with contextlib.suppress(AwaleError, OSError):
        return Dataset(folder)
    return None


def _checked_folders(given: object) -> list[Path]:
    if isinstance(given, Games):
        raise TypeError("a Dataset opens folders: store games with aw.Dataset.write(path, games)")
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
