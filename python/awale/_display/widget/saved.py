"""The picture and the moves that stand for a widget in a saved notebook.

A widget lives in its kernel, and without it JupyterLab shows an error in preference to any other
form of the same output. So the picture is an output of its own, which a live widget hides.
"""

import secrets
from html import escape
from typing import Any

import IPython.display

from awale._core import Game, Position
from awale._display.markup import Svg

# That error is bare text. Others, such as a missing extension, have elements and still show.
_HIDE_THE_ERROR = (
    "<style>.jp-OutputArea-child:has(.awale-saved) + .jp-OutputArea-child"
    ":not(:has(.jp-OutputArea-output > *)) {display: none}</style>"
)
_NOTE = "Running the cell begins again. To go on from here, give aw.board this game:"


class SavedPicture:
    def __init__(self) -> None:
        # Both the output's id and its CSS class.
        self._name = f"awale-saved-{secrets.token_hex(8)}"
        self._is_displayed = False
        # For the page: the name, the output's data, and the code that makes the game.
        self.state: dict[str, Any] = {}

    def display(self) -> None:
        self._is_displayed = True
        publish(self.state["data"], display_id=self._name)

    def update(self, svg: Svg, game: Game) -> None:
        code = _code(game)
        note = f"<p>{_NOTE}</p><pre>{escape(code)}</pre>"
        html = f'<div class="awale-saved {self._name}">{svg._repr_html_()}{note}</div>'
        data = {"text/html": html + _HIDE_THE_ERROR, "image/svg+xml": str(svg)}
        data["text/plain"] = f"{svg.description}\n{code}"
        if self._is_displayed and data != self.state["data"]:
            publish(data, display_id=self._name, update=True)
        self.state = {"name": self._name, "data": data, "code": code}


def _code(game: Game) -> str:
    """Python that makes the game again."""
    start = "" if game.start == Position(rules=game.rules) else f", {str(game.start)!r}"
    code = f"aw.Game({str(game.rules)!r}{start}).play({game.notation!r})"
    if (outcome := game.outcome) and str(outcome.reason) == "resignation":
        return f"{code}.resign({int(outcome.winner == 0)})"
    return f"{code}.agree()" if outcome and str(outcome.reason) == "agreement" else code


def publish(data: dict[str, Any], **options: Any) -> None:
    display: Any = IPython.display.display
    display(data, raw=True, **options)
