"""The Python code that repeats a study."""

from typing import Any

from awale._agents.code import agent_code
from awale._core import Rules
from awale._stats.metrics import GROUPS, METRICS
from awale._study.entries import Lineup


def entry_code(lineup: Lineup, variants: dict[str, Rules]) -> str | None:
    """One expression that gives all these players, if there is one."""
    try:
        found = {agent_code(players, variants[v]) for v, each in lineup.items() for players in each}
    except LookupError:
        return None
    return found.pop() if len(found) == 1 else None


def study_code(settings: dict[str, Any]) -> tuple[str, list[str]]:
    """The call, and what it cannot name. Each of those is a variable for the reader to fill in."""
    unnamed: list[str] = []

    def variable(name: str, what: str) -> str:
        unnamed.append(f"{name}_{len(unnamed) + 1} is {what}")
        return f"{name}_{len(unnamed)}"

    agents = {
        label: code or variable("agent", f"the entry {label!r}: a function, a network or a table")
        for label, code in settings["call"]["agents"].items()
    }
    metrics = [
        repr(name)
        if name in METRICS
        else f"{{{name!r}: {variable('metric', f'the function of {name!r}')}}}"
        for name in settings["metrics"]
    ]
    usual = [name for name in settings["metrics"] if name != "a_score"]
    groups = [repr(group) for group, names in GROUPS.items() if list(names) == usual]
    options = {"metrics": groups[0] if groups else f"[{', '.join(metrics)}]"}
    given = settings | settings["call"]
    names = "replicates", "baseline", "start", "opening_plies", "precision", "keep_games"
    options |= {name: repr(given[name]) for name in names if given.get(name)}
    options["seed"] = repr(settings["seed"])
    if isinstance(start := settings.get("start"), dict):
        options["start"] = variable("starts", f"the list of {start['count']:,} starts")
    tables = {n: repr(text) for n, text in settings["variants"].items()}, agents
    lines = [
        "{\n" + "".join(f"        {label!r}: {code},\n" for label, code in table.items()) + "    }"
        for table in tables
    ]
    lines += [repr(settings["games"]), *(f"{name}={code}" for name, code in options.items())]
    arguments = "".join(f"    {line},\n" for line in lines)
    return f"import awale as aw\n\nstudy = aw.compare(\n{arguments})", unnamed
