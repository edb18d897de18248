"""The agents that search, or ask a network."""

import abc
import dataclasses
from typing import Any, ClassVar, Self

from awale import _core
from awale._agents.base import Agent, defaults, highest
from awale._agents.evaluator import Evaluator, checked_evaluator, native_evaluator, require_name
from awale._agents.labels import LABELS, USUAL
from awale._common.args import choice, integer, real, wrong_type
from awale._common.errors import ArgumentError
from awale._networks.network import SHIPPED, Network, nearest_shipped, warn_of_other_rules
from awale._tables.tablebase import Tablebase

DEEPEST = highest("AlphaBeta", "depth")
EVALUATIONS = ("material", *SHIPPED)
_SCORES = frozenset({"score", "move_scores"})
_ALPHABETA, _MCTS, _POLICY = map(defaults, ("AlphaBeta", "MCTS", "Policy"))


# So many plies of an opening are varied by default.
VARIED_PLIES = 20


class _Search(Agent):
    """What the two searches share: a table, and a temperature that may be left to the call."""

    tablebase: Tablebase | None
    temperature: float | None
    temperature_plies: int | None
    # The temperature with which it varies its openings, and the two settings where it need not.
    _varied_temperature: ClassVar[float]
    _unset: ClassVar[dict[str, Any]]

    @property
    @abc.abstractmethod
    def _network(self) -> Network | None: ...

    @property
    @abc.abstractmethod
    def _repeats_itself(self) -> bool:
        """Whether, with no temperature, it would play nearly the same game again and again."""

    @property
    def _rules(self) -> _core.Rules | None:
        own = self._network._rules if self._network else None
        return own or (self.tablebase.rules if self.tablebase else None)

    @property
    def _native_tablebase(self) -> _core.NativeTablebase | None:
        return None if self.tablebase is None else self.tablebase._native

    def _varied(self) -> Self:
        if (self.temperature, self.temperature_plies) == (None, None) and self._repeats_itself:
            return self.replace(
                temperature=self._varied_temperature, temperature_plies=VARIED_PLIES
            )
        return self

    @classmethod
    def _stored(cls, options: dict[str, Any]) -> dict[str, Any]:
        used = {name: value for name, value in cls._unset.items() if options[name] is None}
        return super()._stored(options | used)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"version": 2}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Before version 2, the default could not be told from the same numbers given.
        if state.pop("version", 1) == 1:
            state |= {name: None for name, old in self._unset.items() if state.get(name) == old}
        self._keep(**state)


def _temperatures(settings: dict[str, Any]) -> dict[str, Any]:
    return {name: settings[name] for name in ("temperature", "temperature_plies")}


