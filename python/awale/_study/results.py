"""A study's cells, and the statistics that follow from them."""

from __future__ import annotations

import copy
import functools
import itertools
import math
from typing import TYPE_CHECKING, Any, Literal, Self

from awale._agents.naming import find_label
from awale._agents.stored import with_defaults
from awale._common.args import choice, flag, integer
from awale._common.errors import ArgumentError
from awale._common.text import counted, option_text
from awale._core import Rules
from awale._games import lines
from awale._games.games import Games
from awale._stats.factorial import Grid
from awale._stats.metrics import METRICS
from awale._stats.sums import Estimate, Sums, contrast, estimate, holm
from awale._study.cell import Cell
from awale._study.entries import Entry
from awale._study.warnings import warnings_about

if TYPE_CHECKING:
    import pandas as pd

_TOO_OLD = "this study was saved by a release that kept nothing for {}: it must be played again"

_LABELS = {"variant": str, "agent": str, "metric": str}
_ESTIMATES = {**_LABELS, **dict.fromkeys(["estimate", "low", "high"], float), "games": "int64"}
_CONTRASTS = _LABELS | dict.fromkeys(
    ["difference", "low", "high", "p", "p_holm", "winner_changed"], float
)
_EFFECTS = {"agent": str, "metric": str, "term": str} | dict.fromkeys(
    ["effect", "low", "high", "p", "p_holm"], float
)
_DIVERSITY = {"variant": str, "agent": str, "ply": "int64", "entropy": float, "lines": float}

# By agent and metric, the sums of each of the grid's terms.
Effects = dict[str, dict[str, list[Sums]]]


