"""What a picture shows over the mover's pits: an analysis, a policy or labels."""

import dataclasses
import math
import numbers
from collections.abc import Mapping
from itertools import islice
from typing import Any, TypeGuard

from awale._common.args import integer, is_collection, wrong_type
from awale._common.errors import ArgumentError
from awale._common.text import letter, printable
from awale._core import Position

_LONGEST_LABEL = 8


@dataclasses.dataclass
class Overlay:
    """Labels and shares by the mover's pit, and a sentence about them."""

    labels: dict[int, str] = dataclasses.field(default_factory=dict)
    shares: dict[int, float] = dataclasses.field(default_factory=dict)
    summary: str = ""


def read_overlay(analysis: object, position: Position) -> Overlay:
    """From an agent's analysis, a table's probe, or a value for each pit as a list or a dict."""
    if analysis is None:
        return Overlay()
    if hasattr(analysis, "policy") and hasattr(analysis, "move") and hasattr(analysis, "value"):
        overlay = read_overlay(analysis.policy, position)
        overlay.summary = f"Best move: {letter(position.player, analysis.move)}"
        if analysis.value is not None and math.isfinite(analysis.value):
            overlay.summary += f", value {analysis.value:+.2f}"
        if (scores := getattr(analysis, "move_scores", None)) is not None and (
            known := _by_pit(scores, position)
        ):
            overlay.labels = {pit: f"{score:+z.1f}" for pit, score in known.items()}
            overlay.summary += ". Each pit shows its score in seeds"
        return overlay
    values = _by_pit(getattr(analysis, "moves", analysis), position)
    shares = {p: float(v) for p, v in values.items() if _is_share(v)}
    if len(shares) == len(values) and sum(shares.values()) < 1.01:
        shares = {pit: share for pit, share in shares.items() if share > 0}
        return Overlay({pit: f"{share:.0%}" for pit, share in shares.items()}, shares)
    return Overlay({pit: _label(value) for pit, value in values.items()})


def _is_share(value: Any) -> TypeGuard[float]:
    return isinstance(value, numbers.Real) and not value < 0 and value <= 1


def _by_pit(given: object, position: Position) -> dict[int, object]:
    pits = position.rules.pits
    if isinstance(given, Mapping):
        letters = {letter(position.player, pit): pit for pit in range(pits)}
        for key in given:
            if isinstance(key, str) and key not in letters:
                raise ArgumentError(f"the mover's pits are {', '.join(letters)}, not {key[:20]!r}")
        keyed = ((letters[k] if isinstance(k, str) else k, value) for k, value in given.items())
        values = {integer("a pit", pit, high=pits - 1): value for pit, value in keyed}
    elif is_collection(given) and not isinstance(given, str | bytes):
        values = dict(enumerate(islice(given, pits + 1)))
        if len(values) != pits:
            raise ArgumentError(f"analysis must have a value for each of the mover's {pits} pits")
    else:
        raise wrong_type("analysis", "an agent's analysis, or a value for each pit", given)
    plain = {pit: _plain(value) for pit, value in values.items()}
    return {pit: value for pit, value in plain.items() if value is not None and value == value}


def _plain(value: object) -> object:
    """numpy's and torch's numbers as Python's."""
    return value.tolist() if hasattr(value, "tolist") else value


def _label(value: object) -> str:
    if isinstance(value, tuple | list) and len(value) == 2:
        return "…".join(dict.fromkeys(map(_label, value)))
    return f"{value:.3g}" if isinstance(value, float) else printable(value, _LONGEST_LABEL)
