"""No file crashes the reader of networks, and whatever it accepts is the network that was saved."""

import json
import random

import awale as aw
import pytest
from support import ROOT

VALUES = [None, True, -1, 0, 1, 2, 3, 2**31, 2**32, 2**63, 2**64, 0.5, "", "F16", "\0", [], {}]
VALUES += [[0], [0, 0], [1, 2**40], [2**32, 2**32], [2**62, 0], "kalah pits=8", "[" * 5000]


def changed(rng, tree):
    """JSON with one part replaced, dropped or renamed. It may lie in JSON that a string holds."""
    if isinstance(tree, str) and tree.startswith("{") and rng.random() < 0.9:
        return json.dumps(changed(rng, json.loads(tree)), separators=(",", ":"))
    if isinstance(tree, int) and rng.random() < 0.5:
        return tree + rng.choice([-4, -1, 1, 4, tree])
    if not isinstance(tree, dict | list) or not tree or rng.random() < 0.05:
        return rng.choice(VALUES)
    tree = tree.copy()
    key = rng.choice(list(tree) if isinstance(tree, dict) else range(len(tree)))
    key = "__metadata__" if "__metadata__" in tree and rng.random() < 0.3 else key
    if rng.random() < 0.8:
        tree[key] = changed(rng, tree[key])
    elif isinstance(tree, list):
        tree.append(tree.pop(key))
    elif (part := tree.pop(key)) and rng.random() < 0.5:
        tree[key.replace("0", "1") + rng.choice(["", "x"])] = part
    return tree


def mutated(rng, data):
    size = int.from_bytes(data[:8], "little")
    header, body = json.loads(data[8 : 8 + size]), data[8 + size :]
    for _ in range(rng.choice([0, 1, 1, 1, 2, 4])):
        header = changed(rng, header)
    text = json.dumps(header).encode()
    data = len(text).to_bytes(8, "little") + text + body
    if rng.random() < 0.3:
        at = rng.randrange(rng.choice([8, len(text), len(data)]))
        piece = rng.choice([rng.randbytes(4), b"\xff" * 4, b"\0\0\x80\x7f", b""])
        data = data[:at] + piece + data[at + 4 :]
    return data


@pytest.mark.parametrize("rounds", [300, pytest.param(60_000, marks=pytest.mark.slow)])
def test_mutated_files(rounds, tmp_path):
    sound, path = ROOT / "tests" / "fixtures" / "network_1.safetensors", tmp_path / "net"
    original, data, rng, accepted = aw.Network.load(sound), sound.read_bytes(), random.Random(0), 0
    for _ in range(rounds):
        path.write_bytes(mutated(rng, data))
        try:
            network = aw.Network.load(path)
        except aw.CorruptDataError:
            continue
        accepted += 1
        assert (network, network.seed) == (original, original.seed)
    assert rounds / 20 < accepted < rounds / 2
