"""Agents' settings as files hold them."""

import dataclasses
from pathlib import Path
from typing import Any

from awale._agents.base import Agent, Greedy, Random
from awale._agents.engine import Engine
from awale._agents.perfect import Perfect
from awale._agents.player import Player
from awale._agents.search import MCTS, AlphaBeta, Policy
from awale._agents.versus import Versus
from awale._common import files
from awale._common.errors import ArgumentError
from awale._networks.network import Network

KINDS: dict[str, type[Agent]] = {
    kind.__name__: kind
    for kind in (Random, Greedy, AlphaBeta, MCTS, Policy, Player, Engine, Perfect)
}


def with_defaults(settings: Any) -> Any:
    """Stored settings, with each agent's absent options at their defaults.

    Compare settings only in this form: an older release did not store the options added since.
    """
    if not isinstance(settings, dict):
        return settings
    complete = {name: with_defaults(value) for name, value in settings.items()}
    if kind := KINDS.get(str(settings.get("type"))):
        fields = [f for f in dataclasses.fields(kind) if f.default is not dataclasses.MISSING]
        return kind._stored({field.name: field.default for field in fields}) | complete
    return complete


def require_named(settings: dict[str, Any]) -> None:
    """Refuses an agent whose stored settings would not tell its function from another."""
    if (settings.get("evaluator") or settings.get("function")) and not settings.get("name"):
        has = "an evaluator" if "evaluator" in settings else "a function"
        raise ArgumentError(
            f"an agent with {has} needs a name to be stored, so that a resumed run can "
            f'tell one from another: aw.{settings["type"]}(..., name="net-7")'
        )
    for value in settings.values():
        if isinstance(value, dict):
            require_named(value)


def rebuilt(settings: dict[str, Any], folder: Path) -> Any:
    """With networks from `folder`. It raises if one is not there, or for a table or a function."""
    if settings["type"] == "Versus":
        return Versus(*(rebuilt(settings[seat], folder) for seat in "ab"))
    options = {name: value for name, value in settings.items() if name not in ("type", "revision")}
    for name in {"evaluation", "evaluator"} & options.keys():
        if str(found := options[name] or None).startswith("net-"):
            # Release 0.2.0 named these files otherwise.
            paths = files.held(folder)
            networks = map(Network.load, sorted(paths, key=lambda path: path.stem != found))
            found = next((network for network in networks if network.name == found), False)
        options[name] = found
    return KINDS[settings["type"]](**options)
