"""A study's cells, and the statistics that follow from them."""

from __future__ import annotations

import copy
import functools
import itertools
import math
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from awale._agents.naming import find_label
from awale._agents.stored import with_defaults
from awale._common.args import choice, flag, integer
from awale._common.errors import ArgumentError
from awale._common.text import counted
from awale._core import Game, Rules
from awale._games import lines
from awale._games.games import Games
from awale._stats.clusters import Finding
from awale._stats.factorial import Grid
from awale._stats.metrics import METRICS, metric_named
from awale._stats.sums import Sums, contrast, holm
from awale._study import openings
from awale._study.cell import Cell
from awale._study.entries import Entry, networks_differ, stored_cell
from awale._study.partings import MOST_EXAMPLES, Examples, Partings
from awale._study.warnings import warnings_about

if TYPE_CHECKING:
    import pandas as pd

TOO_OLD = "this study was saved by a release that kept nothing for {}: it must be played again"

_LABELS = {"variant": str, "agent": str, "metric": str}
_ESTIMATES = {**_LABELS, **dict.fromkeys(["estimate", "low", "high"], float), "games": "int64"}
_CONTRASTS = _LABELS | dict.fromkeys(
    ["difference", "low", "high", "p", "p_holm", "winner_changed", "rule_arose"], float
)
_EFFECTS = {"agent": str, "metric": str, "term": str} | dict.fromkeys(
    ["effect", "low", "high", "p", "p_holm"], float
)
_REPLICATES = {"variant": str, "agent": str, "replicate": "int64", "metric": str, "estimate": float}
_OPENINGS = {"variant": str, "agent": str, "line": str} | dict.fromkeys(
    ["share", "south_score", "low", "high"], float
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
    # The rows of `screening`.
    _screening: list[dict[str, Any]] | None = None

    def __init__(self) -> None:
        raise TypeError("a Study is made by aw.compare or aw.Study.load")

    @classmethod
    def _from_cells(
        cls,
        settings: dict[str, Any],
        cells: dict[tuple[str, str], Cell],
        effects: Effects | None,
        screening: list[dict[str, Any]] | None = None,
    ) -> Self:
        study = cls.__new__(cls)
        keys = itertools.product(settings["variants"], settings["agents"])
        study.settings, study._cells = settings, {key: cells[key] for key in keys if key in cells}
        study._effects, study._screening = effects, screening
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
            (*key, name, *cell.estimate(name)[:3], cell.games)
            for key, cell in self._cells.items()
            for name in cell.values
        ]
        table = self._frame(rows, _ESTIMATES)
        if flag("options", options):
            grid = Grid(self.variants)
            for index, (name, levels) in enumerate(grid.levels.items()):
                # Tuples and `None` would not group, sort or export.
                as_text = any(level is None or isinstance(level, tuple) for level in levels)
                column = [grid.places[variant][index] for variant in table["variant"]]
                table.insert(
                    1 + index, name, [grid.texts[name][n] for n in column] if as_text else column
                )
        return table

    def contrasts(self) -> pd.DataFrame:
        """Each variant minus the baseline, game by game: `difference`, `low`, `high` and `p`.

        `p_holm` is `p` after Holm's correction over the variants, within one agent and metric.
        `winner_changed` is the share of games whose result differs from the baseline's, or NaN if
        the players differ. `rule_arose` is the share of the baseline's first 10,000 games that meet
        any difference when their moves are replayed under the variant.
        """
        rows = [
            (*key, name, *found[:4], p_holm, self._winner_changed(*key), self._rule_arose(*key))
            for (*key, name), (found, p_holm) in self._tests().items()
        ]
        return self._frame(rows, _CONTRASTS)

    def replicates(self) -> pd.DataFrame:
        """Each `replicate`'s own `estimate`: the mean over the games of one training."""
        rows = [
            (*key, number, name, total / (games * metric_named(name).unit))
            for key, cell in self._cells.items()
            for number, (games, totals) in enumerate(
                [(each.games, each.values) for each in cell.replicates]
                or [(cell.games, {name: sums.total for name, sums in cell.values.items()})]
            )
            for name, total in totals.items()
        ]
        return self._frame(rows, _REPLICATES)

    def effects(self, order: int = 2) -> pd.DataFrame:
        """For a full grid, each option's `effect`, game by game, with `low`, `high` and `p`.

        The term `chain=any` is that level minus the option's first, averaged over the other
        options. At order 2, `chain=any & must_feed=false` is the difference of such differences.
        `p_holm` is `p` after Holm's correction over the terms shown, within one agent and metric.
        """
        order = integer("order", order, 1, 2)
        if self._effects is None:
            raise ArgumentError(TOO_OLD.format("effects"))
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
            weights = grid.weights(grid.places, terms) if cells[0].replicates else []
            is_luck = self._rests_on_one_training(agent, *grid.places)
            for name, sums in by_metric.items():
                metric, found = cells[0].metric(name), []
                sides = functools.reduce(Sums.join, (cell.values[name] for cell in cells))
                totals = np.zeros((len(terms), len(cells[0].replicates)))
                for cell, its_terms in zip(cells, weights, strict=False):
                    own = np.array([each.values[name] for each in cell.replicates], float)
                    for index, is_added in its_terms:
                        totals[index] += own if is_added else -own
                for term, each, total in zip(terms, sums, totals, strict=False):
                    test = contrast(
                        metric, each, sides, variants=term.differences, order=term.order
                    )
                    span, means = term.order * (metric.high - metric.low), total / term.differences
                    found.append(cells[0].over_replicates(name, *test, list(means), (-span, span)))
                tests = _corrected(
                    [Finding(f.estimate, *[math.nan] * 2) if is_luck else f for f in found]
                )
                rows += [
                    (agent, name, t.name, *f[:4], p) for t, (f, p) in zip(terms, tests, strict=True)
                ]
        return self._frame(rows, _EFFECTS)

    def openings(self, plies: int = 1) -> pd.DataFrame:
        """Each `line` of the first one to three plies: its `share` of the games, and `south_score`
        with `low` and `high`. They count a cell's first 10,000 games."""
        plies, rows = integer("plies", plies, 1, openings.PLIES), []
        if isinstance(start := self.settings.get("start"), dict):
            raise ArgumentError("these games have different starts, so they share no openings")
        for (variant, agent), cell in self._cells.items():
            if cell.openings is None:
                raise ArgumentError(TOO_OLD.format("openings"))
            position = Game(self.settings["variants"][variant], start).position
            rows += [
                (variant, agent, *row) for row in openings.lines(cell.openings, position, plies)
            ]
        return self._frame(rows, _OPENINGS)

    def examples(
        self, variant: Rules | str, agent: Entry | str | None = None, n: int = 3
    ) -> list[Game]:
        """Up to `n` of the baseline's games, at most 10, each cut where `variant` first differs.

        Each one's last comment says what the two rule sets do there.
        """
        (variant, agent), n = self._key(variant, agent), integer("n", n, high=MOST_EXAMPLES)
        if variant == self.baseline:
            raise ArgumentError(f"{variant!r} is the baseline: name a variant that differs from it")
        if (partings := self._partings(variant, agent)) is None:
            raise ArgumentError(TOO_OLD.format("examples"))
        pair = {
            label: Rules(self.settings["variants"][label]) for label in (self.baseline, variant)
        }
        return Examples(partings.games(pair, "start" not in self.settings)[:n])

    @property
    def screening(self) -> pd.DataFrame | None:
        """After `find_rules`, every candidate with the `round` that it reached; else `None`."""
        import pandas as pd

        return None if self._screening is None else pd.DataFrame(self._screening)

    def diversity(self) -> pd.DataFrame:
        """For the first 4, 10 and 20 plies: the `entropy` of the lines played, and `lines`.

        The entropy is in nats, and `lines` is its exponential. Both count a cell's first 10,000
        games, so `lines` cannot exceed those.
        """
        if not all(cell.entropy for cell in self._cells.values()):
            raise ArgumentError(TOO_OLD.format("diversity"))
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
        kept = self._cells[self._key(variant, agent)].kept
        if kept is None:
            raise ArgumentError("this study kept no games: call compare with keep_games=True")
        return kept

    def _key(self, variant: Rules | str, agent: Entry | str | None) -> tuple[str, str]:
        if agent is None and len(self.agents) > 1:
            raise ArgumentError(f"say which agent: {', '.join(map(repr, self.agents))}")
        variant = find_label("variant", variant, self.variants)
        agent = self.agents[0] if agent is None else agent
        agent = find_label("agent", agent, self.settings["agents"])
        if (variant, agent) not in self._cells:
            raise ArgumentError(f"the study was stopped before {agent!r} finished {variant!r}")
        return variant, agent

    def _tests(self) -> dict[tuple[str, str, str], tuple[Finding, float]]:
        """By variant, agent and metric: each contrast, and its p-value after Holm's correction."""
        cells = {key: cell for key, cell in self._cells.items() if key[0] != self.baseline}
        tests: dict[tuple[str, str, str], tuple[Finding, float]] = {}
        for agent in self.agents:
            base, family = self._cells[self.baseline, agent], [v for v, a in cells if a == agent]
            lucky = {v for v in family if self._rests_on_one_training(agent, self.baseline, v)}
            for name in base.values:
                found = {v: cells[v, agent].contrast(name, base) for v in family}
                found |= {v: Finding(found[v].estimate, math.nan, math.nan) for v in lucky}
                keys = ((variant, agent, name) for variant in family)
                tests |= dict(zip(keys, _corrected(list(found.values())), strict=True))
        return {(*key, n): tests[*key, n] for key, cell in cells.items() for n in cell.values}

    def _rests_on_one_training(self, agent: str, *variants: str) -> bool:
        """A study of an earlier release keeps its figures, and has a warning instead."""
        is_single = min(len(self._cells[variant, agent].replicates) for variant in variants) < 2
        is_new = "replicates" in self.settings
        return is_new and is_single and networks_differ(self.settings, agent, *variants)

    def _winner_changed(self, variant: str, agent: str) -> float:
        ours, theirs = (stored_cell(self.settings, v, agent) for v in (variant, self.baseline))
        if ours != theirs or networks_differ(self.settings, agent, variant, self.baseline):
            return math.nan
        return self._cells[variant, agent].winner_changed / self._cells[variant, agent].games

    def _rule_arose(self, variant: str, agent: str) -> float:
        return math.nan if (found := self._partings(variant, agent)) is None else found.share

    def _partings(self, variant: str, agent: str) -> Partings | None:
        """Worked out when first needed, since replaying takes longer than playing random games."""
        cell, sample = self._cells[variant, agent], self._cells[self.baseline, agent].sample
        if cell.partings is None and sample is not None and variant != self.baseline:
            rules = Rules(self.settings["variants"][variant])
            cell.partings = Partings.of(sample, rules, "start" not in self.settings)
        return cell.partings

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, _Results):
            return NotImplemented
        # A study of an earlier release equals the same one played today, though it kept less.
        effects = [study._effects for study in (self, other) if study._effects is not None]
        ignored = dict.fromkeys(["version", "replicates", "networks", "call"])
        ours, theirs = (with_defaults(it.settings) | ignored for it in (self, other))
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


def _corrected(tests: list[Finding]) -> list[tuple[Finding, float]]:
    """Each of a family of tests, with its p-value after Holm's correction."""
    adjusted = iter(holm([test.p for test in tests if not math.isnan(test.p)]))
    return [(test, math.nan if math.isnan(test.p) else next(adjusted)) for test in tests]
