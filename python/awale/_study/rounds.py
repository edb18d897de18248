"""Playing a study: an agent at a time, in rounds that every variant plays."""

from __future__ import annotations

import contextlib
import dataclasses
import math
from collections.abc import Callable, Iterator
from typing import Any

from awale._agents.labels import USUAL
from awale._agents.versus import Versus, seats
from awale._common.long_call import LongCall
from awale._games import lines
from awale._games.checkpoint import series_key
from awale._games.games import Games
from awale._games.plan import Plan
from awale._games.play import QUICK_GAMES, Part, Play, part_size, play_in_parts
from awale._runs.run import Run
from awale._stats.factorial import Grid
from awale._stats.metrics import NEEDED_LABELS, MetricFunction
from awale._study.cell import Cell, combined_sums
from awale._study.entries import Lineup
from awale._study.measure import Measure, key_of
from awale._study.results import Effects
from awale._study.study import Study

# Every variant plays one round of ids before any plays the next, so the games that are compared
# are held for a round only.
_GAMES_PER_ROUND = 1 << 18
# A grid holds a round of every variant. Rounds smaller than a sample would be mostly overhead.
_GAMES_HELD = 1 << 21
# `precision` is checked after this many games, and then whenever a quarter more have been played.
_FIRST_CHECK = 200
# Each replicate has ids of its own, so that more replicates change none of its games.
_IDS_PER_REPLICATE = 10**12
_GOLDEN = (math.sqrt(5) - 1) / 2


