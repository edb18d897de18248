"""Writing and reading datasets, their memory as they grow, and a local Dask cluster."""

import shutil
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import awale as aw

from benches.measure import PAIRS, Report, Spread, Yardstick, best_rate, peak_bytes, per_second

GAMES = 1_000_000
SEARCHED_GAMES = 1_024


def run(report: Report, yardstick: Yardstick) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        root = Path(temporary)
        _writing(report, root / "random")
        _reading(report, yardstick, aw.Dataset(root / "random"))
        _growth(report, root)
        _cluster(report, yardstick, root / "searched")


def _write_rate(folder: Path, games: int, repeats: int, **options: Any) -> float:
    """Plies a second. The last dataset stays."""

    def once() -> float:
        shutil.rmtree(folder, ignore_errors=True)
        return best_rate(
            lambda: aw.generate(folder, games, seed=0, progress=False, **options).rows, 1
        )

    return max(once() for _ in range(repeats))


def _rows(batches: Iterable[dict[str, Any]]) -> int:
    return sum(len(batch["ply"]) for batch in batches)


def _writing(report: Report, folder: Path) -> None:
    in_memory = best_rate(lambda: int(aw.selfplay(GAMES, seed=0, progress=False).plies.sum()))
    rate = _write_rate(folder, GAMES, 3)
    report.at_least(
        "`generate`, random plies", per_second(rate), rate / in_memory, 0.4, "`selfplay`"
    )
    size = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    rows = aw.Dataset(folder).rows
    report.at_most("on disk", f"{size / 1e6:.0f} MB", size / rows, 1.2, "a byte a ply")


def _reading(report: Report, yardstick: Yardstick, dataset: aw.Dataset) -> None:
    rate = best_rate(lambda: _rows(dataset.batches(4096, seed=0)), 1)
    what = "shuffled batches of 4,096, rows on one thread"
    report.at_least(what, per_second(rate), rate / yardstick.plain, 0.25, "plain")
    rate = best_rate(lambda: dataset.verify(progress=False) * dataset.rows, 1)
    report.note("`verify`, rows on every core", per_second(rate))
    rate = best_rate(lambda: dataset.report(progress=False)["rows"], 1)
    report.note("`report`, rows on every core", per_second(rate))


def _growth(report: Report, root: Path) -> None:
    """Each size in a fresh process, which times itself to leave its start-up out."""
    jobs = {
        "writing": "aw.generate(folder, games, seed=0, progress=False)",
        "reading": "for _ in aw.Dataset(folder).batches(4096, seed=0): pass",
    }
    for what, job in jobs.items():
        peaks, seconds, clock = [], [], root / "seconds"
        for games in GAMES, 10 * GAMES:
            lines = [
                f"import pathlib, time; folder, games = {str(root / str(games))!r}, {games}",
                "started = time.perf_counter()",
                job,
                f"pathlib.Path({str(clock)!r}).write_text(str(time.perf_counter() - started))",
            ]
            peaks.append(peak_bytes("\n".join(lines)))
            seconds.append(float(clock.read_text()))
        measured = f"{peaks[0] / 1e6:.0f} MB, then {peaks[1] / 1e6:.0f} MB"
        title = f"{what} 10 million games"
        report.at_most(f"{title}, peak memory", measured, peaks[1] / peaks[0], 1.25, "1 million")
        measured = f"{seconds[0]:.2f} s, then {seconds[1]:.1f} s"
        report.at_most(f"{title}, time", measured, seconds[1] / seconds[0], 12, "1 million")


def _cluster(report: Report, yardstick: Yardstick, folder: Path) -> None:
    from distributed import Client, LocalCluster

    cluster: Any = LocalCluster(  # type: ignore[no-untyped-call]
        n_workers=1,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )
    with cluster, Client(cluster) as client:  # type: ignore[no-untyped-call]
        # The same shards on one worker and on two, in turns. Left to itself, `generate` would cut
        # the games differently for each.
        options = {"agent": aw.MCTS(100), "executor": client, "shard_games": SEARCHED_GAMES // 4}
        rates: dict[int, list[float]] = {1: [], 2: []}
        for workers in [1, 2] * PAIRS:
            cluster.scale(workers)
            while len(client.nthreads()) != workers:
                time.sleep(0.05)
            client.run(aw.selfplay, 1, progress=False)
            rates[workers].append(_write_rate(folder, SEARCHED_GAMES, 1, **options))
        ratio = Spread.of(two / one for one, two in zip(rates[1], rates[2], strict=True))
        what, one_worker = "`MCTS(100)` plies on two Dask workers", Spread.of(rates[1]).median
        report.at_least(what, f"{ratio:.2f}", ratio.median, 1.7, "one worker")

        searched = aw.Dataset(folder)
        ply_bytes = _bytes(searched) / searched.rows
        shard = f"{_bytes(searched) / 1e6:.1f} MB in {searched.rows / one_worker:.1f} s"
        report.note(f"{SEARCHED_GAMES:,} games of `MCTS(100)` on one worker", shard)

        # The scheduler runs in this process too, so it is counted, as on a `LocalCluster`.
        shutil.rmtree(folder)
        started = time.process_time()
        dataset = aw.generate(folder, GAMES, shard_games=32_768, executor=client, progress=False)
        busy = time.process_time() - started
    shards = dataset.manifests[0]["shards"]
    played = shards[0]["games"] / best_rate(lambda: len(aw.selfplay(32_768, threads=1)))
    shard = f"{shards[0]['bytes'] / 1e6:.1f} MB in {1000 * played:.0f} ms"
    report.note("32,768 games of `Random()` on one thread", shard)
    cost = busy / len(shards)
    beside = f"{cost / played:.2g} x playing it"
    report.note("coordinator, CPU time for that shard", f"{1000 * cost:.0f} ms", beside)
    limit = _bytes(dataset) / busy
    workers_fed = f"{limit / (ply_bytes * one_worker):,.0f} x one `MCTS(100)` worker"
    report.note("coordinator, bytes per second of its CPU", f"{limit / 1e6:.0f} MB/s", workers_fed)


def _bytes(dataset: aw.Dataset) -> int:
    return sum(shard["bytes"] for shard in dataset.manifests[0]["shards"])
