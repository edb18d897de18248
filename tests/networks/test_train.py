import pickle
import signal

import awale as aw
import pytest
from support import ROOT, run_cli

TINY = {"effort": 0.002, "seed": 1}
SMALL = "abapa pits=4 seeds_per_pit=3"


def test_a_seed_gives_the_same_weights_everywhere(monkeypatch):
    first = aw.train("ouri max_plies=50", effort=0.02, seed=1, threads=1)
    assert aw.train("ouri max_plies=50", effort=0.02, seed=1, threads=3) == first
    tiny = aw.train(**TINY)
    monkeypatch.setenv("AWALE_SIMD", "off")
    assert aw.train(**TINY) == tiny != aw.train(effort=0.002, seed=2)


def test_a_network_of_format_1_opens():
    stored = aw.Network.load(ROOT / "tests" / "fixtures" / "network_1.safetensors")
    assert stored.rules == aw.Rules("awale_ci pits=2 seeds_per_pit=3")
    assert (stored.name, stored.seed, len(stored.history)) == ("net-5f7f4f2abe7b4cef", 1, 16)


def test_other_weights_need_another_revision():
    net = aw.train("awale_ci pits=2 seeds_per_pit=3", **TINY)
    assert (net.name, net.history.attrs["revision"]) == ("net-178095b7d8c09cde", 2)


def test_several_layers_learn_too():
    net = aw.train(SMALL, effort=0.03, hidden=(64, 32), seed=0)
    assert aw.duel(aw.AlphaBeta(2, evaluation=net), aw.AlphaBeta(2), 400, seed=0).score > 0.6
    with pytest.raises(aw.ArgumentError, match=r"start_from has hidden=\(64, 32\)"):
        aw.train(start_from=net, hidden=(64,))


@pytest.mark.parametrize(
    "rules", [SMALL, f"{SMALL} capture_on=1", f"{SMALL} grand_slam=play_again", "codingame pits=5"]
)
def test_it_learns_to_beat_counting_seeds(rules):
    net = aw.train(rules, effort=0.03, seed=0)
    duel = aw.duel(aw.AlphaBeta(3, evaluation=net), aw.AlphaBeta(3), 400, rules=rules, seed=0)
    assert duel.score_interval[0] > 0.5
    policy = aw.duel(aw.Policy(net, temperature=0), aw.Greedy(), 200, rules=rules, seed=0)
    assert policy.score_interval[0] > 0.5
    assert net.history.generation.tolist() == list(range(1, 17))


def test_it_knows_how_near_a_ply_limit_is():
    rules = f"{SMALL} max_plies=20 leftovers=nobody"
    net, rows = (
        aw.train(rules, effort=0.04, seed=0),
        aw.selfplay(300, rules=rules, seed=0).positions(),
    )
    obs = rows["obs"][rows["ply"] == 19]
    truth = aw.label(
        obs, aw.AlphaBeta(1), f"{rules} max_plies=1".replace("max_plies=20 ", ""), labels="score"
    )
    near, far = (
        net.scores(obs, plies_to_limit=[1] * len(obs)),
        net.scores(obs, plies_to_limit=[15] * len(obs)),
    )
    assert abs(near - truth["score"]).mean() < 0.7 * abs(far - truth["score"]).mean()


@pytest.mark.parametrize(
    "rules",
    [
        "abapa pits=2 seeds_per_pit=1",
        "abapa capture_on=15 repetitions=100",
        "abapa max_plies=1",
        "abapa pits=8 seeds_per_pit=7",
    ],
)
def test_odd_rules_can_be_learnt(rules):
    agent = aw.expert(rules, 2, effort=0.001)
    assert agent.choose(aw.Game(rules), seed=0) in aw.Game(rules).legal_moves()


