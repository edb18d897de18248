"""Showing a figure once in a notebook."""

from __future__ import annotations

import importlib
import weakref
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def show_once(figure: Figure) -> None:
    """Stops the backend from showing, at the cell's end, a figure that the cell has displayed.

    The figure stays open until then, so that `plt.show` and `plt.savefig` find it.
    """
    import matplotlib.pyplot as plt

    is_widget = type(figure.canvas).__module__.startswith("ipympl")
    if not (is_widget or "inline" in plt.get_backend()):
        return
    ipython: Any = importlib.import_module("IPython")
    # A script that a notebook starts inherits its backend, but has no shell.
    if (shell := ipython.get_ipython()) is None:
        return
    printers, key = shell.display_formatter.ipython_display_formatter.singleton_printers, id(figure)

    def show(figure: Figure) -> None:
        del printers[key]
        if is_widget and figure.canvas.manager and plt.fignum_exists(figure.canvas.manager.num):
            plt.figure(figure)
            plt.show()
        else:
            ipython.display.display(figure)
            plt.close(figure)

    printers[key] = show
    weakref.finalize(figure, printers.pop, key, None)
