"""Playing many games."""

import dataclasses
from collections.abc import Iterable
from typing import SupportsIndex

from awale._agents.base import Agent, Random
from awale._agents.labels import USUAL
from awale._common.args import integer
from awale._core import Rules
from awale._games.games import Games, played
from awale._games.plan import Plan
from awale._games.starts import Start


def selfplay(
    games: SupportsIndex,
    agent: Agent = Random(),
    *,
    opponent: Agent | None = None,
    rules: Rules | str | None = None,
    seed: SupportsIndex | None = None,
    first_id: SupportsIndex = 0,
    start: Start = None,
    opening_plies: SupportsIndex = 0,
    keep_moves: bool = True,
    labels: str | Iterable[str] = USUAL,
    threads: SupportsIndex | None = None,
    progress: bool | None = None,
) -> Games:
    """Play games with the ids from `first_id` on, and return them as arrays.

    Game `i` depends only on the settings, the seed and `i`. After Ctrl-C, the exception's
    `partial` holds the unbroken run of ids that had finished.

    Args:
        games: How many to play.
        agent: Plays South, and North too unless `opponent` is given.
        opponent: Plays North.
        rules: A `Rules` or its text. `None` is the rules of `start`; else those of the agents'
            networks or tables; else `abapa`.
        seed: From 0 to 2**64 - 1. `None` draws one, which the result records.
        first_id: The id of the first game.
        start: One position for every game; or one for each, in a list or as observations.
        opening_plies: How many plies at the start of each game are random.
        keep_moves: `False` keeps only the results, in less memory.
        labels: What to record of each move that an agent searches; see `aw.label`.
        threads: `None` is every core that this process may use.
        progress: `None` shows a bar after a second, in a terminal or a notebook.
    """
    games = integer("games", games)
    plan = Plan.checked(
        agent,
        opponent=opponent,
        rules=rules,
        seed=seed,
        first_id=first_id,
        start=start,
        opening_plies=opening_plies,
        keep_moves=keep_moves,
        labels=labels,
    ).varied()
    way_out = "play fewer games at a time, moving first_id on"
    if plan.keep_moves:
        way_out = f"pass keep_moves=False, or {way_out}"
    return played(dataclasses.replace(plan, way_out=way_out), games, threads, progress)
