"""What the core returns of some games, cut and joined by their indices."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# The games of a call that was cut short: `index`, `plies`, `moves` and each label, all flat.
Progress = dict[str, NDArray[Any]]


def finished_within(arrays: dict[str, Any], first: int, end: int) -> dict[str, Any]:
    if first == 0 and end >= len(arrays["plies"]):
        return arrays
    rows = slice(*(int(arrays["plies"][:at].sum()) for at in (first, end)))
    cut = {name: a[first:end] for name, a in arrays.items() if name not in ("moves", "labels")}
    labels = {name: array[rows] for name, array in arrays["labels"].items()}
    return cut | {"moves": None if (m := arrays["moves"]) is None else m[rows], "labels": labels}


def progress_within(progress: Progress, first: int, end: int, to: int = 0) -> Progress:
    """With the index `first` moved to `to`."""
    if not progress or not (kept := (first <= progress["index"]) & (progress["index"] < end)).any():
        return {}
    rows, flat = np.repeat(kept, progress["plies"]), progress.keys() - {"index", "plies"}
    cut = {n: progress[n][np.repeat(rows, len(progress[n]) // max(len(rows), 1))] for n in flat}
    return cut | {"index": progress["index"][kept] - first + to, "plies": progress["plies"][kept]}


def joined_progress(each: list[Progress]) -> Progress | None:
    each = [progress for progress in each if progress]
    return {name: np.concatenate([p[name] for p in each]) for name in each[0]} if each else None
