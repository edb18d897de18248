"""`aw.board`, which loads the widget only when it is called."""

from __future__ import annotations

import copy
from typing import TYPE_CHECKING, SupportsIndex

from awale._agents.base import Agent, as_game, checked_agent, rules_for
from awale._common.args import integer, seed_or_entropy
from awale._common.extras import require
from awale._core import Game, Position, Rules
from awale._display.human_game import HumanGame

if TYPE_CHECKING:
    from awale._display.widget import Board


def board(
    game: Game | Position | str | None = None,
    opponent: Agent | None = None,
    *,
    seat: SupportsIndex = 0,
    rules: Rules | str | None = None,
    adviser: Agent | None = None,
    seed: SupportsIndex | None = None,
) -> Board:
    """A notebook widget: step through a game, or click pits to play one. Needs `awale[notebook]`.

    Args:
        game: A game, which is left as it is, or a position to start from.
        opponent: The agent to play against. Without one, you move for both sides.
        seat: Yours against an opponent: 0 for South, 1 for North.
        rules: For a new game. `None` is those that the agents were made for, or else `abapa`.
        adviser: The agent that gives hints and reviews; by default a short alpha-beta search.
        seed: Makes the opponent's moves and the hints repeatable.
    """
    require("anywidget", "notebook")
    from awale._display.widget import Board

    opponent = None if opponent is None else checked_agent("opponent", opponent)
    adviser = None if adviser is None else checked_agent("adviser", adviser)
    if game is None:
        played = Game(rules_for(rules, opponent, adviser))
    else:
        played = copy.copy(as_game(game, rules, opponent, adviser))
    human = HumanGame(played, opponent, integer("seat", seat, high=1), seed_or_entropy(seed))
    return Board(human, adviser, replay=opponent is None and isinstance(game, Game))
