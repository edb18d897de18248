"""Random and greedy self-play, `positions()`, the Python loop and perft, beside OpenSpiel."""

import json
import random
from pathlib import Path
from statistics import median
from typing import Any

import awale as aw

from benches.measure import Report, Yardstick, best_rate, peak_bytes, per_second

CASES = Path(__file__).parent.parent / "tests" / "cases" / "games.jsonl"
ROUNDS = 7
ARRAYS = ["ids", "result", "final_seeds", "points", "bonus", "margin", "plies", "reason"]
ARRAYS += ["moves", "offsets"]


def run(report: Report, yardstick: Yardstick) -> None:
    abapa = _presets(report)
    _option_mixes(report, yardstick)

    pairs = [[_plies_rate(2_000_000, threads=n) for n in (2, 1)] for _ in range(ROUNDS)]
    rate, ratio = median(two for two, _ in pairs), median(two / one for two, one in pairs)
    report.at_least("two threads", per_second(rate), ratio, 1.7, "one")
    rate = _plies_rate(10_000_000, repeats=2)
    report.note(
        "ten million games", per_second(rate), f"{10 * abapa / rate:.3g} x a million's time"
    )
    rate = _plies_rate(300_000, agent=aw.Greedy())
    report.at_least("Greedy", per_second(rate), rate / yardstick.plain, 2, "plain")
    games = aw.selfplay(100_000, seed=0)
    rate = best_rate(lambda: len(games.positions(threads=1)["obs"]))
    report.at_least("positions(), rows", per_second(rate), rate / yardstick.plain, 0.75, "plain")
    rate = best_rate(lambda: aw.perft(11, threads=1))
    report.note("perft(11), sequences", per_second(rate))

    _open_spiel(report, abapa)
    _memory(report)


def _presets(report: Report) -> float:
    """Each round has its own yardstick, since a shared machine's speed drifts. Returns abapa's."""
    names = list(aw.Rules.presets())
    rounds = []
    for turn in range(len(names)):
        # Whichever follows the yardstick runs slower, so each takes that place once.
        lanes, order = Yardstick.measure().lanes, names[turn:] + names[:turn]
        rounds.append((lanes, {name: _plies_rate(1_000_000, rules=name) for name in order}))
    for name in names:
        rate = median(rates[name] for _, rates in rounds)
        ratios = [rates[name] / lanes for lanes, rates in rounds]
        measured = f"{per_second(rate)}; ratios {min(ratios):.2f} to {max(ratios):.2f}"
        report.at_least(name, measured, median(ratios), 1 if name == "abapa" else 0.6, "lanes")
    return median(rates["abapa"] for _, rates in rounds)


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


def _open_spiel(report: Report, abapa: float) -> None:
    import pyspiel

    oware, choose = pyspiel.load_game("oware"), random.Random(0).choice

    def playouts() -> float:
        # A search of one simulation evaluates its root once, by this many playouts in C++.
        # They report no lengths, but are the same game as ours.
        evaluator = pyspiel.RandomRolloutEvaluator(10_000, 0)
        search = pyspiel.MCTSBot(oware, evaluator, 1.0, 1, 100, False, 0, False)
        search.mcts_search(oware.new_initial_state())
        return 10_000 * mean_plies

    mean_plies = float(aw.selfplay(100_000, seed=0, keep_moves=False).plies.mean())
    rate = best_rate(playouts)
    report.note("OpenSpiel's C++ playouts", per_second(rate), f"abapa is {abapa / rate:.3g} x this")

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
