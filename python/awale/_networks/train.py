"""Training a network by self-play."""

import os
from pathlib import Path
from typing import Any, SupportsIndex

from awale import _core
from awale._common import files
from awale._common.args import real, seed_or_entropy, wrong_type
from awale._common.errors import ArgumentError, RulesError
from awale._common.long_call import LongCall
from awale._core import Rules
from awale._networks.context import CURRENT
from awale._networks.network import Network, as_network

# Goes up in a release that changes the weights that a seed gives.
_REVISION = 1


def train(
    rules: Rules | str | None = None,
    *,
    effort: float = 1.0,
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
        effort: Scales the work, from 0.001 to 1000. At 1 it takes about a minute on one core.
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
    record: dict[str, Any] = {
        "effort": checked_effort(effort),
        "seed": seed_or_entropy(seed),
        "start_from": start and start.name,
        "revision": _REVISION,
        "generations": [],
    }
    file = None if path is None else files.checked_path("path", path)
    if context := CURRENT.get():
        threads = context.threads if threads is None else threads
        progress = context.progress if progress is None else progress
        file = file or kept_file(
            rules, record["effort"], None if seed is None else record["seed"], start
        )
    latest = Network.load(file) if file and file.is_file() else None
    if file and latest:
        _require_same_run(file, latest, rules, record, any_seed=seed is None)
        record = latest._training | {"generations": list(latest._training["generations"])}
    if path is not None and len(record["generations"]) < _core.Training.GENERATIONS:
        files.writable_path("path", path)
    training = _core.Training(rules, record["effort"], record["seed"], start is not None)
    native = (latest or start or as_network(training.first_network(), {}))._native
    tasks, total = training.tasks, training.tasks * training.GENERATIONS
    call = LongCall(threads, progress, total=total, unit="batches", partial=lambda _: latest)
    call.done_before = tasks * len(record["generations"])
    with call:
        for generation in range(len(record["generations"]), training.GENERATIONS):
            native, row = training.generation(generation, native, call)
            record["generations"].append(row)
            latest = as_network(native, record)
            if file:
                latest.save(file)
            call.advance(tasks)
    assert latest is not None
    return latest


def kept_file(rules: Rules, effort: float, seed: int | None, start: Network | None) -> Path | None:
    """Where the checkpoint of the study in progress keeps this run, if there is one."""
    context = CURRENT.get()
    return context.file_for(f"{rules} {effort} {start and start.name}", seed) if context else None


def checked_effort(effort: object) -> float:
    return real("effort", effort, *_core.Training.EFFORTS)


def _checked_start(given: Any) -> Network | None:
    if given is None or isinstance(given, Network):
        return given
    if not isinstance(given, str | os.PathLike):
        raise wrong_type("start_from", "an aw.Network, its file or its name", given)
    return Network.load(given)


def _require_same_run(
    file: Path, saved: Network, rules: Rules, wanted: dict[str, Any], *, any_seed: bool
) -> None:
    if not isinstance(generations := saved._training.get("generations"), list) or not generations:
        raise ArgumentError(f"{file} holds a network that aw.train did not make: use another path")
    found = saved._training | {"rules": str(saved.rules)}
    names = ["rules", "effort", "start_from"] + ([] if any_seed else ["seed"])
    names += ["revision"] if len(generations) < _core.Training.GENERATIONS else []
    wanted = wanted | {"rules": str(rules)}
    if differences := [
        f"{n} {found.get(n)!r}, not {wanted[n]!r}" for n in names if found.get(n) != wanted[n]
    ]:
        raise ArgumentError(
            f"{file} was trained with {'; '.join(differences)}: use another path, and pass this "
            "one as start_from to build on it"
        )
