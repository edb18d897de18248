"""The folder of a run: its settings, its lock, and a file for each unit."""

from __future__ import annotations

import abc
import bisect
import collections
import contextlib
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

from awale._common import files
from awale._common.errors import ArgumentError, CorruptDataError
from awale._runs.unit import State, Unit

NETWORKS, PARTS, PROGRESS = "networks", "parts", ".awale-progress"

_SPAN = re.compile(r"(\w+)-(\d{1,19})-(\d{1,19})\.npz")


class Folder(abc.ABC):
    """Making one only reads. Its settings are written with the first file that is stored, so a run
    that is refused, or that fails at once, changes nothing."""

    # What it is called, the file of its settings, and the folders that it may hold.
    noun: ClassVar[str]
    settings_file: ClassVar[str]
    subfolders: ClassVar[tuple[str, ...]] = (NETWORKS, PARTS, PROGRESS)

    def __init__(self, path: object) -> None:
        self.path = files.checked_path("path", path)
        # By the name of a series of games: where each of its stored parts starts and ends.
        self.spans: dict[str, list[tuple[int, int]]] = collections.defaultdict(list)
        # What users' functions answered when the run began.
        self.answers: dict[str, list[float] | None] = {}
        self._seen = self._settings_stamp()
        self.is_new = self._seen is None

    def _settings_stamp(self) -> object:
        """Changes whenever the settings are written."""
        if (file := self.path / self.settings_file) in (held := files.held(self.path)):
            return file.lstat().st_ino, file.lstat().st_mtime_ns
        # A run that was killed early may have left its networks, or an empty folder.
        for path in held:
            if path.name not in self.subfolders or (path.name != NETWORKS and files.held(path)):
                raise ArgumentError(
                    f"{self.path} is not a {self.noun} and not empty (it holds {path.name!r}, and "
                    f"no {self.settings_file}): use a new folder"
                )
        return None

    @abc.abstractmethod
    def record(self) -> None:
        """Writes the settings, if they have changed."""

    def require_same(self, stored: Any, wanted: Any, name: str = "") -> None:
        if found := differences(stored, json.loads(json.dumps(wanted)), name):
            raise ArgumentError(
                f"{self.path} holds a {self.noun} of other settings: {'; '.join(found[:3])}. "
                "Pass the stored settings to go on with it, or use a new folder"
            )

    @contextlib.contextmanager
    def claimed(self) -> Iterator[None]:
        """Keeps other writers out, and tidies up before and after."""
        with files.sole_writer(self.path):
            if self._settings_stamp() != self._seen:
                raise ArgumentError(f"another writer has just been in {self.path}: call again")
            for folder in map(self.path.joinpath, self.subfolders):
                if folder.is_symlink():
                    raise CorruptDataError(
                        f"{folder} is a link, and nothing is written through one"
                    )
                files.remove_temporaries(folder)
            for path in files.held(self.path / PARTS) + files.held(self.path / PROGRESS):
                if found := _SPAN.fullmatch(path.name):
                    self.spans[found[1]].append((int(found[2]), int(found[3])))
            for spans in self.spans.values():
                spans.sort()
            try:
                yield
            except KeyboardInterrupt:
                self.record()
                raise
            self.record()
            # What is left belongs to units that a later, larger call may want.
            with contextlib.suppress(OSError):
                (self.path / PROGRESS).rmdir()

    def load(self, unit: Unit[State]) -> State | None:
        """The unit's latest state. A file that is damaged, or is another's, counts as none."""
        return self.load_file(unit, True) or self.load_file(unit, False)

    def load_file(self, unit: Unit[State], finished: bool) -> State | None:
        with (
            contextlib.suppress(CorruptDataError, FileNotFoundError),
            files.open_regular(self.path / unit.file_name(finished)) as file,
        ):
            return unit.read(file)
        return None

    def store(self, unit: Unit[State], state: State) -> None:
        path, before = (self.path / unit.file_name(f) for f in (unit.is_finished(state), False))
        path.parent.mkdir(exist_ok=True)
        with files.replacing(path) as file:
            unit.write(state, file)
        if before != path:
            before.unlink(missing_ok=True)


def cut(
    first: int, end: int, size: int, stored: Sequence[tuple[int, int]]
) -> Iterator[tuple[int, int]]:
    """Spans that cover `first` to `end`: any of `stored`, which is sorted, and new ones between.

    New spans end at multiples of `size`, so after a short one they are those of an unbroken run.
    """
    while first < end:
        at = bisect.bisect_right(stored, (first, float("inf")))
        if at and stored[at - 1][1] > first:
            span = stored[at - 1]
        else:
            span = (
                first,
                min(end, first + size - first % size, *(s[0] for s in stored[at : at + 1])),
            )
        yield span
        first = span[1]


def _is_recipe(setting: Any) -> bool:
    return isinstance(setting, dict) and setting.get("type") == "expert"


def differences(stored: Any, given: Any, name: str = "") -> list[str]:
    """How two sets of settings differ, in words."""
    # An expert that is yet to be trained may turn out to be any network.
    if stored == given or (isinstance(stored, str) and _is_recipe(given)):
        return []
    if isinstance(stored, dict) and isinstance(given, dict):
        if stored.get("type") != given.get("type"):
            return differences(stored.get("type"), given.get("type"), name)
        if stored.get("revision") != given.get("revision"):
            return [
                f"its {name} revision is {stored.get('revision')}, not {given.get('revision')}, so "
                "only the release that began it can go on".replace("  ", " ")
            ]
        return [
            difference
            for key in given | stored
            for difference in differences(stored.get(key), given.get(key), f"{name} {key}".strip())
        ]
    return [f"its {name} is {json.dumps(stored)[:80]}, not {json.dumps(given)[:80]}"]
