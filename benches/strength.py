"""How strong trained networks are: `python -m benches.strength [PART ...]`. All take an hour."""

import argparse
import random
import sys
import time
import warnings
from pathlib import Path

import awale as aw
import numpy as np

from benches.measure import Report, Yardstick, machine, peak_bytes, proven_moves

_PLAIN_PLIES = 1.5e9
# The rules, the opponent's evaluation, the score to reach, and the time allowed in `_PLAIN_PLIES`.
_TARGETS = [
    ("abapa", "abapa-1", 0.45, 1),
    ("awale_ci", "abapa-1", 0.45, 1),
    ("ouri", "abapa-1", 0.75, 2),
    ("abapa chain=any", "abapa-1", 0.70, 2),
    ("codingame", "abapa-1", 0.70, 2),
    ("abapa capture_on=1", "abapa-1", 0.95, 2),
    ("abapa pits=5", "material", 0.85, 2),
    ("abapa pits=8", "material", 0.85, 2),
]
_FAMILY = {"kalah": 0.75, "bohnenspiel": 0.75, "ayoayo": None, "namnam": None, "congkak": None}


def _duel(net: aw.Network, other: str, games: int = 600) -> aw.Duel:
    agents = aw.AlphaBeta(6, evaluation=net), aw.AlphaBeta(6, evaluation=other)
    with warnings.catch_warnings(action="ignore"):
        return aw.duel(*agents, games, rules=net.rules, seed=0)


def _score(duel: aw.Duel) -> str:
    return "{:.1%} ({:.1%} to {:.1%})".format(duel.score, *duel.score_interval)


def _timed(rules: str, threads: int, effort: float = 1.0) -> tuple[aw.Network, float]:
    started = time.perf_counter()
    return aw.train(rules, effort=effort, seed=0, threads=threads), time.perf_counter() - started


def rules(report: Report, options: argparse.Namespace) -> None:
    for text, other, target, allowance in _TARGETS:
        plain = Yardstick.measure().plain
        net, seconds = _timed(text, threads=1)
        ratio = seconds * plain / _PLAIN_PLIES
        report.at_most(
            f"`{text}`, training", f"{seconds:.0f} s", ratio, allowance, "1.5 billion plain plies"
        )
        duel = _duel(net, other)
        report.at_least(
            f'its score against `"{other}"`', _score(duel), duel.score, target, "the games"
        )


def family(report: Report, options: argparse.Namespace) -> None:
    for text, target in _FAMILY.items():
        duel, what = _duel(aw.train(text, seed=0), "material"), f'`{text}` against `"material"`'
        if target is None:
            report.note(what, _score(duel))
        else:
            report.at_least(what, _score(duel), duel.score, target, "the games")


def threads(report: Report, options: argparse.Namespace) -> None:
    one, two = (_timed("abapa", threads)[1] for threads in (1, 2))
    report.at_least("training on two threads", f"{two:.0f} s", one / two, 1.7, "one")
    peak = peak_bytes("aw.train(seed=0)")
    report.at_most("its peak memory", f"{peak / 1e6:.0f} MB", peak / 1e9, 1, "1 GB")


def effort(report: Report, options: argparse.Namespace) -> None:
    for amount in 0.01, 0.03, 0.1, 0.3, 1, 3:
        duel = _duel(aw.train(effort=amount, seed=0), "abapa-1")
        report.note(f'`abapa` at effort {amount}, against `"abapa-1"`', _score(duel))
    report.note('`"abapa-2"`', _score(_duel(aw.Network.load("abapa-2"), "abapa-1")))


def variants(report: Report, options: argparse.Namespace) -> None:
    sys.path.append(str(Path(__file__).parent.parent / "tests"))
    draw, rng = __import__("support").random_rules, random.Random(0)
    duels = [
        _duel(aw.train(draw(rng), effort=options.effort, seed=0), "material") for _ in range(30)
    ]
    worst = min(duels, key=lambda duel: duel.score_interval[1])
    what = f'30 random rule sets at effort {options.effort:g}, against `"material"`'
    report.note(f"{what}: the median", f"{np.median([duel.score for duel in duels]):.1%}")
    report.at_least(
        "the top of the lowest interval", _score(worst), worst.score_interval[1], 0.5, "the games"
    )


def solved(report: Report, options: argparse.Namespace) -> None:
    """Every position of random games where some move gives the proven result away."""
    for text in (
        "awari pits=3 seeds_per_pit=3",
        "awale_ci pits=3 seeds_per_pit=3",
        "awari pits=4 seeds_per_pit=3",
    ):
        table = aw.Tablebase.build(aw.Rules(text).total_seeds, text)
        obs = np.unique(aw.selfplay(2000, rules=text, seed=0).positions("obs")["obs"], axis=0)
        obs, keeps = proven_moves(table, obs)
        expert, material = (
            (aw.label(obs, agent, text, seed=0)["policy"] * keeps).sum(axis=1).mean()
            for agent in (aw.expert(text, temperature=0), aw.AlphaBeta(8))
        )
        measured = f'{expert:.1%} of {len(obs):,} positions; `"material"` {material:.1%}'
        report.note(f"`{text}`: the expert keeps the proven result", measured)


def release(report: Report, options: argparse.Namespace) -> None:
    if options.release is None:
        return
    for text in "abapa", "awale_es", "awale_ci":
        ours, theirs = (
            aw.Engine([python, "-m", "awale", "uci"], seconds=0.01)
            for python in (sys.executable, options.release)
        )
        with ours, theirs:
            duel = aw.duel(ours, theirs, 400, rules=text, seed=0)
        report.at_least(
            f"`awale uci` against the first release's, `{text}`",
            _score(duel),
            duel.score,
            0.62,
            "the games",
        )


def main() -> None:
    jobs = rules, family, threads, effort, variants, solved, release
    parts = {part.__name__: part for part in jobs}
    parser = argparse.ArgumentParser(prog="python -m benches.strength")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of: {', '.join(parts)}")
    parser.add_argument("--release", metavar="PYTHON", help="one with the first release installed")
    parser.add_argument("--effort", type=float, default=1.0, help="for the random rule sets")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"unknown part: {', '.join(sorted(unknown))}")
    print(machine(), end="\n\n")
    report = Report()
    for name in options.parts or parts:
        parts[name](report, options)


if __name__ == "__main__":
    main()
