"""`awale uci`: our strongest player, or any agent, as an engine."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import BinaryIO

from awale import _core
from awale._agents.base import Agent
from awale._agents.search import DEEPEST, MCTS, AlphaBeta, strongest
from awale._agents.uci.go import Go, parse_limits
from awale._common.args import choice, integer
from awale._common.errors import AwaleError, ParseError
from awale._core import Game, Rules
from awale._tables.tablebase import Tablebase

_LONGEST_LINE = 2 << 20
_HASH_MEGABYTES = 16
_MOST_HASH_MEGABYTES = 4096


class Server:
    """With no `agent`, the strongest player for the rules is served."""

    def __init__(
        self,
        rules: Rules,
        tablebase: Tablebase | None,
        output: BinaryIO,
        agent: Agent | None = None,
    ) -> None:
        self._tablebase, self._given = tablebase, agent
        self._agent = self._checked_agent(rules)
        self._rules, self._output, self._output_lock = rules, output, threading.Lock()
        # `None` after a `position` that was refused, so that the one before it is not searched.
        self._game: Game | None = Game(rules)
        self._megabytes = _HASH_MEGABYTES
        self._engine_search = _core.EngineSearch(self._megabytes)
        self._searcher = ThreadPoolExecutor(1)
        self._searches: dict[Future[None], Go] = {}
        self._commands: dict[str, Callable[[list[str]], None]] = {
            "uci": self._identify,
            "isready": lambda _: self._say("readyok"),
            "ucinewgame": self._new_game,
            "setoption": self._set_option,
            "position": self._set_position,
            "go": self._go,
            "stop": lambda _: self._each_search(Go.stop),
            "ponderhit": lambda _: self._each_search(Go.ponder_hit),
            "debug": lambda _: None,
        }

    def serve(self, commands: BinaryIO) -> None:
        """Until `quit`, or until the input ends and the searches with a limit have answered."""
        try:
            for words in self._lines(commands):
                if words[0] == "quit":
                    return
                try:
                    self._commands[choice("command", words[0], self._commands)](words[1:])
                except (AwaleError, MemoryError, OSError) as error:
                    self._complain(f"error: {error}" if words[0] == "setoption" else error)
            self._stop_endless_searches()
            for search in self._searches:
                search.result()
        finally:
            self._each_search(Go.stop)
            self._searcher.shutdown()

    def _lines(self, commands: BinaryIO) -> Iterator[list[str]]:
        while line := commands.readline(_LONGEST_LINE):
            if len(line) == _LONGEST_LINE and not line.endswith(b"\n"):
                while line and not line.endswith(b"\n"):
                    line = commands.readline(_LONGEST_LINE)
                self._game = None
                self._complain(f"a line is longer than {_LONGEST_LINE:,} bytes")
            elif words := line.decode("utf-8-sig", errors="replace").split():
                yield words

    def _say(self, line: str) -> None:
        with self._output_lock:
            self._output.write(f"{line}\n".encode(errors="replace"))
            self._output.flush()

    def _complain(self, fault: object) -> None:
        self._say("info string " + "".join(c if c.isprintable() else " " for c in str(fault)))

    def _identify(self, words: list[str]) -> None:
        self._say(f"id name awale {_core.__version__}")
        self._say("id author the awale project")
        self._say(f"option name Rules type string default {self._rules}")
        limits = f"default {_HASH_MEGABYTES} min 1 max {_MOST_HASH_MEGABYTES}"
        self._say(f"option name Hash type spin {limits}")
        self._say("option name Tablebase type string default <empty>")
        self._say("option name Ponder type check default true")
        self._say("uciok")

    def _new_game(self, words: list[str]) -> None:
        self._game, self._engine_search = Game(self._rules), _core.EngineSearch(self._megabytes)

    def _set_option(self, words: list[str]) -> None:
        if words[:1] != ["name"] or "value" not in words:
            raise ParseError("expected: setoption name NAME value VALUE")
        split = words.index("value")
        name, value = " ".join(words[1:split]), " ".join(words[split + 1 :])
        match choice("option", name.lower(), ("rules", "hash", "tablebase", "ponder")):
            case "rules" if (rules := Rules(value)) != self._rules:
                self._agent, self._rules = self._checked_agent(rules), rules
                self._new_game([])
            case "tablebase":
                self._tablebase = None if value in ("", "<empty>") else Tablebase.open(value)
            case "hash":
                if not (value.isdecimal() and len(value) < 19):
                    raise ParseError(f"Hash must be a number of megabytes, not {value[:20]!r}")
                megabytes = integer("Hash", int(value), 1, _MOST_HASH_MEGABYTES)
                self._engine_search, self._megabytes = _core.EngineSearch(megabytes), megabytes

    def _set_position(self, words: list[str]) -> None:
        self._game = None
        match words:
            case ["startpos", *rest]:
                game = Game(self._rules)
            case ["fen", position, *rest]:
                game = Game(self._rules, position)
            case _:
                raise ParseError("expected: position startpos, or position fen POSITION")
        if rest and rest[0] != "moves":
            raise ParseError(f"expected moves after the position, not {rest[0][:20]!r}")
        self._game = game.play(" ".join(rest[1:])) if rest[1:] else game

    def _go(self, words: list[str]) -> None:
        self._stop_endless_searches()
        self._searches = {search: go for search, go in self._searches.items() if not search.done()}
        try:
            limits = parse_limits(words)
            if self._game is None:
                raise ParseError("there is no valid position to search: send position first")
        except AwaleError as error:
            self._complain(error)
            # A GUI waits for an answer to every `go`. The queue keeps the answers in order.
            self._searcher.submit(self._say, "bestmove 0000")
            return
        table = self._tablebase
        if table is not None and not table.serves(self._rules):
            self._complain(f'the table does not serve "{self._rules}", and is not used')
            table = None
        uses_table = table is not None and isinstance(self._agent, AlphaBeta | MCTS)
        go = Go(
            self._game, limits, self._agent.replace(tablebase=table) if uses_table else self._agent
        )
        self._searches[
            self._searcher.submit(go.run, self._engine_search, self._say, self._complain)
        ] = go

    def _checked_agent(self, rules: Rules) -> Agent:
        agent = self._given._for(rules) if self._given else _strongest(rules)
        agent._native(rules)
        return agent

    def _each_search(self, action: Callable[[Go], None]) -> None:
        for go in self._searches.values():
            action(go)

    def _stop_endless_searches(self) -> None:
        self._each_search(lambda go: None if go.ends_by_itself else go.stop())


def _strongest(rules: Rules) -> Agent:
    """With no budget of its own, so that `go` sets it."""
    return strongest(rules).replace(depth=DEEPEST, seconds=None)
