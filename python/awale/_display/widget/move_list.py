"""The widget's list of moves."""

import math
import re
from typing import Any

from awale._core import Game
from awale._display.review import Review

_ROWS_LISTED = 200
# A turn by South and one by North. As in OGN, they share a number.
_ROW = re.compile(r"(?=.)([A-Z]*)([a-z]*)")


def move_rows(game: Game, shown: int, review: Review | None) -> list[dict[str, Any]]:
    """The rows round the ply `shown`: each has its number, and the moves of both turns."""
    notation = game.notation
    rows = list(enumerate(_ROW.finditer(notation), 1))
    current = sum(row.end() < shown for _, row in rows)
    # It moves half a list at a time, so that the rows stay where they are.
    first = max(0, (current - _ROWS_LISTED // 4) // (_ROWS_LISTED // 2) * (_ROWS_LISTED // 2))

    def entry(index: int) -> dict[str, Any]:
        move = review.move(index + 1) if review else None
        return {
            "ply": index + 1,
            "letter": notation[index],
            "score": f"{move.score:+z.1f}" if move and math.isfinite(move.score) else "",
            "blunder": bool(move and move.is_blunder),
        }

    return [
        {"number": number, "turns": [[*map(entry, range(*row.span(turn)))] for turn in (1, 2)]}
        for number, row in rows[first : first + _ROWS_LISTED]
    ]
