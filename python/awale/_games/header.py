"""The JSON at the head of a manifest or a shard: format, version and rules."""

import json
from typing import Any

from awale._core import Rules, __version__
from awale._runtime.errors import CorruptDataError, RulesError

FORMAT_VERSION = 1


def new_header(kind: str, rules: Rules) -> dict[str, Any]:
    return {"format": kind, "format_version": FORMAT_VERSION, "rules": rules.to_dict()}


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
            f"that awale {__version__} reads: pip install --upgrade awale"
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
