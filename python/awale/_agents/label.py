"""Asking an agent about many positions."""

from collections.abc import Iterable
from typing import Any, SupportsIndex

from numpy.typing import ArrayLike, NDArray

from awale._agents.base import Agent, checked_agent, labels_for, rules_for
from awale._agents.expert import prepared
from awale._agents.labels import USUAL
from awale._common.args import seed_or_entropy
from awale._common.arrays import checked_observations
from awale._common.long_call import LongCall
from awale._core import Rules
from awale._runs.run import Run


def label(
    obs: ArrayLike,
    agent: Agent,
    rules: Rules | str | None,
    *,
    labels: str | Iterable[str] = USUAL,
    seed: SupportsIndex | None = None,
    threads: SupportsIndex | None = None,
    progress: bool | None = None,
) -> dict[str, NDArray[Any]]:
    """An agent's labels for observations, each an array with a row per observation.

    | label | for the mover |
    |---|---|
    | `policy` | float32 `(n, pits)`: shares of the legal moves |
    | `value` | float32: from -1 to 1 |
    | `score` | float32: the expected margin in seeds, captures included; or NaN |
    | `move_scores`, `move_results` | float32 `(n, pits)`: `score` and `value` after each move |
    | `proven` | bool: the result is certain, and is `value` |

    Each row is a position with no history, and its labels depend only on it, its index and the
    seed. One that has ended gets an all-zero policy, and its result as the value. After Ctrl-C,
    the exception's `partial` holds the first rows.
    """
    rules, names = rules_for(rules, checked_agent("agent", agent)), labels_for(labels, agent)
    rows, seed = checked_observations(obs, rules), seed_or_entropy(seed)
    with Run(threads, progress) as run:
        (agent,) = prepared(run, [(agent, rules)])
    native = agent._native(rules)
    with LongCall(threads, progress, total=len(rows), unit="positions") as call:
        return native.label(rows, rules, seed, names, call)
