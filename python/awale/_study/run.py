"""Playing a study: an agent at a time, in rounds that every variant plays."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from awale._agents.labels import USUAL
from awale._agents.versus import Versus
from awale._common.errors import ArgumentError
from awale._games import lines
from awale._games.games import Games
from awale._games.selfplay import Plan
from awale._runs.part import Part, Played, Records, given_key, with_usual_labels
from awale._runs.remote import task_games
from awale._runs.schedule import Schedule, Stretch
from awale._stats.factorial import Grid
from awale._stats.metrics import MILLION, NEEDED_LABELS, MetricFunction
from awale._stats.sums import contrast, estimate
from awale._study.cell import Cell, Measured, combined_sums
from awale._study.entries import Players, seats
from awale._study.results import Effects
from awale._study.study import Study

# Every variant plays one round of ids before any plays the next, so the games that are compared
# are held for a round only.
_GAMES_PER_ROUND = 1 << 18
# A grid holds a round of every variant.
_GAMES_HELD = 1 << 21
# `precision` is checked after this many games, and then whenever a quarter more have been played.
_FIRST_CHECK = 200
# With a few thousand variants, an effect's sum of millionths then stays within 64 bits.
_LARGEST_VALUE = 1e9


@dataclasses.dataclass
class Run:
    settings: dict[str, Any]
    # Each variant's games, but for who plays them.
    plans: dict[str, Plan]
    # By agent, then by variant.
    players: dict[str, dict[str, Players]]
    functions: dict[str, MetricFunction]
    keep_games: bool

    def __post_init__(self) -> None:
        self._baseline: str = self.settings["baseline"]
        grid = Grid({label: plan.rules for label, plan in self.plans.items()})
        self._terms = [] if grid.fault() else grid.terms()
        # By variant and agent, as each stood at the end of its latest round.
        self._cells: dict[tuple[str, str], Cell] = {}
        self._kept: dict[tuple[str, str], list[Games]] = {}
        self._effects: Effects = {}
        self._finished: set[str] = set()

    def metrics_of(self, agent: str) -> tuple[str, ...]:
        """Those that this entry can give under every variant."""
        each = self.players[agent].values()
        scores = frozenset.intersection(
            *(seat._labels for players in each for seat in seats(players))
        )
        return tuple(
            name
            for name in self.settings["metrics"]
            if NEEDED_LABELS.get(name) in (None, *scores)
            and (name != "a_score" or self.is_paired(agent))
        )

    def is_paired(self, agent: str) -> bool:
        return isinstance(self.players[agent][self._baseline], Versus)

    def play(self, schedule: Schedule) -> None:
        for agent in self.players:
            self._play_agent(agent, schedule)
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
        effects = {
            agent: sums
            for agent, sums in self._effects.items()
            if all(
                (v, agent) in cells and cells[v, agent].games == cells[self._baseline, agent].games
                for v in self.plans
            )
            and all(
                row[0].games == cells[self._baseline, agent].values[n].games
                for n, row in sums.items()
            )
        }
        return Study._from_cells(self.settings, cells, effects) if cells else None

    def _play_agent(self, agent: str, schedule: Schedule) -> None:
        metrics, paired, threads = (
            self.metrics_of(agent),
            self.is_paired(agent),
            schedule.call.threads,
        )
        held: dict[str, Measured] = {}
        sampled: dict[str, list[NDArray[np.uint64]]] = {variant: [] for variant in self.plans}
        last = self._order()[-1]
        results = schedule.play(
            self._stretches(agent, schedule),
            len(self.plans) * self.settings["games"][agent],
            lambda played: self._measure_own(played, metrics),
        )
        with contextlib.closing(results):
            for stretch, parts in results:
                (variant, _), key = stretch.key, stretch.key
                measured = self.plans[variant].rules, _joined(parts)
                if self._terms or variant == self._baseline:
                    held[variant] = measured
                baseline = None if variant == self._baseline else held[self._baseline]
                cell = self._cells.get(key, Cell()).join(
                    Cell.of(metrics, measured, baseline, paired, threads)
                )
                if stretch.first < lines.SAMPLE:
                    sampled[variant] += [
                        part.records["lines"] for part in parts if "lines" in part.records
                    ]
                    *prefixes, whole = np.concatenate(sampled[variant]).T
                    cell.distinct, cell.entropy = (
                        # With the counts it sorts, which is several times as fast as hashing.
                        len(np.unique(whole, return_counts=True)[0]),
                        tuple(map(lines.entropy, prefixes)),
                    )
                if stretch.end >= lines.SAMPLE:
                    sampled[variant] = []
                self._cells[key] = cell
                if self.keep_games:
                    self._kept[key] = self._kept.get(key, []) + [
                        p.games for p in parts if p.games is not None
                    ]
                if variant == last:
                    self._add_effects(agent, metrics, held, threads)
                    if stretch.end in self._checks(agent) and self._is_precise(agent):
                        schedule.call.advance(
                            len(self.plans) * (self.settings["games"][agent] - stretch.end)
                        )
                        return

    def _order(self) -> list[str]:
        return sorted(self.plans, key=lambda variant: variant != self._baseline)

    def _checks(self, agent: str) -> list[int]:
        """The numbers of games after which `precision` is checked. They are all even."""
        checks, games = [], _FIRST_CHECK
        while self.settings.get("precision") and games < self.settings["games"][agent]:
            checks.append(games)
            games += 2 * (games // 8)
        return checks

    def _stretches(self, agent: str, schedule: Schedule) -> Iterator[Stretch]:
        games, metrics = self.settings["games"][agent], self.metrics_of(agent)
        labels = (*USUAL, *{NEEDED_LABELS[name] for name in metrics if name in NEEDED_LABELS})
        wholes = {}
        for variant in self._order():
            south, *north = seats(self.players[agent][variant])
            plan = dataclasses.replace(self.plans[variant], agent=south, labels=labels)
            plan = plan.between(south, *north) if north else plan
            wholes[variant] = Part(plan, games, metrics, self.keep_games or bool(self.functions))
        size = self._games_per_part(games, list(wholes.values()), schedule)
        held = 2 * (_GAMES_HELD // (2 * len(self.plans))) if self._terms else _GAMES_PER_ROUND
        first, checks = 0, self._checks(agent)
        while first < games:
            end = min(
                games,
                first + max(256, min(_GAMES_PER_ROUND, held)),
                *(c for c in checks if c > first),
            )
            yield from (Stretch((v, agent), whole, first, end, size) for v, whole in wholes.items())
            first = end

    def _games_per_part(self, games: int, wholes: list[Part], schedule: Schedule) -> int:
        quick = all(whole.plan.is_quick for whole in wholes)
        if schedule.executor is not None:
            least, most = (1024, _GAMES_PER_ROUND // 4) if quick else (1, 256)
            return task_games(wholes[0].plan, games * len(wholes), schedule.executor, least, most)
        # A search keeps some thirty bytes of labels with each move, and moves are quicker to keep
        # in small parts.
        return _GAMES_PER_ROUND // (32 if not quick else 16 if wholes[0].needs_moves else 1)

    def _measure_own(self, played: Played, metrics: tuple[str, ...]) -> Played:
        """The user's functions run here and not on workers, so that they need not pickle."""
        if played.games is None:
            return played
        for name, function in self.functions.items():
            played.records[given_key(metrics.index(name))] = _in_millionths(
                name, function, played.games
            )
        return played._replace(games=with_usual_labels(played.games) if self.keep_games else None)

    def _add_effects(
        self, agent: str, metrics: tuple[str, ...], held: dict[str, Measured], threads: int | None
    ) -> None:
        if not self._terms:
            return
        weights = [
            [(i, term.signs[v]) for i, term in enumerate(self._terms) if v in term.signs]
            for v in held
        ]
        sums = combined_sums(metrics, list(held.values()), weights, self.is_paired(agent), threads)
        if before := self._effects.get(agent):
            sums = {
                name: [a.join(b) for a, b in zip(before[name], row, strict=True)]
                for name, row in sums.items()
            }
        self._effects[agent] = sums
        held.clear()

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


