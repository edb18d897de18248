"""`find_rules`: rounds of `compare`, each of which drops the candidates farthest from a goal."""

from __future__ import annotations

import math
import statistics
import warnings
from collections.abc import Iterator, Mapping
from typing import Any, SupportsIndex

from awale._agents.base import Random
from awale._agents.expert import expert
from awale._agents.naming import Variants, labelled, require_playable
from awale._agents.search import AlphaBeta
from awale._agents.versus import Versus, seats
from awale._common.args import choice, integer, mixed_seed, real, seed_or_entropy, wrong_type
from awale._common.errors import ArgumentError, AwaleError
from awale._common.files import StrPath
from awale._common.long_call import LongCall
from awale._core import Rules
from awale._games.checkpoint import Checkpoint
from awale._runs.executor import Executor
from awale._runs.run import Run
from awale._stats.metrics import METRICS
from awale._study.compare import compare
from awale._study.entries import Entry, labelled_entries
from awale._study.lineups import asked
from awale._study.study import Study
from awale._study.verdict import verdict

# A round keeps a third of its candidates, and has half the games of the next.
_CUT, _FEWEST_GAMES = 3, 32
# In a first trial, games are stopped after `_LONGEST` plies, and may average half as many.
_TRIAL_GAMES, _LONGEST = 8, 2_000
# An agent that needs training gets one round, with twice as many candidates as are kept.
_STAND_IN, _TRAINED_REPLICATES = AlphaBeta(4), 3

Targets = Mapping[str, float | str]


