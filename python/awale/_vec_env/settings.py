"""The checked settings of an environment."""

import dataclasses
import functools
from collections.abc import Iterable
from typing import Any, Literal, Self, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from awale import _core
from awale._agents.base import Agent, checked_agent
from awale._common.args import integer, seed_or_entropy
from awale._common.errors import ArgumentError
from awale._core import Rules
from awale._games.starts import Start, are_alike, checked_starts, require_some

Seat = SupportsIndex | Literal["random"]
Opponent = Agent | Iterable[Agent] | None

_LARGEST_POOL = 10_000


def checked_opponent(opponent: Any) -> Agent | tuple[Agent, ...] | None:
    if not isinstance(opponent, list | tuple):
        return None if opponent is None else checked_agent("opponent", opponent)
    if not 1 <= len(opponent) <= _LARGEST_POOL:
        raise ArgumentError(
            f"a pool has from 1 to {_LARGEST_POOL:,} opponents, not {len(opponent):,}"
        )
    return tuple(checked_agent("each opponent", agent) for agent in opponent)


@dataclasses.dataclass(frozen=True)
class EnvSettings:
    """The core reads its attributes."""

    rules: Rules
    opponent: Agent | tuple[Agent, ...] | None
    seat: int | Literal["random"]
    seed: int
    # These two are for the Gymnasium adapters.
    illegal_loses: bool = False
    restart_next_step: bool = False
    starts: NDArray[np.int8] | None = None
    opening_plies: int = 0
    # Opponents that have left the pool, and still finish their games.
    earlier: tuple[Agent, ...] = ()

    @classmethod
    def checked(
        cls,
        rules: Rules | str | None,
        opponent: Opponent,
        seat: Seat,
        seed: SupportsIndex | None,
        start: Start,
        opening_plies: SupportsIndex,
    ) -> Self:
        if not isinstance(seat, str):
            seat = integer("seat", seat, high=1)
        elif seat != "random":
            raise ArgumentError(f'seat must be 0 (South), 1 (North) or "random", not {seat[:80]!r}')
        if (pool := checked_opponent(opponent)) is None and seat != 0:
            raise ArgumentError(f"seat={seat!r} needs an opponent: without one you play both sides")
        agents = pool if isinstance(pool, tuple) else (pool,)
        rules, starts = checked_starts(start, rules, *agents)
        require_some(starts)
        plies = integer("opening_plies", opening_plies)
        return cls(rules, pool, seat, seed_or_entropy(seed), starts=starts, opening_plies=plies)

    @property
    def pool(self) -> tuple[Agent, ...]:
        return (self.opponent,) if isinstance(self.opponent, Agent) else self.opponent or ()

    @property
    def pool_size(self) -> int:
        return len(self.pool)

    @property
    def native_opponents(self) -> list[_core.NativeAgent]:
        return [agent._native(self.rules) for agent in self.players]

    @functools.cached_property
    def players(self) -> list[Agent]:
        """The opponents as they play. They are kept, since the core holds them only weakly."""
        varies = are_alike(self.native_starts, self.opening_plies)
        return [agent._varied() if varies else agent for agent in (*self.pool, *self.earlier)]

    @property
    def native_starts(self) -> NDArray[np.int8]:
        return checked_starts(None, self.rules)[1] if self.starts is None else self.starts

    @property
    def fixed_seat(self) -> int | None:
        return None if self.seat == "random" else self.seat
