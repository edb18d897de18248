"""Scores, proofs and labels for each move."""

import random

import awale as aw
import numpy as np
import pytest
from support import random_rules
from test_alphabeta import WIN, move_scores

ALL = "policy", "value", "score", "move_scores", "move_results", "proven"


@pytest.mark.parametrize("seed", range(4))
def test_move_scores_are_a_plain_minimax_of_each_child(seed):
    rng = random.Random(seed)
    for _ in range(50):
        fixed = {"grand_slam": "play_again", "allow_grand_slam": "always"} if seed % 2 else {}
        game = aw.selfplay(1, rules=random_rules(rng, **fixed), seed=seed)[0]
        if not game.moves:
            continue
        for _ in range(min(len(game.moves), rng.choice([1, 2, 3, 5, 8, 30]))):
            game.undo()
        depth = rng.randint(1, 4)
        agent, wanted = aw.AlphaBeta(depth, selective=False), np.full(game.rules.pits, np.nan)
        for move, score in move_scores(game, depth, game.position.player).items():
            wanted[move] = score - WIN * round(score / WIN)
        found = agent.analyse(game, all_moves=True, seed=0)
        assert np.array_equal(found.move_scores, wanted, equal_nan=True), (
            game.rules,
            game.notation,
        )
        assert (found.score, found.value) == (wanted[found.move], found.move_results[found.move])
        assert found.move == agent.choose(game, seed=0)


@pytest.mark.parametrize("rules", ["abapa", "awale_ci", "awari"])
def test_a_proof_never_contradicts_a_table(rules):
    rules = aw.Rules(rules, pits=3, seeds_per_pit=2)
    table, net = aw.Tablebase.build(12, rules, playable=True), aw.train(rules, effort=0.002, seed=0)
    small, obs = aw.Tablebase.build(5, rules), table.sample(300, seed=0)
    low, high = table.outcomes(obs)
    agents = [
        aw.AlphaBeta(12),
        aw.AlphaBeta(14, evaluation=net),
        aw.MCTS(300),
        aw.MCTS(200, evaluator=net, leaves=4),
        aw.MCTS(200, gumbel=True),
    ]
    for agent in [
        *agents,
        *(agent.replace(tablebase=small) for agent in agents),
        aw.Perfect(table),
    ]:
        found = aw.label(obs, agent, rules, labels=("value", "proven"), seed=0)
        proven, value = found["proven"], found["value"][found["proven"]]
        assert proven.dtype == bool
        assert proven.mean() > 0.1, agent
        assert np.isin(value, [-1, 0, 1]).all()
        assert ((low[proven] <= value) & (value <= high[proven])).all(), agent


@pytest.mark.parametrize("agent", [aw.AlphaBeta(4), aw.MCTS(5)])
def test_a_table_proves_the_position_itself(agent):
    position = "0-1-0-1-0-1-0-0-0-0-0-1-21-23-S"
    found = agent.replace(tablebase=aw.Tablebase.build(4)).analyse(position, seed=0)
    assert (found.value, found.proven) == (1, True)
    assert not agent.analyse(position, seed=0).proven


def test_a_score_tells_certain_results_apart():
    obs = aw.selfplay(10, aw.Greedy(), opponent=aw.Random(), rules="awale_ci", seed=0).positions()[
        "obs"
    ]
    found = aw.label(
        obs[obs[:, -2] > 24], aw.AlphaBeta(4, evaluation="awale_ci-1"), "awale_ci", labels=ALL
    )
    assert found["proven"].all()
    assert set(found["value"]) == {1}
    assert len(set(found["score"])) > 10
    assert np.array_equal(np.nanmax(found["move_scores"], axis=1), found["score"])


@pytest.mark.parametrize(
    ("agent", "labels"),
    [
        (aw.MCTS(40), ("policy", "value", "move_results", "proven")),
        (aw.Policy("abapa-2"), ALL[:3]),
        (aw.MCTS(40, evaluator="abapa-2"), ALL),
        (aw.AlphaBeta(3), ALL),
    ],
)
def test_every_agent_gives_its_labels(agent, labels):
    rows = aw.selfplay(2, seed=0).positions()
    found = aw.label(rows["obs"], agent, None, labels=labels, seed=0)
    for name, array in found.items():
        per_move = name.startswith("move_")
        assert array.shape[1:] == ((6,) if per_move or name == "policy" else ())
        assert np.isnan(array[~rows["mask"]]).all() if per_move else not np.isnan(array).any()
    usual = aw.label(rows["obs"], agent, None, seed=0)
    assert list(usual) == ["policy", "value"]
    assert all(np.array_equal(usual[name], found[name], equal_nan=True) for name in usual)
    assert agent.analyse(aw.Game()).move_scores is None


def test_temperature_draws_early_moves_by_their_scores():
    agent = aw.AlphaBeta(3, evaluation="abapa-2", temperature=0.7, temperature_plies=1)
    games = aw.selfplay(3000, agent, rules="abapa max_plies=40", seed=0)
    found = agent.analyse(aw.Game(games.rules), all_moves=True)
    rows, weights = games.positions(), np.exp(found.move_scores / 0.7)
    assert np.bincount(rows["action"][rows["ply"] == 0], minlength=6) / 3000 == pytest.approx(
        weights / weights.sum(), abs=0.03
    )
    rows = aw.selfplay(200, agent, rules="abapa max_plies=9", seed=0).positions()
    is_best = rows["policy"][np.arange(len(rows["ply"])), rows["action"]] > 0
    assert is_best[rows["ply"] > 0].all()
    first, weights = (
        rows["ply"] == 0,
        np.exp(agent.analyse(aw.Game("abapa max_plies=9"), all_moves=True).move_scores / 0.7),
    )
    assert is_best[first].mean() == pytest.approx(weights.max() / weights.sum(), abs=0.12)


def test_replace_checks_its_changes():
    assert aw.AlphaBeta(3).replace(depth=4, epsilon=0.5) == aw.AlphaBeta(4, epsilon=0.5)
    with pytest.raises(aw.ArgumentError, match="did you mean 'depth'"):
        aw.AlphaBeta(3).replace(deph=4)
    with pytest.raises(aw.ArgumentError, match="at least 1"):
        aw.MCTS(3).replace(leaves=0)
