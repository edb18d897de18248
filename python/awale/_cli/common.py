"""Arguments that several subcommands take."""

import argparse
import dataclasses
import re
from collections.abc import Callable
from typing import Any, TypeAlias

from awale._agents.base import Agent, Greedy, Random
from awale._agents.engine import Engine
from awale._agents.perfect import Perfect
from awale._agents.search import MCTS, AlphaBeta
from awale._runtime.args import choice
from awale._runtime.errors import ArgumentError
from awale._tables.tablebase import Tablebase

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"

_AGENTS: dict[str, type[Agent]] = {
    "random": Random,
    "greedy": Greedy,
    "alphabeta": AlphaBeta,
    "mcts": MCTS,
    "engine": Engine,
    "perfect": Perfect,
}

# For the agents whose first option has no default.
_EXAMPLES = {"mcts": "200", "engine": "COMMAND", "perfect": "FOLDER"}

AGENT_HELP = (
    "random, greedy, alphabeta:DEPTH, mcts:SIMULATIONS, engine:COMMAND or perfect:FOLDER, "
    "with options as in mcts:200,noise=0.25"
)


def add_rules(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--rules", help='a preset and changes to it, as in "awale_es chain=any" (default: abapa)'
    )


def add_seed(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=int, help="makes the run repeatable (default: a fresh one)")


def add_threads(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--threads", type=int, metavar="N", help="(default: every core)")


def add_opening_plies(parser: argparse.ArgumentParser, default: int) -> None:
    parser.add_argument(
        "--opening-plies",
        type=int,
        default=default,
        metavar="N",
        help="random plies at the start of each game (default: %(default)s)",
    )


def parse_agent(text: str) -> Agent:
    """Reads `name`, `name:first` or `name:first,option=value,...`.

    A `fallback=` is itself an agent, so it takes the rest of the text.
    """
    name, _, rest = text.partition(":")
    name = choice("agent", name.strip().lower(), _AGENTS)
    kind = _AGENTS[name]
    names = [field.name for field in dataclasses.fields(kind) if field.init]
    if rest and not names:
        raise ArgumentError(f"{name} takes no options, but got {rest!r}")
    options: dict[str, Any] = {}
    own, *fallback = re.split(r",(?=\s*fallback\s*=)", rest, maxsplit=1)
    for part in [*own.split(","), *fallback] if rest else []:
        named = re.fullmatch(r"\s*(\w+)\s*=(.*)", part)
        option, value = named.groups() if named else ("", part)
        option = choice(f"option of {name}", option.strip() or names[0], names)
        if option in options:
            raise ArgumentError(f"{option} is given twice in the agent {text!r}")
        options[option] = _READERS.get(option, _parse_value)(value.strip())
    if name in _EXAMPLES and names[0] not in options:
        raise ArgumentError(
            f"the agent {text!r} needs its {names[0]}, as in {name}:{_EXAMPLES[name]}"
        )
    try:
        return kind(**options)
    except TypeError as error:
        raise ArgumentError(f"cannot read the agent {text!r}: {error}") from None


def _parse_value(text: str) -> object:
    for number in int, float:
        try:
            return number(text)
        except ValueError:
            pass
    return {"true": True, "false": False, "none": None}.get(text.lower(), text)


_READERS: dict[str, Callable[[str], object]] = {
    "command": str,
    "name": str,
    "tablebase": Tablebase.open,
    "fallback": parse_agent,
}
