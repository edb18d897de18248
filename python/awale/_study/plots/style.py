"""What the figures share."""

from __future__ import annotations

import textwrap
from typing import TYPE_CHECKING, Any

from awale._common.text import printable
from awale._stats.metrics import metric_named
from awale._study.plots.notebook import show_once

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


# Okabe and Ito's colours, which stay apart for colour-blind readers. Shapes repeat the message.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = "osD^vPX<"
DASHES = ("-", "--", "-.", ":")
GUIDE: dict[str, Any] = {"color": "0.55", "linewidth": 0.8, "zorder": 1}
LABEL_WIDTH = 30
INCHES_PER_LETTER = 0.08
# Where neither side is favoured.
EVEN = {"south_score": 0.5, "a_score": 0.5, "margin": 0.0}


def new_panels(
    rows: int, columns: int, size: tuple[float, float], **options: Any
) -> tuple[Figure, Any]:
    import matplotlib.pyplot as plt

    figure, axes = plt.subplots(rows, columns, figsize=size, squeeze=False, **options)
    figure.set_layout_engine("constrained", wspace=0.06, hspace=0.06)
    show_once(figure)
    return figure, axes


def wrapped(label: str) -> str:
    return textwrap.fill(printable(label), LABEL_WIDTH, max_lines=4, placeholder="…")


def legend(figure: Figure, handles: list[Any], labels: list[str]) -> None:
    labels = distinct_labels(labels)
    widest = 0.7 + INCHES_PER_LETTER * min(max(map(len, labels)), LABEL_WIDTH)
    columns = max(1, min(len(labels), int(figure.get_figwidth() / widest)))
    # matplotlib may leave out a label that starts with an underscore, so they are set afterwards.
    drawn = figure.legend(
        handles, ["-"] * len(labels), loc="outside lower center", ncols=columns, frameon=False
    )
    for text, label in zip(drawn.get_texts(), labels, strict=True):
        text.set_text(label)


def tidy(panel: Axes) -> None:
    panel.spines[["top", "right"]].set_visible(False)
    panel.locator_params(axis="x", nbins=4)


def distinct_labels(labels: list[str]) -> list[str]:
    """Wrapped, and cut only where they stay apart."""
    if len(set(short := list(map(wrapped, labels)))) == len(labels):
        return short
    labels = [printable(label, len(label)) for label in labels]
    shared = set.intersection(*(set(label.split()) for label in labels))
    own = [" ".join(word for word in label.split() if word not in shared) for label in labels]
    short = [
        textwrap.fill(f"… {label}" if shared else label, LABEL_WIDTH, max_lines=8, placeholder="…")
        for label in own
    ]
    if len(set(short)) == len(labels):
        return short
    return [wrapped(f"{number}. {label}") for number, label in enumerate(labels, 1)]


def show_unit(axis: Any, metric: str, is_difference: bool) -> str:
    """Formats the ticks of a share, and returns the metric's title with any unit."""
    from matplotlib.ticker import FuncFormatter

    if not metric_named(metric).is_share:
        return wrapped(metric_named(metric).title)
    sign = "" if is_difference else "%"
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{round(100 * value, 9):zg}{sign}"))
    return metric_named(metric).title + "\n(percentage points)" * is_difference
