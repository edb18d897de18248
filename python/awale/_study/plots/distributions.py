"""Histograms of lengths and margins."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from awale._study.plots.style import COLOURS, COLUMN, DASHES, Sheet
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


def draw(sheet: Sheet, study: _Results, metrics: list[str]) -> Figure:
    from matplotlib.ticker import PercentFormatter

    variants, agents = list(study.variants), study.agents
    is_crowded = len(variants) > _MOST_IN_LEGEND
    axes = sheet.panels(len(agents), len(metrics), (COLUMN * len(metrics), 1.9 * len(agents)))
    handles = {}
    for panels, agent, title in zip(axes, agents, sheet.short(agents, 40), strict=True):
        cells = {v: study._cells[v, agent] for v in variants if (v, agent) in study._cells}
        for panel, metric in zip(panels, metrics, strict=True):
            histograms = {v: c.plies if metric == "plies" else c.margins for v, c in cells.items()}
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
            panel.set(xlabel=sheet.title_of(metric), title=title)
            panel.yaxis.set_major_formatter(PercentFormatter(1))
        panels[0].set_ylabel("Share of games")
    return sheet.finished("How games ended", handles)
