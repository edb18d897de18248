"""Games as training rows."""

import math
from collections.abc import Iterable
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from awale import _core
from awale._agents.labels import LABELS, USUAL
from awale._games.columns import Columns
from awale._runtime.args import choice, flag, is_collection, wrong_type
from awale._runtime.long_call import LongCall

# These are stored with the games. The other fields come from replaying them.
LABEL_FIELDS = (*LABELS, "searched")


def row_layouts(pits: int) -> dict[str, tuple[type[np.generic], tuple[int, ...]]]:
    """Each field's dtype, and the shape of one row."""
    return {
        "obs": (np.int8, (2 * pits + 2,)),
        "mask": (np.bool_, (pits,)),
        "action": (np.int64, ()),
        "player": (np.int8, ()),
        "ply": (np.int32, ()),
        "plies_left": (np.int32, ()),
        "game": (np.int64, ()),
        "outcome": (np.int8, ()),
        "margin": (np.int16, ()),
        **{name: (label.dtype, label.shape(pits)) for name, label in LABELS.items()},
        "searched": (np.bool_, ()),
    }


def row_bytes(names: Iterable[str], pits: int) -> int:
    layouts = row_layouts(pits)
    return sum(np.dtype(layouts[n][0]).itemsize * math.prod(layouts[n][1]) for n in names)


def empty_rows(names: Iterable[str], rows: int, pits: int) -> dict[str, NDArray[Any]]:
    layouts = row_layouts(pits)
    return {name: np.empty((rows, *layouts[name][1]), layouts[name][0]) for name in names}


def checked_fields(fields: str | Iterable[str] | None, labelled: bool) -> list[str]:
    known = list(row_layouts(0))
    if fields is None:
        held = (*USUAL, "searched") if labelled else ()
        return [name for name in known if name in held or name not in LABEL_FIELDS]
    if not is_collection(fields):
        raise wrong_type("fields", "a list of names", fields)
    names = [fields] if isinstance(fields, str) else fields
    return list(dict.fromkeys(choice("field", name, known) for name in names))


def positions(
    games: Columns,
    fields: str | Iterable[str] | None,
    only_searched: bool,
    threads: SupportsIndex | None,
    progress: bool | None,
) -> dict[str, NDArray[Any]]:
    names = checked_fields(fields, labelled=bool(games.labels))
    only_searched = flag("only_searched", only_searched)
    rows, pits = len(games.kept_moves()[0]), games.rules.pits
    way_out = "ask for fewer fields, or for a slice of the games at a time"
    _core.check_memory(f"{rows} positions", rows * row_bytes(names, pits), way_out)

    with LongCall(threads, progress, total=rows, unit="positions") as call:
        out = empty_rows([name for name in names if name not in LABEL_FIELDS], rows, pits)
        _core.fill_positions(games, out, call)
        out |= {name: games.label(name).copy() for name in names if name in LABEL_FIELDS}
        if only_searched and not (searched := games.label("searched")).all():
            # One at a time, so that each full array is freed before the next is copied.
            out = {name: out.pop(name)[searched] for name in names}
        return {name: out[name] for name in names}
