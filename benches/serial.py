"""The share of a call's work that only one thread can do. Linux only.

A second process looks at the state of every thread about a thousand times a second. Work is serial
while a single thread is ready to run, and so is all that the calling thread does, even beside the
workers. The share is that time over the CPU time of the whole call. So the call must be made with
at least two threads, on an idle machine.
"""

import contextlib
import os
import random
import select
import subprocess
import sys
import threading
import time
from collections.abc import Callable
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
    command = [sys.executable, __file__, str(os.getpid()), str(threading.get_native_id())]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as sampler:
        assert sampler.stdout is not None
        sampler.stdout.readline()
        started = time.perf_counter(), time.process_time(), time.thread_time()
        call()
        ended = time.perf_counter(), time.process_time(), time.thread_time()
        lone = float(sampler.communicate()[0])
    wall, cpu, calling = (end - start for start, end in zip(started, ended, strict=True))
    return Serial(lone * wall / cpu, calling / cpu)


def _lone_share(process: str, caller: str) -> float:
    """Of the samples until standard input closes, those in which one worker alone could run."""
    samples = lone = 0
    print(flush=True)
    # At random times, so that it cannot fall into step with the call.
    while not select.select([sys.stdin], [], [], random.uniform(0, 0.002))[0]:
        ready = []
        for thread in Path("/proc", process, "task").iterdir():
            with contextlib.suppress(OSError):
                if (thread / "stat").read_bytes().rpartition(b") ")[2].startswith(b"R"):
                    ready.append(thread.name)
        samples += 1
        lone += len(ready) == 1 and ready != [caller]
    return lone / max(samples, 1)


if __name__ == "__main__":
    print(_lone_share(*sys.argv[1:]))
