"""Cutting games into parts, and getting each from a checkpoint, a worker or this process."""

from __future__ import annotations

import contextlib
import dataclasses
import itertools
import os
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import NamedTuple

from awale._runs.checkpoint import Checkpoint, Key
from awale._runs.part import Part, Played
from awale._runtime.executor import Executor, run_in_order
from awale._runtime.long_call import LongCall

# With a checkpoint, parts grow from a few games until they take this long.
_SECONDS_A_PART = 15.0
_GROWTH = 4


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
    _sizes: dict[Key, int] = dataclasses.field(default_factory=dict)

    def play(
        self,
        stretches: Iterable[Stretch],
        finish: Callable[[Played], Played] = lambda played: played,
    ) -> Generator[tuple[Stretch, list[Played]], None, None]:
        """Each stretch with its parts. `finish` runs here on each new part, before it is stored."""
        pieces, sent = itertools.tee(piece for stretch in stretches for piece in self._cut(stretch))
        tasks = ((piece.part,) for piece in sent if not piece.stored)
        parts: list[Played] = []
        with contextlib.closing(
            run_in_order(self.executor, Part.play, tasks, self.call)
        ) as results:
            for stretch, first, end, stored in pieces:
                if self.checkpoint and stored:
                    played = self.checkpoint.read(stretch.key, stored)
                    parts.append(played.cut(first - stored[0], end - stored[0]))
                else:
                    parts.append(played := finish(next(results)))
                    if self.checkpoint:
                        self.checkpoint.write(stretch.key, first, played)
                        growth = min(_GROWTH, _SECONDS_A_PART / (played.seconds + 1e-6))
                        wanted, known = int(growth * (end - first)), self._sizes.get(stretch.key, 0)
                        self._sizes[stretch.key] = max(wanted, known if growth > 1 else 0)
                self.call.advance(end - first)
                if end == stretch.end:
                    yield stretch, parts
                    parts = []

    def _cut(self, stretch: Stretch) -> Iterator[_Piece]:
        first = stretch.first
        while first < stretch.end:
            size, stored = stretch.largest_part, None
            if self.checkpoint:
                stored = self.checkpoint.span_from(stretch.key, first)
                size = min(size, self._sizes.get(stretch.key, self._first_size(stretch)))
            if stored and stored[0] <= first:
                end = min(stretch.end, stored[1])
            else:
                # No part ends between the two games of a pair.
                size = max(2, size - size % 2) if stretch.whole.plan.paired else max(1, size)
                end, stored = min(stretch.end, first + size, (stored or (stretch.end,))[0]), None
            yield _Piece(stretch, first, end, stored)
            first = end

    def _first_size(self, stretch: Stretch) -> int:
        if stretch.whole.plan.is_quick:
            return stretch.largest_part
        return 2 * (self.call.threads or (1 if self.executor else os.cpu_count() or 1))
