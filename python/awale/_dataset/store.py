"""Datasets of games that exist already: `Dataset.write` and `Dataset.relabel`."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from awale._agents.base import Agent
from awale._agents.labels import LABELS
from awale._agents.stored import differences, require_named, with_defaults
from awale._common import files
from awale._common.args import is_collection, wrong_type
from awale._common.errors import ArgumentError, RulesError
from awale._common.executor import Executor
from awale._common.folder_lock import sole_writer
from awale._common.long_call import LongCall
from awale._dataset import resume
from awale._dataset.manifest import Manifest, digest
from awale._dataset.writer import Encoded, encode, writing
from awale._games.fields import require_same_columns
from awale._games.file import verify
from awale._games.games import Games, columns_of, shared_settings, with_new_labels
from awale._games.header import as_stored
from awale._games.selfplay import Plan
from awale._runs.task import Task

_SHARD_BYTES = 4 << 20
_BYTES_PER_GAME = 18
# A part that is held costs this much beside its arrays.
_BYTES_PER_PART = 2048
_RELABELLED_GAMES = 1_024


def write(folder: Path, parts: Games | Iterable[Games], call: LongCall) -> None:
    """On a second call, the shards that are stored already must come again, and are skipped."""
    resume.existing_manifest(folder, "write")
    checked = _checked_parts(parts)
    if (first := next(checked, None)) is None:
        raise ArgumentError("at least one part is needed, to know the rules")
    manifest = Manifest(
        folder,
        first.rules,
        {},
        None,
        None,
        [],
        origin="write",
        labels=(),
        own=columns_of(first).own,
    )
    shards = _as_shards(itertools.chain([first], checked))
    del first
    with files.made(folder), sole_writer(folder), contextlib.ExitStack() as stack:
        before = resume.existing_manifest(folder, "write")
        listed = before.entries if before else []
        damaged = resume.damaged_shards(before, LongCall()) if before else []
        writer, done, count = None, 0, 0
        for count, games in enumerate(shards, 1):
            verify(columns_of(games), LongCall(call.threads))
            shard, stored = encode(games, done), listed[count - 1 : count]
            if stored and stored != [shard.entry]:
                raise ArgumentError(f"{folder} already holds other games: use a new folder")
            each = [manifest.settings, games.settings] if count > 1 else [games.settings]
            manifest.settings = as_stored(shared_settings(each))
            held = {
                *manifest.labels,
                *columns_of(games).label_names,
                *(before.labels if before else ()),
            }
            manifest.labels = tuple(name for name in LABELS if name in held)
            if not stored or stored[0] in damaged:
                if writer is None:
                    manifest.entries = list(listed)
                    writer = stack.enter_context(writing(manifest, before))
                writer.put(shard)
            done += len(games)
            call.advance(len(games))
        if count < len(listed):
            raise ArgumentError(f"{folder} already holds more games: use a new folder")
        stack.close()
        manifest.entries, manifest.games_wanted = manifest.entries or list(listed), done
        # Only now does it open as complete.
        with writing(manifest, before):
            pass


def _checked_parts(parts: Any) -> Iterator[Games]:
    if not is_collection(parts) or isinstance(parts, str):
        raise wrong_type("parts", "a Games, or any iterable of them", parts)
    for index, part in enumerate([parts] if isinstance(parts, Games) else parts):
        if not isinstance(part, Games):
            raise wrong_type("each of parts", "a Games", part)
        columns_of(part).kept_moves()
        if index == 0:
            rules, own = part.rules, columns_of(part).own
        if part.rules != rules:
            raise RulesError(
                f'parts[{index}] has the rules "{part.rules}", and parts[0] "{rules}": '
                "write a folder for each, and open them with mixed_rules=True"
            )
        require_same_columns(own, columns_of(part).own, "parts[0]", f"parts[{index}]")
        yield part


def _as_shards(parts: Iterable[Games]) -> Iterator[Games]:
    """Large parts are cut, and small ones joined."""
    held: list[Games] = []
    size = 0
    for part in parts:
        columns, start = columns_of(part), 0
        width = 1 + sum(array[:1].nbytes for array in columns.labels.values())
        ends = np.cumsum(_BYTES_PER_GAME + width * columns.plies.astype(np.int64))
        while start < len(part):
            before = int(ends[start - 1]) if start else 0
            stop = min(len(part), 1 + int(np.searchsorted(ends, before + _SHARD_BYTES - size)))
            held.append(part[start:stop])
            size, start = size + int(ends[stop - 1]) - before + _BYTES_PER_PART, stop
            if size >= _SHARD_BYTES:
                yield Games.concat(held) if len(held) > 1 else held[0]
                held, size = [], 0
    if held:
        yield Games.concat(held)


def relabel(
    sources: list[Manifest],
    folder: Path,
    step: tuple[Agent, tuple[str, ...], int],
    any_seed: bool,
    executor: Executor | None,
    call: LongCall,
) -> Manifest:
    (agent, labels, seed), first = step, sources[0]
    agent._native(first.rules)
    require_named(agent._settings())
    if not all(source.complete for source in sources):
        raise ArgumentError("the dataset is unfinished: finish it before you relabel it")

    def inspect() -> tuple[Manifest | None, dict[str, Any]]:
        before = resume.existing_manifest(folder, "relabel")
        stored = before.settings.get("relabel", {}) if before else {}
        wanted = {
            "source": [digest(source) for source in sources],
            "agent": agent._settings(),
            "labels": list(labels),
            "seed": stored.get("seed", seed) if any_seed else seed,
        }
        if before and (found := differences(with_defaults(stored), as_stored(wanted))):
            raise ArgumentError(
                f"{folder} holds other labels ({'; '.join(found)}): use a new folder"
            )
        return before, wanted

    inspect()
    with files.made(folder), sole_writer(folder):
        before, wanted = inspect()
        held = {*labels, *(name for source in sources for name in source.held_labels)}
        manifest = dataclasses.replace(
            first,
            folder=folder,
            settings=as_stored(
                shared_settings([source.settings for source in sources]) | {"relabel": wanted}
            ),
            games_wanted=sum(source.games for source in sources),
            shard_games=None,
            entries=list(before.entries) if before else [],
            origin="relabel",
            labels=tuple(name for name in LABELS if name in held),
        )
        damaged = resume.damaged_shards(manifest, call)
        sound = {each.first_id for each in manifest.entries if each not in damaged}
        tasks = (
            _relabel_task(games, first_id, agent, labels, wanted["seed"])
            for games, first_id in _parts(sources, sound)
        )
        with writing(manifest, before) as writer:
            writer.play(tasks, sum(source.games for source in sources), call, executor)
    return manifest


def _parts(sources: list[Manifest], done: set[int]) -> Iterator[tuple[Games, int]]:
    """Each part that is still to do, with the number of games before it."""
    before = 0
    for shard in (shard for source in sources for shard in source.shards()):
        starts = [
            s for s in range(0, shard.entry.games, _RELABELLED_GAMES) if before + s not in done
        ]
        games = shard.load() if starts else None
        yield from ((games[s : s + _RELABELLED_GAMES], before + s) for s in starts if games)
        before += shard.entry.games


def _relabel_task(
    games: Games, first: int, agent: Agent, labels: tuple[str, ...], seed: int
) -> Task[Games | Encoded]:
    script = dataclasses.replace(columns_of(games), labels={})
    plan = Plan(
        agent, None, games.rules, seed, first, script.starts, 0, True, labels=labels, script=script
    )
    step = {"agent": agent._settings(), "labels": list(labels), "seed": seed}
    return Task(plan, len(games), functools.partial(_relabelled_shard, games, step, first))


def _relabelled_shard(
    games: Games, step: dict[str, Any], first: int, labelled: Games, _: LongCall
) -> Encoded:
    return encode(with_new_labels(games, columns_of(labelled).labels, step), first).joined()
