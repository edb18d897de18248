"""Opponents in steps of strength, which duels choose for the rules at hand."""

import functools
from typing import SupportsIndex

from awale._agents.base import Agent, Random
from awale._agents.expert import expert, prepared
from awale._agents.search import AlphaBeta
from awale._arena.duel import duel
from awale._common.args import seed_or_entropy
from awale._common.errors import warn
from awale._common.long_call import LongCall
from awale._common.text import counted
from awale._core import Rules
from awale._runs.run import Run

# The candidates, the strongest first: searches of a depth, with a chance of a random move.
_DEPTHS = (10, 8, 6, 5, 4, 3, 2, 1)
_EPSILONS = (0.02, 0.05, 0.08, 0.12, 0.16, 0.2, 0.25, 0.3, 0.35, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
# The score of each level against the next. A smaller step is taken if there are too few levels.
_STEPS, _ENOUGH_LEVELS, _LEAST_SCORE = (0.7, 0.64, 0.58), 8, 0.55

_ladders: dict[tuple[Rules, int], list[Agent]] = {}


def ladder(
    rules: Rules | str | None = None,
    *,
    seed: SupportsIndex | None = 0,
    threads: SupportsIndex | None = None,
    progress: bool | None = None,
) -> dict[str, Agent]:
    """`{"level 0": agent, ...}`, from `Random` to an expert of depth 10.

    Each level scores 65% to 85% against the one below, or about 60% where the rules leave less
    room for skill. It trains a network and plays some duels, which the process then remembers.
    """
    rules, seed, run = Rules(rules), seed_or_entropy(seed), Run(threads, progress)
    if (rules, seed) not in _ladders:
        with run:
            (top,) = prepared(run, [(expert(rules, seed=seed), rules)])
        with LongCall(threads, progress, unit="duels") as bar:
            _ladders[rules, seed] = _levels(top, rules, seed, bar)
    if len(levels := _ladders[rules, seed]) < _ENOUGH_LEVELS:
        warn(f'"{rules}" leaves room for only {counted(len(levels), "level")} of skill')
    return {f"level {number}": agent for number, agent in enumerate(levels)}


def _levels(top: Agent, rules: Rules, seed: int, bar: LongCall) -> list[Agent]:
    (network,) = top._networks()
    searches = [AlphaBeta(depth, evaluation=network) for depth in _DEPTHS]
    candidates = [*searches, *(searches[-1].replace(epsilon=e) for e in _EPSILONS), Random()]

    @functools.cache
    def scores(upper: int, lower: int) -> tuple[float, float]:
        """The score, and the low end of its interval. Deep searches play fewer games."""
        games, pair = min(300 << upper, 2400), (candidates[upper], candidates[lower])
        found = duel(*pair, games, rules=rules, seed=seed, threads=bar.threads, progress=False)
        bar.advance(1)
        return found.score, found.score_interval[0]

    best: list[int] = []
    for step in _STEPS:
        chosen = [0]
        for lower in range(1, len(candidates)):
            score, low = scores(chosen[-1], lower)
            chosen += [lower] * (score >= step and low > _LEAST_SCORE)
        # Random play is the lowest level. It replaces the one before if that is too near it.
        if chosen[-1] != (random := len(candidates) - 1):
            is_apart = scores(chosen[-1], random)[1] > _LEAST_SCORE
            chosen = [*(chosen if is_apart else chosen[:-1]), random]
        best = max(best, chosen, key=len)
        if len(best) >= _ENOUGH_LEVELS:
            break
    return [candidates[index] for index in reversed(best)]
