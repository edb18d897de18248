"""What a dataset holds, at a glance."""

from typing import Any

import numpy as np

from awale import _core
from awale._common.long_call import LongCall
from awale._common.text import counted, size_text
from awale._dataset.manifest import Shard
from awale._dataset.rows import Cut
from awale._games.games import columns_of

# Past this, a sample of at least half as many is kept: a standard error of about 0.12%.
EXACT_UP_TO = 1_500_000


class Report(dict[str, Any]):
    """A dict of counts, ready for JSON, that prints as a short table.

    `estimated` names the entries that are not exact. docs/datasets.md defines each entry.
    """

    def __repr__(self) -> str:
        lines = [f"{label:<28}{value:>19}   {note}".rstrip() for label, value, note in self._rows()]
        return "\n".join([self._title(), *lines])

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(repr(self))

    def _title(self) -> str:
        games, shards = counted(self["games"], "game"), counted(self["shards"], "shard")
        return f"{games} of {self['rules']}: {size_text(self['bytes'])} in {shards}"

    def _rows(self) -> list[tuple[str, str, str]]:
        def row(label: str, name: str, total: str, of: str = "") -> tuple[str, str, str]:
            note = f"{self[name] / self[total]:6.1%} of {of or total}" if self[total] else ""
            if name in self["estimated"]:
                return label, f"about {float(f'{self[name]:.3g}'):,.0f}", f"{note} (estimated)"
            return label, f"{self[name]:,}", note

        return [
            row("Distinct games", "distinct_games", "games"),
            row("South wins", "south_wins", "games"),
            row("Draws", "draws", "games"),
            row("North wins", "north_wins", "games"),
            ("Rows", f"{self['rows']:,}", ""),
            row("Distinct positions", "distinct_positions", "rows"),
            row("Duplicate positions", "duplicate_positions", "rows"),
            row("Distinct boards", "distinct_boards", "rows"),
            row("Mover goes on to win", "won_rows", "rows"),
            row("Mover goes on to draw", "drawn_rows", "rows"),
            row("Mover goes on to lose", "lost_rows", "rows"),
            row("Forced moves", "forced_moves", "rows"),
            row("Searched", "searched_rows", "rows"),
            row(
                f"Leaked by a {100 * self['split_fraction']:g}% game split",
                "leaked_rows",
                "validation_rows",
                of="validation rows",
            ),
        ]


def report(rules: str, shards: list[Shard], by_game: Cut, call: LongCall) -> Report:
    rows = sum(shard.entry.rows for shard in shards)
    counter, results = _core.Counter(by_game, EXACT_UP_TO, rows), np.zeros(3, np.int64)
    searched = 0
    for shard in shards:
        games = shard.load()
        with shard.blamed():
            counter.add(columns_of(games), call)
        results += np.bincount(games.result + 1, minlength=3)
        if shard.entry.searched_rows:
            searched += int(np.count_nonzero(columns_of(games).label("searched")))
        call.advance(len(games))
    counts = {name: count for name, count, _ in counter.counts()}
    estimated = [name for name, _, exact in counter.counts() if not exact]
    if "distinct_positions" in estimated:
        estimated.append("duplicate_positions")
    total = int(results.sum())
    # An estimate may overshoot what it cannot exceed.
    for name, most in ("games", total), ("positions", rows), ("boards", rows):
        counts[f"distinct_{name}"] = min(counts[f"distinct_{name}"], most)
    return Report(
        rules=rules,
        games=total,
        rows=rows,
        shards=len(shards),
        bytes=sum(shard.entry.bytes for shard in shards),
        searched_rows=searched,
        south_wins=int(results[2]),
        draws=int(results[1]),
        north_wins=int(results[0]),
        **counts,
        duplicate_positions=rows - counts["distinct_positions"],
        split_fraction=by_game.fraction,
        estimated=estimated,
    )
