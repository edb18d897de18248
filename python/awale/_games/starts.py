"""Where games start."""

import functools
import hashlib
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from awale import _core
from awale._agents.base import Agent, rules_for
from awale._common.args import is_collection, wrong_type
from awale._common.arrays import checked_observations
from awale._common.errors import ArgumentError
from awale._common.long_call import LongCall
from awale._core import Position, Rules
from awale._games.columns import start_text

Start = Position | str | Iterable[Position | str] | NDArray[np.integer[Any]] | None


def checked_starts(
    start: Any, rules: Rules | str | None, *agents: Agent | None, default: str = "abapa"
) -> tuple[Rules, NDArray[np.int8]]:
    """The rules, and a row for each start as `Columns` holds them."""
    chosen = functools.partial(rules_for, rules, *agents, default=default)
    if not (isinstance(start, np.ndarray) and start.dtype.kind in "iuf"):
        with LongCall():
            return _core.resolve_starts(start, rules, chosen)
    rules = chosen()
    rows = checked_observations(start[None] if start.ndim == 1 else start, rules, name="start")
    if (wrong := np.flatnonzero(rows.sum(axis=1) != rules.total_seeds)).size:
        raise ArgumentError(
            f'start[{wrong[0]}] holds {rows[wrong[0]].sum()} seeds, and the rules "{rules}" have '
            f"{rules.total_seeds}"
        )
    return rules, np.pad(rows, ((0, 0), (0, 1)))


def for_any_rules(start: Any) -> Any:
    """`start` in a form that can be read again and again, under other rules than its own."""
    if isinstance(start, Position):
        return str(start)
    if isinstance(start, str | bytes | np.ndarray) or not is_collection(start):
        return start
    texts = []
    for each in start:
        if not isinstance(each, Position | str | None):
            raise wrong_type("each start", "a Position or its text", each)
        texts.append(str(each) if isinstance(each, Position) else each)
    return texts


def are_alike(starts: NDArray[np.int8], opening_plies: int) -> bool:
    """Whether every game reaches the agents in the same position."""
    return not opening_plies and bool((starts == starts[:1]).all())


def require_some(starts: NDArray[np.int8]) -> None:
    if not len(starts):
        raise ArgumentError("start is empty: give at least one position, or None")


def stored_starts(starts: NDArray[np.int8]) -> Any:
    """As settings hold them."""
    if len(starts) == 1:
        return start_text(starts[0])
    return {"count": len(starts), "sha256": hashlib.sha256(starts.data).hexdigest()}
