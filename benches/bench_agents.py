"""The search agents. `benches/aalina.py` compares alpha-beta with its peer."""

import random

import awale as aw
import numpy as np
import pyspiel
from numpy.typing import NDArray

from benches.measure import Report, Yardstick, best_rate, peak_bytes, per_second

OPENING = "FfCb"


def run(report: Report, yardstick: Yardstick) -> None:
    for evaluation in "material", "abapa-1":
        rate = alphabeta_rate(evaluation)
        ratio = f"{rate / yardstick.plain:.3g} x plain"
        report.note(f'`AlphaBeta` moves made, `"{evaluation}"`', per_second(rate), ratio)

    peer, ours = best_rate(openspiel_selfplay), selfplay_rate(aw.MCTS(100), 1000)
    report.note("OpenSpiel `MCTSBot` positions", per_second(peer))
    report.at_least("`MCTS(100)` positions", per_second(ours), ours / peer, 30, "OpenSpiel")
    score, radius = score_against_openspiel(400)
    measured = f"{score:.1%} ± {radius:.1%} of 400 games"
    report.at_least("`MCTS(100)` score against `MCTSBot`", measured, score, 0.45, "the games")

    rate = best_rate(simulate_with_constant_evaluator)
    what = "simulations with a constant evaluator"
    report.at_least(what, per_second(rate), rate / yardstick.plain, 1 / 15, "plain")

    for agent, games in (aw.AlphaBeta(6), 400), (aw.MCTS(100), 2000):
        one, two = (selfplay_rate(agent, games, threads, repeats=2) for threads in (1, 2))
        report.at_least(f"`{agent}`, two threads", per_second(two), two / one, 1.7, "one")

    play = "aw.selfplay({}, aw.MCTS(20), keep_moves=False, threads=1)"
    few, many = (peak_bytes(play.format(games)) for games in (1_000, 10_000))
    what = "`MCTS(20)` peak memory, 10,000 games"
    report.note(what, f"{many / 1e6:.1f} MB", f"{many / few:.3g} x 1,000 games")


def alphabeta_rate(evaluation: str, seconds: float = 0.5) -> float:
    """Over each position of the opening."""
    agent = aw.AlphaBeta(seconds=seconds, evaluation=evaluation)
    games = [aw.Game().play(list(OPENING[:plies])) for plies in range(len(OPENING) + 1)]
    return best_rate(lambda: sum(agent.analyse(game).nodes for game in games), repeats=2)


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
