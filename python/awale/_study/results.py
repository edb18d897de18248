"""A study's cells, and the statistics that follow from them."""

from __future__ import annotations

import copy
import itertools
from typing import TYPE_CHECKING, Any, Literal, Self

from awale._agents.base import Agent
from awale._agents.naming import find_label
from awale._core import Rules
from awale._games.games import Games
from awale._runtime.args import choice
from awale._runtime.errors import ArgumentError
from awale._runtime.text import counted
from awale._stats.metrics import CHANGED_BY_PLAYING_ON, METRICS
from awale._stats.sums import contrast, estimate, holm
from awale._study.cell import DUPLICATE_SAMPLE, Cell

if TYPE_CHECKING:
    import pandas as pd

_MANY_DUPLICATES = 0.2

_LABELS = {"variant": str, "agent": str, "metric": str}
_ESTIMATES = {**_LABELS, **dict.fromkeys(["estimate", "low", "high"], float), "games": "int64"}
_CONTRASTS = _LABELS | dict.fromkeys(
    ["difference", "low", "high", "p", "p_holm", "winner_changed"], float
)


class _Results:
    """All of a `Study` but its files, plots and printouts, which are made from this."""

    settings: dict[str, Any]
    # By variant and agent. An interrupted study lacks some.
    _cells: dict[tuple[str, str], Cell]

    def __init__(self) -> None:
        raise TypeError("a Study is made by aw.compare or aw.Study.load")

    @classmethod
    def _from_cells(cls, settings: dict[str, Any], cells: dict[tuple[str, str], Cell]) -> Self:
        study = cls.__new__(cls)
        keys = itertools.product(settings["variants"], settings["agents"])
        study.settings, study._cells = settings, {key: cells[key] for key in keys if key in cells}
        return study

    @property
    def variants(self) -> dict[str, Rules]:
        """`{label: Rules}`."""
        played = {variant for variant, _ in self._cells}
        texts = self.settings["variants"]
        return {label: Rules(text) for label, text in texts.items() if label in played}

    @property
    def agents(self) -> list[str]:
        """The agents' labels."""
        played = {agent for _, agent in self._cells}
        return [label for label in self.settings["agents"] if label in played]

    @property
    def metrics(self) -> list[str]:
        """The names of what was measured."""
        return list(self.settings["metrics"])

    @property
    def baseline(self) -> str:
        """The label of the variant that the others are tested against."""
        return str(self.settings["baseline"])

    @property
    def seed(self) -> int:
        return int(self.settings["seed"])

    @property
    def warnings(self) -> list[str]:
        """What could mislead a reader of these figures. `compare` also issues each as a warning."""
        return [*self._duplicate_warning(), *self._majority_warning()]

    def table(self) -> pd.DataFrame:
        """A row per variant, agent and metric: `estimate`, `low`, `high` and `games`."""
        rows = [
            (*key, name, *estimate(METRICS[name], cell.values[name]), cell.games)
            for key, cell in self._cells.items()
            for name in self.metrics
        ]
        return self._frame(rows, _ESTIMATES)

    def contrasts(self) -> pd.DataFrame:
        """Each variant minus the baseline, game by game: `difference`, `low`, `high` and `p`.

        `p_holm` is `p` after Holm's correction over the variants, within one agent and metric.
        `winner_changed` is the share of games whose result differs from the baseline's, and is the
        same in all of a cell's rows.
        """
        cells = {key: cell for key, cell in self._cells.items() if key[0] != self.baseline}
        tests = {}
        for agent, name in itertools.product(self.agents, self.metrics):
            base = self._cells[self.baseline, agent].values[name]
            family = {
                key: contrast(METRICS[name], cell.changes[name], cell.values[name], base)
                for key, cell in cells.items()
                if key[1] == agent
            }
            adjusted = holm([p for _, p in family.values()])
            for (key, (difference, p)), p_holm in zip(family.items(), adjusted, strict=True):
                tests[key, name] = (*difference, p, p_holm)
        rows = [
            (*key, name, *tests[key, name], cell.winner_changed / cell.games)
            for key, cell in cells.items()
            for name in self.metrics
        ]
        return self._frame(rows, _CONTRASTS)

    def distribution(self, of: Literal["plies", "margin"] = "plies") -> pd.DataFrame:
        """How many `games` of each cell had each length, or each margin for South."""
        choice("distribution", of, ("plies", "margin"))
        rows = [
            (*key, value, games)
            for key, cell in self._cells.items()
            for value, games in sorted((cell.plies if of == "plies" else cell.margins).items())
        ]
        return self._frame(rows, {"variant": str, "agent": str, of: "int64", "games": "int64"})

    def games(self, variant: Rules | str, agent: Agent | str | None = None) -> Games:
        """A cell's games, if `keep_games=True`. `agent` may be left out if there is only one."""
        if agent is None and len(self.agents) > 1:
            raise ArgumentError(f"say which agent: {', '.join(map(repr, self.agents))}")
        variant = find_label("variant", variant, self.variants)
        agent = self.agents[0] if agent is None else agent
        agent = find_label("agent", agent, self.settings["agents"])
        if (variant, agent) not in self._cells:
            raise ArgumentError(f"the study was stopped before {agent!r} finished {variant!r}")
        kept = self._cells[variant, agent].kept
        if kept is None:
            raise ArgumentError("this study kept no games: call compare with keep_games=True")
        return kept

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, _Results):
            return NotImplemented
        return (self.settings, self._cells) == (other.settings, other._cells)

    def __repr__(self) -> str:
        return f"<Study: {self._title()}>"

    def _title(self) -> str:
        games = sum(cell.games for cell in self._cells.values())
        counts = {"variant": len(self.variants), "agent": len(self.agents), "game": games}
        parts = [counted(count, noun) for noun, count in counts.items()]
        return f"{', '.join(parts)}, seed {self.seed}"

    def _worth_showing(self) -> list[str]:
        """The metrics, less the endings that never occurred."""
        shown = [
            name
            for name in self.metrics
            if not name.startswith("ends_by_")
            or any(cell.values[name].total for cell in self._cells.values())
        ]
        return shown or self.metrics

    def _frame(self, rows: list[Any], columns: dict[str, Any]) -> pd.DataFrame:
        import pandas as pd

        frame = pd.DataFrame(rows, columns=list(columns)).astype(columns)
        frame.attrs.update(copy.deepcopy(self.settings))
        return frame

    def _duplicate_warning(self) -> list[str]:
        sampled = {key: min(cell.games, DUPLICATE_SAMPLE) for key, cell in self._cells.items()}
        shares = {key: 1 - cell.distinct / sampled[key] for key, cell in self._cells.items()}
        variant, agent = worst = max(shares, key=shares.__getitem__)
        if shares[worst] <= _MANY_DUPLICATES:
            return []
        others = sum(share > _MANY_DUPLICATES for share in shares.values()) - 1
        likewise = f", and likewise in {others} other cell{'s' * (others > 1)}" if others else ""
        return [
            f"many games are duplicates: {self._cells[worst].distinct:,} of the first "
            f"{sampled[worst]:,} by {agent!r} under {variant!r} are distinct{likewise}. The "
            "figures describe few lines of play: raise opening_plies, or give the agent an epsilon"
        ]

    def _majority_warning(self) -> list[str]:
        stops = {rules.stop_at_majority: label for label, rules in reversed(self.variants.items())}
        if len(stops) < 2 or not any(name in CHANGED_BY_PLAYING_ON for name in self.metrics):
            return []
        return [
            "lengths, margins and counts per game are not comparable between variants that differ "
            f"in stop_at_majority: {stops[True]!r} stops once the winner is known, and "
            f"{stops[False]!r} plays on. Compare plies_to_decision, or give all the same setting"
        ]
