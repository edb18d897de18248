"""What limits the long calls on many cores: serial work, thin batches, and waiting for Python."""

import functools
import shutil
import tempfile
import time
import weakref
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import awale as aw
import numpy as np
from awale import _core
from awale._common.long_call import LongCall

from benches import serial
from benches.measure import PAIRS, Report, Spread, Yardstick, seconds

OPTIONS: dict[str, Any] = {"seed": 0, "progress": False}
VARIANTS = aw.Rules().vary(grand_slam=["no_capture", "capture"], chain=["matching", "any"])
VARIED = aw.AlphaBeta(6, temperature=0.5)
LADDER = [aw.AlphaBeta(depth) for depth in (3, 4, 5, 6)]


class _Folder:
    """It is deleted when it is dropped, which need not be in the call that is timed."""

    def __init__(self, parent: str | None) -> None:
        self.path = tempfile.mkdtemp(dir=parent)
        weakref.finalize(self, shutil.rmtree, self.path)


def _generate(games: int, agent: aw.Agent, parent: str | None = None, **options: Any) -> _Folder:
    aw.generate((folder := _Folder(parent)).path, games, agent, **options)
    return folder


def _train_a_generation(threads: int, seed: int, progress: bool) -> object:
    """The ninth of the sixteen of `aw.train(effort=1)`. A smaller effort has smaller rounds."""
    training, network = _core.Training(aw.Rules(), 1.0, seed, False), aw.Network.load("abapa-2")
    return training.generation(8, network._native, LongCall(threads, progress))


def _build_table(threads: int, seed: int, progress: bool) -> object:
    return aw.Tablebase.build(16, "awari", threads=threads, progress=progress)


WRITE_RANDOM = functools.partial(_generate, 6_000_000, aw.Random())
# Each takes one to three seconds on two threads. The numbers are the most serial work allowed.
CALLS: dict[str, tuple[Callable[..., object], float]] = {
    "`selfplay`, random": (functools.partial(aw.selfplay, 5_000_000), 0.03),
    "`selfplay`, `MCTS(50)`": (functools.partial(aw.selfplay, 1024, aw.MCTS(50)), 0.01),
    "`selfplay`, `AlphaBeta(6)`": (functools.partial(aw.selfplay, 600, VARIED), 0.01),
    "`generate`, random": (WRITE_RANDOM, 0.03),
    "`generate`, random, into memory": (functools.partial(WRITE_RANDOM, "/dev/shm"), 0.03),
    "`generate`, `MCTS(20)`": (functools.partial(_generate, 3072, aw.MCTS(20)), 0.01),
    "`compare`, random": (functools.partial(aw.compare, VARIANTS, games=5_000_000), 0.03),
    "`compare`, `AlphaBeta(6)`": (functools.partial(aw.compare, VARIANTS, VARIED, 150), 0.01),
    "`tournament`, `AlphaBeta`": (functools.partial(aw.tournament, LADDER, 250), 0.01),
    "`train`": (_train_a_generation, 0.01),
    "`Tablebase.build`": (_build_table, 0.03),
}


def run(report: Report, yardstick: Yardstick) -> None:
    separate_calls(report)
    for name in CALLS:
        scaling(report, name)
    overlap(report)
    sequential_test(report)
    adaptive_cluster(report)


def separate_calls(report: Report) -> None:
    """What this machine's second core is worth to work that shares nothing."""

    def play(_: object = None) -> None:
        aw.selfplay(200, VARIED, threads=1, **OPTIONS)

    with ThreadPoolExecutor(2) as pool:
        both = functools.partial(seconds, lambda: list(pool.map(play, range(2))))
        ratio = Spread.of(2 * seconds(play) / both() for _ in range(PAIRS))
    report.note("two separate calls at once, each on one thread", f"{ratio:.2f} x one")


def one_round(call: Callable[..., object]) -> tuple[float, float, float]:
    """The speed of two threads against one, the CPU time of 64 against two, the serial share."""
    results: list[object] = []
    times: list[tuple[float, float]] = []

    def timed(threads: int) -> None:
        started = time.perf_counter(), time.process_time()
        results.append(call(threads=threads, **OPTIONS))
        times.append((time.perf_counter() - started[0], time.process_time() - started[1]))

    def prepare() -> None:
        results.clear()
        # A virtual machine gives idle memory back to its host. Whichever call came first would pay
        # to get it again, and two threads would seem three times as fast as one.
        np.ones(2 << 30, np.uint8)

    # `generate` would otherwise write on a second core.
    with serial.on_cores(1):
        prepare()
        timed(1)
    prepare()
    share = serial.measure(lambda: timed(2)).share
    prepare()
    timed(64)
    one, two, many = times
    return one[0] / two[0], many[1] / two[1], share


def scaling(report: Report, name: str) -> None:
    call, most_serial = CALLS[name]
    call(threads=2, **OPTIONS)
    rounds = [one_round(call) for _ in range(PAIRS)]
    speedup, cost, share = map(Spread.of, zip(*rounds, strict=True))
    least = 1.8 if call is _build_table else 1.85
    report.at_least(f"{name}, two threads", f"{speedup:.2f}", speedup.median, least, "one")
    report.at_most(f"{name}, CPU time of 64 threads", f"{cost:.2f}", cost.median, 1.3, "two")
    measured = f"{share:.1%}, so at most {1 / share.median:.0f} x one thread"
    report.at_most(f"{name}, serial share", measured, share.median, most_serial, "the CPU time")


class Sleeper:
    """An evaluator that stands for a GPU: it waits, and takes no core."""

    def __init__(self, seconds_per_row: float = 0.0, seconds_per_call: float = 0.0) -> None:
        self.per_row, self.per_call = seconds_per_row, seconds_per_call
        self.rows, self._zeros = 0, np.zeros(6 * 1024, np.float32)
        self.slept = self._due = 0.0

    def __call__(self, obs: Any, mask: Any) -> tuple[Any, Any]:
        self.rows += len(obs)
        self._due += self.per_call + self.per_row * len(obs)
        # A sleep overruns, so the next is shorter.
        if self._due > self.slept:
            self.slept += seconds(functools.partial(time.sleep, self._due - self.slept))
        return self._zeros[: mask.size].reshape(mask.shape), self._zeros[: len(obs)]


def overlap(report: Report) -> None:
    def play(evaluator: Sleeper, batch_size: int) -> float:
        agent = aw.MCTS(100, evaluator=evaluator, batch_size=batch_size, noise=0.25)
        rules = "abapa max_plies=8"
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
