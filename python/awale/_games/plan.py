"""What a run plays: its checked settings, as the core takes them."""

import copy
import dataclasses
import functools
from collections.abc import Iterable
from typing import Any, NamedTuple, Self, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from awale import _core
from awale._agents.base import Agent, checked_agent, labels_for
from awale._agents.expert import prepared
from awale._agents.labels import USUAL
from awale._common.args import flag, integer, seed_or_entropy
from awale._common.long_call import LongCall
from awale._core import Rules
from awale._games.columns import Columns
from awale._games.progress import Progress
from awale._games.starts import Start, are_alike, checked_starts, require_some, stored_starts
from awale._runs.run import Run


class Profile(NamedTuple):
    games_per_thread: int
    calls_back: bool
    # No agent searches, so a game takes about a microsecond.
    is_quick: bool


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
    # Games whose moves are followed, to label them, and their settings.
    script: Columns | None = None
    script_settings: dict[str, Any] = dataclasses.field(default_factory=dict)
    # Ends the message of a `MemoryError`.
    way_out: str = "play fewer games"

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
            agent=agent._for(rules),
            opponent=opponent and opponent._for(rules),
            rules=rules,
            seed=seed_or_entropy(seed),
            first_id=integer("first_id", first_id),
            starts=starts,
            opening_plies=integer("opening_plies", opening_plies),
            keep_moves=flag("keep_moves", keep_moves),
            labels=labels_for(labels, agent, opponent),
            turns_taken=0 if in_turn and len(starts) > 1 else None,
        )

    @classmethod
    def following(
        cls,
        games: Columns,
        settings: dict[str, Any],
        agent: Agent,
        labels: tuple[str, ...],
        seed: int,
    ) -> Self:
        """Gives these games the agent's labels, in place of any of the same names."""
        games.kept_moves()
        plan = cls(agent, None, games.rules, seed, 0, games.starts, 0, True, labels=labels)
        way_out = "relabel a dataset instead"
        return dataclasses.replace(plan, script=games, script_settings=settings, way_out=way_out)

    def prepared(self, run: Run, stores: bool = True) -> Self:
        """With the networks of its experts trained."""
        agent, *opponent = prepared(run, [(agent, self.rules) for agent in self.agents], stores)
        return dataclasses.replace(self, agent=agent, opponent=opponent[0] if opponent else None)

    @property
    def agents(self) -> list[Agent]:
        return [self.agent, *filter(None, [self.opponent])]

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

    @functools.cached_property
    def native_agents(self) -> tuple[_core.NativeAgent, _core.NativeAgent]:
        south = self.agent._native(self.rules)
        return south, south if self.opponent is None else self.opponent._native(self.rules)

    @functools.cached_property
    def profile(self) -> Profile:
        return Profile(*_core.describe_plan(self))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "native_agents"}

    def games_settings(self) -> dict[str, Any]:
        if self.script is None:
            return self.settings()
        step = {"agent": self.agent._settings(), "labels": list(self.labels), "seed": self.seed}
        before = copy.deepcopy(self.script_settings)
        return before | {"relabelled": [*before.get("relabelled", []), step]}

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

    def _starts(self, games: int) -> NDArray[np.int8]:
        """One start, or one for each game."""
        if self.turns_taken is None:
            return self.starts
        _core.check_memory(f"{games:,} starts", 64 * games, self.way_out)
        turns = (self.turns_taken + np.arange(games)) // (1 + self.paired) % len(self.starts)
        return self.starts[turns]

    def joined(self, plans: list[tuple[Self, int]]) -> Self:
        """For these numbers of games of each plan, which follow each other from this one on."""
        if len(plans) == 1:
            return self
        rows = [np.broadcast_to(p._starts(n), (n, self.starts.shape[1])) for p, n in plans]
        scripts = [plan.script for plan, _ in plans if plan.script is not None]
        script = Columns.concat(scripts, sum(s.rows for s in scripts), ()) if scripts else None
        starts = np.ascontiguousarray(np.concatenate(rows))
        return dataclasses.replace(self, starts=starts, turns_taken=None, script=script)

    def columns(self, arrays: dict[str, Any]) -> Columns:
        """Its first games, from the arrays that the core returned."""
        count, script = len(arrays["plies"]), self.script
        if script is None:
            ids = range(self.first_id, self.first_id + count)
            return Columns(self.rules, ids, self.part(0, count)._starts(count), **arrays)
        script = script if count == len(script) else script.take(np.arange(count))
        return dataclasses.replace(script, labels=script.labels | arrays["labels"])

    def play(
        self,
        games: int,
        call: LongCall,
        place: tuple[int, bool] = (0, False),
        pause: tuple[float | None, int | None] = (None, None),
        progress: Progress | None = None,
    ) -> tuple[dict[str, Any], Progress | None]:
        """The arrays of the first games that were finished. If it pauses, after some seconds or
        once enough games are finished, also the progress of all."""
        return _core.selfplay(self, self._starts(games), games, place, pause, progress, call)
