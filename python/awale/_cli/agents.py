"""Agents as they are written on the command line."""

import inspect
import pkgutil
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from awale._agents.base import Agent, Greedy, Random
from awale._agents.engine import Engine
from awale._agents.expert import expert
from awale._agents.perfect import Perfect
from awale._agents.player import Player
from awale._agents.search import EVALUATIONS, MCTS, AlphaBeta, Policy
from awale._common.args import choice
from awale._common.errors import ArgumentError
from awale._networks.network import Network
from awale._tables.tablebase import Tablebase

HELP = (
    "random, greedy, alphabeta:DEPTH, mcts:SIMULATIONS, expert, expert:DEPTH, policy:NETWORK, "
    "engine:COMMAND, perfect:FOLDER or python:MODULE:NAME, with options as in "
    "alphabeta:8,evaluation=FILE"
)

_AGENTS: dict[str, Callable[..., Agent]] = {
    "random": Random,
    "greedy": Greedy,
    "alphabeta": AlphaBeta,
    "mcts": MCTS,
    "policy": Policy,
    "expert": expert,
    "engine": Engine,
    "perfect": Perfect,
}
# For the agents whose first option has no default.
_EXAMPLES = {"mcts": "200", "policy": "FILE", "engine": "COMMAND", "perfect": "FOLDER"}


def parse(text: str) -> Agent:
    """Reads `name`, `name:first` or `name:first,option=value,...`.

    A `fallback=` is itself an agent, so it takes the rest of the text.
    """
    name, _, rest = text.partition(":")
    name = choice("agent", name.strip().lower(), [*_AGENTS, "python"])
    if name == "python":
        return _from_python(rest.strip())
    kind = _AGENTS[name]
    names = [option for option in inspect.signature(kind).parameters if option != "rules"]
    if rest and not names:
        raise ArgumentError(f"{name} takes no options, but got {rest!r}")
    readers = _READERS | {"fallback": parse}
    options: dict[str, Any] = {}
    own, *fallback = re.split(r",(?=\s*fallback\s*=)", rest, maxsplit=1)
    for part in [*own.split(","), *fallback] if rest else []:
        named = re.fullmatch(r"\s*(\w+)\s*=(.*)", part)
        option, value = named.groups() if named else ("", part)
        option = choice(f"option of {name}", option.strip() or names[0], names)
        if option in options:
            raise ArgumentError(f"{option} is given twice in the agent {text!r}")
        options[option] = readers.get(option, parse_value)(value.strip())
    if name in _EXAMPLES and names[0] not in options:
        raise ArgumentError(
            f"the agent {text!r} needs its {names[0]}, as in {name}:{_EXAMPLES[name]}"
        )
    try:
        return kind(**options)
    except TypeError as error:
        raise ArgumentError(f"cannot read the agent {text!r}: {error}") from None


def _from_python(name: str) -> Agent:
    """An agent, or a `Player`'s function, from a module on the path or in the working folder."""
    if not re.fullmatch(r"[\w.]+:[\w.]+", name):
        raise ArgumentError(f"write python:MODULE:NAME, not {f'python:{name}'[:80]!r}")
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)
    try:
        found = pkgutil.resolve_name(name)
    except (AttributeError, ImportError, ValueError) as error:
        raise ArgumentError(f"cannot load python:{name}: {error}") from None
    if isinstance(found, Agent):
        return found
    if isinstance(found, type | Network) or not callable(found):
        kind = type(found).__name__
        raise ArgumentError(f"python:{name} must be an agent or a Player's function, not {kind}")
    return Player(found, name=name)


def parse_value(text: str) -> object:
    for number in int, float:
        try:
            return number(text)
        except ValueError:
            pass
    return {"true": True, "false": False, "none": None}.get(text.lower(), text)


def _parse_fast(text: str) -> object:
    share, slash, simulations = text.partition("/")
    if not slash and parse_value(text) is not None:
        raise ArgumentError(f"write fast=SHARE/SIMULATIONS, as in fast=0.75/20, not {text[:80]!r}")
    return (parse_value(share), parse_value(simulations)) if slash else None


def _parse_evaluation(text: str) -> str | Network:
    is_file = text not in EVALUATIONS and (Path(text).suffix or Path(text).exists())
    return Network.load(text) if is_file else text


_READERS: dict[str, Callable[[str], object]] = {
    "command": str,
    "name": str,
    "tablebase": Tablebase.open,
    "evaluation": _parse_evaluation,
    "evaluator": lambda text: None if text.lower() == "none" else Network.load(text),
    "fast": _parse_fast,
}
