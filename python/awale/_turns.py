"""A lock for an object that threads share, which never leaves a forked child waiting."""

import os
import threading
import weakref

from awale._errors import ArgumentError

_all: "weakref.WeakSet[Turns]" = weakref.WeakSet()


class Turns:
    """`with turns.lock` admits one thread at a time. `what` names the shared object."""

    def __init__(self, what: str) -> None:
        self._what, self._lock, self._abandoned = what, threading.RLock(), False
        _all.add(self)

    @property
    def lock(self) -> "threading.RLock":
        if self._abandoned:
            raise ArgumentError(
                f"another thread was using this {self._what} when the process forked: make a new "
                "one here, or fork between calls"
            )
        return self._lock


def _mark_abandoned() -> None:
    for turns in _all:
        if turns._lock.acquire(blocking=False):
            turns._lock.release()
        else:
            turns._abandoned = True


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_mark_abandoned)
