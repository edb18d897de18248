"""What best play makes of a rule set's start, which a fair score may hide."""

import contextlib
import functools
import math

from awale._agents.search import AlphaBeta
from awale._common.errors import AwaleError
from awale._common.text import SEATS, counted
from awale._core import Game, Rules
from awale._tables.solve import is_searched, solve

# Each of these takes a few seconds.
_MOST_BOARDS_IN_TABLE, _MOST_BOARDS_SEARCHED, _NODES = 5e6, 2e9, 30_000_000


@functools.lru_cache
def verdict(rules: Rules, threads: int | None) -> str:
    game = Game(rules)
    if game.outcome:
        return "The game is over before its first move."
    boards = math.comb(int(game.position.pits.sum()) + 2 * rules.pits, 2 * rules.pits)
    # Some rules allow no table.
    with contextlib.suppress(AwaleError, MemoryError):
        if boards <= (_MOST_BOARDS_SEARCHED if is_searched(rules) else _MOST_BOARDS_IN_TABLE):
            found, (south, north) = (
                solve(rules, threads=threads, progress=False),
                game.position.captured,
            )
            low, high = found.low + south - north, found.high + south - north
            if low > 0 or high < 0:
                by = "at least " * (low < high) + counted(min(abs(low), abs(high)), "seed")
                return f"Solved: {SEATS[high < 0]} wins by force, by {by}."
            if low == high:
                return "Solved: best play is a draw."
    search = AlphaBeta(nodes=_NODES).analyse(game, seed=0)
    if search.proven:
        result = (
            f"{SEATS[search.value < 0]} wins by force" if search.value else "best play is a draw"
        )
        return f"Proved by search: {result}."
    return (
        f"Not solved: a search of {search.depth} plies proves no win, and puts South's margin at "
        f"{search.score:+z.0f}."
    )
