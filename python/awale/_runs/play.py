"""Playing tasks one after another, with no thread idle between them."""

from __future__ import annotations

import collections
import contextlib
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import Any

from awale import _core
from awale._common.errors import Interrupted
from awale._common.executor import Executor
from awale._common.long_call import LongCall
from awale._games.games import Games
from awale._games.selfplay import Plan
from awale._runs import progress, remote
from awale._runs.progress import Journal
from awale._runs.task import Result, Task


def play_in_order(
    tasks: Iterable[Task[Result]],
    total: int,
    call: LongCall,
    executor: Executor | None = None,
    journal: Journal | None = None,
    while_waiting: Callable[[], object] = lambda: None,
) -> Generator[Result, None, None]:
    """Yields each task's result, while later tasks are played here or by the executor's workers.

    Tasks are drawn lazily, and hold at most `total` games. Searches go on from what the `journal`
    holds, and keep it up to date. After Ctrl-C without an executor, the exception's `partial` is
    the first games of a task that was not yielded. Use it in `contextlib.closing`.
    """
    tasks = iter(tasks)
    if executor is not None:
        yield from remote.play_in_order(tasks, call, executor, journal, while_waiting)
    else:
        queue = _core.Queue(total, call.threads, bool(journal), None)
        yield from _Player(queue, journal).play(tasks, call, while_waiting)


class _Player:
    def __init__(self, queue: _core.Queue, journal: Journal | None) -> None:
        self._queue, self._journal = queue, journal
        # Each task in the queue, and whether its agents are quick.
        self._tasks: collections.deque[tuple[Task[Any], bool]] = collections.deque()
        self._last: Plan | None = None
        self._added = self._taken = 0
        self._started = self._saved_at = time.monotonic()

    def play(
        self, tasks: Iterator[Task[Result]], call: LongCall, while_waiting: Callable[[], object]
    ) -> Generator[Result, None, None]:
        try:
            while self._fill(tasks):
                while not self._queue.wait():
                    call.report(self._queue.done - self._taken)
                    while_waiting()
                    if time.monotonic() - self._saved_at >= progress.SECONDS_BETWEEN_SAVES:
                        self._save()
                yield self._tasks[0][0].finish(self._pop(), call)
        except KeyboardInterrupt:
            self._stop(save=True)
            stop = Interrupted()
            stop.partial = self._pop() if self._tasks else None
            raise stop from None
        except (Exception, GeneratorExit):
            # A run that fails at once, say on a faulty evaluator, leaves nothing behind.
            self._stop(save=self._saved_at > self._started)
            raise
        finally:
            self._queue.stop()

    def _fill(self, tasks: Iterator[Task[Any]]) -> bool:
        """Adds tasks until enough games wait behind the first. False if there is none."""
        while not self._tasks or self._added - self._taken - self._tasks[0][0].games < self._ahead:
            if (task := next(tasks, None)) is None:
                break
            plan, last, is_quick = task.plan, self._last, task.plan.is_quick
            same = bool(last and plan.rules == last.rules and _are_same_agents(plan, last))
            saved = self._journal and not is_quick and self._journal.load(plan, task.games)
            with_starts = plan.with_starts(task.games, task.way_out)
            self._queue.put(with_starts, task.games, task.way_out, same, saved or None)
            self._tasks.append((task, is_quick))
            self._last, self._added = plan, self._added + task.games
        return bool(self._tasks)

    @property
    def _ahead(self) -> int:
        # Quick games take as long to store or measure as to play: both at once need two threads.
        return 0 if self._queue.threads == 1 and self._tasks[0][1] else self._queue.games_ahead

    def _pop(self) -> Games:
        task = self._tasks.popleft()[0]
        self._taken += task.games
        return task.plan.finished(self._queue.pop(task.plan.keep_moves))

    def _save(self) -> None:
        if self._journal and not all(is_quick for _, is_quick in self._tasks):
            for (task, is_quick), found in zip(self._tasks, self._queue.progress(), strict=False):
                if not is_quick:
                    self._journal.save(task.plan, task.games, found)
        self._saved_at = time.monotonic()

    def _stop(self, save: bool) -> None:
        self._queue.stop()
        # On a full disk this fails too, and the first error is the one to show.
        with contextlib.suppress(OSError):
            if save:
                self._save()


def _are_same_agents(plan: Plan, other: Plan) -> bool:
    return plan.agent is other.agent and plan.opponent is other.opponent
