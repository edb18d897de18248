"""A dataset as a folder of Parquet files, and of nothing else."""

import contextlib
import itertools
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from awale._core import Rules
from awale._dataset.batches import Batch, Batches, Pass
from awale._dataset.manifest import Manifest
from awale._dataset.rows import Selection
from awale._game.reason import Reason
from awale._games.columns import Columns, start_text
from awale._games.games import Games, as_games, columns_of, game_table
from awale._games.rows import empty_rows
from awale._runtime import files
from awale._runtime.errors import ArgumentError
from awale._runtime.extras import require
from awale._runtime.long_call import LongCall

_GROUP_ROWS = 1 << 17
_GROUPS_PER_FILE = 128


def export(manifests: list[Manifest], folder: Path, level: str, call: LongCall) -> None:
    parquet = require("pyarrow.parquet", "parquet")
    if held := files.contents(folder):
        raise ArgumentError(
            f"{folder} is not empty (it holds {held[0].name!r}), and readers take every file in "
            "a folder for part of one table: use a new folder"
        )
    tables = _position_tables(manifests) if level == "positions" else _game_tables(manifests)
    written: list[Path] = []
    with files.made(folder):
        try:
            for first in tables:
                written.append(files.temporary_in(folder))
                with written[-1].open("xb") as file:
                    with parquet.ParquetWriter(file, first.schema, compression="zstd") as writer:
                        rest = itertools.islice(tables, _GROUPS_PER_FILE - 1)
                        for table in itertools.chain([first], rest):
                            writer.write_table(table)
                            call.advance(len(table))
                    file.flush()
                    os.fsync(file.fileno())
            # Only now, so that no reader takes half an export for the whole.
            for number, path in enumerate(written):
                written[number] = folder / f"part-{number:06d}.parquet"
                files.publish(path, written[number])
        except BaseException:
            for path in written:
                with contextlib.suppress(OSError):
                    path.unlink()
            raise
    files.sync_folder(folder)


def _position_tables(manifests: list[Manifest]) -> Iterator[Any]:
    rules, everything = manifests[0].rules, Selection([s for m in manifests for s in m.shards()])
    fields = Pass.checked(rules, everything, 1).fields
    if not sum(everything.rows()):
        yield _table(rules, 0, _flat_columns(empty_rows(fields, 0, rules.pits)))
    for source, manifest in enumerate(manifests):
        rows = Selection(manifest.shards())
        for batch in Batches(Pass.checked(rules, rows, _GROUP_ROWS, shuffle=False, fields=fields)):
            yield _table(rules, source, _flat_columns(batch))


def _flat_columns(batch: Batch) -> dict[str, Any]:
    pits = range(batch["mask"].shape[1])
    wide = {
        "obs": [f"{side}_{pit}" for side in ("own", "opponent") for pit in pits]
        + ["own_captured", "opponent_captured"],
        "mask": [f"legal_{pit}" for pit in pits],
        "policy": [f"policy_{pit}" for pit in pits],
    }
    columns = {name: batch[name] for name in ("game", "ply", "plies_left", "player")}
    for name, array in batch.items():
        if name in wide:
            columns |= zip(wide[name], np.ascontiguousarray(array.T), strict=True)
        else:
            columns[name] = array
    return columns


def _game_tables(manifests: list[Manifest]) -> Iterator[Any]:
    rules = manifests[0].rules
    if not any(manifest.games for manifest in manifests):
        yield _table(rules, 0, _game_columns(as_games(Columns.empty(rules), {})))
    for source, manifest in enumerate(manifests):
        for shard in manifest.shards():
            yield _table(rules, source, _game_columns(shard.load()))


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


def _table(rules: Rules, source: int, columns: dict[str, Any]) -> Any:
    """Ids repeat between folders, and metadata is lost on a rewrite: hence two more columns."""
    arrow = require("pyarrow", "parquet")
    # `from_pandas` makes the value of a row with no search a null, which SQL's averages skip.
    arrays = {name: arrow.array(column, from_pandas=True) for name, column in columns.items()}
    zeros = np.zeros(len(next(iter(arrays.values()))), np.int32)
    return arrow.table(arrays | {"source": zeros + source, "rules": _words([str(rules)], zeros)})
