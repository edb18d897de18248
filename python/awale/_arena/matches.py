"""Ivorian three-game matches, in bulk."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from awale import _core
from awale._agents.base import Agent, checked_agent
from awale._agents.naming import agent_label, require_playable
from awale._common.args import integer, whole_number
from awale._common.errors import warn
from awale._common.html import table_html
from awale._common.long_call import LongCall
from awale._common.text import counted, table_text
from awale._core import Match, Rules
from awale._games import lines
from awale._games.games import Games, columns_of, concat_later
from awale._games.plan import Plan
from awale._games.play import Play, placed
from awale._games.starts import Start
from awale._runs.run import Run
from awale._stats.clusters import effective_share
from awale._stats.metrics import METRICS
from awale._stats.sums import Sums, estimate

if TYPE_CHECKING:
    import pandas as pd

# Match i is the games i, i + this and i + twice this, however many matches are played.
_IDS_PER_GAME = 10**15
_FEWEST_AT_ONCE = 256
# Three games of about a hundred moves, held twice while their parts are joined.
_BYTES_PER_MATCH = 750


@dataclasses.dataclass(frozen=True, repr=False)
class Matches:
    """The result of `aw.play_matches`. `matches[i]` is a `Match`.

    Attributes:
        games: Three `Games`: every match's first game, its second and its third. The first agent
            is North in the second.
        labels: The two agents' names.
    """

    games: tuple[Games, ...]
    labels: tuple[str, str]

    @cached_property
    def totals(self) -> NDArray[np.int32]:
        """int32 `(n, 2)`: points plus bonus over the three games, the first agent's first."""
        first, second, third = ((g.points + g.bonus).astype(np.int32) for g in self.games)
        return first + second[:, ::-1] + third

    @cached_property
    def advantage(self) -> NDArray[np.int32]:
        """int32 `(n,)`: the first agent's total minus the second's. Above 0 wins the match."""
        return self.totals[:, 0] - self.totals[:, 1]

    @property
    def rules(self) -> Rules:
        return self.games[0].rules

    @property
    def seed(self) -> int | None:
        return self.games[0].seed

    @cached_property
    def warnings(self) -> list[str]:
        """What could mislead a reader of these figures. Each is also issued as a warning."""
        return lines.judged(self.games, "matches")

    def summary(self) -> pd.DataFrame:
        """The first agent's shares of matches won, drawn and lost, and mean advantage.

        The columns are `metric`, `estimate`, and its 95% interval `low` to `high`.
        """
        import pandas as pd

        return pd.DataFrame(self._estimates(), columns=["metric", "estimate", "low", "high"])

    def __len__(self) -> int:
        return len(self.games[0])

    def __getitem__(self, index: SupportsIndex) -> Match:
        at = whole_number("an index of Matches", index)
        if not -len(self) <= at < len(self):
            raise IndexError(f"there is no match at index {at}: there are {len(self):,}")
        return Match([games[at] for games in self.games])

    def __repr__(self) -> str:
        return table_text(self._title(), self._rows())

    def _repr_html_(self) -> str:
        return table_html(self._title(), self._rows())

    @property
    def _amount(self) -> str:
        return counted(len(self), "match", "matches")

    def _title(self) -> str:
        matches = f"{counted(len(self), 'match', 'matches')} of {self.rules}, seed {self.seed}"
        return f"{self.labels[0]} against {self.labels[1]}: {matches}"

    def _estimates(self) -> list[tuple[Any, ...]]:
        rate, mean = METRICS["draw_rate"], METRICS["margin"]
        measured = (
            ("won", rate, self.advantage > 0),
            ("drawn", rate, self.advantage == 0),
            ("lost", rate, self.advantage < 0),
            ("advantage", mean, self.advantage),
        )
        starts, rows = columns_of(self.games[0]).starts, []
        for name, metric, values in measured:
            centre, low, high = estimate(metric, Sums.of(values))
            stretch = effective_share(values, starts) ** -0.5
            low, high = (centre + stretch * (end - centre) for end in (low, high))
            rows.append((name, centre, max(low, metric.low), min(high, metric.high)))
        return rows

    def _rows(self) -> list[tuple[str, str]]:
        rows = []
        for name, *figures in self._estimates():
            value, low, high = (
                format(x, "+.2f" if name == "advantage" else ".1%") for x in figures
            )
            rows.append((name.capitalize(), f"{value} (95% interval {low} to {high})"))
        return rows + [("Warning", warning) for warning in self.warnings]


def play_matches(
    a: Agent,
    b: Agent,
    matches: SupportsIndex,
    *,
    rules: Rules | str | None = None,
    seed: SupportsIndex | None = None,
    start: Start = None,
    opening_plies: SupportsIndex = 0,
    threads: SupportsIndex | None = None,
    progress: bool | None = None,
) -> Matches:
    """Play three-game matches under the Ivorian scoring. `a` is South in games one and three.

    Match `i` depends only on the settings, the seed and `i`. After Ctrl-C, the exception's
    `partial` holds the matches that were finished.

    Args:
        matches: How many to play.
        rules: A `Rules` or its text. `None` is those of `start`; else those of the agents'
            networks or tables; else `awale_ci`.
        seed: From 0 to 2**64 - 1. `None` draws one, which the result records.
        start: A position, or a list or array of them, each used in turn for a whole match.
        opening_plies: How many plies at the start of each game are random.
        threads: `None` is every core that this process may use.
        progress: `None` shows a bar after a second, in a terminal or a notebook.
    """
    labels = agent_label(checked_agent("a", a)), agent_label(checked_agent("b", b))
    matches = integer("matches", matches, low=1, high=_IDS_PER_GAME)
    first = Plan.checked(
        a,
        opponent=b,
        rules=rules,
        seed=seed,
        start=start,
        opening_plies=opening_plies,
        in_turn=True,
        default_rules="awale_ci",
    ).varied()
    first = dataclasses.replace(first, redraws_openings=True)
    require_playable(zip(labels, (a, b), strict=True), {str(first.rules): first.rules})
    way_out = "play fewer at a time, with another seed for each lot"
    _core.check_memory(f"{matches:,} matches", _BYTES_PER_MATCH * matches, way_out)
    parts: list[Games] = []

    def finished(join: Callable[[Iterable[Games]], Games]) -> Matches:
        whole = len(parts) - len(parts) % 3
        return Matches(tuple(join(parts[game:whole:3]) for game in range(3)), labels)

    def units(plan: Plan) -> Iterator[Play]:
        south, north = plan.agents
        swapped = dataclasses.replace(plan, agent=north, opponent=south, first_id=_IDS_PER_GAME)
        plans, done = (plan, swapped, dataclasses.replace(plan, first_id=2 * _IDS_PER_GAME)), 0
        while done < matches:
            # Lots grow, so that Ctrl-C loses at most a fifth of the work.
            count = min(matches - done, max(_FEWEST_AT_ONCE, done // 4))
            for game, each in enumerate(plans):
                yield Play(each.part(done, count), done, done + count, key=f"game {game}")
            done += count

    run = Run(threads, progress)
    with LongCall(partial=lambda _: finished(concat_later) if len(parts) > 2 else None), run:
        lots = placed(run, units(first.prepared(run)), 3 * matches)
        with run.bar(3 * matches) as bar:
            for part in run.results(lots, bar):
                parts.append(part.games)
        result = finished(Games.concat)
    warn(*result.warnings)
    return result
