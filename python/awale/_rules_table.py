"""`Rules` in a notebook."""

from awale._core import Rules
from awale._html import table_html


def rules_html(rules: Rules) -> str:
    """The board, the capture, and every option that differs from `abapa`."""
    shown = ["pits", "seeds_per_pit", "capture_on", "grand_slam", *rules.diff("abapa")]
    options = rules.to_dict()
    rows = [(name, value) for name, value in options.items() if name in shown]
    return table_html(f"Rules: {rules}", [*rows, ("other options", "as in abapa")])
