"""Alpha-beta against the Aalina engine: `python -m benches.aalina COMMAND...`.

COMMAND starts Aalina, without a subcommand. Its endgame table must be where it looks for it.
"""

import argparse
import re
import subprocess
import tempfile
from pathlib import Path

import awale as aw

from benches.bench_agents import OPENING, alphabeta_rate
from benches.measure import Report, machine, per_second


def aalina_rate(command: list[str]) -> float:
    """Moves made a second, by its own benchmark. The opening is searched twice, to warm it up."""
    with tempfile.TemporaryDirectory() as folder:
        suite = Path(folder) / "opening.suite"
        suite.write_text(f"{aw.Position()} moves {OPENING}\n" * 2)
        bench = [*command, "test", "bench", "--file", str(suite), "--movetime", "500"]
        said = subprocess.run(bench, check=True, capture_output=True, text=True).stdout
    rate = re.search(r"([\d,]+) nps", said)
    if rate is None or "OwareLeaves" not in said:
        raise SystemExit(f"Aalina gave no rate, or has no endgame table:\n{said}")
    return float(rate[1].replace(",", ""))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benches.aalina", description=__doc__)
    parser.add_argument("--games", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("command", nargs=argparse.REMAINDER, metavar="COMMAND")
    options = parser.parse_args()
    if not options.command:
        parser.error("give the command that starts Aalina")
    print(machine(), end="\n\n")
    report = Report()
    peer, ours = max(aalina_rate(options.command) for _ in range(2)), alphabeta_rate("material")
    report.note("Aalina, moves made", per_second(peer))
    report.at_least('`"material"`, moves made', per_second(ours), ours / peer, 3, "Aalina")

    settings = {"OwnBook": False, "Ponder": False}
    with aw.Engine([*options.command, "service"], seconds=0.05, options=settings) as aalina:
        player = aw.AlphaBeta(seconds=0.05, evaluation="abapa-1")
        duel = aw.duel(player, aalina, options.games, seed=options.seed, threads=1)
    measured = f"{duel.score:.1%} of {options.games} games"
    report.at_least('`"abapa-1"`, score at 50 ms a move', measured, duel.score, 0.7, "the games")
    print(f"\n{duel}")


if __name__ == "__main__":
    main()
