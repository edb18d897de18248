"""The board as SVG.

A picture brings its own background and uses no ids, scripts or outside files, so it reads the
same on any page, beside any number of others.
"""

import math
from collections.abc import Iterator
from html import escape
from typing import SupportsIndex

from awale._core import Game, Position
from awale._display.overlay import Overlay, read_overlay
from awale._runtime.args import choice, integer
from awale._runtime.text import SEATS, last_move_text, letter, player_name, points_text, printable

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
_ON_WOOD, _SHARE, _CAPTURE, _TRAIL = "#fff6e6", "#5fe3c9", "#ff9d80", "#ffd166"
_SEED_COLOURS = ("#e4e0c8", "#c9d1b0", "#f0e4c4", "#b9c4a4", "#dccfae")
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))

_PITCH, _RADIUS, _STORE_WIDTH, _MARGIN = 76, 32, 64, 14
_NARROWEST = 420
_BOARD_TOP, _BOARD_HEIGHT = 56, 204
# Heights on the page, South's then North's.
_PIT_Y, _COUNT_Y, _LETTER_Y, _NAME_Y = (216, 100), (176, 151), (283, 48), (309, 24)
_LINE_HEIGHT = 20
_CHARACTER_WIDTH = 9
_BOLD = 'font-weight="600"'


def position_svg(self: Position, analysis: object = None, *, theme: str = "auto") -> str:
    """The board as SVG.

    `analysis` is an agent's analysis, or a number for each of the mover's pits. `theme` is
    `"light"`, `"dark"`, or `"auto"` to follow the page.
    """
    return game_svg(Game(start=self), analysis, theme=theme)


def game_svg(
    self: Game, analysis: object = None, *, ply: SupportsIndex | None = None, theme: str = "auto"
) -> str:
    """The board as SVG, with the last move: at the end, or after `ply` moves.

    `analysis` and `theme` are as in `Position.svg`.
    """
    names = player_name(self, 0), player_name(self, 1)
    game = self if ply is None else game_at(self, ply)
    theme = choice("theme", theme, ("auto", "light", "dark"))
    return _Picture(game, names, read_overlay(analysis, game.position), theme).svg()


def game_at(game: Game, ply: SupportsIndex) -> Game:
    earlier = game._at(integer("ply", ply, high=len(game.moves)))
    assert earlier is not None
    return earlier


