"""What could mislead a reader of a study's figures."""

from typing import Any

from awale._common.text import counted
from awale._core import Rules
from awale._games import lines
from awale._stats.metrics import CHANGED_BY_PLAYING_ON
from awale._study.cell import Cell
from awale._study.entries import networks_differ, stored_cell

Cells = dict[tuple[str, str], Cell]

_MANY_DUPLICATES = 0.2


def warnings_about(settings: dict[str, Any], cells: Cells) -> list[str]:
    found = (check(settings, cells) for check in (_training, _few_lines, _openings, _majority))
    return [warning for warning in found if warning]


def _training(settings: dict[str, Any], cells: Cells) -> str | None:
    """Only a study of an earlier release has such intervals."""
    for agent in () if "replicates" in settings else settings["agents"]:
        if networks_differ(settings, agent, *(variant for variant, a in cells if a == agent)):
            return (
                f"{agent!r} played the variants with different networks, and these intervals leave "
                "out the luck of training, which can outweigh the rules: play the study again"
            )
    return None


def _few_lines(settings: dict[str, Any], cells: Cells) -> str | None:
    """Only where the user has taken away the variety that agents have by default."""
    faults = []
    for (variant, agent), cell in cells.items():
        how = lines.advice(settings["opening_plies"], stored_cell(settings, variant, agent))
        count, whose = min(cell.games, lines.SAMPLE), f"by {agent!r} under {variant!r}"
        if how and cell.distinct < (1 - _MANY_DUPLICATES) * count:
            text = f"duplicates: {cell.distinct:,} of the first {count:,} {whose} are distinct"
            faults.append((cell.distinct / count, text, how))
        elif how and cell.entropy and lines.are_few(entropy := cell.entropy[-1], count):
            text = "near-duplicates: " + lines.few_lines_text(entropy, f"{count:,} games {whose}")
            faults.append((1 + entropy, text, how))
    if not faults:
        return None
    _, text, how = min(faults, key=lambda fault: fault[0])
    others = f", and likewise in {counted(len(faults) - 1, 'other cell')}" * (len(faults) > 1)
    return f"many games are {text}{others}. The figures describe few lines of play: {how}"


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
