"""One variant played by one agent, and the sums that are kept of its games."""

from __future__ import annotations

import collections
import dataclasses
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from awale import _core
from awale._common.long_call import LongCall
from awale._games import lines
from awale._games.columns import Columns
from awale._games.games import Games, columns_of
from awale._games.play import Part
from awale._stats.metrics import Metric, metric_named
from awale._stats.sums import Sums
from awale._study.measure import key_of


def _endings(part: Part) -> Columns:
    """Without the moves and the starts, which the core would check."""
    columns = columns_of(part.games)
    return dataclasses.replace(columns.without_moves(), starts=columns.starts[:1])


def combined_sums(
    metrics: Sequence[str],
    variants: Sequence[Part],
    weights: list[list[tuple[int, bool]]],
    paired: bool,
    threads: int | None,
) -> dict[str, list[Sums]]:
    """By metric, the sums of some combinations of the variants' values, game by game.

    For each variant, `weights` lists the combinations that it is added to or taken from.
    """
    given = [key for key in map(key_of, metrics) if all(key in part.extras for part in variants)]
    wanted = [given.index(key_of(name)) if key_of(name) in given else name for name in metrics]
    arrays = [(_endings(part), [part.extras[key] for key in given]) for part in variants]
    sums = _core.sum_metrics(wanted, arrays, weights, paired, LongCall(threads))
    count = len(variants[0].games) // (1 + paired)
    return {
        name: [Sums(count, *each) for each in row] for name, row in zip(metrics, sums, strict=True)
    }


@dataclasses.dataclass
class Cell:
    """The sums of a cell. `changes` and `winner_changed` compare it with the baseline's games.

    Under a `Versus`, each number in the sums is that of a pair of games.
    """

    games: int = 0
    values: dict[str, Sums] = dataclasses.field(default_factory=dict)
    changes: dict[str, Sums] = dataclasses.field(default_factory=dict)
    winner_changed: int = 0
    # How many games had each length, and each margin.
    plies: collections.Counter[int] = dataclasses.field(default_factory=collections.Counter)
    margins: collections.Counter[int] = dataclasses.field(default_factory=collections.Counter)
    # Among the first `lines.SAMPLE` games: those that differ, and the entropy at `lines.PLIES`.
    distinct: int = 0
    entropy: tuple[float, ...] = dataclasses.field(default=(), compare=False)
    kept: Games | None = None

    @classmethod
    def of(
        cls,
        metrics: Sequence[str],
        measured: Part,
        baseline: Part | None,
        paired: bool,
        threads: int | None,
    ) -> Cell:
        pair = _endings(measured), _endings(baseline or measured)
        plies, margins, changed = _core.count_games(*pair, LongCall(threads))
        cell = cls(len(measured.games), winner_changed=changed)
        cell.plies, cell.margins = collections.Counter(plies), collections.Counter(margins)
        if baseline is None:
            sums = combined_sums(metrics, [measured], [[(0, True)]], paired, threads)
        else:
            weights = [[(0, True), (1, True)], [(1, False)]]
            sums = combined_sums(metrics, [measured, baseline], weights, paired, threads)
            cell.changes = {name: row[1] for name, row in sums.items()}
        cell.values = {name: row[0] for name, row in sums.items()}
        return cell

    def count_lines(self, fingerprints: NDArray[np.uint64]) -> None:
        *prefixes, whole = fingerprints.T
        # Asked for the counts too, `unique` sorts, which is several times as fast as its hashing.
        self.distinct = len(np.unique(whole, return_counts=True)[0])
        self.entropy = tuple(map(lines.entropy, prefixes))

    def metric(self, name: str) -> Metric:
        """As its sums count it."""
        return metric_named(name).summed_over(self.games // self.values[name].games)

    def join(self, other: Cell) -> Cell:
        if not self.games:
            return other
        return dataclasses.replace(
            self,
            games=self.games + other.games,
            values={name: sums.join(other.values[name]) for name, sums in self.values.items()},
            changes={name: sums.join(other.changes[name]) for name, sums in self.changes.items()},
            winner_changed=self.winner_changed + other.winner_changed,
            plies=self.plies + other.plies,
            margins=self.margins + other.margins,
        )
