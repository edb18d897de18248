"""Counts of the first few plies of a cell's games, and how each line scored."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from awale._common.text import letter
from awale._core import Game, Position
from awale._games.columns import Columns
from awale._stats.clusters import over_replicates
from awale._stats.metrics import METRICS
from awale._stats.sums import Sums, estimate

PLIES = 3
# A code's digits are one more than each move, or 0 after the game's end; and last, South's half
# points.
_BASE = 10
CODES = _BASE ** (PLIES + 1)


def codes(games: Columns) -> NDArray[np.int16]:
    (moves, offsets), found = games.kept_moves(), games.result.astype(np.int16) + 1
    for ply in range(PLIES) if len(moves) else ():
        digits = (moves.take(offsets[:-1] + ply, mode="clip") + 1) * (ply < games.plies)
        found += digits * np.int16(_BASE ** (PLIES - ply))
    return found


def counted(parts: list[tuple[int, NDArray[np.int16]]]) -> NDArray[np.int64]:
    """From each part's replicate and codes."""
    counts = np.bincount(np.concatenate([r * CODES + found.astype(int) for r, found in parts]))
    seen = np.flatnonzero(counts)
    return np.stack([seen // CODES, seen % CODES, counts[seen]], axis=1)


def lines(
    counts: NDArray[np.int64], start: Position, plies: int
) -> Iterator[tuple[str, float, float, float, float]]:
    """Each line, with its share of the games, and South's score and its interval."""
    replicate, code, games = counts.T
    prefix, points = code // _BASE ** (PLIES + 1 - plies), code % _BASE
    for line in np.unique(prefix):
        rows, replicates = prefix == line, int(replicate.max()) + 1
        found = estimate(METRICS["south_score"], Sums.of(np.repeat(points[rows], games[rows])))
        sizes = np.bincount(replicate[rows], games[rows], replicates)
        totals = np.bincount(replicate[rows], games[rows] * points[rows] / 2, replicates)
        score = over_replicates(found, math.nan, sizes, totals, (0.0, 1.0))
        game, text = Game(start.rules, start), ""
        for pit in (int(digit) - 1 for digit in str(line).rstrip("0")):
            text += letter(game.position.player, pit)
            game.play(pit)
        yield text, sizes.sum() / games.sum(), *score[:3]
