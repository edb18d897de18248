"""What limits the long calls on many cores: serial work, thin batches, and waiting for Python."""

import functools
import tempfile
import time
from collections.abc import Callable
from typing import Any

import awale as aw
import numpy as np

from benches import serial
from benches.measure import Report, Spread, Yardstick, seconds

PAIRS = 9
OPTIONS: dict[str, Any] = {"seed": 0, "progress": False}
VARIANTS = aw.Rules().vary(grand_slam=["no_capture", "capture"], chain=["matching", "any"])
LADDER = [aw.AlphaBeta(depth) for depth in (3, 4, 5, 6)]


def _generate(games: int, agent: aw.Agent, **options: Any) -> None:
    with tempfile.TemporaryDirectory() as folder:
        aw.generate(folder, games, agent, **options)


# Each takes a second or two on two threads. The numbers are the most serial work allowed.
CALLS: dict[str, tuple[Callable[..., object], float]] = {
    "`selfplay`, random": (functools.partial(aw.selfplay, 5_000_000), 0.03),
    "`selfplay`, `MCTS(50)`": (functools.partial(aw.selfplay, 1024, aw.MCTS(50)), 0.01),
    "`selfplay`, `AlphaBeta(6)`": (functools.partial(aw.selfplay, 800, aw.AlphaBeta(6)), 0.01),
    "`generate`, random": (functools.partial(_generate, 3_000_000, aw.Random()), 0.03),
    "`generate`, `MCTS(20)`": (functools.partial(_generate, 3072, aw.MCTS(20)), 0.01),
    "`compare`, random": (functools.partial(aw.compare, VARIANTS, games=1_500_000), 0.03),
    "`compare`, `AlphaBeta(6)`": (functools.partial(aw.compare, VARIANTS, LADDER[3], 200), 0.01),
    "`tournament`, `AlphaBeta`": (functools.partial(aw.tournament, LADDER, 250), 0.01),
    "`train`": (functools.partial(aw.train, effort=0.05), 0.01),
}


def run(report: Report, yardstick: Yardstick) -> None:
    for name in CALLS:
        scaling(report, name)
    overlap(report)
    sequential_test(report)
    adaptive_cluster(report)


def scaling(report: Report, name: str, pairs: int = PAIRS) -> None:
    call, most_serial = CALLS[name]
    one, two, many = (functools.partial(call, threads=n, **OPTIONS) for n in (1, 2, 64))
    many()
    rounds = []
    for _ in range(pairs):
        alone, started = seconds(one), time.process_time()
        paired, cpu = seconds(two), time.process_time() - started
        crowded = seconds(many, time.process_time)
        rounds.append((alone / paired, crowded / cpu, serial.measure(two).share))
    speedup, cost, share = map(Spread.of, zip(*rounds, strict=True))
    report.at_least(f"{name}, two threads", f"{speedup:.2f}", speedup.median, 1.85, "one")
    report.at_most(f"{name}, CPU time of 64 threads", f"{cost:.2f}", cost.median, 1.3, "two")
    measured = f"{share:.1%}, so at most {1 / share.median:.0f} x one thread"
    report.at_most(f"{name}, serial share", measured, share.median, most_serial, "the CPU time")


class Sleeper:
    """An evaluator that stands for a GPU: it waits, and takes no core."""

    def __init__(self, seconds_per_row: float = 0.0, seconds_per_call: float = 0.0) -> None:
        self.per_row, self.per_call = seconds_per_row, seconds_per_call
        self.rows = self.calls = 0
        self.slept = self._due = 0.0

    def __call__(self, obs: Any, mask: Any) -> tuple[Any, Any]:
        self.rows, self.calls = self.rows + len(obs), self.calls + 1
        self._due += self.per_call + self.per_row * len(obs)
        # A sleep overruns, so the next is shorter.
        if self._due > self.slept:
            self.slept += seconds(functools.partial(time.sleep, self._due - self.slept))
        return np.zeros(mask.shape, np.float32), np.zeros(len(obs), np.float32)


def overlap(report: Report) -> None:
    def play(evaluator: Sleeper, batch_size: int) -> float:
        agent = aw.MCTS(50, evaluator=evaluator, batch_size=batch_size, noise=0.25)
        rules = "abapa max_plies=20"
        return seconds(lambda: aw.selfplay(3072, agent, rules=rules, threads=1, **OPTIONS))

    for batch_size in 256, 1024:
        ratios = []
        for _ in range(PAIRS):
            alone = play(instant := Sleeper(), batch_size)
            ratios.append(play(Sleeper(alone / instant.rows), batch_size) / alone)
        what = f"an evaluator that sleeps as long as the trees take, batches of {batch_size:,}"
        ratio = Spread.of(ratios)
        report.at_most(what, f"{ratio:.2f}", ratio.median, 1.25, "the tree work")


def sequential_test(report: Report) -> None:
    def play(sprt: tuple[float, float] | None) -> float:
        agent = aw.MCTS(8, evaluator=Sleeper(seconds_per_call=2e-4), noise=0.25)
        return seconds(lambda: aw.duel(agent, agent, 600, sprt=sprt, **OPTIONS))

    ratio = Spread.of(play((-0.1, 0.1)) / play(None) for _ in range(PAIRS))
    report.note("600 games with an evaluator under `sprt=`", f"{ratio:.2f} x the time without")


def _slow_player(games: list[aw.Game]) -> list[int]:
    time.sleep(1.4)
    return [game.legal_moves()[0] for game in games]


def adaptive_cluster(report: Report) -> None:
    """Its workers only sleep, so that eight of them can share two cores."""
    from distributed import Client, LocalCluster

    def on_a_new_cluster(job: Callable[[Any], object]) -> float:
        cluster: Any = LocalCluster(  # type: ignore[no-untyped-call]
            n_workers=1,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        )
        with cluster, Client(cluster) as client:  # type: ignore[no-untyped-call]
            cluster.adapt(minimum=1, maximum=8)
            return seconds(lambda: job(client))

    def ours(client: Any) -> None:
        agent = aw.Player(_slow_player, name="slow")
        _generate(40, agent, rules="max_plies=1", shard_games=1, executor=client, **OPTIONS)

    def mapped(client: Any) -> None:
        client.gather(client.map(_slow_player, [[]] * 40, pure=False))

    runs = [(on_a_new_cluster(ours), on_a_new_cluster(mapped)) for _ in range(3)]
    taken, peer = map(Spread.of, zip(*runs, strict=True))
    what = "40 tasks of 1.4 s on a Dask cluster that grows from 1 worker to 8"
    report.note(what, f"{taken:.1f} s", f"`client.map`: {peer:.1f} s")
