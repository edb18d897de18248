"""Building, storing and reading endgame tables. `benches.lincke` checks the 24-seed one."""

import math
import tempfile
import time
from pathlib import Path

import awale as aw

from benches.measure import Report, Yardstick, best_rate, peak_bytes, per_second


def timed_build(seeds: int, rules: str, threads: int) -> tuple[aw.Tablebase, float]:
    started = time.perf_counter()
    table = aw.Tablebase.build(seeds, rules, threads=threads, progress=False)
    return table, time.perf_counter() - started


def plies_a_board(seconds: float, threads: int, table: aw.Tablebase, yardstick: Yardstick) -> float:
    return seconds * threads / table.count() * yardstick.plain


def report_disk(report: Report, what: str, table: aw.Tablebase, target: float) -> None:
    assert table.path is not None
    size = sum(file.stat().st_size for file in table.path.iterdir())
    each = size / table.count()
    report.at_most(f"{what}, on disk", f"{size / 1e6:.1f} MB", each, target, "a byte a board")


def large_exact(report: Report, yardstick: Yardstick, folder: Path, seeds: int = 20) -> None:
    what, path = f"awari to {seeds} seeds", repr(str(folder))
    started = time.perf_counter()
    peak = peak_bytes(
        f"aw.Tablebase.build({seeds}, 'awari', path={path}, threads=2, progress=False)"
    )
    seconds, table = time.perf_counter() - started, aw.Tablebase.open(folder)
    plies, each = plies_a_board(seconds, 2, table, yardstick), peak / table.count()
    report.at_most(f"{what}, two threads", f"{seconds:.1f} s", plies, 20, "a plain ply a board")
    report.at_most(f"{what}, peak memory", f"{peak / 1e6:.0f} MB", each, 3, "a byte a board")
    report_disk(report, what, table, 1)

    position = aw.Position.from_pits(table.sample(1, seed=0)[0, :12], rules="awari")
    read = peak_bytes(f"aw.Tablebase.open({path}).probe('{position}')")
    share = read / table.nbytes
    report.at_most("memory to open it and probe", f"{read / 1e6:.1f} MB", share, 0.25, "its size")


def exact(report: Report, yardstick: Yardstick) -> None:
    table, alone = timed_build(16, "awari", threads=1)
    plies = plies_a_board(alone, 1, table, yardstick)
    what = "awari to 16 seeds"
    report.at_most(f"{what}, one thread", f"{alone:.1f} s", plies, 20, "a plain ply a board")

    obs = table.sample(4_000_000, seed=0)
    rate = best_rate(lambda: len(table.values(obs, threads=1)[0]))
    what = "random rows of that table, one thread"
    report.at_least(f"`values`, {what}", per_second(rate), rate / yardstick.plain, 0.25, "plain")
    rate = best_rate(lambda: len(table.move_values(obs[:1_000_000], threads=1)[0]))
    report.note(f"`move_values`, {what}", per_second(rate))


def bounds(report: Report, yardstick: Yardstick, folder: Path) -> None:
    for rules in "abapa", "awale_ci":
        table, seconds = timed_build(12, rules, threads=2)
        what, plies = f"{rules} to 12 seeds", plies_a_board(seconds, 2, table, yardstick)
        report.at_most(
            f"{what}, two threads", f"{seconds:.1f} s", plies, 400, "a plain ply a board"
        )
    table, seconds = timed_build(15, "awale_es", threads=2)
    plies = math.ceil(plies_a_board(seconds, 2, table, yardstick))
    what = "awale_es to 15 seeds"
    report.note(f"{what}, two threads", f"{seconds:.1f} s", f"{plies} x a plain ply a board")
    report_disk(report, what, table.save(folder), 2)


def run(report: Report, yardstick: Yardstick) -> None:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        exact(report, yardstick)
        large_exact(report, yardstick, Path(folder, "exact"))
        bounds(report, yardstick, Path(folder, "bounds"))
