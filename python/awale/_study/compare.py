"""`compare`: checking a study's settings, and making its agents."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Mapping
from typing import Any, SupportsIndex

from awale._agents.base import Random
from awale._agents.naming import Variants, find_label, labelled_variants
from awale._common.args import choice, flag, integer, real, seed_or_entropy, wrong_type
from awale._common.errors import ArgumentError, AwaleError, warn
from awale._common.executor import Executor, checked_executor
from awale._common.files import StrPath
from awale._common.long_call import LongCall
from awale._core import Rules, __version__, check_memory
from awale._games.games import Games, concat_later
from awale._games.selfplay import Plan
from awale._games.starts import Start, are_alike, for_any_rules, stored_starts
from awale._networks.context import Context
from awale._runs.checkpoint import Checkpoint
from awale._runs.schedule import Schedule
from awale._stats.metrics import Metrics, checked_metrics
from awale._study.entries import Entries, Entry, Maker, labelled_entries, stored_entry
from awale._study.run import Run
from awale._study.study import Study

# About a hundred moves, held twice while the parts are joined.
_BYTES_PER_KEPT_GAME = 250

Counts = SupportsIndex | Mapping[Any, SupportsIndex] | Iterable[SupportsIndex]


def compare(
    variants: Variants,
    agents: Entries = Random(),
    games: Counts = 10_000,
    *,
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
        metrics: "default", "all", "research", or a list of names. It may be, or hold, a dict
            `{name: function}`, where the function gets a `Games` and returns a number a game.
        baseline: The variant that the others are tested against. `None` is the first.
        seed: From 0 to 2**64 - 1. `None` draws one, which the study records.
        start: A position, or a list or array of them, which the games go through in turn.
        opening_plies: How many plies at the start of each game are random.
        precision: `{metric: half-width}`. An agent stops once its contrasts, or a lone variant's
            estimates, are that precise. `games` is then the most to play.
        path: A folder of checkpoints. The same call resumes; more games or variants extend it.
        keep_games: Keeps every game for `Study.games`. Otherwise memory does not grow with `games`.
        executor: A `concurrent.futures.Executor` or a Dask `Client`. The figures do not change.
        threads: `None` is every core that this process may use; with an executor, one a task.
        progress: `None` shows a bar after a second, in a terminal or a notebook.
    """
    rule_sets, entries = labelled_variants(variants), labelled_entries(agents)
    counts, measured = _checked_counts(games, entries), checked_metrics(metrics)
    checkpoint = None if path is None else Checkpoint(path)
    seed = seed_or_entropy(checkpoint.seed_or(seed) if checkpoint else seed)
    plans = _plans(rule_sets, seed, start, opening_plies)
    first = next(iter(plans.values()))
    settings: dict[str, Any] = {
        "variants": {label: str(rules) for label, rules in rule_sets.items()},
        "agents": {},
        "games": counts,
        "metrics": list(measured),
        "baseline": _checked_baseline(baseline, rule_sets),
        "seed": seed,
        "opening_plies": first.opening_plies,
        "version": __version__,
    }
    if start is not None:
        settings["start"] = stored_starts(first.starts)
    if precision is not None:
        settings["precision"] = _checked_precision(precision, [*measured, "a_score"])
    keep_games, executor = flag("keep_games", keep_games), checked_executor(executor)
    total = len(rule_sets) * sum(counts.values())
    if keep_games:
        way_out = "pass keep_games=False: aw.selfplay with the same seed plays any of them again"
        check_memory(f"{total:,} games with their moves", _BYTES_PER_KEPT_GAME * total, way_out)
    call = LongCall(threads, progress, total=total, partial=lambda _: run.study(concat_later))
    fixed = {
        name: settings.get(name)
        for name in ("variants", "metrics", "baseline", "seed", "start", "opening_plies")
    }
    fixed |= {"of": "compare", "keep_games": keep_games}

    varies = are_alike(first.starts, first.opening_plies)
    maker = Maker(rule_sets, entries, counts, Context(call.threads, progress), varies)
    with contextlib.ExitStack() as stack:
        with LongCall(partial=lambda _: None):
            maker.make_all(checkpoint, fixed, stack)
        settings["agents"] = {
            label: stored_entry(entry, maker.players[label]) for label, entry in entries.items()
        }
        functions = {name: function for name, function in measured.items() if function is not None}
        run = Run(settings, plans, maker.players, functions, keep_games)
        _settle_metrics(run)
        with call:
            run.play(Schedule(executor, call, checkpoint))
            study = run.study(Games.concat)
    assert study is not None
    warn(*study.warnings)
    return study


def _plans(
    variants: dict[str, Rules], seed: int, start: Start, opening_plies: SupportsIndex
) -> dict[str, Plan]:
    plans, start, opening_plies = {}, for_any_rules(start), integer("opening_plies", opening_plies)
    for label, rules in variants.items():
        try:
            plans[label] = Plan.checked(
                Random(),
                rules=rules,
                seed=seed,
                start=start,
                opening_plies=opening_plies,
                in_turn=True,
            )
        except AwaleError as error:
            raise type(error)(f"start is not valid under {label!r}: {error}") from None
    return plans


def _settle_metrics(run: Run) -> None:
    """Adds `a_score` for a `Versus`, and refuses what would measure nothing."""
    metrics = run.settings["metrics"]
    if any(map(run.is_paired, run.players)) and "a_score" not in metrics:
        # Last, since a checkpoint's parts hold the metrics by their places.
        metrics.append("a_score")
    for label in run.players:
        if not run.metrics_of(label):
            raise ArgumentError(
                f"the agent {label!r} gives none of the metrics {', '.join(metrics)}: "
                "add one that needs no score"
            )
    for name in run.settings.get("precision", {}):
        if not any(name in run.metrics_of(label) for label in run.players):
            raise ArgumentError(f"precision names {name}, which none of these agents gives")


def _checked_precision(precision: object, metrics: list[str]) -> dict[str, float]:
    if not isinstance(precision, Mapping):
        raise wrong_type("precision", 'a dict, such as {"south_score": 0.01}', precision)
    return {
        choice("metric in precision", name, metrics): real(f"precision[{name!r}]", width, low=1e-9)
        for name, width in precision.items()
    }


def _checked_baseline(baseline: object, variants: dict[str, Rules]) -> str:
    return next(iter(variants)) if baseline is None else find_label("baseline", baseline, variants)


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
