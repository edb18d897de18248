"""Working on units with the user's executor or Dask cluster, whose workers need no disk."""

from __future__ import annotations

import concurrent.futures
import functools
import io
import os
import pickle
import sys
import time
from typing import TYPE_CHECKING, Any, TypeAlias

from awale._common.args import wrong_type
from awale._common.errors import ArgumentError
from awale._common.long_call import LongCall
from awale._core import __version__
from awale._runs.unit import Unit

if TYPE_CHECKING:
    from distributed import Client

Executor: TypeAlias = "concurrent.futures.Executor | Client"

_SECONDS_BETWEEN_COUNTS = 2.0
# A cluster may grow during a run, and an adaptive one grows only if it sees work waiting.
_DASK_SPARE_TASKS = 64
# Dask piles tasks on the worker that holds what they share, so a small agent goes with each.
_MOST_BYTES_IN_TASK = 2 << 20


class Shared:
    """Marks what may be large and serves many units, such as an agent."""


class Workers:
    def __init__(self, executor: Any) -> None:
        # `Client.get_executor()` wraps a client.
        client, distributed = getattr(executor, "_client", executor), sys.modules.get("distributed")
        self._client: Any = (
            client if distributed and isinstance(client, distributed.Client) else None
        )
        if self._client is None and not isinstance(executor, concurrent.futures.Executor):
            raise wrong_type("executor", "a concurrent.futures.Executor or a Dask Client", executor)
        if self._client is not None and self._client.asynchronous:
            raise ArgumentError("executor must be a Dask Client made without asynchronous=True")
        self._executor, self._count, self._counted_at, self._sent = executor, 0, -float("inf"), 0
        # By the `id` of each shared object: that object, and its pickle or the future of that.
        self._shared: dict[int, tuple[object, Any]] = {}

    @property
    def count(self) -> int:
        """How many tasks it runs at once; this machine's cores if it does not say."""
        if self._client is None:
            return int(getattr(self._executor, "_max_workers", None) or os.cpu_count() or 1)
        if time.monotonic() - self._counted_at > _SECONDS_BETWEEN_COUNTS:
            self._count, self._counted_at = sum(self._client.nthreads().values()), time.monotonic()
        return self._count

    @property
    def limit(self) -> int:
        """How many tasks should be in flight, so that no worker idles while a result travels."""
        return 2 * self.count if self._client is None else 4 * self.count + _DASK_SPARE_TASKS

    def submit(self, unit: Unit[Any], state: Any, seconds: float | None, threads: int) -> Any:
        """The future of `unit.work`."""
        job = unit, unit.identity, state, seconds, threads
        if self._client is None:
            return self._executor.submit(functools.partial(_work, *job))
        pickler = _Pickler(file := io.BytesIO())
        pickler.dump(job)
        self._sent += 1
        # Inside a `partial`, arguments are not searched by Dask for keys and collections. Without
        # `pure=False`, it would hash every task to look for an equal one.
        task, shared = functools.partial(_work_on_awale, file.getvalue()), pickler.shared
        return self._client.submit(task, *map(self._send, shared), pure=False, priority=-self._sent)

    def _send(self, value: object) -> Any:
        """A large one travels to each worker once. Unlike scattered data, it survives a death."""
        if id(value) not in self._shared:
            data = sys.modules["distributed.protocol.pickle"].dumps(value)
            task = functools.partial(_awale_agent, data)
            is_small = len(data) <= _MOST_BYTES_IN_TASK
            sent = data if is_small else self._client.submit(task, pure=False)
            self._shared[id(value)] = value, sent
        return self._shared[id(value)][1]


class _Pickler(pickle.Pickler):
    """Leaves out what is `Shared`, and lists it."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.shared: list[object] = []

    def persistent_id(self, value: object) -> int | None:
        if not isinstance(value, Shared):
            return None
        if not any(value is other for other in self.shared):
            self.shared.append(value)
        return [value is other for other in self.shared].index(True)


def _awale_agent(data: bytes) -> bytes:
    return data


def _work_on_awale(job: bytes, *shared: bytes) -> Any:
    """Dask shows this name on its dashboard, and learns under it how long the tasks take."""
    values = [pickle.loads(data) for data in shared]
    reader = type("Reader", (pickle.Unpickler,), {"persistent_load": lambda _, at: values[at]})
    return _work(*reader(io.BytesIO(job)).load())


def _work(unit: Unit[Any], identity: Any, state: Any, seconds: float | None, threads: int) -> Any:
    if unit.identity != identity:
        raise ArgumentError(
            f"a worker has awale {__version__}, whose agents are of another revision: "
            "install the same release on every machine"
        )
    return unit.work(state, seconds, LongCall(threads))
