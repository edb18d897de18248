"""Variants as a grid of options, and the effects that a full grid can measure."""

import itertools
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from awale._common.text import option_text
from awale._core import Rules

_MOST_NAMED = 3


class Term(NamedTuple):
    """A main effect or an interaction, as a sum over variants with signs."""

    name: str
    order: int
    # Each variant that takes part, with whether it is added.
    signs: dict[str, bool]

    @property
    def differences(self) -> int:
        """How many differences, or differences of differences, it adds up."""
        return len(self.signs) >> self.order


class Grid:
    def __init__(self, variants: Mapping[str, Rules]) -> None:
        options = {label: rules.to_dict() for label, rules in variants.items()}
        seen = {
            name: list(dict.fromkeys(each[name] for each in options.values()))
            for name in Rules().to_dict()
        }
        # The options that vary, each with its levels in the order that they appear.
        self.levels: dict[str, list[Any]] = {
            name: found for name, found in seen.items() if len(found) > 1
        }
        self.places = {
            label: tuple(each[name] for name in self.levels) for label, each in options.items()
        }

    def fault(self) -> str | None:
        """Why it is no full grid, if it is not."""
        held = {place: label for label, place in self.places.items()}
        if not self.levels:
            return "no option varies"
        for label, place in self.places.items():
            if held[place] != label:
                return f"{label!r} and {held[place]!r} are the same rules"
        if not (count := math.prod(map(len, self.levels.values())) - len(held)):
            return None
        missing = (place for place in itertools.product(*self.levels.values()) if place not in held)
        named = [
            f'"{" ".join(map(level_text, self.levels, place))}"'
            for place in itertools.islice(missing, _MOST_NAMED)
        ]
        more = f" and {count - _MOST_NAMED:,} more" if count > _MOST_NAMED else ""
        return f"it lacks {', '.join(named)}{more}"

    def terms(self) -> list[Term]:
        """Each level against its option's first, and then the interactions of two options."""
        options = list(self.levels.items())
        return [
            self._term(
                {
                    index: (*options[index], level)
                    for index, level in zip(chosen, levels, strict=True)
                }
            )
            for order in (1, 2)
            for chosen in itertools.combinations(range(len(options)), order)
            for levels in itertools.product(*(options[index][1][1:] for index in chosen))
        ]

    def _term(self, factors: dict[int, tuple[str, list[Any], Any]]) -> Term:
        signs = {}
        for label, place in self.places.items():
            each = [
                (place[i] == level) - (place[i] == levels[0])
                for i, (_, levels, level) in factors.items()
            ]
            if sign := math.prod(each):
                signs[label] = sign > 0
        name = " & ".join(level_text(option, level) for option, _, level in factors.values())
        return Term(name, len(factors), signs)


def level_text(option: str, level: object) -> str:
    return f"{option}={option_text(level)}"
