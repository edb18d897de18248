"""`python -m benches.kalah [VALUES.csv]` times the solver, or checks it against published values.

The file has the columns capture_opposite, pits, seeds_per_pit, margin and source.
"""

import argparse
import subprocess
import sys
from pathlib import Path

import pandas as pd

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


def values(report: Report, file: Path, limit: float) -> None:
    rows = pd.read_csv(file, comment="#").sort_values(["pits", "seeds_per_pit"]).to_dict("records")
    for row in rows:
        options = (f"{name}={row[name]}" for name in ("capture_opposite", "pits", "seeds_per_pit"))
        rules = " ".join(("kalah", *options))
        code = (
            "import awale, time; began = time.perf_counter();"
            f"found = awale.solve({rules!r}, progress=False);"
            "print(found.low, time.perf_counter() - began)"
        )
        try:
            printed = subprocess.check_output([sys.executable, "-c", code], timeout=limit)
        except subprocess.TimeoutExpired:
            report.note(f"`{rules}`", f"unfinished after {limit:g} s")
            continue
        margin, taken = map(float, printed.split())
        verdict = "agrees with" if margin == row["margin"] else "DIFFERS from"
        theirs = f"{verdict} the {row['source']} {row['margin']:+}"
        report.note(f"`{rules}`", f"{margin:+.0f} in {taken:.1f} s", theirs)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benches.kalah", description=__doc__)
    parser.add_argument("values", nargs="?", type=Path)
    parser.add_argument("--seconds", type=float, default=3600, help="the most for one row")
    given = parser.parse_args()
    print(machine(), end="\n\n")
    values(Report(), given.values, given.seconds) if given.values else speed(Report())


if __name__ == "__main__":
    main()
