"""One variant played by one agent: its games a part at a time, and what is kept of them."""

from __future__ import annotations

import collections
import dataclasses
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from awale import _core
from awale._core import Rules
from awale._games import Games
from awale._long_call import LongCall
from awale._selfplay import Plan
from awale._study.tally import Tally

# Duplicates are counted among a cell's first games only, which bounds the memory it takes.
DUPLICATE_SAMPLE = 10_000


class Records(NamedTuple):
    """What the core reads the metrics from."""

    rules: Rules
    result: NDArray[np.int8]
    final_seeds: NDArray[np.int16]
    plies: NDArray[np.int32]
    reason: NDArray[np.int8]
    inside: NDArray[np.int32] | None


class Played(NamedTuple):
    records: Records
    fingerprints: list[int]
    games: Games | None


class Part(NamedTuple):
    """Some of a cell's games, to be played here or by a worker."""

    plan: Plan
    games: int
    look_inside: bool
    keep_games: bool

    @property
    def sampled(self) -> int:
        return max(0, min(self.games, DUPLICATE_SAMPLE - self.plan.first_id))

    def play(self, call: LongCall) -> Played:
        keep_moves = self.look_inside or self.keep_games or self.sampled > 0
        games = dataclasses.replace(self.plan, keep_moves=keep_moves).play(self.games, call)
        quietly = LongCall(call.threads)
        inside, fingerprints = None, []
        if self.look_inside:
            inside = _core.look_inside(games._replayable(), games.result, quietly)
        if self.sampled:
            hashes = _core.fingerprint_games(games._replayable(), quietly)
            fingerprints = hashes[: self.sampled].tolist()
        columns = games.result, games.final_seeds, games.plies, games.reason
        kept = games if self.keep_games else None
        return Played(Records(games.rules, *columns, inside), fingerprints, kept)


@dataclasses.dataclass
class Cell:
    """The sums of a cell. `changes` and `winner_changed` compare it with the baseline's games."""

    games: int = 0
    values: dict[str, Tally] = dataclasses.field(default_factory=dict)
    changes: dict[str, Tally] = dataclasses.field(default_factory=dict)
    winner_changed: int = 0
    # How many games had each length, and each margin.
    plies: collections.Counter[int] = dataclasses.field(default_factory=collections.Counter)
    margins: collections.Counter[int] = dataclasses.field(default_factory=collections.Counter)
    # Among the first `DUPLICATE_SAMPLE` games.
    distinct: int = 0
    kept: Games | None = None

    @classmethod
    def of(
        cls, metrics: list[str], records: Records, baseline: Records | None, threads: int | None
    ) -> Cell:
        games = len(records.plies)
        margins = records.final_seeds[:, 0] - records.final_seeds[:, 1]
        cell = cls(games, plies=_histogram(records.plies), margins=_histogram(margins))
        tallies = _core.tally_games(metrics, records, baseline, LongCall(threads))
        for name, (values, changes) in zip(metrics, tallies, strict=True):
            cell.values[name] = Tally._make([games, *values])
            if baseline is not None:
                cell.changes[name] = Tally._make([games, *changes])
        if baseline is not None:
            cell.winner_changed = int(np.count_nonzero(records.result != baseline.result))
        return cell

    def join(self, other: Cell) -> Cell:
        if not self.games:
            return other
        return Cell(
            games=self.games + other.games,
            values={name: tally.join(other.values[name]) for name, tally in self.values.items()},
            changes={name: tally.join(other.changes[name]) for name, tally in self.changes.items()},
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
