"""`python -m benches [NAME ...]` prints each benchmark's table as Markdown."""

import argparse
import importlib
import pkgutil
from pathlib import Path

from benches.measure import Report, Yardstick, machine


def main() -> None:
    modules = pkgutil.iter_modules([str(Path(__file__).parent)])
    known = [m.name.removeprefix("bench_") for m in modules if m.name.startswith("bench_")]
    parser = argparse.ArgumentParser(prog="python -m benches")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of: {', '.join(known)}")
    names = parser.parse_args().names or known
    if unknown := set(names) - set(known):
        parser.error(f"unknown benchmark: {', '.join(sorted(unknown))}")
    print(machine())
    for name in names:
        # Measured afresh each time: a shared machine's speed drifts.
        yardstick = Yardstick.measure()
        print(f"\n## {name}\n\n{yardstick}\n")
        importlib.import_module(f"benches.bench_{name}").run(Report(), yardstick)


if __name__ == "__main__":
    main()
