"""A study's unit of work: some of a cell's games, and what is measured of each."""

from __future__ import annotations

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import NDArray

from awale import _core
from awale._agents.labels import USUAL
from awale._common.arrays import returned_numbers
from awale._common.errors import ArgumentError, CorruptDataError
from awale._common.long_call import LongCall
from awale._games import lines
from awale._games.games import Games, as_games, columns_of
from awale._games.play import Part, Play
from awale._stats.metrics import MILLION, OF_MOVES, RESEARCH, MetricFunction
from awale._study import openings

# With a few thousand variants, an effect's sum of millionths then stays within 64 bits.
_LARGEST_VALUE = 1e9


def key_of(metric: str) -> str:
    """Of its int64 values, in a part's `extras`."""
    return f"metric {metric}"


@dataclasses.dataclass(eq=False)
class Measure(Play):
    """Its `extras` are `lines`, `openings`, and each metric that the core cannot work out later."""

    metrics: tuple[str, ...] = ()
    functions: dict[str, MetricFunction | None] = dataclasses.field(default_factory=dict)
    keeps_games: bool = False
    is_baseline: bool = False

    def __getstate__(self) -> dict[str, Any]:
        """The user's functions run in the calling process, so they need not pickle."""
        return vars(self) | {"functions": dict.fromkeys(self.functions)}

    @property
    def needs_moves(self) -> bool:
        replayed = any(key != key_of("a_score") for key in self.given)
        return replayed or self.keeps_games or self.first < lines.SAMPLE

    @property
    def given(self) -> list[str]:
        names = (*OF_MOVES, *RESEARCH, *self.functions, "a_score")
        return [key_of(name) for name in self.metrics if name in names]

    def measure(self, games: Games, call: LongCall) -> Part:
        columns, quietly, extras = columns_of(games), LongCall(call.threads), dict[str, Any]()
        # Measuring quick games is much of the work, so it shares the run's threads. Searched ones
        # must not wait for those before they are stored.
        quietly.pool = None if self.resumes else call.pool
        if self.first < lines.SAMPLE:
            extras["lines"] = lines.fingerprints(games, len(games), quietly)
            extras["openings"] = openings.codes(columns)
        found: dict[str, NDArray[Any]] = {}
        if OF_MOVES.keys() & self.metrics:
            found |= zip(OF_MOVES, _core.measure_moves(columns, quietly).T, strict=True)
        if RESEARCH.keys() & self.metrics:
            none = np.empty(0, np.float32)
            score, by_move = (columns.labels.get(n, none).ravel() for n in ("score", "move_scores"))
            rows = _core.measure_research(columns, score, by_move, quietly).T
            found |= zip(RESEARCH, rows, strict=True)
        extras |= {key_of(n): row.astype(np.int64) for n, row in found.items() if n in self.metrics}
        if "a_score" in self.metrics:
            extras[key_of("a_score")] = 1 + games.result * (1 - 2 * (games.ids % 2))
        return Part(games if self.functions else self._trimmed(games), extras)

    def checked(self, part: Part) -> Part:
        lacks_lines = self.first < lines.SAMPLE and "lines" not in part.extras
        if lacks_lines or (self.keeps_games and part.games.moves is None):
            raise CorruptDataError("it lacks some of what is measured")
        return super().checked(part)

    def received(self, result: Part) -> Part:
        own = {key_of(n): in_millionths(n, f, result.games) for n, f in self.functions.items() if f}
        return Part(self._trimmed(result.games), result.extras | own) if own else result

    def _trimmed(self, games: Games) -> Games:
        """Without what was recorded only to be measured."""
        columns = columns_of(games)
        labels = {name: array for name, array in columns.labels.items() if name in USUAL}
        kept = dataclasses.replace(columns, labels=labels)
        settings = {name: value for name, value in games.settings.items() if name != "labels"}
        if not self.keeps_games:
            is_sample = self.is_baseline and self.first < lines.SAMPLE
            kept = dataclasses.replace(kept, labels={}, moves=kept.moves if is_sample else None)
        return as_games(kept, settings)


def in_millionths(name: str, function: MetricFunction, games: Games) -> NDArray[np.int64]:
    try:
        returned = function(games)
    except Exception as error:
        error.add_note(f"It was raised by the metric {name!r}, under {games.rules}.")
        raise
    rule = f"the metric {name!r} must return a number for each of its {len(games):,} games"
    values = returned_numbers(returned, len(games), rule).astype(np.float64)
    if not (fit := np.abs(values) <= _LARGEST_VALUE).all():
        found, game = str(values[fit.argmin()]).replace("nan", "NaN"), games.ids[fit.argmin()]
        raise ArgumentError(
            f"the metric {name!r} must be from -1e9 to 1e9, but is {found} for game {game} under "
            f'"{games.rules}"'
        )
    whole: NDArray[np.int64] = np.rint(values * MILLION).astype(np.int64)
    return whole
