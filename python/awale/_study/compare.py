"""`compare`: checking a study's settings, and making its agents."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Mapping
from typing import Any, SupportsIndex

from awale._agents.base import Random
from awale._agents.expert import prepared
from awale._agents.naming import Variants, find_label, labelled_variants
from awale._agents.versus import Versus, seats
from awale._common.args import choice, flag, integer, real, seed_or_entropy, wrong_type
from awale._common.errors import ArgumentError, AwaleError, warn
from awale._common.files import StrPath
from awale._common.long_call import LongCall
from awale._core import Rules, __version__, check_memory
from awale._games.answers import require_same_answers, require_same_functions, sample_games
from awale._games.checkpoint import Checkpoint
from awale._games.games import Games, concat_later
from awale._games.plan import Plan
from awale._games.starts import Start, for_any_rules, stored_starts
from awale._runs.executor import Executor
from awale._runs.run import Run
from awale._stats.metrics import MILLION, MetricFunction, Metrics, checked_metrics
from awale._study.entries import Entries, Entry, labelled_entries, stored_entry
from awale._study.lineups import Lineups, listed_networks
from awale._study.measure import in_millionths
from awale._study.report.call import entry_code
from awale._study.rounds import Rounds
from awale._study.study import Study

# About a hundred moves, held twice while the parts are joined.
_BYTES_PER_KEPT_GAME = 250

Counts = SupportsIndex | Mapping[Any, SupportsIndex] | Iterable[SupportsIndex]


def compare(
    variants: Variants,
    agents: Entries = Random(),
    games: Counts = 10_000,
    *,
    replicates: SupportsIndex | None = None,
    metrics: Metrics = "default",
    baseline: Rules | str | None = None,
    seed: SupportsIndex | None = None,
    start: Start = None,
    opening_plies: SupportsIndex = 0,
    precision: Mapping[str, float] | None = None,
    path: StrPath | None = None,
    keep_games: bool = False,
    executor: Executor | None = None,
    threads: SupportsIndex | None = None,
    progress: bool | None = None,
) -> Study:
    """Let each agent play itself under each variant, and measure the games.

    Game `i` has the same random stream under every variant, so differences are tested in pairs.
    After Ctrl-C or an error, the exception's `partial` is a `Study` of the finished cells.

    Args:
        variants: A list of `Rules` or their texts, or a `{label: rules}` dict.
        agents: One entry, a list, or a `{label: entry}` dict. An entry is an agent, a `Versus`, or
            a function from `Rules` to either, such as `aw.expert`.
        games: How many in each cell, or a `{agent label: count}` dict.
        replicates: How many times each variant's expert is trained afresh. They share `games`.
            `None` is 12, and 1 for agents that train nothing.
        metrics: "default", "all", "research", or a list of names. It may be, or hold, a dict
            `{name: function}`, where the function gets a `Games` and returns a number a game.
        baseline: The variant that the others are tested against. `None` is the first.
        seed: From 0 to 2**64 - 1. `None` draws one, which the study records.
        start: A position, or a list or array of them, which the games go through in turn.
        opening_plies: How many plies at the start of each game are random.
        precision: `{metric: half-width}`. An agent stops once its contrasts, or a lone variant's
            estimates, are that precise. `games` is then the most to play.
        path: A folder of checkpoints. The same call resumes; more games, replicates or
            variants extend it.
        keep_games: Keeps every game for `Study.games`. Otherwise memory does not grow with `games`.
        executor: A `concurrent.futures.Executor` or a Dask `Client`. The figures do not change.
        threads: `None` is every core that this process may use; with an executor, one a task.
        progress: `None` shows a bar after a second, in a terminal or a notebook.
    """
    rule_sets, entries = labelled_variants(variants), labelled_entries(agents)
    counts, measured = _checked_counts(games, entries), checked_metrics(metrics)
    replicates = None if replicates is None else integer("replicates", replicates, 1, 10_000)
    checkpoint = None if path is None else Checkpoint(path)
    run, keep_games = Run(threads, progress, checkpoint, executor), flag("keep_games", keep_games)
    seed = seed_or_entropy(checkpoint.seed_or(seed) if checkpoint else seed)
    baseline = (
        next(iter(rule_sets)) if baseline is None else find_label("baseline", baseline, rule_sets)
    )
    plans = _plans({baseline: rule_sets[baseline]} | rule_sets, seed, start, opening_plies)
    settings: dict[str, Any] = {
        "variants": {label: str(rules) for label, rules in rule_sets.items()},
        "agents": {},
        "games": counts,
        "metrics": list(measured),
        "baseline": baseline,
        "seed": seed,
        "opening_plies": plans[baseline].opening_plies,
        "version": __version__,
    }
    if start is not None:
        settings["start"] = stored_starts(plans[next(iter(rule_sets))].starts)
    if precision is not None:
        settings["precision"] = _checked_precision(precision, [*measured, "a_score"])
    total = len(rule_sets) * sum(counts.values())
    if keep_games:
        way_out = "pass keep_games=False: aw.selfplay with the same seed plays any of them again"
        check_memory(f"{total:,} games with their moves", _BYTES_PER_KEPT_GAME * total, way_out)
    if checkpoint:
        _hold_to(checkpoint, settings, entries, keep_games)
    functions = {name: function for name, function in measured.items() if function is not None}
    rounds = Rounds(settings, plans, {}, functions, keep_games)
    with LongCall(partial=lambda _: rounds.study(concat_later)), run:
        rounds.players = lineups = Lineups(plans, seed, replicates, checkpoint).of(entries, counts)
        settings["replicates"] = {label: len(each[baseline]) for label, each in lineups.items()}
        codes = {label: entry_code(each, rule_sets) for label, each in lineups.items()}
        settings["call"] = {"agents": codes, "replicates": replicates, "keep_games": keep_games}
        _settle_metrics(rounds)
        _prepare(run, rounds)
        settings["agents"] = {n: stored_entry(entry, lineups[n]) for n, entry in entries.items()}
        networks = {label: listed_networks(each) for label, each in lineups.items()}
        settings["networks"] = {n: each for n, each in networks.items() if any(each.values())}
        rounds.play(run)
        study = rounds.study(Games.concat)
    assert study is not None
    warn(*study.warnings)
    return study


def _hold_to(
    checkpoint: Checkpoint, settings: dict[str, Any], entries: Iterable[str], keep_games: bool
) -> None:
    """More games, variants and agents may follow. Nothing else may change."""
    checkpoint.expect("of", value="compare")
    checkpoint.expect("keep_games", value=keep_games)
    for name in "baseline", "seed", "start", "opening_plies":
        checkpoint.expect(name, value=settings.get(name))
    # An ending that a later release adds needs nothing stored.
    stored = checkpoint.settings.get("metrics", settings["metrics"])
    metrics = [n for n in settings["metrics"] if n in stored or not n.startswith("ends_by_")]
    checkpoint.expect("metrics", value=metrics)
    checkpoint.expect_all("agents", entries)
    checkpoint.expect_all("variants", settings["variants"])
    for label, rules in settings["variants"].items():
        checkpoint.expect("variants", label, value=rules)


def _prepare(run: Run, rounds: Rounds) -> None:
    """Checks the user's functions against a checkpoint, and trains the experts."""
    cells = [
        (each, replicate, rounds.plans[variant].rules)
        for lineup in rounds.players.values()
        for variant, each in lineup.items()
        for replicate in range(len(each))
    ]
    agents = [(agent, rules) for each, r, rules in cells for agent in seats(each[r])]
    require_same_functions(run, agents)
    for name, function in rounds.functions.items() if run.folder else ():
        ask = functools.partial(_sample_values, name, function, cells[0][2])
        require_same_answers(run, f"the metric {name!r}", ask, 10 / MILLION)
    ready = iter(prepared(run, agents))
    # In place: these are the lists that `rounds.players` holds.
    for each, r, _ in cells:
        each[r] = Versus(next(ready), next(ready)) if isinstance(each[r], Versus) else next(ready)


