"""A study's figures."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from awale._common.args import choice
from awale._common.errors import ArgumentError
from awale._common.extras import require
from awale._stats.metrics import checked_metrics
from awale._study.plots import distributions, grid, intervals
from awale._study.results import _Results

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_KINDS = ("estimates", "contrasts", "grid", "distributions", "effects", "skill")
# Labels are the user's: a dollar sign in one is not a formula.
_STYLE = {"text.parse_math": False, "text.usetex": False, "font.size": 9, "axes.titlesize": 10}


def plot(study: _Results, kind: str, metrics: str | Iterable[str] | None) -> Figure:
    choice("kind of plot", kind, _KINDS)
    names = None if metrics is None else list(checked_metrics(metrics, own=study.metrics))
    for name in names or ():
        if not any(name in cell.values for cell in study._cells.values()):
            raise ArgumentError(f"this study did not measure {name}: pass it to compare")
    plt = require("matplotlib.pyplot", "notebook")
    # Starts the backend, whose own settings would be undone if it started inside the context.
    plt.draw_if_interactive()
    with plt.rc_context(_STYLE):
        if kind == "grid":
            return grid.draw(study, names or study._worth_showing()[:1])
        if kind == "distributions":
            return distributions.draw(study)
        return intervals.skill(study) if kind == "skill" else intervals.draw(study, kind, names)
