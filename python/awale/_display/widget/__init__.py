"""The widget behind `aw.board`. The page draws `_view` and sends actions; the game lives here."""

import copy
from collections.abc import Callable
from pathlib import Path
from typing import Any, SupportsIndex

import anywidget
import traitlets

from awale._agents.base import Agent, Analysis
from awale._core import Game
from awale._display.human_game import HumanGame, hint_text
from awale._display.svg import game_at
from awale._runtime.args import integer
from awale._runtime.errors import AwaleError, IllegalMoveError
from awale._runtime.text import SEATS, letter, player_name, points_text, printable

_FOLDER = Path(__file__).parent
_PLIES_LISTED = 400
_TAGS_SHOWN = ("Event", "Site", "Date", "Round")


class Board(anywidget.AnyWidget):
    """A board to step through or play on. `aw.board` makes one.

    Each button is also a method. `game` is the game so far, and `ply` the move on show.
    """

    _esm = (_FOLDER / "board.js").read_text(encoding="utf-8")
    _css = (_FOLDER / "board.css").read_text(encoding="utf-8")
    _view: "traitlets.Dict[str, Any]" = traitlets.Dict().tag(sync=True)

    def __init__(self, human: HumanGame, adviser: Agent, *, replay: bool) -> None:
        self._human, self._adviser = human, adviser
        self._ply = 0 if replay else len(human.game.moves)
        self._hint: Analysis | None = None
        # Counts changes to the game, so that a click aimed at an older board is dropped.
        self._revision = 0
        if human.opponent is not None:
            opponent = repr(human.opponent).removesuffix("()")
            for seat, name in (human.seat, "You"), (1 - human.seat, opponent):
                if not player_name(human.game, seat):
                    human.game.tags[SEATS[seat]] = name
        super().__init__()
        self.on_msg(self._receive)
        self._show()
        self._let_opponent_move()

    @property
    def game(self) -> Game:
        """A copy of the whole game so far."""
        return copy.copy(self._human.game)

    @property
    def seed(self) -> int:
        """The seed of the opponent's moves and of the hints."""
        return self._human.seed

    @property
    def ply(self) -> int:
        """How many moves have been played on the board on show. Set it to move there."""
        return self._ply

    @ply.setter
    def ply(self, ply: SupportsIndex) -> None:
        self._ply, self._hint = integer("ply", ply, high=self._plies), None
        self._show()

    def play(self, move: SupportsIndex | str) -> None:
        """Plays your move at the end of the game, and lets the opponent answer."""
        self._human.play(move)
        self._changed()

    def undo(self) -> None:
        """Goes back to your last turn."""
        self._human.undo()
        self._changed()

    def resign(self) -> None:
        """Resigns for you; between two people, for the mover."""
        self._human.resign()
        self._changed()

    def agree(self) -> None:
        """Ends the game by agreement. An agent always agrees."""
        self._human.game.agree()
        self._changed()

    def branch(self) -> None:
        """Drops the moves after the board on show, to play on from there."""
        while self._plies > self._ply:
            self._human.game.undo()
        self._changed()

    def restart(self) -> None:
        """Begins a new game from the same start."""
        game = Game(start=self._human.game.start)
        game.tags = {seat: name for seat, name in self._human.game.tags.items() if seat in SEATS}
        self._human.game = game
        self._changed()

    def hint(self) -> Analysis:
        """Shows the adviser's analysis of the board on show, and returns it."""
        self._hint = self._adviser.analyse(self._shown(), seed=self.seed)
        self._show()
        return self._hint

    def __reduce__(self) -> tuple[Any, ...]:
        human = copy.copy(self._human)
        human.game = self.game
        return _restored, (human, self._adviser, self._ply)

    def __copy__(self) -> "Board":
        return _restored(*self.__reduce__()[1])

    def __deepcopy__(self, memo: object) -> "Board":
        return self.__copy__()

    def __repr__(self) -> str:
        return f"<Board at ply {self._ply} of {self._human.game!r}>"

    def _repr_mimebundle_(self, **options: Any) -> Any:
        """Adds the picture, for a saved notebook that is read without a kernel."""
        bundle = super()._repr_mimebundle_(**options)
        if bundle is not None:
            bundle[0]["image/svg+xml"] = self._view["svg"]
        return bundle

    @property
    def _plies(self) -> int:
        return len(self._human.game.moves)

    def _shown(self) -> Game:
        return game_at(self._human.game, self._ply)

    def _changed(self) -> None:
        self._revision += 1
        self.ply = self._plies
        self._let_opponent_move()

    def _let_opponent_move(self) -> None:
        while self._human.opponent_moves:
            self._show(thinking=True)
            try:
                self._human.answer()
            except BaseException:
                self._show()
                raise
            self._revision += 1
            self.ply = self._plies

    def _receive(self, _widget: object, message: dict[str, Any], _buffers: object) -> None:
        action, value = message["action"], message.get("value", 0)
        actions: dict[str, Callable[[], object]] = {
            "seek": lambda: self._seek(value),
            "step": lambda: self._seek(self._ply + value),
            "hint": self.hint,
            "undo": self.undo if self._ply == self._plies else self._show,
        }
        if message.get("revision") == self._revision:
            actions |= {"play": lambda: self._play_here(value), "answer": self._changed}
            actions |= {
                name: getattr(self, name) for name in ("resign", "agree", "branch", "restart")
            }
        try:
            actions.get(action, self._show)()
        except AwaleError as error:
            self._show(problem=str(error))
        except (Exception, KeyboardInterrupt) as error:
            # No cell is running, so nobody would see a traceback from the user's own evaluator.
            self._show(problem=f"{type(error).__name__}: {error}")

    def _seek(self, ply: int) -> None:
        self.ply = min(max(ply, 0), self._plies)

    def _play_here(self, pit: int) -> None:
        if self._ply < self._plies:
            raise IllegalMoveError(
                "this is an earlier move: choose Play from here, or go to the end"
            )
        self.play(pit)

    def _show(self, *, thinking: bool = False, problem: str = "") -> None:
        human, shown = self._human, self._shown()
        game, mover = human.game, shown.position.player
        at_end, running = self._ply == self._plies, game.outcome is None
        enabled = {
            "undo": at_end and human.undone() is not None,
            "hint": shown.outcome is None,
            "resign": running and at_end,
            "agree": running and at_end,
            "branch": not at_end,
            "restart": bool(game.moves) or not running,
            "answer": human.opponent_moves,
        }
        playable = shown.legal_moves() if at_end and not human.opponent_moves else []
        first = max(0, min(self._ply - _PLIES_LISTED // 2, self._plies - _PLIES_LISTED))
        facts = [printable(game.tags.get(name, "?")) for name in _TAGS_SHOWN]
        self._view = {
            "svg": game.svg(self._hint, ply=self._ply),
            "revision": self._revision,
            "ply": self._ply,
            "plies": self._plies,
            "first_listed": first,
            "moves": game.notation[first : first + _PLIES_LISTED],
            "row": [letter(mover, pit) for pit in range(game.rules.pits)],
            "playable": playable,
            "enabled": [] if thinking else [name for name, on in enabled.items() if on],
            "heading": " · ".join([*(fact for fact in facts if fact != "?"), str(game.rules)]),
            "status": self._status(shown, thinking),
            "comment": printable(game.comments.get(self._ply, ""), 2_000),
            "problem": printable(problem, 500),
        }

    def _status(self, shown: Game, thinking: bool) -> str:
        if shown.outcome is not None:
            return f"{shown.outcome}. {points_text(shown.outcome)}"
        if self._hint is not None:
            return hint_text(shown, self._hint)
        return f"{SEATS[shown.position.player]} {'is thinking…' if thinking else 'to move'}"


def _restored(human: HumanGame, adviser: Agent, ply: int) -> Board:
    board = Board(human, adviser, replay=False)
    board.ply = ply
    return board
