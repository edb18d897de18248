"""A round robin of duels."""

from __future__ import annotations

import contextlib
import copy
import dataclasses
from html import escape
from typing import TYPE_CHECKING, Any, SupportsIndex

import numpy as np

from awale._agents.base import Agent, Random
from awale._agents.naming import Agents, find_label, labelled_agents, require_playable
from awale._arena.duel import Duel, even_games
from awale._core import Rules, __version__
from awale._games.selfplay import Plan
from awale._runtime.errors import ArgumentError
from awale._runtime.executor import Executor, checked_executor, run_in_order
from awale._runtime.html import NO_FORMULAS
from awale._runtime.long_call import LongCall
from awale._stats.ratings import fit_ratings

if TYPE_CHECKING:
    import pandas as pd


@dataclasses.dataclass(frozen=True, repr=False)
class Tournament:
    """The result of `aw.tournament`.

    Attributes:
        duels: `{(a, b): Duel}` by the agents' labels, with `a` the one listed first.
        settings: The rules, the agents, the games a duel, the seed and the package's version.
    """

    duels: dict[tuple[str, str], Duel]
    settings: dict[str, Any]

    @property
    def agents(self) -> list[str]:
        """The agents' labels."""
        return list(self.settings["agents"])

    @property
    def seed(self) -> int:
        return int(self.settings["seed"])

    def ratings(self, anchor: Agent | str | None = None) -> pd.DataFrame:
        """A row per agent, strongest first: `agent`, `elo`, and its 95% interval `low` to `high`.

        The anchor is rated 0, and the intervals are of the difference from it. `None` is the first
        agent. Where clean sweeps leave a rating without a bound, that end is infinite.
        """
        import pandas as pd

        agents = self.agents
        anchor = agents[0] if anchor is None else anchor
        anchor = find_label("anchor", anchor, self.settings["agents"])
        counts = np.zeros((len(agents), len(agents), 5))
        for (a, b), duel in self.duels.items():
            counts[agents.index(a), agents.index(b)] = duel.pentanomial
            counts[agents.index(b), agents.index(a)] = duel.pentanomial[::-1]
        ratings = zip(agents, fit_ratings(counts, agents.index(anchor)), strict=True)
        rows = [(agent, *rating) for agent, rating in ratings if rating is not None]
        table = pd.DataFrame(rows, columns=["agent", "elo", "low", "high"])
        table = table.sort_values("elo", ascending=False, kind="stable", ignore_index=True)
        table.attrs.update(copy.deepcopy(self.settings), anchor=anchor)
        return table

    def crosstable(self) -> pd.DataFrame:
        """Each row's score against each column, from 0 to 1. The diagonal is NaN."""
        import pandas as pd

        table = pd.DataFrame(np.nan, pd.Index(self.agents), pd.Index(self.agents))
        for (a, b), duel in self.duels.items():
            table.loc[a, b], table.loc[b, a] = duel.score, 1 - duel.score
        return table.rename_axis(index="agent", columns="against")

    def __repr__(self) -> str:
        ratings = self.ratings().to_string(index=False, float_format="{:+.0f}".format)
        return f"{self._title()}\n{ratings}"

    def _repr_html_(self) -> str:
        ratings = self.ratings().to_html(index=False, float_format="{:+.0f}".format, border=0)
        body = f"<p>{escape(self._title())}</p>{ratings}"
        return f"<div {NO_FORMULAS}>{body}</div>"

    def _title(self) -> str:
        games = f"{self.settings['games']:,} games of {self.settings['rules']} a duel"
        return f"Tournament of {len(self.agents)} agents, {games}, seed {self.seed}"


def tournament(
    agents: Agents,
    games: SupportsIndex,
    *,
    rules: Rules | str | None = None,
    seed: SupportsIndex | None = None,
    opening_plies: SupportsIndex = 4,
    executor: Executor | None = None,
    threads: SupportsIndex | None = None,
    progress: bool | None = None,
) -> Tournament:
    """Play a duel between every two agents, and rate them.

    After Ctrl-C, the exception's `partial` is the `Tournament` of the duels that were finished.

    Args:
        agents: A `{label: agent}` dict or a list, of at least two.
        games: How many in each duel: an even number.
        rules: A `Rules` or its text. `None` is `abapa`.
        seed: From 0 to 2**64 - 1. `None` draws one, which the result records.
        opening_plies: How many plies at the start of each pair of games are random.
        executor: A `concurrent.futures.Executor` or a Dask `Client`, which gets a task a duel.
        threads: `None` is every core that this process may use; with an executor, one a task.
        progress: `None` shows a bar after a second, in a terminal or a notebook.
    """
    players, games = labelled_agents(agents), even_games(games)
    if len(players) < 2:
        raise ArgumentError("a tournament needs at least two agents")
    executor = checked_executor(executor)
    base = Plan.checked(Random(), rules=rules, seed=seed, opening_plies=opening_plies, paired=True)
    require_playable(players.items(), {str(base.rules): base.rules})
    # In this order, an agent added at the end leaves the others' games as they were. Each duel has
    # ids of its own, so their results are independent.
    labels = list(players)
    pairings = [(a, b) for count, b in enumerate(labels) for a in labels[:count]]
    plans = [
        dataclasses.replace(base, agent=players[a], opponent=players[b], first_id=number * games)
        for number, (a, b) in enumerate(pairings)
    ]
    settings = {
        "rules": str(base.rules),
        "agents": {label: agent._settings() for label, agent in players.items()},
        "games": games,
        "seed": base.seed,
        "opening_plies": base.opening_plies,
        "version": __version__,
    }
    duels: dict[tuple[str, str], Duel] = {}
    result, tasks = Tournament(duels, settings), ((plan, games) for plan in plans)
    call = LongCall(
        threads, progress, total=games * len(plans), partial=lambda _: result if duels else None
    )
    with (
        call,
        contextlib.closing(run_in_order(executor, Plan.play, tasks, call)) as results,
    ):
        for pairing, played in zip(pairings, results, strict=True):
            duels[pairing] = Duel(played, pairing)
            call.advance(games)
    return result
