"""How many different lines of play some games hold."""

import math
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from awale import _core
from awale._agents.search import MCTS, VARIED_PLIES, AlphaBeta
from awale._agents.stored import with_defaults
from awale._common.long_call import LongCall
from awale._games.games import Games, columns_of

# Lines are counted among the first games only, which bounds the memory it takes.
SAMPLE = 10_000
PLIES = (4, 10, 20)

_ENOUGH_LINES = 100
_ENOUGH_OPENING_PLIES = 4


def fingerprints(games: Games, count: int, call: LongCall) -> NDArray[np.uint64]:
    """For each of the first `count` games, a hash of each of its first `PLIES`, and of it all."""
    with call:
        return _core.fingerprint_games(columns_of(games), count, [*PLIES, sys.maxsize], call)


def entropy(hashes: NDArray[np.uint64]) -> float:
    """In nats. It is rounded, so that it is the same on every processor."""
    shares = np.unique(hashes, return_counts=True)[1] / len(hashes)
    return abs(round(float(shares @ np.log(shares)), 12))


def are_few(entropy: float, games: int) -> bool:
    return math.exp(entropy) <= min(games / 2, _ENOUGH_LINES)


def few_lines_text(entropy: float, games: str) -> str:
    lines = f"{math.exp(entropy):.3g}"
    amount = "one line" if lines == "1" else f"about {lines} different lines"
    return f"{games} amount to {amount} over their first {PLIES[-1]} plies"


def advice(opening_plies: int, *agents: Any) -> str | None:
    """How to vary the games of agents with these stored settings.

    `None` if they have all the variety that they get by default: few lines are then the game's own.
    """
    found = (_advice(with_defaults(agent)) for agent in agents if agent)
    return next(filter(None, found), None) if opening_plies < _ENOUGH_OPENING_PLIES else None


def _advice(agent: dict[str, Any]) -> str | None:
    kind, temperature = agent.get("type"), agent.get("temperature", 0)
    if kind in ("Versus", "Perfect"):
        return advice(0, *map(agent.get, ("a", "b", "fallback")))
    if kind in ("Player", "Engine"):
        return f"let the {kind} choose among good moves at random, or pass more starts"
    is_mine = agent.get("evaluator") is True
    if kind == "Policy":
        return "raise the temperature" if temperature < 1 or is_mine else None
    if agent.get("evaluation", "material") == "material" and not agent.get("evaluator"):
        return None
    if agent.get("gumbel"):
        return None
    usual = (MCTS if kind == "MCTS" else AlphaBeta)._varied_temperature
    short = [f"temperature={usual:g}"] * (temperature < usual)
    short += [f"temperature_plies={VARIED_PLIES}"] * (agent["temperature_plies"] < VARIED_PLIES)
    if short:
        return f"give the search {' and '.join(short)}"
    return "raise the temperature" if is_mine else None


def judged(rounds: Sequence[Games], what: str) -> list[str]:
    """A warning if few lines were played. Each of `what` has one game in each of `rounds`."""
    settings = rounds[0].settings
    how = advice(settings.get("opening_plies", 0), *map(settings.get, ("agent", "opponent")))
    if how is None:
        return []
    count = min(len(rounds[0]), SAMPLE)
    hashes = np.zeros(count, np.uint64)
    for games in rounds:
        hashes = 3 * hashes + fingerprints(games, count, LongCall())[:, len(PLIES) - 1]
    if not are_few(found := entropy(hashes), count):
        return []
    played = few_lines_text(found, f"{count:,} {what}")
    return [
        f"few different games: {played}, so the interval holds for those alone. To vary them, {how}"
    ]
