"""The agent that plays from an endgame table."""

import dataclasses
from typing import Any, Self

from awale import _core
from awale._agents.base import Agent, checked_agent
from awale._agents.labels import LABELS
from awale._common.args import wrong_type
from awale._common.errors import ArgumentError
from awale._tables.tablebase import Tablebase


@dataclasses.dataclass(frozen=True, repr=False)
class Perfect(Agent):
    """From a fresh position, played to the end, it gets at least `low` against any opponent.

    Its policy is even over the moves that keep `low` and bring it nearer, and among those the best
    `high`. Its value is the mean of the two results (+1, 0 or -1) that the bounds give.

    Args:
        tablebase: A table built with `playable=True`.
        fallback: Plays the positions with too many seeds, which are otherwise an error.
    """

    tablebase: Tablebase
    _: dataclasses.KW_ONLY
    fallback: Agent | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.tablebase, Tablebase):
            raise wrong_type("tablebase", "a Tablebase", self.tablebase)
        if not self.tablebase.playable:
            raise ArgumentError(
                "Perfect needs a table built with playable=True: with values alone it could "
                "circle among equal moves"
            )
        if self.fallback is not None:
            checked_agent("fallback", self.fallback)

    def _native(self, rules: _core.Rules) -> _core.NativeAgent:
        table = self.tablebase._native
        table.require_serves(rules)
        fallback = None if self.fallback is None else self.fallback._native(rules)
        return _core.NativeAgent.perfect(table, fallback)

    @property
    def _rules(self) -> _core.Rules:
        return (self.fallback and self.fallback._rules) or self.tablebase.rules

    @property
    def _labels(self) -> frozenset[str]:
        return self.fallback._labels if self.fallback else self._possible_labels

    _possible_labels = frozenset(LABELS)

    def _varied(self) -> Self:
        return self.replace(fallback=self.fallback and self.fallback._varied())

    def _settings(self) -> dict[str, Any]:
        settings = super()._settings()
        fallback = settings["fallback"]
        if fallback is not None and fallback.get("evaluator"):
            # It runs that evaluator, so it too needs the name to be stored.
            settings |= {"evaluator": True, "name": fallback["name"]}
        return settings
