"""Playing tasks on an executor's workers, which need no disk."""

from __future__ import annotations

import collections
import dataclasses
import functools
import itertools
import time
from collections.abc import Callable, Generator, Iterator
from typing import Any, NamedTuple

from awale import _core
from awale._agents.base import Agent, Random
from awale._common.errors import ArgumentError
from awale._common.executor import Executor, Submitter, count_workers
from awale._common.long_call import LongCall
from awale._games.selfplay import Plan
from awale._runs import progress
from awale._runs.progress import Journal, Progress
from awale._runs.task import Result, Task

_TASKS_PER_WORKER = 4
_LONGEST_NAP = 0.02


def task_games(plan: Plan, games: int, executor: Executor, least: int, most: int) -> int:
    """How many of a run's games to give a task.

    Several tasks a worker keep them all busy until near the end, but none is cut below a full
    batch while each worker still gets one.
    """
    share = -(-games // count_workers(executor))
    batch = _core.batch_size(plan.part(0, 1).with_starts(1, ""))
    return max(least, min(-(-share // _TASKS_PER_WORKER), most), min(batch, share, 1024))


class _Unfinished(NamedTuple):
    """What a worker returns when its time is up."""

    progress: Progress


@dataclasses.dataclass
class _Sent:
    task: Task[Any]
    place: int
    # `None` once its result or its error has been received.
    future: Any = None
    result: Any = None
    error: Exception | None = None

    def receive(self) -> None:
        future, self.future, self.result = self.future, None, None
        try:
            self.result = future.result()
        except Exception as error:
            self.error = error


def play_in_order(
    tasks: Iterator[Task[Result]],
    call: LongCall,
    executor: Executor,
    journal: Journal | None,
    while_waiting: Callable[[], object],
) -> Generator[Result, None, None]:
    """A task's exception is raised in its turn. Tasks that have not started are then cancelled.

    With a journal, a search comes back every few seconds to be saved, and is sent out again.
    """
    submitter, numbered, nap = Submitter(executor), enumerate(tasks), 0.0
    in_flight: collections.deque[_Sent] = collections.deque()

    def send(sent: _Sent, saved: Progress | None) -> _Sent:
        plan = sent.task.plan
        agents = plan.agent, plan.opponent
        seconds = progress.SECONDS_BETWEEN_SAVES if journal and not plan.is_quick else None
        bare = sent.task._replace(plan=dataclasses.replace(plan, agent=Random(), opponent=None))
        job = functools.partial(_play, bare, _settings(agents), saved, seconds, call.threads or 1)
        sent.future = submitter.submit(job, agents, sent.place)
        return sent

    try:
        while True:
            for place, task in itertools.islice(numbered, max(0, submitter.limit - len(in_flight))):
                saved = journal.load(task.plan, task.games) if journal else None
                in_flight.append(send(_Sent(task, place), saved))
            if not in_flight:
                return
            for sent in in_flight:
                if sent.future is not None and sent.future.done():
                    sent.receive()
                    if journal and isinstance(sent.result, _Unfinished):
                        journal.save(sent.task.plan, sent.task.games, sent.result.progress)
                        send(sent, sent.result.progress)
            if in_flight[0].future is None:
                if (error := in_flight[0].error) is not None:
                    raise error
                nap = 0.0
                yield in_flight.popleft().result
            else:
                # Unlike waiting on a lock, sleeping is cut short by Ctrl-C on every system.
                while_waiting()
                call.report(0)
                nap = min(2 * nap + 1e-4, _LONGEST_NAP)
                time.sleep(nap)
    finally:
        for sent in in_flight:
            if sent.future is not None:
                sent.future.cancel()


def _settings(agents: tuple[Agent, Agent | None]) -> list[Any]:
    return [agent and agent._settings() for agent in agents]


def _play(
    task: Task[Result],
    settings: list[Any],
    saved: Progress | None,
    seconds: float | None,
    threads: int,
    agent: Agent,
    opponent: Agent | None,
) -> Result | _Unfinished:
    """Runs on a worker. `settings` are the agents' as the coordinator's release describes them."""
    if _settings((agent, opponent)) != settings:
        raise ArgumentError(
            f"a worker has awale {_core.__version__}, whose agents are of another revision: "
            "install the same release on every machine"
        )
    plan = dataclasses.replace(task.plan, agent=agent, opponent=opponent)
    with_starts = plan.with_starts(task.games, task.way_out)
    queue = _core.Queue(0, threads, seconds is not None, seconds)
    try:
        queue.put(with_starts, task.games, task.way_out, False, saved)
        while not queue.wait():
            pass
    finally:
        queue.stop()
    if not queue.is_first_finished:
        return _Unfinished(queue.progress()[0])
    return task.finish(plan.finished(queue.pop(plan.keep_moves)), LongCall(threads))
