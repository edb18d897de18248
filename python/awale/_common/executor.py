"""Running tasks on the user's executor or Dask cluster."""

from __future__ import annotations

import concurrent.futures
import functools
import os
import pickle
import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias

from awale._common.args import wrong_type
from awale._common.errors import ArgumentError

if TYPE_CHECKING:
    from distributed import Client

Executor: TypeAlias = "concurrent.futures.Executor | Client"

# One running and one waiting, so that no worker idles while its result travels.
_TASKS_PER_WORKER = 2
# An adaptive Dask cluster grows only if it sees several seconds of waiting work for each worker.
_DASK_TASKS_PER_WORKER, _DASK_SPARE_TASKS = 4, 64
_SECONDS_BETWEEN_COUNTS = 2.0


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


class Submitter:
    """Sends tasks to either kind of executor."""

    def __init__(self, executor: Executor) -> None:
        self._executor, self._client = executor, _dask_client(executor)
        self._limit, self._counted_at = 0, -float("inf")
        # By the `id` of each shared object: that object, and the future of its pickle.
        self._shared: dict[int, tuple[object, Any]] = {}

    @property
    def limit(self) -> int:
        """How many tasks should be in flight. A cluster may grow or shrink during the run."""
        if time.monotonic() - self._counted_at > _SECONDS_BETWEEN_COUNTS:
            workers, self._counted_at = count_workers(self._executor), time.monotonic()
            self._limit = _TASKS_PER_WORKER * workers
            if self._client is not None:
                self._limit = _DASK_TASKS_PER_WORKER * workers + _DASK_SPARE_TASKS
        return self._limit

    def submit(self, task: functools.partial[Any], shared: tuple[object, ...], place: int) -> Any:
        """The future of `task(*shared)`. On Dask, each of `shared` goes to a worker only once, and
        the task with the lowest `place` runs first."""
        submit: Callable[..., Any] = self._executor.submit
        if self._client is None:
            return submit(functools.partial(task, *shared))
        # Inside a `partial`, arguments are not searched by Dask for keys and collections. Without
        # `pure=False`, it would hash every task to look for an equal one.
        run = functools.partial(_play_awale_games, task)
        return submit(run, *map(self._pickled, shared), pure=False, priority=-place)

    def _pickled(self, value: object) -> Any:
        if id(value) not in self._shared:
            # Unlike scattered data, a task's result is made again if its workers die.
            data = sys.modules["distributed.protocol.pickle"].dumps(value)
            self._shared[id(value)] = value, self._client.submit(bytes, data, pure=False)
        return self._shared[id(value)][1]


def _play_awale_games(task: Callable[..., Any], *pickles: bytes) -> Any:
    """Dask shows this name on its dashboard, and learns under it how long the tasks take."""
    return task(*map(pickle.loads, pickles))


def _dask_client(executor: Executor) -> Any:
    """The executor itself, or the client that `Client.get_executor()` wraps; else `None`."""
    client = getattr(executor, "_client", executor)
    return client if _is_dask(client) else None


def _is_dask(value: object) -> bool:
    distributed = sys.modules.get("distributed")
    return distributed is not None and isinstance(value, distributed.Client)
