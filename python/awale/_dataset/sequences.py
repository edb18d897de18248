"""One pass over a dataset's whole games, in bounded memory."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from awale._common.long_call import LongCall
from awale._dataset.batches import Batches, Pass, windows
from awale._dataset.rows import share, whole
from awale._games.rows import Batch, fill, padded

# Games of about so many rows in all are replayed at a time, from every shard of a window.
_ROWS_AT_ONCE = 1 << 19


class Sequences(Batches):
    """An iterator over one pass of padded games. `seed` is the seed of its shuffle."""

    _unit = "game"

    def _read(self) -> Iterator[Batch]:
        self._options.selection.require_whole_games()
        return _batches(self._options)


def _batches(options: Pass) -> Iterator[Batch]:
    random = np.random.default_rng([options.seed or 0, *options.parts[0]])
    # The games that did not fill a batch wait for the next ones.
    waiting: list[tuple[Batch, np.ndarray]] = []
    for parts, is_last in _refills(options, random):
        if not (parts := waiting + parts):
            return
        rows = {name: np.concatenate([part[name] for part, _ in parts]) for name in options.fields}
        plies = np.concatenate([plies for _, plies in parts])
        firsts = np.cumsum(plies, dtype=np.int64) - plies
        order = random.permutation(len(plies)) if options.shuffle else np.arange(len(plies))
        end = len(order) if is_last else len(order) - len(order) % options.size
        for games in (order[at : at + options.size] for at in range(0, end, options.size)):
            yield fill(padded(options.layouts, plies[games], options.length), rows, firsts[games])
        left = np.isin(np.arange(len(plies)), order[end:])
        waiting = [({n: a[np.repeat(left, plies)] for n, a in rows.items()}, plies[left])]


def _refills(
    options: Pass, random: np.random.Generator
) -> Iterator[tuple[list[tuple[Batch, np.ndarray]], bool]]:
    """The rows and the plies of some games from each shard of a window, and whether that is all."""
    selection = options.selection
    # These pieces count games, not rows.
    pieces = share(whole([shard.entry.games for shard in selection.shards]), *options.parts[0])
    for window in windows(pieces, selection.shards, random if options.shuffle else None):
        opened = []
        for piece in window:
            replay = selection.replay(shard := selection.shards[piece.shard])
            games = selection.whole_games(shard, replay.games)
            games = games[(piece.start <= games) & (games < piece.stop)]
            opened.append((replay, random.permutation(games) if options.shuffle else games))
        turns = 1 + sum(int(it.games.plies[games].sum()) for it, games in opened) // _ROWS_AT_ONCE
        for turn in range(turns):
            taken = [it.take(np.array_split(games, turns)[turn]) for it, games in opened]
            yield [(it.rows(options.layouts, LongCall(1)), it.games.plies) for it in taken], False
    yield [], True
