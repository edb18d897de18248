"""A study's file: JSON that holds exact sums, from which every figure is worked out again."""

from __future__ import annotations

import collections
import dataclasses
import functools
from typing import Any

import numpy as np

from awale._agents.stored import KINDS
from awale._common import document, files
from awale._common.document import in_order, require
from awale._core import Rules
from awale._games import lines
from awale._games.games import from_base64, to_base64
from awale._stats.factorial import Grid
from awale._stats.metrics import METRICS
from awale._stats.sums import Sums
from awale._study.cell import Cell, Replicate
from awale._study.entries import stored_cell
from awale._study.partings import Partings
from awale._study.results import Effects, _Results
from awale._study.warnings import Cells

FORMAT_VERSION = 3

_SETTINGS = {
    "variants": dict,
    "agents": dict,
    "games": dict,
    "metrics": list,
    "baseline": str,
    "seed": int,
    "opening_plies": int,
    "version": str,
}


_CELL_KEYS = [
    "variant",
    "agent",
    "games",
    "distinct",
    "winner_changed",
    "values",
    "changes",
    "plies",
    "margins",
    "kept",
]


def save(given: object, study: _Results) -> None:
    path, settings = files.writable_path("path", given), study.settings
    content = {
        "settings": settings,
        "order": {name: list(settings[name]) for name in ("variants", "agents")},
        "cells": [
            _write_cell(*key, cell) | {"partings": study._partings(*key)}
            for key, cell in study._cells.items()
        ],
        "effects": study._effects,
        "screening": [list(row.items()) for row in study._screening or ()],
    }
    document.write(path, "study", FORMAT_VERSION, content)


def load(given: object) -> tuple[dict[str, Any], Cells, Effects | None, Any]:
    path = files.existing_file("path", given, "to resume a checkpoint, call compare with that path")
    with document.reading(path, "study", FORMAT_VERSION, _is_sound) as (version, content):
        if version == 1 and list(content["settings"]) != list(_SETTINGS):
            content = _in_first_order(content)
        settings = dict(content["settings"])
        for name, labels in content.get("order", {}).items():
            settings[name] = in_order(settings[name], labels)
        metrics, effects = settings["metrics"], content.get("effects")
        cells = {
            (each["variant"], each["agent"]): _read_cell(each, metrics) for each in content["cells"]
        }
        if effects is not None:
            effects = {
                agent: {
                    name: list(map(_sums, row))
                    for name, row in in_order(by_metric, metrics).items()
                }
                for agent, by_metric in in_order(effects, list(settings["agents"])).items()
            }
        _check(settings, cells, effects or {})
        screening = list(map(dict, content.get("screening", ()))) or None
    return settings, cells, effects, screening


def _is_sound(version: int, content: dict[str, Any], sha256: str) -> bool:
    """Version 1 has a checksum of its keys in the order that they were written in."""
    attempts = [content, _in_first_order(content)] if version == 1 else []
    return any(document.checksum(each, sort_keys=False) == sha256 for each in attempts)


def _in_first_order(content: dict[str, Any]) -> dict[str, Any]:
    """A study of version 1 whose keys have been reordered, as the first release wrote it."""

    def agent(stored: Any) -> Any:
        if not isinstance(stored, dict):
            return stored
        kinds = [kind for name, kind in KINDS.items() if name == stored.get("type")]
        fields = [field.name for kind in kinds for field in dataclasses.fields(kind)]
        return in_order(
            {n: agent(value) for n, value in stored.items()},
            ["type", "revision", *fields, "rules", "evaluator"],
        )

    settings, cells = in_order(content["settings"], list(_SETTINGS)), content["cells"]
    settings["agents"] = {label: agent(stored) for label, stored in settings["agents"].items()}
    for name, key in ("variants", "variant"), ("agents", "agent"), ("games", "agent"):
        settings[name] = in_order(settings[name], [cell[key] for cell in cells])
    sums = [
        {n: in_order(cell[n], settings["metrics"]) for n in ("values", "changes")} for cell in cells
    ]
    return {
        "settings": settings,
        "cells": [in_order(c | s, _CELL_KEYS) for c, s in zip(cells, sums, strict=True)],
    }


def _write_cell(variant: str, agent: str, cell: Cell) -> dict[str, Any]:
    return {
        "variant": variant,
        "agent": agent,
        "games": cell.games,
        "distinct": cell.distinct,
        "winner_changed": cell.winner_changed,
        "values": cell.values,
        "changes": cell.changes,
        "plies": sorted(cell.plies.items()),
        "margins": sorted(cell.margins.items()),
        "replicates": [dataclasses.astuple(each) for each in cell.replicates],
        "entropy": cell.entropy,
        "openings": None if cell.openings is None else cell.openings.tolist(),
        "kept": None if cell.kept is None else to_base64(cell.kept),
    }


