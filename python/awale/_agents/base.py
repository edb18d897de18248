"""What every agent can do, and the two that do not search."""

import abc
import dataclasses
import math
from collections.abc import Callable, Iterable
from typing import Any, ClassVar, Self, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from awale import _core
from awale._agents.labels import LABELS, USUAL
from awale._common.args import choice, choices, flag, integer, real, seed_or_entropy, wrong_type
from awale._common.errors import ArgumentError, RulesError
from awale._common.long_call import LongCall
from awale._core import Game, Position, Rules
from awale._networks.network import Network
from awale._networks.recipe import LazyNetwork
from awale._runs.executor import Shared

# `{class: {setting: (default, low, high)}}`, from the core, where each is stated once.
_SETTINGS = dict(_core.describe_agents())
# The line from the move on, the nodes, the depth, and one row of each label.
Analysed = tuple[list[int], int, int, dict[str, NDArray[Any]]]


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
        score: The margin in seeds, captures included, that it expects for the mover; or NaN.
        proven: The result is certain, and is `value`.
        move_scores, move_results: With `all_moves`, float32 `(pits,)`: `score` and `value` after
            each move, and NaN for one that is illegal or was not searched. Otherwise `None`.
        seed: The seed that gives this analysis again.
    """

    move: int
    value: float
    policy: NDArray[np.float32]
    line: list[int]
    nodes: int
    depth: int
    score: float = math.nan
    proven: bool = False
    move_scores: NDArray[np.float32] | None = None
    move_results: NDArray[np.float32] | None = None
    seed: int | None = None

    def __eq__(self, other: object) -> bool:
        """The same findings, whatever the seeds."""
        if not isinstance(other, Analysis):
            return NotImplemented
        names = [field.name for field in dataclasses.fields(self) if field.name != "seed"]
        pairs = [(getattr(self, name), getattr(other, name)) for name in names]
        return all(
            a is b if a is None or b is None else np.array_equal(a, b, equal_nan=True)
            for a, b in pairs
        )


@dataclasses.dataclass(frozen=True, repr=False)
class Agent(Shared, abc.ABC):
    """The base of this package's agents, for type hints and `isinstance`.

    Agents are immutable. `revision` goes up in a release that changes an agent's seeded play.
    """

    revision: ClassVar[int] = 1
    # Settings that change no game, so that a run may resume with other values.
    _unstored: ClassVar[tuple[str, ...]] = ()

    def __post_init__(self) -> None:
        kind = next((k.__name__ for k in type(self).__mro__ if k.__name__ in _SETTINGS), "")
        for name, (_, low, high) in _SETTINGS.get(kind, {}).items():
            value = getattr(self, name)
            if value is None and getattr(type(self), name, ...) is None:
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
        all_moves: bool = False,
        seed: SupportsIndex | None = None,
        rules: Rules | str | None = None,
    ) -> Analysis:
        """The move that it plays, with its value, score, policy and expected line.

        `all_moves` adds a score and a result for every move. It changes no move, unless it
        leaves a budget of `nodes` or `seconds` enough for only a lower depth.
        """
        game, seed = as_game(game_or_position, rules, self), seed_or_entropy(seed)
        line, nodes, depth, found = self._analyse(game, seed, flag("all_moves", all_moves))
        rows: dict[str, Any] = {
            name: array[0].item() if array.ndim == 1 else array[0]
            for name, array in found.items()
            if all_moves or not name.startswith("move_")
        }
        return Analysis(line[0], line=line, nodes=nodes, depth=depth, seed=seed, **rows)

    def replace(self, **changes: Any) -> Self:
        """A copy with some settings changed."""
        names = [field.name for field in dataclasses.fields(self) if field.init]
        for name in changes:
            choice(f"setting of {type(self).__name__}", name, names)
        return dataclasses.replace(self, **changes)

    def _analyse(self, game: Game, seed: int, all_moves: bool) -> Analysed:
        with LongCall(threads=1) as call:
            return self._native(game.rules).analyse(game, seed, all_moves, call)

    @abc.abstractmethod
    def _native(self, rules: _core.Rules) -> _core.NativeAgent:
        """The agent as the core plays it. Raises if it cannot play under these rules."""

    @property
    def _rules(self) -> Rules | None:
        """The rules that it was made for, if any."""
        return None

    @property
    def _labels(self) -> frozenset[str]:
        """The labels that it gives for every move that it plays."""
        return frozenset()

    @property
    def _possible_labels(self) -> frozenset[str]:
        return self._labels

    def _with_networks(self, change: Callable[[Network], Network]) -> Self:
        """With each of its networks changed, or itself if none is."""
        changes: dict[str, object] = {}
        for name, value in vars(self).items():
            if isinstance(value, Network | Agent):
                new = change(value) if isinstance(value, Network) else value._with_networks(change)
                changes |= {} if new is value else {name: new}
        return self.replace(**changes) if changes else self

    def _networks(self) -> list[Network]:
        values = [value for value in vars(self).values() if isinstance(value, Network | Agent)]
        return [n for v in values for n in ([v] if isinstance(v, Network) else v._networks())]

    def _for(self, rules: Rules) -> Self:
        """An expert that was given no rules gets these."""
        return self._with_networks(lambda network: network._for(rules))

    def _check(self, rules: Rules) -> None:
        """Raises if it cannot play these rules, as far as that shows without training."""
        if not any(isinstance(network, LazyNetwork) for network in self._networks()):
            self._native(rules)

    def _varied(self) -> Self:
        """As it plays games that all start alike."""
        return self

    def _steady(self) -> Self:
        """With no temperature and no noise."""
        changes = {n: v._steady() for n, v in vars(self).items() if isinstance(v, Agent)}
        return self.replace(
            **changes, **dict.fromkeys(vars(self).keys() & {"temperature", "noise"}, 0)
        )

    def _settings(self) -> dict[str, Any]:
        """All that decides its play, ready for JSON."""
        options = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        return {"type": type(self).__name__, "revision": self.revision, **self._stored(options)}

    @classmethod
    def _stored(cls, options: dict[str, Any]) -> dict[str, Any]:
        """Options as JSON holds them. Of a function it holds only whether there is one."""
        stored = {n: _storable(value) for n, value in options.items() if n not in cls._unstored}
        if "evaluator" in stored:
            stored["evaluator"] = stored["evaluator"] or False
            if isinstance(options["evaluator"], Network):
                stored["name"] = options["name"] or stored["evaluator"]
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


def _storable(value: Any) -> Any:
    if callable(value):
        return value._setting if isinstance(value, Network) else True
    if isinstance(value, tuple):
        return list(value)
    return value._settings() if hasattr(value, "_settings") else value


def _brief(value: object) -> str:
    """A PyTorch module's own `repr` runs to many lines."""
    if isinstance(value, Network):
        return f"<{value._brief}>"
    if callable(value):
        return f"<{getattr(value, '__name__', type(value).__name__)}>"
    return repr(value)


