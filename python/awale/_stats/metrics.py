"""What a study can measure. Each metric is one number a game, and is reported as its mean."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from awale._common.args import choice, is_collection, wrong_type
from awale._common.errors import ArgumentError
from awale._reason import Reason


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

    def summed_over(self, games: int) -> "Metric":
        """For numbers that each add up this many games' values."""
        return self if games == 1 else self._replace(unit=self.unit * games, is_rate=False)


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

MILLION = 1_000_000

# In the order of the core's columns.
RESEARCH = {
    "turns": Metric("Turns", unit=MILLION),
    "tree_size": Metric("Game tree (log10)", unit=MILLION),
    "drama": Metric("Winner's worst score (seeds)", unit=MILLION),
    "decided_at": Metric("Played before the decision", unit=MILLION, high=1.0),
    "good_moves": Metric("Good moves a ply", unit=MILLION),
}
NEEDED_LABELS = {"drama": "score", "decided_at": "score", "good_moves": "move_scores"}

METRICS = (
    DEFAULT | OF_MOVES | RESEARCH | {"a_score": Metric("First agent's score", unit=2, high=1.0)}
)

# These count plies or seeds that only come about in games played on after a majority.
CHANGED_BY_PLAYING_ON = (
    *("plies", "margin", "abs_margin", "bonus"),
    *(name for name in OF_MOVES if name not in ("lead_changes", "comebacks", "plies_to_decision")),
    *("turns", "tree_size", "decided_at", "good_moves"),
)

GROUPS = {"default": DEFAULT, "all": DEFAULT | OF_MOVES, "research": DEFAULT | OF_MOVES | RESEARCH}

MetricFunction = Callable[[Any], Any]
Metrics = str | Mapping[str, MetricFunction] | Iterable[str | Mapping[str, MetricFunction]]


def metric_named(name: str) -> Metric:
    """One of `METRICS`, or the user's own."""
    return METRICS.get(name) or Metric(name, unit=MILLION, low=-math.inf)


def checked_metrics(metrics: Metrics, own: Iterable[str] = ()) -> dict[str, MetricFunction | None]:
    """The names asked for, in order and with groups spelt out, each with the user's function.

    `own` are the names of the user's metrics that may be given alone.
    """
    if not is_collection(metrics):
        raise wrong_type("metrics", '"default", "all", a list of names or a dict', metrics)
    found: dict[str, MetricFunction | None] = {}
    for given in [metrics] if isinstance(metrics, str | Mapping) else metrics:
        if isinstance(given, Mapping):
            for name, function in given.items():
                _require_own_metric(name, function, taken=[*GROUPS, *METRICS, *found])
                found[name] = function
        else:
            name = choice("metric", given, list(dict.fromkeys([*GROUPS, *METRICS, *own])))
            found |= dict.fromkeys(GROUPS.get(name, [name]))
    if not found:
        raise ArgumentError('metrics is empty: give "default", "all" or some names')
    return found


def _require_own_metric(name: object, function: object, taken: list[str]) -> None:
    if not isinstance(name, str):
        raise wrong_type("the name of a metric", "a string", name)
    if not (name.strip() and name.isprintable()):
        raise ArgumentError(f"a metric cannot be called {name[:80]!r}")
    if name in taken:
        raise ArgumentError(f"there already is a metric {name!r}: give yours another name")
    if not callable(function):
        raise wrong_type(f"the metric {name[:80]!r}", "a function of a Games", function)
