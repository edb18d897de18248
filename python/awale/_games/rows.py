"""Games as training rows."""

from collections.abc import Iterable
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from awale import _core
from awale._common.args import flag, integer
from awale._common.long_call import LongCall
from awale._games import fields as field
from awale._games.columns import Columns

Fields = str | Iterable[str] | None

_WAY_OUT = "ask for fewer fields, or for a slice of the games at a time"


def positions(
    games: Columns,
    fields: Fields,
    only_searched: bool,
    threads: SupportsIndex | None,
    progress: bool | None,
) -> dict[str, NDArray[Any]]:
    layouts = field.chosen(fields, games.rules.pits, games.label_names, games.own)
    only_searched, rows = flag("only_searched", only_searched), len(games.kept_moves()[0])
    if only_searched:
        field.searched_labels(layouts, games.label_names)
    _core.check_memory(f"{rows} positions", rows * field.row_bytes(layouts), _WAY_OUT)
    with LongCall(threads, progress, total=rows, unit="positions") as call:
        out = field.empty_rows(
            {n: each for n, each in layouts.items() if n in field.REPLAYED}, rows
        )
        _core.fill_positions(games, out, None, call)
        out |= {name: games.label(name).copy() for name in layouts if name not in out}
        if only_searched and not (searched := games.label("searched")).all():
            # One at a time, so that each full array is freed before the next is copied.
            out = {name: out.pop(name)[searched] for name in layouts}
        return {name: out[name] for name in layouts}


def sequences(
    games: Columns,
    fields: Fields,
    length: SupportsIndex | None,
    threads: SupportsIndex | None,
    progress: bool | None,
) -> dict[str, NDArray[Any]]:
    layouts = field.chosen(fields, games.rules.pits, games.label_names, games.own)
    (moves, offsets), count = games.kept_moves(), len(games)
    length = (
        int(games.plies.max(initial=0)) if length is None else integer("length", length, 1, 2**31)
    )
    size = count * length * (1 + field.row_bytes(layouts)) + 4 * length
    _core.check_memory(f"{count:,} sequences of {length:,}", size, f"pass a length, {_WAY_OUT}")
    with LongCall(threads, progress, total=len(moves), unit="positions") as call:
        out = {
            name: np.zeros((count, length, *shape), dtype)
            for name, (dtype, shape) in layouts.items()
        }
        _core.fill_positions(games, out, length, call)
        valid = np.arange(length, dtype=np.int32) < games.plies[:, None]
        for name in layouts.keys() - field.REPLAYED:
            out[name][valid] = games.label(name)[(offsets[:-1, None] + np.arange(length))[valid]]
        return out | {"valid": valid}
