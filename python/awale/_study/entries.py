"""The entries of a study's `agents`: an agent, a `Versus`, or a function that makes either."""

import itertools
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from awale._agents.base import Agent, checked_agent
from awale._agents.naming import agent_label, labelled, require_playable
from awale._agents.stored import require_named
from awale._agents.versus import Players, Versus, seats
from awale._common.args import wrong_type
from awale._common.errors import ArgumentError
from awale._core import Rules
from awale._games.checkpoint import Checkpoint
from awale._games.plan import Plan
from awale._games.starts import are_alike
from awale._networks.network import Network
from awale._study import kept_players

Entry = Players | Callable[[Rules], Players]
Entries = Entry | Iterable[Entry] | Mapping[Any, Entry]


def labelled_entries(entries: Entries) -> dict[str, Entry]:
    def check(entry: Any) -> Any:
        if isinstance(entry, Network):
            raise TypeError("a network is no agent: write aw.AlphaBeta(8, evaluation=net)")
        if isinstance(entry, Versus) or (callable(entry) and not isinstance(entry, type)):
            return entry
        return checked_agent("each of agents", entry)

    return labelled("agent", entries, check, agent_label)


def stored_entry(entry: Entry, made: Mapping[str, Players]) -> dict[str, Any]:
    """`made` holds its players, by variant."""
    each = {variant: players._settings() for variant, players in made.items()}
    first = next(iter(each.values()), None if callable(entry) else entry._settings())
    if callable(entry) or any(settings != first for settings in each.values()):
        return {"type": "function", "variants": each}
    return dict(first or {})


def stored_cell(settings: dict[str, Any], variant: str, agent: str) -> dict[str, Any]:
    """The settings of whoever played one cell."""
    entry = settings["agents"][agent]
    found: dict[str, Any] = entry["variants"][variant] if entry.get("type") == "function" else entry
    return found


def make_players(
    entries: dict[str, Entry], plans: dict[str, Plan], checkpoint: Checkpoint | None
) -> dict[str, dict[str, Players]]:
    """By agent and variant, with experts still untrained. Each is held to the checkpoint."""
    stored = checkpoint.settings.get("agents", {}) if checkpoint else {}
    made: dict[tuple[str, str], Players] = {}
    # A function may be slow, so it is not called for a study that something else would refuse.
    for label, variant in sorted(
        itertools.product(entries, plans),
        key=lambda cell: (callable(entries[cell[0]]), cell[1] not in stored.get(cell[0], {})),
    ):
        entry, plan = entries[label], plans[variant]
        kept = (
            checkpoint and callable(entry) and kept_players.load(checkpoint, label, variant, entry)
        )
        players = kept or (entry(plan.rules) if callable(entry) else entry)
        if not isinstance(players, Agent | Versus):
            raise wrong_type(
                f"what the function {label!r} returns", "an agent or a Versus", players
            )
        players = players._varied() if are_alike(plan.starts, plan.opening_plies) else players
        made[label, variant] = players = players._for(plan.rules)
        require_playable([(label, agent) for agent in seats(players)], {variant: plan.rules})
        if checkpoint:
            require_named(players._settings())
            checkpoint.expect("agents", label, variant, value=players._settings())
            if callable(entry) and not kept:
                kept_players.store(checkpoint, label, players, entry)
    by_agent = {label: {variant: made[label, variant] for variant in plans} for label in entries}
    for label, each in by_agent.items():
        if len({isinstance(players, Versus) for players in each.values()}) > 1:
            raise ArgumentError(f"the function {label!r} must return a Versus always, or never")
    return by_agent
