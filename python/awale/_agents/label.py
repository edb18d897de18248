"""Asking an agent about many positions."""

from typing import SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, NDArray

from awale._agents.base import Agent, checked_agent
from awale._core import Rules
from awale._runtime.args import seed_or_entropy
from awale._runtime.arrays import checked_observations
from awale._runtime.long_call import LongCall


def label(
    obs: ArrayLike,
    agent: Agent,
    rules: Rules | str | None,
    *,
    seed: SupportsIndex | None = None,
    threads: SupportsIndex | None = None,
    progress: bool | None = None,
) -> dict[str, NDArray[np.float32]]:
    """An agent's `policy`, float32 `(n, pits)`, and `value`, float32 `(n,)`, for observations.

    Each row is a position with no history, and its labels depend only on it, its index and the
    seed. One that has ended gets an all-zero policy, and its result as the value. After Ctrl-C,
    the exception's `partial` holds the first rows.
    """
    rules = Rules(rules)
    native = checked_agent("agent", agent)._native(rules)
    rows, seed = checked_observations(obs, rules), seed_or_entropy(seed)
    with LongCall(threads, progress, total=len(rows), unit="positions") as call:
        return native.label(rows, rules, seed, call)
