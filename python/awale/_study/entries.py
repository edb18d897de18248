"""The entries of a study's `agents`: an agent, a `Versus`, or a function that makes either."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from awale._agents.base import checked_agent
from awale._agents.naming import agent_label, labelled
from awale._agents.versus import Players, Versus
from awale._networks.network import Network

Entry = Players | Callable[..., Players]
Entries = Entry | Iterable[Entry] | Mapping[Any, Entry]
# By variant, the players of each replicate.
Lineup = dict[str, list[Players]]


def labelled_entries(entries: Entries) -> dict[str, Entry]:
    def check(entry: Any) -> Any:
        if isinstance(entry, Network):
            raise TypeError("a network is no agent: write aw.AlphaBeta(8, evaluation=net)")
        if isinstance(entry, Versus) or (callable(entry) and not isinstance(entry, type)):
            return entry
        return checked_agent("each of agents", entry)

    return labelled("agent", entries, check, agent_label)


def stored_entry(entry: Entry, lineup: Lineup) -> dict[str, Any]:
    """The settings of its first replicate."""
    each = {variant: players[0]._settings() for variant, players in lineup.items()}
    first = next(iter(each.values()), None if callable(entry) else entry._settings())
    is_replicated = any(len(players) > 1 for players in lineup.values())
    if callable(entry) or is_replicated or any(settings != first for settings in each.values()):
        return {"type": "function", "variants": each}
    return dict(first or {})


def stored_cell(settings: dict[str, Any], variant: str, agent: str) -> dict[str, Any]:
    """The settings of whoever played one cell."""
    entry = settings["agents"][agent]
    found: dict[str, Any] = entry["variants"][variant] if entry.get("type") == "function" else entry
    return found


def networks_differ(settings: dict[str, Any], agent: str, *variants: str) -> bool:
    """Whether these variants were played with different networks."""

    def names(stored: Any) -> list[object]:
        if not isinstance(stored, dict):
            return []
        own = [stored.get("evaluation"), stored.get("evaluator") and stored.get("name")]
        inner = [name for value in stored.values() for name in names(value)]
        return [name for name in own if name not in (None, False, "material")] + inner

    listed = settings.get("networks", {}).get(agent, {})
    each = [(listed.get(v), names(stored_cell(settings, v, agent))) for v in variants]
    return any(found != each[0] for found in each)
