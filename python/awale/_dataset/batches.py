"""One pass over a dataset's rows, in bounded memory.

A shuffled pass holds a window of shards drawn at random. It replays about a million rows at a
time, from games drawn at random from all of those shards, and shuffles the rows.
"""

from __future__ import annotations

import dataclasses
import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, Self, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from awale import _core
from awale._agents.labels import LABELS
from awale._common.args import choice, flag, integer, is_collection, seed_or_entropy, wrong_type
from awale._common.errors import ArgumentError
from awale._common.lock import ForkSafeLock
from awale._common.long_call import LongCall
from awale._common.text import counted
from awale._core import Rules
from awale._dataset.manifest import Shard
from awale._dataset.rows import Piece, Selection, held_by, share, whole
from awale._games import fields as field
from awale._games.columns import Columns
from awale._games.rows import Batch

Part = tuple[SupportsIndex, SupportsIndex]

_BUFFER_ROWS = 1 << 20
_WINDOW_BYTES = 48 << 20
_FEWEST_IN_WINDOW, _MOST_IN_WINDOW = 4, 256
_MOST_PARTS = 1 << 16


@dataclasses.dataclass(frozen=True)
class Pass:
    """The checked options of `batches`."""

    rules: Rules
    selection: Selection
    size: int
    shuffle: bool
    seed: int | None
    # A part, then a part of that part, and so on: ranks, then their loader workers.
    parts: tuple[tuple[int, int], ...]
    drop_last: bool
    fields: list[str]
    # Of `sequences`.
    length: int | None = None

    @classmethod
    def checked(
        cls,
        rules: Rules,
        selection: Selection,
        size: SupportsIndex,
        *,
        shuffle: bool = True,
        seed: SupportsIndex | None = None,
        part: Part = (0, 1),
        drop_last: bool = False,
        fields: str | Iterable[str] | None = None,
        only_searched: bool = False,
        unique: str | None = None,
    ) -> Self:
        names = list(field.chosen(fields, rules.pits, *held_by(selection.manifests)))
        held = held_by(selection.manifests)[0]
        labels = field.searched_labels(names, held) if flag("only_searched", only_searched) else ()
        unique = None if unique is None else choice("kind of unique", unique, ("position", "board"))
        return cls(
            rules,
            selection.narrowed(bool(only_searched), labels, unique),
            size=integer("size", size, low=1),
            shuffle=flag("shuffle", shuffle),
            seed=None if seed is None else seed_or_entropy(seed),
            parts=(_checked_part(part),),
            drop_last=flag("drop_last", drop_last),
            fields=names + ["rule_set"] * bool(fields is None and selection.rule_sets),
        )

    @property
    def layouts(self) -> field.Layouts:
        return field.chosen(self.fields, self.rules.pits, *held_by(self.selection.manifests))


class Batches(Iterator[Batch]):
    """An iterator over one pass. `seed` is the seed of its shuffle.

    A copy or a pickle goes on from the same batch, and so does the pass after an exception.
    """

    _given: int
    _unit = "row"

    def __init__(self, options: Pass, epoch: int = 0, given: int = 0) -> None:
        seeded = dataclasses.replace(options, seed=seed_or_entropy(options.seed))
        self.__setstate__((seeded, epoch, given))
        self._batches: Iterator[Batch] | None = self._read_the_rest()

    def __next__(self) -> Batch:
        with LongCall(), self._lock():
            # A generator that has raised is over, so it is put back only after it has answered.
            batches, self._batches = self._batches, None
            batches = batches or self._read_the_rest()
            batch = next(batches, None)
            self._batches, self._given = batches, self._given + (batch is not None)
        if batch is None:
            raise StopIteration
        return batch

    def __getstate__(self) -> tuple[Pass, int, int]:
        return self._options, self._epoch, self._given

    def __setstate__(self, state: tuple[Pass, int, int]) -> None:
        self._options, self._epoch, self._given = state
        self.seed = seed_or_entropy(self._options.seed)
        self._lock, self._batches = ForkSafeLock("iterator"), None

    def __repr__(self) -> str:
        order = f"shuffled with seed {self.seed}" if self._options.shuffle else "in order"
        return f"<Batches of {counted(self._options.size, self._unit)}, {order}>"

    def _read_the_rest(self) -> Iterator[Batch]:
        return itertools.islice(self._read(), self._given, None)

    def _read(self) -> Iterator[Batch]:
        return _Reader(self._options, self._epoch).read()


