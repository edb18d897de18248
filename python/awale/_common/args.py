"""Checking arguments, with errors that name them."""

import difflib
import hashlib
import io
import math
import numbers
import operator
import secrets
from collections.abc import Collection, Iterable
from typing import Any, SupportsIndex, TypeGuard

import numpy as np

from awale._common.errors import ArgumentError

LARGEST_ID = 2**63 - 1


def wrong_type(name: str, wanted: str, value: object) -> TypeError:
    return TypeError(f"{name} must be {wanted}, not {type(value).__name__}")


def is_collection(value: object) -> TypeGuard[Iterable[Any]]:
    """Iterable, and neither an open file nor an array without dimensions."""
    is_scalar = isinstance(value, np.ndarray) and value.ndim == 0
    return isinstance(value, Iterable) and not (is_scalar or isinstance(value, io.IOBase))


def whole_number(name: str, value: SupportsIndex) -> int:
    """An `int` or a numpy integer, but not a `bool`."""
    if isinstance(value, bool | np.bool_):
        raise wrong_type(name, "an integer", value)
    try:
        return operator.index(value)
    except TypeError:
        raise wrong_type(name, "an integer", value) from None


def integer(name: str, value: SupportsIndex, low: int = 0, high: int = LARGEST_ID) -> int:
    """A whole number within both bounds."""
    number = whole_number(name, value)
    if not low <= number <= high:
        bound = f"at least {low:,}" if number < low else f"at most {high:,}"
        given = f"{number:,}" if number.bit_length() < 100 else "a number that long"
        raise ArgumentError(f"{name} must be {bound}, not {given}")
    return number


def real(name: str, value: object, low: float = 0.0, high: float = math.inf) -> float:
    """A finite number within both bounds."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise wrong_type(name, "a number", value)
    try:
        number = float(value)
    except OverflowError:
        number = math.inf
    if not (low <= number <= high and math.isfinite(number)):
        bounds = f"from {low:g} to {high:g}" if high < math.inf else f"finite and at least {low:g}"
        raise ArgumentError(f"{name} must be {bounds}, not {number:g}")
    return number


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise wrong_type(name, "True or False", value)
    return bool(value)


def choice(kind: str, value: object, names: Collection[str]) -> str:
    """One of `names`. A misspelt one gets the nearest suggested."""
    if not isinstance(value, str):
        raise wrong_type(kind, "a string", value)
    if value not in names:
        near = difflib.get_close_matches(value[:80].lower(), names, n=1)
        hint = f"did you mean {near[0]!r}?" if near else f"choose from {', '.join(names)}"
        raise ArgumentError(f"unknown {kind} {value[:80]!r}: {hint}")
    return value


def choices(kind: str, given: object, names: Collection[str]) -> list[str]:
    """Some of `names`, or a single one."""
    if not is_collection(given):
        raise wrong_type(f"{kind}s", "a list of names", given)
    return [choice(kind, each, names) for each in ([given] if isinstance(given, str) else given)]


def seed_or_entropy(seed: SupportsIndex | None) -> int:
    # 53 bits survive JSON readers and spreadsheets that hold numbers as floats.
    return secrets.randbits(53) if seed is None else integer("seed", seed, high=2**64 - 1)


def mixed_seed(*parts: int | str) -> int:
    """A seed that follows from these and is unrelated to them. Every library takes 31 bits."""
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:4]) >> 1
