"""Searches on a native network, and the options of MCTS."""

from typing import Any

import awale as aw
import awale.torch
import numpy as np
import torch

from benches.measure import Report, Yardstick, best_rate, per_second, proven_moves


class InPyTorch:
    """A Python evaluator that counts its rows."""

    def __init__(self, net: aw.Network) -> None:
        self.module, self.rows = awale.torch.Network.from_native(net), 0

    @torch.inference_mode()
    def __call__(self, obs: Any, mask: Any) -> tuple[Any, Any]:
        self.rows += len(obs)
        logits, value, _ = self.module(obs)
        return logits, value


def run(report: Report, yardstick: Yardstick) -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    net = aw.train(start_from=awale.torch.Network().export(), effort=0.05, seed=0)
    _speed(report, yardstick, net)
    _python_evaluators(report, net)
    table = aw.Tablebase.build(12, "awale_ci")
    _teachers(report, table)
    _points(report, table)


def _speed(report: Report, yardstick: Yardstick, net: aw.Network) -> None:
    agent = aw.MCTS(100, evaluator=net)
    # A proof ends some searches early, so the simulations are counted in the same games.
    games = aw.selfplay(40, agent, opening_plies=4, seed=0)
    simulations = sum(
        agent.analyse(aw.Game().play(game.moves[:ply]), seed=0).nodes
        for game in games
        for ply in range(4, len(game.moves))
    )

    def rate(agent: aw.Agent, threads: int) -> float:
        def play() -> int:
            aw.selfplay(40, agent, opening_plies=4, seed=0, threads=threads)
            return simulations

        return best_rate(play, 7)

    one, what = rate(agent, 1), "`MCTS(100)` on 128 and 64 units, simulations"
    report.at_most(what, per_second(one), yardstick.plain / one, 12, "a plain ply each")
    uncached = rate(agent.replace(cache=False), 1)
    report.note(
        "without its cache",
        per_second(uncached),
        f"{yardstick.plain / uncached:.3g} x a plain ply each",
    )
    two = rate(agent, 2)
    measured = f"{per_second(two)}, {two / one:.2f} x one"
    report.at_most(
        "on each of two threads", measured, 2 * yardstick.plain / two, 12, "a plain ply each"
    )
    search = aw.AlphaBeta(nodes=3_000_000, evaluation="abapa-2")
    moves = best_rate(lambda: search.analyse(aw.Game(), seed=0).nodes)
    report.note(
        '`AlphaBeta` moves made, `"abapa-2"`',
        per_second(moves),
        f"{moves / yardstick.plain:.3g} x plain",
    )


def _python_evaluators(report: Report, net: aw.Network) -> None:
    rows = []
    for cache in False, True:
        agent = aw.MCTS(100, evaluator=(counter := InPyTorch(net)), cache=cache, noise=0.25)
        aw.selfplay(64, agent, opening_plies=4, seed=0)
        rows.append(counter.rows)
    what = "rows sent to a Python evaluator with `cache=True`"
    report.at_most(what, f"{rows[1]:,}", rows[1] / rows[0], 0.5, "without")

    def rate(leaves: int) -> float:
        agent = aw.MCTS(4000, evaluator=InPyTorch(net), leaves=leaves)
        return best_rate(lambda: agent.analyse(aw.Game(), seed=0).nodes)

    one, many = rate(1), rate(32)
    what = "simulations of one position in PyTorch, `leaves=32`"
    report.at_least(what, per_second(many), many / one, 10, "`leaves=1`")


def _teachers(report: Report, table: aw.Tablebase) -> None:
    """The share of each policy on moves that keep the proven result, where some move does not."""
    obs, keeps = proven_moves(table, table.sample(40_000, seed=0))
    for name, net in {
        '`"awale_ci-1"`': aw.Network.load("awale_ci-1"),
        "a network of effort 0.05": aw.train("awale_ci", effort=0.05, seed=0),
    }.items():
        agents = aw.Policy(net), aw.MCTS(16, evaluator=net), aw.MCTS(16, evaluator=net, gumbel=True)
        prior, puct, gumbel = (
            float((aw.label(obs, agent, "awale_ci", seed=0)["policy"] * keeps).sum(axis=1).mean())
            for agent in agents
        )
        measured = f"{gumbel:.1%}; PUCT {puct:.1%}, no search {prior:.1%}"
        report.at_least(
            f"Gumbel's policy on proven moves, {name}", measured, gumbel / puct, 1, "PUCT's"
        )


def _points(report: Report, table: aw.Tablebase) -> None:
    """Seeds given away in endgames of random games where the mover already has a majority."""
    obs = aw.selfplay(3000, rules="awale_ci", seed=0).positions("obs")["obs"]
    obs = obs[table.covers(obs) & (obs[:, -2] > 24)]
    low, high, mask = table.move_values(obs)
    usable = np.flatnonzero((low == high).all(axis=1) & (mask.sum(axis=1) > 1))[::10][:1000]
    positions = [
        aw.Position.from_pits(o[:12], captured=o[12:], rules="awale_ci") for o in obs[usable]
    ]

    def given_away(agent: aw.Agent) -> float:
        moves = [agent.choose(position, seed=seed) for seed, position in enumerate(positions)]
        return float((low[usable].max(axis=1) - low[usable, moves]).mean())

    win, points = (given_away(aw.MCTS(2000, objective=goal)) for goal in ("win", "points"))
    what = 'seeds given away a move, `MCTS(2000, objective="points")`'
    report.at_most(what, f"{points:.2f}, against {win:.2f}", points / win, 0.5, '`"win"`')
