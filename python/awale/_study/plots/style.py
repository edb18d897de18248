"""What the figures share."""

from __future__ import annotations

import dataclasses
import re
import textwrap
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from awale._common.args import wrong_type
from awale._common.errors import ArgumentError
from awale._common.text import counted, printable
from awale._stats.metrics import metric_named
from awale._study.plots.notebook import show_once

if TYPE_CHECKING:
    from matplotlib.figure import Figure


# Okabe and Ito's colours, which stay apart for colour-blind readers. Shapes repeat the message.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = "osD^vPX<"
DASHES = ("-", "--", "-.", ":")
GUIDE: dict[str, Any] = {"color": "0.55", "linewidth": 0.8, "zorder": 1}
# In inches: a paper's column and its page, a letter, and a line of text.
COLUMN, PAGE, LETTER, LINE = 3.5, 7.0, 0.07, 0.16
_LONGEST_LABEL = 22
# Where neither side is favoured.
EVEN = {"south_score": 0.5, "a_score": 0.5, "margin": 0.0}


@dataclasses.dataclass
class Sheet:
    """A figure of our own, or the user's axes; and the key to the labels that were shortened."""

    given: Any
    key: dict[str, str] = dataclasses.field(default_factory=dict)

    def panels(self, rows: int, columns: int, size: tuple[float, float], **options: Any) -> Any:
        import matplotlib.pyplot as plt
        from matplotlib.axes import Axes

        if self.given is None:
            self.figure, self._axes = plt.subplots(
                rows, columns, figsize=size, squeeze=False, **options
            )
            self.figure.set_layout_engine("constrained", wspace=0.06, hspace=0.06)
            show_once(self.figure)
            return self._axes
        is_known = isinstance(self.given, Axes | list | tuple | np.ndarray)
        self._axes = np.array(self.given if is_known else None, object)
        if not all(isinstance(panel, Axes) for panel in self._axes.flat):
            raise wrong_type("ax", "a matplotlib Axes, or a list of them", self.given)
        if self._axes.size != rows * columns:
            raise ArgumentError(
                f"this plot has {counted(rows * columns, 'panel')}, and ax has {self._axes.size}: "
                "pass an Axes for each, or name fewer metrics"
            )
        self.figure = self._axes.flat[0].figure.figure
        return self._axes.reshape(rows, columns)

    def short(self, labels: Iterable[str], longest: int = _LONGEST_LABEL) -> list[str]:
        """Long labels lose the words that they all share, or else become numbers."""
        texts = [printable(label, 1000) for label in labels]
        words = [re.findall(r'(?:[^\s"]|"[^"]*"|")+', text) for text in texts]
        shared = [word for word in words[0] if all(word in each for each in words)]
        own = [" ".join(["…", *(word for word in each if word not in shared)]) for each in words]
        is_free = len(texts) > 1 and self.key.get("…", " ".join(shared)) == " ".join(shared)
        for index, text in enumerate(texts):
            if len(text) <= longest:
                continue
            if shared and is_free and len(own[index]) <= longest and own.count(own[index]) == 1:
                texts[index], self.key["…"] = own[index], " ".join(shared)
            else:
                known = (name for name, meaning in self.key.items() if meaning == text)
                texts[index] = next(known, f"[{len(self.key.keys() - {'…'}) + 1}]")
                self.key[texts[index]] = text
        return texts

    def title_of(self, metric: str, axis: Any = None, is_difference: bool = False) -> str:
        """With any unit. The ticks of a share on `axis` are formatted."""
        from matplotlib.ticker import FuncFormatter

        title = textwrap.fill(self.short([metric_named(metric).title], 40)[0], _LONGEST_LABEL)
        if axis is None or not metric_named(metric).is_share:
            return title
        sign = "" if is_difference else "%"
        axis.set_major_formatter(
            FuncFormatter(lambda value, _: f"{round(100 * value, 9):zg}{sign}")
        )
        return title + "\n(percentage points)" * is_difference

    def finished(self, title: str, handles: dict[str, Any]) -> Figure:
        """With a legend that holds the key. Our own figure grows to make room for them."""
        from matplotlib.patches import Patch
        from matplotlib.transforms import offset_copy

        figure, last = self.figure, self._axes.flat[-1]
        width = figure.get_figwidth() * (1 if self.given is None else last.get_position().width)
        letters = max(int((width - 0.7) / LETTER), _LONGEST_LABEL)
        labels = [printable(label, 1000) for label in handles]
        labels += [f"{name} = {meaning}" for name, meaning in self.key.items()]
        texts = [textwrap.fill(label, letters) for label in labels]
        widest = 0.6 + LETTER * max(map(len, labels), default=0)
        columns = max(1, min(len(labels), int(width / widest)))
        # matplotlib may leave out a label that starts with an underscore, so they are set later.
        entries = [*handles.values(), *[Patch(visible=False)] * len(self.key)], ["-"] * len(labels)
        style: dict[str, Any] = {"ncols": columns, "frameon": False}
        if self.given is None:
            figure.suptitle(title := textwrap.fill(title, letters))
            lines = -(-sum(text.count("\n") + 1 for text in texts) // columns) + title.count("\n")
            figure.set_figheight(figure.get_figheight() + LINE * (lines + 2))
            legend = labels and figure.legend(*entries, loc="outside lower center", **style)
        else:
            below = offset_copy(last.transAxes, figure, y=-0.35)
            style |= {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "bbox_transform": below}
            legend = (len(handles) > 1 or self.key) and last.legend(*entries, **style)
        for drawn, text in zip(legend.get_texts() if legend else (), texts, strict=False):
            drawn.set_text(text)
        for panel in self._axes.flat:
            panel.spines[["top", "right"]].set_visible(bool(panel.images))
        return figure  # type: ignore[no-any-return]