class _Picture:
    def __init__(self, game: Game, names: tuple[str, str], overlay: Overlay, theme: str) -> None:
        self.game, self.names, self.overlay, self.theme = game, names, overlay, theme
        self.pits, position = game.rules.pits, game.position
        self.rows = position.pits.reshape(2, -1).tolist()
        self.mover = None if game.outcome else position.player
        self.last = game._last_move()
        self.board_width = self.pits * _PITCH + 2 * (_STORE_WIDTH + _MARGIN + 4)
        self.width = max(self.board_width + 2 * _MARGIN, _NARROWEST)
        self.left = (self.width - self.board_width) / 2

    def svg(self) -> str:
        captions = self._captions()
        height = _NAME_Y[0] + _LINE_HEIGHT * len(captions) + 16
        parts = [self._box("card", 0, 0, self.width, height, 14), *self._wood()]
        for player in 0, 1:
            parts += [*self._store(player), *self._name(player)]
            parts += [self._pit(player, pit) for pit in range(self.pits)]
        for line, (role, caption) in enumerate(captions, 1):
            y = _NAME_Y[0] + 2 + _LINE_HEIGHT * line
            parts.append(_text(self.width / 2, y, caption, f'{self._paint(role)} font-size="13"'))
        description = escape(self._description(captions))
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" class="awale-{self.theme}" role="img" '
            f'aria-label="{description}" width="{self.width}" height="{height}" '
            f'viewBox="0 0 {self.width} {height}" style="max-width:100%;height:auto" '
            'font-family="system-ui,Helvetica,Arial,sans-serif" font-size="14" '
            f'text-anchor="middle"><title>Awalé board</title><desc>{description}</desc>'
            f"{_dark_style() if self.theme == 'auto' else ''}{''.join(parts)}</svg>"
        )

    def _captions(self) -> list[tuple[str, str]]:
        """The lines under the board, with their roles."""
        outcome = self.game.outcome
        lines = [("muted", last_move_text(self.game)), ("accent", self.overlay.summary)]
        if outcome:
            lines += [("ink", str(outcome)), ("muted", points_text(outcome))]
        return [line for line in lines if line[1]]

    def _description(self, captions: list[tuple[str, str]]) -> str:
        sentences = []
        for player, row in enumerate(self.rows):
            name = f" ({self.names[player]})" if self.names[player] else ""
            pits = ", ".join(f"{letter(player, pit)} {seeds}" for pit, seeds in enumerate(row))
            captured = self.game.position.captured[player]
            sentences.append(f"{SEATS[player]}{name}: {pits}; captured {captured}")
        sentences += [caption for _, caption in captions]
        if self.mover is not None:
            sentences.append(f"{SEATS[self.mover]} to move")
            labels = self.overlay.labels.items()
            sentences += [f"{letter(self.mover, pit)}: {label}" for pit, label in labels]
        return f"{'. '.join(sentences)}."

    def _paint(self, role: str) -> str:
        return f'class="{role}" fill="{_COLOURS[role][self.theme == "dark"]}"'

    def _box(self, role: str, x: float, y: float, width: float, height: float, round: int) -> str:
        return (
            f'<rect {self._paint(role)} x="{x:g}" y="{y:g}" width="{width:g}" '
            f'height="{height:g}" rx="{round}"/>'
        )

    def _wood(self) -> Iterator[str]:
        for role, drop in ("edge", 5), ("wood", 0):
            yield self._box(role, self.left, _BOARD_TOP + drop, self.board_width, _BOARD_HEIGHT, 42)

    def _name(self, player: int) -> Iterator[str]:
        name, to_move = self.names[player], " to move" * (player == self.mover)
        room = (self.width - 2 * _MARGIN) // _CHARACTER_WIDTH - 20
        label = f"{SEATS[player]}{f' ({printable(name, room)})' if name else ''}{to_move}"
        style = f"{self._paint('accent')} {_BOLD}" if to_move else self._paint("muted")
        yield _text(self.width / 2, _NAME_Y[player], label, style)

    def _store(self, player: int) -> Iterator[str]:
        """Captured seeds lie at each player's right hand."""
        inset = self.board_width - _MARGIN - _STORE_WIDTH if player == 0 else _MARGIN
        x, top, height = self.left + inset, _BOARD_TOP + 12, _BOARD_HEIGHT - 24
        for role, drop in ("lip", 2), ("hollow", 0):
            yield self._box(role, x, top + drop, _STORE_WIDTH, height, _STORE_WIDTH // 2)
        centre, captured = x + _STORE_WIDTH / 2, self.game.position.captured[player]
        across = next(n for n in range(4, 9) if captured <= 2.25 * n**2)
        step, towards_middle = 50 / across, 1 if player else -1
        count_y = top + 26 if player else top + height - 26
        for seed in range(captured):
            row, column = divmod(seed, across)
            along = (column - (min(across, captured - row * across) - 1) / 2) * step
            away = 20 + row * step
            yield _seed(centre + along, count_y + towards_middle * away, step * 0.46, seed)
        yield _text(centre, count_y + 7, captured, f'fill="{_ON_WOOD}" font-size="20" {_BOLD}')

    def _pit(self, player: int, pit: int) -> str:
        # Sowing runs anticlockwise, so North's row reads from right to left.
        column = self.pits - 1 - pit if player else pit
        x, y = self.width / 2 + (column - (self.pits - 1) / 2) * _PITCH, _PIT_Y[player]
        seeds, name = self.rows[player][pit], letter(player, pit)
        parts = [
            _circle(x, y + 2, _RADIUS, self._paint("lip")),
            _circle(x, y, _RADIUS, self._paint("hollow")),
            *_heap(x, y, seeds, turn=pit + 7 * player),
            *self._last_move_marks(x, y, player, pit),
            _text(x, _COUNT_Y[player], seeds, f'fill="{_ON_WOOD}" {_BOLD}'),
        ]
        label, style = name, self._paint("muted")
        if player == self.mover:
            if pit in self.game.legal_moves():
                style = f"{self._paint('ink')} {_BOLD}"
            if pit in self.overlay.labels:
                label = f"{name} {self.overlay.labels[pit]}"
                style = f'{self._paint("accent")} font-size="13" {_BOLD}'
            if pit in self.overlay.shares:
                parts.append(_arc(x, y, self.overlay.shares[pit]))
        parts.append(_text(x, _LETTER_Y[player], label, style))
        return f'<g data-pit="{name}">{"".join(parts)}</g>'

    def _last_move_marks(self, x: float, y: float, player: int, pit: int) -> Iterator[str]:
        if self.last is None:
            return
        mover, origin, taken = self.last
        if player == mover and pit == origin:
            yield _circle(x, y, _RADIUS - 1, _stroke(_TRAIL, 2))
            if not self.rows[player][pit]:
                way = -1 if player else 1
                arrow = f"M{x - 11 * way:g} {y}h{22 * way}m{-8 * way} -8l{8 * way} 8l{-8 * way} 8"
                yield f'<path d="{arrow}" {_stroke(_TRAIL, 3)} stroke-linecap="round"/>'
        elif player != mover and taken[pit]:
            yield _circle(x, y, _RADIUS - 1, f'{_stroke(_CAPTURE, 2)} stroke-dasharray="5 4"')
            style = f'fill="{_CAPTURE}" font-size="18" {_BOLD}'
            yield _text(x, y + 6, f"\N{MINUS SIGN}{taken[pit]}", style)


def _dark_style() -> str:
    """Follows the system's theme, or JupyterLab's where the picture is part of its page."""

    def rules(page: str, dark: bool) -> str:
        return "".join(f"{page}.awale-auto .{r}{{fill:{c[dark]}}}" for r, c in _COLOURS.items())

    lab = "[data-jp-theme-light={}] "
    return (
        f"<style>@media(prefers-color-scheme:dark){{{rules('', True)}}}"
        f"{rules(lab.format('true'), False)}{rules(lab.format('false'), True)}</style>"
    )


def _stroke(colour: str, width: float) -> str:
    return f'fill="none" stroke="{colour}" stroke-width="{width}"'


def _text(x: float, y: float, content: object, style: str) -> str:
    return f'<text x="{x:g}" y="{y:g}" {style}>{escape(str(content))}</text>'


def _circle(x: float, y: float, radius: float, style: str) -> str:
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius:.1f}" {style}/>'


