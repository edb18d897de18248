"""Gives the core's classes their pictures and tables, which are drawn in Python."""

from awale._common.html import table_html
from awale._core import Game, Position, Rules
from awale._display.svg import game_svg, position_svg


def _rules_html(rules: Rules) -> str:
    """The board, the capture, and every option that differs from `abapa`."""
    start = "seeds_per_pit" if rules.layout is None else "layout"
    shown = ["pits", start, "capture_on", "grand_slam", *rules.diff("abapa")]
    rows = [(name, rules._option_text(name)) for name in rules.to_dict() if name in shown]
    return table_html(f"Rules: {rules}", [*rows, ("other options", "as in abapa")])


Game.svg = game_svg  # type: ignore[method-assign]
Game._repr_svg_ = lambda self: game_svg(self)  # type: ignore[method-assign]
Game._repr_html_ = lambda self: game_svg(self)._repr_html_()  # type: ignore[attr-defined]
Position.svg = position_svg  # type: ignore[method-assign]
Position._repr_svg_ = lambda self: position_svg(self)  # type: ignore[method-assign]
Position._repr_html_ = lambda self: position_svg(self)._repr_html_()  # type: ignore[attr-defined]
Rules._repr_html_ = lambda self: _rules_html(self)  # type: ignore[method-assign]
