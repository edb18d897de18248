"""The columns of finished games. Every other module reaches them through `Columns`."""

from __future__ import annotations

import dataclasses
import math
import operator
from collections.abc import Iterable
from functools import cached_property, reduce
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from awale import _core
from awale._agents.labels import LABELS
from awale._common.errors import ArgumentError
from awale._core import Game, Rules
from awale._games.fields import Layout, Layouts

# Each column with a row per game: its dtype, and the shape of a row.
PER_GAME: dict[str, tuple[type[np.generic], tuple[int, ...]]] = {
    "plies": (np.int32, ()),
    "result": (np.int8, ()),
    "final_seeds": (np.int16, (2,)),
    "reason": (np.int8, ()),
}
_ROWS_AT_ONCE = 1 << 20


@dataclasses.dataclass(eq=False)
class Columns:
    """Games under one rule set. The core reads these attributes."""

    rules: Rules
    ids: range | NDArray[np.int64]
    # One row for all games, or one each: the numbers of a position's text, then the player to move.
    starts: NDArray[np.int8]
    plies: NDArray[np.int32]
    result: NDArray[np.int8]
    final_seeds: NDArray[np.int16]
    reason: NDArray[np.int8]
    moves: NDArray[np.int8] | None = None
    # The labels that were recorded, and the user's own columns.
    labels: dict[str, NDArray[Any]] = dataclasses.field(default_factory=dict)

    @classmethod
    def empty(cls, rules: Rules) -> Self:
        facts: Any = {n: np.empty((0, *shape), dtype) for n, (dtype, shape) in PER_GAME.items()}
        starts = _core.resolve_starts(None, rules, Rules)[1]
        return cls(rules, range(0), starts, **facts, moves=np.empty(0, np.int8))

    @classmethod
    def concat(cls, parts: Iterable[Columns], rows: int, labels: Iterable[str]) -> Self:
        """Joins parts that have `rows` moves and these `labels` in all.

        Each part's moves and labels are copied as it comes, so an iterator of parts is never held
        in memory beside the result.
        """
        heads: list[Columns] = []
        per_move: dict[str, NDArray[Any]] = {}
        at = 0
        for part in parts:
            heads.append(part.without_moves())
            if part.moves is not None:
                arrays = {"moves": part.moves} | {name: part.label(name) for name in labels}
                for name, array in arrays.items():
                    if name not in per_move:
                        per_move[name] = np.empty((rows, *array.shape[1:]), array.dtype)
                    # In steps, between which Ctrl-C is heard.
                    for first in range(0, len(array), _ROWS_AT_ONCE):
                        piece = array[first : first + _ROWS_AT_ONCE]
                        per_move[name][at + first :][: len(piece)] = piece
                at += len(part.moves)
        starts = heads[0].starts
        if not all(len(head.starts) == 1 and np.array_equal(head.starts, starts) for head in heads):
            spread = [np.broadcast_to(head.starts, (len(head), starts.shape[1])) for head in heads]
            # Broadcast rows are joined in Fortran order.
            starts = np.ascontiguousarray(np.concatenate(spread))
        ids = np.concatenate([head.id_array for head in heads])
        facts: Any = {name: np.concatenate([getattr(h, name) for h in heads]) for name in PER_GAME}
        return cls(
            heads[0].rules, ids, starts, **facts, moves=per_move.pop("moves", None), labels=per_move
        )

    @cached_property
    def id_array(self) -> NDArray[np.int64]:
        if not isinstance(self.ids, range):
            return self.ids
        ids = np.arange(len(self), dtype=np.int64)
        ids += self.ids.start
        return ids

    @cached_property
    def offsets(self) -> NDArray[np.int64] | None:
        if self.moves is None:
            return None
        offsets = np.zeros(len(self) + 1, np.int64)
        offsets[1:] = self.plies
        return np.cumsum(offsets, out=offsets)

    @property
    def rows(self) -> int:
        """The moves played, whether they were kept or not."""
        return int(self.plies.sum(dtype=np.int64))

    @property
    def label_names(self) -> list[str]:
        return [name for name in LABELS if name in self.labels]

    @property
    def own(self) -> Layouts:
        """The user's own columns."""
        return {name: Layout.of(array) for name, array in self.labels.items() if name not in LABELS}

    def kept_moves(self) -> tuple[NDArray[np.int8], NDArray[np.int64]]:
        """The moves and their offsets, or an error that says how to keep them."""
        if self.moves is None or self.offsets is None:
            raise ArgumentError("these games have no moves: play them with keep_moves=True")
        return self.moves, self.offsets

    def without_moves(self) -> Self:
        return dataclasses.replace(self, moves=None, labels={})

    def label(self, name: str) -> NDArray[Any]:
        """A label's array, which is blank if these games lack it. `searched` counts as one."""
        if name == "searched":
            return self._searched()
        if name in self.labels:
            return self.labels[name]
        return LABELS[name].blank_rows(self.rows, self.rules.pits)

    def filled(self, name: str, among: Any = slice(None)) -> NDArray[np.bool_]:
        """The rows where a label is not blank."""
        rows = self.label(name)[among]
        return rows if LABELS[name].is_flag else _core.filled_rows(name, as_bytes(rows))

    def _searched(self) -> NDArray[np.bool_]:
        """The rows that have every label which any row has. A flag is false without being blank."""
        each = [self.filled(name) for name in self.label_names if not LABELS[name].is_flag]
        given = [filled for filled in each if filled.any()]
        return reduce(operator.and_, given) if given else self.filled("proven")

    def count_labelled(self) -> int:
        """The rows that have any label."""
        first, *others = sorted(self.label_names, key=lambda name: self.labels[name].ndim)
        blank = np.flatnonzero(~self.filled(first))
        for name in others:
            blank = blank[~self.filled(name, blank)]
        return self.rows - len(blank)

    def game(self, index: int) -> Game:
        moves, offsets = self.kept_moves()
        start = self.starts[min(index, len(self.starts) - 1)]
        played = moves[offsets[index] : offsets[index + 1]]
        return _core.replay_game(
            self.rules, start, played, self.reason[index], self.result[index], bool(self.labels)
        )

    def take(self, indices: NDArray[np.int64]) -> Self:
        facts: Any = {name: getattr(self, name)[indices] for name in PER_GAME}
        starts = self.starts if len(self.starts) == 1 else self.starts[indices]
        taken = type(self)(self.rules, self.id_array[indices], starts, **facts)

        def gather(array: NDArray[Any]) -> NDArray[Any]:
            out = np.empty((taken.rows, *array.shape[1:]), array.dtype)
            _core.gather_rows(as_bytes(array), self.kept_moves()[1], indices, as_bytes(out))
            return out

        taken.moves = None if self.moves is None else gather(self.moves)
        taken.labels = {name: gather(array) for name, array in self.labels.items()}
        return taken

    def __len__(self) -> int:
        return len(self.plies)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Columns):
            return NotImplemented
        names = "id_array", "moves", *PER_GAME
        return (
            (self.rules, self.own) == (other.rules, other.own)
            and all(np.array_equal(getattr(self, name), getattr(other, name)) for name in names)
            and all(
                np.array_equal(self.label(n), other.label(n), equal_nan=True)
                for n in self.labels | other.labels
            )
            and bool(np.all(self.starts == other.starts))
        )


def as_bytes(array: NDArray[Any]) -> NDArray[np.uint8]:
    """A view with the bytes of each row in a row."""
    return array.reshape(len(array), math.prod(array.shape[1:])).view(np.uint8)


def start_text(row: NDArray[np.int8]) -> str:
    return "-".join([*map(str, row[:-1].tolist()), "SN"[row[-1]]])
