"""Our side of the conversation with an outside engine."""

import copy
import dataclasses
import itertools
from collections.abc import Mapping, Sequence

from awale._agents.uci.process import EngineFault, Process
from awale._core import Game, Position
from awale._runtime.errors import AwaleError

# A Java engine on a busy machine starts slowly.
_SECONDS_TO_START = 20.0
_SECONDS_OF_GRACE = 5.0


@dataclasses.dataclass(frozen=True)
class Reply:
    """The engine's move, with the last that it said of its search."""

    line: list[int]
    nodes: int
    depth: int


class Client:
    def __init__(self, command: Sequence[str]) -> None:
        self.process = Process(command)
        self._offered: set[str] = set()
        self._sent: dict[str, str] = {}
        self._given: set[str] = set()
        self._last_game: tuple[Position, str] | None = None

    def greet(self, options: Mapping[str, str]) -> None:
        self.process.send("uci")
        for words in self.process.read_until("uciok", _SECONDS_TO_START):
            if words[:2] == ["option", "name"] and "type" in words:
                self._offered.add(" ".join(words[2 : words.index("type")]).lower())
        for name, value in options.items():
            self._set(name, value)
        self._given = {name.lower() for name in options}

    def think(self, game: Game, seconds: float) -> Reply:
        self._suggest("Rules", str(game.rules))
        # Aalina scores a draw from the side that this option names.
        self._suggest("EngineTurn", ("south", "north")[game.position.player])
        last = self._last_game
        if last is None or last[0] != game.start or not game.notation.startswith(last[1]):
            self.process.send("ucinewgame")
            self.process.send("isready")
            self.process.read_until("readyok", _SECONDS_TO_START)
        self._last_game = game.start, game.notation
        start = "startpos" if game.start == Position() else f"fen {game.start}"
        self.process.send(f"position {start}" + (f" moves {game.notation}" if game.moves else ""))
        self.process.send(f"go movetime {max(1, round(1000 * seconds))}")
        return _read_reply(
            game, self.process.read_until("bestmove", 2 * seconds + _SECONDS_OF_GRACE)
        )

    def _suggest(self, name: str, value: str) -> None:
        """Sets an option that the engine offers, unless the user has set it."""
        if name.lower() in self._offered - self._given and self._sent.get(name) != value:
            self._set(name, value)

    def _set(self, name: str, value: str) -> None:
        self._sent[name] = value
        self.process.send(f"setoption name {name} value {value}")


def _read_reply(game: Game, lines: list[list[str]]) -> Reply:
    move = "".join(lines[-1][1:2])
    try:
        move = copy.copy(game).play([move]).notation[-1]
    except AwaleError as error:
        raise EngineFault(f"played the illegal move {move[:20]!r} ({error})") from None
    counts, line = {"nodes": 0, "depth": 0}, move
    for words in lines:
        if words[0] == "info" and "string" not in words:
            for name, value in itertools.pairwise(words):
                if name in counts and value.isdecimal() and len(value) < 20:
                    counts[name] = int(value)
                elif name == "pv" and value.startswith(move):
                    line = value
    return Reply(_legal_part(game, line), **counts)


def _legal_part(game: Game, letters: str) -> list[int]:
    ahead = copy.copy(game)
    try:
        for letter in letters:
            ahead.play(letter)
    except AwaleError:
        pass
    return ahead.moves[len(game.moves) :]
