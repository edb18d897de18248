"""One variant played by one agent, and the sums that are kept of its games."""

from __future__ import annotations

import collections
import dataclasses
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from awale import _core
from awale._common.long_call import LongCall
from awale._games import lines
from awale._games.columns import Columns
from awale._games.games import Games, columns_of, concat_later
from awale._games.play import Part
from awale._stats.clusters import Finding, over_replicates
from awale._stats.metrics import Metric, metric_named
from awale._stats.sums import Estimate, Sums, contrast, estimate
from awale._study import openings
from awale._study.measure import key_of
from awale._study.partings import Partings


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
class Replicate:
    """What one training's games add up to, in the whole numbers of each metric."""

    games: int
    values: dict[str, int]
    changes: dict[str, int]

    def join(self, other: Replicate) -> Replicate:
        values, changes = (
            {name: total + theirs[name] for name, total in ours.items()}
            for ours, theirs in ((self.values, other.values), (self.changes, other.changes))
        )
        return Replicate(self.games + other.games, values, changes)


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
    # Empty unless the study has several.
    replicates: tuple[Replicate, ...] = ()
    kept: Games | None = None
    # The rest are of its first `lines.SAMPLE` games, and a study of an earlier release lacks some.
    # Those that differ, and the entropy at `lines.PLIES`.
    distinct: int = 0
    entropy: tuple[float, ...] = dataclasses.field(default=(), compare=False)
    # Rows of a replicate, the code of an opening and its result, and a count of games.
    openings: NDArray[np.int64] | None = dataclasses.field(default=None, compare=False)
    # A baseline holds those games, until another cell has had its `partings` worked out.
    sample: Games | None = dataclasses.field(default=None, compare=False)
    partings: Partings | None = dataclasses.field(default=None, compare=False)

    @classmethod
    def of(
        cls,
        metrics: Sequence[str],
        measured: Part,
        baseline: Part | None,
        paired: bool,
        threads: int | None,
    ) -> Cell:
        plies, margins, changed = _core.count_games(
            *map(_endings, [measured, baseline or measured])
        )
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

    def summarise(self, sample: list[tuple[int, Part]]) -> None:
        """From the parts of its sample, each with its replicate."""
        *prefixes, whole = np.concatenate([part.extras["lines"] for _, part in sample]).T
        # Asked for the counts too, `unique` sorts, which is several times as fast as its hashing.
        self.distinct = len(np.unique(whole, return_counts=True)[0])
        self.entropy = tuple(map(lines.entropy, prefixes))
        if all("openings" in part.extras for _, part in sample):
            self.openings = openings.counted([(r, part.extras["openings"]) for r, part in sample])
        if not self.changes and all(part.games.moves is not None for _, part in sample):
            self.sample = concat_later(part.games for _, part in sample)

    def estimate(self, name: str) -> Finding:
        metric, totals = self.metric(name), [each.values[name] for each in self.replicates]
        found = estimate(metric, self.values[name])
        return self.over_replicates(name, found, math.nan, totals, (metric.low, metric.high))

    def contrast(self, name: str, baseline: Cell) -> Finding:
        metric, totals = self.metric(name), [each.changes[name] for each in self.replicates]
        found = contrast(metric, self.changes[name], self.values[name], baseline.values[name])
        span = metric.high - metric.low
        return self.over_replicates(name, *found, totals, (-span, span))

    def over_replicates(
        self, name: str, found: Estimate, p: float, totals: Sequence[float], bounds: Any
    ) -> Finding:
        if not self.replicates:
            return Finding(*found, p)
        sizes, unit = [each.games for each in self.replicates], metric_named(name).unit
        return over_replicates(found, p, sizes, [total / unit for total in totals], bounds)

    def metric(self, name: str) -> Metric:
        """As its sums count it."""
        return metric_named(name).summed_over(self.games // self.values[name].games)

    def join(self, other: Cell, replicate: int | None) -> Cell:
        """With more games of this replicate, or of the only one."""
        replicates = list(self.replicates)
        if replicate is not None:
            totals = (
                {n: s.total for n, s in each.items()} for each in (other.values, other.changes)
            )
            new, before = Replicate(other.games, *totals), replicates[replicate : replicate + 1]
            replicates[replicate : replicate + 1] = [before[0].join(new) if before else new]
        if not self.games:
            return dataclasses.replace(other, replicates=tuple(replicates))
        return dataclasses.replace(
            self,
            replicates=tuple(replicates),
            games=self.games + other.games,
            values={name: sums.join(other.values[name]) for name, sums in self.values.items()},
            changes={name: sums.join(other.changes[name]) for name, sums in self.changes.items()},
            winner_changed=self.winner_changed + other.winner_changed,
            plies=self.plies + other.plies,
            margins=self.margins + other.margins,
        )
