"""`compare` against self-play and the yardstick, and its memory."""

from statistics import median
from typing import Any

import awale as aw

from benches.beside import GRID
from benches.measure import Report, Yardstick, best_rate, peak_bytes, per_second

GAMES = 500_000
VARIANTS = aw.Rules().vary(grand_slam=["no_capture", "capture"])


def selfplay_rate(threads: int | None) -> float:
    def play(rules: aw.Rules) -> int:
        return int(aw.selfplay(GAMES, rules=rules, seed=0, threads=threads).plies.sum())

    return best_rate(lambda: sum(map(play, VARIANTS.values())))


def compare_rate(metrics: Any, threads: int | None) -> float:
    def study() -> float:
        table = aw.compare(VARIANTS, games=GAMES, metrics=metrics, seed=0, threads=threads).table()
        return float(GAMES * table[table["metric"] == "plies"]["estimate"].sum())

    return best_rate(study)


def run(report: Report, yardstick: Yardstick) -> None:
    for threads, where in (1, "one thread"), (None, "every core"):
        peer, rate = selfplay_rate(threads), compare_rate("default", threads)
        what = f"compare, default metrics, {where}"
        report.at_least(what, f"{per_second(rate)} plies", rate / peer, 0.5, "selfplay")
    rate = compare_rate("all", threads=1)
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
    cost = median(compare_rate("default", 1) / compare_rate(mine, 1) for _ in range(3))
    report.at_most(
        "compare with a vectorised metric of your own", "", cost, 1.2, "the time without"
    )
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
