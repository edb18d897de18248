"""Random and greedy self-play, `positions()`, the Python loop and perft, beside OpenSpiel."""

import functools
import json
import random
from pathlib import Path
from statistics import median
from typing import Any

import awale as aw

from benches.measure import (
    PAIRS,
    Report,
    Spread,
    Yardstick,
    beside_yardstick,
    best_rate,
    has_avx512,
    peak_bytes,
    per_second,
)

CASES = Path(__file__).parent.parent / "tests" / "cases" / "games.jsonl"
RELAYS = ("ayoayo", "namnam", "congkak")
# One condition of each kind, from the manual's recipes and beyond.
CONDITIONS = [
    'abapa capture_if="pit != 0"',
    'awale_ci capture_if="pit != 0"',
    'abapa prefer="taken > 0"',
    'abapa prefer="lifted == max(own)"',
    'abapa move_if="taken == 0 or left >= 3"',
    'abapa sow_if="count < 12"',
    'awale_ci sow_if="count < 12"',
    'abapa again_if="taken > 0"',
    'abapa end_if="own_captured >= 20 or opponent_captured >= 20"',
    'ayoayo relay_if="count < 6"',
]
STARTS = ["abapa komi=1", "abapa layout=3+4+5+3+4+5+5+4+3+5+4+3"]
ARRAYS = ["ids", "result", "final_seeds", "points", "bonus", "margin", "plies", "reason"]
ARRAYS += ["moves", "offsets"]


def run(report: Report, yardstick: Yardstick) -> None:
    abapa = _presets(report)
    _house_rules(report)
    _other_players(report)
    _option_mixes(report, yardstick)
    rate = _plies_rate(10_000_000, repeats=2)
    report.note(
        "ten million games", per_second(rate), f"{10 * abapa / rate:.3g} x a million's time"
    )
    rate = best_rate(lambda: aw.perft(11, threads=1))
    report.note("perft(11), sequences", per_second(rate))
    _playouts(report, "abapa", "oware")
    _playouts(report, "kalah", "mancala")
    _python_loop(report)
    _memory(report)


def _presets(report: Report) -> float:
    """Returns abapa's rate."""
    abapa, traditional = (2.2, 1.8) if has_avx512() else (1.3, 1.15)
    targets = {"abapa": abapa, "awale_es": traditional, "awale_ci": traditional}
    targets |= dict.fromkeys(["kalah", "bohnenspiel", "mangala", "bestemshe"], 0.8)
    games = {name: 100_000 if name in RELAYS else 1_000_000 for name in aw.Rules.presets()}
    jobs = {name: functools.partial(_plies_rate, n, rules=name) for name, n in games.items()}
    found = beside_yardstick(jobs)
    for name, (rate, plain, lanes) in found.items():
        if name in RELAYS:
            report.at_least(name, per_second(rate.median), plain, 0.4, "plain")
        else:
            report.at_least(name, per_second(rate.median), lanes, targets.get(name, 0.6), "lanes")
    return found["abapa"].rate.median


def _house_rules(report: Report) -> None:
    games = dict.fromkeys(STARTS, 1_000_000) | dict.fromkeys(CONDITIONS, 50_000)
    jobs = {text: functools.partial(_plies_rate, n, rules=text) for text, n in games.items()}
    for text, (rate, plain, lanes) in beside_yardstick(jobs).items():
        target = (lanes, 0.8, "lanes") if text in STARTS else (plain, 0.4, "plain")
        report.at_least(f"`{text}`", per_second(rate.median), *target)


def _other_players(report: Report) -> None:
    games = aw.selfplay(100_000, seed=0)
    jobs = {
        "Greedy": lambda: _plies_rate(300_000, agent=aw.Greedy()),
        "Greedy(epsilon=0.1)": lambda: _plies_rate(300_000, agent=aw.Greedy(epsilon=0.1)),
        "Random against Greedy": lambda: _plies_rate(300_000, opponent=aw.Greedy()),
        "positions(), rows": lambda: best_rate(lambda: len(games.positions(threads=1)["obs"])),
    }
    for name, (rate, plain, _) in beside_yardstick(jobs).items():
        target = 0.75 if name.startswith("positions") else 2
        report.at_least(name, per_second(rate.median), plain, target, "plain")


def _plies_rate(games: int, repeats: int = 3, threads: int = 1, **options: Any) -> float:
    def play() -> int:
        moves = aw.selfplay(games, seed=0, threads=threads, progress=False, **options).moves
        assert moves is not None
        return len(moves)

    return best_rate(play, repeats)


