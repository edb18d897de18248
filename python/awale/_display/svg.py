"""The board as SVG."""

import math
import textwrap
from collections.abc import Iterator, Sequence
from typing import SupportsIndex

from awale._common.args import choice, integer
from awale._common.text import SEATS, letter, player_name, printable
from awale._core import Game, Position
from awale._display.captions import ending_lines, turn_text
from awale._display.markup import BOLD, Svg, circle, document, fitted, paint, stroke, text
from awale._display.moves import TAKINGS, Move, last_move
from awale._display.overlay import read_overlay

_ON_WOOD, _SHARE, _CAPTURE, _TRAIL = "#fff6e6", "#5fe3c9", "#ff9d80", "#ffd166"
_SEED_COLOURS = ("#e4e0c8", "#c9d1b0", "#f0e4c4", "#b9c4a4", "#dccfae")
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
# A dark outline keeps a number legible where it is drawn over seeds.
_OUTLINED = f'stroke="#2e1a0a" stroke-width="4" paint-order="stroke" font-size="18" {BOLD}'

_PITCH, _RADIUS, _STORE_WIDTH, _MARGIN = 76, 32, 64, 14
_NARROWEST = 420
_BOARD_TOP, _BOARD_HEIGHT = 56, 204
_STORE_TOP, _STORE_HEIGHT = _BOARD_TOP + 12, _BOARD_HEIGHT - 24
# Distances from the top of the picture, South's then North's.
_PIT_Y, _COUNT_Y, _LETTER_Y, _NAME_Y = (216, 100), (176, 151), (283, 48), (309, 24)
_LINE_HEIGHT = 20
_NAME_CHARACTER, _CAPTION_CHARACTER = 9, 7
_MOST_FRAMES = 24


def position_svg(self: Position, analysis: object = None, *, theme: str = "auto") -> Svg:
    """The board as SVG.

    `analysis` is an agent's analysis, or a number for each of the mover's pits. `theme` is
    `"light"`, `"dark"`, or `"auto"` to follow the page.
    """
    return game_svg(Game(start=self), analysis, theme=theme)


def game_svg(
    self: Game, analysis: object = None, *, ply: SupportsIndex | None = None, theme: str = "auto"
) -> Svg:
    """The board as SVG, with the last move: at the end, or after `ply` moves.

    `analysis` and `theme` are as in `Position.svg`.
    """
    theme = choice("theme", theme, ("auto", "light", "dark"))
    return Picture(self, ply, analysis, theme).svg()


def game_at(game: Game, ply: SupportsIndex) -> Game:
    earlier = game._at(integer("ply", ply, high=len(game.moves)))
    assert earlier is not None
    return earlier


