"""The picture that stands for a widget in a saved notebook.

A widget lives in its kernel, and without it JupyterLab shows an error in preference to any other
form of the same output. So the picture is an output of its own, which a live widget hides.
"""

import secrets
from typing import Any

import IPython.display

from awale._display.markup import Svg

# That error is bare text. Others, such as a missing extension, have elements and still show.
_HIDE_THE_ERROR = (
    "<style>.jp-OutputArea-child:has(.awale-saved) + .jp-OutputArea-child"
    ":not(:has(.jp-OutputArea-output > *)) {display: none}</style>"
)
_NOTE = "A picture of the board. Run this cell to play on it."


class SavedPicture:
    def __init__(self) -> None:
        # Both the output's id and its CSS class.
        self.name = f"awale-saved-{secrets.token_hex(8)}"
        self._published: Svg | None = None

    def display(self, svg: Svg) -> None:
        self._publish(svg, update=False)

    def update(self, svg: Svg) -> None:
        if self._published not in (None, svg):
            self._publish(svg, update=True)

    def _publish(self, svg: Svg, *, update: bool) -> None:
        self._published = svg
        html = f'<div class="awale-saved {self.name}">{svg._repr_html_()}<p>{_NOTE}</p></div>'
        data = {"text/html": html + _HIDE_THE_ERROR, "image/svg+xml": str(svg)}
        publish(data | {"text/plain": svg.description}, display_id=self.name, update=update)


def publish(data: dict[str, Any], **options: Any) -> None:
    display: Any = IPython.display.display
    display(data, raw=True, **options)
