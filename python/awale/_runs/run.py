"""The one scheduler: it gets each unit's result from a folder, from a worker or from threads."""

from __future__ import annotations

import collections
import concurrent.futures
import contextlib
import itertools
import queue
import sys
import time
from collections.abc import Callable, Generator, Iterable
from typing import Any, Self, SupportsIndex

from awale import _core
from awale._common.errors import Interrupted
from awale._common.long_call import LongCall
from awale._runs import unit as units
from awale._runs.executor import Executor, Workers
from awale._runs.folder import Folder
from awale._runs.unit import State, Unit

_SECONDS_BETWEEN_REPORTS = 0.025


class Run:
    """Where a call's work is done, and where it is kept. As a context, it holds the folder."""

    def __init__(
        self,
        threads: SupportsIndex | None,
        progress: bool | None,
        folder: Folder | None = None,
        executor: Executor | None = None,
    ) -> None:
        self.threads, self.progress = LongCall(threads, progress).threads, progress
        self.folder, self.workers = folder, None if executor is None else Workers(executor)
        # After Ctrl-C: the first unit whose result was not given, and its state.
        self.stopped_at: tuple[Any, Any] = None, None
        self._stack = contextlib.ExitStack()

    def __enter__(self) -> Self:
        if self.folder:
            self._stack.enter_context(self.folder.claimed())
        return self

    def __exit__(self, *error: Any) -> None:
        self._stack.__exit__(*error)

    def bar(self, total: int | None, unit: str = "games", title: str = "") -> LongCall:
        return LongCall(self.threads, self.progress, total=total, unit=unit, title=title)

    def results(
        self, wanted: Iterable[Unit[State]], bar: LongCall, stores: bool = True
    ) -> Generator[State, None, None]:
        """Yields each unit's result in order, while later ones are worked on. Units are drawn
        lazily. A unit's exception is raised in its turn. Closing it stops the work."""
        results = _Schedule(self, bar, self.folder if stores else None).results(wanted)
        return self._stack.enter_context(contextlib.closing(results))


class _Job(LongCall):
    """A unit on its way. The core reports to it, and learns from it when to stop."""

    def __init__(self, unit: Unit[Any], pool: _core.Pool) -> None:
        super().__init__(pool.threads)
        self.unit, self.pool, self.done, self.is_stopped = unit, pool, 0, False
        self.state: Any = None
        self.error: Exception | None = None
        # What it waits for: the work, or its storing. `None` once it is over.
        self.future: Any = None
        self.is_working = False
        # It waits for the calling thread, and its state may be newer than the stored one.
        self.is_due = False
        self.watch: Callable[[], None] = lambda: None

    def report(self, done: int) -> None:
        self.done = max(self.done, self.done_before + done)
        self.watch()
        if self.is_stopped:
            raise KeyboardInterrupt


