"""A dataset as the folder of a run: its shards are the units' results, listed in its manifest."""

from __future__ import annotations

import contextlib
import dataclasses
import errno
import re
import time
from collections.abc import Iterable
from typing import Any

from awale._agents.stored import with_defaults
from awale._common import files
from awale._common.errors import ArgumentError, CorruptDataError
from awale._common.long_call import LongCall
from awale._core import __version__
from awale._dataset.manifest import MANIFEST, SHARDS, Entry, Manifest, Shard, shard_file
from awale._games import old_parts
from awale._games.play import Part, Play
from awale._games.progress import progress_within
from awale._runs.folder import NETWORKS, PROGRESS, Folder
from awale._runs.run import Run
from awale._runs.unit import Unit

SHARD_NAME = re.compile(r"\d{12,19}\.npz")
# A manifest grows with its dataset, so it is rewritten only as often as keeps that cheap. A
# resumed run finds the shards that it does not list yet.
_MANIFEST_SHARE_OF_TIME = 0.1


@dataclasses.dataclass(eq=False)
class ShardUnit(Play):
    """`first` and `end` are the ids that name the shard and the next one."""

    key: str = "shard"

    def file_name(self, finished: bool) -> str:
        return shard_file(self.first) if finished else super().file_name(False)


class DatasetFolder(Folder):
    noun, settings_file, subfolders = "dataset", MANIFEST, (NETWORKS, SHARDS, PROGRESS)

    def __init__(self, path: object, origin: str) -> None:
        super().__init__(path)
        self.before = None if self.is_new else Manifest.read(self.path)
        if self.before and self.before.origin != origin:
            raise ArgumentError(
                f"{self.path} holds a dataset that {self.before.origin} made: use a new folder"
            )
        self.answers = dict(self.before.answers) if self.before else {}
        self.listed = {e.first_id: e for e in self.before.entries} if self.before else {}
        self.manifest: Manifest | None = None
        # The shards that are on the disk and not yet in the manifest, by their first ids.
        self._found: dict[int, Entry] = {}
        self._written = self.before and self.before.as_text()
        self._is_recorded, self._count, self._list_after = False, 0, 0.0

    def require_same(self, stored: Any, wanted: Any, name: str = "") -> None:
        super().require_same(with_defaults(stored), wanted, name)

    def record(self) -> None:
        if not self._is_recorded and self.manifest:
            self._write_manifest(self.manifest)
            self._is_recorded = True

    def _write_manifest(self, manifest: Manifest) -> None:
        started = time.monotonic()
        if (text := manifest.as_text()) != self._written:
            # The shards must reach the disk before the manifest that lists them.
            files.sync_folder(self.path / SHARDS)
            with files.replacing(self.path / MANIFEST) as file:
                file.write(text.encode())
            files.sync_folder(self.path)
        self._written = text
        self._list_after = started + (time.monotonic() - started) / _MANIFEST_SHARE_OF_TIME

    def load(self, unit: Any) -> Any:
        if not isinstance(unit, ShardUnit):
            return super().load(unit)
        if self.before and (entry := self.listed.get(unit.first)):
            try:
                games = (shard := Shard(self.before, entry)).read()
            except CorruptDataError:
                return self.load_file(unit, False)
            # It raises, so that a wrong manifest never has sound shards played over.
            shard.check_listing(games)
            self._found[unit.first] = entry
            return unit.checked(Part(games, {}))
        part = super().load(unit)
        if part is None and self.before and self.before.package_version == "0.2.0":
            return old_parts.migrated(self, unit)
        self._note(unit, part)
        return part

    def store(self, unit: Unit[Any], state: Any) -> None:
        super().store(unit, state)
        self._note(unit, state)

    def _note(self, unit: Unit[Any], part: Any) -> None:
        if isinstance(unit, ShardUnit) and part and unit.is_finished(part):
            path = self.path / shard_file(unit.first)
            self._found[unit.first] = Entry.of(unit.first, part.games, path)

    def fill(self, run: Run, manifest: Manifest, units: Iterable[Play], bar: LongCall) -> None:
        """Gets every shard, in order, and lists it. The manifest starts with the listed ones."""
        manifest.entries, manifest.answers = list(self.listed.values()), self.answers
        manifest.package_version = self.before.package_version if self.before else __version__
        self.manifest, results = manifest, run.results(units, bar)
        try:
            for _ in results:
                if self._list(manifest) and time.monotonic() >= self._list_after:
                    self._write_manifest(manifest)
        except BaseException as error:
            results.close()
            if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
                error.add_note("The finished shards are kept: free some space and call it again.")
            # On a full disk this fails too, and the first error is the one to show.
            with contextlib.suppress(OSError):
                self._keep_first_games(manifest, *run.stopped_at)
                if self._list(manifest) or self._is_recorded:
                    self._write_manifest(manifest)
            raise
        self._write_manifest(manifest)
        listed = {self.path / shard_file(entry.first_id) for entry in manifest.entries}
        for path in set(files.held(self.path / SHARDS)) - listed:
            if SHARD_NAME.fullmatch(path.name):
                path.unlink()

    def _list(self, manifest: Manifest) -> bool:
        """Lists the shards that follow those done so far. True if that changes the manifest."""
        entries, has_changed = manifest.entries, False
        while True:
            last = entries[self._count - 1] if self._count else None
            first = last.first_id + last.games if last else manifest.first_id
            if (entry := self._found.pop(first, None)) is None:
                return has_changed
            if entries[self._count : self._count + 1] != [entry]:
                entries[self._count : self._count + 1] = [entry]
                manifest.package_version, has_changed = __version__, True
            self._count += 1

    def _keep_first_games(self, manifest: Manifest, unit: Play | None, part: Part | None) -> None:
        """Searched games are worth a short shard, unless the user chose the shards' size."""
        is_free = manifest.origin == "generate" and manifest.shard_games is None
        if not (is_free and unit and part and unit.resumes) or unit.first in self.listed:
            return
        if 0 < (done := len(part.games)) < unit.size:
            rest = progress_within(part.extras, done, unit.size)
            later = unit.part(unit.first + done, unit.end)
            self.store(later, later.unfinished(rest))
            self.store(unit.part(unit.first, later.first), Part(part.games, {}))
            (self.path / unit.file_name(False)).unlink(missing_ok=True)
