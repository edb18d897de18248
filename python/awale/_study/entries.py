"""The entries of a study's `agents`: an agent, a `Versus`, or a function that makes either."""

import contextlib
import itertools
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from awale._agents.base import Agent, checked_agent
from awale._agents.naming import agent_label, labelled, require_playable
from awale._agents.stored import require_named
from awale._agents.versus import Versus
from awale._common.args import wrong_type
from awale._common.errors import ArgumentError
from awale._core import Rules
from awale._networks.context import Context
from awale._networks.network import Network
from awale._runs.checkpoint import Checkpoint

Players = Agent | Versus
Entry = Players | Callable[[Rules], Players]
Entries = Entry | Iterable[Entry] | Mapping[Any, Entry]


def labelled_entries(entries: Entries) -> dict[str, Entry]:
    def check(entry: Any) -> Any:
        if isinstance(entry, Network):
            raise TypeError("a network is no agent: write aw.AlphaBeta(8, evaluation=net)")
        is_function = callable(entry) and not isinstance(entry, type)
        return (
            entry
            if is_function or isinstance(entry, Versus)
            else checked_agent("each of agents", entry)
        )

    return labelled("agent", entries, check, agent_label)


def _made_for(label: str, entry: Entry, rules: Rules) -> Players:
    if isinstance(entry, Agent | Versus):
        return entry
    if not isinstance(made := entry(rules), Agent | Versus):
        raise wrong_type(f"what the function {label!r} returns", "an agent or a Versus", made)
    return made


def seats(players: Players) -> tuple[Agent, ...]:
    return (players.a, players.b) if isinstance(players, Versus) else (players,)


def stored_entry(entry: Entry, made: Mapping[str, Players]) -> dict[str, Any]:
    """`made` holds what a function has returned, by variant."""
    if isinstance(entry, Agent | Versus):
        return next(iter(made.values()), entry)._settings()
    return {"type": "function", "variants": {v: players._settings() for v, players in made.items()}}


def stored_cell(settings: dict[str, Any], variant: str, agent: str) -> dict[str, Any]:
    """The settings of whoever played one cell."""
    entry = settings["agents"][agent]
    found: dict[str, Any] = entry["variants"][variant] if entry.get("type") == "function" else entry
    return found


class Maker:
    """Makes each cell's players, and checks them against the checkpoint."""

    def __init__(
        self,
        variants: dict[str, Rules],
        entries: dict[str, Entry],
        counts: dict[str, int],
        context: Context,
        varies: bool,
    ) -> None:
        self._varies = varies
        self._variants, self._entries, self._counts, self._context = (
            variants,
            entries,
            counts,
            context,
        )
        self.players: dict[str, dict[str, Players]] = {label: {} for label in entries}

    def make_all(
        self, checkpoint: Checkpoint | None, fixed: dict[str, Any], stack: contextlib.ExitStack
    ) -> None:
        """The checkpoint is locked on `stack` once nothing in it differs."""
        cells = list(itertools.product(self._entries, self._variants))
        # What needs no training is checked first.
        for label, variant in cells:
            if isinstance(self._entries[label], Agent | Versus):
                self._make(label, variant, named=bool(checkpoint))
        if checkpoint:
            checkpoint.require_same(fixed, growing=("variants",))
            self._context.folder, stored = (
                checkpoint.networks,
                checkpoint.settings.get("agents", {}),
            )
            for label, variant in cells:
                if variant in stored.get(label, {}):
                    self._make(label, variant, named=True)
                    # At once, so that nothing more is trained for a study that will be refused.
                    found = stored | {label: stored[label] | self._stored()[label]}
                    self._require_same(checkpoint, found)
            self._require_same(checkpoint, self._stored())
            stack.enter_context(checkpoint.writing())
            checkpoint.record(fixed | {"agents": self._stored()})
            self._context.may_write = True
        for label, variant in cells:
            self._make(label, variant, named=bool(checkpoint))
        if checkpoint:
            checkpoint.record(fixed | {"agents": self._stored()})
        self.players = {
            label: {v: made[v] for v in self._variants} for label, made in self.players.items()
        }

    def _make(self, label: str, variant: str, named: bool) -> None:
        if variant in (made := self.players[label]):
            return
        with self._context.applied():
            players = _made_for(label, self._entries[label], self._variants[variant])
        players = players._varied() if self._varies else players
        require_playable(
            [(label, agent) for agent in seats(players)], {variant: self._variants[variant]}
        )
        if named:
            require_named(players._settings())
        if isinstance(players, Versus) and self._counts[label] % 2:
            raise ArgumentError(f"games must be even for {label!r}, which plays both seats in turn")
        if isinstance(next(iter(made.values()), players), Versus) != isinstance(players, Versus):
            raise ArgumentError(f"the function {label!r} must return a Versus always, or never")
        made[variant] = players

    def _stored(self) -> dict[str, Any]:
        return {
            label: {v: players._settings() for v, players in made.items()}
            for label, made in self.players.items()
        }

    @staticmethod
    def _require_same(checkpoint: Checkpoint, agents: dict[str, Any]) -> None:
        stored = checkpoint.settings.get("agents", {})
        known = {
            label: {v: each.get(v) for v in stored[label]}
            for label, each in agents.items()
            if label in stored
        }
        checkpoint.require_same({"agents": known}, growing=("agents",))
