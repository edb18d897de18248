"""A study's figures."""

from __future__ import annotations

import itertools
import math
import textwrap
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from awale._runtime.args import choice
from awale._runtime.errors import ArgumentError
from awale._runtime.extras import require
from awale._runtime.text import option_text
from awale._stats.metrics import METRICS, checked_metrics
from awale._study.exports import figure as figure_text
from awale._study.results import _Results

if TYPE_CHECKING:
    from collections import Counter

    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


# Okabe and Ito's colours, which stay apart for colour-blind readers. Shapes repeat the message.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MARKERS = "osD^vPX<"
_DASHES = ("-", "--", "-.", ":")
_GUIDE: dict[str, Any] = {"color": "0.55", "linewidth": 0.8, "zorder": 1}
_LABEL_WIDTH = 30
_INCHES_PER_LETTER = 0.08
_MOST_BINS = 50

# Labels are the user's: a dollar sign in one is not a formula.
_STYLE = {"text.parse_math": False, "text.usetex": False, "font.size": 9, "axes.titlesize": 10}


def plot(study: _Results, kind: str, metrics: str | Iterable[str] | None) -> Figure:
    choice("kind of plot", kind, ("estimates", "contrasts", "grid", "distributions"))
    names = study._worth_showing()[: 1 if kind == "grid" else None]
    if metrics is not None:
        names = checked_metrics(metrics)
        for name in names:
            if name not in study.metrics:
                raise ArgumentError(f"this study did not measure {name}: pass it to compare")
    with require("matplotlib", "notebook").rc_context(_STYLE):
        if kind == "grid":
            return _grid(study, names)
        if kind == "distributions":
            return _distributions(study)
        return _intervals(study, names, against_baseline=kind == "contrasts")


def _panels(
    rows: int, columns: int, size: tuple[float, float], **options: Any
) -> tuple[Figure, Any]:
    import matplotlib.pyplot as plt

    figure, axes = plt.subplots(rows, columns, figsize=size, squeeze=False, **options)
    figure.set_layout_engine("constrained", wspace=0.06, hspace=0.06)
    # A notebook shows the figure that a cell returns, and would show an open one a second time.
    if "inline" in plt.get_backend():
        plt.close(figure)
    return figure, axes


def _wrapped(label: str) -> str:
    return textwrap.fill(label, _LABEL_WIDTH, max_lines=4, placeholder="…")


def _legend(figure: Figure, handles: list[Any], labels: list[str]) -> None:
    labels = [_wrapped(label) for label in labels]
    widest = 0.7 + _INCHES_PER_LETTER * min(max(map(len, labels)), _LABEL_WIDTH)
    columns = max(1, min(len(labels), int(figure.get_figwidth() / widest)))
    # matplotlib may leave out a label that starts with an underscore, so they are set afterwards.
    legend = figure.legend(
        handles, ["-"] * len(labels), loc="outside lower center", ncols=columns, frameon=False
    )
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)


def _tidy(panel: Axes) -> None:
    panel.spines[["top", "right"]].set_visible(False)
    panel.locator_params(axis="x", nbins=4)


def _intervals(study: _Results, metrics: list[str], against_baseline: bool) -> Figure:
    from matplotlib.ticker import PercentFormatter

    table = study.contrasts() if against_baseline else study.table()
    if table.empty:
        raise ArgumentError("a study of one variant has no contrasts to plot")
    variants, agents = list(dict.fromkeys(table["variant"])), list(dict.fromkeys(table["agent"]))
    labels = [_wrapped(variant) for variant in variants]
    rows = math.ceil(len(metrics) / (3 if len(metrics) <= 9 else 4))
    columns = math.ceil(len(metrics) / rows)
    lines = max(label.count("\n") + 1 for label in labels)
    band = max(0.12 * len(agents) + 0.12, 0.16 * lines + 0.1)
    margin = _INCHES_PER_LETTER * min(max(map(len, labels)), _LABEL_WIDTH)
    size = max(5.5, margin + 2.7 * columns), rows * (0.7 + band * len(variants)) + 0.8
    figure, axes = _panels(rows, columns, size, sharey=True)
    handles = {}
    for panel, metric in itertools.zip_longest(axes.flat, metrics):
        if metric is None:
            panel.set_visible(False)
            continue
        for number, agent in enumerate(agents):
            part = table[(table["metric"] == metric) & (table["agent"] == agent)]
            shift = 0.8 * ((number + 0.5) / len(agents) - 0.5)
            places = [variants.index(variant) + shift for variant in part["variant"]]
            colour, marker = _COLOURS[number % len(_COLOURS)], _MARKERS[number % len(_MARKERS)]
            panel.hlines(places, part["low"], part["high"], color=colour, linewidth=1.4)
            values = part["difference" if against_baseline else "estimate"]
            (handles[agent],) = panel.plot(values, places, marker, color=colour, markersize=4)
        for place in range(1, len(variants), 2):
            panel.axhspan(place - 0.5, place + 0.5, color="0.5", alpha=0.1, linewidth=0)
        even = 0 if against_baseline else {"south_score": 0.5, "margin": 0}.get(metric)
        if even is not None:
            panel.axvline(even, **_GUIDE)
        if METRICS[metric].is_share:
            panel.xaxis.set_major_formatter(PercentFormatter(1))
        panel.set_title(METRICS[metric].title)
        panel.set_yticks(range(len(variants)), labels, parse_math=False)
        panel.set_ylim(len(variants) - 0.5, -0.5)
        panel.tick_params(axis="y", length=0)
        _tidy(panel)
    title = f"Differences from {_wrapped(study.baseline)}" if against_baseline else "Estimates"
    figure.suptitle(f"{title}, with 95% intervals")
    _legend(figure, list(handles.values()), agents)
    return figure


