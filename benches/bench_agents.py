"""The search agents. `benches/aalina.py` compares alpha-beta with its peer."""

import functools
import random

import awale as aw
import numpy as np
import pyspiel
from numpy.typing import NDArray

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
    seconds,
)

OPENING = "FfCb"


def run(report: Report, yardstick: Yardstick) -> None:
    is_wide = has_avx512()
    targets = {"material": 1.5, "abapa-1": 0.6 if is_wide else 0.45}
    jobs = {name: functools.partial(alphabeta_rate, name) for name in targets}
    for name, (moves, plain, _) in beside_yardstick(jobs).items():
        what = f'`AlphaBeta` moves made, `"{name}"`'
        report.at_least(what, per_second(moves.median), plain, targets[name], "plain")

    pairs = [
        (selfplay_rate(aw.MCTS(100), 1000, repeats=1), best_rate(openspiel_selfplay, 1))
        for _ in range(PAIRS)
    ]
    ours, peer = (per_second(Spread.of(rates).median) for rates in zip(*pairs, strict=True))
    report.note("OpenSpiel `MCTSBot` positions", peer)
    ratio = Spread.of(a / b for a, b in pairs)
    report.at_least("`MCTS(100)` positions", ours, ratio, 90 if is_wide else 60, "OpenSpiel")
    score, radius = score_against_openspiel(400)
    measured = f"{score:.1%} ± {radius:.1%} of 400 games"
    report.at_least("`MCTS(100)` score against `MCTSBot`", measured, score, 0.45, "the games")

    rate = best_rate(simulate_with_constant_evaluator)
    what = "simulations with a constant evaluator"
    report.at_least(what, per_second(rate), rate / yardstick.plain, 1 / 15, "plain")

    growth = Spread.of(quiet_seconds(50_000) / quiet_seconds(12_500) / 4 for _ in range(PAIRS))
    what = "`AlphaBeta(1)`, time a ply in a game of 50,000 quiet plies"
    report.note(what, "", f"{growth:.2f} x that in one of 12,500")

    play = "aw.selfplay({}, aw.MCTS(20), keep_moves=False, threads=1)"
    few, many = (peak_bytes(play.format(games)) for games in (1_000, 10_000))
    what = "`MCTS(20)` peak memory, 10,000 games"
    report.note(what, f"{many / 1e6:.1f} MB", f"{many / few:.3g} x 1,000 games")


def alphabeta_rate(evaluation: str, seconds: float = 0.5) -> float:
    """Over each position of the opening."""
    agent = aw.AlphaBeta(seconds=seconds, evaluation=evaluation)
    games = [aw.Game().play(list(OPENING[:plies])) for plies in range(len(OPENING) + 1)]
    return best_rate(lambda: sum(agent.analyse(game).nodes for game in games), repeats=2)


def quiet_seconds(plies: int) -> float:
    rules = aw.Rules(capture_on=15, repetitions=100, max_plies=plies)
    games = aw.selfplay(1, aw.AlphaBeta(1), rules=rules, seed=0, threads=1)
    assert games.plies[0] == plies
    return seconds(lambda: aw.selfplay(1, aw.AlphaBeta(1), rules=rules, seed=0, threads=1))


def selfplay_rate(agent: aw.Agent, games: int, threads: int = 1, repeats: int = 2) -> float:
    def play() -> int:
        return int(aw.selfplay(games, agent, seed=0, threads=threads, progress=False).plies.sum())

    return best_rate(play, repeats)


def simulate_with_constant_evaluator() -> int:
    rows = 0

    def evaluator(obs: NDArray[np.int8], mask: NDArray[np.bool_]) -> tuple[object, object]:
        nonlocal rows
        rows += len(obs)
        return np.zeros(mask.shape, np.float32), np.zeros(len(obs), np.float32)

    games = aw.selfplay(512, aw.MCTS(100, evaluator=evaluator), seed=0, threads=1, progress=False)
    # A root is evaluated but is no simulation. Simulations that end the game go uncounted.
    return rows - int(games.plies.sum())


def openspiel_bot(seed: int) -> "pyspiel.MCTSBot":
    """100 simulations of one playout each, with OpenSpiel's usual exploration and its solver."""
    playouts = pyspiel.RandomRolloutEvaluator(1, seed)
    return pyspiel.MCTSBot(pyspiel.load_game("oware"), playouts, 2.0, 100, 1000, True, seed, False)


def openspiel_selfplay() -> int:
    bot, plies = openspiel_bot(0), 0
    for _ in range(4):
        state = pyspiel.load_game("oware").new_initial_state()
        while not state.is_terminal():
            state.apply_action(bot.step(state))
            plies += 1
    return plies


def score_against_openspiel(games: int) -> tuple[float, float]:
    """Our score and the radius of its 95% interval. Each opening is played from both seats."""
    bot, ours, points = openspiel_bot(1), aw.MCTS(100), []
    for index in range(games):
        game, state = aw.Game(), pyspiel.load_game("oware").new_initial_state()
        opening, seat = random.Random(index // 2), index % 2
        while game.outcome is None:
            if len(game.moves) < 4:
                move = opening.choice(game.legal_moves())
            elif game.position.player == seat:
                move = ours.choose(game, seed=index)
            else:
                move = bot.step(state)
            game.play(move)
            state.apply_action(move)
        points.append((1 + state.returns()[seat]) / 2)
    pairs = np.reshape(points, (-1, 2)).mean(axis=1)
    return float(pairs.mean()), float(1.96 * pairs.std(ddof=1) / np.sqrt(len(pairs)))
