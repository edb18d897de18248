"""Playing a dataset into a folder."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Iterable
from typing import Any, SupportsIndex

from awale._agents.base import Agent, Random
from awale._agents.labels import USUAL
from awale._common import files
from awale._common.args import LARGEST_ID, integer
from awale._common.errors import ArgumentError, CorruptDataError, RulesError
from awale._common.long_call import LongCall
from awale._core import Rules
from awale._dataset.dataset import Dataset, opened
from awale._dataset.folder import SHARD_NAME, DatasetFolder, ShardUnit
from awale._dataset.manifest import SETTINGS, SHARDS, Manifest
from awale._games.answers import require_same_functions
from awale._games.header import as_stored
from awale._games.npz import ArrayReader
from awale._games.plan import Plan
from awale._games.play import part_size, placed
from awale._games.starts import Start
from awale._runs.executor import Executor
from awale._runs.folder import cut
from awale._runs.run import Run


def generate(
    path: files.StrPath,
    games: SupportsIndex,
    agent: Agent = Random(),
    *,
    shard_games: SupportsIndex | None = None,
    executor: Executor | None = None,
    opponent: Agent | None = None,
    rules: Rules | str | None = None,
    seed: SupportsIndex | None = None,
    first_id: SupportsIndex = 0,
    start: Start = None,
    opening_plies: SupportsIndex = 0,
    keep_moves: bool = True,
    labels: str | Iterable[str] = USUAL,
    threads: SupportsIndex | None = None,
    progress: bool | None = None,
) -> Dataset:
    """Play the games of `selfplay` into a folder, a shard at a time, and open it.

    Call it again to resume a run that was stopped, to rebuild damaged shards, or to extend the
    dataset to more games. After Ctrl-C, the exception's `partial` is the dataset so far.

    Args:
        path: A new or empty folder, or a dataset with the same settings.
        games: How many the dataset should hold in all.
        agent: Plays South, and North too unless `opponent` is given. One with an evaluator needs
            a `name`.
        shard_games: Games to a file; it changes no game. `None` is what an earlier call gave, or
            else 32,768 for `Random` and `Greedy` and 1,024 for the others.
        executor: A `concurrent.futures.Executor` or a Dask `Client` to play the shards. Only this
            process writes to the folder.
        seed: `None` is the stored seed, or a fresh one for a new dataset.
        threads: `None` is every core, or one thread a task on an executor.

    The other arguments are those of `selfplay`; `keep_moves` must stay true.
    """
    folder, games = DatasetFolder(path, "generate"), integer("games", games)
    shard_games = None if shard_games is None else integer("shard_games", shard_games, low=1)
    run, before = Run(threads, progress, folder, executor), folder.before
    plan = Plan.checked(
        agent,
        opponent=opponent,
        rules=rules,
        seed=before.settings["seed"] if before and seed is None else seed,
        first_id=first_id,
        start=start,
        opening_plies=opening_plies,
        keep_moves=keep_moves,
        labels=labels,
    ).varied()
    _require_storable(plan, games)
    _require_same(folder, plan, games)
    if before and (shard_games is None or games == before.games):
        shard_games = before.shard_games
    with LongCall(partial=lambda _: opened(folder.path)), run:
        plan = plan.prepared(run, stores=folder.is_new)
        _require_same(folder, plan, games)
        require_same_functions(run, [(agent, plan.rules) for agent in plan.agents])
        manifest = Manifest(
            folder.path, plan.rules, _settings(plan), games, shard_games, [], labels=plan.labels
        )
        first, size = plan.first_id, shard_games or part_size(run, plan, games)
        whole = ShardUnit(
            dataclasses.replace(plan, way_out="use a smaller shard_games"), first, first + games
        )
        spans = cut(0, games, size, _stored_spans(folder, first, games))
        units = (whole.part(first + start, first + end) for start, end in spans)
        with run.bar(games) as bar:
            folder.fill(run, manifest, placed(run, units, games), bar)
    return Dataset(folder.path)


def _require_storable(plan: Plan, games: int) -> None:
    if not plan.keep_moves:
        raise ArgumentError("a dataset needs its moves: use aw.selfplay for keep_moves=False")
    if len(plan.starts) not in (1, games):
        raise ArgumentError(
            f"start must be one position, or one per game: {len(plan.starts)} were given for "
            f"{games} games"
        )
    if plan.first_id + games > LARGEST_ID + 1:
        raise ArgumentError(
            f"game ids must be below 2**63, and {games} games from first_id={plan.first_id} are not"
        )
    for agent in plan.agents:
        agent._check(plan.rules)


def _settings(plan: Plan) -> dict[str, Any]:
    settings = as_stored(plan.settings())
    return {name: settings[name] for name in SETTINGS}


def _require_same(folder: DatasetFolder, plan: Plan, games: int) -> None:
    if (before := folder.before) is None:
        return
    if plan.rules != before.rules:
        raise RulesError(
            f'{folder.path} holds games under the rules "{before.rules}", not "{plan.rules}": pass '
            "the stored rules to go on with it, or use a new folder"
        )
    # More games come with a longer list of starts, which must begin with the stored one.
    start = before.settings["start"]
    wanted = _settings(plan.part(0, start["count"]) if isinstance(start, dict) else plan)
    labels = list(before.labels)
    folder.require_same(before.settings | {"labels": labels}, wanted | {"labels": plan.labels})
    if games < before.games:
        raise ArgumentError(
            f"{folder.path} already holds {before.games:,} games, more than the {games:,} asked "
            "for: open it with aw.Dataset, or ask for at least as many"
        )


def _stored_spans(folder: DatasetFolder, first_id: int, games: int) -> list[tuple[int, int]]:
    """Counted from the first game: the listed shards, and then any that a stopped run left."""
    listed = [(entry.first_id, entry.first_id + entry.games) for entry in folder.listed.values()]
    left = list(folder.spans[ShardUnit.key])
    for path in files.held(folder.path / SHARDS):
        if SHARD_NAME.fullmatch(path.name) and (first := int(path.stem)) not in folder.listed:
            with contextlib.suppress(CorruptDataError), files.open_regular(path) as file:
                left.append((first, first + len(ArrayReader(file).read("plies", None))))
    for first, end in sorted(left):
        if (listed[-1][1] if listed else first_id) <= first < end <= first_id + games:
            listed.append((first, end))
    return [(first - first_id, end - first_id) for first, end in listed]
