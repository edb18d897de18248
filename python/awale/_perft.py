"""Counting move sequences."""

from typing import SupportsIndex

from awale import _core
from awale._common.args import integer, wrong_type
from awale._common.long_call import LongCall
from awale._core import Position, Rules


def perft(
    depth: SupportsIndex,
    position: Position | str | None = None,
    rules: Rules | str | None = None,
    *,
    threads: SupportsIndex | None = None,
    progress: bool | None = None,
) -> int:
    """The number of move sequences of exactly `depth` plies, at most 1,000, from a position.

    A position has no history, so repetition and ply limits end no sequence.
    """
    if not isinstance(position, Position | str | None):
        raise wrong_type("position", "a Position or its text", position)
    depth, start = integer("depth", depth), Position(position, rules)
    with LongCall(threads, progress, unit="sequences") as call:
        return _core.perft(start, depth, call)
