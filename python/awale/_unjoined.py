"""Games whose parts are joined only when they are first used."""

from collections.abc import Iterable
from typing import Any

from awale._games import Games


class Unjoined(Games):
    """For an interrupted call's `partial`: a join takes longer than Ctrl-C should wait.

    At its first use it becomes a plain `Games`.
    """

    def __init__(self, parts: Iterable[Games]) -> None:
        self._parts = list(parts)

    def __getattr__(self, name: str) -> Any:
        # pickle and copy probe for their hooks before there are any parts.
        if name.startswith("__"):
            raise AttributeError(name)
        joined = Games.concat(self._parts)
        self.__dict__, self.__class__ = vars(joined), Games  # type: ignore[assignment]
        return getattr(joined, name)
