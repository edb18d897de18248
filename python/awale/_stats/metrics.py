"""What a study can measure. Each metric is one number a game, and is reported as its mean."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from awale._game.reason import Reason
from awale._runtime.args import choice, is_collection, wrong_type
from awale._runtime.errors import ArgumentError


class Metric(NamedTuple):
    title: str
    # The core counts in whole numbers, this many to 1.
    unit: int = 1
    low: float = 0.0
    high: float = math.inf
    # Every game counts 0 or 1.
    is_rate: bool = False

    @property
    def is_share(self) -> bool:
        return self.high == 1


def _rate(title: str) -> Metric:
    return Metric(title, high=1.0, is_rate=True)


DEFAULT = {
    "south_score": Metric("South's score", unit=2, high=1.0),
    "draw_rate": _rate("Draws"),
    "plies": Metric("Plies"),
    "margin": Metric("South's margin (seeds)", low=-math.inf),
    "abs_margin": Metric("Winner's margin (seeds)"),
    "bonus": Metric("Winner's bonus (seeds)"),
    **{f"ends_by_{reason}": _rate(f"Ends by {reason}".replace("_", " ")) for reason in Reason},
}

OF_MOVES = {
    "branching": Metric("Legal moves a ply", unit=1_000_000),
    "forced_moves": Metric("Forced moves", unit=1_000_000, high=1.0),
    "captures": Metric("Captures a game"),
    "lead_changes": Metric("Lead changes a game"),
    "comebacks": _rate("Comebacks"),
    "plies_to_decision": Metric("Plies to a decision"),
    "grand_slam_available": Metric("Grand slams available a game"),
    "grand_slam_played": Metric("Grand slams played a game"),
    "feeding_forced": Metric("Forced feedings a game"),
    "laps": Metric("Laps a game"),
}

METRICS = DEFAULT | OF_MOVES

# These count plies or seeds that only come about in games played on after a majority.
CHANGED_BY_PLAYING_ON = (
    *("plies", "margin", "abs_margin", "bonus"),
    *(name for name in OF_MOVES if name not in ("lead_changes", "comebacks", "plies_to_decision")),
)

_GROUPS = {"default": DEFAULT, "all": METRICS}


def checked_metrics(metrics: str | Iterable[str]) -> list[str]:
    """The names asked for, in order and once each, with "default" and "all" spelt out."""
    if not is_collection(metrics):
        raise wrong_type("metrics", '"default", "all" or a list of names', metrics)
    names: list[str] = []
    for given in [metrics] if isinstance(metrics, str) else metrics:
        name = choice("metric", given, [*_GROUPS, *METRICS])
        names += _GROUPS.get(name, [name])
    if not names:
        raise ArgumentError('metrics is empty: give "default", "all" or some names')
    return list(dict.fromkeys(names))
