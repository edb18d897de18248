"""The fields of a training row: those that replaying gives, the labels, and users' own columns."""

import math
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from awale._agents.labels import LABELS
from awale._common.args import choices
from awale._common.errors import ArgumentError

# A column of the user's may have one of these names, and then takes that field's place.
_YIELDING = ("next_obs", "next_mask", "same_mover", "reward", "terminated", "played_by")
_ON_REQUEST = ("board", "gain", "rule_set", *_YIELDING)
_LONGEST_NAME = 200
_MOST_AXES = 8


class Layout(NamedTuple):
    """A dtype as `numpy.dtype.str` gives it, and the shape of one row."""

    dtype: str
    shape: tuple[int, ...] = ()

    @classmethod
    def of(cls, array: NDArray[Any]) -> "Layout":
        return cls(array.dtype.str, array.shape[1:])

    def __str__(self) -> str:
        return f"{np.dtype(self.dtype)} {('n', *self.shape)}".replace("'", "")


Layouts = dict[str, Layout]
Value = TypeVar("Value")


def replayed(pits: int) -> Layouts:
    return {
        "obs": Layout("|i1", (2 * pits + 2,)),
        "mask": Layout("|b1", (pits,)),
        "action": Layout("<i8"),
        "player": Layout("|i1"),
        "ply": Layout("<i4"),
        "plies_left": Layout("<i4"),
        "game": Layout("<i8"),
        "outcome": Layout("|i1"),
        "margin": Layout("<i2"),
        "board": Layout("|i1", (2 * pits + 2,)),
        "gain": Layout("|i1"),
        "rule_set": Layout("<i2"),
        "next_obs": Layout("|i1", (2 * pits + 2,)),
        "next_mask": Layout("|b1", (pits,)),
        "same_mover": Layout("|b1"),
        "reward": Layout("<f4"),
        "terminated": Layout("|b1"),
    }


_REPLAYED = frozenset(replayed(0))


def of_replay(fields: Mapping[str, Value], own: Layouts) -> dict[str, Value]:
    """Those that the core writes. The others are stored, or follow from settings."""
    return {name: value for name, value in fields.items() if name in _REPLAYED and name not in own}


def known(pits: int, own: Mapping[str, Layout]) -> Layouts:
    """Every field that can be asked of games with these columns of the user's."""
    labels = {
        name: Layout(np.dtype(label.dtype).str, label.shape(pits)) for name, label in LABELS.items()
    }
    others = {"searched": Layout("|b1"), "played_by": Layout("|i1"), "source": Layout("<i4")}
    return {n: it for n, it in (replayed(pits) | labels | others).items() if n not in own} | dict(
        own
    )


def chosen(
    fields: str | Iterable[str] | None, pits: int, labels: Iterable[str], own: Layouts
) -> Layouts:
    """The fields asked for. `None` is the usual ones, and those that the games hold."""
    layouts = known(pits, own)
    if fields is None:
        labels = list(labels)
        wanted = {*_REPLAYED - set(_ON_REQUEST), *labels, *own, *(["searched"] if labels else [])}
        return {name: layout for name, layout in layouts.items() if name in wanted}
    return {name: layouts[name] for name in choices("field", fields, layouts)}


def searched_labels(names: Iterable[str], held: Collection[str]) -> tuple[str, ...]:
    """The labels among these fields, which every row that `only_searched` keeps must have."""
    wanted = tuple(name for name in names if name in LABELS)
    for name in wanted if held else ():
        if name not in held:
            raise ArgumentError(
                f"no searched row has the label {name!r}: these games hold {', '.join(held)}"
            )
    return wanted


def row_bytes(layouts: Layouts) -> int:
    return sum(np.dtype(dtype).itemsize * math.prod(shape) for dtype, shape in layouts.values())


def empty_rows(layouts: Layouts, rows: int) -> dict[str, NDArray[Any]]:
    return {name: np.empty((rows, *shape), dtype) for name, (dtype, shape) in layouts.items()}


def require_own_column(name: str, layout: Layout) -> None:
    # The last few are columns of `sequences` and of Parquet files.
    if name in (*known(0, {}), "moves", "valid", "rules") and name not in _YIELDING:
        raise ArgumentError(f"the name {name!r} is reserved: call your column something else")
    if not (name.strip() and name.isprintable() and len(name) <= _LONGEST_NAME):
        raise ArgumentError(f"a column cannot be called {name[:80]!r}")
    dtype = np.dtype(layout.dtype)
    if dtype.kind not in "biuf" or dtype.itemsize > 8:
        raise ArgumentError(f"the column {name!r} must hold numbers of up to 64 bits, not {dtype}")
    if len(layout.shape) >= _MOST_AXES or not all(length > 0 for length in layout.shape):
        raise ArgumentError(f"the rows of the column {name!r} cannot have the shape {layout.shape}")


def require_same_columns(
    first: Layouts, other: Layouts, first_name: object, other_name: object
) -> None:
    for name in first | other:
        if first.get(name) != other.get(name):
            raise ArgumentError(
                f"the column {name!r} is {first.get(name, 'absent')} in {first_name}, but "
                f"{other.get(name, 'absent')} in {other_name}"
            )
