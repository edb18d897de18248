"""The share of a call's work that only one thread can do. Linux only.

The call is made with two threads on two cores of an idle machine. While one core idles, the work of
the other is serial. So is all that the calling thread does, even beside the workers. The share is
the sum of both times over the CPU time of the whole call. It errs on the high side, since a wait
for the disk counts too.
"""

import contextlib
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple


class Serial(NamedTuple):
    """Shares of a call's CPU time."""

    lone_worker: float
    calling_thread: float

    @property
    def share(self) -> float:
        return self.lone_worker + self.calling_thread


def measure(call: Callable[[], object]) -> Serial:
    with on_cores(2) as cores:
        started = _idle_seconds(cores), time.process_time(), time.thread_time()
        call()
        ended = _idle_seconds(cores), time.process_time(), time.thread_time()
    idle, cpu, calling = (end - start for start, end in zip(started, ended, strict=True))
    return Serial(idle / cpu, calling / cpu)


@contextlib.contextmanager
def on_cores(count: int) -> Iterator[list[int]]:
    """Keeps every thread of this process on so many cores."""

    def confine(cores: list[int]) -> None:
        for thread in Path("/proc/self/task").iterdir():
            with contextlib.suppress(ProcessLookupError):
                os.sched_setaffinity(int(thread.name), cores)

    allowed = sorted(os.sched_getaffinity(0))
    confine(allowed[:count])
    try:
        yield allowed[:count]
    finally:
        confine(allowed)


def _idle_seconds(cores: list[int]) -> float:
    rows = {row[0]: row for row in map(str.split, Path("/proc/stat").read_text().splitlines())}
    # Idle, and waiting for the disk.
    ticks = sum(int(field) for core in cores for field in rows[f"cpu{core}"][4:6])
    return ticks / os.sysconf("SC_CLK_TCK")