@dataclasses.dataclass(frozen=True, repr=False)
class AlphaBeta(_Search):
    """Minimax search that honours the game's history. Equal moves are chosen at random.

    Its policy is even over the best moves. Its value is +1 or -1 only for a proven result.

    Args:
        depth: In plies, at most 100. The search stops at the first budget that it reaches.
        nodes: The most moves to make in the search. If too few for one ply, `depth` is 0.
        seconds: The most time for each move. This budget alone is not reproducible.
        evaluation: `"material"` counts captured seeds, and favours no rule set. A `Network` is
            far stronger: one from `aw.train`, or a shipped name such as `"awale_ci-1"`.
        selective: Looks further along forcing lines, and less far along poor ones. `False` gives
            exactly the value of a plain minimax.
        epsilon: The chance of a random move instead. The labels are still the search's.
        tablebase: An endgame table for the rules, which gives proven values to its boards.
        temperature: Early moves are drawn in proportion to `exp(score / temperature)`, in seeds.
            The policy still marks the best moves.
        temperature_plies: From this ply on it plays a best move. With both of these `None`, a
            search with a network uses 0.5 for 20 plies where games all start alike. Otherwise
            `None` is 0.
    """

    depth: int | None = None
    _: dataclasses.KW_ONLY
    nodes: int | None = None
    seconds: float | None = None
    evaluation: str | Network = "material"
    selective: bool = _ALPHABETA["selective"]
    epsilon: float = _ALPHABETA["epsilon"]
    tablebase: Tablebase | None = None
    temperature: float | None = None
    temperature_plies: int | None = None

    revision = 2
    _varied_temperature, _unset = 0.5, _temperatures(_ALPHABETA)
    _labels = frozenset(LABELS)

    def __post_init__(self) -> None:
        _require_tablebase(self.tablebase)
        if self.depth is None and self.nodes is None and self.seconds is None:
            raise ArgumentError("AlphaBeta needs a budget: a depth, nodes= or seconds=")
        super().__post_init__()
        self._keep(
            nodes=None if self.nodes is None else integer("nodes", self.nodes, 1),
            seconds=None if self.seconds is None else checked_seconds(self.seconds),
        )
        if not isinstance(self.evaluation, str | Network):
            raise wrong_type("evaluation", "a name or an aw.Network", self.evaluation)
        if isinstance(self.evaluation, str):
            choice("evaluation", self.evaluation, EVALUATIONS)

    def _native(self, rules: _core.Rules) -> _core.NativeAgent:
        native = _core.NativeAgent.alphabeta(agent := self._for(rules))
        native.validate(rules)
        if network := agent._network:
            warn_of_other_rules(network.name, network.rules, rules)
        return native

    @property
    def _repeats_itself(self) -> bool:
        return self.evaluation != "material" and not self.epsilon

    @property
    def _network(self) -> Network | None:
        if isinstance(self.evaluation, Network):
            return self.evaluation
        return Network.load(self.evaluation) if self.evaluation in SHIPPED else None

    @property
    def _native_network(self) -> _core.NativeNetwork | None:
        return network._native if (network := self._network) else None


@dataclasses.dataclass(frozen=True, repr=False)
class MCTS(_Search):
    """Monte Carlo tree search (PUCT), on random playouts or on a network.

    Its policy is each move's share of the visits, before temperature, and its value is their mean
    result. Both leave out moves that are proven worse than another.

    Args:
        simulations: For each move, at most 10 million. A proven result ends the search early.
        evaluator: A `Network`, which every worker runs itself. Or a callable
            `(obs, mask) -> (logits, value)`, with shapes `(b, pits)` and `(b,)`, which runs on the
            calling thread, on leaves gathered across games.
        exploration: The weight of the priors against the values.
        noise: The share of Dirichlet noise in the root's priors; AlphaZero uses 0.25.
        noise_alpha: The concentration of that noise.
        temperature: Early moves are drawn by their visits to the power `1 / temperature`.
        temperature_plies: From this ply on it plays its most visited move. With both of these
            `None`, a search with an evaluator and no noise uses 1 for 20 plies where games all
            start alike. Otherwise they are 1 and 0.
        batch_size: The most rows in one call of the evaluator. It changes no result unless the
            evaluator's rounding depends on the batch, as PyTorch's may; a `Network`'s does not.
        name: Stands for the evaluator in stored settings.
        gumbel: Sequential halving at the root, with no `noise` or `temperature`. Gumbel noise
            varies its self-play. The policy is then the priors improved by each move's value.
        fast: `(share, simulations)`. In games, that share of the moves gets only so many
            simulations and no noise, and is not `searched`.
        objective: `"win"`, or `"points"` for the Ivorian points plus bonus. Values are then that
            advantage over the largest possible, and so are a callable's.
        leaves: Taken from one tree for each batch, so that a few games fill one.
        cache: Within one call, the evaluator is not asked again about a recent position. `None`
            is on for a `Network`, and off for a callable.
        tablebase: An endgame table for the rules, which gives proven values to its boards.
    """

    simulations: int
    _: dataclasses.KW_ONLY
    evaluator: Evaluator | None = None
    exploration: float = _MCTS["exploration"]
    noise: float = _MCTS["noise"]
    noise_alpha: float = _MCTS["noise_alpha"]
    temperature: float | None = None
    temperature_plies: int | None = None
    batch_size: int = _MCTS["batch_size"]
    name: str | None = None
    gumbel: bool = _MCTS["gumbel"]
    fast: tuple[float, int] | None = None
    objective: str = "win"
    leaves: int = _MCTS["leaves"]
    cache: bool | None = _MCTS["cache"]
    tablebase: Tablebase | None = None

    _unstored = ("batch_size", "cache")
    _varied_temperature, _unset = 1.0, _temperatures(_MCTS)

    def __post_init__(self) -> None:
        if self.evaluator is not None:
            self._keep(evaluator=checked_evaluator(self.evaluator))
        super().__post_init__()
        require_name(self.name)
        _require_tablebase(self.tablebase)
        choice("objective", self.objective, ("win", "points"))
        if self.fast is not None:
            if not isinstance(self.fast, tuple | list) or len(self.fast) != 2:
                raise wrong_type("fast", "a pair (share, simulations)", self.fast)
            share = real("the share in fast", self.fast[0], high=1)
            simulations = integer("the simulations in fast", self.fast[1], 1, self.simulations)
            self._keep(fast=(share, simulations))

    def _native(self, rules: _core.Rules) -> _core.NativeAgent:
        evaluate = None if self.evaluator is None else native_evaluator(self, rules)
        native = _core.NativeAgent.mcts(self, evaluate)
        native.validate(rules)
        return native

    @property
    def revision(self) -> int:  # type: ignore[override]
        return 2 if self.gumbel or self.tablebase is not None else 1

    @property
    def _network(self) -> Network | None:
        return self.evaluator if isinstance(self.evaluator, Network) else None

    @property
    def _repeats_itself(self) -> bool:
        return self.evaluator is not None and not (self.noise or self.gumbel)

    @property
    def _labels(self) -> frozenset[str]:
        return frozenset(LABELS) - (frozenset() if self._network else _SCORES)


