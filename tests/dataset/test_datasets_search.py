"""Datasets with search labels, and the fixture of format version 1."""

import hashlib
import json
import shutil

import awale as aw
import numpy as np
import pytest
from awale._games.plan import Plan
from shards import assert_same_rows, file_bytes, in_order, joined, rewrite, row_ids, shard_paths
from support import ROOT, ctrl_c, run_cli

FIXTURE = ROOT / "tests" / "fixtures" / "dataset_v1"
OPTIONS = {"agent": aw.MCTS(8), "opponent": aw.Random(), "opening_plies": 3, "seed": 0}


def even(obs, mask):
    return np.zeros(mask.shape, np.float32), np.zeros(len(obs), np.float32)


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return aw.generate(tmp_path_factory.mktemp("data"), 22, shard_games=5, **OPTIONS)


@pytest.fixture(scope="module")
def games():
    return aw.selfplay(22, **OPTIONS)


def test_labels_are_those_of_selfplay(dataset, games, tmp_path):
    assert dataset.games() == games
    assert dataset.verify()
    assert dataset.report()["searched_rows"] == games.positions()["searched"].sum()
    games[::2].save(tmp_path / "games.npz")
    assert aw.Games.load(tmp_path / "games.npz") == games[::2]


@pytest.mark.parametrize("only_searched", [False, True])
def test_labels_stay_with_their_rows(dataset, games, only_searched):
    expected = games.positions(only_searched=only_searched)
    assert_same_rows(in_order(joined(dataset.batches(100, only_searched=only_searched))), expected)
    sides = dataset.split(0.3, by="board")
    parts = [
        joined(side.batches(100, part=(i, 3), only_searched=only_searched))
        for side in sides
        for i in range(3)
    ]
    assert_same_rows(in_order(joined(parts)), expected)
    assert np.ptp([len(part["ply"]) for part in parts[:3]]) <= 1


def test_a_window_may_mix_searched_and_random_games(dataset, games, tmp_path):
    aw.generate(tmp_path, 9, seed=1, first_id=50)
    window = aw.Dataset([dataset.paths[0], tmp_path])
    expected = aw.Games.concat([games, aw.selfplay(9, seed=1, first_id=50)])
    assert window.games() == expected
    assert_same_rows(in_order(joined(window.batches(100))), expected.positions())


def test_a_searched_shard_is_rebuilt_to_the_byte(dataset, tmp_path):
    folder = shutil.copytree(dataset.paths[0], tmp_path / "data")
    shard_paths(folder)[1].unlink()
    aw.generate(folder, 22, **OPTIONS)
    assert file_bytes(folder) == file_bytes(dataset.paths[0])


@pytest.mark.parametrize(("name", "wrong"), [("value", 7), ("policy", -1), ("policy", np.nan)])
def test_labels_out_of_range(games, tmp_path, name, wrong):
    games.save(tmp_path / "games.npz")
    rewrite(tmp_path / "games.npz", lambda arrays: arrays[name].put(5, wrong))
    with pytest.raises(aw.CorruptDataError, match="label is out of range"):
        aw.Games.load(tmp_path / "games.npz")


def test_a_network_is_known_by_its_name(tmp_path):
    with pytest.raises(aw.ArgumentError, match="needs a name"):
        aw.generate(tmp_path, 2, opponent=aw.Policy(even))
    aw.generate(tmp_path, 2, aw.Policy(even, name="net-1"), seed=0)
    with pytest.raises(aw.ArgumentError, match='its agent name is "net-1", not "net-2"'):
        aw.generate(tmp_path, 4, aw.Policy(even, name="net-2"))
    dataset = aw.generate(tmp_path, 4, aw.Policy(even, name="net-1", batch_size=3))
    assert dataset.games() == aw.selfplay(4, aw.Policy(even), seed=0)


def test_a_failing_network_loses_no_finished_shard(tmp_path):
    def tiring(obs, mask):
        if shard_paths(tmp_path):
            raise RuntimeError("out of GPU memory")
        return even(obs, mask)

    with pytest.raises(RuntimeError, match="GPU"):
        aw.generate(tmp_path, 10**6, aw.Policy(tiring, name="net"), shard_games=2)
    assert len(aw.Dataset(tmp_path)) == 2 * len(shard_paths(tmp_path)) > 0


def test_ctrl_c_keeps_searched_games_but_no_half_of_a_repair(games, tmp_path, monkeypatch):
    play = Plan.play

    def stopped_after_four(plan, games, call, *_):
        stop = aw.Interrupted()
        stop.partial = play(plan, 4, call)
        raise stop

    def interrupted_run():
        with monkeypatch.context() as patch, pytest.raises(aw.Interrupted) as stop:  # noqa: PT012
            patch.setattr(Plan, "play", stopped_after_four)
            aw.generate(tmp_path, 22, **OPTIONS)
        return stop.value.partial

    assert interrupted_run().games() == games[:4]
    aw.generate(tmp_path, 22, **OPTIONS)
    shard_paths(tmp_path)[1].unlink()
    assert len(interrupted_run()) == 22
    assert aw.generate(tmp_path, 22, **OPTIONS).games() == games


def test_a_real_ctrl_c(tmp_path):
    with ctrl_c(1.0) as stop:
        aw.generate(tmp_path, 10**9, aw.MCTS(1), seed=0)
    dataset = stop.value.partial
    assert dataset == aw.Dataset(tmp_path)
    assert len(dataset) > 0
    assert dataset.games() == aw.selfplay(len(dataset), aw.MCTS(1), seed=0)


def test_the_command_with_a_search(tmp_path):
    assert (
        run_cli("selfplay", 3, "--out", tmp_path, "--agent", "mcts:8", "--seed", 1).returncode == 0
    )
    assert aw.Dataset(tmp_path).games() == aw.selfplay(3, aw.MCTS(8), seed=1)


def digests(rows):
    return {name: hashlib.sha256(array.tobytes()).hexdigest()[:16] for name, array in rows.items()}


def test_format_version_1_opens_in_every_release():
    """The expected values come from the games in memory, before they were first stored."""
    expected = json.loads((FIXTURE / "expected.json").read_text())
    dataset = aw.Dataset(FIXTURE / "searched")
    assert dataset.verify()
    assert dataset.rules == aw.Rules("awale_ci")
    assert [game.notation for game in dataset.games()] == expected["notation"]
    assert digests(joined(dataset.batches(64, shuffle=False))) == expected["rows"]
    saved = aw.Games.load(FIXTURE / "saved.npz")
    assert [
        [str(game.start), game.notation, str(game.outcome.reason)] for game in saved
    ] == expected["saved"]
    assert saved.ids.tolist() == [2, 0, 1]


@pytest.mark.parametrize("by", ["game", "position", "board"])
def test_splits_never_change(by):
    validation = aw.Dataset(FIXTURE / "searched").split(0.3, by=by, seed=1)[1]
    held_out = row_ids(validation.batches(64, shuffle=False))
    expected = json.loads((FIXTURE / "expected.json").read_text())["held_out"][by]
    assert [len(held_out), sum(game * ply for game, ply in held_out)] == expected


def test_a_version_1_run_of_random_games_can_be_extended(tmp_path):
    folder = shutil.copytree(FIXTURE / "random", tmp_path / "data")
    before = file_bytes(folder / "shards")
    assert aw.generate(folder, 12).games() == aw.selfplay(12, seed=1)
    assert before.items() < file_bytes(folder / "shards").items()