def find_rules(
    candidates: Variants,
    targets: Targets,
    agent: Entry = expert,
    games: SupportsIndex = 2_000,
    *,
    keep: SupportsIndex = 3,
    seed: SupportsIndex | None = None,
    path: StrPath | None = None,
    executor: Executor | None = None,
    threads: SupportsIndex | None = None,
    progress: bool | None = None,
) -> Study:
    """Screen rule sets for a goal, and study the best afresh.

    The study's variants are in the screening's order, and its `screening` lists every candidate.
    After Ctrl-C, the exception's `partial` is that table so far.

    Args:
        candidates: As the variants of `compare`, up to thousands.
        targets: `{metric: value}`, where a value may also be "max" or "min".
        agent: One entry, as for `compare`. If it needs training, a material search stands in for
            it until few candidates are left.
        games: For each finalist. The rounds before have fewer.
        keep: How many finalists.

    The other arguments are those of `compare`.
    """
    goals, games, keep = _checked(targets), integer("games", games, 1), integer("keep", keep, 1)
    if len(entries := labelled_entries(agent)) > 1:
        raise ArgumentError("find_rules takes one agent: pass its finalists to compare for more")
    checkpoint = None if path is None else Checkpoint(path)
    seed = seed_or_entropy(checkpoint.seed_or(seed) if checkpoint else seed)
    run = Run(threads, progress, checkpoint, executor)
    screen = _Screening(
        goals, seed, checkpoint, executor=executor, threads=threads, progress=progress
    )
    ((label, entry),) = entries.items()
    screen.admit(candidates, label, entry)
    if checkpoint:
        texts = {row["candidate"]: row["rules"] for row in screen.rows.values()}
        wanted = {"of": "find_rules", "seed": seed, "targets": goals, "games": games, "keep": keep}
        for name, value in (wanted | {"candidates": texts}).items():
            checkpoint.expect(name, value=value)
    with LongCall(partial=lambda _: screen.table()), run:
        if checkpoint:
            checkpoint.record()
        screen.drop_endless()
        players = asked(entry, next(iter(screen.left.values())), seed)
        is_trained = any(seat._networks() for seat in seats(players)) and (
            callable(entry) or players != players._with_networks(lambda n: n._for(Rules()))
        )
        stand_in = Versus(_STAND_IN, AlphaBeta(2)) if isinstance(players, Versus) else _STAND_IN
        cheap = {"material": stand_in} if is_trained else entries
        if not is_trained or len(screen.left) > 2 * keep:
            for kept, count in _rounds(len(screen.left), keep * (1 + is_trained), games):
                screen.play(cheap, count, kept)
        if is_trained:
            count = _even(max(games // 4, _FEWEST_GAMES))
            screen.play(entries, count, keep, replicates=_TRAINED_REPLICATES)
        metrics = ["default", *goals]
        study = compare(
            screen.left, entries, games, metrics=metrics, seed=seed, **screen.place("final")
        )
        screen.finish()
        study._screening = screen.table().to_dict("records")
        verdicts = {name: verdict(rules, run.threads) for name, rules in screen.left.items()}
    study.settings["search"] = {
        "targets": goals,
        "candidates": len(screen.rows),
        "verdicts": verdicts,
    }
    return study


def _checked(targets: object) -> dict[str, float | str]:
    if not isinstance(targets, Mapping):
        raise wrong_type("targets", 'a dict, such as {"south_score": 0.5}', targets)
    if not targets:
        raise ArgumentError('targets is empty: give a goal, such as {"south_score": 0.5}')
    return {
        choice("metric", name, METRICS): choice(f"target of {name}", goal, ("max", "min"))
        if isinstance(goal, str)
        else real(f"the target of {name}", goal, max(METRICS[name].low, -1e9), METRICS[name].high)
        for name, goal in targets.items()
    }


def _even(count: int) -> int:
    return count + count % 2


def _rounds(candidates: int, kept: int, games: int) -> Iterator[tuple[int, int]]:
    """How many candidates each round keeps, and its games. The last has half of `games`."""
    sizes = [kept]
    while _CUT * sizes[-1] < candidates:
        sizes.append(_CUT * sizes[-1])
    for later, size in reversed(list(enumerate(sizes))):
        yield size, _even(max(games >> later + 1, min(_FEWEST_GAMES, games)))


class _Screening:
    """Every candidate's row, and the candidates that are left, the best first."""

    def __init__(
        self, goals: Targets, seed: int, checkpoint: Checkpoint | None, **run: Any
    ) -> None:
        self._goals, self._seed, self._checkpoint, self._run = goals, seed, checkpoint, run
        self._round = 0
        self.rows: dict[str, dict[str, Any]] = {}
        self.left: dict[str, Rules] = {}

    def admit(self, candidates: Variants, label: str, entry: Entry) -> None:
        def check(given: object) -> object:
            if not isinstance(given, Rules | str):
                raise wrong_type("each of candidates", "a Rules or its text", given)
            return given

        given: dict[str, Any] = labelled("candidate", candidates, check, str)
        for name, text in given.items():
            self.rows[name] = {"candidate": name, "rules": str(text), "round": 0, "games": 0}
            self.rows[name] |= dict.fromkeys([*self._goals, "distance"], math.nan) | {"reason": ""}
            try:
                agents = [] if callable(entry) else [(label, agent) for agent in seats(entry)]
                require_playable(agents, {name: (rules := Rules(text))})
                self.left[name] = rules
            except AwaleError as error:
                self.rows[name]["reason"] = str(error)
        self._require_some()

    def drop_endless(self) -> None:
        """A search may circle where random play does not, so both are tried."""
        stopped = {
            name: rules.replace(max_plies=min(rules.max_plies or _LONGEST, _LONGEST))
            for name, rules in self.left.items()
        }
        trial = self._compare(stopped, [Random(), AlphaBeta(2)], _TRIAL_GAMES, ["plies"])
        for (name, _), cell in trial._cells.items():
            if (plies := cell.estimate("plies").estimate) > _LONGEST / 2:
                self.rows[name]["reason"] = f"its games are too long: {plies:,.0f} plies or more"
                self.left.pop(name, None)
        self._require_some()

    def play(self, agents: Mapping[str, Entry], games: int, kept: int, **options: Any) -> None:
        self._round += 1
        study = self._compare(self.left, agents, games, list(self._goals), **options)
        distances = dict.fromkeys(self.left, 0.0)
        for metric, goal in self._goals.items():
            if any(metric not in cell.values for cell in study._cells.values()):
                raise ArgumentError(f"this agent does not give {metric}, which is a target")
            found = {v: cell.estimate(metric).estimate for (v, _), cell in study._cells.items()}
            best = {"max": max, "min": min}[goal](found.values()) if isinstance(goal, str) else goal
            spread = statistics.pstdev(found.values()) or 1.0
            for name, value in found.items():
                self.rows[name][metric] = value
                distances[name] += abs(value - best) / spread
        for name, distance in distances.items():
            self.rows[name] |= {"round": self._round, "games": games, "distance": distance}
        order = sorted(distances, key=distances.__getitem__)
        self.left = {name: self.left[name] for name in order[:kept]}

    def finish(self) -> None:
        for name in self.left:
            self.rows[name]["round"] += 1

    def table(self) -> Any:
        import pandas as pd

        rows = sorted(self.rows.values(), key=lambda row: (-row["round"], row["distance"]))
        return pd.DataFrame(rows)

    def place(self, name: str) -> dict[str, Any]:
        return self._run | {"path": self._checkpoint and self._checkpoint.path / name}

    def _compare(self, variants: Any, agents: Any, games: int, metrics: Any, **more: Any) -> Study:
        more |= self.place(f"round-{self._round}") | {"seed": mixed_seed(self._seed, self._round)}
        # The final study gives any warnings that still hold.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            return compare(variants, agents, games, metrics=metrics, **more)

    def _require_some(self) -> None:
        if not self.left:
            first = next(iter(self.rows.values()))
            raise ArgumentError(
                f"no candidate can be played; {first['candidate']!r:.100}: {first['reason']}"
            )
