"""Which rows of which shards a reader takes: those of a view, and its part of them."""

import dataclasses
import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from awale import _core
from awale._agents.labels import LABELS
from awale._common.errors import ArgumentError
from awale._common.long_call import LongCall
from awale._core import Rules
from awale._dataset.manifest import Manifest, Shard
from awale._games.columns import Columns
from awale._games.fields import Layouts
from awale._games.games import columns_of
from awale._games.rows import Replay

# Where shards are few, each part takes a slice of several, so that its batches still mix.
_PIECES_PER_PART = 8
_GOLDEN = (math.sqrt(5) - 1) / 2


# By a shard's folder and first id: a bit for each of its rows, and how many are set.
Kept = dict[tuple[Path, int], tuple[NDArray[np.uint8], int]]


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
    # What `where` has kept, and the folders that the field `source` counts.
    kept: Kept | None = None
    folders: tuple[Path, ...] = ()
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
                        keep = self.on_side(shard, games)
                        keep = np.ones(games.rows, np.bool_) if keep is None else keep
                        seen.keep_new(
                            games, keep, (*self.rule_sets, games.rules).index(games.rules), call
                        )
                    found.append((np.packbits(keep), int(np.count_nonzero(keep))))
                    call.advance(len(games))
            unique.found = found
        return unique.found

    def replay(self, shard: Shard) -> Replay:
        games, folder = shard.load(), shard.manifest.folder
        source = self.folders.index(folder) if self.folders else 0
        rule_set = (*self.rule_sets, games.rules).index(games.rules)
        return Replay(columns_of(games), games.settings, source, rule_set)

    def whole_games(self, shard: Shard, games: Columns) -> NDArray[np.int64]:
        """The indices of the shard's selected games. Refuses a selection that cuts through any."""
        if (keep := self.on_side(shard, games)) is None:
            return np.arange(len(games))
        kept = np.diff(np.concatenate([[0], np.cumsum(keep)])[games.kept_moves()[1]])
        if ((kept > 0) & (kept < games.plies)).any():
            raise ArgumentError(
                "this view cuts through games: split by game, and let where() keep whole games"
            )
        is_chosen = kept > 0
        if self.cut and self.kept is None and not games.plies.all():
            # One row for each game, so that a game without moves has a side too.
            ones = np.ones(len(games), np.int32)
            stubs = dataclasses.replace(games, plies=ones, moves=ones.astype(np.int8), labels={})
            is_chosen = self.cut.held_out(stubs, LongCall()) == self.held_out
        return np.flatnonzero(is_chosen)

    def require_whole_games(self) -> None:
        if self.cut and self.cut.by != "game":
            raise ArgumentError(f"a split by {self.cut.by} cuts through games: split by game")

    def on_side(self, shard: Shard, games: Columns) -> NDArray[np.bool_] | None:
        """A flag for each row, or `None` for all. `unique` plays no part."""
        keep = None
        if self.kept is not None:
            keep = np.unpackbits(self.kept[shard.key][0], count=shard.entry.rows).view(np.bool_)
        if self.cut is not None:
            side = self.cut.held_out(games, LongCall(threads=1)) == self.held_out
            keep = side if keep is None else keep & side
        if self.only_searched:
            searched = games.label("searched") & (games.labels.keys() >= set(self.labels))
            keep = searched if keep is None else keep & searched
        return keep

    def most_rows(self) -> list[int]:
        """A bound on each shard's selected rows that costs no reading."""
        if self.kept is not None:
            return [self.kept[shard.key][1] for shard in self.shards]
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
        keys = [(s.key, side, self.only_searched, self.labels) for s in self.shards]
        with LongCall(None, None, total=sum(s.entry.games for s in self.shards)) as call:
            for shard, key in zip(self.shards, keys, strict=True):
                if key not in self.counts:
                    games = columns_of(shard.load())
                    with shard.blamed():
                        keep = self.on_side(shard, games)
                    self.counts[key] = games.rows if keep is None else int(np.count_nonzero(keep))
                call.advance(shard.entry.games)
        return [self.counts[key] for key in keys]

    def flags(self, games: Columns, piece: Piece) -> NDArray[np.bool_] | None:
        """A flag for each row of the piece's shard, or `None` if the piece has them all."""
        rows = self.shards[piece.shard].entry.rows
        if self.unique is None:
            keep = self.on_side(self.shards[piece.shard], games)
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
