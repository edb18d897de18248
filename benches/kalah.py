"""`python -m benches.kalah [VALUES.csv]` times the solver, or checks it against published values.

The file has the columns capture_opposite, pits, seeds_per_pit, margin and source.
"""

import argparse
import time
from pathlib import Path

import awale as aw
import pandas as pd
from awale import _core
from awale._common.long_call import LongCall
from awale._tables.probe import bounds_text

from benches.measure import Report, Spread, Yardstick, machine, peak_bytes, seconds

_PLAIN_PLIES = 600e6
_RUNS = 3


def speed(report: Report) -> None:
    code = "aw.solve('kalah capture_opposite=always', threads=1, progress=False)"
    times, ratios, peaks = [], [], []
    for _ in range(_RUNS):
        plain = Yardstick.measure().plain
        times.append(seconds(lambda: peaks.append(peak_bytes(code))))
        ratios.append(times[-1] * plain / _PLAIN_PLIES)
    what, measured = "six pits of four seeds, one thread", f"{Spread.of(times):.0f} s"
    report.at_most(what, measured, Spread.of(ratios), 1, "600 million plain plies")
    report.at_most("its peak memory", f"{max(peaks) / 1e9:.1f} GB", max(peaks) / 4e9, 1, "4 GB")


def start_value(rules: str, deadline: float) -> tuple[int, int]:
    """Bounds on the start alone. `aw.solve` goes on to every first move, which takes far longer."""
    solution = _core.NativeSolution(aw.Position(rules=rules), None)
    with LongCall(None, False, unit="positions") as call:
        while True:
            low, high = solution.probe()[0]
            if low == high or time.perf_counter() > deadline:
                return low, high
            solution.advance(call)


def values(report: Report, file: Path, limit: float) -> None:
    rows = pd.read_csv(file, comment="#").sort_values(["pits", "seeds_per_pit"]).to_dict("records")
    for row in rows:
        options = (f"{name}={row[name]}" for name in ("capture_opposite", "pits", "seeds_per_pit"))
        rules = " ".join(("kalah", *options))
        began = time.perf_counter()
        low, high = start_value(rules, began + limit)
        verdict = "agrees with" if low == high else "unfinished, and allows"
        verdict = verdict if low <= row["margin"] <= high else "DIFFERS from"
        theirs = f"{verdict} the {row['source']} {row['margin']:+}"
        taken = time.perf_counter() - began
        report.note(f"`{rules}`", f"{bounds_text(low, high)} in {taken:.1f} s", theirs)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benches.kalah", description=__doc__)
    parser.add_argument("values", nargs="?", type=Path)
    parser.add_argument("--seconds", type=float, default=3600, help="when to give up on a row")
    given = parser.parse_args()
    print(machine(), end="\n\n")
    values(Report(), given.values, given.seconds) if given.values else speed(Report())


if __name__ == "__main__":
    main()
