"""Scoring an agent on puzzles."""

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING, Any, SupportsIndex

import numpy as np

from awale._agents.base import Agent, checked_agent
from awale._agents.evaluator import Evaluator
from awale._agents.expert import prepared
from awale._agents.naming import agent_label
from awale._agents.player import Player
from awale._agents.search import Policy
from awale._common.args import seed_or_entropy, wrong_type
from awale._common.arrays import as_numpy
from awale._common.errors import ArgumentError, AwaleError
from awale._common.text import counted, table_text
from awale._core import Game, Position, Rules
from awale._judging.puzzles import PHASES, phase_of
from awale._runs.run import Run
from awale._stats.sums import wilson_interval

if TYPE_CHECKING:
    import pandas as pd

_NEEDED = ("rules", "position", "best", "move_scores", "difficulty")
_ASKED_AT_ONCE = 256


class Assessment(dict[str, Any]):
    """A dict, ready for JSON, that prints as a short report."""

    def __repr__(self) -> str:
        low, high = self["accuracy_interval"]
        rows = [
            ("Accuracy", f"{self['accuracy']:.1%} (95% interval {low:.1%} to {high:.1%})"),
            ("Seeds lost", f"{self['seeds_lost']:.2f} a puzzle"),
            *[("Illegal", f"{counted(self['illegal'], 'answer')}, counted as wrong")]
            * bool(self["illegal"]),
            *(
                (title, ", ".join(f"{name}: {share:.0%}" for name, share in self[key].items()))
                for title, key in (("By phase", "by_phase"), ("By difficulty", "by_difficulty"))
            ),
        ]
        return table_text(f"{self['agent']} on {counted(self['puzzles'], 'puzzle')}", rows)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(repr(self))


def assess(
    agent: Agent | Evaluator,
    suite: pd.DataFrame,
    *,
    seed: SupportsIndex | None = 0,
    threads: SupportsIndex | None = None,
    progress: bool | None = None,
) -> Assessment:
    """How often an agent plays one of the `best` moves of `aw.puzzles`, without temperature.

    The keys are `accuracy`, `accuracy_interval`, `seeds_lost` (the mean, by the judge's scores),
    `by_difficulty`, `by_phase`, and `illegal`: answers that count as the worst legal move.

    Args:
        agent: An agent. A `Network` or a bare callable is the evaluator of a `Policy`.
        seed: Breaks ties between moves.
    """
    import pandas as pd

    is_evaluator = callable(agent) and not isinstance(agent, type)
    player = Policy(agent) if is_evaluator else checked_agent("agent", agent)  # type: ignore[arg-type]
    if not isinstance(suite, pd.DataFrame):
        raise wrong_type("suite", "a DataFrame from aw.puzzles", suite)
    if lacking := [name for name in _NEEDED if name not in suite.columns]:
        raise ArgumentError(f"the suite has no column {lacking[0]!r}: make one with aw.puzzles")
    if suite.empty:
        raise ArgumentError("the suite has no puzzles")
    run, seed, rows = Run(threads, progress), seed_or_entropy(seed), []
    for text, group in suite.groupby("rules", sort=False, dropna=False, observed=True):
        puzzles = [_checked(row, Rules(str(text))) for row in group.to_dict("records")]
        positions = [position for position, *_ in puzzles]
        try:
            player._check(positions[0].rules)
        except AwaleError as error:
            raise type(error)(f"the agent cannot play the suite's rules: {error}") from None
        moves = _moves(player._steady(), positions, seed, run)
        for (position, best, scores, difficulty), move in zip(puzzles, moves, strict=True):
            lost = scores[best].max() - (np.nanmin(scores) if move is None else scores[move])
            phase = int(phase_of(position.pits.sum(), position.rules))
            rows.append((move in best, max(lost, 0), move is None, difficulty, phase))
    table = pd.DataFrame(rows, columns=["right", "lost", "illegal", "difficulty", "phase"])
    by: Any = {n: table.groupby(n)["right"].mean().to_dict() for n in ("difficulty", "phase")}
    return Assessment(
        agent=agent_label(player),
        puzzles=len(table),
        accuracy=float(table["right"].mean()),
        accuracy_interval=wilson_interval(int(table["right"].sum()), len(table)),
        seeds_lost=float(table["lost"].mean()),
        illegal=int(table["illegal"].sum()),
        by_difficulty=by["difficulty"],
        by_phase={PHASES[phase]: share for phase, share in by["phase"].items()},
    )


def _checked(row: dict[Any, Any], rules: Rules) -> tuple[Position, list[int], Any, int]:
    position = Position(row["position"], rules)
    best, scores = as_numpy(row["best"]), as_numpy(row["move_scores"])
    with contextlib.suppress(TypeError, ValueError):
        scores, legal = scores.astype(float), position.legal_moves()
        is_scored = scores.shape == (rules.pits,) and not np.isnan(scores[legal]).any()
        if is_scored and best.size and set(best.tolist()) <= set(legal):
            return position, [int(pit) for pit in best], scores, int(row["difficulty"])
    raise ArgumentError(
        f"the puzzle at {position} needs a list of legal moves in best, a number for each in "
        "move_scores, and a difficulty. CSV turns lists into text: keep a suite in Parquet"
    )


def _moves(agent: Agent, positions: list[Position], seed: int, run: Run) -> list[int | None]:
    """`None` for an illegal answer."""
    rules, moves = positions[0].rules, list[int | None]()
    with run:
        (agent,) = prepared(run, [(agent, rules)])
    with run.bar(len(positions), "puzzles") as bar:
        if not isinstance(agent, Player):
            obs = np.array([position.observation() for position in positions])
            return list(
                agent._native(rules).label(obs, rules, seed, ("move",), bar)["move"].tolist()
            )
        for first in range(0, len(positions), _ASKED_AT_ONCE):
            asked = positions[first : first + _ASKED_AT_ONCE]
            answer = agent.function([Game(rules, position) for position in asked])
            answers: Any = answer.get("move") if isinstance(answer, dict) else answer
            if as_numpy(answers).shape[:1] != (len(asked),):
                raise ArgumentError(
                    f"the player must give a move for each of the {len(asked):,} games in its list"
                )
            moves += map(_legal_move, asked, answers)
            bar.advance(len(asked))
    return moves


def _legal_move(position: Position, answer: Any) -> int | None:
    """From a pit's index, or its letter."""
    with contextlib.suppress(AwaleError, OverflowError, TypeError, ValueError):
        (move,) = Game(position.rules, position).play([answer]).moves
        return move
    return None
