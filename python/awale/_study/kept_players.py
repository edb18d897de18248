"""Players whose networks a user's function has made. A resumed study does not call it again."""

import functools
import inspect
from collections.abc import Iterator
from typing import Any, cast

from awale._agents.base import Agent
from awale._agents.stored import rebuilt
from awale._agents.versus import Players, seats
from awale._common import document
from awale._common.errors import AwaleError
from awale._core import Rules
from awale._games.checkpoint import Checkpoint
from awale._networks.network import SHIPPED
from awale._networks.recipe import LazyNetwork
from awale._runs.folder import NETWORKS


def store(checkpoint: Checkpoint, label: str, players: Players, function: Any) -> None:
    for network in (n for agent in seats(players) for n in agent._networks()):
        if not isinstance(network, LazyNetwork) and network.name not in SHIPPED:
            checkpoint.note("functions", label, value=document.checksum({"": [*_code(function)]}))
            checkpoint.record()
            (checkpoint.path / NETWORKS).mkdir(exist_ok=True)
            network.save(checkpoint.path / NETWORKS / f"{network.name}.safetensors")


def load(checkpoint: Checkpoint, keys: tuple[str, ...], function: Any) -> Players | None:
    """`None` if the function must be asked: it has made no network, or it has changed."""
    settings = functools.reduce(lambda table, key: table.get(key, {}), keys, checkpoint.settings)
    code = checkpoint.settings.get("functions", {}).get(keys[1])
    if "'net-" not in str(settings) or code not in (
        None,
        document.checksum({"": [*_code(function)]}),
    ):
        return None
    try:
        return cast(Players, rebuilt(settings, checkpoint.path / NETWORKS))
    except (AwaleError, LookupError, TypeError):
        # A file is damaged, or the agent holds a table or a function too.
        return None


def _code(value: Any, depth: int = 3) -> Iterator[str]:
    """The names and the plain values that a function uses. Bytecode differs between Pythons."""
    inner: list[Any] = []
    if isinstance(value, int | float | str | Rules | Agent):
        yield repr(value)
    elif isinstance(value, tuple):
        inner = list(value)
    elif isinstance(value, functools.partial):
        inner = [value.func, *value.args, *value.keywords.items()]
    elif inspect.iscode(value):
        inner = [*value.co_names, *value.co_consts]
    elif inspect.isfunction(value) and depth and not value.__module__.startswith("awale"):
        outer, depth = inspect.getclosurevars(value), depth - 1
        inner = [
            value.__code__,
            value.__defaults__,
            *outer.nonlocals.values(),
            *outer.globals.values(),
        ]
    for each in inner:
        yield from _code(each, depth)
