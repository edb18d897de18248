"""Games as training rows."""

import dataclasses
from collections.abc import Iterable
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from awale import _core
from awale._common.args import flag, integer
from awale._common.errors import ArgumentError
from awale._common.long_call import LongCall
from awale._games import fields as field
from awale._games.columns import Columns

Fields = str | Iterable[str] | None
Batch = dict[str, NDArray[Any]]

_WAY_OUT = "ask for fewer fields, or for a slice of the games at a time"


@dataclasses.dataclass
class Replay:
    """Some games, with all that their fields follow from."""

    games: Columns
    settings: dict[str, Any]
    # In a dataset, the indices of their folder and of their rules.
    source: int = 0
    rule_set: int = 0

    def take(self, indices: NDArray[np.int64]) -> "Replay":
        return dataclasses.replace(self, games=self.games.take(indices))

    def rows(self, layouts: field.Layouts, call: LongCall) -> Batch:
        out = field.empty_rows(field.of_replay(layouts, self.games.own), self.games.rows)
        _core.fill_positions(self.games, out, None, call)
        if "rule_set" in out:
            out["rule_set"][:] = self.rule_set
        return {name: out[name] if name in out else self.stored(name).copy() for name in layouts}

    def stored(self, name: str) -> NDArray[Any]:
        """A field that the core does not write."""
        if name == "source":
            return np.full(self.games.rows, self.source, np.int32)
        if name != "played_by" or name in self.games.labels:
            return self.games.label(name)
        if not {"opponent", "opening_plies"} <= self.settings.keys():
            raise ArgumentError(
                "played_by is not known: these games were not all played by this package with the "
                "same opponent and opening_plies"
            )
        rows = self.rows(field.chosen(["game", "player", "ply"], 0, (), {}), LongCall(1))
        seat = rows["player"] ^ rows["game"] % 2 * bool(self.settings.get("paired"))
        seat *= self.settings["opponent"] is not None
        return np.where(rows["ply"] < self.settings["opening_plies"], -1, seat).astype(np.int8)

    def positions(
        self,
        fields: Fields,
        only_searched: bool,
        threads: SupportsIndex | None,
        progress: bool | None,
    ) -> Batch:
        games = self.games
        layouts = field.chosen(fields, games.rules.pits, games.label_names, games.own)
        only_searched, rows = flag("only_searched", only_searched), len(games.kept_moves()[0])
        if only_searched:
            field.searched_labels(layouts, games.label_names)
        _core.check_memory(f"{rows} positions", rows * field.row_bytes(layouts), _WAY_OUT)
        with LongCall(threads, progress, total=rows, unit="positions") as call:
            out = self.rows(layouts, call)
            if only_searched and not (searched := games.label("searched")).all():
                # One at a time, so that each full array is freed before the next is copied.
                out = {name: out.pop(name)[searched] for name in layouts}
            return out

    def sequences(
        self,
        fields: Fields,
        length: SupportsIndex | None,
        threads: SupportsIndex | None,
        progress: bool | None,
    ) -> Batch:
        games = self.games
        layouts = field.chosen(fields, games.rules.pits, games.label_names, games.own)
        moves, offsets = games.kept_moves()
        out = padded(layouts, games.plies, checked_length(length))
        with LongCall(threads, progress, total=len(moves), unit="positions") as call:
            replayed, length = field.of_replay(out, games.own), out["valid"].shape[1]
            _core.fill_positions(games, replayed, length, call)
            stored = {name: self.stored(name) for name in layouts if name not in replayed}
            return fill(out, stored, offsets[:-1])


def checked_length(length: SupportsIndex | None) -> int | None:
    return None if length is None else integer("length", length, 1, 2**31)


def padded(layouts: field.Layouts, plies: NDArray[Any], length: int | None) -> Batch:
    """Zeros for games of these plies, and `valid`."""
    count, length = len(plies), length or int(plies.max(initial=0))
    size = count * length * (1 + field.row_bytes(layouts)) + 4 * length
    _core.check_memory(f"{count:,} sequences of {length:,}", size, f"pass a length, {_WAY_OUT}")
    out = {n: np.zeros((count, length, *shape), dtype) for n, (dtype, shape) in layouts.items()}
    return out | {"valid": np.arange(length, dtype=np.int32) < plies[:, None]}


def fill(out: Batch, rows: Batch, firsts: NDArray[np.int64]) -> Batch:
    """Copies into each padded game its `rows`, which begin at `firsts`."""
    if rows:
        game, ply = np.nonzero(out["valid"])
        for name, array in rows.items():
            out[name][game, ply] = array.take(firsts[game] + ply, axis=0)
    return out