def test_an_interrupted_run_resumes_to_the_same_network(tmp_path, monkeypatch):
    path, options = tmp_path / "net.safetensors", {"effort": 0.03, "seed": 3, "threads": 1}
    save = aw.Network.save

    def save_and_press_ctrl_c(network, file):
        save(network, file)
        if len(network.history) == 3:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(aw.Network, "save", save_and_press_ctrl_c)
    with pytest.raises(aw.Interrupted) as caught:
        aw.train(SMALL, path=path, **options)
    monkeypatch.undo()
    partial = caught.value.partial
    assert 0 < len(partial.history) < 16
    assert len(aw.Network.load(path).history) in (len(partial.history), len(partial.history) - 1)
    resumed = aw.train(SMALL, effort=0.03, path=path)
    assert (resumed, resumed.seed) == (aw.train(SMALL, effort=0.03, seed=3), 3)
    before = path.stat().st_mtime_ns
    assert aw.train(SMALL, path=path, **options) == resumed
    for other, name in (
        ({"seed": 4}, "seed"),
        ({"effort": 1}, "effort"),
        ({"rules": "abapa"}, "rules"),
    ):
        with pytest.raises(aw.ArgumentError, match=f"another training .*its {name}"):
            aw.train(**{"rules": SMALL, "path": path} | options | other)
    assert path.stat().st_mtime_ns == before


def test_training_goes_on_from_another_network():
    net = aw.train("abapa capture_on=1", start_from="abapa-2", effort=0.01, seed=0)
    assert net.history.attrs["start_from"] == "abapa-2"
    players = aw.AlphaBeta(2, evaluation=net), aw.AlphaBeta(2, evaluation="abapa-2")
    with pytest.warns(UserWarning, match="abapa-2 .* capture_on"):
        assert aw.duel(*players, 200, rules=net.rules, seed=0).score > 0.7
    with pytest.raises(aw.RulesError, match="pits=6"):
        aw.train(SMALL, start_from=net)


def test_an_expert_is_trained_once():
    first = aw.expert(SMALL, effort=0.002)
    second = aw.expert(aw.Rules(SMALL), 3, temperature=0, effort=0.002)
    assert second.evaluation._native is first.evaluation._native
    assert first.evaluation == aw.train(SMALL, effort=0.002, seed=0)
    assert (first.depth, first.temperature, first.temperature_plies) == (8, 0.5, 20)
    assert pickle.loads(pickle.dumps(first)) == first


def test_bad_arguments_are_refused_before_training(tmp_path):
    with pytest.raises(aw.ArgumentError, match="effort must be from"):
        aw.train(effort=0)
    with pytest.raises(aw.ArgumentError, match="no folder"):
        aw.train(effort=1000, path=tmp_path / "absent" / "net")
    with pytest.raises(aw.ArgumentError, match="depth"):
        aw.expert(None, 0, effort=1000)
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(aw.CorruptDataError):
        aw.train(effort=1000, path=tmp_path / "notes")
    assert (tmp_path / "notes").read_text() == "mine"


def test_the_command_line_trains_and_plays(tmp_path):
    path = tmp_path / "net.safetensors"
    done = run_cli("train", "--rules", SMALL, "--effort", 0.002, "--seed", 1, "--out", path)
    assert aw.train(SMALL, **TINY).name in done.stdout
    for agent in (
        f"alphabeta:3,evaluation={path}",
        f"mcts:20,evaluator={path},fast=0.5/4",
        f"policy:{path}",
    ):
        done = run_cli("duel", agent, "expert:2,effort=0.001", 4, "--rules", SMALL)
        assert (done.returncode, done.stderr) == (0, "")
    done = run_cli("analyse", "--agent", f"policy:{path}", "--rules", f"{SMALL} chain=any")
    assert done.stderr.startswith("awale: warning: the network net-")
    assert (
        "needs pits=4" in run_cli("analyse", "--agent", f"policy:{path}", "--rules", "abapa").stderr
    )
    assert run_cli("analyse", "--agent", f"policy:{path}").stderr == ""
