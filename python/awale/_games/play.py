"""Games as a unit of work, and a long series of them cut into such units."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Generator, Iterable, Iterator
from typing import Any, BinaryIO, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from awale._agents.stored import with_defaults
from awale._common.errors import CorruptDataError, Interrupted
from awale._common.long_call import LongCall
from awale._games import file as games_file
from awale._games.columns import Columns
from awale._games.games import Games, as_games, columns_of
from awale._games.header import as_stored
from awale._games.plan import Plan
from awale._games.progress import Progress, finished_within, joined_progress, progress_within
from awale._runs.folder import PARTS, PROGRESS, cut
from awale._runs.run import Run
from awale._runs.unit import Unit

# A few megabytes each: random games take a byte a ply, and search labels about thirty.
QUICK_GAMES, SEARCHED_GAMES = 32_768, 1_024
# Enough that an executor's workers all stay busy until near the end, even if more of them come.
_TASKS_PER_WORKER, _FEWEST_TASKS = 4, 64
# Playouts lose little speed down to this many games at a time.
_NARROWEST_BATCH = 128
# The longest game of a unit lasts as long as several others.
_BATCHES_AHEAD = 8


class Part(NamedTuple):
    """Finished games. `extras` is what was measured of each; or, until all the games of the unit
    are finished, the `Progress` of them all."""

    games: Games
    extras: dict[str, NDArray[Any]]


@dataclasses.dataclass(eq=False)
class Play(Unit[Part]):
    """The games from `first` to `end` of the series called `key`. `plan` starts at `first`."""

    plan: Plan
    first: int
    end: int
    key: str = ""
    # The games of the run that come after these, and whether any come before.
    place: tuple[int, bool] = 0, True

    def part(self, first: int, end: int) -> Self:
        plan = self.plan.part(first - self.first, end - first)
        return dataclasses.replace(self, plan=plan, first=first, end=end)

    @property
    def size(self) -> int:
        return self.end - self.first

    @property
    def identity(self) -> dict[str, Any]:
        return dict(as_stored(self.plan.games_settings()))

    @property
    def width(self) -> int:
        return -(-self.size // self.plan.profile.games_per_thread)

    @property
    def resumes(self) -> bool:
        return not self.plan.profile.is_quick

    @property
    def given(self) -> list[str]:
        """The names of the metrics that its result holds, in `extras`."""
        return []

    @property
    def company(self) -> int | None:
        per_thread, calls_back, _ = self.plan.profile
        return _BATCHES_AHEAD * per_thread if calls_back else None

    def work(self, state: Part | None, seconds: float | None, call: LongCall) -> Part:
        try:
            return self.work_together([(self, state)], seconds, call)[0]
        except Interrupted as stop:
            stop.partial = stop.partial and stop.partial[0]
            raise

    def work_together(
        self, jobs: list[tuple[Self, Part | None]], seconds: float | None, call: LongCall
    ) -> list[Part]:
        """As its own games end, those that follow them in the series fill the batch."""
        units = [self]
        for unit, _ in jobs[1:]:
            if (unit.key, unit.first) != (self.key, units[-1].end):
                break
            units.append(unit)
        plan = self.plan.joined([(unit.plan, unit.size) for unit in units])
        begun = [
            progress_within(state.extras, 0, unit.size, to=unit.first - self.first)
            for unit, state in jobs[: len(units)]
            if state
        ]
        games, pause = units[-1].end - self.first, (seconds, self.size if units[1:] else None)
        place = max(self.place[0] + self.size - games, 0), self.place[1]
        try:
            played = plan.play(games, call, place, pause, joined_progress(begun))
        except Interrupted as stop:
            stop.partial = stop.partial and [u._share(self, stop.partial, call) for u in units]
            raise
        return [unit._share(self, played, call) for unit in units]

    def _share(self, lead: Play, played: tuple[Any, Progress | None], call: LongCall) -> Part:
        (arrays, progress), span = played, (self.first - lead.first, self.end - lead.first)
        columns = self.plan.columns(finished_within(arrays, *span))
        games = as_games(columns, self.plan.games_settings())
        if len(games) == self.size:
            return self.measure(games, call)
        return Part(games, progress_within(progress or {}, *span))

    def measure(self, games: Games, call: LongCall) -> Part:
        """Makes the result, where the games were played."""
        return Part(games, {})

    def is_finished(self, state: Part) -> bool:
        return len(state.games) == self.size

    def file_name(self, finished: bool) -> str:
        return f"{PARTS if finished else PROGRESS}/{self.key}-{self.first}-{self.end}.npz"

    def write(self, state: Part, file: BinaryIO) -> None:
        games = (state if self.is_finished(state) else self.unfinished(state.extras)).games
        games_file.write_games(file, columns_of(games), games.settings, state.extras)

    def unfinished(self, progress: Progress) -> Part:
        return Part(as_games(Columns.empty(self.plan.rules), self.plan.games_settings()), progress)

    def read(self, file: BinaryIO) -> Part:
        columns, settings, extras = games_file.read_games(file)
        # A finished part may have dropped the moves and the labels that it was measured by.
        dropped = dict.fromkeys(["keep_moves", "labels"] if len(columns) else [])
        if with_defaults(settings) | dropped != with_defaults(self.identity) | dropped:
            raise CorruptDataError("its games are those of another run")
        part = Part(as_games(columns, settings), extras)
        return self.checked(part) if len(columns) else part

    def checked(self, part: Part) -> Part:
        """Refuses a stored result that does not hold what this unit's would."""
        script = self.plan.script
        if len(part.games) != self.size or not (
            part.extras.keys() >= set(self.given)
            and (
                script is None
                or np.array_equal(columns_of(part.games).kept_moves()[0], script.kept_moves()[0])
            )
        ):
            raise CorruptDataError("its games are those of another run")
        return part


