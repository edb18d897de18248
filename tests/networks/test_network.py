import hashlib
import json
import pickle
import random
import warnings

import awale as aw
import awale.torch
import numpy as np
import pytest
import torch
from support import ROOT, random_rules

SHIPPED = {"abapa-2": "abapa", "awale_es-1": "awale_es", "awale_ci-1": "awale_ci"}
NET = aw.Network.load("abapa-2")


def read_safetensors(data):
    """By the format's description, with no library."""
    size = int.from_bytes(data[:8], "little")
    header, body = json.loads(data[8 : 8 + size]), data[8 + size :]
    metadata = header.pop("__metadata__")
    return metadata, {
        name: np.frombuffer(body[slice(*about["data_offsets"])], "<f4").reshape(about["shape"])
        for name, about in header.items()
    }


def test_the_shipped_networks_keep_their_weights():
    files = (ROOT / "python" / "awale" / "_networks").glob("*.safetensors")
    assert {file.stem: hashlib.sha256(file.read_bytes()).hexdigest()[:16] for file in files} == {
        "abapa-1": "4b884798aa7d892e",
        "abapa-2": "f08bf8c139a0d573",
        "awale_ci-1": "4a3432af0e36fd45",
        "awale_es-1": "5581575e98d361a8",
    }


@pytest.mark.parametrize(("name", "rules"), SHIPPED.items())
def test_the_shipped_networks_beat_the_first_one(name, rules):
    net = aw.Network.load(name)
    assert (net.name, net.rules) == (name, aw.Rules(rules))
    assert pickle.loads(pickle.dumps(net)).name == name
    new, old = (aw.AlphaBeta(nodes=1000, evaluation=e) for e in (name, "abapa-1"))
    assert aw.duel(new, old, 800, rules=rules, seed=0).score_interval[0] > 0.5
    assert (
        aw.selfplay(2, new, seed=0).settings
        == aw.selfplay(2, new.replace(evaluation=net), seed=0).settings
    )


def test_a_file_is_plain_safetensors(tmp_path):
    NET.save(path := tmp_path / "net")
    metadata, tensors = read_safetensors(path.read_bytes())
    assert json.loads(metadata["awale"])["format_version"] == 1
    state = awale.torch.Network.from_native(NET).state_dict()
    assert tensors.keys() == state.keys()
    assert all(np.array_equal(tensors[name], state[name]) for name in state)
    assert aw.Network.load(path).history.equals(NET.history)


def test_a_damaged_or_foreign_file_is_refused(tmp_path):
    aw.train("abapa pits=2", effort=0.001, seed=0).save(path := tmp_path / "net")
    data, rng = path.read_bytes(), random.Random(0)
    header = json.dumps({"w": {"dtype": "F32", "shape": [1], "data_offsets": [0, 4]}}).encode()
    foreign = len(header).to_bytes(8, "little") + header + bytes(4)
    files = [b"", data[:7], data[:-1], data + b"\0", foreign, pickle.dumps(NET), b"\xff" * 64]
    files.append(data.replace(b"pits=2", b"pits=3"))
    for at in rng.sample(range(len(data)), 30) + rng.sample(range(2000), 60):
        files.append(data[:at] + bytes([data[at] ^ 0x10]) + data[at + 1 :])
    for damaged in files:
        path.write_bytes(damaged)
        with pytest.raises(aw.CorruptDataError, match="cannot read"):
            aw.Network.load(path)
    path.write_bytes(data.replace(b'format_version\\":1', b'format_version\\":2'))
    with pytest.raises(aw.CorruptDataError, match="format version 2"):
        aw.Network.load(path)
    with pytest.raises(FileNotFoundError, match="shipped networks are abapa-2"):
        aw.Network.load("abapa-9")


@pytest.mark.parametrize("evaluation", ["abapa-1", "abapa-2"])
def test_other_sowing_or_captures_get_a_warning(evaluation):
    agent = aw.AlphaBeta(1, evaluation=evaluation)
    for option in "capture_on=1", "chain=any", "grand_slam=play_again":
        with pytest.warns(UserWarning, match=option.split("=")[0]) as caught:
            agent.choose(aw.Game(f"abapa {option}"))
        assert caught[0].filename == __file__
    with warnings.catch_warnings(action="error"):
        for rules in "awale_es", "awale_ci", "codingame", "abapa seeds_per_pit=5":
            agent.choose(aw.Game(rules))
    with pytest.raises(aw.RulesError, match="pits=6"):
        agent.choose(aw.Game("abapa pits=5"))


