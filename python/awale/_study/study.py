"""The result of `compare`."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal, Self

from awale._common.files import writable_path, write_whole
from awale._study import exports, plots, storage
from awale._study.report import page
from awale._study.results import _Results

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class Study(_Results):
    """How variants differ, for each agent. `aw.compare` makes one.

    A *cell* is one variant played by one agent. Intervals are 95%.

    Attributes:
        settings: The variants' rules, the agents, the numbers of games, the metrics, the baseline,
            the seed and the package's version, ready for JSON.
    """

    def plot(
        self,
        kind: Literal[
            "estimates", "contrasts", "grid", "distributions", "effects", "skill", "openings"
        ] = "estimates",
        metrics: str | Iterable[str] | None = None,
        *,
        ax: Axes | Iterable[Axes] | None = None,
    ) -> Figure:
        """A matplotlib figure, 3.5 inches wide for one panel and otherwise 7.

        Args:
            kind: "estimates", "contrasts" and "effects" show intervals, in a panel per metric.
                "grid" is a heat map of variants that differ in two options. "distributions" shows
                lengths and margins. "skill" shows `a_score` along the `Versus` entries, and
                "openings" the first moves.
            metrics: Which to show. `None` is all but the endings that never occurred; for a grid,
                the first; and with many variants or terms, the first three.
            ax: Your own `Axes`, one for each panel.
        """
        return plots.plot(self, kind, metrics, ax)

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write the method and the results as a short paper, in one HTML file."""
        write_whole(writable_path("path", path), page.as_html(self).encode())

    def to_dict(self) -> dict[str, Any]:
        """The `settings`, `warnings`, `table` and `contrasts`, ready for JSON."""
        return exports.as_dict(self)

    def to_csv(self, path: str | os.PathLike[str] | None = None) -> str:
        """Estimates beside contrasts, with the rules, agent, seed and version on every row.

        Returns the text, and writes it to `path` if one is given. A label that a spreadsheet
        would run as a formula gets a leading apostrophe.
        """
        text = exports.as_csv(self)
        if path is not None:
            write_whole(writable_path("path", path), text.encode())
        return text

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the whole study, with any games it kept, to one JSON file."""
        storage.save(path, self)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read what `save` wrote. Nothing in the file is unpickled or run."""
        return cls._from_cells(*storage.load(path))

    def __str__(self) -> str:
        return exports.as_text(self)

    def _repr_html_(self) -> str:
        return exports.as_html(self)
