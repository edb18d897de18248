"""Cutting games into parts, and getting each from a checkpoint, a worker or this process."""

from __future__ import annotations

import contextlib
import dataclasses
import itertools
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import NamedTuple

from awale._common.executor import Executor
from awale._common.long_call import LongCall
from awale._runs.checkpoint import Checkpoint, Key
from awale._runs.part import Part, Played
from awale._runs.play import play_in_order
from awale._runs.progress import Journal

# The file of a part's progress is written again and again, so it should stay small.
_MOST_SEARCHED_GAMES = 1_024


class Stretch(NamedTuple):
    """The games from `first` to `end` of a cell. `whole` would play all of its games."""

    key: Key
    whole: Part
    first: int
    end: int
    largest_part: int


class _Piece(NamedTuple):
    stretch: Stretch
    first: int
    end: int
    stored: tuple[int, int] | None

    @property
    def part(self) -> Part:
        whole, count = self.stretch.whole, self.end - self.first
        return whole._replace(plan=whole.plan.part(self.first, count), games=count)


@dataclasses.dataclass
class Schedule:
    executor: Executor | None
    call: LongCall
    checkpoint: Checkpoint | None

    def play(
        self,
        stretches: Iterable[Stretch],
        total: int,
        finish: Callable[[Played], Played] = lambda played: played,
    ) -> Generator[tuple[Stretch, list[Played]], None, None]:
        """Each stretch with its parts. `total` is the most games that they hold in all.

        `finish` runs here on each new part, before it is stored.
        """
        pieces, sent = itertools.tee(piece for stretch in stretches for piece in self._cut(stretch))
        tasks = (piece.part.task for piece in sent if not piece.stored)
        journal = Journal(self.checkpoint.folder) if self.checkpoint else None
        results = play_in_order(tasks, total, self.call, self.executor, journal)
        parts: list[Played] = []
        with contextlib.closing(results):
            for stretch, first, end, stored in pieces:
                if self.checkpoint and stored:
                    played = self.checkpoint.read(stretch.key, stored)
                    parts.append(played.cut(first - stored[0], end - stored[0]))
                else:
                    parts.append(played := finish(next(results)))
                    if self.checkpoint and journal:
                        self.checkpoint.write(stretch.key, first, played)
                        journal.discard(stretch.whole.plan.part(first, end - first), end - first)
                self.call.advance(end - first)
                if end == stretch.end:
                    yield stretch, parts
                    parts = []

    def _cut(self, stretch: Stretch) -> Iterator[_Piece]:
        first = stretch.first
        while first < stretch.end:
            size, stored = stretch.largest_part, None
            if first < stretch.whole.sampled:
                # Only these games need their moves.
                size = min(size, stretch.whole.sampled - first)
            if self.checkpoint:
                stored = self.checkpoint.span_from(stretch.key, first)
                size = size if stretch.whole.plan.is_quick else min(size, _MOST_SEARCHED_GAMES)
            if stored and stored[0] <= first:
                end = min(stretch.end, stored[1])
            else:
                # No part ends between the two games of a pair.
                size = max(2, size - size % 2) if stretch.whole.plan.paired else max(1, size)
                end, stored = min(stretch.end, first + size, (stored or (stretch.end,))[0]), None
            yield _Piece(stretch, first, end, stored)
            first = end
