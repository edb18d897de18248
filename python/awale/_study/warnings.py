"""What could mislead a reader of a study's figures."""

from typing import Any

from awale._core import Rules
from awale._games import lines
from awale._stats.metrics import CHANGED_BY_PLAYING_ON
from awale._study.cell import Cell
from awale._study.entries import stored_cell

Cells = dict[tuple[str, str], Cell]

_MANY_DUPLICATES = 0.2


def warnings_about(settings: dict[str, Any], cells: Cells) -> list[str]:
    advice = {
        key: how
        for key in cells
        if (how := lines.advice(settings["opening_plies"], stored_cell(settings, *key)))
    }
    found = (
        _duplicates(cells, advice),
        _few_lines(cells, advice),
        _openings(settings, cells),
        _majority(settings, cells),
    )
    return [warning for warning in found if warning]


def _sampled(cell: Cell) -> int:
    return min(cell.games, lines.SAMPLE)


def _repeated_share(cell: Cell) -> float:
    return 1 - cell.distinct / _sampled(cell)


def _likewise(faulty: Cells) -> str:
    others = len(faulty) - 1
    return f", and likewise in {others} other cell{'s' * (others > 1)}" if others else ""


def _duplicates(cells: Cells, advice: dict[tuple[str, str], str]) -> str | None:
    faulty = {key: cells[key] for key in advice if _repeated_share(cells[key]) > _MANY_DUPLICATES}
    if not faulty:
        return None
    (variant, agent), cell = max(faulty.items(), key=lambda item: _repeated_share(item[1]))
    return (
        f"many games are duplicates: {cell.distinct:,} of the first {_sampled(cell):,} by "
        f"{agent!r} under {variant!r} are distinct{_likewise(faulty)}. The figures describe "
        f"few lines of play: {advice[variant, agent]}"
    )


def _few_lines(cells: Cells, advice: dict[tuple[str, str], str]) -> str | None:
    faulty = {
        key: cell
        for key, cell in cells.items()
        if key in advice
        and cell.entropy
        and lines.are_few(cell.entropy[-1], _sampled(cell))
        and _repeated_share(cell) <= _MANY_DUPLICATES
    }
    if not faulty:
        return None
    (variant, agent), cell = min(faulty.items(), key=lambda item: item[1].entropy[-1])
    played = lines.few_lines_text(
        cell.entropy[-1], f"{_sampled(cell):,} games by {agent!r} under {variant!r}"
    )
    return (
        f"many games are near-duplicates: {played}{_likewise(faulty)}. The figures describe those "
        f"lines, and not the rules: {advice[variant, agent]}"
    )


def _openings(settings: dict[str, Any], cells: Cells) -> str | None:
    def is_random(agent: dict[str, Any]) -> bool:
        if agent.get("type") == "Versus":
            return is_random(agent["a"]) and is_random(agent["b"])
        return agent.get("type") == "Random" or agent.get("epsilon") == 1

    by_seat = [name for name in ("south_score", "margin") if name in settings["metrics"]]
    if not (settings["opening_plies"] and by_seat) or all(
        is_random(stored_cell(settings, *key)) for key in cells
    ):
        return None
    return (
        f"random openings bias {' and '.join(by_seat)}: whoever makes the last random move pays "
        f"for it, so the figures swing with the parity of opening_plies. Leave it out: "
        "agents vary their own openings"
    )


def _majority(settings: dict[str, Any], cells: Cells) -> str | None:
    played = reversed(dict.fromkeys(variant for variant, _ in cells))
    stops = {Rules(settings["variants"][label]).stop_at_majority: label for label in played}
    if len(stops) < 2 or not any(name in CHANGED_BY_PLAYING_ON for name in settings["metrics"]):
        return None
    advice = "Compare plies_to_decision"
    if "plies_to_decision" not in settings["metrics"]:
        advice = "Add plies_to_decision to metrics and compare that"
    return (
        "lengths, margins and counts per game are not comparable between variants that differ "
        f"in stop_at_majority: {stops[True]!r} stops once the winner is known, and "
        f"{stops[False]!r} plays on. {advice}, or give all the same setting"
    )
