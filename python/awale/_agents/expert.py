"""A strong player for any rules, as a recipe, and the step of a run that trains it."""

from collections.abc import Iterable
from typing import SupportsIndex

from awale._agents.base import Agent
from awale._agents.search import AlphaBeta
from awale._common.args import seed_or_entropy
from awale._common.long_call import LongCall
from awale._core import Rules
from awale._networks.network import Network
from awale._networks.recipe import LazyNetwork, checked_effort, trained
from awale._runs.run import Run


def expert(
    rules: Rules | str | None = None,
    depth: int = 8,
    *,
    temperature: float = 0.5,
    temperature_plies: int = 20,
    effort: float | None = None,
    seed: SupportsIndex | None = 0,
    threads: SupportsIndex | None = None,
    progress: bool | None = None,
) -> AlphaBeta:
    """An `AlphaBeta` with varied openings, and a network that is trained when it is first needed.

    It never takes a shipped network, so that every variant of a study gets the same effort.

    Args:
        rules: `None` learns whatever rules it is asked to play.
        effort: As for `train`. `None` is 1, or a study's own choice.
        threads, progress: For a training that no call with its own arranges, as on `choose`.

    The other arguments are those of `AlphaBeta` and `train`.
    """
    network = LazyNetwork(
        None if rules is None else Rules(rules),
        None if effort is None else checked_effort(effort),
        None if seed is None else seed_or_entropy(seed),
        (LongCall(threads, progress).threads, progress),
    )
    return AlphaBeta(
        depth, evaluation=network, temperature=temperature, temperature_plies=temperature_plies
    )


def prepared(run: Run, agents: Iterable[tuple[Agent, Rules]], stores: bool = True) -> list[Agent]:
    """Each agent as it plays its rules, with every network trained."""
    bound = [agent._for(rules) for agent, rules in agents]
    lazy = (n for agent in bound for n in agent._networks() if isinstance(n, LazyNetwork))
    networks = trained(run, (network._recipe for network in lazy), stores)

    def finished(network: Network) -> Network:
        return networks[network._recipe] if isinstance(network, LazyNetwork) else network

    return [agent._with_networks(finished) for agent in bound]
