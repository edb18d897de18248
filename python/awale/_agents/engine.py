"""An outside engine as an agent."""

import dataclasses
import os
import shlex
import sys
import threading
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from awale import _core
from awale._agents.base import Agent, Analysed
from awale._agents.labels import LABELS
from awale._agents.search import checked_seconds
from awale._agents.uci.client import Client, Reply
from awale._agents.uci.process import EngineFault
from awale._common.args import wrong_type
from awale._common.errors import ArgumentError, EngineError, IllegalMoveError
from awale._common.long_call import LongCall
from awale._core import Game, Rules

Word = str | os.PathLike[str]


class _Connection:
    """The running engine, if there is one. A copy or a pickle starts its own."""

    def __init__(self) -> None:
        self.client: Client | None = None
        self.lock = threading.Lock()
        self.owner = os.getpid()


@dataclasses.dataclass(frozen=True, repr=False)
class Engine(Agent):
    """An outside program that speaks the Oware dialect of UCI, such as Aalina or `awale uci`.

    It starts at its first move, and runs until `close()`, the end of a `with` block, an error,
    or until this object is dropped. Its games are played one at a time, and carry no labels.

    Args:
        command: A list of words, or a string that is split into words. No shell ever sees it.
        seconds: For each move. An engine that takes twice that and 5 seconds more has hung.
        options: UCI options, by name. `Rules` and `EngineTurn` follow the game if the engine
            offers them and they are not given here. One that it does not offer, or answers with
            an error, raises a warning.
        rules: What an engine without a `Rules` option plays. `None` is `abapa`. Any other game is
            refused.
    """

    command: Word | Sequence[Word]
    _: dataclasses.KW_ONLY
    seconds: float = 0.1
    options: Mapping[str, object] | None = dataclasses.field(default=None, hash=False)
    rules: Rules | str | None = None
    _connection: _Connection = dataclasses.field(
        default_factory=_Connection, init=False, repr=False, compare=False
    )

    def __post_init__(self) -> None:
        self._keep(
            command=_checked_command(self.command),
            seconds=checked_seconds(self.seconds),
            options=None if self.options is None else dict(_option_texts(self.options)),
            rules=None if self.rules is None else Rules(self.rules),
        )

    def close(self) -> None:
        """Ends the engine's process. Another starts if a move is asked for again."""
        client, self._connection.client = self._connection.client, None
        if client is not None:
            client.process.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_connection"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._keep(**state, _connection=_Connection())

    @property
    def _rules(self) -> Rules | None:
        return None if self.rules is None else Rules(self.rules)

    def _native(self, rules: _core.Rules) -> _core.NativeAgent:
        return _core.NativeAgent.external(lambda games: (self._ask(*games).line[:1], {}), True)

    def _analyse(self, game: Game, seed: int, all_moves: bool) -> Analysed:
        if game.outcome is not None:
            raise IllegalMoveError(f"the game is over ({game.outcome.reason})")
        with LongCall():
            reply = self._ask(game)
        found = {name: label.blank_rows(1, game.rules.pits) for name, label in LABELS.items()}
        found["policy"][0, reply.line[0]] = 1
        return reply.line, reply.nodes, reply.depth, found

    @classmethod
    def _stored(cls, options: dict[str, Any]) -> dict[str, Any]:
        stored = {name: value for name, value in options.items() if name != "_connection"}
        stored["options"] = options["options"] or {}
        stored["rules"] = options["rules"] and str(options["rules"])
        return stored | ({"command": list(options["command"])} if "command" in options else {})

    def _ask(self, game: Game) -> Reply:
        if self._connection.owner != os.getpid():
            self._keep(_connection=_Connection())
        command, connection = _checked_command(self.command), self._connection
        with connection.lock:
            try:
                if (client := connection.client) is None:
                    client = connection.client = Client(command)
                    client.greet(_option_texts(self.options or {}))
                return client.think(game, self.seconds, Rules(self.rules))
            except EngineFault as fault:
                self.close()
                message = f"the engine {shlex.join(command)!r} {fault}, at {game.position}"
                raise EngineError(message) from None
            except BaseException:
                # It may still be thinking, and its answer must not be taken for the next one.
                self.close()
                raise


def _checked_command(command: object) -> tuple[str, ...]:
    words: Sequence[object]
    if isinstance(command, str):
        # On Windows a backslash is part of a path, not an escape.
        text = command.replace("\\", "\\\\") if sys.platform == "win32" else command
        try:
            words = shlex.split(text)
        except ValueError as error:
            raise ArgumentError(f"cannot split the command {command!r}: {error}") from None
    elif isinstance(command, os.PathLike):
        words = [command]
    elif isinstance(command, list | tuple):
        words = command
    else:
        raise wrong_type("command", "a string or a list of strings", command)
    if not words:
        raise ArgumentError("command is empty")
    checked = []
    for word in words:
        if not isinstance(word, str | os.PathLike):
            raise wrong_type("each word of command", "a string or a path", word)
        checked.append(os.fsdecode(word))
    return tuple(checked)


def _option_texts(options: object) -> dict[str, str]:
    if not isinstance(options, Mapping):
        raise wrong_type("options", "a dict", options)
    texts = {}
    for name, value in options.items():
        if not isinstance(name, str):
            raise wrong_type("an option's name", "a string", name)
        texts[name] = str(value).lower() if isinstance(value, bool | np.bool_) else str(value)
        if not (name + texts[name]).isprintable():
            raise ArgumentError(f"the option {name!r} holds a line break or a control character")
    return texts
