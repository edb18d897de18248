"""The rules on batches of observations, and their encodings for networks."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from awale import _core
from awale._args import choice
from awale._core import Rules
from awale._observations import checked_actions, checked_observations

Encoding = Literal["scaled", "one_hot"]
ENCODINGS = ("scaled", "one_hot")


def legal_mask(obs: ArrayLike, rules: Rules | str | None = None) -> NDArray[np.bool_]:
    """The legal moves of observations `(n, 2*pits + 2)`, as bool `(n, pits)`.

    A row is all false where the position ends the game. An observation has no history, so
    repetition and ply limits never end it.
    """
    rules = Rules(rules)
    return _core.legal_mask(checked_observations(obs, rules), rules)


def apply_moves(
    obs: ArrayLike, actions: ArrayLike, rules: Rules | str | None = None
) -> tuple[NDArray[np.int8], NDArray[np.bool_]]:
    """Play one of `actions` `(n,)` in each of the observations `(n, 2*pits + 2)`.

    Returns the next observations, from the side of whoever moves next, and bool `(n,)`: whether
    the turn passed. It does not after a grand slam under `grand_slam="play_again"`.
    """
    rules = Rules(rules)
    obs = checked_observations(obs, rules)
    return _core.apply_moves(obs, checked_actions(actions, len(obs), "observation"), rules)


def encode(
    obs: ArrayLike, rules: Rules | str | None = None, encoding: Encoding = "one_hot"
) -> NDArray[np.float32]:
    """Observations `(n, 2*pits + 2)` as a network's input, float32.

    With `total` seeds in the game, `"scaled"` is each count over `total`, in the same shape.
    `"one_hot"` is `(n, (2*pits + 2) * (total + 1))`: a count `c` in column `k` of the
    observation sets column `k * (total + 1) + c`.
    """
    rules, one_hot = Rules(rules), choice("encoding", encoding, ENCODINGS) == "one_hot"
    return _core.encode(checked_observations(obs, rules), rules, one_hot)
