"""An agent as the Python expression that makes it."""

import dataclasses
import inspect
from typing import Any

from awale._agents.base import Agent
from awale._agents.expert import expert
from awale._agents.search import AlphaBeta
from awale._agents.versus import Versus
from awale._core import Rules
from awale._networks.network import SHIPPED, Network
from awale._networks.recipe import LazyNetwork


def agent_code(value: Any, rules: Rules) -> str:
    """Raises `LookupError` for what no expression gives: a function, a table, a foreign network."""
    if isinstance(value, Versus):
        return f"aw.Versus({agent_code(value.a, rules)}, {agent_code(value.b, rules)})"
    if isinstance(value, LazyNetwork):
        return f"{_expert(value, rules, {})}.evaluation"
    if isinstance(value, Network) and value.name in SHIPPED:
        return f"aw.Network.load({value.name!r})"
    if isinstance(value, Network) and value._training and not value._training["start_from"]:
        recipe = {
            n: value._training[n] for n in ("effort", "seed", "hidden") if n in value._training
        }
        return f"aw.train({str(value.rules)!r}, {', '.join(f'{n}={v}' for n, v in recipe.items())})"
    if isinstance(value, Agent):
        given = {f.name: getattr(value, f.name) for f in dataclasses.fields(value) if f.init}
        own = {f.name for f in dataclasses.fields(value) if given.get(f.name) != f.default}
        usual = {"depth", "temperature", "temperature_plies"}
        is_expert = isinstance(value, AlphaBeta) and isinstance(value.evaluation, LazyNetwork)
        if is_expert and own == {*usual, "evaluation"}:
            return _expert(given["evaluation"], rules, {n: given[n] for n in sorted(usual)})
        options = (f"{name}={agent_code(given[name], rules)}" for name in given if name in own)
        return f"aw.{type(value).__name__}({', '.join(options)})"
    if not isinstance(value, int | float | str | tuple | None):
        raise LookupError
    return repr(value)


def _expert(network: LazyNetwork, rules: Rules, options: dict[str, Any]) -> str:
    # A study mixes the seeds of all but an expert that is fixed, which must then name its rules.
    is_fixed = network._own_seed in (None, network.seed)
    own: dict[str, Any] = (
        {"rules": str(network.rules)} if is_fixed or network.rules != rules else {}
    )
    own |= options | {"effort": network._recipe.effort}
    own |= {"seed": network.seed if is_fixed else network._own_seed}
    defaults = inspect.signature(expert).parameters
    given = (f"{name}={value!r}" for name, value in own.items() if value != defaults[name].default)
    return f"aw.expert({', '.join(given)})"
