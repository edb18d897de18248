"""Endgame tables."""

from __future__ import annotations

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from awale import _core
from awale._common.args import integer, seed_or_entropy, wrong_type
from awale._common.arrays import checked_observations
from awale._common.errors import Interrupted, NotFoundError, RulesError
from awale._common.files import StrPath, checked_path
from awale._common.html import table_html
from awale._common.long_call import LongCall
from awale._common.text import escaped, size_text
from awale._core import Game, Position, Rules
from awale._tables.build import TableEstimate, TablePlan, check_disk
from awale._tables.probe import Probe

Int8: TypeAlias = NDArray[np.int8]
Threads: TypeAlias = SupportsIndex | None


class Tablebase:
    """The value of every board with at most `max_seeds` seeds. Make one with `build` or `open`.

    A value is the mover's seeds minus the opponent's, over the seeds still on the board, with best
    play to the very end and no earlier history. It comes as proven bounds, `low` and `high`. They
    are always equal unless the rules have `leftovers="owner"` and no `stores`.
    """

    _table: _core.NativeTablebase
    _path: Path | None

    def __init__(self, *_: object, **__: object) -> None:
        raise TypeError("make a table with Tablebase.build(max_seeds) or Tablebase.open(path)")

    @classmethod
    def _wrap(cls, table: _core.NativeTablebase, path: Path | None) -> Self:
        self = object.__new__(cls)
        self._table, self._path = table, path
        return self

    @classmethod
    def build(
        cls,
        max_seeds: SupportsIndex,
        rules: Rules | str | None = None,
        *,
        path: StrPath | None = None,
        playable: bool = False,
        threads: Threads = None,
        progress: bool | None = None,
    ) -> Self:
        """Solves every board with at most `max_seeds` seeds.

        With `path`, each seed count is written to that folder as it is finished, and those already
        there are kept: the same call resumes a build, and a larger `max_seeds` extends it.
        `playable` adds what `Perfect` needs. After Ctrl-C, `.partial` is the finished part.
        """
        plan = TablePlan(max_seeds, rules, path, playable, threads)
        call = LongCall(threads, progress, total=plan.estimate.boards, unit="boards")
        plan.check_room()
        plan.announce(progress)
        try:
            with call:
                return cls._wrap(plan.native.build(call), plan.folder)
        except Interrupted as stop:
            if stop.partial is not None:
                stop.partial = cls._wrap(stop.partial, plan.folder)
            raise

    @staticmethod
    def estimate(
        max_seeds: SupportsIndex,
        rules: Rules | str | None = None,
        *,
        path: StrPath | None = None,
        playable: bool = False,
        threads: Threads = None,
    ) -> TableEstimate:
        """The boards, time, memory and disk that `build` would take with these arguments."""
        return TablePlan(max_seeds, rules, path, playable, threads).estimate

    @classmethod
    def open(cls, path: StrPath) -> Self:
        """Maps the table in a folder. Values are read, and checked, only as they are used."""
        folder = _existing(path)
        return cls._wrap(_core.NativeTablebase.open(folder), folder)

    def save(self, path: StrPath) -> Self:
        """Writes the table to a folder, and returns it as opened from there."""
        folder = checked_path("path", path)
        check_disk(folder, self.nbytes)
        with LongCall() as call:
            self._native.save(folder, call)
        return self._reopen(folder, self.rules, self.max_seeds, self.playable)

    def verify(self, *, threads: Threads = None) -> None:
        """Reads the whole table, and raises `CorruptDataError` if any of it is damaged."""
        with LongCall(threads) as call:
            self._native.verify(call)

    @property
    def rules(self) -> Rules:
        """The rules it was built for. It also serves those that give the same values."""
        return self._table.rules

    @property
    def max_seeds(self) -> int:
        return self._table.max_seeds

    @property
    def exact(self) -> bool:
        """Whether its rules make `low` and `high` equal on every board."""
        return self._table.exact

    @property
    def playable(self) -> bool:
        """Whether `Perfect` can play from it."""
        return self._table.playable

    @property
    def path(self) -> Path | None:
        """Its folder; `None` for a table in memory."""
        return self._path

    @property
    def nbytes(self) -> int:
        """Its size, on disk or in memory."""
        return self._table.nbytes

    def serves(self, rules: Rules | str) -> bool:
        """Whether these rules differ from its own only in options that cannot change a value."""
        rules = Rules(rules)
        try:
            self._table.require_serves(rules)
        except RulesError:
            return False
        return True

    def count(self, seeds: SupportsIndex | None = None) -> int:
        """How many boards it holds with exactly this many seeds, or in all."""
        pits = 2 * self.rules.pits
        if seeds is None:
            return math.comb(self.max_seeds + pits, pits)
        return math.comb(self._checked_seeds(seeds) + pits - 1, pits - 1)

    def probe(self, position: Position | Game | str, rules: Rules | str | None = None) -> Probe:
        """The bounds of a position and of each move. A game's history is not considered.

        Text is read under `rules`, or else the table's own.
        """
        if isinstance(position, Game):
            position = position.position
        if not isinstance(position, Position | str):
            raise wrong_type("position", "a Position, its text or a Game", position)
        if rules is None and not isinstance(position, Position):
            rules = self.rules
        position = Position(position, rules)
        (low, high), moves = self._table.probe(position)
        return Probe(position, low, high, dict(moves))

    def values(self, obs: ArrayLike, *, threads: Threads = None) -> tuple[Int8, Int8]:
        """`(low, high)`, each int8 `(n,)`: the mover's margin in the seeds still on the board.

        `obs` is `(n, 2*pits + 2)`, or `(n, 2*pits)` for the pits alone.
        """
        rows = checked_observations(obs, self.rules, pits_alone=True)
        low, high = np.empty(len(rows), np.int8), np.empty(len(rows), np.int8)
        with LongCall(threads) as call:
            self._native.fill_values(rows, low, high, call)
        return low, high

    def outcomes(self, obs: ArrayLike, *, threads: Threads = None) -> tuple[Int8, Int8]:
        """`(low, high)`, each int8 `(n,)`: +1 a win for the mover, 0 a draw, -1 a loss.

        `obs` is `(n, 2*pits + 2)`: the captured seeds count.
        """
        rows = checked_observations(obs, self.rules)
        low, high = self.values(rows, threads=threads)
        lead = rows[:, -2].astype(np.int16) - rows[:, -1]
        return np.sign(low + lead).astype(np.int8), np.sign(high + lead).astype(np.int8)

    def move_values(
        self, obs: ArrayLike, *, threads: Threads = None
    ) -> tuple[Int8, Int8, NDArray[np.bool_]]:
        """`(low, high, mask)`, each `(n, pits)`: every move's bounds, with its capture included.

        Where `mask` is false the move is not legal, and both bounds are -128, below any value.
        `obs` is `(n, 2*pits + 2)`, or `(n, 2*pits)` for the pits alone.
        """
        rows = checked_observations(obs, self.rules, pits_alone=True)
        low = np.empty((len(rows), self.rules.pits), np.int8)
        high, mask = np.empty_like(low), np.zeros(low.shape, np.bool_)
        with LongCall(threads) as call:
            self._native.fill_move_values(rows, low, high, mask, call)
        return low, high, mask

    def covers(self, obs: ArrayLike, *, threads: Threads = None) -> NDArray[np.bool_]:
        """Which rows have few enough seeds on the board: bool `(n,)`."""
        rows = checked_observations(obs, self.rules, pits_alone=True)
        covered = np.zeros(len(rows), np.bool_)
        with LongCall(threads) as call:
            self._table.fill_covers(rows, covered, call)
        return covered

    def boards(
        self,
        seeds: SupportsIndex,
        start: SupportsIndex = 0,
        stop: SupportsIndex | None = None,
        *,
        threads: Threads = None,
    ) -> Int8:
        """The boards with exactly this many seeds, as observations: int8 `(n, 2*pits + 2)`.

        Their order is fixed, and `start` and `stop` cut a slice of it. The seeds missing from a
        board count as captured, half each and an odd one by the opponent.
        """
        seeds, count = self._checked_seeds(seeds), self.count(seeds)
        start = min(integer("start", start), count)
        stop = count if stop is None else min(integer("stop", stop), count)
        out = self._blank_observations(max(0, stop - start), "take a slice with start and stop")
        with LongCall(threads) as call:
            self._table.fill_boards(seeds, start, out, call)
        return out

    def sample(
        self,
        n: SupportsIndex,
        *,
        seed: SupportsIndex | None = None,
        seeds: SupportsIndex | None = None,
        threads: Threads = None,
    ) -> Int8:
        """`n` random boards as observations, like those of `boards`: int8 `(n, 2*pits + 2)`.

        They are drawn evenly, with replacement, from all that its rules have the seeds for, or from
        those with exactly `seeds`. A few end the game, and have no move.
        """
        fewest, most = 0, min(self.max_seeds, self.rules.total_seeds)
        if seeds is not None:
            fewest = most = self._checked_seeds(seeds)
        seed = seed_or_entropy(seed)
        out = self._blank_observations(integer("n", n), "draw fewer at a time")
        with LongCall(threads) as call:
            self._table.fill_sample(fewest, most, seed, out, call)
        return out

    def histogram(
        self, seeds: SupportsIndex, *, threads: Threads = None
    ) -> dict[tuple[int, int], int]:
        """`{(low, high): count}` over all the boards with exactly this many seeds."""
        with LongCall(threads) as call:
            return dict(sorted(self._native.histogram(self._checked_seeds(seeds), call)))

    @property
    def _native(self) -> _core.NativeTablebase:
        """The core's table, once it is known that its files have not been cut short."""
        self._table.refresh()
        return self._table

    def _settings(self) -> dict[str, Any]:
        """All that decides its values, ready for JSON."""
        return {"rules": str(self.rules), "max_seeds": self.max_seeds}

    def _checked_seeds(self, seeds: SupportsIndex) -> int:
        return integer("seeds", seeds, high=self.max_seeds)

    def _blank_observations(self, rows: int, way_out: str) -> Int8:
        width = 2 * self.rules.pits + 2
        _core.check_memory(f"{rows:,} boards", rows * width, way_out)
        return np.empty((rows, width), np.int8)

    @classmethod
    def _reopen(cls, path: StrPath, rules: Rules, max_seeds: int, playable: bool) -> Self:
        folder = _existing(path)
        return cls._wrap(
            _core.NativeTablebase.open_part(folder, rules, max_seeds, playable), folder
        )

    @classmethod
    def _from_files(cls, files: list[bytes], rules: Rules, playable: bool) -> Self:
        return cls._wrap(_core.NativeTablebase.from_files(files, rules, playable), None)

    def __reduce__(self) -> tuple[Callable[..., Self], tuple[Any, ...]]:
        if self._path is None:
            return self._from_files, (self._table.files(), self.rules, self.playable)
        return self._reopen, (str(self._path), self.rules, self.max_seeds, self.playable)

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def _identity(self) -> tuple[Rules, int, bool]:
        return self.rules, self.max_seeds, self.playable

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Tablebase) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def __repr__(self) -> str:
        facts = [f"up to {self.max_seeds} seeds", "exact values" if self.exact else "bounds"]
        facts += ["playable"] if self.playable else []
        facts += [] if self._path is None else [f"in {escaped(self._path)}"]
        return f"<Tablebase for {self.rules}: {', '.join(facts)}>"

    def _repr_html_(self) -> str:
        rows = {
            "Rules": self.rules,
            "Boards": f"{self.count():,}, of up to {self.max_seeds} seeds",
            "Values": "exact" if self.exact else "proven bounds",
            "Playable": "yes" if self.playable else "no",
            "Size": size_text(self.nbytes),
            "Kept in": self._path or "memory",
        }
        return table_html("Endgame table", rows.items())


def _existing(path: StrPath) -> Path:
    folder = checked_path("path", path)
    if not folder.exists():
        raise NotFoundError(f"there is no table at {folder}")
    return folder
