"""One variant played by one agent: its games a part at a time, and what is kept of them."""

from __future__ import annotations

import collections
import dataclasses
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from awale import _core
from awale._games.columns import Columns
from awale._games.games import Games, columns_of
from awale._games.selfplay import Plan
from awale._runtime.long_call import LongCall
from awale._stats.sums import Sums

# Duplicates are counted among a cell's first games only, which bounds the memory it takes.
DUPLICATE_SAMPLE = 10_000


class Measured(NamedTuple):
    """What the core reads the metrics from."""

    games: Columns
    of_moves: NDArray[np.int32] | None


class Played(NamedTuple):
    measured: Measured
    fingerprints: list[int]
    games: Games | None


class Part(NamedTuple):
    """Some of a cell's games, to be played here or by a worker."""

    plan: Plan
    games: int
    measure_moves: bool
    keep_games: bool

    @property
    def sampled(self) -> int:
        return max(0, min(self.games, DUPLICATE_SAMPLE - self.plan.first_id))

    def play(self, call: LongCall) -> Played:
        keep_moves = self.measure_moves or self.keep_games or self.sampled > 0
        games = dataclasses.replace(self.plan, keep_moves=keep_moves).play(self.games, call)
        columns, quietly = columns_of(games), LongCall(call.threads)
        of_moves = _core.measure_moves(columns, quietly) if self.measure_moves else None
        hashes = (
            _core.fingerprint_games(columns, quietly)[: self.sampled].tolist()
            if self.sampled
            else []
        )
        return Played(
            Measured(columns.without_moves(), of_moves), hashes, games if self.keep_games else None
        )


@dataclasses.dataclass
class Cell:
    """The sums of a cell. `changes` and `winner_changed` compare it with the baseline's games."""

    games: int = 0
    values: dict[str, Sums] = dataclasses.field(default_factory=dict)
    changes: dict[str, Sums] = dataclasses.field(default_factory=dict)
    winner_changed: int = 0
    # How many games had each length, and each margin.
    plies: collections.Counter[int] = dataclasses.field(default_factory=collections.Counter)
    margins: collections.Counter[int] = dataclasses.field(default_factory=collections.Counter)
    # Among the first `DUPLICATE_SAMPLE` games.
    distinct: int = 0
    kept: Games | None = None

    @classmethod
    def of(
        cls, metrics: list[str], measured: Measured, baseline: Measured | None, threads: int | None
    ) -> Cell:
        games = len(measured.games.plies)
        margins = measured.games.final_seeds[:, 0] - measured.games.final_seeds[:, 1]
        cell = cls(games, plies=_histogram(measured.games.plies), margins=_histogram(margins))
        sums = _core.sum_metrics(metrics, measured, baseline, LongCall(threads))
        for name, (values, changes) in zip(metrics, sums, strict=True):
            cell.values[name] = Sums._make([games, *values])
            if baseline is not None:
                cell.changes[name] = Sums._make([games, *changes])
        if baseline is not None:
            cell.winner_changed = int(
                np.count_nonzero(measured.games.result != baseline.games.result)
            )
        return cell

    def join(self, other: Cell) -> Cell:
        if not self.games:
            return other
        return Cell(
            games=self.games + other.games,
            values={name: sums.join(other.values[name]) for name, sums in self.values.items()},
            changes={name: sums.join(other.changes[name]) for name, sums in self.changes.items()},
            winner_changed=self.winner_changed + other.winner_changed,
            plies=self.plies + other.plies,
            margins=self.margins + other.margins,
        )


def _histogram(values: NDArray[np.int16] | NDArray[np.int32]) -> collections.Counter[int]:
    least = int(values.min())
    counts = np.bincount(values - least)
    seen = np.flatnonzero(counts)
    pairs = zip((seen + least).tolist(), counts[seen].tolist(), strict=True)
    return collections.Counter(dict(pairs))
