"""`compare`: checking a study's settings, and playing it."""

from __future__ import annotations

import contextlib
import dataclasses
import itertools
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple, SupportsIndex

from awale._agents.base import Agent, Random
from awale._agents.naming import (
    Agents,
    Variants,
    find_label,
    labelled_agents,
    labelled_variants,
    require_playable,
)
from awale._core import Rules, __version__, check_memory
from awale._games.games import Games, concat_later
from awale._games.selfplay import Plan
from awale._runtime.args import flag, integer, seed_or_entropy
from awale._runtime.errors import ArgumentError
from awale._runtime.executor import Executor, checked_executor, count_workers, run_in_order
from awale._runtime.long_call import LongCall
from awale._stats.metrics import OF_MOVES, checked_metrics
from awale._study.cell import Cell, Measured, Part, Played
from awale._study.study import Study

# Every variant plays one round of ids before any plays the next, so the baseline's games are
# played once and held for a round only.
_GAMES_PER_ROUND = 1 << 17
_PARTS_PER_WORKER = 4
# About a hundred moves, held twice while the parts are joined.
_BYTES_PER_KEPT_GAME = 250

Counts = SupportsIndex | Mapping[Any, SupportsIndex] | Iterable[SupportsIndex]


def compare(
    variants: Variants,
    agents: Agents = Random(),
    games: Counts = 10_000,
    *,
    metrics: str | Iterable[str] = "default",
    baseline: Rules | str | None = None,
    seed: SupportsIndex | None = None,
    opening_plies: SupportsIndex = 0,
    keep_games: bool = False,
    executor: Executor | None = None,
    threads: SupportsIndex | None = None,
    progress: bool | None = None,
) -> Study:
    """Let each agent play itself under each variant, and measure the games.

    Game `i` has the same random stream under every variant, so differences are tested in pairs.
    After Ctrl-C, the exception's `partial` is a `Study` of the cells that were finished.

    Args:
        variants: A list of `Rules` or their texts, or a `{label: rules}` dict.
        agents: One agent, a list, or a `{label: agent}` dict.
        games: How many in each cell, or a `{agent label: count}` dict.
        metrics: "default", "all", or a list of names.
        baseline: The variant that the others are tested against. `None` is the first.
        seed: From 0 to 2**64 - 1. `None` draws one, which the study records.
        opening_plies: How many plies at the start of each game are random.
        keep_games: Keeps every game for `Study.games`. Otherwise memory does not grow with `games`.
        executor: A `concurrent.futures.Executor` or a Dask `Client`. The figures do not change.
        threads: `None` is every core that this process may use; with an executor, one a task.
        progress: `None` shows a bar after a second, in a terminal or a notebook.
    """
    rule_sets, players = labelled_variants(variants), labelled_agents(agents)
    run = _Run(
        variants=rule_sets,
        agents=players,
        games=_checked_counts(games, players),
        metrics=checked_metrics(metrics),
        baseline=_checked_baseline(baseline, rule_sets),
        seed=seed_or_entropy(seed),
        opening_plies=integer("opening_plies", opening_plies),
        keep_games=flag("keep_games", keep_games),
        executor=checked_executor(executor),
    )
    require_playable(players.items(), rule_sets)
    total = len(rule_sets) * sum(run.games.values())
    if run.keep_games:
        way_out = "pass keep_games=False: aw.selfplay with the same seed plays any of them again"
        check_memory(f"{total:,} games with their moves", _BYTES_PER_KEPT_GAME * total, way_out)
    call = LongCall(threads, progress, total=total, partial=lambda _: run.study(concat_later))
    with call:
        run.play(call)
        study = run.study(Games.concat)
    assert study is not None
    for warning in study.warnings:
        warnings.warn(warning, stacklevel=2)
    return study


class _Task(NamedTuple):
    variant: str
    agent: str
    part: Part
    ends_round: bool


@dataclasses.dataclass
class _CellInPlay:
    """A cell that is being played."""

    cell: Cell = dataclasses.field(default_factory=Cell)
    fingerprints: set[int] = dataclasses.field(default_factory=set)
    distinct: int = 0
    kept: list[Games] = dataclasses.field(default_factory=list)

    def add(self, cell: Cell, played: Played) -> None:
        self.cell = self.cell.join(cell)
        if played.fingerprints:
            self.fingerprints.update(played.fingerprints)
            self.distinct = len(self.fingerprints)
        if played.games is not None:
            self.kept.append(played.games)

    def so_far(self) -> tuple[Cell, list[Games]]:
        return dataclasses.replace(self.cell, distinct=self.distinct), self.kept.copy()


