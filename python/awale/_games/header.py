"""The JSON at the head of a manifest or a shard: format, version and rules."""

import json
import operator
import re
from typing import Any

import numpy as np

from awale._common.errors import CorruptDataError, RulesError
from awale._core import Rules, __version__
from awale._games.fields import Layout, Layouts, require_own_column

FORMAT_VERSION = 2


def new_header(kind: str, rules: Rules) -> dict[str, Any]:
    return {"format": kind, "format_version": FORMAT_VERSION, "rules": rules.to_dict()}


def stored_columns(own: Layouts) -> list[dict[str, Any]]:
    return [
        {"name": name, "dtype": dtype, "shape": list(shape)} for name, (dtype, shape) in own.items()
    ]


def read_columns(header: dict[str, Any]) -> Layouts:
    try:
        own = {}
        for each in header.get("columns", []):
            name, dtype = entry(each, "name", str), entry(each, "dtype", str)
            if not re.fullmatch(r"[<|][biuf][1248]", dtype):
                raise ValueError(f"{dtype[:80]!r} is no dtype")
            own[name] = Layout(np.dtype(dtype).str, tuple(map(operator.index, each["shape"])))
            require_own_column(name, own[name])
        return own
    except (KeyError, TypeError, ValueError) as error:
        raise CorruptDataError(f'its "columns" are not valid: {error}') from None


def read_header(text: bytes, kind: str) -> tuple[dict[str, Any], Rules]:
    try:
        header = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise CorruptDataError(f"it does not hold valid JSON ({error})") from None
    if not isinstance(header, dict) or header.get("format") != kind:
        raise CorruptDataError(f'its "format" is not "{kind}"')
    version = whole_number(header, "format_version", low=1)
    if version > FORMAT_VERSION:
        raise CorruptDataError(
            f"it has format version {version}, which is newer than the version {FORMAT_VERSION} "
            f"that awale {__version__} reads: upgrade awale"
        )
    try:
        return header, Rules("abapa", **entry(header, "rules", dict))
    except (RulesError, TypeError, UnicodeError) as error:
        raise CorruptDataError(f"its rules are not valid: {error}") from None


def entry(table: dict[str, Any], name: str, *kinds: type) -> Any:
    """The value of a required key, which has exactly one of these types."""
    if name not in table:
        raise CorruptDataError(f'"{name}" is missing')
    if type(table[name]) not in kinds:
        raise CorruptDataError(f'"{name}" cannot be {json.dumps(table[name])[:80]}')
    return table[name]


def whole_number(table: dict[str, Any], name: str, low: int = 0, high: int = 2**63 - 1) -> int:
    number: int = entry(table, name, int)
    if not low <= number <= high:
        raise CorruptDataError(f'"{name}" must be from {low} to {high}, not {str(number)[:80]}')
    return number


def as_stored(value: Any) -> Any:
    """What is read back once `value` has been written as JSON."""
    return json.loads(json.dumps(value))
