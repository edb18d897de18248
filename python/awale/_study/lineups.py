"""The players that each entry gives each variant and replicate, with experts still untrained."""

from __future__ import annotations

import contextlib
import dataclasses
import inspect
from collections.abc import Set
from typing import Any

from awale._agents.base import Agent
from awale._agents.naming import require_playable
from awale._agents.stored import require_named
from awale._agents.versus import Players, Versus, seats
from awale._common.args import mixed_seed, wrong_type
from awale._common.errors import ArgumentError
from awale._core import Rules
from awale._games.checkpoint import Checkpoint
from awale._games.plan import Plan
from awale._games.starts import are_alike
from awale._networks.network import Network
from awale._networks.recipe import LazyNetwork
from awale._study import kept_players
from awale._study.entries import Entry, Lineup

# docs/studies.md says how these two were chosen.
REPLICATES, EFFORT = 12, 0.25


@dataclasses.dataclass
class Lineups:
    plans: dict[str, Plan]
    seed: int
    # As the user gave it.
    replicates: int | None
    checkpoint: Checkpoint | None

    def of(self, entries: dict[str, Entry], games: dict[str, int]) -> dict[str, Lineup]:
        # A function may be slow, so it is not called for a study that another entry would refuse.
        order = sorted(entries, key=lambda label: callable(entries[label]))
        made = {label: self._lineup(label, entries[label], games[label]) for label in order}
        return {label: made[label] for label in entries}

    def _lineup(self, label: str, entry: Entry, games: int) -> Lineup:
        count, own = self.replicates or min(REPLICATES, max(games // 2, 1)), own_seed(entry)
        stored = (
            self.checkpoint.settings.get("agents", {}).get(label, {}) if self.checkpoint else {}
        )
        # A function that takes `seed` is asked for each replicate, and any other entry once.
        given = {
            variant: [
                self._ask(label, entry, variant, r) for r in range(1 if own is None else count)
            ]
            for variant in sorted(self.plans, key=lambda variant: variant not in stored)
        }
        if len({isinstance(players, Versus) for each in given.values() for players in each}) > 1:
            raise ArgumentError(f"the function {label!r} must return a Versus always, or never")
        fixed, lineup = self._fixed_experts(entry, given), Lineup()
        for variant, plan in self.plans.items():
            each = given[variant] * (count if own is None and _experts(given[variant][0]) else 1)
            lineup[variant] = [
                self._afresh(p, plan.rules, r, own, fixed) for r, p in enumerate(each)
            ]
        # If no variant has two players that differ, one replicate is enough.
        is_alike = all(players == each[0] for each in lineup.values() for players in each)
        for variant, each in lineup.items():
            each[:] = each[:1] if is_alike else each * (count // len(each))
            for r, players in enumerate(each):
                self._hold(label, variant, r, players)
        return lineup

    def _ask(self, label: str, entry: Entry, variant: str, replicate: int) -> Players:
        plan, checkpoint, keys = (
            self.plans[variant],
            self.checkpoint,
            _keys(label, variant, replicate),
        )
        kept = checkpoint and callable(entry) and kept_players.load(checkpoint, keys, entry)
        players = kept or asked(entry, plan.rules, self.seed, replicate)
        if not isinstance(players, Agent | Versus):
            raise wrong_type(
                f"what the function {label!r} returns", "an agent or a Versus", players
            )
        players = players._varied() if are_alike(plan.starts, plan.opening_plies) else players
        require_playable([(label, agent) for agent in seats(players)], {variant: plan.rules})
        # What a function has trained is stored at once.
        if checkpoint and callable(entry) and not kept and not _experts(players):
            self._hold(label, variant, replicate, players)
            kept_players.store(checkpoint, label, players, entry)
        return players

    def _hold(self, label: str, variant: str, replicate: int, players: Players) -> None:
        if self.checkpoint:
            require_named(settings := players._settings())
            self.checkpoint.expect(*_keys(label, variant, replicate), value=settings)

    def _fixed_experts(self, entry: Entry, given: Lineup) -> set[int]:
        """The places of the experts that are one and the same under every variant."""
        rule_sets = {plan.rules for plan in self.plans.values()}
        return {
            place
            for place, (first, *others) in enumerate(
                zip(*(_experts(each[0]) for each in given.values()), strict=False)
            )
            if first._rules
            and all(first == other for other in others)
            # A function of a lone variant is taken to have followed it.
            and not (callable(entry) and rule_sets == {first._rules})
            and (self.replicates or 1) == 1
        }

    def _afresh(
        self, players: Players, rules: Rules, replicate: int, own: int | None, fixed: Set[int]
    ) -> Players:
        """With each expert's seed mixed, unless the function was given it that way."""
        places = iter(range(len(_experts(players))))

        def change(network: Network) -> Network:
            if not isinstance(network, LazyNetwork) or (place := next(places)) in fixed:
                return network
            was_given = own is not None and network.seed == mixed_seed(self.seed, own, replicate)
            seed = own if was_given else network._own_seed
            seed = place if seed is None else seed
            return network._replicate(rules, EFFORT, seed, mixed_seed(self.seed, seed, replicate))

        return players._with_networks(change)


def own_seed(entry: Entry) -> int | None:
    """The default of a function's `seed`, or 0 if it has none. `None` if it takes no seed."""
    with contextlib.suppress(KeyError, TypeError, ValueError):
        default = inspect.signature(entry).parameters["seed"].default  # type: ignore[arg-type]
        return default if isinstance(default, int) else 0
    return None


def asked(entry: Entry, rules: Rules, seed: int, replicate: int = 0) -> Players:
    if not callable(entry):
        return entry
    own = own_seed(entry)
    return entry(rules) if own is None else entry(rules, seed=mixed_seed(seed, own, replicate))


def listed_networks(lineup: Lineup) -> dict[str, list[dict[str, Any]]]:
    """By variant, every trained network with what decided it, for a study's settings."""
    # Users' evaluators may have no names, but are still told apart.
    numbers: dict[int, int] = {}

    def listed(agent: Agent) -> list[dict[str, Any]]:
        evaluator = getattr(agent, "evaluator", None)
        if callable(evaluator) and not isinstance(evaluator, Network):
            number = numbers.setdefault(id(getattr(evaluator, "__self__", evaluator)), len(numbers))
            return [{"name": getattr(agent, "name", None) or f"evaluator {number}"}]
        return [
            {"name": network.name} | {n: network._training.get(n) for n in ("effort", "seed")}
            for network in agent._networks()
        ]

    return {
        variant: [
            {"replicate": replicate, **network}
            for replicate, players in enumerate(each)
            for agent in seats(players)
            for network in listed(agent)
        ]
        for variant, each in lineup.items()
    }


def _experts(players: Players) -> list[LazyNetwork]:
    return [n for agent in seats(players) for n in agent._networks() if isinstance(n, LazyNetwork)]


def _keys(label: str, variant: str, replicate: int) -> tuple[str, ...]:
    """Where a checkpoint's settings hold these players."""
    return (
        ("replicates", label, str(replicate), variant) if replicate else ("agents", label, variant)
    )
