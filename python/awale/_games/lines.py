"""How many different lines of play some games hold."""

import math
import sys
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from awale import _core
from awale._common.long_call import LongCall
from awale._games.games import Games, columns_of

# Lines are counted among the first games only, which bounds the memory it takes.
SAMPLE = 10_000
PLIES = (4, 10, 20)
ADVICE = "give the agents a temperature, as aw.expert does, or pass a list of starts"

_ENOUGH_LINES = 100


def fingerprints(games: Games, count: int, threads: int | None = None) -> NDArray[np.uint64]:
    """For each of the first `count` games, a hash of each of its first `PLIES`, and of it all."""
    with LongCall(threads) as call:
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


def judged(rounds: Sequence[Games], what: str) -> list[str]:
    """A warning if few lines were played. Each of `what` has one game in each of `rounds`."""
    count = min(len(rounds[0]), SAMPLE)
    hashes = np.zeros(count, np.uint64)
    for games in rounds:
        hashes = 3 * hashes + fingerprints(games, count)[:, len(PLIES) - 1]
    if not are_few(found := entropy(hashes), count):
        return []
    played = few_lines_text(found, f"{count:,} {what}")
    return [
        f"few different games: {played}, so the interval holds for those alone. "
        f"To vary them, {ADVICE}"
    ]
