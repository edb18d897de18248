"""A round robin of duels."""

from __future__ import annotations

import copy
import dataclasses
from typing import TYPE_CHECKING, Any, SupportsIndex

import numpy as np

from awale._agents.base import Agent, Random
from awale._agents.expert import prepared
from awale._agents.naming import Agents, find_label, labelled_agents, require_playable
from awale._agents.stored import with_defaults
from awale._arena.duel import Duel, check_room, even_games
from awale._common import document
from awale._common.errors import ArgumentError, warn
from awale._common.files import StrPath, existing_file, writable_path
from awale._common.html import NO_FORMULAS, text_html
from awale._common.long_call import LongCall
from awale._common.text import counted, escaped, finite_or_none
from awale._core import Rules, __version__
from awale._games.answers import require_same_functions
from awale._games.checkpoint import Checkpoint, series_key
from awale._games.games import from_base64, to_base64
from awale._games.plan import Plan
from awale._games.play import Play, part_size, play_in_parts
from awale._games.starts import Start, stored_starts
from awale._runs.executor import Executor
from awale._runs.run import Run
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

    @property
    def warnings(self) -> list[str]:
        """What could mislead a reader of these figures. Each is also issued as a warning."""
        found = [(pair, warning) for pair, duel in self.duels.items() for warning in duel.warnings]
        others = f", and {len(found) - 1} more duels" if len(found) > 1 else ""
        return [f"{warning} (in {a!r} against {b!r}{others})" for (a, b), warning in found[:1]]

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
        shares = np.ones(counts.shape[:2])
        for pair, duel in self.duels.items():
            a, b = map(agents.index, pair)
            counts[a, b], counts[b, a] = duel.pentanomial, duel.pentanomial[::-1]
            shares[a, b] = shares[b, a] = duel._share
        ratings = zip(agents, fit_ratings(counts, shares, agents.index(anchor)), strict=True)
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

    def to_dict(self) -> dict[str, Any]:
        """The `settings`, `warnings`, `ratings` and `duels`, ready for JSON. Infinity is `None`."""
        ratings = self.ratings().to_dict("records")
        return {
            "settings": copy.deepcopy(self.settings),
            "warnings": self.warnings,
            "ratings": [
                {name: finite_or_none(value) for name, value in row.items()} for row in ratings
            ],
            "duels": [{"a": a, "b": b, **duel.to_dict()} for (a, b), duel in self.duels.items()],
        }

    def save(self, path: StrPath) -> None:
        """Write the whole tournament, with its games, to one JSON file."""
        duels = [
            {"agents": pair, "games": to_base64(duel.games)} for pair, duel in self.duels.items()
        ]
        content = {"settings": self.settings, "order": self.agents, "duels": duels}
        document.write(writable_path("path", path), "tournament", 1, content)

    @staticmethod
    def load(path: StrPath) -> Tournament:
        """Read what `save` wrote. Nothing in the file is unpickled or run."""
        file = existing_file("path", path, "to resume a checkpoint, call tournament with that path")
        with document.reading(file, "tournament", 1) as (_, content):
            settings, duels = dict(content["settings"]), {}
            settings["agents"] = document.in_order(settings["agents"], content["order"])
            for stored in content["duels"]:
                (a, b), games = stored["agents"], from_base64(stored["games"])
                fits = {a, b} <= settings["agents"].keys() and len(games) == settings["games"]
                document.require(fits, f"the duel of {a!r} and {b!r} does not fit its settings")
                duels[a, b] = Duel(games, (a, b))
        return Tournament(duels, settings)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Tournament):
            return NotImplemented
        ours, theirs = (with_defaults(it.settings) | {"version": None} for it in (self, other))
        return self.duels == other.duels and ours == theirs

    def __repr__(self) -> str:
        ratings = self.ratings().to_string(index=False, float_format="{:+.0f}".format)
        notes = [f"Warning: {text}" for text in self.warnings]
        return "\n".join(map(escaped, [self._title(), *ratings.split("\n"), *notes]))

    def _repr_html_(self) -> str:
        ratings = self.ratings().to_html(
            index=False, float_format="{:+.0f}".format, formatters={"agent": escaped}, border=0
        )
        body = f"<p>{text_html(self._title())}</p>{ratings}"
        body += "".join(f"<p><small>Note: {text_html(text)}.</small></p>" for text in self.warnings)
        return f"<div {NO_FORMULAS}>{body}</div>"

    @property
    def _amount(self) -> str:
        return counted(len(self.duels), "duel")

    def _title(self) -> str:
        games = f"{self.settings['games']:,} games of {self.settings['rules']} a duel"
        return f"Tournament of {len(self.agents)} agents, {games}, seed {self.seed}"


