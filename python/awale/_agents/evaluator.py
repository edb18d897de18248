"""Users' networks, and the checks on what they return."""

import weakref
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from awale._common.args import wrong_type
from awale._common.arrays import as_numpy, readable_by_core
from awale._common.errors import ArgumentError
from awale._core import NativeNetwork, Rules
from awale._networks.network import SHIPPED, Network, warn_of_other_rules

Evaluator = Callable[[NDArray[np.int8], NDArray[np.bool_]], tuple[Any, Any]]


def checked_evaluator(evaluator: Any) -> Evaluator:
    if isinstance(evaluator, str) and evaluator in SHIPPED:
        return Network.load(evaluator)
    if not callable(evaluator):
        wanted = "a callable (obs, mask) -> (logits, value), or an aw.Network"
        raise wrong_type("evaluator", wanted, evaluator)
    checked: Evaluator = evaluator
    return checked


def require_name(name: object) -> None:
    if not isinstance(name, str | None):
        raise wrong_type("name", "a string", name)


def native_evaluator(agent: Any, rules: Rules) -> Evaluator | NativeNetwork:
    """An agent's evaluator as the core calls it, which checks the numbers themselves."""
    if isinstance(agent.evaluator, Network):
        network = agent.evaluator._for(rules)
        warn_of_other_rules(network.name, network.rules, rules)
        return network._native
    # Python cannot collect a cycle through the core, such as that of a trainer whose `VecEnv`
    # plays against one of its methods. Whoever holds the core's agent also holds this one.
    owner = weakref.proxy(agent)

    def evaluate(obs: NDArray[np.int8], mask: NDArray[np.bool_]) -> tuple[Any, Any]:
        shape = mask.shape
        answer = owner.evaluator(obs, mask)
        if not isinstance(answer, tuple | list) or len(answer) != 2:
            kind = (
                f"{len(answer)} items"
                if isinstance(answer, tuple | list)
                else type(answer).__name__
            )
            raise ArgumentError(f"the evaluator must return a pair (logits, value), not {kind}")
        return _floats("logits", answer[0], shape), _floats("value", answer[1], shape[:1])

    return evaluate


def _floats(name: str, given: Any, shape: tuple[int, ...]) -> NDArray[np.float32]:
    array = as_numpy(given)
    if array.shape != shape:
        hint = ": drop the last axis" if array.shape == (*shape, 1) else ""
        raise ArgumentError(
            f"the evaluator's {name} must have the shape {shape}, not {array.shape}{hint}"
        )
    if array.dtype == np.float32:
        return readable_by_core(array, np.float32)
    if not np.can_cast(array.dtype, np.float32, "same_kind"):
        raise ArgumentError(f"the evaluator's {name} must hold real numbers, not {array.dtype}")
    # Masking with the most negative float64 is common, and means minus infinity.
    with np.errstate(over="ignore"):
        return np.ascontiguousarray(array, np.float32)
