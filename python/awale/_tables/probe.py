"""What a table knows about one position."""

import dataclasses

from awale._common.text import SEATS, letter
from awale._core import Position


@dataclasses.dataclass(frozen=True, repr=False)
class Probe:
    """The mover's margin over the seeds still on the board: at least `low`, at most `high`.

    Seeds already captured, such as a komi, are not in it.
    `moves` maps each legal move to its own `(low, high)`, with what it captures included.
    """

    position: Position
    low: int
    high: int
    moves: dict[int, tuple[int, int]] = dataclasses.field(hash=False)

    @property
    def exact(self) -> bool:
        """Whether the bounds meet, so that the value is known."""
        return self.low == self.high

    def _move_texts(self) -> dict[str, str]:
        mover = self.position.player
        return {letter(mover, move): bounds_text(*bounds) for move, bounds in self.moves.items()}

    def _final_text(self) -> str:
        """The margin with the captured seeds; empty where that is the same."""
        captured, mover = self.position.captured, self.position.player
        lead = captured[mover] - captured[1 - mover]
        final = bounds_text(self.low + lead, self.high + lead)
        return f"{final} with the seeds already captured" if lead else ""

    def __repr__(self) -> str:
        moves = ", ".join(f"{name}: {text}" for name, text in self._move_texts().items())
        value = f"{'exactly' if self.exact else 'from'} {bounds_text(self.low, self.high)}"
        value += f" for {SEATS[self.position.player]}"
        value += f" ({self._final_text()})" if self._final_text() else ""
        return f"<Probe: {value}; {moves or 'no moves'}>"


def bounds_text(low: int, high: int) -> str:
    """`+2` for a known value, and `-2 to +4` for bounds."""
    return " to ".join(f"{value:+}" if value else "0" for value in sorted({low, high}))
