"""Labelled data: how fast it is made, how good it is, and storing and reading it."""

import functools
import shutil
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

import awale as aw
import awale.envs
import numpy as np

from benches.measure import (
    PAIRS,
    Report,
    Spread,
    Yardstick,
    best_rate,
    peak_bytes,
    per_second,
    proven_moves,
    seconds,
)

RULES, NET = "awale_ci", aw.Network.load("awale_ci-1")
ONE: dict[str, Any] = {"seed": 0, "threads": 1}


def time_ratio(job: Callable[[], object], peer: Callable[[], object], pairs: int = 5) -> float:
    return median(seconds(job) / seconds(peer) for _ in range(pairs))


def run(report: Report, yardstick: Yardstick) -> None:
    _teachers(report)
    with tempfile.TemporaryDirectory() as folder:
        _storing(report, yardstick, Path(folder))
        _memory(report, Path(folder))
    _sb3(report)


def _expert(depth: int) -> aw.Agent:
    return aw.AlphaBeta(depth, evaluation=NET, temperature=0.5, temperature_plies=20)


def _teachers(report: Report) -> None:
    table = aw.Tablebase.build(12, RULES)
    obs, keeps = proven_moves(table, table.sample(15_000, seed=0))
    teachers: dict[str, tuple[aw.Agent, int]] = {
        "the expert at depth 4": (_expert(4), 300),
        "the expert at depth 8": (_expert(8), 60),
        "the expert at depth 12": (_expert(12), 12),
        "Gumbel search of 16 simulations": (aw.MCTS(16, evaluator=NET, gumbel=True), 300),
        "Gumbel search of 64": (aw.MCTS(64, evaluator=NET, gumbel=True), 100),
    }
    for name, (agent, games) in teachers.items():
        play = functools.partial(aw.selfplay, games, agent, rules=RULES, **ONE)
        plies, times = int(play().plies.sum()), [seconds(play) for _ in range(PAIRS)]
        positions, played = (Spread.of(n / each for each in times) for n in (plies, games))
        right = (aw.label(obs, agent, RULES, seed=0)["policy"] * keeps).sum(axis=1).mean()
        measured = f"{played.median:.0f} games/s; {positions:,.0f} positions/s; {right:.1%} right"
        report.note(name, measured)


def _storing(report: Report, yardstick: Yardstick, folder: Path) -> None:
    agent, options = _expert(3), {"rules": RULES, **ONE}

    def fresh() -> str:
        return tempfile.mkdtemp(dir=folder)

    def in_memory() -> aw.Games:
        return aw.selfplay(400, agent, **options)

    ratio = time_ratio(
        lambda: aw.selfplay(400, agent, labels=("policy", "value", "score"), **options), in_memory
    )
    report.note("recording `score` too", "", f"{ratio:.3g} x the time")
    ratio = time_ratio(lambda: aw.generate(fresh(), 400, agent, **options), in_memory)
    report.at_least("`generate` with that search at depth 3", "", 1 / ratio, 0.9, "`selfplay`")
    source = aw.generate(fresh(), 400, rules=RULES, seed=0)
    games = source.games()
    ratio = time_ratio(
        lambda: source.relabel(fresh(), agent, **ONE), lambda: games.relabel(agent, **ONE)
    )
    report.at_least("`Dataset.relabel`", "", 1 / ratio, 0.9, "`Games.relabel`")
    labelled = aw.generate(fresh(), 30_000, aw.AlphaBeta(1), opening_plies=4, seed=0)
    rate = best_rate(lambda: sum(len(batch["obs"]) for batch in labelled.batches(4096, seed=0)), 5)
    report.at_least(
        "shuffled rows with labels", per_second(rate), rate / yardstick.plain, 0.5, "plain"
    )
    games = aw.selfplay(20_000, seed=0)
    for length in None, 128:
        ratio = time_ratio(
            functools.partial(games.sequences, length=length, threads=1),
            lambda: games.positions(threads=1),
        )
        report.at_least(f"`sequences(length={length})`", "", 1 / ratio, 0.5, "`positions()`")


def _memory(report: Report, folder: Path) -> None:
    """Relabelling plays each ply apart, so these games are of four plies."""
    source, target = str(folder / "source"), str(folder / "target")
    peaks = []
    for millions in 1, 10:
        part = "aw.selfplay(50_000, rules='abapa max_plies=4', seed=s)"
        parts = f"({part} for s in range({20 * millions}))"
        calls = (
            f"aw.Dataset.write({source!r}, {parts})",
            f"aw.Dataset({source!r}).relabel({target!r}, aw.AlphaBeta(1), labels='value')",
        )
        peaks.append(list(map(peak_bytes, calls)))
        shutil.rmtree(source)
        shutil.rmtree(target)
    for name, few, many in zip(("write", "relabel"), *peaks, strict=True):
        measured = f"{few / 1e6:.0f} MB, then {many / 1e6:.0f} MB"
        report.at_most(
            f"`{name}` of 10 million games, peak memory", measured, many / few, 1.25, "1 million"
        )
    dataset = aw.generate(source, 400_000, seed=0)
    peak = peak_bytes(f"aw.Dataset({source!r}).batches(1, unique='position')")
    each = peak / dataset.report()["distinct_positions"]
    report.at_most(
        "`unique=`, peak memory", f"{peak / 1e6:.0f} MB", each, 16, "a byte a distinct row"
    )


def _sb3(report: Report) -> None:
    from sb3_contrib.common.maskable.utils import get_action_masks
    from stable_baselines3.common.env_util import make_vec_env

    def rate(env: Any) -> float:
        env.reset()
        return best_rate(
            lambda: sum(
                len(env.step(np.argmax(get_action_masks(env), axis=1))[0]) for _ in range(100)
            )
        )

    warnings.filterwarnings("ignore", ".*render_mode")
    ours, usual = (
        rate(awale.envs.sb3_env(256, seed=0)),
        rate(make_vec_env("awale/Awale-v0", n_envs=256, seed=0)),
    )
    report.at_least(
        "`sb3_env`, steps of 256 games with masks",
        per_second(ours),
        ours / usual,
        5,
        "`make_vec_env`",
    )