class _Results:
    """All of a `Study` but its files, plots and printouts, which are made from this."""

    settings: dict[str, Any]
    # By variant and agent. An interrupted study lacks some.
    _cells: dict[tuple[str, str], Cell]
    # `None` in a study of the first release, which kept no such sums.
    _effects: Effects | None = None

    def __init__(self) -> None:
        raise TypeError("a Study is made by aw.compare or aw.Study.load")

    @classmethod
    def _from_cells(
        cls, settings: dict[str, Any], cells: dict[tuple[str, str], Cell], effects: Effects | None
    ) -> Self:
        study = cls.__new__(cls)
        keys = itertools.product(settings["variants"], settings["agents"])
        study.settings, study._cells = settings, {key: cells[key] for key in keys if key in cells}
        study._effects = effects
        return study

    @property
    def _amount(self) -> str:
        return counted(sum(cell.games for cell in self._cells.values()), "game")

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
        return warnings_about(self.settings, self._cells)

    def table(self, options: bool = False) -> pd.DataFrame:
        """A row per variant, agent and metric: `estimate`, `low`, `high` and `games`.

        `options` adds a column for each option that varies. Cells share their random numbers, so a
        regression on these rows has wrong standard errors: use `effects`.
        """
        rows = [
            (*key, name, *estimate(cell.metric(name), values), cell.games)
            for key, cell in self._cells.items()
            for name, values in cell.values.items()
        ]
        table = self._frame(rows, _ESTIMATES)
        if flag("options", options):
            grid = Grid(self.variants)
            for index, (name, levels) in enumerate(grid.levels.items()):
                # Tuples and `None` would not group, sort or export.
                as_text = any(level is None or isinstance(level, tuple) for level in levels)
                column = [grid.places[variant][index] for variant in table["variant"]]
                table.insert(1 + index, name, list(map(option_text, column)) if as_text else column)
        return table

    def contrasts(self) -> pd.DataFrame:
        """Each variant minus the baseline, game by game: `difference`, `low`, `high` and `p`.

        `p_holm` is `p` after Holm's correction over the variants, within one agent and metric.
        `winner_changed` is the share of games whose result differs from the baseline's, and is the
        same in all of a cell's rows.
        """
        cells = {key: cell for key, cell in self._cells.items() if key[0] != self.baseline}
        tests: dict[Any, tuple[float, ...]] = {}
        for agent in self.agents:
            base = self._cells[self.baseline, agent]
            family = {key: cell for key, cell in cells.items() if key[1] == agent}
            for name, values in base.values.items():
                found = [
                    contrast(base.metric(name), c.changes[name], c.values[name], values)
                    for c in family.values()
                ]
                tests |= {
                    (key, name): row for key, row in zip(family, _corrected(found), strict=True)
                }
        rows = [
            (*key, name, *tests[key, name], cell.winner_changed / cell.games)
            for key, cell in cells.items()
            for name in cell.values
        ]
        return self._frame(rows, _CONTRASTS)

    def effects(self, order: int = 2) -> pd.DataFrame:
        """For a full grid, each option's `effect`, game by game, with `low`, `high` and `p`.

        The term `chain=any` is that level minus the option's first, averaged over the other
        options. At order 2, `chain=any & must_feed=false` is the difference of such differences.
        `p_holm` is `p` after Holm's correction over the terms shown, within one agent and metric.
        """
        order = integer("order", order, 1, 2)
        if self._effects is None:
            raise ArgumentError(_TOO_OLD.format("effects"))
        grid = Grid({label: Rules(text) for label, text in self.settings["variants"].items()})
        if fault := grid.fault():
            raise ArgumentError(
                f"effects need a full grid of variants, as from Rules.vary, but {fault}"
            )
        if not self._effects:
            raise ArgumentError("the study was stopped before an agent had played the whole grid")
        terms, rows = [term for term in grid.terms() if term.order <= order], []
        for agent, by_metric in self._effects.items():
            cells = [self._cells[variant, agent] for variant in grid.places]
            for name, sums in by_metric.items():
                metric = cells[0].metric(name)
                sides = functools.reduce(Sums.join, (cell.values[name] for cell in cells))
                found = [
                    contrast(metric, each, sides, variants=term.differences, order=term.order)
                    for term, each in zip(terms, sums, strict=False)
                ]
                rows += [
                    (agent, name, t.name, *row)
                    for t, row in zip(terms, _corrected(found), strict=True)
                ]
        return self._frame(rows, _EFFECTS)

    def diversity(self) -> pd.DataFrame:
        """For the first 4, 10 and 20 plies: the `entropy` of the lines played, and `lines`.

        The entropy is in nats, and `lines` is its exponential. Both count a cell's first 10,000
        games, so `lines` cannot exceed those.
        """
        if not all(cell.entropy for cell in self._cells.values()):
            raise ArgumentError(_TOO_OLD.format("diversity"))
        rows = [
            (*key, ply, entropy, math.exp(entropy))
            for key, cell in self._cells.items()
            for ply, entropy in zip(lines.PLIES, cell.entropy, strict=True)
        ]
        return self._frame(rows, _DIVERSITY)

    def distribution(self, of: Literal["plies", "margin"] = "plies") -> pd.DataFrame:
        """How many `games` of each cell had each length, or each margin for South."""
        choice("distribution", of, ("plies", "margin"))
        rows = [
            (*key, value, games)
            for key, cell in self._cells.items()
            for value, games in sorted((cell.plies if of == "plies" else cell.margins).items())
        ]
        return self._frame(rows, {"variant": str, "agent": str, of: "int64", "games": "int64"})

    def games(self, variant: Rules | str, agent: Entry | str | None = None) -> Games:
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
        # A study of the first release equals the same one played today, though it kept less.
        effects = [study._effects for study in (self, other) if study._effects is not None]
        ours, theirs = (with_defaults(it.settings) | {"version": None} for it in (self, other))
        return ours == theirs and self._cells == other._cells and effects[:1] == effects[-1:]

    def __repr__(self) -> str:
        return f"<Study: {self._title()}>"

    def _title(self) -> str:
        games = sum(cell.games for cell in self._cells.values())
        counts = {"variant": len(self.variants), "agent": len(self.agents), "game": games}
        parts = [counted(count, noun) for noun, count in counts.items()]
        return f"{', '.join(parts)}, seed {self.seed}"

    def _worth_showing(self) -> list[str]:
        """The metrics, less those that no agent gave and the endings that never occurred."""
        given = [
            name
            for name in self.metrics
            if any(name in cell.values for cell in self._cells.values())
        ]
        shown = [
            name
            for name in given
            if not (name.startswith("ends_by_") and name in METRICS)
            or any(cell.values[name].total for cell in self._cells.values())
        ]
        return sorted(shown or given, key=lambda name: name != "a_score")

    def _frame(self, rows: list[Any], columns: dict[str, Any]) -> pd.DataFrame:
        import pandas as pd

        frame = pd.DataFrame(rows, columns=list(columns)).astype(columns)
        frame.attrs.update(copy.deepcopy(self.settings))
        return frame


def _corrected(tests: list[tuple[Estimate, float]]) -> list[tuple[float, ...]]:
    """Each of a family of tests as a row, with its p-value before and after Holm's correction."""
    adjusted = holm([p for _, p in tests])
    return [(*found, p, p_holm) for (found, p), p_holm in zip(tests, adjusted, strict=True)]
