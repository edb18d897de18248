"""Some of a cell's games, and what is recorded of them."""

from __future__ import annotations

import dataclasses
import functools
import io
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from awale import _core
from awale._agents.labels import USUAL
from awale._common.long_call import LongCall
from awale._games import file, lines
from awale._games.columns import PER_GAME
from awale._games.games import Games, as_games, columns_of
from awale._games.selfplay import Plan
from awale._runs.task import Task
from awale._stats.metrics import OF_MOVES, RESEARCH

# Arrays with a row per game: those of `PER_GAME`; `of_moves`; `lines`, for the sampled games only;
# and one of int64 for each metric that is worked out beforehand, under `given_key` of its index.
Records = dict[str, NDArray[Any]]

_OF_REPLAYS = frozenset([*OF_MOVES, *RESEARCH])


def given_key(index: int) -> str:
    return f"given_{index}"


class Played(NamedTuple):
    records: Records
    games: Games | None

    def cut(self, start: int, stop: int) -> Played:
        games = None if self.games is None else self.games[start:stop]
        return Played({name: array[start:stop] for name, array in self.records.items()}, games)


class Part(NamedTuple):
    """To be played here or by a worker. `metrics` are those of its cell."""

    plan: Plan
    games: int
    metrics: tuple[str, ...] = ()
    return_games: bool = True

    @property
    def task(self) -> Task[Played]:
        # A search needs its moves to be resumed, and beside it they cost nothing.
        keep_moves = self.needs_moves or self.sampled > 0 or not self.plan.is_quick
        plan = dataclasses.replace(self.plan, keep_moves=keep_moves)
        measure = functools.partial(_measure, self.metrics, self.sampled, self.return_games)
        return Task(plan, self.games, measure)

    @property
    def needs_moves(self) -> bool:
        return self.return_games or not _OF_REPLAYS.isdisjoint(self.metrics)

    @property
    def sampled(self) -> int:
        """How many of its first games count towards the variety of lines."""
        return lines.SAMPLE - self.plan.first_id if self.metrics else 0


def _measure(
    metrics: tuple[str, ...], sampled: int, return_games: bool, games: Games, call: LongCall
) -> Played:
    of_moves, research = (any(name in group for name in metrics) for group in (OF_MOVES, RESEARCH))
    columns, quietly = columns_of(games), LongCall(call.threads)
    records = {name: getattr(columns, name) for name in PER_GAME}
    if sampled > 0:
        records["lines"] = lines.fingerprints(games, sampled, call.threads)
    if of_moves:
        records["of_moves"] = _core.measure_moves(columns, quietly)
    given = {}
    if research:
        labels = [
            columns.labels.get(name, np.empty(0, np.float32)).ravel()
            for name in ("score", "move_scores")
        ]
        given = dict(
            zip(
                RESEARCH,
                _core.measure_research(columns, labels[0], labels[1], quietly).T,
                strict=True,
            )
        )
    if "a_score" in metrics:
        given["a_score"] = 1 + games.result * (1 - 2 * (games.ids % 2))
    records |= {given_key(i): given[name].copy() for i, name in enumerate(metrics) if name in given}
    return Played(records, games if return_games else None)


def with_usual_labels(games: Games) -> Games:
    """Without the labels that were recorded only to be measured."""
    columns = columns_of(games)
    labels = {name: array for name, array in columns.labels.items() if name in USUAL}
    settings = {name: value for name, value in games.settings.items() if name != "labels"}
    return as_games(dataclasses.replace(columns, labels=labels), settings)


def games_as_bytes(games: Games) -> bytes:
    file.write_games(out := io.BytesIO(), columns_of(games), games.settings)
    return out.getvalue()


def games_from_bytes(data: bytes) -> Games:
    games, settings = file.read_games(io.BytesIO(data))
    file.verify(games, LongCall())
    return as_games(games, settings)
