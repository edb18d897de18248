"""A heat map of variants that differ in two options."""

from __future__ import annotations

import itertools
from typing import TYPE_CHECKING

import numpy as np

from awale._common.errors import ArgumentError
from awale._stats.factorial import Grid
from awale._stats.metrics import metric_named
from awale._study.exports import plus_minus
from awale._study.plots.style import COLUMN, EVEN, PAGE, Sheet
from awale._study.results import _Results

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _grid_places(study: _Results) -> tuple[dict[str, list[str]], dict[str, tuple[int, ...]]]:
    """The two options that vary with their values, and each variant's row and column."""
    grid = Grid(study.variants)
    axes = grid.levels
    options = {label: dict(zip(axes, place, strict=True)) for label, place in grid.places.items()}
    if len(axes) != 2:
        raise ArgumentError(
            "a grid needs variants that differ in exactly two options, as from Rules.vary; "
            f"these differ in {', '.join(axes) or 'none'}"
        )
    # As in `Rules.vary`, the option that changes faster runs along a row.
    changes = {
        name: sum(a[name] != b[name] for a, b in itertools.pairwise(options.values()))
        for name in axes
    }
    axes = {name: axes[name] for name in sorted(axes, key=changes.__getitem__)}
    places = {
        label: tuple(seen.index(variant[name]) for name, seen in axes.items())
        for label, variant in options.items()
    }
    return {name: list(grid.texts[name].values()) for name in axes}, places


def draw(sheet: Sheet, study: _Results, metrics: list[str]) -> Figure:
    from matplotlib.ticker import PercentFormatter

    options, places = _grid_places(study)
    (down, row_values), (across, column_values) = options.items()
    table, agents, shape = study.table(), study.agents, (len(row_values), len(column_values))
    width = COLUMN if len(agents) * shape[1] <= 3 else PAGE
    size = width, len(metrics) * min(0.45 * shape[0] + 0.8, PAGE)
    axes = sheet.panels(len(metrics), len(agents), size, sharey=True)
    # Beyond this, figures would run into each other, and the colours must do.
    has_room = (width - 1.7) / (len(agents) * shape[1]) > 0.42 and shape[0] < 24
    for panels, metric in zip(axes, metrics, strict=True):
        rows = table[table["metric"] == metric]
        scale = {"vmin": rows["estimate"].min(), "vmax": rows["estimate"].max(), "cmap": "cividis"}
        if (even := EVEN.get(metric)) is not None:
            # Never less than an interval's reach, so that chance does not look like an advantage.
            reach = max(
                (rows["estimate"] - even).abs().max(),
                min(1, (rows["high"] - rows["low"]).max() / 2),
            )
            scale = {"vmin": even - reach, "vmax": even + reach, "cmap": "RdBu_r"}
        for panel, agent, title in zip(panels, agents, sheet.short(agents), strict=True):
            cells = rows[rows["agent"] == agent].to_dict("records")
            values = np.full(shape, np.nan)
            for cell in cells:
                values[places[cell["variant"]]] = cell["estimate"]
            image = panel.imshow(values, aspect="auto", **scale)
            for cell in cells if has_room else ():
                row, column = places[cell["variant"]]
                red, green, blue, _ = image.to_rgba(cell["estimate"])
                ink = "white" if 0.3 * red + 0.6 * green + 0.1 * blue < 0.5 else "black"
                text = plus_minus({str(name): value for name, value in cell.items()}, "\n")
                panel.text(column, row, text, color=ink, ha="center", va="center", fontsize=7)
            ticks = sheet.short(column_values, 12)
            is_tight = sum(map(len, ticks)) + len(ticks) > 12 * (width - 1.7) / len(agents)
            panel.set_xticks(range(shape[1]), ticks, rotation=90 * is_tight)
            panel.set_yticks(range(shape[0]), sheet.short(row_values, 12))
            panel.set(xlabel=across, title=title)
        panels[0].set_ylabel(down)
        shares = PercentFormatter(1) if metric_named(metric).is_share else None
        sheet.figure.colorbar(
            image, ax=panels, format=shares, label=sheet.title_of(metric), aspect=12
        )
    return sheet.finished("Estimates, with 95% intervals", {})
