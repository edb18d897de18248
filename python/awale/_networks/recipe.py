"""A training as a value and as a unit of work, and a network that is trained when it is needed."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Iterable
from typing import Any, BinaryIO

from awale import _core
from awale._common import document
from awale._common.args import real, seed_or_entropy
from awale._common.errors import CorruptDataError
from awale._common.long_call import LongCall
from awale._common.text import counted, duration_text
from awale._core import Rules
from awale._networks.network import Network, as_network
from awale._runs.folder import NETWORKS
from awale._runs.run import Run
from awale._runs.unit import Unit

GENERATIONS = _core.Training.GENERATIONS

# Goes up in a release that changes the weights that a seed gives.
_REVISION = 2
HIDDEN = (384,)
# On one core of an ordinary computer. The bar soon has an estimate of its own.
_MINUTES_PER_EFFORT = 0.5
_MOST_REMEMBERED = 256
_remembered: dict[Recipe, Network] = {}


@dataclasses.dataclass(frozen=True)
class Recipe(Unit[Network]):
    """All that decides a network's weights. Each step of its work is one generation."""

    rules: Rules
    effort: float
    seed: int
    start: Network | None = None
    hidden: tuple[int, ...] = HIDDEN

    @property
    def _core(self) -> _core.Training:
        return _core.Training(self.rules, self.effort, self.seed, self.start is not None)

    @property
    def size(self) -> int:
        return self._core.tasks * GENERATIONS

    @property
    def identity(self) -> dict[str, Any]:
        return {"rules": str(self.rules), **self._record}

    @staticmethod
    def identity_of(network: Network) -> dict[str, Any]:
        record = {name: value for name, value in network._training.items() if name != "generations"}
        return {"rules": str(network.rules), **record}

    @property
    def _record(self) -> dict[str, Any]:
        start = self.start and self.start.name
        return {
            "effort": self.effort,
            "seed": self.seed,
            "start_from": start,
            "revision": _REVISION,
        } | ({} if self.hidden == HIDDEN else {"hidden": list(self.hidden)})

    def work(self, state: Network | None, seconds: float | None, call: LongCall) -> Network:
        training, rows = self._core, state._training["generations"] if state else []
        before = state or self.start or as_network(training.first_network(self.hidden), {})
        call.done_before = training.tasks * len(rows)
        native, row = training.generation(len(rows), before._native, call)
        return as_network(native, self._record | {"generations": [*rows, row]})

    def is_finished(self, state: Network) -> bool:
        return len(state._training["generations"]) == GENERATIONS

    def file_name(self, finished: bool) -> str:
        return f"{NETWORKS}/{document.checksum(self.identity)[:16]}.safetensors"

    def write(self, state: Network, file: BinaryIO) -> None:
        file.write(state._to_bytes())

    def read(self, file: BinaryIO) -> Network:
        if self.identity_of(network := Network._from_bytes(file.read())) != self.identity:
            raise CorruptDataError("it is the network of another training")
        return network


def checked_effort(effort: object) -> float:
    return real("effort", effort, *_core.Training.EFFORTS)


def trained(run: Run, recipes: Iterable[Recipe], stores: bool = True) -> dict[Recipe, Network]:
    """The first step of a run. The process remembers its latest networks."""
    wanted = dict.fromkeys(recipes)
    networks = {recipe: _remembered[recipe] for recipe in wanted if recipe in _remembered}
    for recipe in wanted if run.folder else ():
        assert run.folder
        if (stored := run.folder.load(recipe)) and recipe.is_finished(stored):
            networks[recipe] = stored
        elif recipe in networks and stores:
            run.folder.record()
            run.folder.store(recipe, networks[recipe])
    if missing := [recipe for recipe in wanted if recipe not in networks]:
        cores = max(run.workers.count, 1) if run.workers else _core.Pool(run.threads).threads
        minutes = _MINUTES_PER_EFFORT * sum(recipe.effort + 0.01 for recipe in missing) / cores
        title = f"Training {counted(len(missing), 'network')}, about {duration_text(60 * minutes)}"
        with run.bar(sum(recipe.size for recipe in missing), "batches", title) as bar:
            for recipe, network in zip(missing, run.results(missing, bar, stores), strict=True):
                networks[recipe] = _remembered[recipe] = network
    for recipe in list(_remembered)[:-_MOST_REMEMBERED]:
        _remembered.pop(recipe, None)
    return networks


class LazyNetwork(Network):
    """An expert's network. A run trains it first, and any other use trains it on the spot.

    `rules` and `effort` may be `None`, and are then left to the call that it plays in.
    """

    def __init__(
        self, rules: Rules | None, effort: float | None, seed: int | None, run: tuple[Any, Any]
    ) -> None:
        self._given, self._effort, self._run = rules, effort, run
        # A study mixes the user's seed with its own.
        self._own_seed, self._seed = seed, seed_or_entropy(seed)

    def _replicate(self, rules: Rules, effort: float, own_seed: int, seed: int) -> LazyNetwork:
        """These rules and this effort apply if it was given none."""
        network = LazyNetwork(self._given or rules, self._effort or effort, seed, self._run)
        network._own_seed = own_seed
        return network

    @property
    def _rules(self) -> Rules | None:
        return self._given

    @property
    def _recipe(self) -> Recipe:
        return Recipe(self.rules, self._effort or 1.0, self._seed)

    @functools.cached_property
    def _trained(self) -> Network:
        with Run(*self._run) as run:
            return trained(run, [self._recipe])[self._recipe]

    _native = property(lambda self: self._trained._native)
    _training = property(lambda self: self._trained._training)

    @property
    def rules(self) -> Rules:
        return Rules(self._rules)

    @property
    def seed(self) -> int:
        return self._seed

    def _for(self, rules: Rules) -> Network:
        return self if self._rules else LazyNetwork(rules, self._effort, self._seed, self._run)

    @property
    def _setting(self) -> Any:
        return {"type": "expert", **self._recipe.identity}

    @property
    def _brief(self) -> str:
        given = {"rules": self._rules, "effort": self._effort, "seed": self._seed or None}
        return ", ".join(["expert", *(f"{n} {value}" for n, value in given.items() if value)])

    def __reduce__(self) -> tuple[Any, ...]:
        """Once it has weights it keeps them, since a later release may train otherwise."""
        if self._rules and (found := vars(self).get("_trained") or _remembered.get(self._recipe)):
            return found.__reduce__()
        return LazyNetwork, (self._rules, self._effort, self._seed, self._run)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, LazyNetwork):
            return (self._rules, self._recipe) == (other._rules, other._recipe)
        return super().__eq__(other)

    __hash__ = Network.__hash__

    def __repr__(self) -> str:
        return repr(self._trained) if "_trained" in vars(self) else f"<Network: {self._brief}>"
