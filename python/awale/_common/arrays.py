"""Reading the arrays that users pass, of any integer dtype, order or stride."""

from collections.abc import Sized
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from awale import _core
from awale._common.args import LARGEST_ID, wrong_type
from awale._common.errors import ArgumentError, IllegalMoveError
from awale._common.long_call import LongCall
from awale._core import Rules

_MOST_SEEDS = 126
_ROWS_AT_ONCE = 1 << 18

_Number = TypeVar("_Number", bound=np.number[Any])


def as_array(name: str, value: Any) -> NDArray[Any]:
    """`value` as an array, copied only if it is not one already."""
    way_out = "pass less at a time"
    if isinstance(value, range):
        _core.check_memory(name, (value.stop - value.start) / value.step * 8, way_out)
    try:
        array = np.asarray(value)
    except ValueError:
        raise ArgumentError(f"{name} must be an array, with rows of one length") from None
    if 0 in array.strides:
        # A broadcast view can be of any size, and numpy does not stop for Ctrl-C.
        _core.check_memory(name, array.nbytes, way_out)
    return array


def as_numpy(given: Any) -> NDArray[Any]:
    """An array or a tensor as an array. Rows of different lengths give an array of objects."""
    if hasattr(given, "detach"):
        given = given.detach().cpu()
        given = given.float() if given.is_floating_point() else given
    try:
        return np.asarray(given)
    except (TypeError, ValueError, RuntimeError):
        return np.empty(len(given) if isinstance(given, Sized) else (), object)


def returned_numbers(given: Any, count: int, rule: str) -> NDArray[Any]:
    """What a user's function has returned for `count` rows. `rule` says what it should be."""
    array = as_numpy(given)
    if array.shape != (count,) or array.dtype.kind not in "biuf":
        raise ArgumentError(f"{rule}, not {array.dtype} of the shape {array.shape}")
    return array


def integer_array(name: str, value: ArrayLike) -> NDArray[np.integer[Any]]:
    array = as_array(name, value)
    if array.dtype.kind in "iu":
        return array
    if array.size == 0 and not hasattr(value, "dtype"):
        return array.astype(np.int64)  # numpy reads an empty list as floats
    if array.dtype.kind == "O" and array.size and all(type(item) is int for item in array.flat):
        try:
            return array.astype(np.int64)
        except OverflowError:
            raise ArgumentError(f"{name} holds a number that is far out of range") from None
    if array.ndim == 0:
        raise wrong_type(name, "an array of integers", value)
    raise TypeError(f"{name} must have an integer dtype, not {array.dtype}")


def readable_by_core(array: NDArray[Any], dtype: type[_Number]) -> NDArray[_Number]:
    """In C order and aligned, which a view of a buffer or of packed records may not be."""
    ordered = np.ascontiguousarray(array, dtype)
    return ordered if ordered.flags.aligned else ordered.copy()


def checked_observations(
    obs: ArrayLike, rules: Rules, *, name: str = "obs", pits_alone: bool = False
) -> NDArray[np.int8]:
    """A copy of a batch of observations, as C-order int8. The core reads it without the GIL, while
    another thread or an evaluator may change `obs` itself.

    This checks the shape, and that every number is a possible count. The core's `Observations`
    checks what each row adds up to. `pits_alone` also allows rows without the captured seeds.
    """
    array, pits = integer_array(name, obs), 2 * rules.pits
    widths = (pits + 2, pits) if pits_alone else (pits + 2,)
    if array.shape == (0,):
        array = array.reshape(0, widths[0])
    if array.ndim != 2 or array.shape[1] not in widths:
        wanted = " or ".join(f"(n, {width})" for width in widths)
        single = array.ndim == 1 and len(array) in widths
        raise ArgumentError(
            f'{name} must have the shape {wanted} under the rules "{rules}", not {array.shape}'
            + (f": pass one observation as {name}[None]" if single else "")
        )
    _core.check_memory(f"a copy of {name}", array.size, "pass less at a time")
    rows = np.empty(array.shape, np.int8)
    # In steps, between which Ctrl-C is heard.
    with LongCall():
        for first in range(0, len(array), _ROWS_AT_ONCE):
            piece = array[first : first + _ROWS_AT_ONCE]
            _require_counts(name, piece, first)
            rows[first : first + _ROWS_AT_ONCE] = piece
    return rows


def _require_counts(name: str, piece: NDArray[np.integer[Any]], first_row: int) -> None:
    if piece.min() < 0 or piece.max() > _MOST_SEEDS:
        row, column = np.argwhere((piece < 0) | (piece > _MOST_SEEDS))[0]
        count = int(piece[row, column])
        limit = "negative" if count < 0 else f"more than {_MOST_SEEDS}"
        raise ArgumentError(
            f"{name}[{first_row + row}]: a count of seeds cannot be {limit}, and one is {count}"
        )


def checked_actions(actions: ArrayLike, count: int, each: str) -> NDArray[np.int64]:
    """One action for each of `count` games, copied as int64. The core checks their values."""
    array = integer_array("actions", actions)
    if array.shape != (count,):
        raise ArgumentError(
            f"actions must have the shape ({count},), one for each {each}, not {array.shape}"
        )
    if array.dtype.kind == "u" and array.itemsize == 8 and (array > LARGEST_ID).any():
        index = np.argmax(array > LARGEST_ID)
        raise IllegalMoveError(f"{each} {index}, action {array[index]}: there is no such pit")
    return np.array(array, np.int64)