def as_game(given: Game | Position | str, rules: Rules | str | None, *agents: Agent | None) -> Game:
    if isinstance(given, Game):
        Position(given.position, rules)  # refuses other rules
        return given
    if not isinstance(given, Position | str):
        raise wrong_type("game_or_position", "a Game, a Position or its text", given)
    return Game(rules_for(rules, *agents) if isinstance(given, str) else rules, given)


def rules_for(rules: Rules | str | None, *agents: Agent | None, default: str = "abapa") -> Rules:
    """The given rules; else those that the agents were made for; else the default."""
    if rules is not None:
        return Rules(rules)
    own = list(dict.fromkeys(found for agent in agents if agent and (found := agent._rules)))
    if len(own) > 1:
        raise RulesError(
            f'one agent was made for "{own[0]}" and another for "{own[1]}": pass rules= to say '
            "which to play"
        )
    return own[0] if own else Rules(default)


def labels_for(labels: str | Iterable[str], *agents: Agent | None) -> tuple[str, ...]:
    """The names asked for. Any beyond the default must be labels that some agent can give."""
    wanted, players = choices("label", labels, LABELS), [agent for agent in agents if agent]
    names = tuple(name for name in LABELS if name in wanted)
    for name in () if names == USUAL else names:
        if not any(name in agent._possible_labels for agent in players):
            raise ArgumentError(
                f"{' and '.join(dict.fromkeys(map(repr, players)))} can never give the label "
                f"{name!r}: leave it out, or use an agent that can, such as aw.AlphaBeta"
            )
    return names


def checked_agent(name: str, value: object) -> Agent:
    if isinstance(value, type) and issubclass(value, Agent):
        raise TypeError(f"{name} must be an agent, not its class: write aw.{value.__name__}()")
    if not isinstance(value, Agent):
        raise wrong_type(name, "an agent, such as aw.Random() or aw.Greedy()", value)
    return value
