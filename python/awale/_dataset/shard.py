"""The shard format: one `Games` in one `.npz` file. docs/datasets.md describes it."""

import json
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from awale import _core, _files
from awale._args import LARGEST_ID
from awale._dataset.header import entry, new_header, read_header
from awale._dataset.npz import ArrayReader, write_arrays
from awale._errors import ArgumentError, CorruptDataError, NotFoundError
from awale._games import Games
from awale._long_call import LongCall
from awale._reason import Reason

_FORMAT = "awale-games"
_ALWAYS = ("starts", "plies", "result", "final_seeds", "reason")
_LAYOUTS = [
    sorted([ids, *_ALWAYS, *per_move])
    for ids in ("first_id", "ids")
    for per_move in ([], ["moves"], ["moves", "policy", "value"])
]
# Labels are float32 results of sums and divisions.
_LABEL_LIMIT = 1.001


def write_games(file: BinaryIO, games: Games) -> None:
    arrays = _id_arrays(games) | {"starts": games._starts}
    arrays |= {name: getattr(games, name) for name in _ALWAYS[1:]}
    if games.moves is not None:
        arrays["moves"] = games.moves
        if games._policy is not None and games._value is not None:
            arrays |= {"policy": games._policy, "value": games._value}
    header = new_header(_FORMAT, games.rules) | {"settings": games.settings, "arrays": list(arrays)}
    text = json.dumps(header).encode()
    write_arrays(file, {"header": np.frombuffer(text, np.uint8), **arrays})


def read_games(file: BinaryIO) -> Games:
    """Checks every shape and range. `verify` checks the games themselves."""
    reader = ArrayReader(file)
    header, rules = read_header(reader.read("header", np.uint8, None).tobytes(), _FORMAT)
    names = sorted(name for name in reader.names if name != "header")
    if names not in _LAYOUTS or names != sorted(map(str, entry(header, "arrays", list))):
        raise CorruptDataError("its arrays are not those that its header lists")

    def bounded(name: str, dtype: type, low: int, high: int, *shape: int | None) -> NDArray[Any]:
        array = reader.read(name, dtype, *shape)
        if array.size and not low <= int(array.min()) <= int(array.max()) <= high:
            raise CorruptDataError(f"{name} must be from {low} to {high}")
        return array

    plies = bounded("plies", np.int32, 0, 2**31 - 1, None)
    count, rows, seeds = len(plies), int(plies.sum(dtype=np.int64)), rules.total_seeds
    starts = bounded("starts", np.int8, 0, seeds, None, 2 * rules.pits + 3)
    if len(starts) not in (1, count):
        raise CorruptDataError("there is neither one start nor one per game")
    if np.any(starts[:, :-1].sum(axis=1) != seeds) or np.any(starts[:, -1] > 1):
        raise CorruptDataError("a start is not a position under its rules")
    columns: dict[str, Any] = {"moves": None}
    if "first_id" in names:
        first = int(bounded("first_id", np.int64, 0, LARGEST_ID + 1 - count))
        columns["ids"] = range(first, first + count)
    else:
        columns["ids"] = bounded("ids", np.int64, 0, LARGEST_ID, count)
    if "moves" in names:
        columns["moves"] = bounded("moves", np.int8, 0, rules.pits - 1, rows)
    if "value" in names:
        columns["policy"] = reader.read("policy", np.float32, rows, rules.pits)
        columns["value"] = reader.read("value", np.float32, rows)
    return Games._from_columns(
        rules=rules,
        settings=entry(header, "settings", dict),
        starts=starts,
        plies=plies,
        result=bounded("result", np.int8, -1, 1, count),
        final_seeds=bounded("final_seeds", np.int16, 0, seeds, count, 2),
        reason=bounded("reason", np.int8, 0, max(Reason).value, count),
        **columns,
    )


def verify(games: Games, call: LongCall) -> None:
    """Replays every game to its stored ending."""
    if games.moves is not None:
        _core.verify_games(games._replayable(), games.result, games.final_seeds, games.reason, call)
    if games._policy is not None and games._value is not None and len(games._value):
        in_range = games._policy.min() >= 0 and games._policy.max() <= _LABEL_LIMIT
        if not in_range or np.any(np.abs(games._value) > _LABEL_LIMIT):
            raise CorruptDataError("a search label is out of range")


def save(games: Games, given: object) -> None:
    path = _files.writable_path("path", given)
    with LongCall():
        _files.publish(_files.stage(path, lambda file: write_games(file, games)), path)
    _files.sync_folder(path.parent)


def load(given: object, call: LongCall) -> Games:
    path = _files.checked_path("path", given)
    if not path.exists():
        raise NotFoundError(f"there is no file {path}")
    if path.is_dir():
        raise ArgumentError(f"{path} is a folder: open a dataset with aw.Dataset(path).games()")
    with _files.blaming(path), _files.open_regular(path) as file:
        games = read_games(file)
        verify(games, call)
    return games


def _id_arrays(games: Games) -> dict[str, NDArray[Any]]:
    """Ids would be nearly half of what a game costs beside its moves, so a run keeps its first."""
    ids = games._ids
    if len(ids) and (isinstance(ids, range) or np.all(np.diff(ids) == 1)):
        return {"first_id": np.array(ids[0], np.int64)}
    return {"ids": games.ids}