def _option_mixes(report: Report, yardstick: Yardstick) -> None:
    """The first 40 rule sets of the worked games, presets aside, that average 30 plies or more."""
    rates: dict[aw.Rules, float] = {}
    for case in map(json.loads, CASES.read_text(encoding="utf-8").splitlines()):
        rules = aw.Rules(case["preset"], **case["options"])
        if len(rates) < 40 and case["options"] and rules not in rates:
            plies = aw.selfplay(1000, rules=rules, seed=0).plies.mean()
            if plies >= 30:
                rates[rules] = _plies_rate(int(1e7 / plies), rules=rules)
    slowest, middle = min(rates.values()), median(rates.values())
    what = f"slowest of {len(rates)} option mixes"
    report.at_least(what, per_second(slowest), slowest / yardstick.plain, 2, "plain")
    report.note("their median", per_second(middle), f"{middle / yardstick.plain:.3g} x plain")


def _playouts(report: Report, rules: str, their_name: str) -> None:
    import pyspiel

    game = pyspiel.load_game(their_name)
    mean_plies = float(aw.selfplay(100_000, rules=rules, seed=0, keep_moves=False).plies.mean())

    def playouts() -> float:
        # A search of one simulation evaluates its root once, by this many playouts in C++.
        # They report no lengths, but are the same game as ours.
        evaluator = pyspiel.RandomRolloutEvaluator(10_000, 0)
        search = pyspiel.MCTSBot(game, evaluator, 1.0, 1, 100, False, 0, False)
        search.mcts_search(game.new_initial_state())
        return 10_000 * mean_plies

    pairs = [(_plies_rate(1_000_000, rules=rules), best_rate(playouts)) for _ in range(PAIRS)]
    ratio, rate = Spread.of(a / b for a, b in pairs), median(theirs for _, theirs in pairs)
    what = f"OpenSpiel's C++ playouts of `{their_name}`"
    report.note(what, per_second(rate), f"`{rules}` is {ratio:.0f} x this")


def _python_loop(report: Report) -> None:
    import pyspiel

    oware, choose = pyspiel.load_game("oware"), random.Random(0).choice
    # The loops replay these games, so that no time goes on choosing moves.
    played = [game.moves for game in aw.selfplay(1000, seed=0)]

    def their_loop() -> int:
        for moves in played:
            state = oware.new_initial_state()
            for move in moves:
                state.legal_actions()
                state.apply_action(move)
        return sum(map(len, played))

    def our_loop() -> int:
        for moves in played:
            game = aw.Game()
            for move in moves:
                game.legal_moves()
                game.play(move)
        return sum(map(len, played))

    def choices() -> int:
        for moves in played:
            for _ in moves:
                choose((0, 1, 2, 3))
        return sum(map(len, played))

    theirs, ours, choosing = (best_rate(loop, 5) for loop in (their_loop, our_loop, choices))
    report.note(
        "OpenSpiel, a Python loop of legal_actions() and apply_action()", per_second(theirs)
    )
    what = "a Python loop of legal_moves() and play()"
    report.at_least(what, per_second(ours), ours / theirs, 3, "OpenSpiel")
    theirs, ours = (1 / (1 / rate + 1 / choosing) for rate in (theirs, ours))
    what = "both, with the time of a random.choice added to each ply"
    report.note(what, per_second(ours), f"{ours / theirs:.3g} x OpenSpiel")


def _memory(report: Report) -> None:
    # Some arrays are made on first use, so the measured code asks for them all.
    code = f"games = aw.selfplay({{}}, seed=0); arrays = [getattr(games, n) for n in {ARRAYS}]"
    games = aw.selfplay(1_000_000, seed=0)
    returned = sum(getattr(games, name).nbytes for name in ARRAYS)
    peak = peak_bytes(code.format("1_000_000"))
    what = "peak memory, a million games"
    report.at_most(what, f"{peak / 1e6:.0f} MB", peak / returned, 2.5, "the arrays")
    tenfold = peak_bytes(code.format("10_000_000"))
    report.note("ten million games", f"{tenfold / 1e6:.0f} MB", f"{tenfold / peak:.3g} x that")
    peak = peak_bytes(code.format("5_000_000, keep_moves=False"))
    report.at_most("without moves", f"{peak / 5e6:.1f} bytes a game", peak / 5e6, 48, "1 byte")
