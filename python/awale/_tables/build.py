"""What building a table will cost, and refusing one that cannot fit."""

import dataclasses
import errno
import shutil
import sys
from pathlib import Path
from typing import SupportsIndex

from awale import _core
from awale._common.args import flag, integer
from awale._common.errors import ArgumentError, FileError
from awale._common.files import StrPath, checked_path
from awale._common.long_call import LongCall, someone_is_watching
from awale._common.text import duration_text, size_text
from awale._core import Rules

MOST_SEEDS = 126


@dataclasses.dataclass(frozen=True, repr=False)
class TableEstimate:
    """What a build has left to do. `seconds` is rough: it assumes a recent desktop's cores."""

    boards: int
    memory_bytes: int
    disk_bytes: int
    seconds: float

    def __repr__(self) -> str:
        return (
            f"{self.boards:,} boards to solve: roughly {duration_text(self.seconds)} and "
            f"{size_text(self.memory_bytes)} of memory, for a table of {size_text(self.disk_bytes)}"
        )


def check_disk(folder: Path, size: int) -> None:
    nearest = next((place for place in (folder, *folder.parents) if place.exists()), folder)
    if nearest.is_file():
        raise ArgumentError(f"a table is kept in a folder, and {nearest} is a file")
    free = shutil.disk_usage(nearest).free
    if size > free:
        raise FileError(
            f"the table would need {size_text(size)} of disk in {folder}, and only "
            f"{size_text(free)} is free: use fewer seeds, or another disk",
            errno.ENOSPC,
        )


class TablePlan:
    """The checked arguments of a build."""

    def __init__(
        self,
        max_seeds: SupportsIndex,
        rules: Rules | str | None,
        path: StrPath | None,
        playable: bool,
        threads: SupportsIndex | None,
    ) -> None:
        max_seeds = integer("max_seeds", max_seeds, high=MOST_SEEDS)
        self.folder = None if path is None else checked_path("path", path)
        playable = flag("playable", playable)
        self.native = _core.NativeTablePlan(Rules(rules), max_seeds, playable, self.folder)
        boards, memory, disk, core_seconds = self.native.estimate()
        cores = _core.Pool(None).threads
        busy = min(cores, LongCall(threads).threads or cores)
        self.estimate = TableEstimate(boards, memory, disk, core_seconds / busy)

    def check_room(self) -> None:
        self.native.check_memory()
        if self.folder is not None:
            check_disk(self.folder, self.estimate.disk_bytes)

    def announce(self, progress: bool | None) -> None:
        """Prints the estimate wherever a progress bar is going to follow."""
        expected = self.estimate.seconds > 1 and someone_is_watching()
        if self.estimate.boards and (expected if progress is None else progress):
            print(self.estimate, file=sys.stderr, flush=True)
