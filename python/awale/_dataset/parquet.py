"""A dataset as a folder of Parquet files, and of nothing else."""

from __future__ import annotations

import contextlib
import itertools
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from awale import _files
from awale._dataset.batches import Batch, Batches, Pass
from awale._dataset.rows import Selection
from awale._errors import ArgumentError
from awale._extras import require
from awale._games import Games, start_text
from awale._long_call import LongCall
from awale._positions import empty_rows
from awale._reason import Reason

if TYPE_CHECKING:
    from awale._dataset.dataset import Dataset

_GROUP_ROWS = 1 << 17
_GROUPS_PER_FILE = 128


def export(dataset: Dataset, folder: Path, level: str, call: LongCall) -> None:
    parquet = require("pyarrow.parquet", "parquet")
    if held := _files.contents(folder):
        raise ArgumentError(
            f"{folder} is not empty (it holds {held[0].name!r}), and readers take every file in "
            "a folder for part of one table: use a new folder"
        )
    tables = _position_tables(dataset) if level == "positions" else _game_tables(dataset)
    written: list[Path] = []
    with _files.made(folder):
        try:
            for first in tables:
                written.append(_files.temporary_in(folder))
                with written[-1].open("xb") as file:
                    with parquet.ParquetWriter(file, first.schema, compression="zstd") as writer:
                        rest = itertools.islice(tables, _GROUPS_PER_FILE - 1)
                        for table in itertools.chain([first], rest):
                            writer.write_table(table)
                            call.done_before += len(table)
                            call.report(0)
                    file.flush()
                    os.fsync(file.fileno())
            # Only now, so that no reader takes half an export for the whole.
            for number, path in enumerate(written):
                written[number] = folder / f"part-{number:06d}.parquet"
                _files.publish(path, written[number])
        except BaseException:
            for path in written:
                with contextlib.suppress(OSError):
                    path.unlink()
            raise
    _files.sync_folder(folder)


def _position_tables(dataset: Dataset) -> Iterator[Any]:
    rules = dataset.rules
    fields = Pass.checked(rules, Selection(dataset._shards), 1).fields
    if not dataset.rows:
        yield _table(dataset, 0, _flat_columns(empty_rows(fields, 0, rules.pits)))
    for source, manifest in enumerate(dataset._manifests):
        rows = Selection(manifest.shards())
        for batch in Batches(Pass.checked(rules, rows, _GROUP_ROWS, shuffle=False, fields=fields)):
            yield _table(dataset, source, _flat_columns(batch))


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


def _game_tables(dataset: Dataset) -> Iterator[Any]:
    if not len(dataset):
        yield _table(dataset, 0, _game_columns(dataset.games()))
    for source, manifest in enumerate(dataset._manifests):
        for shard in manifest.shards():
            yield _table(dataset, source, _game_columns(shard.load()))


def _game_columns(games: Games) -> dict[str, Any]:
    arrow = require("pyarrow", "parquet")
    starts, which = np.unique(games._starts, axis=0, return_inverse=True)
    which = np.broadcast_to(which.reshape(-1), len(games))
    return games._table() | {
        "reason": _words([str(reason) for reason in Reason], games.reason),
        "start": _words([start_text(start) for start in starts], which),
        "moves": arrow.LargeListArray.from_arrays(games.offsets, games.moves),
    }


def _words(words: list[str], indices: Any) -> Any:
    arrow = require("pyarrow", "parquet")
    return arrow.DictionaryArray.from_arrays(indices.astype(np.int32), arrow.array(words, "string"))


def _table(dataset: Dataset, source: int, columns: dict[str, Any]) -> Any:
    """Ids repeat between folders, and metadata is lost on a rewrite: hence two more columns."""
    arrow = require("pyarrow", "parquet")
    # `from_pandas` makes the value of a row with no search a null, which SQL's averages skip.
    arrays = {name: arrow.array(column, from_pandas=True) for name, column in columns.items()}
    zeros = np.zeros(len(next(iter(arrays.values()))), np.int32)
    return arrow.table(
        arrays | {"source": zeros + source, "rules": _words([str(dataset.rules)], zeros)}
    )