@dataclasses.dataclass(frozen=True, repr=False)
class Policy(Agent):
    """A network alone, without search.

    Its policy is the softmax of the legal moves' logits, before temperature, and its value is the
    evaluator's.

    Args:
        evaluator: As for `MCTS`.
        temperature: Divides the logits before a move is drawn. At 0 it plays the likeliest.
        batch_size: The most rows in one call of the evaluator. It changes no result unless the
            evaluator's rounding depends on the batch, as PyTorch's may; a `Network`'s does not.
        name: Stands for the evaluator in stored settings.
    """

    evaluator: Evaluator
    _: dataclasses.KW_ONLY
    temperature: float = _POLICY["temperature"]
    batch_size: int = _POLICY["batch_size"]
    name: str | None = None

    _unstored = ("batch_size",)

    def __post_init__(self) -> None:
        self._keep(evaluator=checked_evaluator(self.evaluator))
        super().__post_init__()
        require_name(self.name)

    def _native(self, rules: _core.Rules) -> _core.NativeAgent:
        native = _core.NativeAgent.policy(self, native_evaluator(self, rules))
        native.validate(rules)
        return native

    @property
    def _rules(self) -> _core.Rules | None:
        return self.evaluator._rules if isinstance(self.evaluator, Network) else None

    @property
    def _labels(self) -> frozenset[str]:
        return frozenset([*USUAL, *["score"] * isinstance(self.evaluator, Network)])


def strongest(
    rules: _core.Rules, seconds: float = 1.0, tablebase: Tablebase | None = None
) -> AlphaBeta:
    """The best player for these rules that needs no training."""
    evaluation = nearest_shipped(rules) or "material"
    return AlphaBeta(seconds=seconds, evaluation=evaluation, tablebase=tablebase)


def checked_seconds(seconds: object) -> float:
    return real("seconds", seconds, 1e-6, 1e6)


def _require_tablebase(tablebase: object) -> None:
    if not isinstance(tablebase, Tablebase | None):
        raise wrong_type("tablebase", "a Tablebase", tablebase)
