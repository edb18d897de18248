"""Our side of the conversation with an outside engine."""

import contextlib
import copy
import dataclasses
import itertools
import re
import shlex
from collections.abc import Mapping, Sequence

from awale._agents.uci.process import EngineFault, Process
from awale._common.errors import AwaleError, RulesError, warn
from awale._common.text import printable
from awale._core import Game, Position, Rules

# A Java engine on a busy machine starts slowly.
_SECONDS_TO_START = 20.0
_SECONDS_OF_GRACE = 5.0
# UCI has no word for an error, and engines also confirm options in plain text.
_COMPLAINT = re.compile(r"error|fail|exception|invalid|illegal|unknown|no such|cannot", re.I)


@dataclasses.dataclass(frozen=True)
class Reply:
    """The engine's move, with the last that it said of its search."""

    line: list[int]
    nodes: int
    depth: int


class Client:
    def __init__(self, command: Sequence[str]) -> None:
        self.process = Process(command)
        self._name = f"the engine {shlex.join(command)!r}"
        # The engine's own spelling of each option, by its name in lower case.
        self._offered: dict[str, str] = {}
        self._sent: dict[str, str] = {}
        self._given: set[str] = set()
        self._last_game: tuple[Position, str] | None = None

    def greet(self, options: Mapping[str, str]) -> None:
        self.process.send("uci")
        for words in self.process.read_until("uciok", _SECONDS_TO_START):
            if words[:2] == ["option", "name"] and "type" in words:
                name = " ".join(words[2 : words.index("type")])
                self._offered[name.lower()] = name
        for name, value in options.items():
            if name.lower() not in self._offered:
                offered = printable(", ".join(self._offered.values()) or "none", 400)
                warn(f"{self._name} does not offer the option {name!r}: it offers {offered}")
            self._set(name, value)
        self._given = {name.lower() for name in options}

    def think(self, game: Game, seconds: float, known: Rules) -> Reply:
        """`known` is what the engine plays if it cannot be told the rules."""
        self._suggest("Rules", str(game.rules))
        self._require_plays(game.rules, known)
        # Aalina scores a draw from the side that this option names.
        self._suggest("EngineTurn", ("south", "north")[game.position.player])
        last = self._last_game
        if last is None or last[0] != game.start or not game.notation.startswith(last[1]):
            self.process.send("ucinewgame")
            self._wait_until_ready()
        self._last_game = game.start, game.notation
        # An engine that was not told the rules may have only the start of `abapa`.
        usual = Position(rules=game.rules if "rules" in self._offered else None)
        start = "startpos" if str(game.start) == str(usual) else f"fen {game.start}"
        self.process.send(f"position {start}" + (f" moves {game.notation}" if game.moves else ""))
        self.process.send(f"go movetime {max(1, round(1000 * seconds))}")
        return _read_reply(
            game, self.process.read_until("bestmove", 2 * seconds + _SECONDS_OF_GRACE)
        )

    def _require_plays(self, rules: Rules, known: Rules) -> None:
        if "rules" not in self._offered:
            if rules != known:
                raise RulesError(
                    f'{self._name} offers no Rules option, so it plays "{known}", not "{rules}": '
                    "if it knows other rules, say so with Engine(..., rules=...)"
                )
        elif (told := self._sent["rules"]) != str(rules):
            # Another program may name its rules in a way of its own.
            with contextlib.suppress(RulesError):
                known = Rules(told)
            if rules != known:
                raise RulesError(f'{self._name} was given Rules={told}, and cannot play "{rules}"')

    def _suggest(self, name: str, value: str) -> None:
        """Sets an option that the engine offers, unless the user has set it."""
        key = name.lower()
        if key in self._offered.keys() - self._given and self._sent.get(key) != value:
            self._set(name, value)

    def _set(self, name: str, value: str) -> None:
        self._sent[name.lower()] = value
        spelt = self._offered.get(name.lower(), name)
        # Aalina reports a failure only while it debugs.
        for line in "debug on", f"setoption name {spelt} value {value}", "debug off":
            self.process.send(line)
        for words in self._wait_until_ready():
            answer = " ".join(words).removeprefix("info string ")
            if name.lower() in self._offered and _COMPLAINT.search(answer):
                warn(f"{self._name} answered {name}={value} with {printable(answer)!r}")

    def _wait_until_ready(self) -> list[list[str]]:
        self.process.send("isready")
        return self.process.read_until("readyok", _SECONDS_TO_START)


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
