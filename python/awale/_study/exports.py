"""A study as text, HTML, CSV and JSON."""

from __future__ import annotations

import copy
import csv
import io
import json
from html import escape
from typing import TYPE_CHECKING, Any

from awale._runtime.html import NO_FORMULAS
from awale._runtime.text import counted, finite_or_none
from awale._stats.metrics import METRICS
from awale._study.results import _Results

if TYPE_CHECKING:
    import pandas as pd


Row = dict[str, Any]

_KEY = ["variant", "agent", "metric"]
_SIGNIFICANT = 0.05
_MOST_VARIANT_COLUMNS = 6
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
    settings, text = study.settings, io.StringIO()
    shared = {name: settings[name] for name in ("baseline", "opening_plies", "seed", "version")}
    columns = [*_KEY, "estimate", "low", "high", "games", *_CONTRAST_COLUMNS.values()]
    writer = csv.DictWriter(
        text, [*columns, "rules", "agent_settings", *shared], lineterminator="\n"
    )
    writer.writeheader()
    for (variant, agent, _), row in _rows(study).items():
        agent_settings = json.dumps(settings["agents"][agent], ensure_ascii=False)
        row |= {"rules": settings["variants"][variant], "agent_settings": agent_settings, **shared}
        writer.writerow({name: _not_a_formula(value) for name, value in row.items()})
    return text.getvalue()


def as_text(study: _Results) -> str:
    rows, variants = _rows(study), list(study.variants)
    lines = [f"Study of {study._title()}. Intervals are 95%."]
    for agent in study.agents:
        played = [variant for variant in variants if (variant, agent) in study._cells]
        table = [["", "estimate", "interval", "difference", "interval", "p (Holm)"]]
        for metric in study._worth_showing():
            table.append([metric])
            table += [_text_cells(rows[variant, agent, metric]) for variant in played]
        if len(played) > 1:
            table.append(["winner_changed"])
            changed = [rows[v, agent, study.metrics[0]] for v in played if v != study.baseline]
            table += [
                [f"  {_printable(r['variant'])}", f"{r['winner_changed']:.2%}"] for r in changed
            ]
        else:
            table[0] = table[0][:3]
        games = counted(study._cells[study.baseline, agent].games, "game")
        against = f", against {_printable(study.baseline)}" if len(played) > 1 else ""
        lines += ["", f"{_printable(agent)}, {games} a variant{against}", *aligned(table)]
    return "\n".join(lines)


def as_html(study: _Results) -> str:
    import pandas as pd

    rows, tables = _rows(study), []
    for agent in study.agents:
        variants = [variant for variant in study.variants if (variant, agent) in study._cells]
        cells = {
            escape(variant): {
                m: _html_cell(rows[variant, agent, m]) for m in study._worth_showing()
            }
            for variant in variants
        }
        frame = pd.DataFrame(cells)
        frame = frame if len(variants) <= _MOST_VARIANT_COLUMNS else frame.T
        games = counted(study._cells[study.baseline, agent].games, "game")
        tables.append(f"<p><b>{escape(agent)}</b>, {games} a variant</p>")
        tables.append(frame.to_html(escape=False, border=0))
    about = f"Study of {study._title()}, with 95% intervals."
    if len(study.variants) > 1:
        about += f" Bold figures differ from {study.baseline} (p < 0.05 after Holm's correction)."
    notes = [f"<p><small>Note: {escape(warning)}.</small></p>" for warning in study.warnings]
    body = "".join([f"<p>{escape(about)}</p>", *tables, *notes])
    return f'<div {NO_FORMULAS} style="overflow-x:auto">{body}</div>'


def aligned(table: list[list[str]]) -> list[str]:
    """Lines with the first column to the left and the rest to the right. Rows may be short."""
    columns = range(max(map(len, table)))
    widths = [max(len(row[column]) for row in table if column < len(row)) for column in columns]
    return [
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip()
        for row in table
    ]


def figure(metric: str, value: float, sign: str = "") -> str:
    return format(value, f"{sign}.2%" if METRICS[metric].is_share else f"{sign}.2f")


def _records(frame: pd.DataFrame) -> list[Row]:
    return [{str(k): v for k, v in row.items()} for row in frame.to_dict("records")]


def _rows(study: _Results) -> dict[tuple[str, ...], Row]:
    """Each estimate with its contrast, if it has one, by variant, agent and metric."""
    rows = {tuple(row[name] for name in _KEY): row for row in _records(study.table())}
    for row in _records(study.contrasts()):
        renamed = {new: row[old] for old, new in _CONTRAST_COLUMNS.items()}
        rows[tuple(row[name] for name in _KEY)].update(renamed)
    return rows


def _interval(row: Row, prefix: str = "", sign: str = "") -> str:
    return " to ".join(figure(row["metric"], row[prefix + end], sign) for end in ("low", "high"))


def _text_cells(row: Row) -> list[str]:
    label = f"  {_printable(row['variant'])}"
    cells = [label, figure(row["metric"], row["estimate"]), _interval(row)]
    if "difference" in row:
        p = "<0.001" if row["p_holm"] < 0.001 else f"{row['p_holm']:.3f}"
        cells += [
            figure(row["metric"], row["difference"], "+"),
            _interval(row, "difference_", "+"),
            p,
        ]
    return cells


def _html_cell(row: Row) -> str:
    value = figure(row["metric"], row["estimate"])
    value = f"<b>{value}</b>" if row.get("p_holm", 1) < _SIGNIFICANT else value
    return f'{value} <small style="opacity:0.7;white-space:nowrap">({_interval(row)})</small>'


def _printable(label: str) -> str:
    return label if label.isprintable() else repr(label)


def _not_a_formula(value: Any) -> Any:
    runs = isinstance(value, str) and value.lstrip(" ").startswith(tuple("=+-@\t\r\n"))
    return f"'{value}" if runs else value
