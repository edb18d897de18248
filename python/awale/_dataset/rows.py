"""Which rows of which shards a reader takes: the side of a split, and its part."""

import dataclasses
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from awale import _core
from awale._dataset.manifest import Shard
from awale._games.columns import Columns
from awale._games.games import columns_of
from awale._runtime.long_call import LongCall

# Where shards are few, each part takes a slice of several, so that its batches still mix.
_PIECES_PER_PART = 8
_GOLDEN = (math.sqrt(5) - 1) / 2


@dataclasses.dataclass(eq=False)
class Cut:
    """A split into two sides. The core reads its attributes."""

    by: str
    fraction: float
    seed: int
    # Each shard's held-out rows, then those of them that were searched; once they are counted.
    counts: list[tuple[int, int]] | None = None

    def held_out(self, games: Columns, call: LongCall) -> NDArray[np.bool_]:
        return _core.held_out_rows(games, self, call)

    def count(self, shards: list[Shard]) -> list[tuple[int, int]]:
        if self.counts is None:
            counts = []
            with LongCall(None, None, total=sum(s.entry.games for s in shards)) as call:
                for shard in shards:
                    games = columns_of(shard.load())
                    with shard.blamed():
                        flags = self.held_out(games, call)
                    searched = flags & games.label("searched")
                    counts.append((int(np.count_nonzero(flags)), int(np.count_nonzero(searched))))
                    call.advance(len(games))
            self.counts = counts
        return self.counts


class Piece(NamedTuple):
    """A range of the selected rows of one shard."""

    shard: int
    start: int
    stop: int


@dataclasses.dataclass(frozen=True)
class Selection:
    shards: list[Shard]
    cut: Cut | None = None
    # The side of the cut.
    held_out: bool = False
    only_searched: bool = False

    def most_rows(self) -> list[int]:
        """A bound on each shard's selected rows that costs no reading."""
        if self.only_searched:
            return [shard.entry.searched_rows or 0 for shard in self.shards]
        return [shard.entry.rows for shard in self.shards]

    def rows(self) -> list[int]:
        """Each shard's selected rows. A split is read once to count them."""
        if self.cut is None:
            return self.most_rows()
        held = [counts[self.only_searched] for counts in self.cut.count(self.shards)]
        return held if self.held_out else np.subtract(self.most_rows(), held).tolist()

    def flags(self, games: Columns, piece: Piece) -> NDArray[np.bool_] | None:
        """A flag for each row of the piece's shard, or `None` if the piece has them all."""
        rows, keep = self.shards[piece.shard].entry.rows, None
        if self.cut is not None:
            keep = self.cut.held_out(games, LongCall(threads=1)) == self.held_out
        if self.only_searched:
            keep = games.label("searched") if keep is None else keep & games.label("searched")
        if keep is None:
            if (piece.start, piece.stop) != (0, rows):
                keep = np.zeros(rows, np.bool_)
                keep[piece.start : piece.stop] = True
        elif piece.start > 0 or piece.stop < np.count_nonzero(keep):
            selected = np.flatnonzero(keep)
            keep[selected[: piece.start]] = keep[selected[piece.stop :]] = False
        return keep


def whole(rows: list[int]) -> list[Piece]:
    return [Piece(shard, 0, count) for shard, count in enumerate(rows) if count]


def share(pieces: list[Piece], index: int, parts: int) -> list[Piece]:
    """One of `parts` disjoint shares, whose sizes differ by a row at most. No seed plays a part."""
    if parts == 1 or not pieces:
        return pieces
    total = sum(piece.stop - piece.start for piece in pieces)
    low, high = total * index // parts, total * (index + 1) // parts
    # In this order any run of pieces is spread evenly over the folders of a replay window.
    spread = [pieces[at] for at in np.argsort(np.arange(len(pieces)) * _GOLDEN % 1, kind="stable")]
    slices = min(parts, -(-_PIECES_PER_PART * parts // len(pieces)))
    taken, passed = [], 0
    for cut in range(slices):
        for shard, first, last in spread:
            start, stop = (first + (last - first) * edge // slices for edge in (cut, cut + 1))
            wanted = Piece(
                shard, max(start, start + low - passed), min(stop, start + high - passed)
            )
            if wanted.start < wanted.stop:
                taken.append(wanted)
            passed += stop - start
        if passed >= high:
            break
    return sorted(taken)