class Picture:
    """A *place* is a pit or a store: South's pits, North's pits, South's store, North's store."""

    def __init__(
        self, game: Game, ply: SupportsIndex | None, analysis: object, theme: str = "auto"
    ) -> None:
        self.names, self.theme = (player_name(game, 0), player_name(game, 1)), theme
        self.game = game if ply is None else game_at(game, ply)
        self.pits, position = game.rules.pits, self.game.position
        self.overlay = read_overlay(analysis, position)
        self.seeds: list[int] = [*position.pits.tolist(), *position.captured]
        self.mover = None if self.game.outcome else position.player
        self.last = last_move(self.game)
        self.board_width = self.pits * _PITCH + 2 * (_STORE_WIDTH + _MARGIN + 4)
        self.width = max(self.board_width + 2 * _MARGIN, _NARROWEST)
        self.left = (self.width - self.board_width) / 2

    def svg(self, turns: Sequence[Sequence[Move]] | None = None) -> Svg:
        """The caption tells of these `turns`, or else of the last move."""
        captions = self._captions(([[self.last]] if self.last else []) if turns is None else turns)
        marks = self._last_move_marks(self.last) if self.last else {}
        parts = [*self._wood(), self._name(0), self._name(1)]
        parts += [self._place(at, n, marks.get(at, "")) for at, n in enumerate(self.seeds)]
        y, room = _NAME_Y[0], (self.width - 2 * _MARGIN) // _CAPTION_CHARACTER
        for role, caption in captions:
            style = f'{self._paint(role)} font-size="13" data-caption=""'
            for line in textwrap.wrap(caption, room):
                y += _LINE_HEIGHT
                parts.append(text(self.width / 2, y + 2, line, style))
        description, size = self._description(captions), (self.width, y + 16)
        return document("Awalé board", description, size, self.theme, "".join(parts))

    def frames(self) -> list[dict[int, str]]:
        """The last move from its start, as the places to redraw. A long one skips steps."""
        if self.last is None:
            return []
        boards = list(self.last.boards())
        frames: list[dict[int, str]] = []
        stride = math.ceil(len(boards) / _MOST_FRAMES)
        drawn = [(seeds, "") for seeds in self.seeds]
        for step, seeds in [boards[0], *boards[:0:-stride][::-1]]:
            at = 2 * self.pits + step.player if step.kind == "store" else step.pit
            ring = self._ring(at, stroke(_CAPTURE if step.kind in TAKINGS else _TRAIL, 3))
            ring = self._skip_mark(at) if step.kind == "skip" else ring
            ring += self._leave_mark(at) if step.kind == "leave" else ""
            wanted = [(count, ring * (place == at)) for place, count in enumerate(seeds)]
            changed = [p for p in range(len(seeds)) if not frames or wanted[p] != drawn[p]]
            frames.append({place: self._place(place, *wanted[place]) for place in changed})
            drawn = wanted
        return frames

    def _captions(self, turns: Sequence[Sequence[Move]]) -> list[tuple[str, str]]:
        """The lines under the board, with their roles."""
        outcome = self.game.outcome
        lines = [("muted", turn_text(turn, goes_on=outcome is None)) for turn in turns]
        lines += [("accent", self.overlay.summary)] * bool(self.overlay.summary)
        if outcome:
            lines += [("ink", str(outcome)), *(("muted", line) for line in ending_lines(self.game))]
        return lines

    def _description(self, captions: list[tuple[str, str]]) -> str:
        sentences = []
        for player, seat in enumerate(SEATS):
            name = f" ({self.names[player]})" if self.names[player] else ""
            row = self.seeds[player * self.pits : (player + 1) * self.pits]
            pits = ", ".join(f"{letter(player, pit)} {seeds}" for pit, seeds in enumerate(row))
            sentences.append(f"{seat}{name}: {pits}; captured {self.seeds[player - 2]}")
        sentences += [caption for _, caption in captions]
        if self.mover is not None:
            sentences.append(f"{SEATS[self.mover]} to move")
            labels = self.overlay.labels.items()
            sentences += [f"{letter(self.mover, pit)}: {label}" for pit, label in labels]
        return f"{'. '.join(sentences)}."

    def _paint(self, role: str) -> str:
        return paint(role, self.theme)

    def _wood(self) -> Iterator[str]:
        for role, drop in ("edge", 5), ("wood", 0):
            yield (
                f'<rect {self._paint(role)} x="{self.left:g}" y="{_BOARD_TOP + drop}" '
                f'width="{self.board_width}" height="{_BOARD_HEIGHT}" rx="42"/>'
            )

    def _name(self, player: int) -> str:
        name, to_move = self.names[player], " to move" * (player == self.mover)
        room = self.width - 2 * _MARGIN
        name = f" ({printable(name, room // _NAME_CHARACTER - 20)})" if name else ""
        label = f"{SEATS[player]}{name}{to_move}"
        style = f"{self._paint('accent')} {BOLD}" if to_move else self._paint("muted")
        return text(self.width / 2, _NAME_Y[player], label, f"{style} {fitted(label, 14, room)}")

    def _centre(self, place: int) -> tuple[float, float]:
        """Sowing runs anticlockwise, and captured seeds lie at each player's right hand."""
        player, pit = divmod(place, self.pits)
        if player < 2:
            along = (pit - (self.pits - 1) / 2) * _PITCH
            return self.width / 2 + (-along if player else along), _PIT_Y[player]
        along = (self.board_width - _STORE_WIDTH) / 2 - _MARGIN
        return self.width / 2 + (-along if pit else along), _STORE_TOP + _STORE_HEIGHT / 2

    def _ring(self, place: int, style: str, drop: int = 0) -> str:
        """The outline of a place."""
        x, y = self._centre(place)
        if place < 2 * self.pits:
            return circle(x, y + drop, _RADIUS, style)
        return (
            f'<rect x="{x - _STORE_WIDTH / 2:g}" y="{_STORE_TOP + drop}" width="{_STORE_WIDTH}" '
            f'height="{_STORE_HEIGHT}" rx="{_STORE_WIDTH // 2}" {style}/>'
        )

    def _place(self, place: int, seeds: int, marks: str) -> str:
        hollow = self._ring(place, self._paint("lip"), 2) + self._ring(place, self._paint("hollow"))
        (x, y), (player, pit) = self._centre(place), divmod(place, self.pits)
        if player == 2:
            return f'<g data-place="{place}">{hollow}{"".join(_store(x, pit, seeds))}{marks}</g>'
        parts = [
            hollow,
            *_heap(x, y, seeds, turn=pit + 7 * player),
            marks,
            text(x, _COUNT_Y[player], seeds, f'fill="{_ON_WOOD}" {BOLD}'),
        ]
        name = letter(player, pit)
        label, style = name, self._paint("muted")
        if player == self.mover:
            if pit in self.game.legal_moves():
                style = f"{self._paint('ink')} {BOLD}"
            if pit in self.overlay.labels:
                label = f"{name} {self.overlay.labels[pit]}"
                style = f"{self._paint('accent')} {fitted(label, 13, _PITCH - 6)} {BOLD}"
            if pit in self.overlay.shares:
                parts.append(_arc(x, y, self.overlay.shares[pit]))
        parts.append(text(x, _LETTER_Y[player], label, style))
        return f'<g data-place="{place}" data-pit="{name}">{"".join(parts)}</g>'

    def _last_move_marks(self, move: Move) -> dict[int, str]:
        """By place: where the move began, skipped, relayed and captured, and what it stored."""
        dots = f'{stroke(_TRAIL, 3)} stroke-dasharray="0 6.7" stroke-linecap="round"'
        marks = {pit: self._skip_mark(pit) for pit in {skip.pit for skip in move.of_kind("skip")}}
        marks |= {pit: self._ring(pit, dots) for pit in {relay.pit for relay in move.relays}}
        origin, taken = move.player * self.pits + move.pit, move.taken
        marks[origin] = self._ring(origin, stroke(_TRAIL, 2))
        if not self.seeds[origin]:
            (x, y), way = self._centre(origin), -1 if move.player else 1
            arrow = f"M{x - 11 * way:g} {y}h{22 * way}m{-8 * way} -8l{8 * way} 8l{-8 * way} 8"
            marks[origin] += f'<path d="{arrow}" {stroke(_TRAIL, 3)} stroke-linecap="round"/>'
        elif self.seeds[origin] == 1 and move.steps[1].kind == "leave":
            marks[origin] += self._leave_mark(origin)
        for pit, seeds in (+taken).items():
            x, y = self._centre(pit)
            dashes = f'{stroke(_CAPTURE, 2)} stroke-dasharray="5 4"'
            marks[pit] = self._ring(pit, stroke(_TRAIL, 2) if pit == origin else dashes)
            marks[pit] += text(x, y + 6, f"\N{MINUS SIGN}{seeds}", f'fill="{_CAPTURE}" {_OUTLINED}')
        if stored := move.of_kind("store"):
            store = 2 * self.pits + stored[0].player
            x, y = self._centre(store)
            y += 6 + (_STORE_HEIGHT / 2 - 22) * (1 if stored[0].player else -1)
            marks[store] = self._ring(store, stroke(_TRAIL, 2))
            marks[store] += text(x, y, f"+{len(stored)}", f'fill="{_TRAIL}" {_OUTLINED}')
        return marks

    def _skip_mark(self, pit: int) -> str:
        """A stroke across a pit that a seed passed over."""
        x, y = self._centre(pit)
        line = f'd="M{x - 22:g} {y + 22}l44 -44" {stroke(_TRAIL, 3)} stroke-linecap="round"'
        return f'<path data-mark="skip" {line}/>'

    def _leave_mark(self, pit: int) -> str:
        """A ring round the seed that stayed behind."""
        return circle(*self._centre(pit), 11, f'data-mark="leave" {stroke(_TRAIL, 2)}')


