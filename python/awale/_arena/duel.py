"""Two agents, each random opening played from both seats."""

from __future__ import annotations

import copy
import dataclasses
import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any, Literal, SupportsIndex

import numpy as np

from awale._agents.base import Agent, checked_agent
from awale._agents.naming import agent_label, require_playable
from awale._common.args import LARGEST_ID, integer, is_collection, real, wrong_type
from awale._common.errors import ArgumentError, warn
from awale._common.html import table_html
from awale._common.long_call import LongCall
from awale._common.text import counted, finite_or_none, table_text
from awale._core import Rules, __version__, check_memory
from awale._games import lines
from awale._games.games import Games, columns_of, concat_later
from awale._games.plan import Plan
from awale._games.play import Play, placed
from awale._games.starts import Start
from awale._runs.run import Run
from awale._stats.clusters import effective_share
from awale._stats.pentanomial import (
    SPRT_BOUND,
    elo_of,
    log_likelihood_ratio,
    mean_score,
    pair_outcomes,
    score_interval,
)

_LARGEST_ELO = 2000
# A sequential test looks at a fifth more games at a time, within these numbers of pairs.
_FEWEST_PAIRS, _MOST_PAIRS = 16, 4096


@dataclasses.dataclass(frozen=True, repr=False)
class Duel:
    """The result of `aw.duel`, from the side of its first agent. Intervals are 95%.

    Attributes:
        games: The `Games`. The first agent is South in the even ones.
        labels: The two agents' names.
        sprt: The Elo differences that a sequential test chose between, or `None`.
    """

    games: Games
    labels: tuple[str, str]
    sprt: tuple[float, float] | None = None

    @cached_property
    def pentanomial(self) -> tuple[int, ...]:
        """How many pairs of games gave 0, 1/2, 1, 3/2 and 2 points."""
        return tuple(np.bincount(pair_outcomes(self.games.result), minlength=5).tolist())

    @property
    def wins(self) -> int:
        result = self.games.result
        return int(np.count_nonzero(result[0::2] > 0) + np.count_nonzero(result[1::2] < 0))

    @property
    def draws(self) -> int:
        return int(np.count_nonzero(self.games.result == 0))

    @property
    def losses(self) -> int:
        return len(self.games) - self.wins - self.draws

    @property
    def score(self) -> float:
        """Points a game: a win is 1 and a draw 1/2."""
        return mean_score(np.array(self.pentanomial))

    @cached_property
    def score_interval(self) -> tuple[float, float]:
        return score_interval(self._share * np.array(self.pentanomial))

    @cached_property
    def _share(self) -> float:
        """What its pairs count for, since those from one start resemble each other."""
        return effective_share(pair_outcomes(self.games.result), columns_of(self.games).starts[::2])

    @property
    def elo(self) -> float:
        """The score as a rating difference. It is infinite after a clean sweep."""
        return elo_of(self.score)

    @property
    def elo_interval(self) -> tuple[float, float]:
        """After a clean sweep, one end is a finite bound and the other infinite."""
        low, high = self.score_interval
        return elo_of(low), elo_of(high)

    @property
    def llr(self) -> float | None:
        """The sequential test's log-likelihood ratio. It decides at ±3.00."""
        if self.sprt is None:
            return None
        return float(log_likelihood_ratio(self._share * np.array(self.pentanomial), *self.sprt))

    @property
    def decision(self) -> Literal["H0", "H1"] | None:
        """`"H1"` if the sequential test chose `elo1`, `"H0"` if `elo0`, else `None`."""
        llr = self.llr
        if llr is None or abs(llr) < SPRT_BOUND:
            return None
        return "H1" if llr > 0 else "H0"

    @property
    def seed(self) -> int | None:
        return self.games.seed

    @cached_property
    def warnings(self) -> list[str]:
        """What could mislead a reader of these figures. `duel` also issues each as a warning."""
        seats = [self.games[seat : 2 * lines.SAMPLE : 2] for seat in (0, 1)]
        return lines.judged(seats, "pairs of games") if self.games.moves is not None else []

    def to_dict(self) -> dict[str, Any]:
        """The figures and the settings, ready for JSON. An infinite Elo is `None`."""
        return {
            "games": len(self.games),
            "wins": self.wins,
            "draws": self.draws,
            "losses": self.losses,
            "pentanomial": list(self.pentanomial),
            "score": self.score,
            "score_interval": list(self.score_interval),
            "elo": finite_or_none(self.elo),
            "elo_interval": [finite_or_none(end) for end in self.elo_interval],
            "sprt": None if self.sprt is None else list(self.sprt),
            "llr": self.llr,
            "decision": self.decision,
            "settings": copy.deepcopy(self.games.settings) | {"version": __version__},
        }

    def __repr__(self) -> str:
        return table_text(self._title(), self._rows())

    def _repr_html_(self) -> str:
        return table_html(self._title(), self._rows())

    @property
    def _amount(self) -> str:
        return counted(len(self.games), "game")

    def _title(self) -> str:
        games = f"{len(self.games):,} games of {self.games.rules}, seed {self.seed}"
        return f"{self.labels[0]} against {self.labels[1]}: {games}"

    def _rows(self) -> list[tuple[str, str]]:
        (least, most), (low, high) = self.score_interval, self.elo_interval
        elo = f"{self.elo:+.1f} ({low:+.1f} to {high:+.1f})"
        if math.isinf(self.elo):
            bound = f"at least {low:+.1f}" if self.elo > 0 else f"at most {high:+.1f}"
            elo = f"{bound} (a clean sweep)"
        pairs = ", ".join(map(str, self.pentanomial))
        rows = [
            ("Games", f"{self.wins:,} won, {self.draws:,} drawn, {self.losses:,} lost"),
            ("Pairs", f"{pairs} with 0, 0.5, 1, 1.5, 2 points"),
            ("Score", f"{self.score:.1%} (95% interval {least:.1%} to {most:.1%})"),
            ("Elo", elo),
        ]
        if self.sprt is not None:
            between = f"between H0 ({self.sprt[0]:+g}) and H1 ({self.sprt[1]:+g})"
            verdict = f"chose {self.decision}" if self.decision else "undecided"
            rows.append(("SPRT", f"{verdict} {between}, log-likelihood ratio {self.llr:+.2f}"))
        return rows + [("Warning", warning) for warning in self.warnings]


