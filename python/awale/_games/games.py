"""Finished games, held in arrays."""

from __future__ import annotations

import base64
import copy
import dataclasses
import io
import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, SupportsIndex, cast, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from awale import _core
from awale._agents.base import Agent, checked_agent, labels_for
from awale._agents.labels import LABELS, USUAL
from awale._agents.stored import with_defaults
from awale._common import files
from awale._common.args import is_collection, seed_or_entropy, wrong_type
from awale._common.arrays import as_array
from awale._common.errors import ArgumentError, RulesError, warn
from awale._common.html import table_html
from awale._common.long_call import LongCall
from awale._common.text import counted
from awale._core import Game, Rules
from awale._games import file
from awale._games.columns import PER_GAME, Columns
from awale._games.fields import Layout, require_own_column, require_same_columns
from awale._games.plan import Plan
from awale._games.rows import Replay
from awale._games.summary import Summary, summarise
from awale._reason import Reason
from awale._runs.run import Run

if TYPE_CHECKING:
    import pandas as pd

Selection = slice | Sequence[int] | Sequence[bool] | NDArray[np.integer[Any]] | NDArray[np.bool_]


def _column(name: str) -> Any:
    return property(lambda games: getattr(games._columns, name))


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

    settings: dict[str, Any]
    rules: Rules = _column("rules")
    result: NDArray[np.int8] = _column("result")
    final_seeds: NDArray[np.int16] = _column("final_seeds")
    plies: NDArray[np.int32] = _column("plies")
    reason: NDArray[np.int8] = _column("reason")
    moves: NDArray[np.int8] | None = _column("moves")

    def __init__(self) -> None:
        raise TypeError("Games are made by aw.selfplay, Games.from_games and Games.concat")

    @cached_property
    def _columns(self) -> Columns:
        """Set when the games are made, except by `concat_later`."""
        parts: list[Columns] = vars(self)["_parts"]
        labels = dict.fromkeys(name for part in parts for name in part.labels)
        whole = Columns.concat(parts, sum(part.rows for part in parts), labels)
        vars(self).pop("_parts", None)
        return whole

    @staticmethod
    def load(
        path: str | os.PathLike[str],
        *,
        threads: SupportsIndex | None = None,
        progress: bool | None = None,
    ) -> Games:
        """Reads what `save` wrote, or one shard of a dataset, and replays it to check it."""
        found = files.existing_file("path", path, "open a dataset with aw.Dataset(path).games()")
        with (
            LongCall(threads, progress) as call,
            files.blaming(found),
            files.open_regular(found) as stream,
        ):
            columns, settings, _ = file.read_games(stream)
            file.verify(columns, call)
        return as_games(columns, settings)

    @classmethod
    def from_games(cls, games: Iterable[Game]) -> Games:
        """Finished `Game`s under the same rules, with ids from 0 and no labels."""
        with LongCall():
            rules, starts, arrays, loses_labels = _core.collect_games(games)
        if loses_labels:
            warn(
                "a Game holds no labels or columns, so they are dropped: "
                "to keep them, index the Games, or use Games.concat"
            )
        return as_games(
            Columns(rules, range(len(arrays["plies"])), starts, **arrays), {"rules": str(rules)}
        )

    @classmethod
    def concat(cls, parts: Iterable[Games]) -> Games:
        """Several `Games` under the same rules, one after another. Each game keeps its id."""
        games = concat_later(_checked_parts(parts))
        return as_games(columns_of(games), games.settings)

    @property
    def seed(self) -> int | None:
        """The seed they were played with; `None` if there was not exactly one."""
        return self.settings.get("seed")

    @property
    def ids(self) -> NDArray[np.int64]:
        """int64 `(n,)`. With the settings and the seed, an id gives its game again."""
        return self._columns.id_array

    @property
    def offsets(self) -> NDArray[np.int64] | None:
        """int64 `(n + 1,)`: game `i` has `moves[offsets[i]:offsets[i + 1]]`."""
        return self._columns.offsets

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
        | `board`, `gain` | on request, int8: `obs` from South's side; what the move captured |
        | `next_obs`, `next_mask`, `same_mover` | on request: after the move, from the next mover |
        | `reward`, `terminated` | on request, float32, bool: the result on a game's last row |
        | `played_by` | on request, int8: 0 for the agent, 1 the opponent, -1 a random opening |

        Labels, `searched` and your own columns come by default only if the games hold them. A row
        with no search behind it has an all-zero policy and a NaN value; `only_searched` drops it.
        """
        return Replay(self._columns, self.settings).positions(
            fields, only_searched, threads, progress
        )

    def sequences(
        self,
        fields: str | Iterable[str] | None = None,
        *,
        length: SupportsIndex | None = None,
        threads: SupportsIndex | None = None,
        progress: bool | None = None,
    ) -> dict[str, NDArray[Any]]:
        """`positions()` as `(games, length, ...)`, padded with zeros, and bool `valid`.

        `length` is by default that of the longest game. A longer game loses its last moves.
        """
        return Replay(self._columns, self.settings).sequences(fields, length, threads, progress)

    def with_columns(self, /, **arrays: ArrayLike) -> Games:
        """The same games with your own numeric arrays, each with a row per move played."""
        rows, added = len(self._columns.kept_moves()[0]), {}
        for name, given in arrays.items():
            array = as_array(f"the column {name[:80]!r}", given)
            require_own_column(name, Layout.of(array))
            if array.shape[:1] != (rows,):
                raise ArgumentError(
                    f"the column {name!r} needs a row for each of the {rows:,} moves played, "
                    f"but has the shape {array.shape}"
                )
            added[name] = np.array(array, array.dtype.newbyteorder("<"), order="C")
        columns = dataclasses.replace(self._columns, labels=self._columns.labels | added)
        return as_games(columns, copy.deepcopy(self.settings))

    def relabel(
        self,
        agent: Agent,
        *,
        labels: str | Iterable[str] = USUAL,
        seed: SupportsIndex | None = None,
        threads: SupportsIndex | None = None,
        progress: bool | None = None,
    ) -> Games:
        """The same games, with these labels from `agent` for every move. Other labels stay.

        Each position keeps its history. `settings["relabelled"]` records the agent and the seed.
        """
        agent, seed = checked_agent("agent", agent), seed_or_entropy(seed)
        # Workers read the moves while an evaluator, which may change `self.moves`, is running.
        script = dataclasses.replace(self._columns, moves=self._columns.kept_moves()[0].copy())
        plan = Plan.following(script, self.settings, agent, labels_for(labels, agent), seed)
        return played(plan, len(self), threads, progress)

    def summary(self) -> Summary:
        """Win rates with 95% intervals, lengths, endings and the count of distinct games."""
        return summarise(self._columns, self.seed)

    def to_pandas(self) -> pd.DataFrame:
        """A table with a row per game."""
        import pandas as pd

        reasons = pd.Categorical.from_codes(self.reason, pd.Index([str(r) for r in Reason]))
        return pd.DataFrame(game_table(self) | {"reason": reasons})

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes one `.npz` file in the format of a dataset's shards, whole or not at all."""
        target = files.writable_path("path", path)
        with LongCall():
            files.write_whole(
                target, lambda out: file.write_games(out, self._columns, self.settings)
            )

    @property
    def _amount(self) -> str:
        return counted(len(self), "game")

    def __len__(self) -> int:
        return len(self.plies)

    def __iter__(self) -> Iterator[Game]:
        return map(self._columns.game, range(len(self)))

    @overload
    def __getitem__(self, key: int | np.integer[Any]) -> Game: ...
    @overload
    def __getitem__(self, key: Selection) -> Games: ...
    def __getitem__(self, key: int | np.integer[Any] | Selection) -> Game | Games:
        if isinstance(key, slice):
            return self._take(_sliced_indices(key, len(self)))
        if isinstance(key, int | np.integer) and not isinstance(key, bool):
            if not -len(self) <= key < len(self):
                raise IndexError(f"there is no game at index {key}: there are {len(self):,}")
            return self._columns.game(int(key) % len(self))
        return self._take(_checked_indices(key, len(self)))

    def __eq__(self, other: object) -> bool:
        """The same games, with the same ids and search labels."""
        return self._columns == other._columns if isinstance(other, Games) else NotImplemented

    def __getstate__(self) -> dict[str, Any]:
        columns = self._columns
        return {name: getattr(columns, name) for name in ("rules", "moves", *PER_GAME)} | {
            "settings": self.settings,
            "_ids": columns.ids,
            "_starts": columns.starts,
            "_labels": columns.labels,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        # The first release kept each label under its own name, and could pickle unjoined parts.
        if "_parts" in state:
            state = concat_later(state["_parts"]).__getstate__()
        labels = state.get("_labels") or {
            n: a for n in LABELS if (a := state.get(f"_{n}")) is not None
        }
        arrays = {name: state[name] for name in ("moves", *PER_GAME)}
        self._columns = Columns(
            state["rules"], state["_ids"], state["_starts"], **arrays, labels=labels
        )
        self.settings = state["settings"]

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

    @cached_property
    def _scores(self) -> tuple[NDArray[np.int16], NDArray[np.int16]]:
        return _core.score_games(self.rules, self.result, self.final_seeds)

    def _take(self, indices: NDArray[np.int64]) -> Games:
        return as_games(self._columns.take(indices), copy.deepcopy(self.settings))


def as_games(columns: Columns, settings: dict[str, Any]) -> Games:
    games = Games.__new__(Games)
    games._columns, games.settings = columns, settings
    return games


def columns_of(games: Games) -> Columns:
    return games._columns


def played(plan: Plan, games: int, threads: SupportsIndex | None, progress: bool | None) -> Games:
    """In one call of the core, with nothing stored."""

    def result(found: Any) -> Any:
        return found and as_games(plan.columns(found[0]), plan.games_settings())

    with Run(threads, progress) as run, LongCall(partial=result):
        plan = plan.prepared(run)
        with run.bar(games) as bar:
            return cast(Games, result(plan.play(games, bar)))


def to_base64(games: Games) -> str:
    file.write_games(out := io.BytesIO(), games._columns, games.settings)
    return base64.b64encode(out.getbuffer()).decode()


def from_base64(text: str) -> Games:
    columns, settings, _ = file.read_games(io.BytesIO(base64.b64decode(text, validate=True)))
    file.verify(columns, LongCall())
    return as_games(columns, settings)


def concat_later(parts: Iterable[Games]) -> Games:
    """Joins the parts when the result is first used, so that Ctrl-C need not wait for that."""
    parts, games = list(parts), Games.__new__(Games)
    vars(games)["_parts"] = [part._columns for part in parts]
    games.settings = shared_settings([part.settings for part in parts])
    return games


def shared_settings(each: list[dict[str, Any]]) -> dict[str, Any]:
    """The settings that all runs share, with the first run's `first_id`."""
    first, *others = map(with_defaults, each)
    same = [n for n in first if n == "first_id" or all(o.get(n, ...) == first[n] for o in others)]
    # Where only some games swap seats, nothing tells who played South.
    is_mixed = "paired" not in same and any("paired" in settings for settings in each)
    return {n: copy.deepcopy(each[0][n]) for n in same if not (is_mixed and n == "opponent")}


def game_table(games: Games) -> dict[str, Any]:
    """The numeric columns of a table with a row per game."""
    table: dict[str, Any] = {"id": games.ids, "result": games.result}
    pairs = {"seeds": games.final_seeds, "points": games.points, "bonus": games.bonus}
    for name, pair in pairs.items():
        table[f"south_{name}"], table[f"north_{name}"] = pair.T
    return table | {"margin": games.margin, "plies": games.plies}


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
        require_same_columns(
            parts[0]._columns.own, part._columns.own, "parts[0]", f"parts[{len(parts) - 1}]"
        )
    if not parts:
        raise ArgumentError("at least one part is needed, to know the rules")
    return parts
