"""Some games of a run, and what to make of them."""

from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

from awale._common.long_call import LongCall
from awale._games.games import Games
from awale._games.selfplay import WAY_OUT, Plan

Result = TypeVar("Result")


class Task(NamedTuple, Generic[Result]):
    plan: Plan
    games: int
    # Runs where the games were played, so it must pickle.
    finish: Callable[[Games, LongCall], Result]
    # Ends the message of a `MemoryError`.
    way_out: str = WAY_OUT


def as_played(games: Games, _: LongCall) -> Games:
    return games
