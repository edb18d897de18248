"""`compare` against self-play and the yardstick, and its memory."""

from statistics import median
from typing import Any

import awale as aw

from benches.beside import GRID
from benches.measure import PAIRS, Report, Spread, Yardstick, best_rate, peak_bytes, per_second

GAMES = 500_000
VARIANTS = aw.Rules().vary(grand_slam=["no_capture", "capture"])


def selfplay_rate(threads: int | None) -> float:
    def play(rules: aw.Rules) -> int:
        # The default metrics need no moves, so `compare` keeps none either.
        games = aw.selfplay(GAMES, rules=rules, seed=0, keep_moves=False, threads=threads)
        return int(games.plies.sum())

    return best_rate(lambda: sum(map(play, VARIANTS.values())), 1)


def compare_rate(metrics: Any, threads: int | None) -> float:
    def study() -> float:
        table = aw.compare(VARIANTS, games=GAMES, metrics=metrics, seed=0, threads=threads).table()
        return float(GAMES * table[table["metric"] == "plies"]["estimate"].sum())

    return best_rate(study, 1)


def run(report: Report, yardstick: Yardstick) -> None:
    for threads, where in (1, "one thread"), (None, "every core"):
        ratio = Spread.of(
            compare_rate("default", threads) / selfplay_rate(threads) for _ in range(PAIRS)
        )
        what, peer = f"compare, default metrics, {where}", "`selfplay` without moves"
        report.at_least(what, f"{ratio:.2f}", ratio.median, 0.5, peer)
    rate = median(compare_rate("all", threads=1) for _ in range(3))
    what = "compare, all metrics, one thread"
    report.at_least(what, f"{per_second(rate)} plies", rate / yardstick.plain, 0.5, "plain")
    variants = [str(rules) for rules in VARIANTS.values()]
    few, many = (
        peak_bytes(f"aw.compare({variants}, games={games}, seed=0)") for games in (10**6, 10**7)
    )
    measured = f"{few / 1e6:.0f} MB, then {many / 1e6:.0f} MB"
    # The allocator's own variation between runs is a few percent.
    report.at_most("compare, peak memory at 10 M games a variant", measured, many / few, 1.1, "1 M")
    mine = ["default", {"rout": lambda games: abs(games.margin) > 20}]
    cost = Spread.of(compare_rate("default", 1) / compare_rate(mine, 1) for _ in range(PAIRS))
    what = "compare with a vectorised metric of your own"
    report.at_most(what, f"{cost:.2f}", cost.median, 1.2, "the time without")
    grid = [str(rules) for rules in GRID.values()]
    few, many = (
        peak_bytes(f"aw.compare({grid}, games={games}, seed=0).effects()")
        for games in (10**5, 10**6)
    )
    measured = f"{few / 1e6:.0f} MB, then {many / 1e6:.0f} MB"
    report.at_most(
        "128 variants and `effects()`, peak memory at 1 M games a cell",
        measured,
        many / few,
        1.1,
        "100,000",
    )
