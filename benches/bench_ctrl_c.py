"""How soon the long calls stop for Ctrl-C."""

import json
import statistics
import subprocess
import sys
from pathlib import Path

from benches.measure import Report, Yardstick

_CALLS = Path(__file__).parent.parent / "tests" / "long_calls.py"
_PROMISED_SECONDS = 0.2


def run(report: Report, yardstick: Yardstick) -> None:
    done = subprocess.run([sys.executable, _CALLS], check=True, stdout=subprocess.PIPE)
    delays: dict[str, float] = json.loads(done.stdout)
    median, slowest = statistics.median(delays.values()), max(delays, key=delays.__getitem__)
    report.note(f"Ctrl-C, the median of {len(delays)} calls", f"{1000 * median:.0f} ms")
    what, measured = f"Ctrl-C, the slowest: {slowest}", f"{1000 * delays[slowest]:.0f} ms"
    report.at_most(what, measured, delays[slowest] / _PROMISED_SECONDS, 1, "0.2 s")