def part_size(run: Run, plan: Plan, total: int, most: int | None = None) -> int:
    """How many games to a unit, in a run of `total`. It changes no game."""
    per_thread, calls_back, is_quick = plan.profile
    most = most or (QUICK_GAMES if is_quick else SEARCHED_GAMES)
    if run.workers is None:
        return most
    # Tasks are cut no smaller than a good batch, for as long as each worker still gets one.
    workers, batch = run.workers.count or _FEWEST_TASKS, min(per_thread, SEARCHED_GAMES)
    least = min(batch if calls_back or is_quick else min(batch, _NARROWEST_BATCH), total // workers)
    size = min(max(-(-total // max(_TASKS_PER_WORKER * workers, _FEWEST_TASKS)), least), most)
    # No part ends between the two games of a pair.
    return max(2, size + size % 2)


def placed(run: Run, units: Iterable[Play], total: int) -> Iterator[Play]:
    """Tells each unit where it stands in a run of `total` games, so that it sizes its batches."""
    for index, unit in enumerate(units):
        total -= unit.size
        unit.place = (0, True) if run.workers else (max(total, 0), index > 0)
        yield unit


def play_in_parts(
    run: Run, wholes: Iterable[tuple[Play, int]], total: int, bar: LongCall
) -> Generator[tuple[Play, Part], None, None]:
    """Each whole with its result. A whole is a span of games that the caller wants in one piece.

    It is cut into units of the size paired with it, or at the folder's spans, which may overhang.
    """

    def parts() -> Iterator[tuple[Play, Play]]:
        for whole, size in wholes:
            stored = run.folder.spans[whole.key] if run.folder else []
            yield from ((whole, whole.part(*s)) for s in cut(whole.first, whole.end, size, stored))

    ours, theirs = itertools.tee(parts())
    results, held = run.results(placed(run, (part for _, part in theirs), total), bar), []
    try:
        for (whole, unit), (games, extras) in zip(ours, results, strict=True):
            if unit.first < whole.first or unit.end > whole.end:
                kept = slice(max(whole.first - unit.first, 0), whole.end - unit.first)
                games, extras = games[kept], {name: rows[kept] for name, rows in extras.items()}
            held.append(Part(games, extras))
            if unit.end >= whole.end:
                yield whole, _joined(held)
                held = []
    finally:
        results.close()


def _joined(parts: list[Part]) -> Part:
    if len(parts) == 1:
        return parts[0]
    names = [name for name in parts[0].extras if all(name in part.extras for part in parts)]
    extras = {name: np.concatenate([part.extras[name] for part in parts]) for name in names}
    return Part(Games.concat(part.games for part in parts), extras)