class _Reader:
    """The work of one pass. Making one refuses what would fail later."""

    def __init__(self, options: Pass, epoch: int) -> None:
        self._options, self._shards = options, options.selection.shards
        self._layouts, own = options.layouts, held_by(options.selection.manifests)[1]
        self._replayed = field.of_replay(self._layouts, own)
        self._labels = [name for name in options.fields if name not in self._replayed]
        key = (epoch, *(number for part in options.parts for number in part))
        self._random = np.random.default_rng(np.random.SeedSequence(options.seed, spawn_key=key))

        count = math.prod(parts for _, parts in options.parts)
        rows = (
            options.selection.rows()
            if count > 1 or options.selection.unique
            else options.selection.most_rows()
        )
        self._pieces = whole(rows)
        for part in options.parts:
            self._pieces = share(self._pieces, *part)
        # Better now than hours into training.
        for piece in self._pieces:
            self._shards[piece.shard].check_present()
        if options.drop_last:
            self._most_rows = sum(rows) // count // options.size * options.size
        else:
            self._most_rows = sum(piece.stop - piece.start for piece in self._pieces)
        size = min(options.size, self._most_rows)
        need = size * field.row_bytes(self._layouts)
        _core.check_memory(f"a batch of {size} rows", need, "ask for smaller batches")

    def read(self) -> Iterator[Batch]:
        options, left = self._options, self._most_rows
        blanks = [_blank(name, self._layouts[name], options.rules) for name in self._labels]
        buffer = _core.ShuffleBuffer(options.selection.rule_sets or [options.rules], blanks)
        steps = self._refill(buffer)
        while left:
            size, filled = min(options.size, left), 0
            batch = field.empty_rows(self._layouts, size)
            while filled < size and (len(buffer) or next(steps, False)):
                rows = min(size - filled, len(buffer))
                span = slice(filled, filled + rows)
                out = batch.copy() if rows == size else {n: a[span] for n, a in batch.items()}
                stored = [_bytes(out.pop(name)) for name in self._labels]
                buffer.take(rows, out, stored)
                filled += rows
            if filled < size:
                if filled and not options.drop_last:
                    yield {name: array[:filled].copy() for name, array in batch.items()}
                return
            left -= size
            yield batch

    def _refill(self, buffer: _core.ShuffleBuffer) -> Iterator[bool]:
        """Each step puts the next rows in the buffer."""
        random = self._random if self._options.shuffle else None
        for window in windows(self._pieces, self._shards, random):
            opened = [self._open(piece) for piece in window]
            rows = sum(piece.rows for piece in opened)
            refills = max(1, -(-rows // _BUFFER_ROWS))
            for turn in range(refills):
                buffer.reset(min(rows, _BUFFER_ROWS))
                for piece in opened:
                    piece.add_to(buffer, turn, refills)
                if self._options.shuffle:
                    buffer.shuffle(int(self._random.integers(2**63)))
                yield True
            # Before the next window is read.
            del opened

    def _open(self, piece: Piece) -> _OpenPiece:
        shard = self._shards[piece.shard]
        games = (replay := self._options.selection.replay(shard)).games
        with shard.blamed():
            keep = self._options.selection.flags(games, piece)
        order = np.arange(len(games), dtype=np.int64)
        if self._options.shuffle:
            self._random.shuffle(order)
        rows = shard.entry.rows if keep is None else int(np.count_nonzero(keep))
        blank = (LABELS.keys() - games.labels.keys()) | (
            set() if games.label_names else {"searched"}
        )
        labels = [None if name in blank else _bytes(replay.stored(name)) for name in self._labels]
        return _OpenPiece(shard, games, labels, keep, order, rows)


def windows(
    pieces: list[Piece], shards: list[Shard], random: np.random.Generator | None
) -> list[list[Piece]]:
    """The pieces that are held together. Without `random`, each alone and in order."""
    if random is None:
        return [[piece] for piece in pieces]
    found: list[list[Piece]] = [[]]
    held = 0
    for at in random.permutation(len(pieces)):
        size, count = shards[pieces[at].shard].entry.bytes, len(found[-1])
        if count >= _MOST_IN_WINDOW or (count >= _FEWEST_IN_WINDOW and held + size > _WINDOW_BYTES):
            found.append([])
            held = 0
        found[-1].append(pieces[at])
        held += size
    if len(found) > 1:
        # The pass must not end on a shard or two alone.
        last = found[-2] + found[-1]
        found[-2:] = last[::2], last[1::2]
    return found


class _OpenPiece(NamedTuple):
    shard: Shard
    games: Columns
    labels: list[NDArray[np.uint8] | None]
    keep: NDArray[np.bool_] | None
    order: NDArray[np.int64]
    rows: int

    def add_to(self, buffer: _core.ShuffleBuffer, turn: int, turns: int) -> None:
        games, count = self.games, len(self.order)
        # In the order of their moves in memory: the buffer is shuffled anyway.
        chosen = np.sort(self.order[count * turn // turns : count * (turn + 1) // turns])
        with self.shard.blamed():
            buffer.add(games, self.labels, self.keep, chosen)


def _bytes(array: NDArray[Any]) -> NDArray[np.uint8]:
    return array.reshape(-1).view(np.uint8)


def _blank(name: str, layout: field.Layout, rules: Rules) -> bytes:
    """One row of a stored field, for games that lack it."""
    if name in LABELS:
        return LABELS[name].blank_rows(1, rules.pits).tobytes()
    return bytes(field.row_bytes({name: layout}))


def _checked_part(part: object) -> tuple[int, int]:
    if isinstance(part, str | bytes) or not (
        is_collection(part) and isinstance(part, Sequence | np.ndarray)
    ):
        raise wrong_type("part", "a pair (i, n)", part)
    if len(part) != 2:
        raise ArgumentError(f"part must be a pair (i, n), not {len(part)} numbers")
    parts = integer("n in part=(i, n)", part[1], 1, _MOST_PARTS)
    return integer("i in part=(i, n)", part[0], 0, parts - 1), parts
