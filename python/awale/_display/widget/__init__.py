"""The widget behind `aw.board`. The page draws `_view` and sends actions; the game lives here."""

import contextlib
import copy
import itertools
import math
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, Self, SupportsIndex

import anywidget
import traitlets

from awale._agents.base import Agent, Analysis
from awale._common.args import integer
from awale._common.errors import ArgumentError, AwaleError, IllegalMoveError
from awale._common.text import SEATS, letter, player_name, printable
from awale._core import Game
from awale._display.captions import ending_lines
from awale._display.human_game import HINTER, REVIEWER, HumanGame, hint_text
from awale._display.moves import Move, moves_backwards
from awale._display.review import Review
from awale._display.svg import Picture, game_at
from awale._display.widget.move_list import move_rows
from awale._display.widget.saved import SavedPicture, publish

_FOLDER = Path(__file__).parent
_TAGS_SHOWN = ("Event", "Site", "Date", "Round")
_SECONDS_BETWEEN_REPORTS = 0.3


class Board(anywidget.AnyWidget):
    """A board to step through or play on. `aw.board` makes one.

    Each button is also a method. `game` is the game so far, and `ply` the move on show.
    """

    _esm = (_FOLDER / "board.js").read_text(encoding="utf-8")
    _css = (_FOLDER / "board.css").read_text(encoding="utf-8")
    _view: "traitlets.Dict[str, Any]" = traitlets.Dict().tag(sync=True)

    def __init__(self, human: HumanGame, adviser: Agent | None, *, replay: bool) -> None:
        self._human, self._adviser = human, adviser
        self._ply = 0 if replay else len(human.game.moves)
        self._hint: Analysis | None = None
        self._review: Review | None = None
        # The games that `branch` and `restart` replaced, with the ply on show and the review.
        self._set_aside: list[tuple[Game, int, Review | None]] = []
        self._saved = SavedPicture()
        # Counts changes to the game, so that a click aimed at an older board is dropped.
        self._revision = 0
        # Makes each view differ from the last, so that the page hears an answer to every action.
        self._serials = itertools.count()
        if human.opponent is not None:
            opponent = repr(human.opponent).removesuffix("()")
            for seat, name in (human.seat, "You"), (1 - human.seat, opponent):
                if not player_name(human.game, seat):
                    human.game.tags[SEATS[seat]] = name
        super().__init__()
        self.on_msg(self._receive)
        self._show_and_answer()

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
        before, self._ply, self._hint = self._ply, integer("ply", ply, high=self._plies), None
        self._show(animate=self._ply == before + 1)

    def play(self, move: SupportsIndex | str) -> None:
        """Plays your move at the end of the game, and lets the opponent answer."""
        self._human.play(move)
        self._changed(animate=True)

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
        """Plays on from the board on show. `back` returns to the whole game."""
        game = self.game
        while len(game.moves) > self._ply:
            game.undo()
        self._replace(game, self._review)

    def restart(self) -> None:
        """Begins a new game from the same start. `back` returns to the old one."""
        game = Game(start=self._human.game.start)
        game.tags = {seat: name for seat, name in self._human.game.tags.items() if seat in SEATS}
        self._replace(game, None)

    def back(self) -> None:
        """Returns to the game before `branch` or `restart`. Repeated, it goes round them all."""
        if not self._set_aside:
            raise IllegalMoveError("there is no earlier game")
        self._set_aside.insert(0, (self._human.game, self._ply, self._review))
        self._human.game, ply, self._review = self._set_aside.pop()
        self._note_change()
        self.ply = ply

    def hint(self) -> Analysis:
        """Shows the adviser's analysis of the board on show, and returns it."""
        with self._busy("Looking for a hint…"):
            self._hint = self._analyse(self._ply, HINTER)
        self._show()
        return self._hint

    def review(self) -> Self:
        """Shows the adviser's score for each move, their graph and the blunders.

        Returns the board. After an interruption, or more moves, it goes on from where it was.
        """
        if not self._plies:
            raise ArgumentError("there is no move to review")
        analyses = list(self._review.analyses) if self._review else []
        plies, reported = self._unreviewed, time.monotonic()
        with self._busy("Reviewing…"):
            try:
                for ply in plies:
                    if time.monotonic() - reported > _SECONDS_BETWEEN_REPORTS:
                        self._show(busy=f"Reviewing: {ply} of {plies.stop} positions…")
                        reported = time.monotonic()
                    scores = (analysis := self._analyse(ply, REVIEWER)).move_scores
                    if ply == 0 and (scores is None or all(map(math.isnan, scores))):
                        raise ArgumentError(
                            f"{self._adviser!r} gives moves no score in seeds: "
                            "pass an adviser that does, such as aw.AlphaBeta(8)"
                        )
                    analyses.append(analysis)
            finally:
                self._review = Review(self.game, analyses) if analyses else None
        self._show()
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        human = copy.copy(self._human)
        human.game = self.game
        set_aside = [(copy.copy(game), ply) for game, ply, _ in self._set_aside]
        return _restored, (human, self._adviser, self._ply, set_aside)

    def __copy__(self) -> "Board":
        return _restored(*self.__reduce__()[1])

    def __deepcopy__(self, memo: object) -> "Board":
        return self.__copy__()

    def __repr__(self) -> str:
        return f"<Board at ply {self._ply} of {self._human.game!r}>"

    def _ipython_display_(self) -> None:
        self._saved.display()
        if bundle := super()._repr_mimebundle_():
            # An untrusted notebook would show this text, which goes stale, under the picture.
            publish(bundle[0] | {"text/plain": ""}, metadata=bundle[1])

    def _repr_mimebundle_(self, **options: Any) -> Any:
        """With the picture, for hosts that take one output from an object."""
        if bundle := super()._repr_mimebundle_(**options):
            bundle[0]["image/svg+xml"] = self._view["svg"]
        return bundle

    @property
    def _plies(self) -> int:
        return len(self._human.game.moves)

    @property
    def _unreviewed(self) -> range:
        """The plies at which there was a move to make, and which the review has not reached."""
        reviewed = len(self._review.analyses) if self._review else 0
        return range(reviewed, self._plies + (self._human.game.outcome is None))

    def _analyse(self, ply: int, default: Agent) -> Analysis:
        adviser = default if self._adviser is None else self._adviser
        return adviser.analyse(game_at(self._human.game, ply), all_moves=True, seed=self.seed)

    @contextlib.contextmanager
    def _busy(self, status: str, *, animate: bool = False, reply: bool = False) -> Iterator[None]:
        """Says what the kernel is doing, and gives the controls back if that fails."""
        self._show(busy=status, animate=animate, reply=reply)
        try:
            yield
        except BaseException:
            self._show()
            raise

    def _replace(self, game: Game, review: Review | None) -> None:
        if game != self._human.game:
            self._set_aside.append((self._human.game, self._ply, self._review))
        self._human.game, self._review = game, review
        self._changed()

    def _note_change(self) -> None:
        self._revision += 1
        self._ply, self._hint = self._plies, None
        if self._review:
            # Each change adds moves or takes them back, so the positions left are as they were.
            analyses = self._review.analyses[: self._unreviewed.stop]
            self._review = Review(self.game, analyses) if self._plies else None

    def _changed(self, *, animate: bool = False) -> None:
        self._note_change()
        self._show_and_answer(animate=animate)

    def _show_and_answer(self, *, animate: bool = False) -> None:
        reply = False
        while self._human.opponent_moves:
            thinking = f"{SEATS[1 - self._human.seat]} is thinking…"
            with self._busy(thinking, animate=animate, reply=reply):
                self._human.answer()
            self._note_change()
            animate = reply = True
        self._show(animate=animate, reply=reply)

    def _receive(self, _widget: object, message: dict[str, Any], _buffers: object) -> None:
        action, value = message["action"], message.get("value", 0)
        actions: dict[str, Callable[[], object]] = {
            "seek": lambda: self._seek(value),
            "step": lambda: self._seek(self._ply + value),
            "blunder": self._seek_blunder,
            "hint": self.hint,
            "undo": self.undo if self._ply == self._plies else self._show,
        }
        if message.get("revision") == self._revision:
            actions |= {"play": lambda: self._play_here(value), "answer": self._changed}
            buttons = "resign", "agree", "branch", "restart", "back", "review"
            actions |= {name: getattr(self, name) for name in buttons}
        try:
            actions.get(action, self._show)()
        except AwaleError as error:
            self._show(problem=str(error))
        except KeyboardInterrupt:
            self._show(problem="Interrupted." + " Review goes on from here." * (action == "review"))
        except Exception as error:
            # No cell is running, so nobody would see a traceback from the user's own evaluator.
            self._show(problem=f"{type(error).__name__}: {error}")

    def _seek(self, ply: int) -> None:
        self.ply = min(max(ply, 0), self._plies)

    def _seek_blunder(self) -> None:
        plies = self._review.blunders if self._review else []
        self.ply = min(plies, key=lambda ply: (ply <= self._ply, ply), default=self._ply)

    def _play_here(self, pit: int | str) -> None:
        if self._ply < self._plies:
            raise IllegalMoveError(
                "this is an earlier move: choose Play from here, or go to the end"
            )
        self.play(pit)

    def _show(
        self, *, busy: str = "", problem: str = "", animate: bool = False, reply: bool = False
    ) -> None:
        """The page lets the moves before a `reply` finish. Any other view replaces them at once."""
        game, review, analysis = self._human.game, self._review, self._hint
        if analysis is None and review and self._ply < len(review.analyses):
            analysis = review.analyses[self._ply]
        picture = Picture(game, self._ply, analysis)
        shown = picture.game
        svg = picture.svg(self._latest_turns(shown))
        can_play = self._ply == self._plies and not self._human.opponent_moves
        if not busy or not self._saved.state:
            self._saved.update(svg, game)
        facts = [printable(game.tags.get(name, "?")) for name in _TAGS_SHOWN]
        self._view = {
            "svg": svg,
            "frames": picture.frames() if animate else [],
            "reply": reply,
            "graph": review.graph(self._ply, picture.width) if review else "",
            "saved": self._saved.state,
            "serial": next(self._serials),
            "revision": self._revision,
            "ply": self._ply,
            "plies": self._plies,
            "moves": move_rows(game, self._ply, review),
            "row": [letter(shown.position.player, pit) for pit in range(game.rules.pits)],
            "playable": shown.legal_moves() if can_play else [],
            "enabled": [] if busy else self._enabled(shown),
            "heading": " · ".join([*(fact for fact in facts if fact != "?"), str(game.rules)]),
            "busy": bool(busy),
            "status": busy or self._status(shown),
            "ended": shown.outcome is not None,
            "verdict": str((review and review.move(self._ply)) or ""),
            "comment": printable(game.comments.get(self._ply, ""), 2_000),
            "problem": printable(problem, 500),
        }

    def _latest_turns(self, shown: Game) -> list[list[Move]] | None:
        """Against an agent: the person's last turn, and any answer to it."""
        if self._human.opponent is None:
            return None
        turns: list[list[Move]] = []
        for player, moves in itertools.groupby(moves_backwards(shown), lambda move: move.player):
            turns.insert(0, [*moves][::-1])
            if player == self._human.seat:
                break
        return turns

    def _enabled(self, shown: Game) -> list[str]:
        human, at_end = self._human, self._ply == self._plies
        running = human.game.outcome is None
        buttons = {
            "undo": at_end and human.undone() is not None,
            "hint": shown.outcome is None,
            "review": self._plies and self._unreviewed,
            "blunder": self._review and self._review.blunders,
            "resign": running and at_end,
            "agree": running and at_end,
            "branch": not at_end,
            "restart": self._plies or not running,
            "back": self._set_aside,
            "answer": human.opponent_moves,
        }
        return [name for name, on in buttons.items() if on]

    def _status(self, shown: Game) -> str:
        if shown.outcome is not None:
            return ". ".join([str(shown.outcome), *ending_lines(shown)])
        if self._hint is not None:
            return hint_text(shown, self._hint)
        return f"{SEATS[shown.position.player]} to move"


def _restored(
    human: HumanGame, adviser: Agent | None, ply: int, set_aside: Iterable[tuple[Game, int]] = ()
) -> Board:
    board = Board(human, adviser, replay=False)
    board._set_aside = [(game, ply, None) for game, ply in set_aside]
    board.ply = ply
    return board
