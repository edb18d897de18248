"""Telling users' functions apart by what they answer, since a name may outlive the code."""

import dataclasses
import functools
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from awale._agents.base import Agent, Random
from awale._agents.label import label
from awale._agents.perfect import Perfect
from awale._agents.player import Player
from awale._agents.search import MCTS, Policy
from awale._agents.stored import require_named
from awale._common.errors import ArgumentError
from awale._common.long_call import LongCall
from awale._core import Rules
from awale._games.games import Games, played
from awale._games.plan import Plan
from awale._runs.run import Run
from awale._runs.unit import Unit

_POSITIONS = 8
# A network's outputs differ by this much between devices and precisions.
_TOLERANCE = 0.01


def require_same_answers(run: Run, what: str, ask: Callable[[], list[float]], slack: float) -> None:
    """Stores a function's answers in the run's folder, or holds it to those that are there."""
    assert run.folder
    if what not in run.folder.answers:
        # A function that answers at random cannot be held to anything.
        first, second = ask(), ask()
        is_steady = _agree(first, second, slack / 10)
        run.folder.answers[what] = first if is_steady else None
    elif (stored := run.folder.answers[what]) is not None and not _agree(stored, ask(), slack):
        raise ArgumentError(
            f"{what} no longer gives the answers that are stored in {run.folder.path}: put back "
            "its earlier code, or use a new folder"
        )


def _agree(first: list[float], second: list[float], slack: float) -> bool:
    return len(first) == len(second) and np.allclose(first, second, rtol=0, atol=slack)


def require_same_functions(run: Run, agents: Iterable[tuple[Agent, Rules]]) -> None:
    """Each function in these agents needs a name, and is asked under its first rules."""
    asked: dict[str, tuple[Agent, Rules]] = {}
    for agent, rules in agents if run.folder else ():
        require_named(agent._settings())
        if caller := _caller(agent):
            kind = "player" if isinstance(caller, Player) else "evaluator"
            asked.setdefault(f"the {kind} {caller.name!r}", (agent, rules))
    for what, (agent, rules) in asked.items():
        ask = functools.partial(_answers, run, _Ask(agent, rules))
        require_same_answers(run, f'{what} under "{rules}"', ask, _TOLERANCE)


def _caller(agent: Agent) -> Player | Policy | None:
    """An agent that only passes on the answers of this one's function, if it has a function."""
    while isinstance(agent, Perfect) and agent.fallback:
        agent = agent.fallback
    if isinstance(agent, MCTS | Policy) and agent.evaluator is not None and not agent._networks():
        return Policy(agent.evaluator, name=agent.name)
    return agent if isinstance(agent, Player) else None


def sample_games(rules: Rules, count: int) -> Games:
    """Random games, which no release changes."""
    return played(Plan.checked(Random(), rules=rules, seed=0), count, 1, False)


@dataclasses.dataclass
class _Ask(Unit[list[float]]):
    """An agent's labels for a few positions. It is asked where the run's games are played."""

    agent: Agent
    rules: Rules
    size, company = 1, 0

    @property
    def identity(self) -> dict[str, Any]:
        return self.agent._settings()

    def work(self, state: object, seconds: object, call: LongCall) -> list[float]:
        obs = sample_games(self.rules, 4).positions("obs", threads=1, progress=False)["obs"]
        few = obs[:: -(-len(obs) // _POSITIONS) or 1]
        labels = label(
            few, _caller(self.agent) or self.agent, self.rules, seed=0, threads=1, progress=False
        ).values()
        return [round(float(x), 4) for rows in labels for x in np.nan_to_num(rows).ravel()]

    def is_finished(self, state: object) -> bool:
        return True


def _answers(run: Run, unit: _Ask) -> list[float]:
    (answers,) = run.results([unit], LongCall(), stores=False)
    return answers
