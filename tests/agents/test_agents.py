"""What every agent promises."""

import copy
import json
import pickle
import random
import sys

import awale as aw
import numpy as np
import pytest
from support import random_rules, run_cli, run_python


def network(obs, mask):
    return obs[:, : mask.shape[1]] / 4, obs[:, -2] / 128


SEARCHERS = [
    aw.AlphaBeta(3, epsilon=0.1),
    aw.AlphaBeta(nodes=200),
    aw.MCTS(12, noise=0.25, temperature_plies=8),
    aw.MCTS(6, evaluator=network, name="net"),
    aw.Policy(network),
    aw.AlphaBeta(2, temperature=1, temperature_plies=6),
    aw.MCTS(12, gumbel=True, leaves=3, objective="points"),
    aw.MCTS(12, evaluator=network, name="net", leaves=4, cache=True),
]
AGENTS = [aw.Random(), aw.Greedy(epsilon=0.2), *SEARCHERS]


@pytest.mark.parametrize("agent", AGENTS, ids=repr)
def test_games_depend_only_on_the_seed_and_the_id(agent, monkeypatch):
    rng = random.Random(0)
    for _ in range(4):
        options = {"rules": random_rules(rng, max_plies=60), "seed": 5, "opening_plies": 2}
        whole = aw.selfplay(24, agent, threads=1, **options)
        assert len(list(whole)) == 24  # each replays to its stored ending
        assert aw.selfplay(24, agent, threads=3, **options) == whole
        assert aw.selfplay(2, agent, first_id=9, **options) == whole[9:11]
        with monkeypatch.context() as patch:
            patch.setenv("AWALE_SIMD", "off")
            assert aw.selfplay(24, agent, **options) == whole


@pytest.mark.parametrize("agent", SEARCHERS, ids=repr)
def test_only_searched_rows_have_labels(agent):
    games = aw.selfplay(6, agent, opponent=aw.Greedy(), rules="ouri", opening_plies=3, seed=0)
    rows = games.positions()
    searched = rows["searched"]
    assert (searched == ((rows["player"] == 0) & (rows["ply"] >= 3))).all()
    assert rows["policy"].sum(axis=1) == pytest.approx(searched.astype(float), abs=1e-5)
    assert not rows["policy"][~rows["mask"]].any()
    assert np.isnan(rows["value"][~searched]).all()
    assert (np.abs(rows["value"][searched]) <= 1).all()
    assert len(games.positions(only_searched=True)["obs"]) == searched.sum()


@pytest.mark.parametrize("agent", [aw.AlphaBeta(5), aw.MCTS(50)], ids=repr)
def test_values_foretell_the_outcome_for_the_mover(agent):
    rows = aw.selfplay(40, agent, opening_plies=6, seed=0).positions(only_searched=True)
    assert np.corrcoef(rows["value"], rows["outcome"])[0, 1] > 0.4


@pytest.mark.parametrize("agent", AGENTS, ids=repr)
def test_choose_and_analyse(agent):
    game = aw.Game("awale_ci").play("FfBe")
    found = agent.analyse(game, seed=3)
    assert game.notation == "FfBe"
    assert found.move == found.line[0] == agent.choose(game, seed=3)
    assert found.policy.sum() == pytest.approx(1)
    assert pickle.loads(pickle.dumps(found)) == found
    assert agent.choose(str(game.position), rules="awale_ci") in game.legal_moves()
    with pytest.raises(aw.RulesError):
        agent.choose(game, rules="abapa")
    with pytest.raises(aw.IllegalMoveError, match="the game is over"):
        agent.choose(game.resign())


@pytest.mark.parametrize("agent", AGENTS, ids=repr)
def test_agents_are_values(agent):
    assert pickle.loads(pickle.dumps(agent)) == copy.deepcopy(agent) == agent
    settings = json.loads(json.dumps(aw.selfplay(1, agent).settings))
    assert settings["agent"]["revision"] == agent.revision