def _sample_values(name: str, function: MetricFunction, rules: Rules) -> list[float]:
    try:
        return list(in_millionths(name, function, sample_games(rules, 32)) / MILLION)
    except Exception:
        # It may need the labels of the study's own games.
        return []


def _plans(
    variants: dict[str, Rules], seed: int, start: Start, opening_plies: SupportsIndex
) -> dict[str, Plan]:
    plans, start, opening_plies = {}, for_any_rules(start), integer("opening_plies", opening_plies)
    for label, rules in variants.items():
        try:
            plans[label] = Plan.checked(
                Random(),  # each round puts in its own players
                rules=rules,
                seed=seed,
                start=start,
                opening_plies=opening_plies,
                in_turn=True,
            )
        except AwaleError as error:
            raise type(error)(f"start is not valid under {label!r}: {error}") from None
    return plans


def _settle_metrics(rounds: Rounds) -> None:
    """Adds `a_score` for a `Versus`, and refuses what would measure nothing."""
    metrics = rounds.settings["metrics"]
    if any(map(rounds.is_paired, rounds.players)) and "a_score" not in metrics:
        metrics.append("a_score")
    for label in rounds.players:
        games, pair = rounds.settings["games"][label], 1 + rounds.is_paired(label)
        if games % pair:
            raise ArgumentError(f"games must be even for {label!r}, which plays both seats in turn")
        if games < (least := pair * rounds.settings["replicates"][label]):
            raise ArgumentError(
                f"games is shared among the replicates, so {label!r} needs at least {least:,}"
            )
        if not rounds.metrics_of(label):
            raise ArgumentError(
                f"the agent {label!r} gives none of the metrics {', '.join(metrics)}: "
                "add one that needs no score"
            )
    for name in rounds.settings.get("precision", {}):
        if not any(name in rounds.metrics_of(label) for label in rounds.players):
            raise ArgumentError(f"precision names {name}, which none of these agents gives")


def _checked_precision(precision: object, metrics: list[str]) -> dict[str, float]:
    if not isinstance(precision, Mapping):
        raise wrong_type("precision", 'a dict, such as {"south_score": 0.01}', precision)
    return {
        choice("metric in precision", name, metrics): real(f"precision[{name!r}]", width, low=1e-9)
        for name, width in precision.items()
    }


def _checked_counts(games: Any, agents: dict[str, Entry]) -> dict[str, int]:
    if isinstance(games, Mapping):
        known = {label: stored_entry(entry, {}) for label, entry in agents.items()}
        counts = {find_label("agent in games", key, known): n for key, n in games.items()}
    elif isinstance(games, list | tuple) or getattr(games, "ndim", 0) == 1:
        if len(games) != len(agents):
            raise ArgumentError(f"games has {len(games)} counts, for {len(agents)} agents")
        counts = dict(zip(agents, games, strict=True))
    else:
        return dict.fromkeys(agents, integer("games", games, low=1))
    for label in agents:
        if label not in counts:
            raise ArgumentError(f"games has no count for the agent {label!r}")
    return {label: integer(f"games[{label!r}]", counts[label], low=1) for label in agents}
