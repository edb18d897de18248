"""A study as text, HTML, CSV and JSON."""

from __future__ import annotations

import copy
import csv
import io
import json
import math
import statistics
import textwrap
from typing import TYPE_CHECKING, Any

import numpy as np

from awale._common.html import NO_FORMULAS, text_html
from awale._common.text import counted, escaped, finite_or_none
from awale._games.lines import SAMPLE
from awale._stats.metrics import metric_named
from awale._stats.sums import wilson_interval
from awale._study.entries import stored_cell
from awale._study.results import _Results

if TYPE_CHECKING:
    import pandas as pd


Row = dict[str, Any]

_KEY = ["variant", "agent", "metric"]
SIGNIFICANT = 0.05
_WIDTH = 100
_MOST_VARIANT_COLUMNS = 6
# Beyond this, a printout has a line for each variant, and only the first few metrics.
_MOST_VARIANTS_IN_FULL = 12
_BRIEF_METRICS = 4
_OF_CELLS = ["winner_changed", "rule_arose"]
_CONTRAST = ["difference", "difference_low", "difference_high", "p", "p_holm"]


def as_dict(study: _Results) -> dict[str, Any]:
    def records(frame: pd.DataFrame) -> list[Row]:
        return [{k: finite_or_none(v) for k, v in row.items()} for row in _records(frame)]

    return {
        "settings": copy.deepcopy(study.settings),
        "warnings": study.warnings,
        "table": records(study.table()),
        "contrasts": records(study.contrasts()),
    }


def as_csv(study: _Results) -> str:
    settings = study.settings
    started = {"start": json.dumps(settings["start"]).strip('"')} if "start" in settings else {}
    shared = started | {
        name: settings[name] for name in ("baseline", "opening_plies", "seed", "version")
    }
    columns = [*_KEY, "estimate", "low", "high", "games", *_CONTRAST, *_OF_CELLS]
    columns += ["rules", "agent_settings", *shared]
    lines = [_csv_line(columns)]
    for (variant, agent, _), row in rows_of(study).items():
        row |= _of_cell(study, variant, agent) if variant != study.baseline else {}
        agent_settings = json.dumps(stored_cell(settings, variant, agent), ensure_ascii=False)
        row |= {"rules": settings["variants"][variant], "agent_settings": agent_settings, **shared}
        lines.append(_csv_line([row.get(name) for name in columns]))
    return "".join(lines)


def as_text(study: _Results) -> str:
    rows, variants = rows_of(study), list(study.variants)
    lines = [f"Study of {study._title()}. Intervals are 95%."]
    for agent in study.agents:
        played = [variant for variant in variants if (variant, agent) in study._cells]
        cells = {m: [rows[variant, agent, m] for variant in played] for m in shown(study, agent)}
        against = f", against {escaped(study.baseline)}" if len(played) > 1 else ""
        lines += ["", f"{escaped(agent)}, {amount(study, agent)}{against}"]
        is_brief = len(variants) > _MOST_VARIANTS_IN_FULL
        lines += _in_brief(cells) if is_brief else _in_full(study, agent, cells)
        lines += textwrap.wrap(escaped(about_training(study, agent, rows)), _WIDTH)
    notes = [*verdicts(study), *(f"Note: {text}." for text in _old_warnings(study))]
    lines += [""] * bool(notes) + [textwrap.fill(escaped(note), _WIDTH) for note in notes]
    return "\n".join(lines)


def shown(study: _Results, agent: str) -> list[str]:
    given = study._cells[study.baseline, agent].values
    return [name for name in study._worth_showing() if name in given] or list(given)


def amount(study: _Results, agent: str) -> str:
    base = study._cells[study.baseline, agent]
    replicates = f" in {len(base.replicates)} replicates" * (len(base.replicates) > 1)
    return f"{counted(base.games, 'game')} a variant{replicates}"


