"""A study as text, HTML, CSV and JSON."""

from __future__ import annotations

import copy
import csv
import io
import json
import math
from typing import TYPE_CHECKING, Any

from awale._common.html import NO_FORMULAS, text_html
from awale._common.text import counted, escaped, finite_or_none
from awale._stats.metrics import metric_named
from awale._stats.sums import wilson_interval
from awale._study.entries import stored_cell
from awale._study.results import _Results

if TYPE_CHECKING:
    import pandas as pd


Row = dict[str, Any]

_KEY = ["variant", "agent", "metric"]
_SIGNIFICANT = 0.05
_MOST_VARIANT_COLUMNS = 6
# Beyond this, a printout has a line for each variant, and only the first few metrics.
_MOST_VARIANTS_IN_FULL = 12
_BRIEF_METRICS = 4
_CONTRAST_COLUMNS = {
    "difference": "difference",
    "low": "difference_low",
    "high": "difference_high",
    "p": "p",
    "p_holm": "p_holm",
    "winner_changed": "winner_changed",
}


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
    columns = [*_KEY, "estimate", "low", "high", "games", *_CONTRAST_COLUMNS.values()]
    columns += ["rules", "agent_settings", *shared]
    lines = [_csv_line(columns)]
    for (variant, agent, _), row in _rows(study).items():
        agent_settings = json.dumps(stored_cell(settings, variant, agent), ensure_ascii=False)
        row |= {"rules": settings["variants"][variant], "agent_settings": agent_settings, **shared}
        lines.append(_csv_line([row.get(name) for name in columns]))
    return "".join(lines)


def as_text(study: _Results) -> str:
    rows, variants = _rows(study), list(study.variants)
    lines = [f"Study of {study._title()}. Intervals are 95%."]
    for agent in study.agents:
        played = [variant for variant in variants if (variant, agent) in study._cells]
        base = study._cells[study.baseline, agent]
        metrics = [name for name in study._worth_showing() if name in base.values] or list(
            base.values
        )
        cells = {metric: [rows[variant, agent, metric] for variant in played] for metric in metrics}
        against = f", against {escaped(study.baseline)}" if len(played) > 1 else ""
        lines += ["", f"{escaped(agent)}, {counted(base.games, 'game')} a variant{against}"]
        lines += (
            _in_full(cells, base.games)
            if len(variants) <= _MOST_VARIANTS_IN_FULL
            else _in_brief(cells)
        )
    return "\n".join(lines)


def _in_full(cells: dict[str, list[Row]], games: int) -> list[str]:
    table = [["", "estimate", "interval", "difference", "interval", "p (Holm)"]]
    for metric, rows in cells.items():
        table += [[metric], *map(_text_cells, rows)]
    if changed := [row for row in rows if "winner_changed" in row]:
        table.append(["winner_changed"])
        for row in changed:
            low, high = wilson_interval(games * row["winner_changed"], games)
            table.append(
                [
                    f"  {escaped(row['variant'])}",
                    figure("draw_rate", row["winner_changed"], (high - low) / 2),
                ]
            )
    else:
        table[0] = table[0][:3]
    return aligned(table)


def _in_brief(cells: dict[str, list[Row]]) -> list[str]:
    """The labels come last, since they may be long."""
    shown, others = list(cells)[:_BRIEF_METRICS], list(cells)[_BRIEF_METRICS:]
    table, labels = [["", *shown]], ["variant"]
    for rows in zip(*(cells[metric] for metric in shown), strict=True):
        marks = ["*" if row.get("p_holm", 1) < _SIGNIFICANT else " " for row in rows]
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

    rows, tables = _rows(study), []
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
        games = counted(study._cells[study.baseline, agent].games, "game")
        tables.append(f"<p><b>{text_html(agent)}</b>, {games} a variant</p>")
        tables.append(frame.to_html(escape=False, border=0))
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


def _rows(study: _Results) -> dict[tuple[str, ...], Row]:
    """Each estimate with its contrast, if it has one, by variant, agent and metric."""
    rows = {tuple(row[name] for name in _KEY): row for row in _records(study.table())}
    for row in _records(study.contrasts()):
        renamed = {new: row[old] for old, new in _CONTRAST_COLUMNS.items()}
        rows[tuple(row[name] for name in _KEY)].update(renamed)
    return rows


def _with_interval(row: Row, is_difference: bool = False) -> list[str]:
    names = (
        ("difference", "difference_low", "difference_high")
        if is_difference
        else ("estimate", "low", "high")
    )
    value, low, high = (row[name] for name in names)
    texts = [figure(row["metric"], x, (high - low) / 2, is_difference) for x in (value, low, high)]
    return [texts[0], f"{texts[1].removesuffix(' pp')} to {texts[2]}"]


def _text_cells(row: Row) -> list[str]:
    cells = [f"  {escaped(row['variant'])}", *_with_interval(row)]
    if "difference" in row:
        cells += [
            *_with_interval(row, True),
            "<0.001" if row["p_holm"] < 0.001 else f"{row['p_holm']:.3f}",
        ]
    return cells


def _html_cell(row: Row) -> str:
    value, interval = _with_interval(row)
    value = f"<b>{value}</b>" if row.get("p_holm", 1) < _SIGNIFICANT else value
    return f'{value} <small style="opacity:0.7;white-space:nowrap">({interval})</small>'


def _csv_line(values: list[Any]) -> str:
    # The writer quotes a carriage return only if its own lines end in one.
    line = io.StringIO()
    csv.writer(line, lineterminator="\r\n").writerow(map(_not_a_formula, values))
    return line.getvalue().removesuffix("\r\n") + "\n"


def _not_a_formula(value: Any) -> Any:
    runs = isinstance(value, str) and value.lstrip(" ").startswith(tuple("=+-@\t\r\n"))
    return f"'{value}" if runs else value
