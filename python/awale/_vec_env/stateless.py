"""The rules on batches of observations, and their encodings for networks."""

from typing import Literal, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, NDArray

from awale import _core
from awale._common.args import choice, integer
from awale._common.arrays import checked_actions, checked_observations
from awale._common.errors import ArgumentError
from awale._common.long_call import LongCall
from awale._core import Rules

Encoding = Literal["scaled", "one_hot"]
ENCODINGS = ("scaled", "one_hot")
# A smaller batch is soon done, and is not worth handing to another thread.
_MOST_ROWS_UNWATCHED = 16_384


def legal_mask(obs: ArrayLike, rules: Rules | str | None = None) -> NDArray[np.bool_]:
    """The legal moves of observations `(n, 2*pits + 2)`, as bool `(n, pits)`.

    A row is all false where the position ends the game. An observation has no history, so
    repetition and ply limits never end it.
    """
    rules = Rules(rules)
    with LongCall(threads=1) as call:
        obs = checked_observations(obs, rules)
        return _core.legal_mask(obs, rules, _if_long(call, obs))


def apply_moves(
    obs: ArrayLike, actions: ArrayLike, rules: Rules | str | None = None
) -> tuple[NDArray[np.int8], NDArray[np.bool_]]:
    """Play one of `actions` `(n,)` in each of the observations `(n, 2*pits + 2)`.

    Returns the next observations, from the side of whoever moves next, and bool `(n,)`: whether
    that is the other player. It is not after an extra move, or when the other player passes.
    """
    rules = Rules(rules)
    with LongCall(threads=1) as call:
        obs = checked_observations(obs, rules)
        actions = checked_actions(actions, len(obs), "observation")
        return _core.apply_moves(obs, actions, rules, _if_long(call, obs))


def encode(
    obs: ArrayLike,
    rules: Rules | str | None = None,
    encoding: Encoding = "one_hot",
    *,
    max_seeds: SupportsIndex | None = None,
) -> NDArray[np.float32]:
    """Observations `(n, 2*pits + 2)` as a network's input, float32.

    With `total` seeds in the game, `"scaled"` is each count over `total`, in the same shape.
    `"one_hot"` is `(n, (2*pits + 2) * (total + 1))`: a count `c` in column `k` of the
    observation sets column `k * (total + 1) + c`.

    `max_seeds` takes the place of `total`, for one width under several rule sets. A row may then
    hold any number of seeds up to that.
    """
    rules, one_hot = Rules(rules), choice("encoding", encoding, ENCODINGS) == "one_hot"
    with LongCall(threads=1) as call:
        obs = checked_observations(obs, rules)
        most = (
            None if max_seeds is None else integer("max_seeds", max_seeds, rules.total_seeds, 126)
        )
        if most is not None and (over := obs.sum(axis=1) > most).any():
            raise ArgumentError(f"obs[{over.argmax()}] holds more than max_seeds={most}")
        return _core.encode(obs, rules, one_hot, most, _if_long(call, obs))


def _if_long(call: LongCall, obs: NDArray[np.int8]) -> LongCall | None:
    return call if len(obs) > _MOST_ROWS_UNWATCHED else None