def test_label_agrees_with_analyse():
    game = aw.selfplay(1, seed=0)[0]
    positions = [aw.Game().play(game.moves[:ply]).position for ply in range(0, 60, 3)]
    obs = np.asfortranarray([p.observation() for p in [*positions, game.position]], np.int64)
    labels = aw.label(obs, aw.AlphaBeta(4, selective=False), "abapa")
    for row, position in enumerate(positions):
        found = aw.AlphaBeta(4, selective=False).analyse(position)
        assert (labels["value"][row], *labels["policy"][row]) == (found.value, *found.policy)
    assert not labels["policy"][-1].any()
    assert labels["value"][-1] == (1 if game.outcome.winner == game.position.player else -1)
    assert aw.label(obs[:0], aw.MCTS(5), "abapa")["policy"].shape == (0, 6)
    with pytest.raises(aw.ArgumentError, match=r"obs\[0\]: the seeds add up to 62"):
        aw.label(obs + 1, aw.MCTS(5), "abapa")


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (aw.AlphaBeta, aw.ArgumentError, "needs a budget"),
        (lambda: aw.AlphaBeta(0), aw.ArgumentError, "depth must be at least 1"),
        (lambda: aw.AlphaBeta(2.5), TypeError, "depth must be an integer"),
        (lambda: aw.AlphaBeta(seconds=np.nan), aw.ArgumentError, "seconds"),
        (lambda: aw.AlphaBeta(2, evaluation="abapa1"), aw.ArgumentError, "mean 'abapa-1'"),
        (lambda: aw.MCTS(10**12), aw.ArgumentError, "simulations must be at most"),
        (lambda: aw.MCTS(5, noise=2), aw.ArgumentError, "noise must be from 0 to 1"),
        (lambda: aw.MCTS(5, evaluator="net"), TypeError, "evaluator must be a callable"),
        (lambda: aw.Policy(network, batch_size=0), aw.ArgumentError, "batch_size"),
    ],
)
def test_bad_settings_are_refused_at_once(make, error, message):
    with pytest.raises(error, match=message):
        make()


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
@pytest.mark.parametrize(
    "call",
    [
        "aw.AlphaBeta(100).choose(aw.Game())",
        "aw.selfplay(4, aw.MCTS(3_000_000))",
        "aw.label([aw.Position().observation()] * 4, aw.AlphaBeta(60), None)",
    ],
)
def test_ctrl_c_stops_a_search_that_would_run_for_hours(call):
    code = f"""
import os, signal, threading, awale as aw
threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    {call}
except aw.Interrupted:
    print("stopped")
"""
    assert run_python(code, timeout=30) == "stopped\n"


def test_analyse_command():
    done = run_cli("analyse", "0-0-0-0-0-1-1-4-0-0-0-0-23-19-S", "--agent", "alphabeta:4", "--json")
    assert json.loads(done.stdout) | {"nodes": 0} == {
        "move": "F",
        "value": 1.0,
        "policy": {"F": 1.0},
        "line": "F",
        "depth": 1,
        "nodes": 0,
    }
    assert "for North" in run_cli("analyse", "--moves", "F", "--seconds", 0.01).stdout
    assert "add up to 14" in run_cli("analyse", "-".join("1" * 14) + "-S").stderr


def test_an_analysis_records_the_seed_that_it_drew():
    found = aw.MCTS(50).analyse(aw.Game())
    assert aw.MCTS(50).analyse(aw.Game(), seed=found.seed) == found
    assert aw.MCTS(50).analyse(aw.Game()).seed != found.seed


def worst_miscalibration(agent, games):
    """The largest gap between `value` and the results, over tenths with 1,000 rows or more."""
    rows = aw.selfplay(games, agent, seed=0).positions(["value", "outcome"])
    tenths = np.minimum((rows["value"] + 1) * 5, 9).astype(int)
    counts, gaps = np.bincount(tenths), np.bincount(tenths, rows["value"] - rows["outcome"])
    return np.abs(gaps / np.maximum(counts, 1))[counts >= 1000].max()


def test_the_value_of_a_network_search_is_the_expected_result():
    assert worst_miscalibration(aw.AlphaBeta(8, evaluation="awale_ci-1"), 1000) <= 0.1


@pytest.mark.slow
@pytest.mark.parametrize("rules", ["awale_es", "awale_ci", "kalah"])
def test_the_value_of_an_expert_is_the_expected_result(rules):
    assert worst_miscalibration(aw.expert(rules), 3000) <= 0.1
