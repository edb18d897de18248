"""Finished games, held in arrays."""

from __future__ import annotations

import copy
import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self, SupportsIndex, overload

import numpy as np
from numpy.typing import NDArray

from awale import _core
from awale._args import is_collection, wrong_type
from awale._core import Game, Rules
from awale._errors import ArgumentError, RulesError
from awale._html import table_html
from awale._long_call import LongCall
from awale._observations import as_array
from awale._positions import blank_labels, positions
from awale._reason import Reason
from awale._summary import Summary, summarise
from awale._text import counted

if TYPE_CHECKING:
    import pandas as pd

Selection = slice | Sequence[int] | Sequence[bool] | NDArray[np.integer[Any]] | NDArray[np.bool_]

_PER_GAME = ("result", "final_seeds", "plies", "reason")
_ROWS_AT_ONCE = 1 << 20


class Replayable(NamedTuple):
    """What the core needs to replay games."""

    rules: Rules
    starts: NDArray[np.int8]
    moves: NDArray[np.int8]
    offsets: NDArray[np.int64]


def start_text(row: NDArray[np.int8]) -> str:
    """A stored start holds the numbers of a position's text, then the player to move."""
    return "-".join([*map(str, row[:-1].tolist()), "SN"[row[-1]]])


class Games:
    """Finished games under one rule set, as numpy arrays. `aw.selfplay` makes them.

    `games[i]` is a `Game`; a slice, a mask or indices give another `Games`.

    Attributes:
        rules: The `Rules` they were played under.
        settings: How they were played, ready for JSON.
        result: int8 `(n,)`: +1 if South won, 0 for a draw, -1 if North won.
        final_seeds: int16 `(n, 2)`: South's and North's.
        plies: int32 `(n,)`: the number of moves.
        reason: int8 `(n,)`: values of `Reason`.
        moves: int8, flat in game order; `None` with `keep_moves=False`.
    """

    __module__ = "awale"

    rules: Rules
    settings: dict[str, Any]
    result: NDArray[np.int8]
    final_seeds: NDArray[np.int16]
    plies: NDArray[np.int32]
    reason: NDArray[np.int8]
    moves: NDArray[np.int8] | None
    _ids: range | NDArray[np.int64]
    # One row for all games, or one each.
    _starts: NDArray[np.int8]
    # A row per move, where an agent searched.
    _policy: NDArray[np.float32] | None
    _value: NDArray[np.float32] | None

    def __init__(self) -> None:
        raise TypeError("Games are made by aw.selfplay, Games.from_games and Games.concat")

    @classmethod
    def _from_columns(
        cls,
        *,
        ids: range | NDArray[np.int64],
        starts: NDArray[np.int8],
        policy: NDArray[np.float32] | None = None,
        value: NDArray[np.float32] | None = None,
        **public: Any,
    ) -> Self:
        games = cls.__new__(cls)
        vars(games).update(public, _ids=ids, _starts=starts, _policy=policy, _value=value)
        return games

    @classmethod
    def _none(cls, rules: Rules) -> Self:
        return cls._from_columns(
            rules=rules,
            settings={"rules": str(rules)},
            ids=range(0),
            starts=_core.resolve_starts(None, rules)[1],
            result=np.empty(0, np.int8),
            final_seeds=np.empty((0, 2), np.int16),
            plies=np.empty(0, np.int32),
            reason=np.empty(0, np.int8),
            moves=np.empty(0, np.int8),
        )

    @staticmethod
    def load(
        path: str | os.PathLike[str],
        *,
        threads: SupportsIndex | None = None,
        progress: bool | None = None,
    ) -> Games:
        """Reads what `save` wrote, or one shard of a dataset, and replays it to check it."""
        from awale._dataset import shard

        with LongCall(threads, progress) as call:
            return shard.load(path, call)

    @classmethod
    def from_games(cls, games: Iterable[Game]) -> Self:
        """Finished `Game`s under the same rules, with ids from 0."""
        with LongCall():
            rules, starts, columns = _core.collect_games(games)
        ids = range(len(columns["plies"]))
        settings = {"rules": str(rules)}
        return cls._from_columns(rules=rules, settings=settings, ids=ids, starts=starts, **columns)

    @classmethod
    def concat(cls, parts: Iterable[Games]) -> Self:
        """Several `Games` under the same rules, one after another. Each game keeps its id."""
        parts = _checked_parts(parts)
        first = parts[0]
        columns = {name: np.concatenate([getattr(p, name) for p in parts]) for name in _PER_GAME}
        if all(len(p._starts) == 1 and np.array_equal(p._starts, first._starts) for p in parts):
            starts = first._starts
        else:
            width = first._starts.shape[1]
            spread = [np.broadcast_to(part._starts, (len(part), width)) for part in parts]
            # Broadcast rows are joined in Fortran order.
            starts = np.ascontiguousarray(np.concatenate(spread))
        labels = {}
        if any(part._value is not None for part in parts):
            policies, values = zip(*(part._labels() for part in parts), strict=True)
            labels = {"policy": _joined(policies), "value": _joined(values)}
        moves = [part.moves for part in parts if part.moves is not None]
        return cls._from_columns(
            rules=first.rules,
            settings=_joint_settings(parts),
            ids=np.concatenate([part.ids for part in parts]),
            starts=starts,
            moves=_joined(moves) if moves else None,
            **columns,
            **labels,
        )

    @property
    def seed(self) -> int | None:
        """The seed they were played with; `None` if there was not exactly one."""
        return self.settings.get("seed")

    @cached_property
    def ids(self) -> NDArray[np.int64]:
        """int64 `(n,)`. With the settings and the seed, an id gives its game again."""
        if isinstance(self._ids, range):
            ids = np.arange(len(self._ids), dtype=np.int64)
            ids += self._ids.start
            return ids
        return self._ids

    @cached_property
    def offsets(self) -> NDArray[np.int64] | None:
        """int64 `(n + 1,)`: game `i` has `moves[offsets[i]:offsets[i + 1]]`."""
        if self.moves is None:
            return None
        offsets = np.zeros(len(self) + 1, np.int64)
        offsets[1:] = self.plies
        return np.cumsum(offsets, out=offsets)

    @cached_property
    def margin(self) -> NDArray[np.int16]:
        """int16 `(n,)`: South's final seeds minus North's."""
        return self.final_seeds[:, 0] - self.final_seeds[:, 1]

    @property
    def points(self) -> NDArray[np.int16]:
        """int16 `(n, 2)`: the Ivorian points, 12 for a win and 6 for a draw."""
        return self._scores[0]

    @property
    def bonus(self) -> NDArray[np.int16]:
        """int16 `(n, 2)`: the Ivorian bonus, the winner's seeds beyond half of all seeds."""
        return self._scores[1]

    def positions(
        self,
        fields: str | Iterable[str] | None = None,
        *,
        only_searched: bool = False,
        threads: SupportsIndex | None = None,
        progress: bool | None = None,
    ) -> dict[str, NDArray[Any]]:
        """A dict of arrays with a row per move played, all from the mover's side.

        | field | |
        |---|---|
        | `obs` | int8 `(m, 2*pits + 2)`: own pits, the opponent's, own captures, the opponent's |
        | `mask`, `action` | bool `(m, pits)`: the legal moves; int64: the one played |
        | `player`, `game` | int8: 0 for South; int64: the game's id |
        | `ply`, `plies_left` | int32: from 0; 1 on a game's last row |
        | `outcome`, `margin` | int8, int16: the final result and seed margin |
        | `policy`, `value`, `searched` | float32 `(m, pits)`, float32, bool |

        The last three come by default only if an agent searched. A row with no search behind it
        has an all-zero policy and a NaN value; `only_searched` drops such rows.
        """
        return positions(self, fields, only_searched, threads, progress)

    def summary(self) -> Summary:
        """Win rates with 95% intervals, lengths, endings and the count of distinct games."""
        return summarise(self)

    def to_pandas(self) -> pd.DataFrame:
        """A table with a row per game."""
        import pandas as pd

        reasons = pd.Categorical.from_codes(self.reason, pd.Index([str(r) for r in Reason]))
        return pd.DataFrame(self._table() | {"reason": reasons})

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes one `.npz` file in the format of a dataset's shards, whole or not at all."""
        from awale._dataset import shard

        shard.save(self, path)

    def __len__(self) -> int:
        return len(self.plies)

    def __iter__(self) -> Iterator[Game]:
        return map(self._game, range(len(self)))

    @overload
    def __getitem__(self, key: int | np.integer[Any]) -> Game: ...
    @overload
    def __getitem__(self, key: Selection) -> Self: ...
    def __getitem__(self, key: int | np.integer[Any] | Selection) -> Game | Self:
        if isinstance(key, slice):
            return self._take(_sliced_indices(key, len(self)))
        if isinstance(key, int | np.integer) and not isinstance(key, bool):
            if not -len(self) <= key < len(self):
                raise IndexError(f"there is no game at index {key}: there are {len(self):,}")
            return self._game(int(key) % len(self))
        return self._take(_checked_indices(key, len(self)))

    def __eq__(self, other: object) -> bool:
        """The same games, with the same ids and search labels."""
        if not isinstance(other, Games):
            return NotImplemented
        pairs = [
            (getattr(self, name), getattr(other, name)) for name in ("ids", "moves", *_PER_GAME)
        ]
        if self.rules != other.rules or not all(np.array_equal(*pair) for pair in pairs):
            return False
        if self._value is not None or other._value is not None:
            labels = zip(self._labels(), other._labels(), strict=True)
            if not all(np.array_equal(ours, theirs, equal_nan=True) for ours, theirs in labels):
                return False
        return bool(np.all(self._starts == other._starts))

    def __repr__(self) -> str:
        seed = "" if self.seed is None else f", seed {self.seed}"
        games, plies = counted(len(self), "game"), counted(self.plies.sum(), "ply", "plies")
        return f"<Games: {games} of {self.rules}, {plies}{seed}>"

    def _repr_html_(self) -> str:
        rows: list[tuple[str, object]] = [("Rules", self.rules), ("Games", f"{len(self):,}")]
        if len(self):
            shares = [f"{np.mean(self.result == result):.1%}" for result in (1, 0, -1)]
            rows += zip(["South wins", "Draws", "North wins"], shares, strict=True)
            rows.append(("Plies", f"{self.plies.sum():,}, or {self.plies.mean():.1f} a game"))
        return table_html("Games", rows if self.seed is None else [*rows, ("Seed", self.seed)])

    def _table(self) -> dict[str, Any]:
        """The numeric columns of a table with a row per game."""
        table: dict[str, Any] = {"id": self.ids, "result": self.result}
        pairs = {"seeds": self.final_seeds, "points": self.points, "bonus": self.bonus}
        for name, pair in pairs.items():
            table[f"south_{name}"], table[f"north_{name}"] = pair.T
        return table | {"margin": self.margin, "plies": self.plies}

    @cached_property
    def _scores(self) -> tuple[NDArray[np.int16], NDArray[np.int16]]:
        return _core.score_games(self.rules, self.result, self.final_seeds)

    def _replayable(self) -> Replayable:
        if self.moves is None or self.offsets is None:
            raise ArgumentError("these games have no moves: play them with keep_moves=True")
        return Replayable(self.rules, self._starts, self.moves, self.offsets)

    def _labels(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        if self._policy is None or self._value is None:
            return blank_labels(len(self._replayable().moves), self.rules.pits)
        return self._policy, self._value

    def _count_distinct(self) -> int:
        with LongCall() as call:
            hashes = _core.fingerprint_games(self._replayable(), call)
        hashes.sort()
        return len(hashes) - int(np.count_nonzero(hashes[1:] == hashes[:-1]))

    def _game(self, index: int) -> Game:
        rules, starts, moves, offsets = self._replayable()
        span = offsets[index : index + 2]
        start = starts if len(starts) == 1 else starts[index : index + 1]
        only = Replayable(rules, start, moves[span[0] : span[1]], span - span[0])
        return _core.replay_game(only, int(self.reason[index]), int(self.result[index]))

    def _take(self, indices: NDArray[np.int64]) -> Self:
        columns = {name: getattr(self, name)[indices] for name in _PER_GAME}
        rows = int(columns["plies"].sum(dtype=np.int64))
        for name, array in ("moves", self.moves), ("policy", self._policy), ("value", self._value):
            columns[name] = None if array is None else self._gather(array, indices, rows)
        return self._from_columns(
            rules=self.rules,
            settings=copy.deepcopy(self.settings),
            ids=self.ids[indices],
            starts=self._starts if len(self._starts) == 1 else self._starts[indices],
            **columns,
        )

    def _gather(self, array: NDArray[Any], indices: NDArray[np.int64], rows: int) -> NDArray[Any]:
        taken = np.empty((rows, *array.shape[1:]), array.dtype)
        as_bytes = (array if array.ndim == 2 else array[:, None]).view(np.uint8)
        _core.gather_rows(as_bytes, self._replayable().offsets, indices, taken.view(np.uint8))
        return taken


def _joined(arrays: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """`np.concatenate`, in steps between which Ctrl-C is heard."""
    whole, at = np.empty((sum(map(len, arrays)), *arrays[0].shape[1:]), arrays[0].dtype), 0
    for array in arrays:
        for first in range(0, len(array), _ROWS_AT_ONCE):
            piece = array[first : first + _ROWS_AT_ONCE]
            whole[at : at + len(piece)], at = piece, at + len(piece)
    return whole


def _sliced_indices(key: slice, count: int) -> NDArray[np.int64]:
    if key.step == 0:
        raise ArgumentError("the step of a slice cannot be 0")
    chosen = range(count)[key]
    if len(chosen) < 2:  # its step may be beyond int64
        return np.array(chosen, np.int64)
    return np.arange(chosen.start, chosen.stop, chosen.step, dtype=np.int64)


def _checked_indices(key: object, count: int) -> NDArray[np.int64]:
    array = as_array("an index of Games", key)
    if array.ndim != 1 or (array.size and array.dtype.kind not in "biu"):
        raise wrong_type("an index of Games", "an integer, a slice, a mask or indices", key)
    if array.dtype == np.bool_:
        if len(array) != count:
            raise IndexError(f"the mask has {len(array):,} flags, but there are {count:,} games")
        return np.flatnonzero(array).astype(np.int64, copy=False)
    for extreme in (int(array.min()), int(array.max())) if array.size else ():
        if not -count <= extreme < count:
            raise IndexError(f"there is no game at index {extreme}: there are {count:,}")
    return array.astype(np.int64) % max(count, 1)


def _checked_parts(given: Iterable[Games]) -> list[Games]:
    if isinstance(given, Games) or not is_collection(given):
        raise wrong_type("parts", "a list of Games", given)
    parts: list[Games] = []
    for part in given:
        if not isinstance(part, Games):
            raise wrong_type("each of parts", "a Games", part)
        parts.append(part)
        if part.rules != parts[0].rules:
            raise RulesError(f'cannot join games of "{parts[0].rules}" and of "{part.rules}"')
        if (part.moves is None) != (parts[0].moves is None):
            raise ArgumentError("cannot join games that have moves and games that have none")
    if not parts:
        raise ArgumentError("at least one part is needed, to know the rules")
    return parts


def _joint_settings(parts: list[Games]) -> dict[str, Any]:
    """The settings that all parts share, with the first part's `first_id`."""
    shared = {
        name: value
        for name, value in parts[0].settings.items()
        if name == "first_id" or all(part.settings.get(name, ...) == value for part in parts)
    }
    return copy.deepcopy(shared)