def about_training(study: _Results, agent: str, rows: dict[tuple[str, ...], Row]) -> str:
    """Where the uncertainty comes from, or why there are no intervals."""
    variants = [variant for variant, its_agent in study._cells if its_agent == agent]
    if study._rests_on_one_training(agent, *variants):
        return (
            "These variants were played with different networks, one each. The luck of training "
            "cannot be told from the rules, so their differences have no interval, and an "
            "estimate's holds for its network alone. Use aw.expert with several replicates, or "
            "a function that takes seed."
        )
    if len(study._cells[study.baseline, agent].replicates) < 2:
        return ""
    tested = [variant for variant in variants if variant != study.baseline] or variants
    metrics = shown(study, agent)
    shares = {
        name: statistics.fmean(np.nan_to_num([rows[v, agent, name]["between"] for v in tested]))
        for name in dict.fromkeys([metrics[0], *{"plies"}.intersection(metrics)])
    }
    parts = (
        f"{share:.0%} from training and {1 - share:.0%} from games in {name}"
        for name, share in shares.items()
    )
    return (
        f"The variance is about {'; '.join(parts)}. More replicates shrink the part from "
        "training, and more games the rest."
    )


def verdicts(study: _Results) -> list[str]:
    """After `find_rules`, what a deep search makes of each start, beside the players' score."""
    found, lines = study.settings.get("search", {}).get("verdicts", {}), []
    for (variant, _), cell in study._cells.items():
        if variant in found:
            score = cell.estimate("south_score")
            score_text = figure("south_score", score.estimate, score.half_width)
            lines.append(f"{variant}: South scores {score_text}. {found[variant]}")
    return lines


def _old_warnings(study: _Results) -> list[str]:
    """Others were issued when the study was played."""
    return [text for text in study.warnings if "luck of training" in text]


def _in_full(study: _Results, agent: str, cells: dict[str, list[Row]]) -> list[str]:
    table = [["", "estimate", "interval", "difference", "interval", "p (Holm)"]]
    for metric, rows in cells.items():
        table += [[metric], *map(text_cells, rows)]
    others = [row["variant"] for row in rows if "difference" in row]
    games = study._cells[study.baseline, agent].games
    for name, count in zip(_OF_CELLS, (games, min(games, SAMPLE)), strict=True):
        shares = {variant: _of_cell(study, variant, agent)[name] for variant in others}
        known = [
            [f"  {escaped(variant)}", share_text(share, count)]
            for variant, share in shares.items()
            if not math.isnan(share)
        ]
        table += [[name], *known] if known else []
    table[0] = table[0] if others else table[0][:3]
    return aligned(table)


def share_text(share: float, games: int) -> str:
    low, high = wilson_interval(games * share, games)
    return figure("draw_rate", share, (high - low) / 2)


def _in_brief(cells: dict[str, list[Row]]) -> list[str]:
    """The labels come last, since they may be long."""
    shown, others = list(cells)[:_BRIEF_METRICS], list(cells)[_BRIEF_METRICS:]
    table, labels = [["", *shown]], ["variant"]
    for rows in zip(*(cells[metric] for metric in shown), strict=True):
        marks = ["*" if row.get("p_holm", 1) < SIGNIFICANT else " " for row in rows]
        table.append(
            ["", *(plus_minus(row, " ") + mark for row, mark in zip(rows, marks, strict=True))]
        )
        labels.append(escaped(rows[0]["variant"]))
    width = max(map(len, lines := aligned(table)))
    notes = ["* differs from the baseline (p < 0.05 after Holm's correction)."]
    notes += [f"table() also has {', '.join(others)}."] if others else []
    return [f"{line:<{width}}  {label}" for line, label in zip(lines, labels, strict=True)] + notes


def as_html(study: _Results) -> str:
    import pandas as pd

    rows, tables = rows_of(study), []
    for agent in study.agents:
        variants = [variant for variant in study.variants if (variant, agent) in study._cells]
        cells = {
            text_html(variant): {
                text_html(m): _html_cell(rows[variant, agent, m])
                for m in study._worth_showing()
                if (variant, agent, m) in rows
            }
            for variant in variants
        }
        frame = pd.DataFrame(cells)
        frame = frame if len(variants) <= _MOST_VARIANT_COLUMNS else frame.T
        tables.append(f"<p><b>{text_html(agent)}</b>, {amount(study, agent)}</p>")
        tables.append(frame.to_html(escape=False, border=0))
        if training := about_training(study, agent, rows):
            tables.append(f"<p><small>{text_html(training)}</small></p>")
    tables += [f"<p>{text_html(verdict)}</p>" for verdict in verdicts(study)]
    about = f"Study of {study._title()}, with 95% intervals."
    if len(study.variants) > 1:
        about += f" Bold figures differ from {study.baseline} (p < 0.05 after Holm's correction)."
    notes = [f"<p><small>Note: {text_html(warning)}.</small></p>" for warning in study.warnings]
    body = "".join([f"<p>{text_html(about)}</p>", *tables, *notes])
    return f'<div {NO_FORMULAS} style="overflow-x:auto">{body}</div>'


