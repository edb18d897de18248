"""A lock for an object that threads share, which never leaves a forked child waiting."""

import os
import threading
import weakref

from awale._common.errors import ArgumentError

_all: "weakref.WeakSet[ForkSafeLock]" = weakref.WeakSet()


class ForkSafeLock:
    """`with lock():` admits one thread at a time. `what` names the shared object."""

    def __init__(self, what: str) -> None:
        self._what, self._lock, self._abandoned = what, threading.RLock(), False
        _all.add(self)

    def __call__(self) -> "threading.RLock":
        if self._abandoned:
            raise ArgumentError(
                f"another thread was using this {self._what} when the process forked: make a new "
                "one here, or fork between calls"
            )
        return self._lock


def _mark_abandoned() -> None:
    for shared in _all:
        if shared._lock.acquire(blocking=False):
            shared._lock.release()
        else:
            shared._abandoned = True


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_mark_abandoned)
