"""Estimates, contrasts and effects with their intervals."""

from __future__ import annotations

import itertools
import math
from typing import TYPE_CHECKING, Any

from awale._common.errors import ArgumentError
from awale._common.text import printable
from awale._stats.factorial import Grid, level_text
from awale._study.plots.style import (
    COLOURS,
    EVEN,
    GUIDE,
    INCHES_PER_LETTER,
    MARKERS,
    distinct_labels,
    legend,
    new_panels,
    show_unit,
    tidy,
)
from awale._study.results import _Results

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


# Beyond this, variants run along the page and are told apart by their options.
_MOST_LABELLED = 24
_TALLEST = 16.0
_FEW_METRICS = 3


def draw(study: _Results, kind: str, metrics: list[str] | None) -> Figure:
    if kind == "effects":
        table = study.effects().rename(columns={"term": "variant", "effect": "estimate"})
        title = "Effects"
    elif kind == "contrasts":
        table = study.contrasts().rename(columns={"difference": "estimate"})
        title = f"Differences from {printable(study.baseline, 60)}"
    else:
        table, title = study.table(), "Estimates"
    if table.empty:
        raise ArgumentError("a study of one variant has no contrasts to plot")
    count = table["variant"].nunique()
    metrics = (
        metrics or study._worth_showing()[: _FEW_METRICS if count > _MOST_LABELLED // 2 else None]
    )
    if count > _MOST_LABELLED and kind != "effects":
        figure, handles = _side_by_side(study, table, metrics, kind == "contrasts")
    else:
        figure, handles = _labelled_rows(table, metrics, kind != "estimates")
    figure.suptitle(f"{title}, with 95% intervals")
    legend(figure, list(handles.values()), list(handles))
    return figure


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
    table: pd.DataFrame, metrics: list[str], is_difference: bool
) -> tuple[Figure, dict[str, Any]]:
    variants, agents = list(dict.fromkeys(table["variant"])), list(dict.fromkeys(table["agent"]))
    # Many rows leave no room for labels of several lines.
    labels = (
        [*map(printable, variants)] if len(variants) > _MOST_LABELLED else distinct_labels(variants)
    )
    rows = math.ceil(len(metrics) / (3 if len(metrics) <= 9 else 4))
    columns, lines = math.ceil(len(metrics) / rows), [label.split("\n") for label in labels]
    band = max(0.12 * len(agents) + 0.12, 0.15 * max(map(len, lines)) + 0.08)
    margin = INCHES_PER_LETTER * max(len(line) for label in lines for line in label)
    size = (
        max(5.5, margin + 2.7 * columns),
        rows * (0.8 + min(band * len(variants), _TALLEST)) + 0.8,
    )
    figure, axes = new_panels(rows, columns, size, sharey=True)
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
        panel.set_title(show_unit(panel.xaxis, metric, is_difference))
        panel.set_yticks(range(len(variants)), labels, parse_math=False)
        panel.set_ylim(len(variants) - 0.5, -0.5)
        panel.tick_params(axis="y", length=0)
        tidy(panel)
    return figure, handles


def _side_by_side(
    study: _Results, table: pd.DataFrame, metrics: list[str], is_difference: bool
) -> tuple[Figure, dict[str, Any]]:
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
    heights = [1.9] * len(metrics) + [min(0.19 * len(levels) + 0.2, _TALLEST / 2)]
    figure, axes = new_panels(
        len(heights), 1, (11, sum(heights) + 1.2), sharex=True, height_ratios=heights
    )
    handles: dict[str, Any] = {}
    *panels, marks = axes.flat
    for panel, metric in zip(panels, metrics, strict=True):
        handles |= _points(panel, table[table["metric"] == metric], agents, places, upright=True)
        if (even := 0 if is_difference else EVEN.get(metric)) is not None:
            panel.axhline(even, **GUIDE)
        panel.set_ylabel(show_unit(panel.yaxis, metric, is_difference))
        panel.spines[["top", "right"]].set_visible(False)
    for row, (index, _, level) in enumerate(levels):
        having = [
            place for variant, place in places.items() if grid.places[variant][index] == level
        ]
        marks.plot(having, [row] * len(having), "s", color="0.2", markersize=3)
    marks.set_yticks(range(len(levels)), [level_text(name, level) for _, name, level in levels])
    marks.set(xticks=[], ylim=(len(levels) - 0.4, -0.6), xlim=(-1, len(places)))
    marks.set_xlabel(
        f"{len(places):,} variants. An option without a mark is as in the first variant."
    )
    return figure, handles


def skill(study: _Results) -> Figure:
    table = study.table().query("metric == 'a_score'")
    if table.empty:
        raise ArgumentError(
            "a plot of skill needs Versus entries: aw.Versus(aw.AlphaBeta(4), aw.AlphaBeta(2))"
        )
    rungs, variants = list(dict.fromkeys(table["agent"])), list(dict.fromkeys(table["variant"]))
    if len(variants) > len(COLOURS):
        return draw(study, "estimates", ["a_score"])
    figure, ((panel,),) = new_panels(1, 1, (max(5.5, 1.5 + 1.6 * len(rungs)), 4.2))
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
    panel.set_xticks(
        range(len(rungs)), [text.replace(" vs ", "\nvs ") for text in distinct_labels(rungs)]
    )
    panel.set(ylabel=show_unit(panel.yaxis, "a_score", False), xlim=(-0.5, len(rungs) - 0.5))
    panel.spines[["top", "right"]].set_visible(False)
    figure.suptitle("The reward for skill, with 95% intervals")
    legend(figure, handles, variants)
    return figure
