"""Variants as a grid of options, and the effects that a full grid can measure."""

import itertools
import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from awale._core import Rules

_MOST_NAMED = 3


class Term(NamedTuple):
    """A main effect or an interaction, as a sum over variants with signs."""

    name: str
    order: int
    # By the place of each of its options: the level that it measures.
    levels: dict[int, Any]
    # How many differences, or differences of differences, it adds up.
    differences: int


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
        # Each level as the text of the rules has it.
        self.texts: dict[str, dict[Any, str]] = {
            name: {options[label][name]: it._option_text(name) for label, it in variants.items()}
            for name in self.levels
        }

    def level_text(self, option: str, level: object) -> str:
        return f"{option}={self.texts[option][level]}"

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
            f'"{" ".join(map(self.level_text, self.levels, place))}"'
            for place in itertools.islice(missing, _MOST_NAMED)
        ]
        more = f" and {count - _MOST_NAMED:,} more" if count > _MOST_NAMED else ""
        return f"it lacks {', '.join(named)}{more}"

    def terms(self) -> list[Term]:
        """Each level against its option's first, and then the interactions of two options."""
        options, terms = list(self.levels.items()), []
        for order in 1, 2:
            for chosen in itertools.combinations(range(len(options)), order):
                names, values = zip(*(options[index] for index in chosen), strict=True)
                count = len(self.places) // math.prod(map(len, values))
                for levels in itertools.product(*(each[1:] for each in values)):
                    name = " & ".join(map(self.level_text, names, levels))
                    terms.append(Term(name, order, dict(zip(chosen, levels, strict=True)), count))
        return terms

    def weights(self, labels: Iterable[str], terms: list[Term]) -> list[list[tuple[int, bool]]]:
        """For each variant, the index of each term that it is in, and whether it is added."""
        rows = [self.places[label] for label in labels]
        # By option and level: 1 for each variant that has it, and -1 for those with the first.
        signs = {
            (index, level): np.array([(p[index] == level) - (p[index] == levels[0]) for p in rows])
            for index, levels in enumerate(self.levels.values())
            for level in levels[1:]
        }
        weights: list[list[tuple[int, bool]]] = [[] for _ in rows]
        for index, term in enumerate(terms):
            product = math.prod((signs[each] for each in term.levels.items()), start=np.ones(1))
            for variant in np.flatnonzero(product).tolist():
                weights[variant].append((index, bool(product[variant] > 0)))
        return weights
