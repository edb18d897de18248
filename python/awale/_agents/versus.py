"""Two agents as one entry of a study."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from typing import Any, TypeAlias

from awale._agents.base import Agent, checked_agent
from awale._networks.network import Network


@dataclasses.dataclass(frozen=True)
class Versus:
    """In `compare`, `a` plays `b` from both seats in turn as in a duel, for `a_score`."""

    a: Agent
    b: Agent

    def __post_init__(self) -> None:
        checked_agent("a", self.a)
        checked_agent("b", self.b)

    def _varied(self) -> Versus:
        return Versus(self.a._varied(), self.b._varied())

    def _with_networks(self, change: Callable[[Network], Network]) -> Versus:
        return Versus(self.a._with_networks(change), self.b._with_networks(change))

    def _settings(self) -> dict[str, Any]:
        return {"type": "Versus", "a": self.a._settings(), "b": self.b._settings()}


Players: TypeAlias = Agent | Versus


def seats(players: Players) -> tuple[Agent, ...]:
    return (players.a, players.b) if isinstance(players, Versus) else (players,)
