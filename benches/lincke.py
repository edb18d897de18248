"""Builds the `awari` table and compares every histogram with the published ones.

`python -m benches.lincke [--seeds 24] [--path FOLDER]` also prints the value of each six-pit game
that the table holds. 24 seeds take some minutes and 2 GB of memory.
"""

import argparse
import csv
import sys
import time
from collections import defaultdict
from pathlib import Path

import awale as aw

from benches.measure import machine

PUBLISHED = Path(__file__).parents[2] / "shared" / "cases" / "lincke_awari_histograms.csv"


def published_histograms(path: Path) -> dict[int, dict[tuple[int, int], int]]:
    """Thomas Lincke's counts (PhD thesis, ETH Zurich 2002), as `Tablebase.histogram` gives them."""
    lines = [line for line in path.read_text(encoding="utf-8").splitlines() if line[:1] != "#"]
    histograms: dict[int, dict[tuple[int, int], int]] = defaultdict(dict)
    for row in csv.DictReader(lines):
        histograms[int(row["stones"])][int(row["value"]), int(row["value"])] = int(row["count"])
    return dict(histograms)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benches.lincke", description=__doc__)
    parser.add_argument("--seeds", type=int, default=24)
    parser.add_argument("--path", help="keep the table in this folder")
    parser.add_argument("--threads", type=int)
    options = parser.parse_args()
    if not PUBLISHED.exists():
        parser.error(f"the published histograms are not at {PUBLISHED}")
    published = published_histograms(PUBLISHED)

    print(machine())
    boards = aw.Tablebase.estimate(options.seeds, "awari", path=options.path).boards
    wall, cpu = time.perf_counter(), time.process_time()
    table = aw.Tablebase.build(options.seeds, "awari", path=options.path, threads=options.threads)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(f"Solved {boards:,} boards in {wall:.0f} s, with {cpu:.0f} s of CPU time.")
    print(f"The table takes {table.nbytes / table.count():.3f} bytes a board.")

    counts = range(options.seeds + 1)
    wrong = [seeds for seeds in counts if table.histogram(seeds) != published.get(seeds)]
    for seeds_per_pit in range(1, options.seeds // 12 + 1):
        start = aw.Position(rules=table.rules.replace(seeds_per_pit=seeds_per_pit))
        print(f"{start.rules}: {table.probe(start)}")
    if wrong:
        sys.exit(f"The histograms differ from the published ones at these seed counts: {wrong}")
    print(f"All {len(counts)} histograms equal the published ones.")


if __name__ == "__main__":
    main()
