"""What every agent can do, and the two that do not search."""

import abc
import dataclasses
from typing import Any, ClassVar, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from awale import _core
from awale._core import Game, Position, Rules
from awale._runtime.args import flag, integer, real, seed_or_entropy, wrong_type
from awale._runtime.long_call import LongCall

# `{class: {setting: (default, low, high)}}`, from the core, where each is stated once.
_SETTINGS = dict(_core.describe_agents())


def defaults(kind: str) -> dict[str, Any]:
    return {name: row[0] for name, row in _SETTINGS[kind].items()}


def highest(kind: str, setting: str) -> Any:
    return _SETTINGS[kind][setting][2]


@dataclasses.dataclass(frozen=True, eq=False)
class Analysis:
    """An agent's move, and what it thinks of the position.

    Attributes:
        move: The move that it plays.
        value: From -1 to 1 for the mover; NaN from an agent that does not judge positions.
        policy: float32 `(pits,)`, summing to 1 over the legal moves.
        line: The moves that it expects, from `move` on.
        nodes: The moves that its search made, or its simulations.
        depth: How many plies ahead it looked.
        seed: The seed that gives this analysis again.
    """

    move: int
    value: float
    policy: NDArray[np.float32]
    line: list[int]
    nodes: int
    depth: int
    seed: int | None = dataclasses.field(default=None, init=False, repr=False, compare=False)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Analysis):
            return NotImplemented
        names = [field.name for field in dataclasses.fields(self) if field.compare]
        pairs = [(getattr(self, name), getattr(other, name)) for name in names]
        return all(np.array_equal(ours, theirs, equal_nan=True) for ours, theirs in pairs)


@dataclasses.dataclass(frozen=True, repr=False)
class Agent(abc.ABC):
    """The base of this package's agents, for type hints and `isinstance`.

    Agents are immutable. `revision` goes up in a release that changes an agent's seeded play.
    """

    revision: ClassVar[int] = 1
    # Settings that change no game, so that a run may resume with other values.
    _unstored: ClassVar[tuple[str, ...]] = ()

    def __post_init__(self) -> None:
        kind = next((k.__name__ for k in type(self).__mro__ if k.__name__ in _SETTINGS), "")
        for name, (default, low, high) in _SETTINGS.get(kind, {}).items():
            value = getattr(self, name)
            if value is None and default is None:
                continue
            check: Any = integer if isinstance(low, int) else real
            value = flag(name, value) if isinstance(low, bool) else check(name, value, low, high)
            self._keep(**{name: value})

    def choose(
        self,
        game_or_position: Game | Position | str,
        *,
        seed: SupportsIndex | None = None,
        rules: Rules | str | None = None,
    ) -> int:
        """The move that it plays. A `Game` brings its history, and is left as it is."""
        return self.analyse(game_or_position, seed=seed, rules=rules).move

    def analyse(
        self,
        game_or_position: Game | Position | str,
        *,
        seed: SupportsIndex | None = None,
        rules: Rules | str | None = None,
    ) -> Analysis:
        """The move that it plays, with its value, policy and expected line."""
        game, seed = as_game(game_or_position, rules), seed_or_entropy(seed)
        analysis = self._analyse(game, seed)
        object.__setattr__(analysis, "seed", seed)
        return analysis

    def _analyse(self, game: Game, seed: int) -> Analysis:
        with LongCall(threads=1) as call:
            value, policy, line, nodes, depth = self._native(game.rules).analyse(game, seed, call)
        return Analysis(line[0], value, policy, line, nodes, depth)

    @abc.abstractmethod
    def _native(self, rules: _core.Rules) -> _core.NativeAgent:
        """The agent as the core plays it. Raises if it cannot play under these rules."""

    def _settings(self) -> dict[str, Any]:
        """All that decides its play, ready for JSON."""
        options = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        return {"type": type(self).__name__, "revision": self.revision, **self._stored(options)}

    @classmethod
    def _stored(cls, options: dict[str, Any]) -> dict[str, Any]:
        """Options as JSON holds them. Of an evaluator it holds only whether there is one."""
        stored = {
            name: value._settings() if hasattr(value, "_settings") else value
            for name, value in options.items()
            if name not in cls._unstored
        }
        if "evaluator" in stored:
            stored["evaluator"] = options["evaluator"] is not None
        return stored

    def _keep(self, **checked: object) -> None:
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    def __repr__(self) -> str:
        values = [(field, getattr(self, field.name)) for field in dataclasses.fields(self)]
        shown = [
            f"{field.name}={_brief(value)}"
            for field, value in values
            if field.repr and (callable(value) or value != field.default)
        ]
        return f"{type(self).__name__}({', '.join(shown)})"


@dataclasses.dataclass(frozen=True, repr=False)
class Random(Agent):
    """Plays every legal move equally often."""

    def _native(self, rules: _core.Rules) -> _core.NativeAgent:
        return _core.NativeAgent.random()


@dataclasses.dataclass(frozen=True, repr=False, kw_only=True)
class Greedy(Agent):
    """Plays the largest immediate capture, ties at random; with chance `epsilon`, any move."""

    epsilon: float = _SETTINGS["Greedy"]["epsilon"][0]

    def _native(self, rules: _core.Rules) -> _core.NativeAgent:
        return _core.NativeAgent.greedy(self)


def _brief(value: object) -> str:
    """A network's own `repr` runs to many lines."""
    if callable(value):
        return f"<{getattr(value, '__name__', type(value).__name__)}>"
    return repr(value)


def with_defaults(settings: Any) -> Any:
    """Stored settings, with each agent's absent options at their defaults.

    Compare settings only in this form: an older release did not store the options added since.
    """
    if not isinstance(settings, dict):
        return settings
    complete = {name: with_defaults(value) for name, value in settings.items()}
    for kind in Agent.__subclasses__():
        if kind.__name__ == settings.get("type"):
            fields = [f for f in dataclasses.fields(kind) if f.default is not dataclasses.MISSING]
            return kind._stored({field.name: field.default for field in fields}) | complete
    return complete


def as_game(given: Game | Position | str, rules: Rules | str | None) -> Game:
    if isinstance(given, Game):
        Position(given.position, rules)  # refuses other rules
        return given
    if not isinstance(given, Position | str):
        raise wrong_type("game_or_position", "a Game, a Position or its text", given)
    return Game(rules, given)


def checked_agent(name: str, value: object) -> Agent:
    if isinstance(value, type) and issubclass(value, Agent):
        raise TypeError(f"{name} must be an agent, not its class: write aw.{value.__name__}()")
    if not isinstance(value, Agent):
        raise wrong_type(name, "an agent, such as aw.Random() or aw.Greedy()", value)
    return value
