"""Estimates, contrasts and effects with their intervals."""

from __future__ import annotations

import itertools
import math
from typing import TYPE_CHECKING, Any

from awale._common.errors import ArgumentError
from awale._stats.factorial import Grid
from awale._study.plots.style import COLOURS, COLUMN, EVEN, GUIDE, LINE, MARKERS, PAGE, Sheet
from awale._study.results import _Results

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


# Beyond this, variants run along the page and are told apart by their options.
_MOST_LABELLED = 24
_OF_OPENINGS = {"south_score": "South's score", "share": "Share of games"}
_FEW_METRICS = 3


def draw(sheet: Sheet, study: _Results, kind: str, metrics: list[str] | None) -> Figure:
    if kind == "effects":
        table = study.effects().rename(columns={"term": "variant", "effect": "estimate"})
        title = "Effects"
    elif kind == "contrasts":
        table = study.contrasts().rename(columns={"difference": "estimate"})
        title = f"Differences from {sheet.short([study.baseline], 40)[0]}"
    else:
        table, title = study.table(), "Estimates"
    if table.empty:
        raise ArgumentError("a study of one variant has no contrasts to plot")
    count = table["variant"].nunique()
    metrics = (
        metrics or study._worth_showing()[: _FEW_METRICS if count > _MOST_LABELLED // 2 else None]
    )
    if count > _MOST_LABELLED and kind != "effects":
        handles = _side_by_side(sheet, study, table, metrics, kind == "contrasts")
    else:
        handles = _labelled_rows(sheet, table, metrics, kind != "estimates")
    return sheet.finished(f"{title}, with 95% intervals", handles)


def openings(sheet: Sheet, study: _Results, metrics: list[str]) -> Figure:
    import pandas as pd

    lines = study.openings().sort_values("line", kind="stable")
    cells = lines["variant"] + (", " + lines["agent"] if len(study.agents) > 1 else "")
    rows = lines.assign(variant=lines["line"], agent=cells)
    scores = rows.assign(metric="south_score", estimate=rows["south_score"])
    shares = rows.assign(metric="share", estimate=rows["share"], low=math.nan, high=math.nan)
    handles = _labelled_rows(sheet, pd.concat([scores, shares]), metrics, False, _OF_OPENINGS)
    return sheet.finished("First moves, with 95% intervals", handles)


def _points(
    panel: Axes, rows: pd.DataFrame, agents: list[str], places: dict[str, int], upright: bool
) -> dict[str, Any]:
    """Draws one metric's rows, and returns a mark for each agent that has any."""
    handles = {}
    for number, agent in enumerate(agents):
        if (part := rows[rows["agent"] == agent]).empty:
            continue
        along = part["variant"].map(places) + 0.8 * ((number + 0.5) / len(agents) - 0.5)
        colour, marker = COLOURS[number % len(COLOURS)], MARKERS[number % len(MARKERS)]
        lines = panel.vlines if upright else panel.hlines
        lines(along, part["low"], part["high"], color=colour, linewidth=0.8 if upright else 1.4)
        x, y = (along, part["estimate"]) if upright else (part["estimate"], along)
        (handles[agent],) = panel.plot(x, y, marker, color=colour, markersize=2.5 if upright else 4)
    return handles


def _labelled_rows(
    sheet: Sheet,
    table: pd.DataFrame,
    metrics: list[str],
    is_difference: bool,
    titles: dict[str, str] | None = None,
) -> dict[str, Any]:
    variants, agents = list(dict.fromkeys(table["variant"])), list(dict.fromkeys(table["agent"]))
    rows = 1 if sheet.given is not None else math.ceil(len(metrics) / 3)
    columns, band = math.ceil(len(metrics) / rows), max(0.09 * len(agents) + 0.1, LINE)
    size = COLUMN if len(metrics) == 1 else PAGE, rows * (0.7 + band * len(variants))
    axes, labels = sheet.panels(rows, columns, size, sharey=True), sheet.short(variants)
    handles: dict[str, Any] = {}
    places = {variant: place for place, variant in enumerate(variants)}
    for panel, metric in itertools.zip_longest(axes.flat, metrics):
        if metric is None:
            panel.set_visible(False)
            continue
        handles |= _points(panel, table[table["metric"] == metric], agents, places, upright=False)
        for place in range(1, len(variants), 2):
            panel.axhspan(place - 0.5, place + 0.5, color="0.5", alpha=0.1, linewidth=0)
        if (even := 0 if is_difference else EVEN.get(metric)) is not None:
            panel.axvline(even, **GUIDE)
        # A share of the games is shown as a rate is.
        title = sheet.title_of("draw_rate" if titles else metric, panel.xaxis, is_difference)
        panel.set_title(titles[metric] if titles else title)
        panel.set_yticks(range(len(variants)), labels, parse_math=False)
        panel.set_ylim(len(variants) - 0.5, -0.5)
        panel.tick_params(axis="y", length=0)
        panel.locator_params(axis="x", nbins=3)
    return handles


def _side_by_side(
    sheet: Sheet, study: _Results, table: pd.DataFrame, metrics: list[str], is_difference: bool
) -> dict[str, Any]:
    """Variants in the order of the first metric, above a mark for each option that they set."""
    grid, agents = Grid(study.variants), list(dict.fromkeys(table["agent"]))
    first = table[table["metric"] == metrics[0]].groupby("variant", sort=False)["estimate"].last()
    places = {
        str(variant): place for place, variant in enumerate(first.sort_values(kind="stable").index)
    }
    levels = [
        (i, name, level)
        for i, (name, found) in enumerate(grid.levels.items())
        for level in found[1:]
    ]
    heights = [1.6] * len(metrics) + [LINE * len(levels) + 0.2] * (sheet.given is None)
    size, handles = (PAGE, sum(heights) + 0.4), dict[str, Any]()
    panels = sheet.panels(len(heights), 1, size, sharex=True, height_ratios=heights).ravel()
    for panel, metric in zip(panels, metrics, strict=False):
        handles |= _points(panel, table[table["metric"] == metric], agents, places, upright=True)
        if (even := 0 if is_difference else EVEN.get(metric)) is not None:
            panel.axhline(even, **GUIDE)
        panel.set(ylabel=sheet.title_of(metric, panel.yaxis, is_difference), xticks=[])
    if sheet.given is not None:
        return handles
    marks = panels[-1]
    for row, (index, _, level) in enumerate(levels):
        having = [
            place for variant, place in places.items() if grid.places[variant][index] == level
        ]
        marks.plot(having, [row] * len(having), "s", color="0.5", markersize=2)
    marks.set_yticks(
        range(len(levels)),
        sheet.short([grid.level_text(name, level) for _, name, level in levels] or [""], 34)[
            : len(levels)
        ],
    )
    marks.set(xticks=[], ylim=(len(levels) - 0.4, -0.6), xlim=(-1, len(places)))
    marks.set_xlabel(
        f"{len(places):,} variants. An option without a mark is as in the first variant."
    )
    return handles


def skill(sheet: Sheet, study: _Results) -> Figure:
    table = study.table().query("metric == 'a_score'")
    if table.empty:
        raise ArgumentError(
            "a plot of skill needs Versus entries: aw.Versus(aw.AlphaBeta(4), aw.AlphaBeta(2))"
        )
    rungs, variants = list(dict.fromkeys(table["agent"])), list(dict.fromkeys(table["variant"]))
    if len(variants) > len(COLOURS):
        return draw(sheet, study, "estimates", ["a_score"])
    ((panel,),) = sheet.panels(1, 1, (COLUMN if len(rungs) <= 4 else PAGE, 2.4))
    handles = []
    for number, variant in enumerate(variants):
        part = table[table["variant"] == variant]
        along = part["agent"].map(rungs.index) + 0.3 * ((number + 0.5) / len(variants) - 0.5)
        panel.vlines(along, part["low"], part["high"], color=COLOURS[number], linewidth=1.4)
        handles += panel.plot(
            along,
            part["estimate"],
            marker=MARKERS[number],
            color=COLOURS[number],
            markersize=4,
            linewidth=0.8,
        )
    panel.axhline(0.5, **GUIDE)
    panel.set_xticks(range(len(rungs)), sheet.short(rungs, 8))
    panel.set(ylabel=sheet.title_of("a_score", panel.yaxis), xlim=(-0.5, len(rungs) - 0.5))
    by_variant = dict(zip(variants, handles, strict=True))
    return sheet.finished("The reward for skill, with 95% intervals", by_variant)
