"""Reading the parts and the progress that release 0.2.0 left in a run's folder.

They are bare arrays that do not say whose they are, so only such a folder is searched for them.
"""

import contextlib
import hashlib
import io
import json
from pathlib import Path
from typing import Any

from awale._common import files
from awale._common.errors import CorruptDataError
from awale._games.columns import PER_GAME
from awale._games.file import read_games
from awale._games.games import as_games
from awale._games.npz import ArrayReader
from awale._games.play import Part, Play
from awale._runs.folder import PROGRESS, Folder
from awale._stats.metrics import OF_MOVES


def migrated(folder: Folder, unit: Play) -> Part | None:
    """The unit's latest state. Progress had another name, and is stored again under today's."""
    plan, settings = unit.plan, unit.plan.games_settings()
    with contextlib.suppress(CorruptDataError, FileNotFoundError, KeyError, ValueError):
        arrays = _arrays(folder.path / unit.file_name(True))
        if "games" in arrays:
            columns = read_games(io.BytesIO(arrays["games"].tobytes()))[0]
        else:
            columns = plan.columns({name: arrays[name] for name in PER_GAME})
        # Metrics were stored by their places: those of moves as columns, and others in a list.
        of_moves = zip(OF_MOVES, arrays["of_moves"].T, strict=True) if "of_moves" in arrays else ()
        extras = {f"metric {name}": column.astype("int64") for name, column in of_moves}
        given = sorted((n for n in arrays if n.startswith("given_")), key=lambda n: int(n[6:]))
        names = [name for name in unit.given if name not in extras]
        extras |= {name: arrays[old] for name, old in zip(names, given, strict=True)}
        extras |= {name: arrays[name] for name in arrays.keys() & {"lines"}}
        return unit.checked(Part(as_games(columns, settings), extras))
    run = plan.settings() | {"first_id": None, "start": None, "labels": sorted(plan.labels)}
    name = hashlib.sha256(json.dumps(run, sort_keys=True).encode()).hexdigest()[:16]
    first = plan.first_id if plan.script is None else unit.first
    with contextlib.suppress(CorruptDataError, FileNotFoundError):
        path = folder.path / PROGRESS / f"{name}-{first}-{first + unit.size}.npz"
        folder.store(unit, part := unit.unfinished(_arrays(path)))
        path.unlink()
        return part
    return None


def _arrays(path: Path) -> dict[str, Any]:
    with files.open_regular(path) as file:
        reader = ArrayReader(file)
        if "header" in reader.names:
            raise CorruptDataError("it is of a later release")
        return {name: reader.read(name, None) for name in reader.names}
