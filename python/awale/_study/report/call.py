"""The Python code that repeats a study."""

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
from awale._stats.metrics import GROUPS, METRICS
from awale._study.entries import Lineup


def entry_code(lineup: Lineup, variants: dict[str, Rules]) -> str | None:
    """One expression that gives all these players, if there is one."""
    try:
        found = {_code(players, variants[v]) for v, each in lineup.items() for players in each}
    except LookupError:
        return None
    return found.pop() if len(found) == 1 else None


def _code(value: Any, rules: Rules) -> str:
    if isinstance(value, Versus):
        return f"aw.Versus({_code(value.a, rules)}, {_code(value.b, rules)})"
    if isinstance(value, LazyNetwork):
        return f"{_expert_code(value, rules, {})}.evaluation"
    if isinstance(value, Network) and value.name in SHIPPED:
        return f"aw.Network.load({value.name!r})"
    if isinstance(value, Agent):
        given = {f.name: getattr(value, f.name) for f in dataclasses.fields(value) if f.init}
        own = {f.name for f in dataclasses.fields(value) if given.get(f.name) != f.default}
        usual = {"depth", "temperature", "temperature_plies"}
        is_expert = isinstance(value, AlphaBeta) and isinstance(value.evaluation, LazyNetwork)
        if is_expert and own == {*usual, "evaluation"}:
            return _expert_code(given["evaluation"], rules, {n: given[n] for n in sorted(usual)})
        options = (f"{name}={_code(given[name], rules)}" for name in given if name in own)
        return f"aw.{type(value).__name__}({', '.join(options)})"
    if not isinstance(value, int | float | str | tuple | None):
        raise LookupError
    return repr(value)


def _expert_code(network: LazyNetwork, rules: Rules, options: dict[str, Any]) -> str:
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


def study_code(settings: dict[str, Any]) -> tuple[str, list[str]]:
    """The call, and what it cannot name. Each of those is a variable for the reader to fill in."""
    unnamed: list[str] = []

    def variable(name: str, what: str) -> str:
        unnamed.append(f"{name}_{len(unnamed) + 1} is {what}")
        return f"{name}_{len(unnamed)}"

    agents = {
        label: code or variable("agent", f"the entry {label!r}: a function, a network or a table")
        for label, code in settings["call"]["agents"].items()
    }
    metrics = [
        repr(name)
        if name in METRICS
        else f"{{{name!r}: {variable('metric', f'the function of {name!r}')}}}"
        for name in settings["metrics"]
    ]
    usual = [name for name in settings["metrics"] if name != "a_score"]
    groups = [repr(group) for group, names in GROUPS.items() if list(names) == usual]
    options = {"metrics": groups[0] if groups else f"[{', '.join(metrics)}]"}
    given = settings | settings["call"]
    names = "replicates", "baseline", "start", "opening_plies", "precision", "keep_games"
    options |= {name: repr(given[name]) for name in names if given.get(name)}
    options["seed"] = repr(settings["seed"])
    if isinstance(start := settings.get("start"), dict):
        options["start"] = variable("starts", f"the list of {start['count']:,} starts")
    tables = {n: repr(text) for n, text in settings["variants"].items()}, agents
    lines = [
        "{\n" + "".join(f"        {label!r}: {code},\n" for label, code in table.items()) + "    }"
        for table in tables
    ]
    lines += [repr(settings["games"]), *(f"{name}={code}" for name, code in options.items())]
    arguments = "".join(f"    {line},\n" for line in lines)
    return f"import awale as aw\n\nstudy = aw.compare(\n{arguments})", unnamed
