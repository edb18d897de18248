"""The names that variants and agents carry through tables and plots."""

import contextlib
import functools
import inspect
import itertools
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from awale._agents.base import Agent, checked_agent
from awale._agents.perfect import Perfect
from awale._agents.stored import with_defaults
from awale._agents.versus import Versus
from awale._common.args import choice, is_collection, wrong_type
from awale._common.errors import ArgumentError, AwaleError
from awale._core import Rules

_Item = TypeVar("_Item")

Variants = Rules | str | Iterable[Rules | str] | Mapping[Any, Rules | str]
Agents = Agent | Iterable[Agent] | Mapping[Any, Agent]


def labelled_variants(variants: Variants) -> dict[str, Rules]:
    def check(variant: object) -> Rules:
        if not isinstance(variant, Rules | str):
            raise wrong_type("each of variants", "a Rules or its text", variant)
        return Rules(variant)

    return labelled("variant", variants, check, str)


def labelled_agents(agents: Agents) -> dict[str, Agent]:
    return labelled("agent", agents, lambda a: checked_agent("each of agents", a), agent_label)


def agent_label(agent: object) -> str:
    """Of an agent, a `Versus`, or a function that makes either."""
    if isinstance(agent, Versus):
        return f"{agent_label(agent.a)} vs {agent_label(agent.b)}"
    if isinstance(agent, functools.partial):
        given = [*map(repr, agent.args), *(f"{n}={v!r}" for n, v in agent.keywords.items())]
        return f"{agent_label(agent.func)}({', '.join(given)})"
    if isinstance(agent, Agent):
        return getattr(agent, "name", None) or repr(agent)
    return str(getattr(agent, "__name__", type(agent).__name__))


def find_label(kind: str, wanted: object, labels: Mapping[str, object]) -> str:
    """The label that `wanted` is, or the one under which it is listed."""
    of_rules = any(isinstance(item, Rules) for item in labels.values())
    if of_rules and isinstance(wanted, str) and wanted not in labels:
        with contextlib.suppress(AwaleError):
            wanted = Rules(wanted)
    if inspect.isfunction(wanted) or isinstance(wanted, functools.partial):
        wanted = agent_label(wanted)
    if isinstance(wanted, Agent | Versus | Rules):
        known = [wanted] if isinstance(wanted, Rules) else _as_played(wanted)
        matches = [label for label, item in labels.items() if with_defaults(item) in known]
        own = str(wanted) if isinstance(wanted, Rules) else agent_label(wanted)
        if len(matches) > 1 and own not in matches:
            raise ArgumentError(f"the {kind} could be any of {matches}: give its label")
        return choice(kind, matches[0] if len(matches) == 1 else own, labels)
    return choice(kind, str(wanted), labels)


def _as_played(players: Agent | Versus) -> list[object]:
    return [players._settings(), players._varied()._settings()]


def require_playable(agents: Iterable[tuple[str, Agent]], variants: Mapping[str, Rules]) -> None:
    for (label, agent), (variant, rules) in itertools.product(agents, variants.items()):
        try:
            agent._check(rules)
            _require_whole_game(agent, rules)
        except AwaleError as error:
            raise type(error)(f"the agent {label!r} cannot play {variant!r}: {error}") from None


def _require_whole_game(agent: Agent, rules: Rules) -> None:
    while isinstance(agent, Perfect) and agent.tablebase.max_seeds < rules.total_seeds:
        if agent.fallback is None:
            raise ArgumentError(
                f"its table ends at {agent.tablebase.max_seeds} seeds, and these games start with "
                f"{rules.total_seeds}: give it a fallback"
            )
        agent = agent.fallback


def labelled(
    kind: str, given: Any, check: Callable[[Any], _Item], label_of: Callable[[Any], str]
) -> dict[str, _Item]:
    if isinstance(given, Mapping):
        pairs = [(str(label), check(item)) for label, item in given.items()]
    else:
        items = [given] if isinstance(given, str) or not is_collection(given) else given
        pairs = [(label_of(item), checked) for item in items for checked in [check(item)]]
    if not pairs:
        raise ArgumentError(f"{kind}s is empty: give at least one {kind}")
    items_by_label: dict[str, _Item] = {}
    for label, item in pairs:
        if any("\ud800" <= letter <= "\udfff" for letter in label):
            raise ArgumentError(f"the label {label[:80]!r} holds a lone surrogate")
        if label in items_by_label:
            raise ArgumentError(
                f"duplicate label: two {kind}s are called {label!r}; "
                f"name them apart in a dict, as in {{'first': ..., 'second': ...}}"
            )
        items_by_label[label] = item
    return items_by_label
