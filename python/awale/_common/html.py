"""The short tables that objects show in a notebook."""

from __future__ import annotations

from collections.abc import Iterable
from html import escape

from awale._common.text import escaped

# Stops MathJax from reading text between dollar signs as a formula.
NO_FORMULAS = 'class="tex2jax_ignore mathjax_ignore"'
# No colour but a translucent grey, so the table takes the theme of the page.
_CELL = "padding:0.2em 0.8em;text-align:left;border-top:1px solid #8884"


def text_html(value: object) -> str:
    return escape(escaped(value))


def table_html(title: str, rows: Iterable[tuple[str, object]]) -> str:
    """A two-column table of names and values, all of them shown as plain text."""
    body = "".join(
        f'<tr style="background:none"><th scope="row" style="{_CELL};font-weight:normal;'
        f'opacity:0.75">{text_html(name)}</th><td style="{_CELL}">{text_html(value)}</td></tr>'
        for name, value in rows
    )
    return (
        f"<table {NO_FORMULAS} "
        'style="border-collapse:collapse;margin-left:0;table-layout:auto">'
        '<caption style="caption-side:top;padding:0.2em 0.8em;text-align:left;'
        f'font-weight:bold;color:inherit">{text_html(title)}</caption><tbody>{body}</tbody></table>'
    )
