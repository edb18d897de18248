"""Training a network by self-play."""

import contextlib
import dataclasses
import os
from collections.abc import Iterable, Iterator
from typing import Any, SupportsIndex

from awale._common import files
from awale._common.args import seed_or_entropy, wrong_type
from awale._common.errors import ArgumentError, Interrupted, RulesError
from awale._common.long_call import LongCall
from awale._core import Rules
from awale._networks.network import Network, checked_hidden
from awale._networks.recipe import GENERATIONS, HIDDEN, Recipe, checked_effort
from awale._runs.folder import Folder, differences
from awale._runs.run import Run


def train(
    rules: Rules | str | None = None,
    *,
    effort: float = 1.0,
    hidden: Iterable[SupportsIndex] | None = None,
    seed: SupportsIndex | None = None,
    start_from: Network | files.StrPath | None = None,
    path: files.StrPath | None = None,
    threads: SupportsIndex | None = None,
    progress: bool | None = None,
) -> Network:
    """Train a `Network` for any rules, from its own games.

    A seed gives the same weights on any machine and any number of threads. After Ctrl-C, the
    exception's `partial` is the last generation's network, or `None` during the first.

    Args:
        rules: A `Rules` or its text. `None` is those of `start_from`, or else `abapa`.
        effort: Scales the work, from 0.001 to 1000. At 1 it takes about half a minute on one core.
        hidden: The widths of one to four hidden layers, each up to 1,024. `None` is those of
            `start_from`, or else `(384,)`. More layers are much slower.
        seed: From 0 to 2**64 - 1. `None` draws one, which the network records.
        start_from: A network with the same pits, or its file or name, to improve or to adapt.
        path: A file that is saved after each generation. The same call resumes from it.
        threads: `None` is every core that this process may use.
        progress: `None` shows a bar after a second, in a terminal or a notebook.
    """
    start = _checked_start(start_from)
    rules = Rules(start.rules if start and rules is None else rules)
    if start and start.rules.pits != rules.pits:
        raise RulesError(f"start_from has pits={start.rules.pits}, and the rules pits={rules.pits}")
    widths = HIDDEN if hidden is None else checked_hidden(hidden, rules)
    if start and hidden is not None and widths != (own := tuple(start._native.hidden)):
        raise ArgumentError(f"start_from has hidden={own}, not {widths}: leave hidden out")
    recipe = Recipe(
        rules, checked_effort(effort), seed_or_entropy(seed), start, HIDDEN if start else widths
    )
    file = None if path is None else _NetworkFile(path)
    run = Run(threads, progress, file)
    try:
        with LongCall(partial=lambda _: run.stopped_at[1]), run:
            recipe = file.resumed(recipe, any_seed=seed is None) if file else recipe
            if file and file.saved and recipe.is_finished(file.saved):
                return file.saved
            with run.bar(recipe.size, "batches") as bar:
                (network,) = run.results([recipe], bar)
                return network
    except Interrupted as stop:
        kept = "It is saved: make the same call again to go on."
        lost = "To train it further, pass it as start_from. With path=, the same call would go on."
        advice = kept if file else lost
        stop._advice = advice if stop.partial else "No generation had finished."
        raise


class _NetworkFile(Folder):
    """The place of a training: one file, which holds its own settings."""

    def __init__(self, path: object) -> None:
        self.path = files.checked_path("path", path).resolve()
        self.saved: Network | None = None

    @contextlib.contextmanager
    def claimed(self) -> Iterator[None]:
        if not self.path.is_file():
            files.writable_path("path", self.path)
        with files.locked(self.path.with_name(f"{files.LOCK}-{self.path.name}"), self.path):
            self.saved = Network.load(self.path) if self.path.exists() else None
            yield

    def resumed(self, recipe: Recipe, any_seed: bool) -> Recipe:
        """With the stored seed, if any will do. Refuses the file of another training."""
        if self.saved is None:
            return recipe
        if not self.saved._training.get("generations"):
            raise ArgumentError(
                f"{self.path} holds a network that aw.train did not make: use another path"
            )
        recipe = dataclasses.replace(recipe, seed=self.saved.seed or 0) if any_seed else recipe
        stored, wanted = Recipe.identity_of(self.saved), recipe.identity
        if len(self.saved._training["generations"]) == GENERATIONS:
            # A finished network is only loaded, whichever release made it.
            stored["revision"] = wanted["revision"]
        if found := differences(stored, wanted):
            raise ArgumentError(
                f"{self.path} holds another training ({'; '.join(found)}): use another path, and "
                "pass this one as start_from to build on it"
            )
        return recipe

    def record(self) -> None:
        pass

    def load(self, unit: Any) -> Any:
        return self.saved

    def store(self, unit: Any, state: Any) -> None:
        state.save(self.path)


def _checked_start(given: Any) -> Network | None:
    if given is None or isinstance(given, Network):
        return given
    if not isinstance(given, str | os.PathLike):
        raise wrong_type("start_from", "an aw.Network, its file or its name", given)
    return Network.load(given)
