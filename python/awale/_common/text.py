"""Words that the pictures, the tables and the terminal share."""

import math
import unicodedata
from collections.abc import Iterable
from typing import Any, SupportsIndex

from awale._core import Game, Outcome

SEATS = ("South", "North")

# Besides control characters: what XML forbids, and what reverses the text after it.
_UNSAFE = frozenset("\ufffe\uffff\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")


def _is_unsafe(character: str) -> bool:
    return character in _UNSAFE or unicodedata.category(character) in ("Cc", "Cs")


def printable(value: object, longest: int = 200) -> str:
    """Users' text as one short line, with nothing that a terminal or an XML parser would act on."""
    text = " ".join(str(value)[: 4 * longest].split())
    text = text if len(text) <= longest else f"{text[: longest - 1]}…"
    return "".join("\ufffd" if _is_unsafe(c) else c for c in text)


def escaped(value: object) -> str:
    r"""A label or a path in full, with its control characters spelt out, as in `\x1b`."""
    return "".join(ascii(c)[1:-1] if _is_unsafe(c) else c for c in str(value))


def table_text(title: str, rows: Iterable[tuple[str, object]]) -> str:
    """What `table_html` shows, for a terminal."""
    return "\n".join(map(escaped, [title, *(f"{name:<14}{value}" for name, value in rows)]))


def letter(player: int, pit: int) -> str:
    return chr(ord("Aa"[player]) + pit)


def player_name(game: Game, player: int) -> str:
    """The name in the game's tags; empty if there is none."""
    name = printable(game.tags.get(SEATS[player], ""))
    return "" if name == "?" else name


def points_text(outcome: Outcome) -> str:
    """Such as `Points: South 12 + 6 bonus, North 0`."""
    each = (
        f"{seat} {points} + {bonus} bonus" if bonus else f"{seat} {points}"
        for seat, points, bonus in zip(SEATS, outcome.points, outcome.bonus, strict=True)
    )
    return f"Points: {', '.join(each)}"


def finite_or_none(value: Any) -> Any:
    """JSON has no infinity: an open end of an interval is `null`."""
    return None if isinstance(value, float) and not math.isfinite(value) else value


def counted(count: SupportsIndex, noun: str, plural: str = "") -> str:
    """Such as `1 game` or `2,000 games`."""
    return f"{count:,} {noun if count == 1 else plural or f'{noun}s'}"


def size_text(size: float) -> str:
    units = {"PB": 1e15, "TB": 1e12, "GB": 1e9, "MB": 1e6}
    unit = next((unit for unit, scale in units.items() if size >= scale), "kB")
    return f"{size / units.get(unit, 1e3):,.1f} {unit}"


def duration_text(seconds: float) -> str:
    units = {"year": 365 * 86_400, "day": 86_400, "hour": 3_600, "minute": 60}
    unit = next((unit for unit, scale in units.items() if seconds >= 1.5 * scale), "second")
    return counted(max(round(seconds / units.get(unit, 1)), 1), unit)