def _grid_places(study: _Results) -> tuple[dict[str, list[Any]], dict[str, tuple[int, ...]]]:
    """The two options that vary with their values, and each variant's row and column."""
    options = {label: rules.to_dict() for label, rules in study.variants.items()}
    first_label = next(iter(options))
    values = {
        name: list(dict.fromkeys(variant[name] for variant in options.values()))
        for name in options[first_label]
    }
    axes = {name: seen for name, seen in values.items() if len(seen) > 1}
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
    return axes, places


def _grid(study: _Results, metrics: list[str]) -> Figure:
    from matplotlib.ticker import PercentFormatter

    options, places = _grid_places(study)
    (down, row_values), (across, column_values) = options.items()
    table, agents, shape = study.table(), study.agents, (len(row_values), len(column_values))
    size = len(agents) * (0.95 * shape[1] + 0.3) + 2, len(metrics) * (0.55 * shape[0] + 1) + 0.3
    figure, axes = _panels(len(metrics), len(agents), size, sharey=True)
    for panels, metric in zip(axes, metrics, strict=True):
        rows = table[table["metric"] == metric]
        scale = {"vmin": rows["estimate"].min(), "vmax": rows["estimate"].max()}
        for panel, agent in zip(panels, agents, strict=True):
            cells = rows[rows["agent"] == agent].to_dict("records")
            values = np.full(shape, np.nan)
            for cell in cells:
                values[places[cell["variant"]]] = cell["estimate"]
            image = panel.imshow(values, cmap="cividis", aspect="auto", **scale)
            for cell in cells:
                row, column = places[cell["variant"]]
                radius = max(cell["high"] - cell["estimate"], cell["estimate"] - cell["low"])
                text = f"{figure_text(metric, cell['estimate'])}\n±{figure_text(metric, radius)}"
                ink = "white" if image.norm(cell["estimate"]) < 0.5 else "black"
                panel.text(column, row, text, color=ink, ha="center", va="center", fontsize=8)
            panel.set_xticks(range(shape[1]), map(option_text, column_values))
            panel.set_yticks(range(shape[0]), map(option_text, row_values))
            panel.set(xlabel=across, title=_wrapped(agent))
        panels[0].set_ylabel(down)
        ticks = PercentFormatter(1) if METRICS[metric].is_share else None
        figure.colorbar(image, ax=panels, format=ticks, label=METRICS[metric].title, aspect=12)
    figure.suptitle("Estimates, with 95% intervals")
    return figure


def _bin_edges(histograms: list[Counter[int]]) -> Any:
    """Bins of whole numbers that hold all but the farthest thousandth of each histogram."""
    ends, seen = [], sorted(set().union(*histograms))
    for histogram in histograms:
        values = sorted(histogram)
        shares = np.cumsum([histogram[value] for value in values]) / histogram.total()
        ends += [values[0], values[int(np.searchsorted(shares, 0.999))]]
    # Lengths and margins favour one parity, so an odd width would draw a saw.
    width = math.ceil((max(ends) - min(ends) + 1) / _MOST_BINS)
    width += width % 2 if len(seen) > 1 else 0
    step = math.gcd(*np.diff(seen).tolist()) or 1
    return np.arange(min(ends), max(ends) + width + 1, width) - step / 2


def _distributions(study: _Results) -> Figure:
    from matplotlib.ticker import PercentFormatter

    variants, agents = list(study.variants), study.agents
    size = 9.0, 2.3 * len(agents) + 0.3 + 0.2 * math.ceil(len(variants) / 3)
    figure, axes = _panels(len(agents), 2, size)
    handles = {}
    for panels, agent in zip(axes, agents, strict=True):
        cells = {v: study._cells[v, agent] for v in variants if (v, agent) in study._cells}
        for panel, metric, field in zip(
            panels, ("plies", "margin"), ("plies", "margins"), strict=True
        ):
            histograms = {variant: getattr(cell, field) for variant, cell in cells.items()}
            edges = _bin_edges(list(histograms.values()))
            for variant, histogram in histograms.items():
                counts = np.histogram(list(histogram), edges, weights=list(histogram.values()))[0]
                number = variants.index(variant)
                handles[variant] = panel.stairs(
                    counts / histogram.total(),
                    edges,
                    color=_COLOURS[number % len(_COLOURS)],
                    linestyle=_DASHES[number % len(_DASHES)],
                    linewidth=1.4,
                )
            panel.set(xlabel=METRICS[metric].title, title=_wrapped(agent))
            panel.yaxis.set_major_formatter(PercentFormatter(1))
            panel.spines[["top", "right"]].set_visible(False)
        panels[0].set_ylabel("Share of games")
    _legend(figure, list(handles.values()), list(handles))
    return figure