@pytest.mark.parametrize("kind", [lambda e: aw.MCTS(30, evaluator=e), aw.Policy])
def test_it_plays_natively_as_it_does_through_python(kind):
    native = aw.selfplay(6, kind(NET), opening_plies=2, seed=0)
    assert native == aw.selfplay(6, kind(lambda obs, mask: NET(obs, mask)), opening_plies=2, seed=0)
    assert native.settings["agent"]["name"] == "abapa-2"
    with pytest.raises(aw.RulesError, match="pits=6"):
        aw.selfplay(1, kind(NET), rules="abapa pits=4")


def test_a_dataset_tells_one_network_from_another(tmp_path):
    aw.generate(tmp_path, 2, aw.MCTS(8, evaluator=NET, fast=(0.5, 2)), seed=0)
    assert (
        len(aw.generate(tmp_path, 3, aw.MCTS(8, evaluator="abapa-2", fast=[0.5, 2]), seed=0)) == 3
    )
    with pytest.raises(aw.ArgumentError, match="abapa-2"):
        aw.generate(tmp_path, 4, aw.MCTS(8, evaluator="abapa-1", fast=(0.5, 2)), seed=0)


def assert_close(module, net, rows, limits=None):
    with torch.no_grad():
        logits, value, score = module(torch.from_numpy(rows["obs"]), limits)
    ours, our_value = net(rows["obs"], rows["mask"], plies_to_limit=limits)
    illegal = torch.from_numpy(~rows["mask"])
    policies = [x.masked_fill(illegal, -torch.inf).softmax(1) for x in (logits, torch.tensor(ours))]
    assert torch.allclose(*policies, atol=0.02, rtol=0)
    assert our_value == pytest.approx(value.numpy(), abs=0.02)
    assert net.scores(rows["obs"], plies_to_limit=limits) == pytest.approx(score.numpy(), abs=0.2)


@pytest.mark.parametrize("hidden", [(128, 64), (7,), (200, 33, 1, 90)])
def test_a_module_trained_in_pytorch_exports(hidden, monkeypatch):
    torch.manual_seed(0)
    rules = random_rules(random.Random(len(hidden)), max_plies=100, seeds_per_pit=5)
    rows = aw.selfplay(20, aw.AlphaBeta(2), rules=rules, seed=0).positions()
    module, limits = awale.torch.Network(rules, hidden), 3 * rows["plies_left"]
    optimiser, losses = torch.optim.Adam(module.parameters(), 3e-3), []
    for _ in range(60):
        logits, value, score = module(rows["obs"], limits)
        loss = torch.nn.functional.cross_entropy(logits, torch.tensor(rows["policy"]))
        loss += (
            (value - torch.tensor(rows["outcome"])) ** 2
            + (score - torch.tensor(rows["margin"])) ** 2
        ).mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        losses.append(loss.item())
    assert losses[-1] < losses[0]
    net = module.export()
    assert_close(module, net, rows)
    assert_close(module, net, rows, limits)
    assert awale.torch.Network.from_native(net).export() == net
    scores = net.scores(rows["obs"])
    monkeypatch.setenv("AWALE_SIMD", "off")
    assert np.array_equal(net.scores(rows["obs"]), scores)
    assert aw.train(start_from=net, effort=0.001, seed=0) != net


def test_a_deep_module_goes_on_learning_natively():
    torch.manual_seed(0)
    rules = "abapa pits=4 seeds_per_pit=3"
    net = aw.train(start_from=awale.torch.Network(rules, (32, 16)).export(), effort=0.05, seed=0)
    assert (
        aw.duel(aw.AlphaBeta(3, evaluation=net), aw.AlphaBeta(3), 400, rules=rules, seed=0).score
        > 0.55
    )


def test_a_shipped_network_is_the_same_in_pytorch():
    assert_close(awale.torch.Network.from_native(NET), NET, aw.selfplay(50, seed=0).positions())


@pytest.mark.parametrize("tensor", ["embedding.weight", "layers.0.weight", "layers.1.bias"])
@pytest.mark.parametrize(
    ("weight", "fault"), [(np.nan, "not finite"), (-np.inf, "not finite"), (1e6, "too large")]
)
def test_weights_that_do_not_fit_are_refused(tensor, weight, fault):
    module = awale.torch.Network()
    module.state_dict()[tensor].view(-1)[5] = weight
    with pytest.raises(aw.ArgumentError, match=f"{tensor} .* {fault}"):
        module.export()
