"""A Python function as an agent."""

import dataclasses
import weakref
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from awale import _core
from awale._agents.base import Agent
from awale._agents.evaluator import require_name
from awale._agents.labels import LABELS
from awale._common.args import choice, wrong_type
from awale._common.arrays import as_numpy
from awale._common.errors import ArgumentError
from awale._core import Game, Position


@dataclasses.dataclass(frozen=True, repr=False)
class Player(Agent):
    """Your own function as an agent.

    Args:
        function: Gets a list of running `Game`s, its own to keep, on the calling thread. It returns
            a move for each, as an index in the mover's row; or a dict with `move` and any labels.
        name: Stands for the function in stored settings.
    """

    function: Callable[[list[Game]], Any]
    _: dataclasses.KW_ONLY
    name: str | None = None

    _possible_labels = frozenset(LABELS)

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise wrong_type("function", "a callable that takes a list of games", self.function)
        require_name(self.name)

    def _native(self, rules: _core.Rules) -> _core.NativeAgent:
        # Python cannot collect a cycle through the core. Whoever holds its agent holds this one.
        owner = weakref.proxy(self)
        return _core.NativeAgent.external(lambda games: _ask(owner.function, games), False)


def _ask(
    function: Callable[[list[Game]], Any], games: list[Game]
) -> tuple[list[int], dict[str, NDArray[np.float32]]]:
    # Noted first, since the function may play on in its games.
    positions = [game.position for game in games]
    answer = function(games)
    given = dict(answer) if isinstance(answer, Mapping) else {"move": answer}
    if "move" not in given:
        raise ArgumentError(f'the player\'s dict has no "move" for {_name(positions, 0)}')
    moves = _column("move", given.pop("move"), (), "iu", positions)
    labels = {}
    for name, column in given.items():
        label = LABELS[choice("label of the player's", name, LABELS)]
        array = _column(name, column, label.shape(positions[0].rules.pits), "biuf", positions)
        low, high = label.bounds
        _require(label.out_of_range(array), f"{name} must be from {low:g} to {high:g}", positions)
        if name == "policy":
            legal = np.array([position.mask() for position in positions])
            _require((array > 0) & ~legal, "policy must be 0 for an illegal move", positions)
            _require(abs(array.sum(axis=1) - 1) > 0.01, "policy must add up to 1", positions)
        labels[name] = np.clip(array, low, high).astype(np.float32).ravel()
    return moves.astype(np.int64).tolist(), labels


def _column(
    name: str, given: Any, shape: tuple[int, ...], kinds: str, positions: list[Position]
) -> NDArray[Any]:
    """An array with a row of this shape for each game."""
    array, count = as_numpy(given), len(positions)
    if array.shape == (count, *shape) and array.dtype.kind in kinds:
        return array
    rows = given if isinstance(given, list | tuple) else array if array.ndim else []
    wanted = f"{shape[0]} numbers" if shape else "an integer" if name == "move" else "a number"
    for index, row in enumerate(map(as_numpy, rows[:count])):
        if row.shape != shape or row.dtype.kind not in kinds:
            raise ArgumentError(
                f"the player's {name} must be {wanted} for each game, but is "
                f"{str(rows[index])[:80]} for {_name(positions, index)}"
            )
    if len(rows) == count:
        return np.array([as_numpy(row) for row in rows])
    found = f"{len(rows):,}" if array.ndim else f"one {type(given).__name__} and no list"
    raise ArgumentError(
        f"the player must give a {name} for each of the {count:,} games in its list, but gave "
        f"{found}: see {_name(positions, min(len(rows), count - 1))}"
    )


def _require(faulty: NDArray[np.bool_], rule: str, positions: list[Position]) -> None:
    if faulty.any():
        game = _name(positions, int(np.argwhere(faulty)[0, 0]))
        raise ArgumentError(f"the player's {rule}, unlike that for {game}")


def _name(positions: list[Position], index: int) -> str:
    return f"games[{index}], at {positions[index]}"
