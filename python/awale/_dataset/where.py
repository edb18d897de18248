"""Asking a user's function which rows to keep."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from awale._common.args import mixed_seed
from awale._common.arrays import returned_numbers
from awale._common.errors import ArgumentError
from awale._common.long_call import LongCall
from awale._dataset.rows import Kept, Selection, held_by
from awale._games import fields
from awale._games.rows import Batch, Replay

_ROWS_AT_ONCE = 1 << 18


class _Rows(dict[str, NDArray[Any]]):
    """The usual fields. One that comes only on request is worked out when it is looked up."""

    def __init__(self, replay: Replay, keep: Any, held: tuple[list[str], fields.Layouts]) -> None:
        self._replay, self._keep, self._held = replay, keep, held
        super().__init__(self._read(None))

    def _read(self, name: str | None) -> Batch:
        layouts = fields.chosen(name, self._replay.games.rules.pits, *self._held)
        return {n: rows[self._keep] for n, rows in self._replay.rows(layouts, LongCall()).items()}

    def __missing__(self, name: str) -> NDArray[Any]:
        self.update(self._read(name))
        return self[name]


def kept_rows(
    selection: Selection, function: Callable[[Batch], Any], seed: str, call: LongCall
) -> Kept:
    kept, held = Kept(), held_by(selection.manifests)
    for shard in selection.shards:
        replay = selection.replay(shard)
        with shard.blamed():
            side = selection.on_side(shard, replay.games)
        keep = np.ones(shard.entry.rows, np.bool_) if side is None else side
        offsets = replay.games.kept_moves()[1]
        firsts = np.unique(np.searchsorted(offsets, np.arange(0, len(keep), _ROWS_AT_ONCE)))
        for games in np.split(np.arange(len(replay.games)), firsts[1:]):
            if len(games) and (flags := keep[offsets[games[0]] : offsets[games[-1] + 1]]).any():
                rows = _Rows(
                    replay.take(games), slice(None) if side is None else flags.copy(), held
                )
                draws = _draws(rows, mixed_seed(seed, replay.source))
                flags[flags] = draws < _chances(function(rows), len(draws))
        kept[shard.key] = np.packbits(keep), int(np.count_nonzero(keep))
        call.advance(shard.entry.games)
    return kept


def _draws(rows: Batch, seed: int) -> NDArray[np.float64]:
    """From 0 to below 1, by SplitMix64's mixer. They follow the game's id and the ply alone."""
    bits = np.full(len(rows["game"]), seed, np.uint64)
    for word in rows["game"], rows["ply"]:
        bits += word.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
        for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1):
            bits = (bits ^ bits >> np.uint64(shift)) * np.uint64(factor)
    return (bits >> np.uint64(11)) / 2.0**53


def _chances(answer: object, count: int) -> NDArray[Any]:
    rule = f"the function of where must return a bool or a chance for each of its {count:,} rows"
    array = returned_numbers(answer, count, rule)
    if not (fit := (array >= 0) & (array <= 1)).all():
        raise ArgumentError(f"a chance must be from 0 to 1, but where got {array[fit.argmin()]}")
    return array
