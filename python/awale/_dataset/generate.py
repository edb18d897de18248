"""Playing a dataset into a folder."""

from __future__ import annotations

import errno
import functools
import itertools
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import SupportsIndex

from awale._agents.base import Agent, Random
from awale._agents.labels import USUAL
from awale._agents.stored import require_named
from awale._common import files
from awale._common.args import LARGEST_ID, integer
from awale._common.errors import ArgumentError, Interrupted
from awale._common.executor import Executor, checked_executor
from awale._common.folder_lock import sole_writer
from awale._common.long_call import LongCall
from awale._core import Rules
from awale._dataset import resume
from awale._dataset.dataset import Dataset, opened
from awale._dataset.manifest import Manifest
from awale._dataset.writer import Encoded, encode, writing
from awale._games.games import Games
from awale._games.selfplay import Plan
from awale._games.starts import Start
from awale._runs.remote import task_games
from awale._runs.task import Task, as_played

# A few megabytes each: random games take a byte a ply, and search labels about thirty.
_QUICK_SHARD_GAMES = 32_768
_SEARCH_SHARD_GAMES = 1_024
# On an executor, a small run is cut into shards as much as this many times smaller.
_MOST_CUTS = 64
_WAY_OUT = "use a smaller shard_games"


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
    folder, games = files.checked_path("path", path), integer("games", games)
    shard_games = None if shard_games is None else integer("shard_games", shard_games, low=1)
    executor = checked_executor(executor)
    plan = Plan.checked(
        agent,
        opponent=opponent,
        rules=rules,
        seed=seed,
        first_id=first_id,
        start=start,
        opening_plies=opening_plies,
        keep_moves=keep_moves,
        labels=labels,
    ).varied()
    _require_storable(plan, games)
    call = LongCall(threads, progress, total=games)
    inspect = functools.partial(resume.existing_run, folder, plan, games, any_seed=seed is None)
    # Before the lock, so that a refusal touches nothing; and under it, since it may be stale.
    inspect()
    try:
        with files.made(folder), sole_writer(folder), call:
            before, plan = inspect()
            _write(folder, before, plan, games, shard_games, executor, call)
            return Dataset(folder)
    except Interrupted as stop:
        stop.partial = opened(folder)
        raise
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            error.add_note("The finished shards are kept: free some space and call it again.")
        raise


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
    for agent in filter(None, [plan.agent, plan.opponent]):
        agent._native(plan.rules)
        require_named(agent._settings())


def _write(
    folder: Path,
    before: Manifest | None,
    plan: Plan,
    games: int,
    shard_games: int | None,
    executor: Executor | None,
    call: LongCall,
) -> None:
    manifest = Manifest(
        folder, plan.rules, resume.stored_settings(plan), games, shard_games, [], labels=plan.labels
    )
    if before is not None:
        if shard_games is None or games == before.games:
            manifest.shard_games = before.shard_games
        manifest.entries, manifest.package_version = list(before.entries), before.package_version
    damaged = resume.damaged_shards(manifest, call)
    resume.adopt_unlisted(manifest, plan, call)
    size = manifest.shard_games or _default_shard_games(plan, games, executor)
    spans = [(shard.first_id - plan.first_id, shard.games) for shard in damaged]
    to_play = games - manifest.games + sum(shard.games for shard in damaged)
    # A worker encodes its own shard. Here, the writer's threads do.
    finish: Callable[[Games, LongCall], Games | Encoded] = _encoded if executor else as_played
    tasks = (
        Task(plan.part(skip, count), count, finish, _WAY_OUT)
        for skip, count in itertools.chain(spans, _spans(manifest.games, games, size))
    )
    with writing(manifest, before) as writer:
        try:
            writer.play(tasks, to_play, call, executor)
        except Interrupted as stop:
            # Searched games are worth a short shard, unless the user chose the shards' size.
            if stop.partial and manifest.shard_games is None and not plan.is_quick:
                writer.finish()
                if stop.partial.ids[0] == plan.first_id + manifest.games:
                    writer.put(stop.partial)
                    writer.finish()
            raise


def _default_shard_games(plan: Plan, games: int, executor: Executor | None) -> int:
    usual = _QUICK_SHARD_GAMES if plan.is_quick else _SEARCH_SHARD_GAMES
    if executor is None:
        return usual
    return task_games(plan, games, executor, usual // _MOST_CUTS, usual)


def _spans(done: int, games: int, size: int) -> Iterator[tuple[int, int]]:
    """For each new shard, the games before it and in it."""
    while done < games:
        # After a short shard, the next ones are again those of an unbroken run.
        count = min(size - done % size, games - done)
        yield done, count
        done += count


def _encoded(games: Games, _: LongCall) -> Encoded:
    return encode(games).joined()