def duel(
    a: Agent,
    b: Agent,
    games: SupportsIndex,
    *,
    rules: Rules | str | None = None,
    seed: SupportsIndex | None = None,
    start: Start = None,
    opening_plies: SupportsIndex = 4,
    sprt: Iterable[float] | None = None,
    threads: SupportsIndex | None = None,
    progress: bool | None = None,
) -> Duel:
    """Measure how much stronger `a` is than `b`.

    Games `2k` and `2k + 1` share a random opening, and `a` is South in the first of them. After
    Ctrl-C, the exception's `partial` is the `Duel` of the pairs that were finished.

    Args:
        games: An even number. With `sprt`, the most to play.
        rules: A `Rules` or its text. `None` is as for `selfplay`.
        seed: From 0 to 2**64 - 1. `None` draws one, which the result records.
        start: A position, or a list or array of them, each used in turn for a pair of games.
        opening_plies: How many plies at the start of each pair of games are random.
        sprt: `(elo0, elo1)` stops at the first pair that tells these two differences apart,
            with at most a 5% chance of either error.
        threads: `None` is every core that this process may use.
        progress: `None` shows a bar after a second, in a terminal or a notebook.
    """
    labels = agent_label(checked_agent("a", a)), agent_label(checked_agent("b", b))
    games, bounds = even_games(games), _checked_sprt(sprt)
    plan = Plan.checked(
        a,
        opponent=b,
        rules=rules,
        seed=seed,
        start=start,
        opening_plies=opening_plies,
        in_turn=True,
    )
    plan = plan.between(*plan.agents, best_play=True)
    require_playable(zip(labels, (a, b), strict=True), {str(plan.rules): plan.rules})
    if bounds is None:
        check_room(games, plan.agents)
    run, played = Run(threads, progress), _Pairs(labels, bounds)

    def partial(_: object) -> Duel | None:
        unit, part = run.stopped_at
        if part and unit.first == played.count and len(part.games) > 1:
            played.add(part.games[: len(part.games) // 2 * 2])
        return played.duel(concat_later) if played.count else None

    with LongCall(partial=partial), run:
        whole = Play(plan.prepared(run), 0, games)
        # A test may stop long before the last game, so its first ones should finish early.
        units = placed(run, _growing(whole), LARGEST_ID) if bounds else placed(run, [whole], games)
        with run.bar(None if bounds else games) as bar:
            for part in run.results(units, bar):
                if played.add(part.games):
                    break
        result = played.duel(Games.concat)
    warn(*result.warnings)
    return result


def even_games(games: SupportsIndex) -> int:
    games = integer("games", games, low=1)
    if games % 2:
        raise ArgumentError(
            f"games must be even, since each opening is played from both seats: {games:,} is odd"
        )
    return games


def _checked_sprt(sprt: Iterable[float] | None) -> tuple[float, float] | None:
    if sprt is None:
        return None
    if isinstance(sprt, str) or not is_collection(sprt):
        raise wrong_type("sprt", "a pair (elo0, elo1)", sprt)
    given = itertools.islice(sprt, 3)
    elos = [real("each Elo of sprt", elo, -_LARGEST_ELO, _LARGEST_ELO) for elo in given]
    if len(elos) != 2 or elos[0] >= elos[1]:
        raise ArgumentError(f"sprt must be (elo0, elo1) with elo0 below elo1, not {tuple(elos)}")
    return elos[0], elos[1]


def check_room(games: int, agents: Iterable[Agent]) -> None:
    """A game has about a hundred moves, and a search gives each some thirty bytes of labels."""
    size = games * (3000 if any(agent._labels for agent in agents) else 130)
    check_memory(f"{games:,} games with their moves", size, "play fewer games")


def games_to_decide(earlier: Any, result: Any, sprt: tuple[float, float]) -> int | None:
    """How many of these games the test needs, after pairs with the `earlier` five counts."""
    counts = earlier + np.eye(5)[pair_outcomes(result)].cumsum(axis=0)
    decided = np.flatnonzero(np.abs(log_likelihood_ratio(counts, *sprt)) >= SPRT_BOUND)
    return 2 * (int(decided[0]) + 1) if len(decided) else None


def _growing(whole: Play) -> Iterator[Play]:
    done = 0
    while done < whole.end:
        count = 2 * max(_FEWEST_PAIRS, min(done // 10, _MOST_PAIRS))
        yield whole.part(done, done := min(done + count, whole.end))


class _Pairs:
    """A duel's games as they come."""

    def __init__(self, labels: tuple[str, str], sprt: tuple[float, float] | None) -> None:
        self._labels, self._sprt, self._counts = labels, sprt, np.zeros(5, np.int64)
        self._parts: list[Games] = []
        self.count = 0

    def add(self, games: Games) -> bool:
        """True if the test has decided, in which case the games after that are dropped."""
        needed = self._sprt and games_to_decide(self._counts, games.result, self._sprt)
        # That count takes pairs as independent. Where they share starts, it may be too few.
        test = needed and Duel(
            Games.concat([*self._parts, games[:needed]]), self._labels, self._sprt
        )
        is_decided = bool(test and test.decision)
        self._parts.append(games[:needed] if is_decided else games)
        self._counts += np.bincount(pair_outcomes(games.result), minlength=5)
        self.count += len(self._parts[-1])
        return is_decided

    def duel(self, join: Callable[[list[Games]], Games]) -> Duel:
        games = self._parts[0] if len(self._parts) == 1 else join(self._parts)
        return Duel(games, self._labels, self._sprt)