def tournament(
    agents: Agents,
    games: SupportsIndex,
    *,
    rules: Rules | str | None = None,
    seed: SupportsIndex | None = None,
    start: Start = None,
    opening_plies: SupportsIndex = 4,
    path: StrPath | None = None,
    executor: Executor | None = None,
    threads: SupportsIndex | None = None,
    progress: bool | None = None,
) -> Tournament:
    """Play a duel between every two agents, and rate them.

    After Ctrl-C or an error, the exception's `partial` is the `Tournament` of the finished duels.

    Args:
        agents: A `{label: agent}` dict or a list, of at least two.
        games: How many in each duel: an even number.
        rules: A `Rules` or its text. `None` is as for `selfplay`.
        seed: From 0 to 2**64 - 1. `None` draws one, which the result records.
        start: A position, or a list or array of them, which each duel goes through in turn.
        opening_plies: How many plies at the start of each pair of games are random.
        path: A folder of checkpoints. The same call resumes, and more agents extend it.
        executor: A `concurrent.futures.Executor` or a Dask `Client` to play the games.
        threads: `None` is every core that this process may use; with an executor, one a task.
        progress: `None` shows a bar after a second, in a terminal or a notebook.
    """
    players, games = labelled_agents(agents), even_games(games)
    if len(players) < 2:
        raise ArgumentError("a tournament needs at least two agents")
    checkpoint = None if path is None else Checkpoint(path)
    run = Run(threads, progress, checkpoint, executor)
    seed = checkpoint.seed_or(seed) if checkpoint else seed
    base = Plan.checked(
        Random(),
        others=players.values(),
        rules=rules,
        seed=seed,
        start=start,
        opening_plies=opening_plies,
        in_turn=True,
    )
    players = {label: agent._for(base.rules) for label, agent in players.items()}
    require_playable(players.items(), {str(base.rules): base.rules})
    # In this order, an agent added at the end leaves the others' games as they were. Each duel has
    # ids of its own, so their results are independent.
    labels = list(players)
    pairings = [(a, b) for count, b in enumerate(labels) for a in labels[:count]]
    total = games * len(pairings)
    check_room(total, players.values())
    settings: dict[str, Any] = {
        "rules": str(base.rules),
        "agents": {},
        "games": games,
        "seed": base.seed,
        "opening_plies": base.opening_plies,
        "version": __version__,
    } | ({} if start is None else {"start": stored_starts(base.starts)})
    if checkpoint:
        # A duel's ids follow from `games` and from its agents' places, so those cannot change.
        checkpoint.expect("of", value="tournament")
        for name in "rules", "games", "seed", "start", "opening_plies":
            checkpoint.expect(name, value=settings.get(name))
        checkpoint.expect_all("agents", labels)
        for place, (label, agent) in enumerate(players.items()):
            checkpoint.expect("agents", label, value=agent._settings())
            checkpoint.expect("places", label, value=place)
    result = Tournament({}, settings)
    with LongCall(partial=lambda _: result if result.duels else None), run:
        require_same_functions(run, seated := [(agent, base.rules) for agent in players.values()])
        players = dict(zip(labels, prepared(run, seated), strict=True))
        settings["agents"] = {label: agent._settings() for label, agent in players.items()}
        wholes = []
        for number, (a, b) in enumerate(pairings):
            plan = base.between(players[a], players[b], best_play=True)
            whole = Play(
                dataclasses.replace(plan, first_id=number * games), 0, games, series_key(a, b)
            )
            wholes.append((whole, part_size(run, whole.plan, total)))
        with run.bar(total) as bar:
            for pair, (_, part) in zip(
                pairings, play_in_parts(run, wholes, total, bar), strict=True
            ):
                result.duels[pair] = Duel(part.games, pair)
    warn(*result.warnings)
    return result
