"""The unit of work of every long run."""

import abc
from typing import Any, BinaryIO, Generic, Self, TypeVar

from awale._common.long_call import LongCall

State = TypeVar("State")

# A unit of a run with a folder stops to be stored this often, so that a kill loses little.
SECONDS_BETWEEN_SAVES = 20.0


class Unit(abc.ABC, Generic[State]):
    """Work that any process can do, from nothing or from where it stopped. It pickles.

    Its state is the work so far, and its result is its last state. Only a unit that is stored needs
    the last three methods.
    """

    @property
    @abc.abstractmethod
    def size(self) -> int:
        """What it counts for on the progress bar."""

    @property
    @abc.abstractmethod
    def identity(self) -> dict[str, Any]:
        """All that decides its result, ready for JSON."""

    @property
    def width(self) -> int:
        """How many threads it can keep busy."""
        return 1

    @property
    def resumes(self) -> bool:
        """Whether unfinished work is worth storing."""
        return True

    @property
    def company(self) -> int | None:
        """`None` unless it runs users' code, which belongs on the thread that made the call. It is
        then given to `work_together`, with later units of about this size in all."""
        return None

    @abc.abstractmethod
    def work(self, state: State | None, seconds: float | None, call: LongCall) -> State:
        """Does some more, for about `seconds` if given. After Ctrl-C, `partial` may be a state."""

    def work_together(
        self, jobs: list[tuple[Self, State | None]], seconds: float | None, call: LongCall
    ) -> list[State]:
        """The new states of itself, which is the first of `jobs`, and perhaps of the next few."""
        return [self.work(jobs[0][1], seconds, call)]

    @abc.abstractmethod
    def is_finished(self, state: State) -> bool: ...

    def received(self, result: State) -> State:
        """Runs in the calling process, on the calling thread, before a new result is stored."""
        return result

    def file_name(self, finished: bool) -> str:
        """Where a run's folder keeps its result, or a state before that."""
        raise NotImplementedError

    def write(self, state: State, file: BinaryIO) -> None:
        """Writes the state with a checksum and with the unit's identity."""
        raise NotImplementedError

    def read(self, file: BinaryIO) -> State:
        """Raises `CorruptDataError` if the file is damaged, or is that of another unit."""
        raise NotImplementedError
