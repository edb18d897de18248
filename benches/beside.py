"""`python -m benches.beside PYTHON [JOB ...]` times this build beside the one that PYTHON has."""

import argparse
import functools
import io
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from statistics import median
from typing import Any

import awale as aw
import numpy as np

PAIRS = 9
ONE: dict[str, Any] = {"seed": 0, "threads": 1}
FLAGS = [
    "must_feed",
    "avoid_singles",
    "three_seed_end",
    "no_capture_end",
    "unfed_takes_rest",
    "feed_with_last_seed",
    "ignore_one_sided_repeats",
]
AXES: dict[str, Any] = dict.fromkeys(FLAGS, (False, True))
GRID = aw.Rules().vary(**AXES)


@functools.cache
def games() -> aw.Games:
    return aw.selfplay(50_000, seed=0)


@functools.cache
def dataset() -> aw.Dataset:
    return aw.generate("dataset", 50_000, seed=0)


@functools.cache
def records() -> bytes:
    aw.write_games(file := io.StringIO(), games()[:20_000])
    return file.getvalue().encode()


def constant(obs: Any, mask: Any) -> tuple[Any, Any]:
    return np.zeros(mask.shape, np.float32), np.zeros(len(obs), np.float32)


def step(opponent: aw.Agent | None) -> None:
    env = aw.VecEnv(1024, opponent=opponent, **ONE)
    for _ in range(3000):
        env.step(env.mask.argmax(axis=1))


def grid() -> None:
    """With `effects`, in a release that has them."""
    study = aw.compare(GRID, games=20_000, **ONE)
    getattr(study, "effects", study.table)()


@functools.cache
def labelled() -> aw.Dataset:
    return aw.generate("labelled", 30_000, aw.AlphaBeta(1), opening_plies=4, seed=0)


@functools.cache
def expert() -> aw.AlphaBeta:
    return aw.expert("awale_ci", effort=0.1)


def play(games: int, agent: aw.Agent) -> float:
    """Returns the plies, since two releases play other games."""
    return float(aw.selfplay(games, agent, rules="awale_ci", **ONE).plies.sum())


def loop() -> None:
    for _ in range(20_000):
        game = aw.Game()
        while moves := game.legal_moves():
            game.play(moves[0])


JOBS: dict[str, Callable[[], object]] = {
    "abapa": lambda: aw.selfplay(1_000_000, **ONE),
    "awale_es": lambda: aw.selfplay(500_000, rules="awale_es", **ONE),
    "awale_ci": lambda: aw.selfplay(500_000, rules="awale_ci", **ONE),
    **{
        name: functools.partial(aw.selfplay, 500_000, rules=name, **ONE)
        for name in ("awari", "ouri", "wari", "codingame", "playstrategy")
    },
    "Greedy": lambda: aw.selfplay(400_000, aw.Greedy(), **ONE),
    "positions": lambda: games().positions(threads=1),
    "perft": lambda: aw.perft(11, threads=1),
    "loop": loop,
    "material": lambda: aw.selfplay(60, aw.AlphaBeta(6), **ONE),
    "expert": lambda: play(100, expert()),
    "shipped": lambda: play(100, expert().replace(evaluation="awale_ci-1")),
    "Gumbel": lambda: play(150, aw.MCTS(64, evaluator=aw.Network.load("awale_ci-1"), gumbel=True)),
    "train": lambda: aw.train("awale_ci", effort=0.05, **ONE),
    "MCTS": lambda: aw.selfplay(128, aw.MCTS(100), **ONE),
    "evaluator": lambda: aw.selfplay(128, aw.MCTS(100, evaluator=constant), **ONE),
    "generate": lambda: aw.generate(tempfile.mkdtemp(dir="."), 300_000, **ONE),
    "batches": lambda: sum(1 for _ in dataset().batches(4096, seed=0)),
    "labels": lambda: sum(1 for _ in labelled().batches(4096, seed=0)),
    "report": lambda: dataset().report(threads=1),
    "compare": lambda: aw.compare(["awale_es", "awale_ci"], games=300_000, **ONE),
    "grid": grid,
    "metrics": lambda: aw.compare(["abapa"], games=50_000, metrics="all", **ONE),
    "table": lambda: aw.Tablebase.build(12, threads=1),
    "VecEnv": lambda: step(None),
    "opponent": lambda: step(aw.Greedy()),
    "read_games": lambda: aw.read_games(io.BytesIO(records())),
    "write_games": lambda: aw.write_games(io.StringIO(), games()[:20_000]),
}


def serve() -> None:
    # Even with `threads=1`, the calling thread works beside the pool's.
    if sys.platform == "linux":
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    for line in sys.stdin:
        began = time.perf_counter()
        done = JOBS[line.strip()]()
        print((time.perf_counter() - began) / (done if type(done) is float else 1), flush=True)


def ask(worker: "subprocess.Popen[str]", job: str) -> float:
    assert worker.stdin
    assert worker.stdout
    print(job, file=worker.stdin, flush=True)
    return float(worker.stdout.readline())


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benches.beside", description=__doc__)
    parser.add_argument("python")
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"of: {', '.join(JOBS)}")
    given, pipe = parser.parse_args(), subprocess.PIPE
    print("| job | time, as a ratio to the other's | range |\n|---|---|---|")
    for job in given.jobs or JOBS:
        with tempfile.TemporaryDirectory() as a, tempfile.TemporaryDirectory() as b:
            ours, theirs = (
                subprocess.Popen([python, __file__], stdin=pipe, stdout=pipe, text=True, cwd=folder)
                for python, folder in ((sys.executable, a), (given.python, b))
            )
            with ours, theirs:
                # The first pair warms up.
                ratios = [ask(ours, job) / ask(theirs, job) for _ in range(PAIRS + 1)][1:]
        print(
            f"| {job} | {median(ratios):.3f} | {min(ratios):.2f} to {max(ratios):.2f} |", flush=True
        )


if __name__ == "__main__":
    main() if sys.argv[1:] or __package__ else serve()
