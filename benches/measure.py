"""Timing, memory, the yardstick and the table that every benchmark prints."""

import dataclasses
import json
import os
import platform
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self

import awale as aw
import numpy as np

PAIRS = 9


@dataclasses.dataclass(frozen=True)
class Yardstick:
    """Plies a second of two reference loops that play random Abapa games on one thread."""

    plain: float
    lanes: float

    @classmethod
    def measure(cls) -> Self:
        script = Path(__file__).parent / "yardstick" / "run"
        rates = json.loads(subprocess.run([script], check=True, stdout=subprocess.PIPE).stdout)
        return cls(rates["plain_plies_per_s"], rates["lanes_plies_per_s"])

    def __str__(self) -> str:
        return f"Yardstick: plain {per_second(self.plain)}, lanes {per_second(self.lanes)}."


class Spread(NamedTuple):
    """The median of several measurements, and their range."""

    median: float
    low: float
    high: float

    @classmethod
    def of(cls, values: Iterable[float]) -> Self:
        ordered = sorted(values)
        return cls(statistics.median(ordered), ordered[0], ordered[-1])

    def __format__(self, spec: str) -> str:
        return f"{self.median:{spec}} ({self.low:{spec}} to {self.high:{spec}})"


class Paired(NamedTuple):
    """A job's rate, and its ratios to the yardstick."""

    rate: Spread
    plain: Spread
    lanes: Spread


def beside_yardstick(jobs: Mapping[str, Callable[[], float]]) -> dict[str, Paired]:
    """Each job returns a rate. Every round has its own yardstick, since the machine drifts."""
    names = list(jobs)
    rows: dict[str, list[tuple[float, float, float]]] = {name: [] for name in names}
    for turn in range(PAIRS):
        yardstick, first = Yardstick.measure(), turn % len(names)
        # Whichever follows the yardstick runs slower, so they take that place in turn.
        for name in names[first:] + names[:first]:
            rate = jobs[name]()
            rows[name].append((rate, rate / yardstick.plain, rate / yardstick.lanes))
    return {name: Paired(*map(Spread.of, zip(*rows[name], strict=True))) for name in names}


def has_avx512() -> bool:
    """Whether the package runs its widest kernels, which have higher targets."""
    if os.environ.get("AWALE_SIMD", "auto") not in ("auto", "avx512"):
        return False
    probe = [sys.executable, "-c", "import awale; awale.selfplay(1)"]
    asked = os.environ | {"AWALE_SIMD": "avx512"}
    return subprocess.run(probe, env=asked, stderr=subprocess.DEVNULL).returncode == 0


class Report:
    """A Markdown table, printed a row at a time."""

    def __init__(self) -> None:
        print("| what | measured | ratio | target | met |\n|---|---|---|---|---|")

    def at_least(
        self, what: str, measured: str, ratio: float | Spread, target: float, of: str
    ) -> None:
        """A spread meets the target if its median does."""
        met = (ratio.median if isinstance(ratio, Spread) else ratio) >= target
        self._row(what, measured, f"{ratio:.3g} x {of}", f"at least {target:g}", met)

    def at_most(
        self, what: str, measured: str, ratio: float | Spread, target: float, of: str
    ) -> None:
        met = (ratio.median if isinstance(ratio, Spread) else ratio) <= target
        self._row(what, measured, f"{ratio:.3g} x {of}", f"at most {target:g}", met)

    def note(self, what: str, measured: str, ratio: str = "") -> None:
        """A figure that has no target."""
        print(f"| {what} | {measured} | {ratio} | | |", flush=True)

    def _row(self, what: str, measured: str, ratio: str, target: str, met: bool) -> None:
        print(
            f"| {what} | {measured} | {ratio} | {target} | {'yes' if met else 'NO'} |", flush=True
        )


def seconds(job: Callable[[], object], clock: Callable[[], float] = time.perf_counter) -> float:
    started = clock()
    job()
    return clock() - started


def best_rate(job: Callable[[], float], repeats: int = 3) -> float:
    """Units a second in the fastest of several runs. `job` returns the units it did."""
    best = 0.0
    for _ in range(repeats):
        started = time.perf_counter()
        units = job()
        best = max(best, units / (time.perf_counter() - started))
    return best


def peak_bytes(code: str) -> int:
    """How far `code` raises the peak memory of a fresh interpreter that has `aw` imported.

    Linux only: `getrusage` would report the parent's peak, which a child inherits.
    """
    peak = "int(open('/proc/self/status').read().split('VmHWM:')[1].split()[0]) * 1024"
    program = f"import awale as aw\n_before = {peak}\n{code}\nprint({peak} - _before)"
    done = subprocess.run([sys.executable, "-c", program], check=True, stdout=subprocess.PIPE)
    return int(done.stdout.split()[-1])


def per_second(rate: float) -> str:
    return f"{rate / 1e6:.3g} M/s" if rate >= 1e6 else f"{rate:,.0f}/s"


def machine() -> str:
    cpu, info = platform.machine(), Path("/proc/cpuinfo")
    if info.exists():
        names = [line for line in info.read_text().splitlines() if line.startswith("model name")]
        cpu = names[0].partition(": ")[2] if names else cpu
    python = platform.python_version()
    return f"awale {aw.__version__}, Python {python}, {cpu}, {os.cpu_count()} cores"


def proven_moves(table: aw.Tablebase, obs: Any) -> tuple[Any, Any]:
    """The positions where every move's result is proven and they differ; and the best moves."""
    low, high, mask = table.move_values(obs)
    lead = (obs[:, -2].astype(int) - obs[:, -1])[:, None]
    results = np.where(mask, np.sign(low + lead), -2)
    keeps = results == results.max(axis=1, keepdims=True)
    usable = ((results == np.sign(high + lead)) | ~mask).all(axis=1) & (mask & ~keeps).any(axis=1)
    return obs[usable], keeps[usable]
