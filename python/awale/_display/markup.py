"""Pieces of SVG, and the colours that pictures share."""

import base64
import unicodedata
from html import escape
from typing import Any

# Each role's colour in the light theme and in the dark one.
_COLOURS = {
    "card": ("#faf5ec", "#25211d"),
    "ink": ("#33261a", "#f0e6d6"),
    "muted": ("#75644f", "#b3a48f"),
    "accent": ("#0b7263", "#5fd8c1"),
    "edge": ("#70421e", "#40260f"),
    "wood": ("#955c2c", "#74471f"),
    "lip": ("#bb8049", "#94612f"),
    "hollow": ("#4a2a12", "#2e1a0a"),
}
BOLD = 'font-weight="600"'


class Svg(str):
    """The text of an SVG picture, which a notebook draws."""

    description = ""

    def _repr_svg_(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        """JupyterLab hides SVG until a notebook is trusted, but shows it inside an `img`."""
        source = f"data:image/svg+xml;base64,{base64.b64encode(self.encode()).decode()}"
        return f'<img src="{source}" alt="{escape(self.description)}">'

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(f"<SVG: {self.description}>")

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)


def document(title: str, description: str, size: tuple[int, int], theme: str, body: str) -> Svg:
    """It uses no ids, scripts or outside files, so it reads the same on any page."""
    (width, height), label = size, escape(description)
    svg = Svg(
        f'<svg xmlns="http://www.w3.org/2000/svg" class="awale-{theme}" role="img" '
        f'aria-label="{label}" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" style="max-width:100%;height:auto" '
        'font-family="system-ui,Helvetica,Arial,sans-serif" font-size="14" '
        f'text-anchor="middle"><title>{title}</title><desc>{label}</desc>'
        f"{_dark_style() if theme == 'auto' else ''}"
        f'<rect {paint("card", theme)} width="{width}" height="{height}" rx="14"/>{body}</svg>'
    )
    svg.description = description
    return svg


def _dark_style() -> str:
    """Follows the system's theme, or JupyterLab's where the picture is part of its page."""

    def rules(page: str, dark: bool) -> str:
        return "".join(f"{page}.awale-auto .{r}{{fill:{c[dark]}}}" for r, c in _COLOURS.items())

    lab = "[data-jp-theme-light={}] "
    return (
        f"<style>@media(prefers-color-scheme:dark){{{rules('', True)}}}"
        f"{rules(lab.format('true'), False)}{rules(lab.format('false'), True)}</style>"
    )


def paint(role: str, theme: str = "auto") -> str:
    return f'class="{role}" fill="{_COLOURS[role][theme == "dark"]}"'


def stroke(colour: str, width: float) -> str:
    return f'fill="none" stroke="{colour}" stroke-width="{width}"'


def circle(x: float, y: float, radius: float, style: str) -> str:
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius:.1f}" {style}/>'


def text(x: float, y: float, content: object, style: str) -> str:
    return f'<text x="{x:g}" y="{y:g}" {style}>{escape(str(content))}</text>'


def fitted(content: str, size: float, room: float) -> str:
    """The font size, at most `size`, at which a line is no wider than `room` in common fonts."""
    return f'font-size="{min(size, room / sum(map(_widest, content))):.3g}"'


def _widest(character: str) -> float:
    """In ems, going by DejaVu Sans Bold, which is wider than most."""
    if character in " .,:;'()-ijlI":
        return 0.42
    if character in "MWmw%@…" or unicodedata.east_asian_width(character) in "WF":
        return 1.15
    return 0.85 if character.isupper() or not character.isalnum() else 0.72
