"""What a batch of games shows at a glance."""

import math
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from awale import _core
from awale._common.long_call import LongCall
from awale._common.text import counted
from awale._games.columns import Columns
from awale._reason import Reason
from awale._stats.sums import t_quantile, wilson_interval


class Summary(dict[str, Any]):
    """A dict, ready for JSON, that prints as a short report.

    `south_wins`, `draws`, `north_wins` and each of `endings` hold a `count`, an `estimate` and a
    95% Wilson interval, `low` to `high`. `plies` and `margin` hold a mean as `estimate` with its
    interval, and `min`, `median` and `max`. `distinct_games` is `None` without moves.
    """

    def __repr__(self) -> str:
        title = f"{counted(self['games'], 'game')} of {self['rules']}"
        if self["seed"] is not None:
            title += f", seed {self['seed']}"
        if not self["games"]:
            return title
        rows = [("", "", "95% interval")]
        for label in "South wins", "Draws", "North wins":
            rows.append(_rate_row(label, self[label.lower().replace(" ", "_")]))
        rows.append(_mean_row("Plies", self["plies"]))
        rows.append(_mean_row("South's margin", self["margin"]))
        rows += [_rate_row(f"Ends by {name}", rate) for name, rate in self["endings"].items()]
        if self["distinct_games"] is not None:
            rows.append(("Distinct games", f"{self['distinct_games']:,}", ""))
        lines = [f"{label:<20}{value:>11}   {note}".rstrip() for label, value, note in rows]
        return "\n".join([title, *lines])

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(repr(self))


def _rate_row(label: str, rate: dict[str, Any]) -> tuple[str, str, str]:
    return label, f"{rate['estimate']:.2%}", f"{rate['low']:.2%} to {rate['high']:.2%}"


def _mean_row(label: str, mean: dict[str, Any]) -> tuple[str, str, str]:
    interval = "" if mean["low"] is None else f"{mean['low']:.2f} to {mean['high']:.2f}"
    spread = f"(median {mean['median']:g}, from {mean['min']} to {mean['max']})"
    return label, f"{mean['estimate']:.2f}", f"{interval:<19}{spread}"


def _rate(hits: NDArray[np.bool_]) -> dict[str, Any]:
    count, total = int(np.count_nonzero(hits)), len(hits)
    low, high = wilson_interval(count, total)
    return {"count": count, "estimate": count / total if total else None, "low": low, "high": high}


def _mean(values: NDArray[np.integer[Any]], floor: float = -math.inf) -> dict[str, Any]:
    mean: dict[str, Any] = dict.fromkeys(["estimate", "low", "high", "min", "median", "max"])
    if len(values):
        mean.update(estimate=float(values.mean()), median=float(np.median(values)))
        mean.update(min=int(values.min()), max=int(values.max()))
    if len(values) > 1:
        radius = t_quantile(len(values) - 1) * float(values.std(ddof=1) / math.sqrt(len(values)))
        mean.update(low=max(mean["estimate"] - radius, floor), high=mean["estimate"] + radius)
    return mean


def _count_distinct(games: Columns) -> int:
    with LongCall() as call:
        hashes = _core.fingerprint_games(games, len(games), [sys.maxsize], call)[:, 0]
    hashes.sort()
    return len(hashes) - int(np.count_nonzero(hashes[1:] == hashes[:-1]))


def summarise(games: Columns, seed: int | None) -> Summary:
    endings = {str(reason): _rate(games.reason == reason.value) for reason in Reason}
    return Summary(
        games=len(games),
        rules=str(games.rules),
        seed=seed,
        south_wins=_rate(games.result > 0),
        draws=_rate(games.result == 0),
        north_wins=_rate(games.result < 0),
        plies=_mean(games.plies, floor=0.0),
        margin=_mean(games.final_seeds[:, 0] - games.final_seeds[:, 1]),
        endings={name: rate for name, rate in endings.items() if rate["count"]},
        distinct_games=None if games.moves is None else _count_distinct(games),
    )
