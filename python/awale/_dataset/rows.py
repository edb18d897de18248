"""Which rows of which shards a reader takes: the side of a split, and its part."""

import dataclasses
import math
from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from awale import _core
from awale._agents.labels import LABELS
from awale._common.long_call import LongCall
from awale._core import Rules
from awale._dataset.manifest import Manifest, Shard
from awale._games.columns import Columns
from awale._games.fields import Layouts
from awale._games.games import columns_of

# Where shards are few, each part takes a slice of several, so that its batches still mix.
_PIECES_PER_PART = 8
_GOLDEN = (math.sqrt(5) - 1) / 2


@dataclasses.dataclass(eq=False)
class Cut:
    """A split into two sides. The core reads its attributes."""

    by: str
    fraction: float
    seed: int

    def held_out(self, games: Columns, call: LongCall) -> NDArray[np.bool_]:
        return _core.held_out_rows(games, self, call)


class Piece(NamedTuple):
    """A range of the selected rows of one shard."""

    shard: int
    start: int
    stop: int


@dataclasses.dataclass(eq=False)
class Unique:
    """The first row of each position or board, among the rows that are otherwise selected."""

    by: str
    # For each shard, a bit for each row and the number that are set; once they are found.
    found: list[tuple[NDArray[np.uint8], int]] | None = None


@dataclasses.dataclass(frozen=True)
class Selection:
    shards: list[Shard]
    cut: Cut | None = None
    # The side of the cut.
    held_out: bool = False
    only_searched: bool = False
    unique: Unique | None = None
    # Empty unless the dataset was opened with `mixed_rules`.
    rule_sets: tuple[Rules, ...] = ()
    # With `only_searched`, a folder that lacks one of these labels gives no rows.
    labels: tuple[str, ...] = ()
    # The rows that have been counted, by shard and selection. Narrower selections share it.
    counts: dict[object, int] = dataclasses.field(default_factory=dict, compare=False)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"counts": {}} | state)

    @property
    def manifests(self) -> list[Manifest]:
        return list(dict.fromkeys(shard.manifest for shard in self.shards))

    def narrowed(self, only_searched: bool, labels: tuple[str, ...], unique: str | None) -> Self:
        """Itself if nothing changes, so that its first rows are not looked for again."""
        now = self.only_searched, self.labels, self.unique and self.unique.by
        if (only_searched, labels, unique) == now:
            return self
        firsts = Unique(unique) if unique else None
        return dataclasses.replace(self, only_searched=only_searched, labels=labels, unique=firsts)

    def _firsts(self, unique: Unique) -> list[tuple[NDArray[np.uint8], int]]:
        if unique.found is None:
            seen, found = _core.Seen(unique.by == "board", sum(self.most_rows())), []
            with LongCall(None, None, total=sum(s.entry.games for s in self.shards)) as call:
                for shard in self.shards:
                    games = columns_of(shard.load())
                    with shard.blamed():
                        keep = self._on_side(games)
                        keep = np.ones(games.rows, np.bool_) if keep is None else keep
                        seen.keep_new(
                            games, keep, (*self.rule_sets, games.rules).index(games.rules), call
                        )
                    found.append((np.packbits(keep), int(np.count_nonzero(keep))))
                    call.advance(len(games))
            unique.found = found
        return unique.found

    def _on_side(self, games: Columns) -> NDArray[np.bool_] | None:
        keep = None
        if self.cut is not None:
            keep = self.cut.held_out(games, LongCall(threads=1)) == self.held_out
        if self.only_searched:
            searched = games.label("searched") & (games.labels.keys() >= set(self.labels))
            keep = searched if keep is None else keep & searched
        return keep

    def most_rows(self) -> list[int]:
        """A bound on each shard's selected rows that costs no reading."""
        if self.only_searched:
            return [shard.entry.searched_rows or 0 for shard in self.shards]
        return [shard.entry.rows for shard in self.shards]

    def rows(self) -> list[int]:
        """Each shard's selected rows. Unless all are selected, counting them costs one reading."""
        if self.unique is not None:
            return [count for _, count in self._firsts(self.unique)]
        if self.cut is None and not self.only_searched:
            return self.most_rows()
        side = self.cut and dataclasses.astuple(self.cut), self.held_out
        keys = [(s.entry.sha256, side, self.only_searched, self.labels) for s in self.shards]
        with LongCall(None, None, total=sum(s.entry.games for s in self.shards)) as call:
            for shard, key in zip(self.shards, keys, strict=True):
                if key not in self.counts:
                    games = columns_of(shard.load())
                    with shard.blamed():
                        keep = self._on_side(games)
                    self.counts[key] = games.rows if keep is None else int(np.count_nonzero(keep))
                call.advance(shard.entry.games)
        return [self.counts[key] for key in keys]

    def flags(self, games: Columns, piece: Piece) -> NDArray[np.bool_] | None:
        """A flag for each row of the piece's shard, or `None` if the piece has them all."""
        rows = self.shards[piece.shard].entry.rows
        if self.unique is None:
            keep = self._on_side(games)
        else:
            keep = np.unpackbits(self._firsts(self.unique)[piece.shard][0], count=rows).view(
                np.bool_
            )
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


def held_by(manifests: Iterable[Manifest]) -> tuple[list[str], Layouts]:
    """The labels that any of these folders holds, and the user's columns, which they all hold."""
    each = list(manifests)
    labels = {name for manifest in each for name in manifest.held_labels}
    return [name for name in LABELS if name in labels], each[0].own if each else {}
