"""Datasets of games that exist already: `Dataset.write` and `Dataset.relabel`."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Iterable, Iterator
from typing import Any, SupportsIndex

import numpy as np

from awale._agents.base import Agent, Random
from awale._agents.expert import prepared
from awale._agents.labels import LABELS
from awale._common.args import is_collection, seed_or_entropy, wrong_type
from awale._common.errors import ArgumentError, RulesError
from awale._common.long_call import LongCall
from awale._dataset.folder import DatasetFolder, ShardUnit
from awale._dataset.manifest import Manifest, digest
from awale._games.answers import require_same_functions
from awale._games.fields import require_same_columns
from awale._games.file import verify
from awale._games.games import Games, as_games, columns_of, shared_settings
from awale._games.header import as_stored
from awale._games.plan import Plan
from awale._games.play import SEARCHED_GAMES, Part, placed
from awale._runs.run import Run

_SHARD_BYTES = 4 << 20
_BYTES_PER_GAME = 18
# A part that is held costs this much beside its arrays.
_BYTES_PER_PART = 2048


@dataclasses.dataclass(eq=False)
class _Given(ShardUnit):
    """Games that only need to be checked. They are the plan's script."""

    resumes = False

    def work(self, state: Part | None, seconds: float | None, call: LongCall) -> Part:
        assert self.plan.script is not None
        verify(self.plan.script, LongCall(call.threads))
        return Part(as_games(self.plan.script, self.plan.script_settings), {})

    def checked(self, part: Part) -> Part:
        if columns_of(part.games) != self.plan.script:
            raise ArgumentError("the folder already holds other games: use a new folder")
        return part


def write(run: Run, folder: DatasetFolder, parts: Games | Iterable[Games]) -> None:
    """On a second call, the shards that are stored already must come again, and are skipped."""
    checked = _checked_parts(parts)
    if (first := next(checked, None)) is None:
        raise ArgumentError("at least one part is needed, to know the rules")
    own, labels = columns_of(first).own, folder.before.labels if folder.before else ()
    manifest = Manifest(folder.path, first.rules, {}, None, None, [], "write", labels, own)
    shards = _as_shards(itertools.chain([first], checked))
    del first

    def units() -> Iterator[_Given]:
        done = 0
        for games in shards:
            each = [manifest.settings, games.settings] if done else [games.settings]
            held = {*manifest.labels, *columns_of(games).label_names}
            manifest.settings = as_stored(shared_settings(each))
            manifest.labels = tuple(name for name in LABELS if name in held)
            plan = Plan.following(columns_of(games), games.settings, Random(), (), 0)
            yield _Given(plan, done, done := done + len(games))
        if folder.before and done < folder.before.games:
            raise ArgumentError(f"{folder.path} already holds more games: use a new folder")
        manifest.games_wanted = done

    with run, run.bar(None) as bar:
        folder.fill(run, manifest, units(), bar)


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
    run: Run,
    folder: DatasetFolder,
    sources: list[Manifest],
    agent: Agent,
    labels: tuple[str, ...],
    given_seed: SupportsIndex | None,
) -> Manifest:
    if not all(source.complete for source in sources):
        raise ArgumentError("the dataset is unfinished: finish it before you relabel it")
    rules, total = sources[0].rules, sum(source.games for source in sources)
    stored = folder.before.settings.get("relabel", {}) if folder.before else None
    seed = seed_or_entropy(stored.get("seed") if stored and given_seed is None else given_seed)

    def step(player: Agent) -> dict[str, Any]:
        player._check(rules)
        wanted: dict[str, Any] = {
            "source": [digest(source) for source in sources],
            "agent": player._settings(),
        }
        wanted |= {"labels": list(labels), "seed": seed}
        folder.require_same(stored or wanted, wanted)
        return wanted

    def units(player: Agent) -> Iterator[ShardUnit]:
        done = 0
        for shard in (shard for source in sources for shard in source.shards()):
            whole = shard.load()
            for games in (
                whole[at : at + SEARCHED_GAMES] for at in range(0, len(whole), SEARCHED_GAMES)
            ):
                plan = Plan.following(columns_of(games), games.settings, player, labels, seed)
                yield ShardUnit(plan, done, done := done + len(games))

    step(agent := agent._for(rules))
    with run:
        (agent,) = prepared(run, [(agent, rules)], stores=folder.is_new)
        settings = shared_settings([s.settings for s in sources]) | {"relabel": step(agent)}
        require_same_functions(run, [(agent, rules)])
        held = {*labels, *(name for source in sources for name in source.held_labels)}
        held_labels = tuple(name for name in LABELS if name in held)
        manifest = Manifest(
            folder.path,
            rules,
            as_stored(settings),
            total,
            None,
            [],
            "relabel",
            held_labels,
            sources[0].own,
        )
        with run.bar(total) as bar:
            folder.fill(run, manifest, placed(run, units(agent), total), bar)
    return manifest