def _arc(x: float, y: float, share: float) -> str:
    """That share of a ring round a pit, clockwise from the top."""
    radius = _RADIUS + 1
    dashes = f"{share * math.tau * radius:.1f} 999"
    turned = f'stroke-dasharray="{dashes}" transform="rotate(-90 {x:g} {y:g})"'
    return circle(x, y, radius, f"{stroke(_SHARE, 4)} {turned}")


def _seed(x: float, y: float, radius: float, index: int) -> str:
    colour = _SEED_COLOURS[index % len(_SEED_COLOURS)]
    shine = circle(x - radius / 3, y - radius / 3, radius / 3.5, 'fill="#fff" opacity=".6"')
    return circle(x, y, radius, f'fill="{colour}" stroke="#2e1a0a" stroke-width=".6"') + shine


def _store(x: float, player: int, seeds: int) -> Iterator[str]:
    """The count lies at the player's end, with the seeds in rows beyond it."""
    across = next(n for n in range(4, 9) if seeds <= 2.25 * n**2)
    step, towards_middle = 50 / across, 1 if player else -1
    count_y = _STORE_TOP + (26 if player else _STORE_HEIGHT - 26)
    for seed in range(seeds):
        row, column = divmod(seed, across)
        along = (column - (min(across, seeds - row * across) - 1) / 2) * step
        yield _seed(x + along, count_y + towards_middle * (20 + row * step), step * 0.46, seed)
    yield text(x, count_y + 7, seeds, f'fill="{_ON_WOOD}" font-size="20" {BOLD}')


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
