"""A game that a person plays, in a notebook or a terminal."""

import copy
from typing import SupportsIndex

from awale._agents.base import Agent, Analysis
from awale._agents.search import AlphaBeta
from awale._common.errors import IllegalMoveError
from awale._common.text import letter
from awale._core import Game

# A review searches every position of a game, and a hint only one.
REVIEWER, HINTER = AlphaBeta(nodes=300_000), AlphaBeta(nodes=3_000_000)


class HumanGame:
    """A game against `opponent` with the person in `seat`, or between two people without one."""

    def __init__(self, game: Game, opponent: Agent | None, seat: int, seed: int) -> None:
        if opponent is not None:
            opponent._native(game.rules)  # refuses rules that it cannot play
        self.game, self.opponent, self.seat, self.seed = game, opponent, seat, seed

    @property
    def opponent_moves(self) -> bool:
        return self._is_opponents_turn(self.game) and self.game.outcome is None

    def play(self, move: SupportsIndex | str) -> None:
        """The person's move: exactly one."""
        if self.opponent_moves:
            raise IllegalMoveError("it is the opponent's turn")
        if self.game.outcome is None:
            self.game.position.play(move)
        self.game.play(move)

    def answer(self) -> None:
        """One move by the opponent."""
        assert self.opponent is not None
        self.game.play(self.opponent.choose(self.game, seed=self.seed))

    def undone(self) -> Game | None:
        """The game at the person's last turn, if there was one."""
        earlier = copy.copy(self.game)
        try:
            while self._is_opponents_turn(earlier.undo()):
                pass
        except IllegalMoveError:
            return None
        return earlier

    def undo(self) -> None:
        if (earlier := self.undone()) is None:
            raise IllegalMoveError("there is no move of yours to undo")
        self.game = earlier

    def resign(self) -> None:
        self.game.resign(None if self.opponent is None else self.seat)

    def _is_opponents_turn(self, game: Game) -> bool:
        return self.opponent is not None and game.position.player != self.seat


def hint_text(game: Game, analysis: Analysis) -> str:
    """Such as `Hint: F, expecting f B e`."""
    position, names = game.position, []
    for move in analysis.line[:6]:
        if move not in position.legal_moves():
            break
        names.append(letter(position.player, move))
        position = position.play(move)
    return f"Hint: {names[0]}" + (f", expecting {' '.join(names[1:])}" if names[1:] else "")
