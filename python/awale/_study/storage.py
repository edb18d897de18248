"""A study's file: JSON that holds exact sums, from which every figure is worked out again."""

from __future__ import annotations

import base64
import collections
import hashlib
import io
import json
from typing import Any

from awale._core import Rules
from awale._games import file
from awale._games.games import Games, as_games, columns_of
from awale._runtime import files
from awale._runtime.errors import CorruptDataError, NotFoundError
from awale._runtime.long_call import LongCall
from awale._stats.metrics import METRICS
from awale._stats.sums import Sums
from awale._study.cell import DUPLICATE_SAMPLE, Cell

FORMAT = "awale-study"
FORMAT_VERSION = 1

Cells = dict[tuple[str, str], Cell]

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


def save(given: object, settings: dict[str, Any], cells: Cells) -> None:
    path = files.writable_path("path", given)
    content = {
        "settings": settings,
        "cells": [_write_cell(*key, cell) for key, cell in cells.items()],
    }
    header = {"format": FORMAT, "format_version": FORMAT_VERSION, "sha256": _checksum(content)}
    files.write_whole(path, json.dumps(header | content).encode() + b"\n")


def load(given: object) -> tuple[dict[str, Any], Cells]:
    path = files.checked_path("path", given)
    if not path.is_file():
        raise NotFoundError(f"there is no file {path}")
    try:
        stored = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise CorruptDataError(f"{path} is not a study, or is damaged: {error}") from None
    if not isinstance(stored, dict) or stored.get("format") != FORMAT:
        raise CorruptDataError(f"{path} is not a study that Study.save wrote")
    if stored.get("format_version") != FORMAT_VERSION:
        raise CorruptDataError(
            f"{path} has format version {stored.get('format_version')!r}, and this release reads "
            f"version {FORMAT_VERSION}: pip install --upgrade awale"
        )
    try:
        settings, entries = stored["settings"], stored["cells"]
        content = {"settings": settings, "cells": entries}
        _require(stored["sha256"] == _checksum(content), "its checksum does not match")
        cells = {(entry["variant"], entry["agent"]): _read_cell(entry) for entry in entries}
        _check(settings, cells)
    except KeyError as error:
        raise CorruptDataError(f"{path} is damaged: it lacks {error}") from None
    except (AttributeError, RecursionError, TypeError, ValueError) as error:
        raise CorruptDataError(f"{path} is damaged: {error}") from None
    return settings, cells


def _checksum(content: dict[str, Any]) -> str:
    """Of the data and not of its layout, so line ends and indentation do not matter."""
    return hashlib.sha256(json.dumps(content, separators=(",", ":")).encode()).hexdigest()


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
        "kept": None if cell.kept is None else _write_games(cell.kept),
    }


def _read_cell(entry: dict[str, Any]) -> Cell:
    def sums(name: str) -> dict[str, Sums]:
        return {metric: Sums._make(_whole(sums)) for metric, sums in entry[name].items()}

    def histogram(name: str) -> collections.Counter[int]:
        return collections.Counter(dict(map(_whole, entry[name])))

    games, distinct, changed = _whole([entry[n] for n in ("games", "distinct", "winner_changed")])
    return Cell(
        games=games,
        values=sums("values"),
        changes=sums("changes"),
        winner_changed=changed,
        plies=histogram("plies"),
        margins=histogram("margins"),
        distinct=distinct,
        kept=None if entry["kept"] is None else _read_games(entry["kept"]),
    )


def _write_games(games: Games) -> str:
    file.write_games(out := io.BytesIO(), columns_of(games), games.settings)
    return base64.b64encode(out.getbuffer()).decode()


def _read_games(text: str) -> Games:
    games, settings = file.read_games(io.BytesIO(base64.b64decode(text, validate=True)))
    file.verify(games, LongCall())
    return as_games(games, settings)


def _whole(numbers: list[Any]) -> list[Any]:
    fit = all(type(number) is int and number.bit_length() < 200 for number in numbers)
    _require(fit, "a count is not a whole number")
    return numbers


def _require(condition: bool, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


def _check(settings: dict[str, Any], cells: Cells) -> None:
    for name, kind in _SETTINGS.items():
        _require(isinstance(settings[name], kind), f"the setting {name} has the wrong type")
    for text in settings["variants"].values():
        Rules(text)
    metrics, baseline = settings["metrics"], settings["baseline"]
    _require(bool(cells and metrics), "it holds no figures")
    for name in metrics:
        _require(name in METRICS, f"this release does not know the metric {name!r}")
    for (variant, agent), cell in cells.items():
        listed = variant in settings["variants"] and agent in settings["agents"]
        sums = [*cell.values.values(), *cell.changes.values()]
        counts = {cell.plies.total(), cell.margins.total(), *(each.games for each in sums)}
        _require(
            listed
            and (baseline, agent) in cells
            and list(cell.values) == metrics
            and list(cell.changes) == ([] if variant == baseline else metrics)
            and counts == {cell.games}
            and 1 <= cell.distinct <= min(cell.games, DUPLICATE_SAMPLE)
            and all(each.games * each.squares >= each.total**2 for each in sums)
            and all(0 <= t.total <= t.games for m, t in cell.values.items() if METRICS[m].is_rate),
            f"the figures of {agent!r} under {variant!r} do not fit together",
        )
