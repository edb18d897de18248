"""A study's figures."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from awale._common.args import choice
from awale._common.errors import ArgumentError
from awale._common.extras import require
from awale._stats.metrics import checked_metrics
from awale._study.plots import distributions, grid, intervals
from awale._study.plots.style import Sheet
from awale._study.results import _Results

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_KINDS = ("estimates", "contrasts", "grid", "distributions", "effects", "skill", "openings")
# Labels are the user's: a dollar sign in one is not a formula.
_STYLE = {"text.parse_math": False, "text.usetex": False, "font.size": 8}
_STYLE |= {"axes.titlesize": 8, "figure.titlesize": 9}


def plot(study: _Results, kind: str, metrics: str | Iterable[str] | None, ax: object) -> Figure:
    choice("kind of plot", kind, _KINDS)
    own = [*study.metrics, *["share"] * (kind == "openings")]
    names = None if metrics is None else list(checked_metrics(metrics, own))
    if parts := {"openings": ["south_score", "share"], "distributions": ["plies", "margin"]}.get(
        kind
    ):
        names = [name for name in names or () if name in parts] or parts
    for name in () if parts else names or ():
        if not any(name in cell.values for cell in study._cells.values()):
            raise ArgumentError(f"this study did not measure {name}: pass it to compare")
    plt = require("matplotlib.pyplot", "notebook")
    # Starts the backend, whose own settings would be undone if it started inside the context.
    plt.draw_if_interactive()
    with plt.rc_context(_STYLE):
        sheet, first = Sheet(ax), study._worth_showing()[:1]
        # One Axes takes one panel.
        names = (names or first)[:1] if metrics is None and isinstance(ax, plt.Axes) else names
        if kind == "grid":
            return grid.draw(sheet, study, names or first)
        if kind == "distributions":
            return distributions.draw(sheet, study, names or [])
        if kind == "openings":
            return intervals.openings(sheet, study, names or [])
        if kind == "skill":
            return intervals.skill(sheet, study)
        return intervals.draw(sheet, study, kind, names)