def aligned(table: list[list[str]]) -> list[str]:
    """Lines with the first column to the left and the rest to the right. Rows may be short."""
    columns = range(max(map(len, table)))
    widths = [max(len(row[column]) for row in table if column < len(row)) for column in columns]
    return [
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip()
        for row in table
    ]


def figure(
    metric: str, value: float, half_width: float, is_difference: bool = False, unit: bool = True
) -> str:
    """With the digits that its interval supports. Shares differ in percentage points."""
    is_share = metric_named(metric).is_share
    scale, suffix = (100, " pp" if is_difference else "%") if is_share else (1, "")
    # The half-width keeps two digits if it starts with 1 or 2, and otherwise one.
    spread = scale * half_width
    decimals = min(max(-math.floor(math.log10(spread / 3)), 0), 7) if 0 < spread < math.inf else 2
    return f"{scale * value:{'+' * is_difference}z.{decimals}f}{suffix * unit}"


def plus_minus(row: Row, between: str) -> str:
    radius = max(row["high"] - row["estimate"], row["estimate"] - row["low"])
    value, spread = (
        figure(row["metric"], x, radius, unit=x is not radius) for x in (row["estimate"], radius)
    )
    return f"{value}{between}±{spread}"


def _records(frame: pd.DataFrame) -> list[Row]:
    return [{str(k): v for k, v in row.items()} for row in frame.to_dict("records")]


def rows_of(study: _Results) -> dict[tuple[str, ...], Row]:
    """Each estimate with its contrast, if it has one, by variant, agent and metric."""
    rows: dict[tuple[str, ...], Row] = {}
    for (variant, agent), cell in study._cells.items():
        for name in cell.values:
            found = cell.estimate(name)._asdict() | {"games": cell.games, "p": None}
            rows[variant, agent, name] = {
                "variant": variant,
                "agent": agent,
                "metric": name,
            } | found
    for key, (test, p_holm) in study._tests().items():
        rows[key] |= dict(zip(_CONTRAST, (*test[:4], p_holm), strict=True), between=test.between)
    return rows


def _of_cell(study: _Results, variant: str, agent: str) -> dict[str, float]:
    shares = study._winner_changed(variant, agent), study._rule_arose(variant, agent)
    return dict(zip(_OF_CELLS, shares, strict=True))


def with_interval(row: Row, is_difference: bool = False) -> list[str]:
    names = _CONTRAST[:3] if is_difference else ("estimate", "low", "high")
    value, low, high = (row[name] for name in names)
    if math.isnan(low):
        return [figure(row["metric"], value, (row["high"] - row["low"]) / 2, True), "none"]
    texts = [figure(row["metric"], x, (high - low) / 2, is_difference) for x in (value, low, high)]
    return [texts[0], f"{texts[1].removesuffix(' pp')} to {texts[2]}"]


def p_text(p: float) -> str:
    return "" if math.isnan(p) else "<0.001" if p < 0.001 else f"{p:.3f}"


def text_cells(row: Row) -> list[str]:
    test = [*with_interval(row, True), p_text(row["p_holm"])] if "difference" in row else []
    return [f"  {escaped(row['variant'])}", *with_interval(row), *test]


def _html_cell(row: Row) -> str:
    value, interval = with_interval(row)
    value = f"<b>{value}</b>" if row.get("p_holm", 1) < SIGNIFICANT else value
    return f'{value} <small style="opacity:0.7;white-space:nowrap">({interval})</small>'


def _csv_line(values: list[Any]) -> str:
    # The writer quotes a carriage return only if its own lines end in one.
    line = io.StringIO()
    csv.writer(line, lineterminator="\r\n").writerow(map(_csv_value, values))
    return line.getvalue().removesuffix("\r\n") + "\n"


def _csv_value(value: Any) -> Any:
    """NaN is empty, and text is never a formula."""
    value = None if isinstance(value, float) and math.isnan(value) else value
    runs = isinstance(value, str) and value.lstrip(" ").startswith(tuple("=+-@\t\r\n"))
    return f"'{value}" if runs else value
