"""The agents that search, or ask a network."""

import dataclasses

from awale import _core
from awale._agents.base import Agent, defaults, highest
from awale._agents.evaluator import Evaluator, require_evaluator, with_checked_shapes
from awale._runtime.args import choice, integer, real, wrong_type
from awale._runtime.errors import ArgumentError
from awale._tables.tablebase import Tablebase

DEEPEST = highest("AlphaBeta", "depth")
_EVALUATIONS = ("material", "abapa-1")
_ALPHABETA, _MCTS, _POLICY = map(defaults, ("AlphaBeta", "MCTS", "Policy"))


@dataclasses.dataclass(frozen=True, repr=False)
class AlphaBeta(Agent):
    """Minimax search that honours the game's history. Equal moves are chosen at random.

    Its policy is even over the best moves. Its value is +1 or -1 for a certain result, and
    otherwise `tanh(6 * lead / total_seeds)` of the lead that it expects.

    Args:
        depth: In plies, at most 100. The search stops at the first budget that it reaches.
        nodes: Moves made in the search.
        seconds: For each move. This budget alone is not reproducible.
        evaluation: `"material"` counts captured seeds, and favours no rule set. `"abapa-1"` is
            far stronger: a small network fitted to `abapa`, for any rules with six pits.
        selective: Looks further along forcing lines, and less far along poor ones. `False` gives
            exactly the value of a plain minimax.
        epsilon: The chance of a random move instead. The labels are still the search's.
        tablebase: An endgame table for the rules, which gives proven values to its boards.
    """

    depth: int | None = None
    _: dataclasses.KW_ONLY
    nodes: int | None = None
    seconds: float | None = None
    evaluation: str = "material"
    selective: bool = _ALPHABETA["selective"]
    epsilon: float = _ALPHABETA["epsilon"]
    tablebase: Tablebase | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.tablebase, Tablebase | None):
            raise wrong_type("tablebase", "a Tablebase", self.tablebase)
        if self.depth is None and self.nodes is None and self.seconds is None:
            raise ArgumentError("AlphaBeta needs a budget: a depth, nodes= or seconds=")
        super().__post_init__()
        self._keep(
            nodes=None if self.nodes is None else integer("nodes", self.nodes, 1),
            seconds=None if self.seconds is None else checked_seconds(self.seconds),
            evaluation=choice("evaluation", self.evaluation, _EVALUATIONS),
        )

    def _native(self, rules: _core.Rules) -> _core.NativeAgent:
        native = _core.NativeAgent.alphabeta(self)
        native.validate(rules)
        return native

    @property
    def _native_tablebase(self) -> _core.NativeTablebase | None:
        return None if self.tablebase is None else self.tablebase._native


@dataclasses.dataclass(frozen=True, repr=False)
class MCTS(Agent):
    """Monte Carlo tree search (PUCT), on random playouts or on a network.

    Its policy is each move's share of the visits, before temperature, and its value is their mean
    result. Both leave out moves that are proven worse than another.

    Args:
        simulations: For each move, at most 10 million. A proven result ends the search early.
        evaluator: A callable `(obs, mask) -> (logits, value)`, with shapes `(b, pits)` and `(b,)`.
            It runs on the calling thread, on leaves gathered across games.
        exploration: The weight of the priors against the values.
        noise: The share of Dirichlet noise in the root's priors; AlphaZero uses 0.25.
        noise_alpha: The concentration of that noise.
        temperature: Early moves are drawn by their visits to the power `1 / temperature`.
        temperature_plies: From this ply on it plays its most visited move.
        batch_size: The most rows in one call of the evaluator. It never changes a result.
        name: Stands for the evaluator in stored settings.
    """

    simulations: int
    _: dataclasses.KW_ONLY
    evaluator: Evaluator | None = None
    exploration: float = _MCTS["exploration"]
    noise: float = _MCTS["noise"]
    noise_alpha: float = _MCTS["noise_alpha"]
    temperature: float = _MCTS["temperature"]
    temperature_plies: int = _MCTS["temperature_plies"]
    batch_size: int = _MCTS["batch_size"]
    name: str | None = None

    _unstored = ("batch_size",)

    def __post_init__(self) -> None:
        if self.evaluator is not None:
            require_evaluator(self.evaluator)
        super().__post_init__()
        _require_name(self.name)

    def _native(self, rules: _core.Rules) -> _core.NativeAgent:
        evaluate = None if self.evaluator is None else with_checked_shapes(self)
        return _core.NativeAgent.mcts(self, evaluate)


@dataclasses.dataclass(frozen=True, repr=False)
class Policy(Agent):
    """A network alone, without search.

    Its policy is the softmax of the legal moves' logits, before temperature, and its value is the
    evaluator's.

    Args:
        evaluator: As for `MCTS`.
        temperature: Divides the logits before a move is drawn. At 0 it plays the likeliest.
        batch_size: The most rows in one call of the evaluator. It never changes a result.
        name: Stands for the evaluator in stored settings.
    """

    evaluator: Evaluator
    _: dataclasses.KW_ONLY
    temperature: float = _POLICY["temperature"]
    batch_size: int = _POLICY["batch_size"]
    name: str | None = None

    _unstored = ("batch_size",)

    def __post_init__(self) -> None:
        require_evaluator(self.evaluator)
        super().__post_init__()
        _require_name(self.name)

    def _native(self, rules: _core.Rules) -> _core.NativeAgent:
        return _core.NativeAgent.policy(self, with_checked_shapes(self))


def strongest(
    rules: _core.Rules, seconds: float = 1.0, tablebase: Tablebase | None = None
) -> AlphaBeta:
    evaluation = "abapa-1" if rules.pits == 6 else "material"
    return AlphaBeta(seconds=seconds, evaluation=evaluation, tablebase=tablebase)


def checked_seconds(seconds: object) -> float:
    return real("seconds", seconds, 1e-6, 1e6)


def _require_name(name: object) -> None:
    if not isinstance(name, str | None):
        raise wrong_type("name", "a string", name)