@dataclasses.dataclass
class Rounds:
    settings: dict[str, Any]
    # Each variant's games, but for who plays them. The baseline's come first.
    plans: dict[str, Plan]
    # By agent.
    players: dict[str, Lineup]
    functions: dict[str, MetricFunction]
    keep_games: bool

    def __post_init__(self) -> None:
        self._baseline: str = self.settings["baseline"]
        grid = Grid({label: self.plans[label].rules for label in self.settings["variants"]})
        terms = [] if grid.fault() else grid.terms()
        # For each variant, the terms that it is added to or taken from.
        self._weights = grid.weights(self.plans, terms) if terms else []
        # By variant and agent, as each stood at the end of its latest round.
        self._cells: dict[tuple[str, str], Cell] = {}
        self._kept: dict[tuple[str, str], list[Games]] = {}
        self._effects: Effects = {}
        self._finished: set[str] = set()

    def metrics_of(self, agent: str) -> tuple[str, ...]:
        """Those that this entry can give under every variant."""
        each = [one for replicates in self.players[agent].values() for one in replicates]
        labels = frozenset.intersection(*(seat._labels for one in each for seat in seats(one)))
        return tuple(
            name
            for name in self.settings["metrics"]
            if NEEDED_LABELS.get(name) in (None, *labels)
            and (name != "a_score" or self.is_paired(agent))
        )

    def is_paired(self, agent: str) -> bool:
        return isinstance(self.players[agent][self._baseline][0], Versus)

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
        metrics, games = self.metrics_of(agent), self.settings["games"][agent]
        paired, is_replicated = self.is_paired(agent), len(self.players[agent][self._baseline]) > 1
        samples: dict[str, list[tuple[int, Part]]] = {variant: [] for variant in self.plans}
        results = play_in_parts(run, self._wholes(agent, run), len(self.plans) * games, bar)
        with contextlib.closing(results):
            for done, replicate, _, _ in self._rounds(agent):
                held: dict[str, Part] = {}
                # Results come as `_wholes` lists them. `plans` is first, so `zip` takes no more.
                for variant, (_, part) in zip(self.plans, results, strict=False):
                    key, baseline = (variant, agent), held.get(self._baseline)
                    if self._weights or variant == self._baseline:
                        given = part.extras.keys() & map(key_of, metrics)
                        held[variant] = Part(part.games, {key: part.extras[key] for key in given})
                    new = Cell.of(metrics, part, baseline, paired, run.threads)
                    cell = self._cells.get(key, Cell()).join(
                        new, replicate if is_replicated else None
                    )
                    if done <= lines.SAMPLE:
                        samples[variant].append((replicate, part))
                        cell.summarise(samples[variant])
                    if done >= min(lines.SAMPLE, games):
                        samples[variant] = []
                    self._cells[key] = cell
                    if self.keep_games:
                        self._kept.setdefault(key, []).append(part.games)
                if self._weights:
                    self._add_effects(agent, metrics, list(held.values()), run.threads)
                if done in self._checks(agent) and self._is_precise(agent):
                    bar.advance(len(self.plans) * (games - done))
                    return

    def _checks(self, agent: str) -> list[int]:
        """The numbers of games after which `precision` is checked. They are all even."""
        checks, games = [], _FIRST_CHECK
        while self.settings.get("precision") and games < self.settings["games"][agent]:
            checks.append(games)
            games += 2 * (games // 8)
        return checks

    def _rounds(self, agent: str) -> Iterator[tuple[int, int, int, int]]:
        """The games that a cell has after each round, its replicate, and its span of that one's."""
        games, done, stops = self.settings["games"][agent], 0, [lines.SAMPLE, *self._checks(agent)]
        held = 2 * (_GAMES_HELD // (2 * len(self.plans))) if self._weights else _GAMES_PER_ROUND
        size, pair = max(lines.SAMPLE, min(_GAMES_PER_ROUND, held)), 1 + self.is_paired(agent)
        count = len(self.players[agent][self._baseline])
        while done < games:
            ends = done, min(games, done + size, *(at for at in stops if at > done))
            for replicate in range(count):
                # Games are dealt to the replicates in turn.
                first, end = (pair * len(range(replicate, at // pair, count)) for at in ends)
                if first < end:
                    yield (done := done + end - first), replicate, first, end

    def _wholes(self, agent: str, run: Run) -> Iterator[tuple[Play, int]]:
        """Each variant's games of each round, and the size of their parts."""
        total, metrics = len(self.plans) * self.settings["games"][agent], self.metrics_of(agent)
        labels = (*USUAL, *sorted({NEEDED_LABELS[n] for n in metrics if n in NEEDED_LABELS}))
        for _, replicate, first, end in self._rounds(agent):
            for variant, plan in self.plans.items():
                south, *north = seats(self.players[agent][variant][replicate])
                plan = dataclasses.replace(_of_replicate(plan, replicate, bool(north)), agent=south)
                plan = plan.between(south, *north) if north else plan
                key = series_key(variant, agent, *[replicate] * (replicate > 0))
                unit = Measure(plan.part(first, 0), first, end, key, metrics=metrics)
                unit.functions, unit.keeps_games = dict(self.functions), self.keep_games
                unit.is_baseline = variant == self._baseline
                # A search needs its moves to be resumed, and beside it they cost nothing.
                keep_moves = unit.needs_moves or unit.resumes
                unit.plan = dataclasses.replace(unit.plan, labels=labels, keep_moves=keep_moves)
                # Moves are quicker to keep in small parts.
                most = QUICK_GAMES // 2 if unit.needs_moves else _GAMES_PER_ROUND
                yield unit, part_size(run, unit.plan, total, None if unit.resumes else most)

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
            found = [cell.contrast(name, base) for cell in cells] or [base.estimate(name)]
            if any(each.half_width > half_width for each in found):
                return False
        return bool(wanted)


def _of_replicate(plan: Plan, replicate: int, is_paired: bool) -> Plan:
    """Replicates enter a list of starts at places that are evenly spread, however many follow."""
    entry = int(replicate * _GOLDEN % 1 * len(plan.starts)) * (1 + is_paired)
    turns = None if plan.turns_taken is None else entry
    return dataclasses.replace(plan, first_id=replicate * _IDS_PER_REPLICATE, turns_taken=turns)
