"""Running tasks on the user's executor or Dask cluster."""

from __future__ import annotations

import collections
import concurrent.futures
import functools
import itertools
import os
import sys
import time
from collections.abc import Callable, Generator, Iterable
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from awale._runtime.args import wrong_type
from awale._runtime.errors import ArgumentError
from awale._runtime.long_call import LongCall

if TYPE_CHECKING:
    from distributed import Client

Executor: TypeAlias = "concurrent.futures.Executor | Client"

_Result = TypeVar("_Result")

# One running and one waiting, so that no worker idles while its result travels.
_TASKS_PER_WORKER = 2
_SECONDS_BETWEEN_COUNTS = 2.0
_LONGEST_NAP = 0.02


def checked_executor(value: Any) -> Executor | None:
    if value is None or isinstance(value, concurrent.futures.Executor):
        return value
    if not _is_dask(value):
        raise wrong_type("executor", "a concurrent.futures.Executor or a Dask Client", value)
    if value.asynchronous:
        raise ArgumentError("executor must be a Dask Client made without asynchronous=True")
    client: Client = value
    return client


def count_workers(executor: Executor) -> int:
    """How many tasks it runs at once; this machine's cores if it does not say."""
    if (client := _dask_client(executor)) is not None:
        return max(1, sum(client.nthreads().values()))
    workers = getattr(executor, "_max_workers", None)
    return workers if isinstance(workers, int) and workers > 0 else os.cpu_count() or 1


def run_in_order(
    executor: Executor | None,
    function: Callable[..., _Result],
    tasks: Iterable[tuple[Any, ...]],
    call: LongCall,
    while_waiting: Callable[[], object] = lambda: None,
) -> Generator[_Result, None, None]:
    """Yields `function(*task, call)` for each task, in order, here or from the executor's workers.

    Tasks are drawn lazily, and at most two a worker are in flight. A task's exception is raised
    in its turn. That, Ctrl-C or closing the generator cancels the tasks that have not started, so
    use it in `contextlib.closing`.
    """
    if executor is None:
        yield from (function(*task, call) for task in tasks)
        return
    tasks, run = iter(tasks), functools.partial(_run_on_worker, function, call.threads or 1)
    # Without `pure=False`, Dask would hash every task to look for an equal one.
    options = {} if _dask_client(executor) is None else {"pure": False}
    submit: Callable[..., Any] = executor.submit
    in_flight: collections.deque[Any] = collections.deque()
    limit, counted_at, nap = 0, -float("inf"), 0.0
    try:
        while True:
            # A cluster may grow or shrink during the run.
            if time.monotonic() - counted_at > _SECONDS_BETWEEN_COUNTS:
                limit, counted_at = _TASKS_PER_WORKER * count_workers(executor), time.monotonic()
            for task in itertools.islice(tasks, max(0, limit - len(in_flight))):
                # Bound to the function, a task is not searched by Dask for keys and collections.
                in_flight.append(submit(functools.partial(run, task), **options))
            if not in_flight:
                return
            if in_flight[0].done():
                nap = 0.0
                yield in_flight.popleft().result()
            else:
                # Unlike waiting on a lock, sleeping is cut short by Ctrl-C on every system.
                while_waiting()
                call.report(0)
                nap = min(2 * nap + 1e-4, _LONGEST_NAP)
                time.sleep(nap)
    finally:
        for future in in_flight:
            future.cancel()


def _run_on_worker(function: Callable[..., _Result], threads: int, task: tuple[Any, ...]) -> Any:
    return function(*task, LongCall(threads))


def _dask_client(executor: Executor) -> Any:
    """The executor itself, or the client that `Client.get_executor()` wraps; else `None`."""
    client = getattr(executor, "_client", executor)
    return client if _is_dask(client) else None


def _is_dask(value: object) -> bool:
    distributed = sys.modules.get("distributed")
    return distributed is not None and isinstance(value, distributed.Client)
