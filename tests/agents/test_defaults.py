"""What the calls do when nothing is said: varied games, best play and the agents' own rules."""

import json
import pickle
import warnings

import awale as aw
import numpy as np
import pytest
from support import run_cli

NET = "awale_ci-1"
SEARCH, TREE = aw.AlphaBeta(4, evaluation=NET), aw.MCTS(30, evaluator=NET)
GUMBEL = TREE.replace(gumbel=True)
AGENTS = [
    aw.Random(),
    aw.Greedy(),
    aw.AlphaBeta(6),
    SEARCH,
    aw.MCTS(10),
    TREE,
    GUMBEL,
    aw.Policy(NET),
    aw.Perfect(aw.Tablebase.build(4, "awale_ci", playable=True), fallback=SEARCH),
]


def assert_varied(games):
    obs = games.positions("obs")["obs"]
    assert games.summary()["distinct_games"] >= 0.95 * len(games)
    assert len(np.unique(obs, axis=0)) >= 0.6 * len(obs)


@pytest.mark.parametrize("agent", AGENTS, ids=repr)
def test_every_agent_varies_its_games(agent):
    assert_varied(aw.selfplay(200, agent, rules="awale_ci", seed=0))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("agent", [SEARCH, TREE], ids=repr)
def test_every_call_varies_them_alike(agent, tmp_path):
    games = aw.selfplay(40, agent, seed=0)
    assert games.summary()["distinct_games"] == 40
    assert games.settings["agent"]["temperature_plies"] == 20
    assert aw.generate(tmp_path, 40, agent, seed=0).games() == games
    study = aw.compare("awale_ci", agent, 40, seed=0, keep_games=True)
    assert study.games("awale_ci", agent) == games
    assert list(study.settings["agents"].values()) == [games.settings["agent"]]
    assert aw.play_matches(agent, agent, 40, seed=0).games[0] == games
    env = aw.VecEnv(40, opponent=agent, seed=0)
    for _ in range(8):
        env.step(env.mask.argmax(axis=1))
    assert len({env.game(index).notation for index in range(40)}) > 10
    assert pickle.loads(pickle.dumps(env)).opponent == agent


def test_the_command_line_varies_them_under_the_networks_rules():
    done = run_cli("selfplay", 40, "--agent", f"alphabeta:4,evaluation={NET}", "--json")
    summary = json.loads(done.stdout)
    assert (summary["rules"], summary["distinct_games"] >= 38) == ("awale_ci", True)


@pytest.mark.parametrize(
    ("agent", "options", "used"),
    [
        (SEARCH.replace(temperature=0), {}, (0, 0)),
        (SEARCH.replace(temperature=2), {}, (2, 0)),
        (SEARCH.replace(temperature_plies=3), {}, (0, 3)),
        (TREE.replace(temperature_plies=3), {}, (1, 3)),
        (TREE.replace(temperature=0.5), {}, (0.5, 0)),
        (SEARCH, {"opening_plies": 1}, (0, 0)),
        (SEARCH, {"start": [aw.Position(rules="awale_ci").play(pit) for pit in (0, 1)]}, (0, 0)),
        (aw.AlphaBeta(2), {}, (0, 0)),
    ],
)
def test_a_given_temperature_or_opening_is_left_alone(agent, options, used):
    for player in agent, pickle.loads(pickle.dumps(agent)):
        settings = aw.selfplay(2, player, **options).settings["agent"]
        assert (settings["temperature"], settings["temperature_plies"]) == used


@pytest.mark.parametrize(
    ("changes", "advice"),
    [
        ({"temperature": 0}, "temperature=0.5 and temperature_plies=20"),
        ({"temperature": 0.5}, "search temperature_plies=20$"),
        ({"temperature_plies": 20}, "search temperature=0.5$"),
    ],
)
def test_the_warning_names_what_was_switched_off(changes, advice):
    agent = SEARCH.replace(**changes)
    with pytest.warns(UserWarning, match=f"duplicates.*{advice}"):
        aw.compare("awale_ci", agent, 60, seed=0)
    with pytest.warns(UserWarning, match=f"few different games.*{advice}"):
        aw.play_matches(agent, agent, 20, seed=0)


def test_a_game_with_few_lines_is_no_cause_for_a_warning():
    with warnings.catch_warnings(action="error"):
        study = aw.compare("kalah pits=2 seeds_per_pit=1", [aw.Random(), aw.AlphaBeta(4)], 500)
    assert study.diversity()["lines"].max() < 10


def test_gumbel_noise_belongs_to_self_play():
    def evaluator(obs, mask):
        return np.arange(6) / 6 + 0 * mask, 0 * obs[:, 0]

    agent, start = aw.MCTS(2, evaluator=evaluator, gumbel=True), aw.Position()
    assert len({agent.choose(start, seed=seed) for seed in range(30)}) == 1
    labels = aw.label([start.observation()] * 30, agent, None, seed=0)
    assert len(np.unique(labels["policy"], axis=0)) == 1
    assert len(set(aw.selfplay(60, agent, seed=0).sequences("action")["action"][:, 0])) > 1
    duel = aw.duel(agent, agent, 60, opening_plies=0, seed=0)
    rated = aw.tournament({"a": agent, "b": agent}, 60, opening_plies=0, seed=0).duels["a", "b"]
    for games in duel.games, rated.games:
        assert len(set(games.sequences("action")["action"][:, 0])) == 1


def test_rules_follow_the_agents(tmp_path):
    wanted, text = aw.Rules("awale_ci"), "0-0-0-0-1-0-0-0-0-1-0-1-22-23-S"
    table = aw.Tablebase.build(4, wanted)
    for agent in SEARCH, TREE, aw.Policy(NET), AGENTS[-1], aw.AlphaBeta(1, tablebase=table):
        assert aw.selfplay(1, aw.Random(), opponent=agent).rules == wanted
        assert aw.duel(aw.Greedy(), agent, 2).games.rules == wanted
        assert aw.tournament([aw.Random(), aw.Greedy(), agent], 2).settings["rules"] == "awale_ci"
        assert aw.VecEnv(1, opponent=[aw.Random(), agent]).rules == wanted
        # Three seeds end the game under these rules, and not under Abapa.
        with pytest.raises(aw.IllegalMoveError, match="three_seeds"):
            agent.choose(text)
        assert not aw.label([aw.Position(text).observation()], agent, None)["policy"].any()
    assert aw.generate(tmp_path, 1, SEARCH).rules == wanted
    assert aw.selfplay(1, SEARCH, start=aw.Position(rules="wari")).rules == aw.Rules("wari")
    assert aw.play_matches(aw.Random(), aw.Random(), 1).rules == wanted
    other = aw.Policy("abapa-2")
    assert aw.play_matches(other, aw.Random(), 1).rules == aw.Rules("abapa")
    with pytest.raises(aw.RulesError, match='"awale_ci" and another for "abapa": pass rules='):
        aw.duel(SEARCH, other, 2)
    assert aw.duel(SEARCH, other, 2, rules="wari").games.rules == aw.Rules("wari")