@dataclasses.dataclass
class _Run:
    variants: dict[str, Rules]
    agents: dict[str, Agent]
    games: dict[str, int]
    metrics: list[str]
    baseline: str
    seed: int
    opening_plies: int
    keep_games: bool
    executor: Executor | None
    # By variant and agent, as each stood at the end of its latest round.
    cells: dict[tuple[str, str], tuple[Cell, list[Games]]] = dataclasses.field(default_factory=dict)

    def play(self, call: LongCall) -> None:
        growing: dict[tuple[str, str], _CellInPlay] = {}
        # The baseline's records in this round, by their part's place in it.
        pairs: dict[int, Measured] = {}
        tasks, sent = itertools.tee(self._tasks())
        results = run_in_order(self.executor, Part.play, ((task.part,) for task in sent), call)
        with contextlib.closing(results):
            for (variant, agent, part, ends_round), played in zip(tasks, results, strict=True):
                place = part.plan.first_id % _GAMES_PER_ROUND
                if variant == self.baseline:
                    pairs[place] = played.measured
                baseline = None if variant == self.baseline else pairs[place]
                grown = growing.setdefault((variant, agent), _CellInPlay())
                grown.add(Cell.of(self.metrics, played.measured, baseline, call.threads), played)
                if ends_round:
                    self.cells[variant, agent] = grown.so_far()
                    grown.fingerprints.clear()
                call.advance(part.games)

    def study(self, join: Callable[[list[Games]], Games]) -> Study | None:
        """The finished cells; if there are none yet, the finished rounds."""
        finished = [
            key for key, (cell, _) in self.cells.items() if cell.games == self.games[key[1]]
        ]
        cells = {}
        for key in finished or self.cells:
            cell, kept = self.cells[key]
            cells[key] = dataclasses.replace(cell, kept=join(kept) if kept else None)
        return Study._from_cells(self._settings(), cells) if cells else None

    def _settings(self) -> dict[str, Any]:
        return {
            "variants": {label: str(rules) for label, rules in self.variants.items()},
            "agents": {label: agent._settings() for label, agent in self.agents.items()},
            "games": self.games,
            "metrics": self.metrics,
            "baseline": self.baseline,
            "seed": self.seed,
            "opening_plies": self.opening_plies,
            "version": __version__,
        }

    def _tasks(self) -> Iterator[_Task]:
        order = sorted(self.variants, key=lambda variant: variant != self.baseline)
        measure_moves = any(name in OF_MOVES for name in self.metrics)
        for label, agent in self.agents.items():
            games, size = self.games[label], self._games_per_part(label)
            plans = {
                variant: Plan.checked(
                    agent, rules=rules, seed=self.seed, opening_plies=self.opening_plies
                )
                for variant, rules in self.variants.items()
            }
            for first in range(0, games, _GAMES_PER_ROUND):
                end = min(first + _GAMES_PER_ROUND, games)
                for variant, skip in itertools.product(order, range(first, end, size)):
                    count = min(size, end - skip)
                    plan = plans[variant].part(skip, count)
                    part = Part(plan, count, measure_moves, self.keep_games)
                    yield _Task(variant, label, part, ends_round=skip + count == end)

    def _games_per_part(self, agent: str) -> int:
        quick = self.agents[agent]._native(self.variants[self.baseline]).is_quick
        if self.executor is None:
            # A search keeps some thirty bytes of labels with each move.
            return _GAMES_PER_ROUND // (2 if quick else 16)
        parts = _PARTS_PER_WORKER * count_workers(self.executor)
        even_share = self.games[agent] * len(self.variants) // parts
        least, most = (1024, _GAMES_PER_ROUND // 2) if quick else (1, 256)
        return max(least, min(even_share, most))


def _checked_baseline(baseline: object, variants: dict[str, Rules]) -> str:
    return next(iter(variants)) if baseline is None else find_label("baseline", baseline, variants)


def _checked_counts(games: Any, agents: dict[str, Agent]) -> dict[str, int]:
    if isinstance(games, Mapping):
        known = {label: agent._settings() for label, agent in agents.items()}
        counts = {find_label("agent in games", key, known): n for key, n in games.items()}
    elif isinstance(games, list | tuple) or getattr(games, "ndim", 0) == 1:
        if len(games) != len(agents):
            raise ArgumentError(f"games has {len(games)} counts, for {len(agents)} agents")
        counts = dict(zip(agents, games, strict=True))
    else:
        return dict.fromkeys(agents, integer("games", games, low=1))
    for label in agents:
        if label not in counts:
            raise ArgumentError(f"games has no count for the agent {label!r}")
    return {label: integer(f"games[{label!r}]", counts[label], low=1) for label in agents}
