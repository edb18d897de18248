"""A study's method and findings, in sentences that its intervals support."""

import math
from typing import Any

from awale._common.text import counted
from awale._stats.metrics import metric_named
from awale._stats.sums import holm
from awale._study import exports
from awale._study.entries import stored_cell
from awale._study.results import _Results

_MOST_NAMED = 12


def method(study: _Results) -> list[str]:
    settings, start = study.settings, study.settings.get("start", "the usual start")
    start = f"a list of {start['count']:,} starts in turn" if isinstance(start, dict) else start
    opening = (
        f", after {counted(n, 'random ply', 'random plies')}"
        if (n := settings["opening_plies"])
        else ""
    )
    texts = [
        f"Games were played with awale {settings['version']} and the seed {study.seed}, from "
        f"{start}{opening}. Each game drew the same random numbers under every rule set, so "
        "differences are tested in pairs. South moves first. A win scores 1 and a draw ½."
    ]
    texts += [_players(study, agent) for agent in study.agents]
    if precision := settings.get("precision"):
        widths = " and ".join(f"{name} to ±{width:g}" for name, width in precision.items())
        texts.append(f"An agent stopped early once it had measured {widths}.")
    if search := settings.get("search"):
        goals = " and ".join(f"{name} = {goal}" for name, goal in search["targets"].items())
        texts.append(
            f"These rule sets came closest to {goals} among {search['candidates']:,} candidates, "
            "which were screened in rounds. All figures here come from fresh games and freshly "
            "trained players, so the selection does not flatter them."
        )
    is_replicated = any(len(cell.replicates) > 1 for cell in study._cells.values())
    texts.append(
        "Intervals are 95%: Agresti and Coull's for rates, and otherwise Student's t with "
        "allowances for skewness and for values not yet seen. "
        + "Where there are replicates, each is widened to the t interval of the replicates' means "
        "(Ibragimov and Müller, 2010), so that it allows for training too. "
        * is_replicated
        + "The tables correct p-values over the variants, by Holm's method. The sentences call a "
        "difference found only if it survives that correction over all of an agent's variants "
        "and metrics together. Intervals are not corrected, and describe these players, not "
        "perfect play."
    )
    return texts


def _players(study: _Results, agent: str) -> str:
    stored = stored_cell(study.settings, study.baseline, agent)
    networks = study.settings["networks"].get(agent, {}).get(study.baseline, [])
    text = f"The entry “{agent}” played {exports.amount(study, agent)}."
    text += f" Under the baseline it was {_agent(stored)}."
    if len(study._cells[study.baseline, agent].replicates) > 1 and networks:
        efforts = " and ".join(dict.fromkeys(str(network.get("effort")) for network in networks))
        text += (
            " Each rule set had a network of its own in each replicate"
            if _differs(study, agent)
            else " Each replicate had a network of its own"
        )
        text += "." if "None" in efforts else f", trained by self-play at an effort of {efforts}."
    return text


def _differs(study: _Results, agent: str) -> bool:
    first, *others = study.settings["networks"][agent].values()
    return any(other != first for other in others)


def _agent(stored: dict[str, Any]) -> str:
    if stored["type"] == "Versus":
        return f"{_agent(stored['a'])} against {_agent(stored['b'])}, from both seats in turn"
    options = (
        f"{name}={'a trained network' if str(value).startswith('net-') else value}"
        for name, value in stored.items()
        if name != "type" and value is not None
    )
    return f"{stored['type']} ({', '.join(options)})"


def findings(study: _Results, agent: str) -> list[str]:
    rows, metrics = exports.rows_of(study), exports.shown(study, agent)
    variants = [variant for variant, its_agent in study._cells if its_agent == agent]
    tests = [rows[v, agent, m] for v in variants if v != study.baseline for m in metrics]
    tests = [row for row in tests if not math.isnan(row["p"])]
    for row, p in zip(tests, holm([row["p"] for row in tests]), strict=True):
        row["is_found"] = p < exports.SIGNIFICANT
    base = [rows[study.baseline, agent, name] for name in metrics[:3]]
    texts = [
        f"Under {study.baseline}, {'; '.join(f'{_name(r)} came to {_figure(r)}' for r in base)}."
    ]
    others = [variant for variant in variants if variant != study.baseline]
    for variant in others[:_MOST_NAMED]:
        texts.append(_against_the_baseline(study, [rows[variant, agent, name] for name in metrics]))
    if rest := len(others[_MOST_NAMED:]):
        texts.append(f"The table has the other {counted(rest, 'variant')}.")
    return [*texts, *filter(None, [exports.about_training(study, agent, rows)])]


def _against_the_baseline(study: _Results, rows: list[dict[str, Any]]) -> str:
    variant, agent = rows[0]["variant"], rows[0]["agent"]
    if "is_found" not in rows[0]:
        return f"Nothing can be claimed of {variant} against the baseline."
    found = [
        f"{_name(row)} {'rose' if row['difference'] > 0 else 'fell'}: {_figure(row, True)}"
        for row in rows
        if row["is_found"]
    ]
    text = f"Under {variant}, {'; '.join(found) or 'no difference could be detected'}."
    if not rows[0]["is_found"]:
        text += (
            f" The difference in {_name(rows[0])} was {_figure(rows[0], True)}, which after "
            "correction cannot be told from none."
        )
    if not math.isnan(share := study._rule_arose(variant, agent)):
        text += f" The rules differed at some point in {share:.1%} of the baseline's games."
    return text


def _name(row: dict[str, Any]) -> str:
    title = metric_named(row["metric"]).title
    is_plain = title.startswith("South") or title == row["metric"]
    return title if is_plain else f"“{title[0].lower()}{title[1:]}”"


def _figure(row: dict[str, Any], is_difference: bool = False) -> str:
    value, interval = exports.with_interval(row, is_difference)
    return f"{value} ({interval})"
