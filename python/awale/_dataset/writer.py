"""Writing shards on other threads, so that play does not wait for the disk."""

from __future__ import annotations

import collections
import contextlib
import io
import itertools
import os
import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from types import TracebackType
from typing import Any, BinaryIO, NamedTuple, Self, cast

from awale._common import files
from awale._common.executor import Executor
from awale._common.long_call import LongCall
from awale._core import __version__
from awale._dataset.manifest import MANIFEST, SHARDS, Entry, Manifest, shard_file
from awale._dataset.resume import remove_leftovers
from awale._games.file import write_games
from awale._games.games import Games, columns_of
from awale._runs.play import play_in_order
from awale._runs.progress import PROGRESS, Journal
from awale._runs.task import Task

# Several syncs at once take little longer than one.
_FEWEST_WRITERS, _MOST_WRITERS = 3, 64
# A manifest grows with its dataset, so it is rewritten only as often as keeps that cheap. A
# resumed run finds the shards that it does not list yet.
_MANIFEST_SHARE_OF_TIME = 0.1


class Encoded(NamedTuple):
    entry: Entry
    # The file's bytes, in order.
    pieces: Sequence[bytes | memoryview]

    def joined(self) -> Self:
        """A form that pickles."""
        return self._replace(pieces=[b"".join(self.pieces)])


class _Pieces(io.RawIOBase):
    """A file that keeps what it is given without copying it, for `zipfile` to write to.

    `zipfile` seeks back only to replace a whole header, so pieces never overlap.
    """

    def __init__(self) -> None:
        self.by_offset: dict[int, Any] = {}
        self._at = 0

    def write(self, piece: Any) -> int:
        if len(piece):
            self.by_offset[self._at] = piece
            self._at += len(piece)
        return len(piece)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._at = offset + (self._at if whence == io.SEEK_CUR else 0)
        return self._at


def encode(games: Games, first_id: int | None = None) -> Encoded:
    write_games(cast(BinaryIO, file := _Pieces()), columns_of(games), games.settings)
    pieces = list(file.by_offset.values())
    return Encoded(Entry.of(games, pieces, first_id), pieces)


class Writer:
    """Stores shards in the order given. On leaving, the manifest lists all that were stored."""

    def __init__(self, manifest: Manifest) -> None:
        self.stored = 0
        self._manifest = manifest
        self._places = {listed.first_id: at for at, listed in enumerate(manifest.entries)}
        self._listed, self._list_after = 0, 0.0
        self._failed, self._most_waiting = False, _FEWEST_WRITERS
        self._stagers = ThreadPoolExecutor(_MOST_WRITERS, "awale-write")
        self._publisher = ThreadPoolExecutor(1, "awale-list")
        self._waiting: collections.deque[Future[None]] = collections.deque()

    def play(
        self,
        tasks: Iterable[Task[Games | Encoded]],
        total: int,
        call: LongCall,
        executor: Executor | None,
    ) -> None:
        """Plays a shard for each task, `total` games in all, and stores it."""
        if executor is None:
            # Random games take about half as long to checksum and write as to play.
            threads = call.threads or os.cpu_count() or 1
            self._most_waiting = max(_FEWEST_WRITERS, min(threads // 2, _MOST_WRITERS))
        tasks, sent = itertools.tee(tasks)
        journal = Journal(self._manifest.folder)
        shards = play_in_order(sent, total, call, executor, journal, while_waiting=self.check)
        with contextlib.closing(shards):
            for task, shard in zip(tasks, shards, strict=True):
                self.put(shard)
                if journal.holds(task.plan, task.games):
                    self._drain(0)
                    journal.discard(task.plan, task.games)
                call.advance(task.games)

    def put(self, shard: Games | Encoded) -> None:
        """Waits while the disk is behind, and raises what an earlier shard ran into."""
        self._drain(self._most_waiting - 1)
        staged = self._stagers.submit(self._stage, shard)
        self._waiting.append(self._publisher.submit(self._publish, staged))

    def check(self) -> None:
        """Raises what a shard ran into, without waiting."""
        self._drain(len(self._waiting))

    def finish(self) -> None:
        """Waits until every shard is stored and listed."""
        self._drain(0)
        self._list()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        try:
            if error is None:
                self.finish()
        finally:
            self._publisher.shutdown()
            self._stagers.shutdown()
            # On a full disk this fails too, and the first error is the one to show.
            with contextlib.suppress(OSError):
                self._list()

    def _drain(self, most: int) -> None:
        while self._waiting and (len(self._waiting) > most or self._waiting[0].done()):
            self._waiting.popleft().result()

    def _path(self, listed: Entry) -> Path:
        return self._manifest.folder / shard_file(listed.first_id)

    def _stage(self, shard: Games | Encoded) -> tuple[Entry, Path]:
        listed, pieces = encode(shard) if isinstance(shard, Games) else shard
        return listed, files.stage(self._path(listed), lambda file: file.writelines(pieces))

    def _publish(self, staged: Future[tuple[Entry, Path]]) -> None:
        try:
            listed, temporary = staged.result()
            if self._failed:
                temporary.unlink()
                return
            files.publish(temporary, self._path(listed))
            if listed.first_id in self._places:
                self._manifest.entries[self._places[listed.first_id]] = listed
            else:
                self._manifest.entries.append(listed)
            self.stored += 1
            if time.monotonic() >= self._list_after:
                self._list()
        except BaseException:
            # A later shard would leave a gap in the ids.
            self._failed = True
            raise

    def _list(self) -> None:
        if self._listed < self.stored:
            started = time.monotonic()
            self._manifest.package_version = __version__
            self._manifest.write()
            self._listed = self.stored
            self._list_after = started + (time.monotonic() - started) / _MANIFEST_SHARE_OF_TIME


@contextlib.contextmanager
def writing(manifest: Manifest, before: Manifest | None) -> Iterator[Writer]:
    """Claims the folder with its manifest, and stores shards. `before` is what the folder held."""
    writer, folder = Writer(manifest), manifest.folder
    try:
        if before is None or manifest.as_text() != before.as_text():
            manifest.write()
        (folder / SHARDS).mkdir(exist_ok=True)
        remove_leftovers(manifest)
        with writer:
            yield writer
    except Exception:
        # A run that failed at once, say on a faulty evaluator, must not claim the folder.
        if not (writer.stored or (folder / PROGRESS).exists()):
            with contextlib.suppress(OSError):
                if before is None:
                    (folder / MANIFEST).unlink(missing_ok=True)
                    (folder / SHARDS).rmdir()
                else:
                    before.write()
        raise