def _arc(x: float, y: float, share: float) -> str:
    """That share of a ring round a pit, clockwise from the top."""
    radius = _RADIUS + 1
    dashes = f"{share * math.tau * radius:.1f} 999"
    turned = f'stroke-dasharray="{dashes}" transform="rotate(-90 {x:g} {y:g})"'
    return _circle(x, y, radius, f"{_stroke(_SHARE, 4)} {turned}")


def _seed(x: float, y: float, radius: float, index: int) -> str:
    colour = _SEED_COLOURS[index % len(_SEED_COLOURS)]
    shine = _circle(x - radius / 3, y - radius / 3, radius / 3.5, 'fill="#fff" opacity=".6"')
    return _circle(x, y, radius, f'fill="{colour}" stroke="#2e1a0a" stroke-width=".6"') + shine


def _heap(x: float, y: float, seeds: int, turn: int) -> Iterator[str]:
    """A few seeds lie in a ring, and more as in a sunflower, smaller when the pit is full."""
    radius = min(6.5, 0.78 * _RADIUS / math.sqrt(seeds + 1))
    for seed in range(seeds):
        if seeds <= 6:
            distance = 0 if seeds == 1 else 1.08 * radius / math.sin(math.pi / seeds)
            angle = seed * math.tau / seeds
        else:
            distance, angle = 1.16 * radius * math.sqrt(seed + 0.4), seed * _GOLDEN_ANGLE
        dx, dy = distance * math.cos(angle + turn), distance * math.sin(angle + turn)
        yield _seed(x + dx, y + dy, radius, seed + turn)
