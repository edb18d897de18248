"""The package's exceptions."""

import sys
import warnings
from typing import Any

from awale import _core
from awale._common.text import counted


class AwaleError(Exception):
    """The base of the errors that this package raises. Nothing has changed when one is raised."""


class RulesError(AwaleError, ValueError):
    """An unknown, invalid or conflicting rule."""


class IllegalMoveError(AwaleError, ValueError):
    """A move, or another action, that the game does not allow now."""


class ParseError(AwaleError, ValueError):
    """Text that cannot be read."""


class CorruptDataError(AwaleError, ValueError):
    """Stored data that is damaged or inconsistent."""


class ArgumentError(AwaleError, ValueError):
    """An invalid argument that no other error describes."""


class NotFoundError(ArgumentError, FileNotFoundError):
    """A path with nothing at it. Callers may look for either base."""


class FileError(ArgumentError, OSError):
    """A file that the system would not read or write. Callers may look for either base."""

    def __init__(self, message: str, errno: int | None = None) -> None:
        super().__init__(message)
        self.errno = errno

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.errno), vars(self)


class EngineError(AwaleError, RuntimeError):
    """An outside engine could not start, died, hung or broke the rules."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped a long call. `partial` holds what was finished, or `None`."""

    partial: Any = None
    # How to go on.
    _advice = ""

    def __str__(self) -> str:
        kept = "" if self.partial is None else about_partial(self.partial)
        return ". ".join(filter(None, ["stopped early", f"{self._advice} {kept}".strip()]))


def about_partial(partial: object) -> str:
    """Tells how much an exception's `partial` holds, and how to get it if nothing caught it."""
    amount = getattr(partial, "_amount", "what was finished")
    if isinstance(partial, list):
        amount = counted(len(partial), "game")
    return (
        f"This exception's .partial holds {amount}. In a notebook, run this next: "
        "import sys; kept = sys.last_value.partial"
    )


def warn(*messages: str) -> None:
    """`UserWarning`s that point at the caller's own line, however deep they are raised."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("awale."):
        frame, level = frame.f_back, level + 1
    for message in messages:
        warnings.warn(message, stacklevel=level)


_core.use_classes(
    {kind.__name__: kind for kind in (*AwaleError.__subclasses__(), FileError, Interrupted)}
)
