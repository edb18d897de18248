"""The format of shards and saved games: one `.npz` file. docs/formats.md describes it."""

import json
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from awale import _core
from awale._agents.labels import LABELS
from awale._common.args import LARGEST_ID
from awale._common.errors import CorruptDataError
from awale._common.long_call import LongCall
from awale._games.columns import PER_GAME, Columns
from awale._games.header import entry, new_header, read_columns, read_header, stored_columns
from awale._games.npz import ArrayReader, write_arrays
from awale._reason import Reason

_FORMAT = "awale-games"


Arrays = dict[str, NDArray[Any]]


def write_games(
    file: BinaryIO, games: Columns, settings: dict[str, Any], extras: Arrays | None = None
) -> None:
    """`extras` are any more arrays, which only the parts of a run have."""
    arrays = _id_arrays(games) | {"starts": games.starts}
    arrays |= {name: getattr(games, name) for name in PER_GAME}
    if games.moves is not None:
        arrays |= {"moves": games.moves} | {name: games.labels[name] for name in games.label_names}
        # A name of the user's may hold anything, so the array is named by its place.
        arrays |= {f"column_{place}": games.labels[name] for place, name in enumerate(games.own)}
    arrays |= {f"extra_{place}": array for place, array in enumerate((extras or {}).values())}
    header = new_header(_FORMAT, games.rules) | {"columns": stored_columns(games.own)}
    header |= {"settings": settings, "arrays": list(arrays)}
    header |= {"extras": list(extras)} if extras else {}
    text = json.dumps(header).encode()
    write_arrays(file, {"header": np.frombuffer(text, np.uint8), **arrays})


def read_games(
    file: BinaryIO, verified: bytes | None = None
) -> tuple[Columns, dict[str, Any], Arrays]:
    """With their settings and any extras. Checks every shape and range; `verify` replays them."""
    reader = ArrayReader(file, verified)
    header, rules = read_header(reader.read("header", np.uint8, None).tobytes(), _FORMAT)
    names = sorted(name for name in reader.names if name != "header")
    own = {f"column_{place}": column for place, column in enumerate(read_columns(header).items())}
    listed = entry(header, "extras", list) if "extras" in header else []
    extras = {f"extra_{place}": str(name) for place, name in enumerate(listed)}
    wanted = {"first_id" if "first_id" in names else "ids", "starts", *PER_GAME, *own, *extras}
    wanted |= {"moves", *LABELS.keys() & names} if "moves" in names or own else set()
    if names != sorted(wanted) or names != sorted(map(str, entry(header, "arrays", list))):
        raise CorruptDataError("its arrays are not those that its header lists")

    def bounded(name: str, dtype: type, low: int, high: int, *shape: int | None) -> NDArray[Any]:
        array = np.require(reader.read(name, dtype, *shape), requirements=["OWNDATA"])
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
    ids: range | NDArray[np.int64]
    if "first_id" in names:
        first = int(bounded("first_id", np.int64, 0, LARGEST_ID + 1 - count))
        ids = range(first, first + count)
    else:
        ids = bounded("ids", np.int64, 0, LARGEST_ID, count)
    games = Columns(
        rules,
        ids,
        starts,
        plies,
        result=bounded("result", np.int8, -1, 1, count),
        final_seeds=bounded("final_seeds", np.int16, 0, seeds, count, 2),
        reason=bounded("reason", np.int8, 0, max(Reason).value, count),
        moves=bounded("moves", np.int8, 0, rules.pits - 1, rows) if "moves" in names else None,
        labels={
            name: reader.read(name, label.dtype, rows, *label.shape(rules.pits))
            for name, label in LABELS.items()
            if name in names
        }
        | {
            name: reader.read(array, dtype, rows, *shape)
            for array, (name, (dtype, shape)) in own.items()
        },
    )
    more = {name: reader.read(array, None) for array, name in extras.items()}
    return games, entry(header, "settings", dict), more


def verify(games: Columns, call: LongCall) -> None:
    """Replays every game to its stored ending."""
    if games.moves is not None:
        _core.verify_games(games, call)
    for name in games.label_names:
        if LABELS[name].out_of_range(games.labels[name]).any():
            raise CorruptDataError("a search label is out of range")


def _id_arrays(games: Columns) -> dict[str, NDArray[Any]]:
    """Ids would be nearly half of what a game costs beside its moves, so a run keeps its first."""
    ids = games.ids
    if len(ids) and (isinstance(ids, range) or np.all(np.diff(ids) == 1)):
        return {"first_id": np.array(ids[0], np.int64)}
    return {"ids": games.id_array}
