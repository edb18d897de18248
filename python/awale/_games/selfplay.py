"""Playing many games."""

import dataclasses
from collections.abc import Iterable
from typing import Any, Self, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from awale import _core
from awale._agents.base import Agent, Random, checked_agent, labels_for
from awale._agents.labels import USUAL
from awale._common.args import flag, integer, seed_or_entropy
from awale._common.errors import Interrupted
from awale._common.long_call import LongCall
from awale._core import Rules
from awale._games.columns import Columns
from awale._games.games import Games, as_games
from awale._games.starts import Start, are_alike, checked_starts, require_some, stored_starts

WAY_OUT = "play fewer games"


@dataclasses.dataclass(frozen=True, eq=False)
class Plan:
    """The checked settings of a run. It pickles, and the core reads its attributes."""

    agent: Agent
    opponent: Agent | None
    rules: Rules
    seed: int
    first_id: int
    starts: NDArray[np.int8]
    opening_plies: int
    keep_moves: bool
    # Games 2k and 2k + 1 share their opening, and the agents swap seats in the second.
    paired: bool = False
    # An opening that would end its game is drawn again.
    redraws_openings: bool = False
    # Searches add no noise that was not asked for.
    best_play: bool = False
    labels: tuple[str, ...] = USUAL
    # Unless this is `None`, games go through `starts` in turn, and this many came before the first.
    turns_taken: int | None = None
    # Games whose moves are followed, to label them. `first_id` then only places them in their run.
    script: Columns | None = None

    @classmethod
    def checked(
        cls,
        agent: Agent,
        *,
        opponent: Agent | None = None,
        rules: Rules | str | None = None,
        seed: SupportsIndex | None = None,
        first_id: SupportsIndex = 0,
        start: Start = None,
        opening_plies: SupportsIndex = 0,
        keep_moves: bool = True,
        labels: str | Iterable[str] = USUAL,
        in_turn: bool = False,
        default_rules: str = "abapa",
        others: Iterable[Agent] = (),
    ) -> Self:
        """`others` are agents that will take the place of these."""
        agent = checked_agent("agent", agent)
        opponent = None if opponent is None else checked_agent("opponent", opponent)
        rules, starts = checked_starts(
            start, rules, agent, opponent, *others, default=default_rules
        )
        if in_turn:
            require_some(starts)
        return cls(
            agent=agent,
            opponent=opponent,
            rules=rules,
            seed=seed_or_entropy(seed),
            first_id=integer("first_id", first_id),
            starts=starts,
            opening_plies=integer("opening_plies", opening_plies),
            keep_moves=flag("keep_moves", keep_moves),
            labels=labels_for(labels, agent, opponent),
            turns_taken=0 if in_turn and len(starts) > 1 else None,
        )

    def varied(self) -> Self:
        """With agents that vary their openings, if nothing else would."""
        if not are_alike(self.starts, self.opening_plies):
            return self
        opponent = self.opponent and self.opponent._varied()
        return dataclasses.replace(self, agent=self.agent._varied(), opponent=opponent)

    def between(self, a: Agent, b: Agent, *, best_play: bool = False) -> Self:
        """In pairs of games, with `a` as South in the first of each."""
        return dataclasses.replace(
            self, agent=a, opponent=b, paired=True, redraws_openings=True, best_play=best_play
        )

    @property
    def native_agents(self) -> tuple[_core.NativeAgent, _core.NativeAgent]:
        south = self.agent._native(self.rules)
        return south, south if self.opponent is None else self.opponent._native(self.rules)

    @property
    def is_quick(self) -> bool:
        """No agent searches, so the run can be cut into large parts."""
        return all(agent.is_quick for agent in self.native_agents)

    def settings(self) -> dict[str, Any]:
        return (
            {
                "rules": str(self.rules),
                "agent": self.agent._settings(),
                "opponent": None if self.opponent is None else self.opponent._settings(),
                "seed": self.seed,
                "first_id": self.first_id,
                "start": stored_starts(self.starts),
                "opening_plies": self.opening_plies,
                "keep_moves": self.keep_moves,
            }
            | ({"paired": True} if self.paired else {})
            | ({} if self.labels == USUAL else {"labels": list(self.labels)})
        )

    def part(self, skip: int, games: int) -> Self:
        """The plan for `games` of this run's games, after the first `skip`."""
        moved = dataclasses.replace(self, first_id=self.first_id + skip)
        if self.turns_taken is not None:
            return dataclasses.replace(moved, turns_taken=self.turns_taken + skip)
        starts = self.starts if len(self.starts) == 1 else self.starts[skip : skip + games]
        return dataclasses.replace(moved, starts=starts)

    def with_starts(self, games: int, way_out: str) -> Self:
        """The same plan as the core takes it, with one start or one for each game."""
        if self.turns_taken is None:
            return self
        _core.check_memory(f"{games:,} starts", 64 * games, way_out)
        turns = (self.turns_taken + np.arange(games)) // (1 + self.paired) % len(self.starts)
        return dataclasses.replace(self, starts=self.starts[turns], turns_taken=None)

    def finished(self, arrays: dict[str, Any]) -> Games:
        """Its first games, from the arrays that the core returned."""
        count = len(arrays["plies"])
        if self.script is not None:
            script = (
                self.script if count == len(self.script) else self.script.take(np.arange(count))
            )
            return as_games(dataclasses.replace(script, labels=arrays["labels"]), {})
        starts = self.part(0, count).with_starts(count, WAY_OUT).starts
        ids = range(self.first_id, self.first_id + count)
        return as_games(Columns(self.rules, ids, starts, **arrays), self.settings())

    def play(self, games: int, call: LongCall, way_out: str = WAY_OUT) -> Games:
        """`way_out` ends the message of a `MemoryError`."""
        try:
            plan = self.with_starts(games, way_out)
            return self.finished(_core.selfplay(plan, games, way_out, call))
        except Interrupted as stop:
            stop.partial = stop.partial and self.finished(stop.partial)
            raise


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
    with LongCall(threads, progress, total=games) as call:
        return plan.play(games, call, way_out)
