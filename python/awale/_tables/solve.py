"""The value of a whole game."""

from awale import _core
from awale._common.files import StrPath, checked_path
from awale._common.long_call import LongCall
from awale._core import Game, Position, Rules
from awale._tables.build import check_disk
from awale._tables.probe import Probe, bounds_text
from awale._tables.tablebase import Tablebase, Threads


def solve(
    rules: Rules | str | None = None,
    *,
    start: Position | str | None = None,
    path: StrPath | None = None,
    threads: Threads = None,
    progress: bool | None = None,
) -> Probe:
    """The value of a position, by default the start, and of each move, for the player to move.

    It is a margin over the seeds on the board: add those already captured, such as a komi.

    Under rules with `stores` it searches, down into a table that it builds on the way. After
    Ctrl-C, `.partial` is then a `Probe` of the bounds proved so far. Under other rules it builds
    the table of every board with as many seeds, so only small ones fit. `path` keeps the table.
    """
    position = Game(rules, start).position
    if is_searched(position.rules):
        return search(position, path, threads, progress)
    seeds = int(position.pits.sum())
    table = Tablebase.build(seeds, position.rules, path=path, threads=threads, progress=progress)
    return table.probe(position)


def is_searched(rules: Rules) -> bool:
    """With stores no position recurs, so a search proves a value without a whole table."""
    return rules.stores != "none"


def search(
    position: Position, path: StrPath | None, threads: Threads, progress: bool | None
) -> Probe:
    folder = None if path is None else checked_path("path", path)
    if folder is not None:
        check_disk(folder, 0)
    solution = _core.NativeSolution(position, folder)

    def proved(_: object = None) -> Probe:
        (low, high), moves = solution.probe()
        return Probe(position, low, high, dict(moves))

    with LongCall(threads, progress, unit="positions", partial=proved) as call:
        while not solution.finished:
            call.advance(solution.advance(call))
            probe = proved()
            known = sum(low == high for low, high in probe.moves.values())
            value = bounds_text(probe.low, probe.high)
            call.remark(f"value {value}, {known} of {len(probe.moves)} moves solved")
    return proved()
