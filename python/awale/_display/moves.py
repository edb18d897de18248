"""What happened in a move, step by step."""

import copy
import dataclasses
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from awale._core import Game, Position, move_steps

# The kinds of step that take seeds from a pit to a player.
TAKINGS = ("capture", "forfeit", "last_seeds")


class Step(NamedTuple):
    """`pit` counts South's pits from 0 and then North's."""

    kind: str
    pit: int
    seeds: int
    player: int


@dataclasses.dataclass(frozen=True)
class Move:
    """The mover's `pit`, played in the position `before`."""

    before: Position
    pit: int
    steps: list[Step]

    @property
    def player(self) -> int:
        return self.before.player

    def of_kind(self, *kinds: str) -> list[Step]:
        return [step for step in self.steps if step.kind in kinds]

    @property
    def relays(self) -> list[Step]:
        return self.of_kind("lift")[1:]

    @property
    def taken(self) -> Counter[int]:
        """The seeds that left each pit for a store."""
        taken: Counter[int] = Counter()
        for step in self.of_kind(*TAKINGS):
            taken[step.pit] += step.seeds
        return taken

    def boards(self) -> Iterator[tuple[Step, list[int]]]:
        """Each step of the sowing and the captures, with every pit and both stores after it."""
        seeds = [*self.before.pits.tolist(), *self.before.captured]
        for step in self.of_kind("lift", "leave", "skip", "drop", "store", *TAKINGS):
            if step.kind == "drop":
                seeds[step.pit] += 1
            elif step.kind == "store":
                seeds[step.player - 2] += 1
            elif step.kind not in ("leave", "skip"):
                seeds[step.pit] -= step.seeds
                seeds[step.player - 2] += step.seeds * (step.kind != "lift")
            yield step, seeds.copy()


def moves_backwards(game: Game) -> Iterator[Move]:
    """The game's moves, from the last to the first."""
    earlier, pits = copy.copy(game), game.moves
    if game.outcome is not None and str(game.outcome.reason) in ("agreement", "resignation"):
        earlier.undo()
    for pit in reversed(pits):
        before = earlier.undo().position
        yield Move(before, pit, [Step(*step) for step in move_steps(before, pit)])


def last_move(game: Game) -> Move | None:
    return next(moves_backwards(game), None)