class _Schedule:
    def __init__(self, run: Run, bar: LongCall, folder: Folder | None) -> None:
        self._run, self._bar, self._folder, self._workers = run, bar, folder, run.workers
        self._pool = _core.Pool(1 if run.workers else run.threads)
        # These threads wait for the pool or for the disk, and are made as they are needed.
        self._waiters = concurrent.futures.ThreadPoolExecutor(sys.maxsize, "awale-wait")
        self._jobs: collections.deque[_Job] = collections.deque()
        self._ready: queue.SimpleQueue[_Job] = queue.SimpleQueue()
        self._saved_at = time.monotonic()

    def results(self, wanted: Iterable[Unit[State]]) -> Generator[State, None, None]:
        jobs, wanted = self._jobs, iter(wanted)
        try:
            while True:
                while self._has_room() and (unit := next(wanted, None)) is not None:
                    jobs.append(job := _Job(unit, self._pool))
                    job.state = self._folder.load(unit) if self._folder else None
                    self._go_on(job)
                if not jobs:
                    return
                if jobs[0].is_due:
                    self._work_here()
                elif jobs[0].future is not None:
                    self._report()
                    with contextlib.suppress(queue.Empty):
                        self._go_on(self._ready.get(timeout=_SECONDS_BETWEEN_REPORTS))
                elif jobs[0].error is not None:
                    raise jobs[0].error
                else:
                    yield jobs[0].state
                    self._bar.done_before += jobs.popleft().unit.size
                    self._report()
        finally:
            self._stop()

    def _has_room(self) -> bool:
        jobs = self._jobs
        if self._workers:
            return len(jobs) < self._workers.limit
        if jobs and (company := jobs[-1].unit.company) is not None:
            return sum(job.unit.size for job in jobs) - jobs[0].unit.size < company
        # Enough work must wait behind the first to keep every thread busy as that one ends.
        behind = [job.unit.width for job in jobs if job.is_working][1:]
        return len(jobs) < 2 * self._pool.threads + 2 and sum(behind) < self._pool.threads

    def _go_on(self, job: _Job) -> None:
        """Takes in what the job has waited for, and starts its next step: work, store, work..."""
        try:
            found = None if job.future is None else job.future.result()
            if job.is_working:
                job.state = job.unit.received(found) if job.unit.is_finished(found) else found
            if folder := self._folder if job.is_working else None:
                folder.record()
            # Only now, so that after Ctrl-C in the lines above `_stop` still keeps the work.
            job.future, job.is_working = None, False
            if folder:
                job.future = self._waiters.submit(folder.store, job.unit, job.state)
            elif job.state is None or not job.unit.is_finished(job.state):
                self._start_work(job)
        except Exception as error:
            job.future, job.is_working, job.error = None, False, error
        if job.future is not None:
            job.future.add_done_callback(lambda _: self._ready.put(job))

    def _start_work(self, job: _Job) -> None:
        seconds = units.SECONDS_BETWEEN_SAVES if self._folder and job.unit.resumes else None
        if self._workers:
            job.future = self._workers.submit(job.unit, job.state, seconds, self._run.threads or 1)
        elif job.unit.company is None:
            job.future = self._waiters.submit(job.unit.work, job.state, seconds, job)
        job.is_working, job.is_due = job.future is not None, job.future is None

    def _work_here(self) -> None:
        due = list(itertools.takewhile(lambda job: job.is_due, self._jobs))
        lead, save_at = due[0], self._saved_at + units.SECONDS_BETWEEN_SAVES
        lead.watch, seconds = self._report, max(save_at - time.monotonic(), 0)
        try:
            pairs = [(job.unit, job.state) for job in due]
            states = lead.unit.work_together(pairs, seconds if self._folder else None, lead)
        except Interrupted as stop:
            for job, state in zip(due, stop.partial or (), strict=False):
                job.state = state
            raise
        if saves := time.monotonic() >= save_at:
            self._saved_at = time.monotonic()
        for job, state in zip(due, states, strict=False):
            job.state, job.is_due = state, False
            if saves or job.unit.is_finished(state):
                self._keep(job, state)
            job.is_due = not job.unit.is_finished(job.state)

    def _report(self) -> None:
        self._bar.report(sum(job.done for job in self._jobs))

    def _stop(self) -> None:
        """Stores what the threads have done. A worker's work since its last report is dropped."""
        for job in self._jobs:
            job.is_stopped = True
            if job.is_working and self._workers:
                job.future.cancel()
        self._waiters.shutdown()
        for job in self._jobs if not self._workers else ():
            # On a full disk this fails too, and the first error is the one to show.
            with contextlib.suppress(Exception):
                if job.is_working:
                    error = job.future.exception()
                    self._keep(
                        job, getattr(error, "partial", None) if error else job.future.result()
                    )
                elif job.is_due:
                    self._keep(job, job.state)
        if self._jobs:
            self._run.stopped_at = self._jobs[0].unit, self._jobs[0].state

    def _keep(self, job: _Job, state: Any) -> None:
        if state is not None:
            job.state = job.unit.received(state) if job.unit.is_finished(state) else state
            if self._folder and (job.unit.resumes or job.unit.is_finished(state)):
                self._folder.record()
                self._folder.store(job.unit, job.state)
