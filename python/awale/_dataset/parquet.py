"""A dataset as a folder of Parquet files, or as a folder of such folders under a card."""

import contextlib
import dataclasses
import itertools
import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from awale._agents.labels import LABELS
from awale._common import files
from awale._common.args import choices
from awale._common.errors import ArgumentError
from awale._common.extras import require
from awale._common.long_call import LongCall
from awale._core import __version__
from awale._dataset.batches import Batches, Pass
from awale._dataset.manifest import Manifest
from awale._dataset.rows import Selection, held_by
from awale._games import fields
from awale._games.columns import Columns, start_text
from awale._games.games import Games, as_games, columns_of, game_table
from awale._games.rows import Batch
from awale._reason import Reason

_GROUP_ROWS = 1 << 17
_GROUPS_PER_FILE = 128


class Export:
    """Making one refuses what would fail later."""

    def __init__(
        self,
        manifests: list[Manifest],
        selection: Selection,
        level: str,
        layout: str,
        labels: str | Iterable[str] | None,
    ) -> None:
        self._arrow = require("pyarrow", "parquet")
        self._parquet = require("pyarrow.parquet", "parquet")
        self._manifests, self._selection = manifests, selection
        self._level, self._as_arrays = level, layout == "arrays"
        held, own = held_by(manifests)
        self.options: dict[str, Any] = {"level": level, "layout": layout}
        if labels is not None:
            wanted = choices("label", labels, [*LABELS, *own])
            held, own = [n for n in LABELS if n in wanted], {n: own[n] for n in own if n in wanted}
            self.options["labels"] = [*held, *own]
        self._layouts = fields.chosen(None, manifests[0].rules.pits, held, own)
        if selection.rule_sets:
            self._layouts |= fields.chosen("rule_set", 0, (), {})
        self._empty = self._position_columns(fields.empty_rows(self._layouts, 0))

    @property
    def schema(self) -> Any:
        return self._table(0, self._no_rows(), self._selection).schema

    def write(self, folder: Path, sides: dict[str, Selection], card: str, call: LongCall) -> None:
        """Each side goes in the subfolder of its name."""
        for side in sides.values() if self._level == "games" else ():
            side.require_whole_games()
        self._require_empty(folder)
        # The files get their names together, so that no reader takes half an export for the whole.
        with files.sole_writer(folder), contextlib.ExitStack() as stack:
            self._require_empty(folder)
            if card:
                stack.enter_context(files.replacing(folder / "README.md")).write(card.encode())
            for name, side in sides.items():
                (folder / name).mkdir(exist_ok=True)
                files.remove_temporaries(folder / name)
                self._write_files(folder / name, side, stack, call)
        for name in {"", *sides}:
            files.sync_folder(folder / name)

    @staticmethod
    def _require_empty(folder: Path) -> None:
        # An export that was stopped may have left its subfolders.
        held = [p for p in files.held(folder) if p.is_symlink() or p.is_file() or files.held(p)]
        if held:
            raise ArgumentError(
                f"{folder} is not empty (it holds {held[0].name!r}), and readers take every "
                "file in a folder for part of one table: use a new folder"
            )

    def _write_files(
        self, folder: Path, side: Selection, stack: contextlib.ExitStack, call: LongCall
    ) -> None:
        tables = self._tables(side)
        for number, first in enumerate(tables):
            file = stack.enter_context(files.replacing(folder / f"part-{number:06d}.parquet"))
            with self._parquet.ParquetWriter(file, first.schema, compression="zstd") as writer:
                for table in itertools.chain(
                    [first], itertools.islice(tables, _GROUPS_PER_FILE - 1)
                ):
                    writer.write_table(table)
                    call.advance(len(table))
            file.flush()
            os.fsync(file.fileno())

    def _tables(self, side: Selection) -> Iterator[Any]:
        """At least one, so that an empty export has a schema."""
        is_empty, read = True, self._positions if self._level == "positions" else self._games
        for folder, shards in itertools.groupby(side.shards, lambda shard: shard.manifest.folder):
            rows = dataclasses.replace(
                side, shards=list(shards), rule_sets=self._selection.rule_sets
            )
            for columns in read(rows):
                is_empty = False
                yield self._table(self._selection.folders.index(folder), columns, side)
        if is_empty:
            yield self._table(0, self._no_rows(), side)

    def _no_rows(self) -> dict[str, Any]:
        no_games = as_games(Columns.empty(self._manifests[0].rules), {})
        return self._empty if self._level == "positions" else _game_columns(no_games)

    def _positions(self, rows: Selection) -> Iterator[dict[str, Any]]:
        rules, names = rows.manifests[0].rules, list(self._layouts)
        options = Pass.checked(rules, rows, _GROUP_ROWS, shuffle=False, fields=names)
        return map(self._position_columns, Batches(options))

    def _games(self, rows: Selection) -> Iterator[dict[str, Any]]:
        for shard in rows.shards:
            games = shard.load()
            yield _game_columns(games[rows.whole_games(shard, columns_of(games))])

    def _position_columns(self, batch: Batch) -> dict[str, Any]:
        if "policy" in batch:
            # Zeros would pass for a label.
            batch["policy"][~batch["policy"].any(axis=1)] = np.nan
        columns: dict[str, Any] = {}
        # Some readers ignore case.
        taken = {"source": "source", "rules": "rules"}
        for name in dict.fromkeys(["game", "ply", "plies_left", "player", *batch]):
            for column, array in self._arrays(name, batch[name]).items():
                other = taken.setdefault(column.lower(), column)
                if other != column or column in columns:
                    way_out = (
                        "leave yours out with labels=" if other != column else 'use layout="arrays"'
                    )
                    raise ArgumentError(f"two columns would be called {other!r}: {way_out}")
                columns[column] = array
        return columns

    def _arrays(self, name: str, array: NDArray[Any]) -> dict[str, Any]:
        def column(values: NDArray[Any]) -> Any:
            # `from_pandas` makes a NaN a null, which SQL's averages skip.
            return self._arrow.array(
                values.astype(np.float32) if values.dtype == np.float16 else values,
                from_pandas=True,
            )

        if self._as_arrays or array.ndim == 1:
            nested = column(array.ravel())
            for length in reversed(array.shape[1:]):
                nested = self._arrow.ListArray.from_arrays(
                    np.arange(0, len(nested) + 1, length, dtype=np.int32), nested
                )
            return {name: nested}
        names = [
            f"{'legal' if name == 'mask' else name}_{'_'.join(map(str, at))}"
            for at in np.ndindex(array.shape[1:])
        ]
        if name == "obs":
            names = [
                f"{side}_{pit}"
                for side in ("own", "opponent")
                for pit in range(len(names) // 2 - 1)
            ]
            names += ["own_captured", "opponent_captured"]
        flat = np.ascontiguousarray(array.reshape(len(array), len(names)).T)
        return dict(zip(names, map(column, flat), strict=True))

    def _table(self, source: int, columns: dict[str, Any], side: Selection) -> Any:
        """Ids repeat between folders, and metadata is lost on a rewrite: hence two more columns."""
        zeros = np.zeros(len(next(iter(columns.values()))), np.int32)
        rules = _words([str(self._manifests[source].rules)], zeros)
        table = self._arrow.table(columns | {"source": zeros + source, "rules": rules})
        return table.replace_schema_metadata({"awale": self._metadata(side)})

    def _metadata(self, rows: Selection) -> str:
        sources = [
            {**m.settings, "rules": str(m.rules), "version": m.package_version}
            for m in self._manifests
        ]
        cut, side = rows.cut, "validation" if rows.held_out else "training"
        split = cut and {"by": cut.by, "fraction": cut.fraction, "seed": cut.seed, "side": side}
        return json.dumps({"version": __version__, "sources": sources, "split": split})


def _game_columns(games: Games) -> dict[str, Any]:
    arrow = require("pyarrow", "parquet")
    starts, which = np.unique(columns_of(games).starts, axis=0, return_inverse=True)
    which = np.broadcast_to(which.reshape(-1), len(games))
    return game_table(games) | {
        "reason": _words([str(reason) for reason in Reason], games.reason),
        "start": _words([start_text(start) for start in starts], which),
        "moves": arrow.LargeListArray.from_arrays(games.offsets, games.moves),
    }


def _words(words: list[str], indices: Any) -> Any:
    arrow = require("pyarrow", "parquet")
    return arrow.DictionaryArray.from_arrays(indices.astype(np.int32), arrow.array(words, "string"))