def _read_cell(entry: dict[str, Any], metrics: list[str]) -> Cell:
    def sums(name: str) -> dict[str, Sums]:
        return {metric: _sums(sums) for metric, sums in in_order(entry[name], metrics).items()}

    def histogram(name: str) -> collections.Counter[int]:
        return collections.Counter(dict(map(_whole, entry[name])))

    games, distinct, changed = _whole([entry[n] for n in ("games", "distinct", "winner_changed")])
    counts, partings = entry.get("openings"), entry.get("partings")
    return Cell(
        replicates=tuple(
            Replicate(
                *_whole([count]),
                *(dict(zip(t, _whole([*t.values()]), strict=True)) for t in totals),
            )
            for count, *totals in entry.get("replicates", ())
        ),
        openings=counts and np.array(list(map(_whole, counts)), np.int64).reshape(len(counts), 3),
        partings=partings and Partings(float(partings[0]), [(s, m, p) for s, m, p in partings[1]]),
        games=games,
        values=sums("values"),
        changes=sums("changes"),
        winner_changed=changed,
        plies=histogram("plies"),
        margins=histogram("margins"),
        distinct=distinct,
        entropy=tuple(map(float, entry.get("entropy", ()))),
        kept=None if entry["kept"] is None else from_base64(entry["kept"]),
    )


def _sums(numbers: list[Any]) -> Sums:
    return Sums._make(_whole(numbers))


def _whole(numbers: list[Any]) -> list[Any]:
    fit = all(type(number) is int and number.bit_length() < 256 for number in numbers)
    require(fit, "a count is not a whole number")
    return numbers


def _check(settings: dict[str, Any], cells: Cells, effects: Effects) -> None:
    for name, kind in _SETTINGS.items():
        require(isinstance(settings[name], kind), f"the setting {name} has the wrong type")
    variants = {label: Rules(text) for label, text in settings["variants"].items()}
    metrics, baseline = settings["metrics"], settings["baseline"]
    require(bool(cells and metrics), "it holds no figures")
    require(all(isinstance(name, str) for name in metrics), "a metric's name is no text")
    for (variant, agent), cell in cells.items():
        listed = variant in variants and agent in settings["agents"] and (baseline, agent) in cells
        pair = 2 if listed and stored_cell(settings, variant, agent).get("type") == "Versus" else 1
        sums = [*cell.values.values(), *cell.changes.values()]
        counts = {cell.plies.total(), cell.margins.total(), *(pair * each.games for each in sums)}
        rates = [
            sums for name, sums in cell.values.items() if name in METRICS and METRICS[name].is_rate
        ]
        require(
            listed
            and bool(cell.values)
            and cell.values.keys() <= set(metrics)
            and list(cell.values) == list(cells[baseline, agent].values)
            and list(cell.changes) == ([] if variant == baseline else list(cell.values))
            and counts == {cell.games}
            and _replicates_add_up(cell)
            and (
                cell.openings is None or cell.openings[:, 2].sum() == min(cell.games, lines.SAMPLE)
            )
            and 1 <= cell.distinct <= min(cell.games, lines.SAMPLE)
            and len(cell.entropy) in (0, len(lines.PLIES))
            and all(0 <= entropy < 100 for entropy in cell.entropy)
            and all(map(_are_possible, sums))
            and all(0 <= each.total <= cell.games for each in rates),
            f"the figures of {agent!r} under {variant!r} do not fit together",
        )
    terms = len(Grid(variants).terms()) if effects else 0
    for agent, by_metric in effects.items():
        require(
            all(list(by_metric) == list(cells[variant, agent].values) for variant in variants)
            and all(
                len(row) == terms and all(map(_are_possible, row)) for row in by_metric.values()
            ),
            f"the effects of {agent!r} do not fit together",
        )


def _replicates_add_up(cell: Cell) -> bool:
    totals = ({name: s.total for name, s in each.items()} for each in (cell.values, cell.changes))
    whole = Replicate(cell.games, *totals)
    return functools.reduce(Replicate.join, cell.replicates or [whole]) == whole


def _are_possible(sums: Sums) -> bool:
    return sums.games > 0 and sums.games * sums.squares >= sums.total**2
