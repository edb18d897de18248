"""Playing a study: an agent at a time, in rounds that every variant plays."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from awale._agents.labels import USUAL
from awale._agents.versus import Players, Versus, seats
from awale._common.long_call import LongCall
from awale._games import lines
from awale._games.checkpoint import series_key
from awale._games.games import Games
from awale._games.plan import Plan
from awale._games.play import QUICK_GAMES, Part, Play, part_size, play_in_parts
from awale._runs.run import Run
from awale._stats.factorial import Grid
from awale._stats.metrics import NEEDED_LABELS, MetricFunction
from awale._stats.sums import contrast, estimate
from awale._study.cell import Cell, combined_sums
from awale._study.measure import Measure
from awale._study.results import Effects
from awale._study.study import Study

# Every variant plays one round of ids before any plays the next, so the games that are compared
# are held for a round only.
_GAMES_PER_ROUND = 1 << 18
# A grid holds a round of every variant.
_GAMES_HELD = 1 << 21
# `precision` is checked after this many games, and then whenever a quarter more have been played.
_FIRST_CHECK = 200


@dataclasses.dataclass
class Rounds:
    settings: dict[str, Any]
    # Each variant's games, but for who plays them. The baseline's come first.
    plans: dict[str, Plan]
    # By agent, then by variant.
    players: dict[str, dict[str, Players]]
    functions: dict[str, MetricFunction]
    keep_games: bool

    def __post_init__(self) -> None:
        self._baseline: str = self.settings["baseline"]
        grid = Grid({label: self.plans[label].rules for label in self.settings["variants"]})
        terms = [] if grid.fault() else grid.terms()
        # For each variant, the terms that it is added to or taken from.
        self._weights = [grid.weights(variant, terms) for variant in self.plans] if terms else []
        # By variant and agent, as each stood at the end of its latest round.
        self._cells: dict[tuple[str, str], Cell] = {}
        self._kept: dict[tuple[str, str], list[Games]] = {}
        self._effects: Effects = {}
        self._finished: set[str] = set()

    def metrics_of(self, agent: str) -> tuple[str, ...]:
        """Those that this entry can give under every variant."""
        each = self.players[agent].values()
        labels = frozenset.intersection(*(seat._labels for one in each for seat in seats(one)))
        return tuple(
            name
            for name in self.settings["metrics"]
            if NEEDED_LABELS.get(name) in (None, *labels)
            and (name != "a_score" or self.is_paired(agent))
        )

    def is_paired(self, agent: str) -> bool:
        return isinstance(self.players[agent][self._baseline], Versus)

    def play(self, run: Run) -> None:
        with run.bar(len(self.plans) * sum(self.settings["games"].values())) as bar:
            for agent in self.players:
                self._play_agent(agent, run, bar)
                self._finished.add(agent)

    def study(self, join: Callable[[list[Games]], Games]) -> Study | None:
        """The finished cells; if there are none yet, the finished rounds."""
        wanted = self.settings["games"]
        finished = [
            k
            for k, cell in self._cells.items()
            if k[1] in self._finished or cell.games == wanted[k[1]]
        ]
        cells = {key: self._cells[key] for key in finished or self._cells}
        for key in self._kept.keys() & cells.keys():
            cells[key] = dataclasses.replace(cells[key], kept=join(self._kept[key]))
        # Effects are summed at the end of a round, so they fit only if no cell has gone further.
        effects = {
            agent: sums
            for agent, sums in self._effects.items()
            for name, (first, *_) in list(sums.items())[:1]
            if all(
                (v, agent) in cells and cells[v, agent].values[name].games == first.games
                for v in self.plans
            )
        }
        return Study._from_cells(self.settings, cells, effects) if cells else None

    def _play_agent(self, agent: str, run: Run, bar: LongCall) -> None:
        metrics, paired, games = (
            self.metrics_of(agent),
            self.is_paired(agent),
            self.settings["games"][agent],
        )
        held: dict[str, Part] = {}
        sampled: dict[str, list[NDArray[np.uint64]]] = {variant: [] for variant in self.plans}
        results = play_in_parts(run, self._wholes(agent, run), len(self.plans) * games, bar)
        with contextlib.closing(results):
            for end in self._round_ends(agent):
                for variant, (_, part) in zip(self.plans, results, strict=False):
                    key, baseline = (variant, agent), held.get(self._baseline)
                    if self._weights or variant == self._baseline:
                        held[variant] = part
                    new = Cell.of(metrics, part, baseline, paired, run.threads)
                    cell = self._cells.get(key, Cell()).join(new)
                    if "lines" in part.extras:
                        sampled[variant].append(part.extras["lines"])
                        cell.count_lines(np.concatenate(sampled[variant]))
                    if end >= min(lines.SAMPLE, games):
                        sampled[variant] = []
                    self._cells[key] = cell
                    if self.keep_games:
                        self._kept.setdefault(key, []).append(part.games)
                if self._weights:
                    self._add_effects(agent, metrics, list(held.values()), run.threads)
                held.clear()
                if end in self._checks(agent) and self._is_precise(agent):
                    bar.advance(len(self.plans) * (games - end))
                    return

    def _checks(self, agent: str) -> list[int]:
        """The numbers of games after which `precision` is checked. They are all even."""
        checks, games = [], _FIRST_CHECK
        while self.settings.get("precision") and games < self.settings["games"][agent]:
            checks.append(games)
            games += 2 * (games // 8)
        return checks

    def _round_ends(self, agent: str) -> Iterator[int]:
        games, end, stops = self.settings["games"][agent], 0, [lines.SAMPLE, *self._checks(agent)]
        held = 2 * (_GAMES_HELD // (2 * len(self.plans))) if self._weights else _GAMES_PER_ROUND
        size = max(256, min(_GAMES_PER_ROUND, held))
        while end < games:
            yield (end := min(games, end + size - end % size, *(at for at in stops if at > end)))

    def _wholes(self, agent: str, run: Run) -> Iterator[tuple[Play, int]]:
        """Each variant's games of each round, and the size of their parts."""
        games, metrics, first = self.settings["games"][agent], self.metrics_of(agent), 0
        labels = (
            *USUAL,
            *sorted({NEEDED_LABELS[name] for name in metrics if name in NEEDED_LABELS}),
        )
        for end in self._round_ends(agent):
            for variant, plan in self.plans.items():
                south, *north = seats(self.players[agent][variant])
                plan = dataclasses.replace(plan.part(first, 0), agent=south, labels=labels)
                plan = plan.between(south, *north) if north else plan
                unit = Measure(plan, first, end, series_key(variant, agent), metrics=metrics)
                unit.functions, unit.keeps_games = dict(self.functions), self.keep_games
                # A search needs its moves to be resumed, and beside it they cost nothing.
                unit.plan = dataclasses.replace(plan, keep_moves=unit.needs_moves or unit.resumes)
                # Moves are quicker to keep in small parts.
                most = QUICK_GAMES // 2 if unit.needs_moves else _GAMES_PER_ROUND
                yield (
                    unit,
                    part_size(run, plan, games * len(self.plans), None if unit.resumes else most),
                )
            first = end

    def _add_effects(
        self, agent: str, metrics: tuple[str, ...], parts: list[Part], threads: int | None
    ) -> None:
        sums = combined_sums(metrics, parts, self._weights, self.is_paired(agent), threads)
        if before := self._effects.get(agent):
            sums = {
                name: [a.join(b) for a, b in zip(before[name], row, strict=True)]
                for name, row in sums.items()
            }
        self._effects[agent] = sums

    def _is_precise(self, agent: str) -> bool:
        base = self._cells[self._baseline, agent]
        cells = [self._cells[variant, agent] for variant in self.plans if variant != self._baseline]
        wanted = {
            name: width for name, width in self.settings["precision"].items() if name in base.values
        }
        for name, half_width in wanted.items():
            metric, values = base.metric(name), base.values[name]
            found = [
                contrast(metric, cell.changes[name], cell.values[name], values)[0] for cell in cells
            ]
            if any(each.half_width > half_width for each in found or [estimate(metric, values)]):
                return False
        return bool(wanted)
