"""The `README.md` of an export, in the form of a Hugging Face dataset card."""

import json
import textwrap
from collections.abc import Iterator
from typing import Any

from awale._agents.code import agent_code
from awale._agents.labels import USUAL
from awale._agents.stored import rebuilt
from awale._common.errors import AwaleError
from awale._common.text import counted, escaped
from awale._core import __version__
from awale._dataset.manifest import Manifest
from awale._dataset.parquet import Export
from awale._dataset.report import Report
from awale._runs.folder import NETWORKS

_FIELDS = {
    "game": "the game's id within its source",
    "ply": "moves before this one",
    "plies_left": "moves to the end, with this one",
    "player": "0 for South, who moves first, and 1 for North",
    "obs": "the mover's pits, the opponent's pits, then the seeds that each has captured",
    "own": "the mover's pits, in the order of sowing, and captures",
    "opponent": "the same for the opponent",
    "mask": "the legal moves",
    "legal": "the legal moves",
    "action": "the pit played, from 0",
    "outcome": "the final result for the mover: 1, 0 or -1",
    "margin": "final seeds less the opponent's; in a table of games, South's less North's",
    "policy": "the search's share for each move",
    "value": "the search's expected result for the mover, from -1 to 1",
    "score": "the search's expected margin for the mover",
    "move_scores": "the score after each move",
    "move_results": "the value after each move",
    "proven": "whether the search proved the result",
    "searched": "whether the row has its labels; otherwise they are null",
    "result": "1 if South won, 0 for a draw, -1 if North won",
    "moves": "the pits played, each counted from 0 in its mover's row",
    "source": "the index of the run below",
}


def card(
    manifests: list[Manifest], sides: dict[str, tuple[int, str]], report: Report, export: Export
) -> str:
    """`sides` has each split's rows, and the code that makes it from `dataset`."""
    files = "".join(f'  - split: "{name}"\n    path: "{name}/*.parquet"\n' for name in sides)
    head = f"---\ntags: [mancala]\nconfigs:\n- config_name: default\n  data_files:\n{files}---"
    about = (
        f"{counted(report['games'], 'game')} of a sowing game, exported by awale {__version__}. "
        "Any labels come from a program's search or evaluation: they are not human judgements, and "
        "are certain only where `proven` is true."
    )
    rows = [f"{name}: {counted(count, 'position')}" for name, (count, _) in sides.items()]
    parts = [head, "# Games and positions", about, "## Splits", _block(rows), "## Rules"]
    for rules in dict.fromkeys(manifest.rules for manifest in manifests):
        lines = [str(rules), "", *rules.describe().splitlines()]
        parts.append(_block([each for line in lines for each in textwrap.wrap(line, 96) or [""]]))
    parts += ["## Fields", _block(list(_fields(export.schema)))]
    parts += [
        "## Figures",
        "Of all the games, before any split.",
        _block(repr(report).splitlines()),
    ]
    parts += ["## Agents and seeds"]
    for index, manifest in enumerate(manifests):
        settings = [f"{name}: {json.dumps(value)}" for name, value in manifest.settings.items()]
        parts += [
            f"Source {index}, by awale {escaped(manifest.package_version)}:",
            _block(settings),
        ]
    calls = [line for index, each in enumerate(manifests) for line in _generating(index, each)]
    folders = [f"source-{index}" for index in range(len(manifests))]
    mixed = ", mixed_rules=True" * (len({manifest.rules for manifest in manifests}) > 1)
    splits = ", ".join(f"{name!r}: {code}" for name, (_, code) in sides.items())
    options = "".join(f", {name}={value!r}" for name, value in export.options.items())
    calls += [f"dataset = aw.Dataset({folders}{mixed})", f"splits = {{{splits}}}"]
    calls += ["# The function of where() is not recorded."] * (".where(" in splits)
    calls += [f"dataset.to_parquet('export', splits=splits{options})"]
    return (
        "\n\n".join([*parts, "## Making it again", _block(["import awale as aw", "", *calls])])
        + "\n"
    )


def _block(lines: list[str]) -> str:
    """Indented, so that no text in it is taken for markup."""
    return "\n".join(f"    {escaped(line)}".rstrip() for line in lines)


def _fields(schema: Any) -> Iterator[str]:
    groups: dict[str, list[Any]] = {}
    for column in schema:
        stem = column.name if column.name in _FIELDS else column.name.rpartition("_")[0]
        groups.setdefault(stem if stem in _FIELDS else column.name, []).append(column)
    for stem, (first, *others) in groups.items():
        names = f"{first.name} to {others[-1].name}" if others else first.name
        kind = "text" if "string" in str(first.type) else first.type
        yield f"{names} ({kind}): {_FIELDS.get(stem, '')}".removesuffix(": ")


def _generating(index: int, manifest: Manifest) -> Iterator[str]:
    settings = manifest.settings
    if manifest.origin != "generate":
        yield f"# source-{index} was made from other games, by {manifest.origin}: see its settings."
        return
    given = {"rules": repr(str(manifest.rules))}
    for name in filter(settings.get, ("agent", "opponent")):
        try:
            agent = rebuilt(settings[name], manifest.folder / NETWORKS)
            given[name] = agent_code(agent, manifest.rules)
        except (AwaleError, LookupError, TypeError):
            yield f"# The {name} has a network, a table or a function that cannot be named here."
            given[name] = name
    given |= {name: repr(settings[name]) for name in ("seed", "first_id", "start", "opening_plies")}
    if isinstance(settings["start"], dict):
        yield "# The list of starts is not recorded."
        given["start"] = "starts"
    given |= {} if manifest.labels == USUAL else {"labels": repr(list(manifest.labels))}
    options = ", ".join(f"{name}={code}" for name, code in given.items())
    yield f"aw.generate('source-{index}', {manifest.games}, {options})"