def _joined(parts: list[Played]) -> Records:
    if len(parts) == 1:
        return parts[0].records
    names = [name for name in parts[0].records if name != "lines"]
    return {name: np.concatenate([part.records[name] for part in parts]) for name in names}


def _in_millionths(name: str, function: MetricFunction, games: Games) -> NDArray[np.int64]:
    try:
        returned = function(games)
    except Exception as error:
        error.add_note(f"It was raised by the metric {name!r}, under {games.rules}.")
        raise
    try:
        values = np.asarray(returned)
    except ValueError:
        values = np.empty(len(games), object)
    if values.shape != (len(games),) or values.dtype.kind not in "biuf":
        raise ArgumentError(
            f"the metric {name!r} must return a number for each of its {len(games):,} games, not "
            f"{values.dtype} of the shape {values.shape}"
        )
    values = values.astype(np.float64)
    if not (fit := np.abs(values) <= _LARGEST_VALUE).all():
        found, game = str(values[fit.argmin()]).replace("nan", "NaN"), games.ids[fit.argmin()]
        raise ArgumentError(
            f"the metric {name!r} must be from -1e9 to 1e9, but is {found} for game {game} under "
            f'"{games.rules}"'
        )
    whole: NDArray[np.int64] = np.rint(values * MILLION).astype(np.int64)
    return whole
