"""The moves of games that are not stored yet, kept on disk so that a stopped run loses little.

A game follows from its id and its moves so far, so one that is resumed ends as it would have.
"""

import contextlib
import hashlib
import json
import re
from pathlib import Path
from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray

from awale._common import files
from awale._common.errors import CorruptDataError
from awale._common.folder_lock import remove_temporaries
from awale._games.npz import ArrayReader, write_arrays
from awale._games.selfplay import Plan

PROGRESS = ".awale-progress"
# A stopped run loses about this much work, and the moves that were being searched.
SECONDS_BETWEEN_SAVES = 20.0

_FILE = re.compile(r"([0-9a-f]{16})-(\d{1,19})-(\d{1,19})\.npz")
_DTYPES = {"index": np.int64, "plies": np.int32, "moves": np.int8}


class Progress(TypedDict):
    """The games of a task that have been started, finished or not."""

    # Their places in the task.
    index: NDArray[np.int64]
    plies: NDArray[np.int32]
    moves: NDArray[np.int8]
    # Each is flat.
    labels: dict[str, NDArray[np.float32]]


class Journal:
    """A file for each task in progress, inside a folder that this process has locked."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder / PROGRESS
        if self._folder.is_symlink():
            raise CorruptDataError(f"{self._folder} is a link: remove it")
        remove_temporaries(self._folder)
        names = (_FILE.fullmatch(path.name) for path in files.contents(self._folder))
        # By the run, its first id and its end: the moves that this process saved there.
        self._saved = {(name[1], int(name[2]), int(name[3])): 0 for name in names if name}

    def save(self, plan: Plan, games: int, progress: Progress) -> None:
        span = _run_name(plan), plan.first_id, plan.first_id + games
        if len(progress["moves"]) > self._saved.get(span, 0):
            self._folder.mkdir(exist_ok=True)
            arrays: dict[str, Any] = {**progress, **progress["labels"]}
            del arrays["labels"]
            staged = files.stage(self._path(span), lambda file: write_arrays(file, arrays))
            files.publish(staged, self._path(span))
            self._saved[span] = len(progress["moves"])

    def load(self, plan: Plan, games: int) -> Progress | None:
        """What was saved of these games, even if the run was then cut into other tasks."""
        found = []
        for span in self._spans(plan, games):
            # The games of a damaged file are played again.
            with contextlib.suppress(CorruptDataError, FileNotFoundError):
                saved = self._read(span)
                saved["index"] += span[1] - plan.first_id
                found.append(saved)
        return _joined(found, games) if found else None

    def holds(self, plan: Plan, games: int) -> bool:
        return bool(self._spans(plan, games))

    def discard(self, plan: Plan, games: int) -> None:
        """Call it once these games are stored. A file that holds later ones too is kept."""
        for span in self._spans(plan, games):
            if span[2] <= plan.first_id + games:
                self._path(span).unlink(missing_ok=True)
                del self._saved[span]
                if not self._saved:
                    with contextlib.suppress(OSError):
                        self._folder.rmdir()

    def _spans(self, plan: Plan, games: int) -> list[tuple[str, int, int]]:
        name = _run_name(plan) if self._saved else None
        first, end = plan.first_id, plan.first_id + games
        return [
            span for span in self._saved if span[0] == name and span[1] < end and first < span[2]
        ]

    def _read(self, span: tuple[str, int, int]) -> Progress:
        with files.open_regular(self._path(span)) as file:
            reader = ArrayReader(file)
            index, plies, moves = (reader.read(name, kind, None) for name, kind in _DTYPES.items())
            labels = {n: reader.read(n, np.float32, None) for n in reader.names if n not in _DTYPES}
        fits = len(index) == len(plies) and (plies >= 0).all() and plies.sum() == len(moves) > 0
        if not fits or any(len(rows) % len(moves) for rows in labels.values()):
            raise CorruptDataError("its arrays do not fit together")
        return Progress(index=index, plies=plies, moves=moves, labels=labels)

    def _path(self, span: tuple[str, int, int]) -> Path:
        return self._folder / f"{span[0]}-{span[1]}-{span[2]}.npz"


def _run_name(plan: Plan) -> str:
    """Tells apart the runs of one folder, whose own settings vouch for the starts."""
    settings = plan.settings() | {"first_id": None, "start": None, "labels": sorted(plan.labels)}
    return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:16]


def _joined(found: list[Progress], games: int) -> Progress:
    """The games with an index below `games`. Of one that comes twice, the core takes the longer."""
    index, plies, moves = (np.concatenate([each[name] for each in found]) for name in _DTYPES)  # type: ignore[literal-required]
    is_wanted = (index >= 0) & (index < games)
    rows = np.repeat(is_wanted, plies)
    labels = {
        name: np.concatenate([each["labels"][name] for each in found]).reshape(len(rows), -1)
        for name in found[0]["labels"]
    }
    return Progress(
        index=index[is_wanted],
        plies=plies[is_wanted],
        moves=moves[rows],
        labels={name: array[rows].ravel() for name, array in labels.items()},
    )
