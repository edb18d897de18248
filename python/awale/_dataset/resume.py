"""What a folder already holds of a run."""

import dataclasses
import re
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from awale._agents.stored import differences, with_defaults
from awale._common import files
from awale._common.errors import ArgumentError, CorruptDataError, RulesError
from awale._common.folder_lock import held_files, remove_temporaries
from awale._common.long_call import LongCall
from awale._dataset.manifest import MANIFEST, SETTINGS, SHARDS, Entry, Manifest, has_ids, shard_file
from awale._games.file import read_games
from awale._games.games import as_games, columns_of
from awale._games.header import as_stored
from awale._games.selfplay import Plan

_WAY_OUT = "use the stored settings to resume it, or another folder"


def stored_settings(plan: Plan) -> dict[str, Any]:
    settings = as_stored(plan.settings())
    return {name: settings[name] for name in SETTINGS}


def existing_manifest(folder: Path, origin: str) -> Manifest | None:
    """Refuses a folder that holds anything but a dataset that the same kind of call made."""
    held = held_files(folder)
    if folder / MANIFEST not in held:
        for path in held:
            if not (path.name == SHARDS and _is_empty_folder(path)):
                raise ArgumentError(
                    f"{folder} is not a dataset and not empty (it holds {path.name!r}, and no "
                    f"{MANIFEST}): use a new folder"
                )
        return None
    manifest = Manifest.read(folder)
    with files.blaming(folder / SHARDS):
        manifest.inside(SHARDS)
    if manifest.origin != origin:
        raise ArgumentError(
            f"{folder} holds a dataset that {manifest.origin} made: use a new folder"
        )
    return manifest


def existing_run(
    folder: Path, plan: Plan, games: int, *, any_seed: bool
) -> tuple[Manifest | None, Plan]:
    """The folder's manifest, if it has one, and the plan with its seed. Only reads."""
    if (manifest := existing_manifest(folder, "generate")) is None:
        return None, plan
    if any_seed:
        plan = dataclasses.replace(plan, seed=manifest.settings["seed"])
    _require_same(manifest, plan)
    if games < manifest.games:
        raise ArgumentError(
            f"{folder} already holds {manifest.games:,} games, more than the {games:,} asked for: "
            "open it with aw.Dataset, or ask for at least as many"
        )
    return manifest, plan


def damaged_shards(manifest: Manifest, call: LongCall) -> list[Entry]:
    """Reads every shard, and counts the sound ones as done."""
    damaged = []
    for shard in manifest.shards():
        try:
            games = shard.read()
        except CorruptDataError:
            damaged.append(shard.entry)
        else:
            # Raises, so that a wrong manifest never has sound shards played over.
            shard.check_listing(games)
            call.advance(len(games))
    return damaged


def adopt_unlisted(manifest: Manifest, plan: Plan, call: LongCall) -> None:
    """Lists the shards that a killed run wrote after its last manifest."""
    while listed := _next_unlisted(manifest, plan):
        manifest.entries.append(listed)
        call.advance(listed.games)


def remove_leftovers(manifest: Manifest) -> None:
    """Removes half-written files, and shards that cannot be listed. Other files stay."""
    listed = {manifest.folder / shard_file(shard.first_id) for shard in manifest.entries}
    remove_temporaries(manifest.folder)
    remove_temporaries(manifest.folder / SHARDS)
    for path in files.contents(manifest.folder / SHARDS):
        if re.fullmatch(r"\d{12,19}\.npz", path.name) and path not in listed:
            path.unlink()


def _next_unlisted(manifest: Manifest, plan: Plan) -> Entry | None:
    done, first_id = manifest.games, plan.first_id + manifest.games
    try:
        with files.open_regular(manifest.inside(shard_file(first_id))) as file:
            data = file.read()
        games = as_games(*read_games(BytesIO(data)))
        manifest.check_settings(games)
    except (CorruptDataError, FileNotFoundError):
        return None
    fits = (
        0 < len(games) <= (manifest.games_wanted or 0) - done
        and has_ids(games, range(first_id, first_id + len(games)))
        and np.array_equal(columns_of(games).starts, plan.part(done, len(games)).starts)
    )
    return Entry.of(games, [data]) if fits else None


def _is_empty_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink() and not files.contents(path)


def _require_same(manifest: Manifest, plan: Plan) -> None:
    if plan.rules != manifest.rules:
        raise RulesError(
            f'{manifest.folder} holds games under the rules "{manifest.rules}", '
            f'not "{plan.rules}": {_WAY_OUT}'
        )
    start = manifest.settings["start"]
    # More games come with a longer list of starts, which must begin with the stored one.
    given = stored_settings(plan.part(0, start["count"]) if isinstance(start, dict) else plan)
    stored = with_defaults(manifest.settings) | {"labels": manifest.labels}
    if found := differences(stored, given | {"labels": plan.labels}):
        listed = "; ".join(found)
        raise ArgumentError(f"{manifest.folder} holds other games ({listed}): {_WAY_OUT}")
