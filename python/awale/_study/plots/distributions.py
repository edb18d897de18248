"""Histograms of lengths and margins."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from awale._stats.metrics import metric_named
from awale._study.plots.style import (
    COLOURS,
    DASHES,
    legend,
    new_panels,
    wrapped,
)
from awale._study.results import _Results

if TYPE_CHECKING:
    from collections import Counter

    from matplotlib.figure import Figure


_MOST_BINS = 50
_MOST_IN_LEGEND = 12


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


def draw(study: _Results) -> Figure:
    from matplotlib.ticker import PercentFormatter

    variants, agents = list(study.variants), study.agents
    is_crowded = len(variants) > _MOST_IN_LEGEND
    size = 9.0, 2.3 * len(agents) + 0.3 + 0.2 * math.ceil(min(len(variants), _MOST_IN_LEGEND) / 3)
    figure, axes = new_panels(len(agents), 2, size)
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
                number, name = variants.index(variant), variant
                style: dict[str, Any] = {
                    "color": COLOURS[number % len(COLOURS)],
                    "linestyle": DASHES[number % len(DASHES)],
                    "linewidth": 1.4,
                    "zorder": 3,
                }
                if is_crowded and variant != study.baseline:
                    style, name = {"color": "0.6", "linewidth": 0.4}, "the other variants"
                handles[name] = panel.stairs(counts / histogram.total(), edges, **style)
            panel.set(xlabel=metric_named(metric).title, title=wrapped(agent))
            panel.yaxis.set_major_formatter(PercentFormatter(1))
            panel.spines[["top", "right"]].set_visible(False)
        panels[0].set_ylabel("Share of games")
    legend(figure, list(handles.values()), list(handles))
    return figure
