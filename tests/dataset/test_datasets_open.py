"""Labels and users' columns in files, written and relabelled datasets, and new ways to read."""

import io
import json
import pickle
from concurrent.futures import ProcessPoolExecutor

import awale as aw
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
import torch
from awale._dataset import store
from awale.torch import PositionDataset
from clusters import dask_client
from support import ROOT
from torch.utils.data import DataLoader

ALL = "policy", "value", "score", "move_scores", "move_results", "proven"
ODD = '=odd/"name"'
AGENT = aw.AlphaBeta(2)


def annotated(count=30, seed=0):
    games = aw.selfplay(count, AGENT, rules="ouri", opening_plies=3, labels=ALL, seed=seed)
    rows = np.arange(games.plies.sum())
    grid = np.stack([rows, -rows] * 3, axis=1).reshape(-1, 3, 2).astype(">f2")
    return games.with_columns(row=rows, **{ODD: rows % 3 == 0}, grid=grid)


def joined(batches):
    batches = list(batches)
    return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}


@pytest.fixture
def small_shards(monkeypatch):
    monkeypatch.setattr(store, "_SHARD_BYTES", 30_000)
    monkeypatch.setattr(store, "SEARCHED_GAMES", 4)


@pytest.mark.usefixtures("small_shards")
def test_labels_and_columns_go_wherever_the_games_go(tmp_path):
    games = annotated()[::-1]
    rows = games.positions()
    assert list(rows)[9:] == [*ALL, "searched", "row", ODD, "grid"]
    games.save(tmp_path / "games.npz")
    dataset = aw.Dataset.write(tmp_path / "set", (games[i : i + 7] for i in range(0, 30, 7)))
    assert dataset.complete
    assert dataset.verify()
    assert len(dataset.manifests[0]["shards"]) > 3
    for copy in (
        aw.Games.load(tmp_path / "games.npz"),
        dataset.games(),
        pickle.loads(pickle.dumps(games)),
    ):
        assert copy == games
    np.testing.assert_equal(joined(dataset.batches(100, shuffle=False)), rows)
    mixed = joined(batch for side in dataset.split(0.3, by="board") for batch in side.batches(64))
    np.testing.assert_equal(
        *({n: a[it["row"].argsort()] for n, a in it.items()} for it in (mixed, rows))
    )
    assert next(iter(PositionDataset(dataset, 5)))["grid"].shape == (5, 3, 2)
    table = pd.read_parquet(dataset.to_parquet(tmp_path / "flat"))
    assert np.array_equal(table["grid_2_1"], rows["grid"][:, 2, 1])
    assert np.array_equal(table[ODD], rows[ODD])
    with pytest.warns(UserWarning, match="labels or columns, so they are dropped"):
        aw.Games.from_games(list(games))


def test_a_dataset_of_version_2_opens_with_numpy_alone_too():
    dataset = aw.Dataset(ROOT / "tests" / "fixtures" / "formats" / "dataset-2")
    assert dataset.games() == annotated(3)
    with np.load(dataset.paths[0] / dataset.manifests[0]["shards"][0]["file"]) as shard:
        names = [column["name"] for column in json.loads(shard["header"].tobytes())["columns"]]
        assert np.array_equal(shard[f"column_{names.index('row')}"], np.arange(dataset.rows))


def test_generate_records_the_labels_asked_for(tmp_path):
    options = {"agent": AGENT, "labels": ["score", "proven"], "seed": 0}
    aw.generate(tmp_path / "a", 3, **options)
    assert aw.generate(tmp_path / "a", 5, **options).games() == aw.selfplay(5, **options)
    with pytest.raises(aw.ArgumentError, match="its labels"):
        aw.generate(tmp_path / "a", 6, AGENT, seed=0)


@pytest.mark.parametrize(
    ("name", "make", "message"),
    [
        ("mine", lambda n: np.zeros(n + 1), "a row for each"),
        ("mine", lambda n: [None] * n, "must hold numbers"),
        ("value", np.zeros, "reserved"),
        ("obs", np.zeros, "reserved"),
    ],
)
def test_a_bad_column_is_refused_by_name(name, make, message):
    games = aw.selfplay(2, seed=0)
    with pytest.raises(aw.ArgumentError, match=f"'{name}'.*{message}"):
        games.with_columns(**{name: make(games.plies.sum())})


def test_parts_and_folders_whose_columns_differ_say_how(tmp_path):
    games = aw.selfplay(2, seed=0)
    ints, floats = (games.with_columns(x=np.zeros(games.plies.sum(), t)) for t in ("i1", "f4"))
    for join in aw.Games.concat, lambda parts: aw.Dataset.write(tmp_path / "a", parts):
        with pytest.raises(aw.ArgumentError, match=r"'x' is int8 .* but float32 .* parts\[1\]"):
            join([ints, floats])
    folders = [aw.Dataset.write(tmp_path / n, g).paths[0] for n, g in (("a", ints), ("b", games))]
    with pytest.raises(aw.ArgumentError, match="'x' is int8 .* but absent"):
        aw.Dataset(folders)


@pytest.mark.usefixtures("small_shards")
def test_a_stopped_write_is_unfinished_and_resumes(tmp_path):
    def parts(fail):
        yield from (annotated(10, seed) for seed in range(3))
        if fail:
            raise ZeroDivisionError
        yield annotated(10, 3)

    with pytest.raises(ZeroDivisionError):
        aw.Dataset.write(tmp_path, parts(True))
    assert len(aw.Dataset(tmp_path)) > 0
    assert not aw.Dataset(tmp_path).complete
    with pytest.raises(aw.ArgumentError, match="other games"):
        aw.Dataset.write(tmp_path, annotated(10, 9))
    first = next((tmp_path / "shards").iterdir())
    first.write_bytes(b"damaged")
    for _ in range(2):
        dataset = aw.Dataset.write(tmp_path, parts(False))
        assert (dataset.complete, dataset.games()) == (True, aw.Games.concat(parts(False)))


def test_relabelling_keeps_each_position_s_history():
    games = aw.selfplay(40, rules="abapa pits=3 seeds_per_pit=2 max_plies=40", seed=0)
    agent, wanted = aw.AlphaBeta(6, selective=False), []
    for played in games:
        game = aw.Game(games.rules)
        for move in played.moves:
            wanted.append(agent.analyse(game, all_moves=True).move_scores)
            game.play(move)
    rows = games.relabel(agent, labels="move_scores").positions()
    np.testing.assert_equal(rows["move_scores"], wanted)
    blind = aw.label(rows["obs"], agent, games.rules, labels="move_scores")["move_scores"]
    assert not np.array_equal(blind, wanted, equal_nan=True)
    searched = aw.selfplay(5, aw.MCTS(20), seed=3, first_id=7)
    assert searched.relabel(aw.MCTS(20), seed=3) == searched
    resigned = aw.Games.from_games([aw.Game().play("A").resign(), aw.Game().resign()])
    assert len(resigned.relabel(agent).positions()["value"]) == 1


@pytest.mark.usefixtures("small_shards")
def test_a_dataset_is_relabelled_here_or_on_workers_and_resumes(tmp_path):
    source, table = (
        aw.Dataset.write(tmp_path / "source", annotated()),
        aw.Tablebase.build(6, "ouri", playable=True),
    )
    agent, options = (
        aw.Perfect(table, fallback=aw.MCTS(5)),
        {"labels": ["value", "proven"], "seed": 1},
    )
    wanted = source.games().relabel(agent, **options)
    assert source.relabel(tmp_path / "here", agent, **options).games() == wanted
    with ProcessPoolExecutor(2) as pool, dask_client(2, processes=False) as client:
        for name, executor in ("pool", pool), ("dask", client):
            assert (
                source.relabel(tmp_path / name, agent, executor=executor, **options).games()
                == wanted
            )
    asked, done = [], None

    def player(games):
        asked.append(len(games))
        if len(games) == 1 and done is None:
            raise ZeroDivisionError
        return {
            "move": [g.legal_moves()[0] for g in games],
            "score": [len(g.moves) % 9 for g in games],
        }

    with pytest.raises(ZeroDivisionError) as caught:
        source.relabel(tmp_path / "stopped", aw.Player(player, name="p"), labels="score")
    done, asked[:] = caught.value.partial, []
    assert len(done) > 0
    assert not done.complete
    finished = source.relabel(tmp_path / "stopped", aw.Player(player, name="p"), labels="score")
    # Games that were begun are kept too.
    assert 0 < sum(asked) < source.rows - done.rows
    assert np.array_equal(
        *(lambda rows: (rows["score"], rows["ply"] % 9))(finished.games().positions())
    )
    with pytest.raises(aw.ArgumentError, match="its labels"):
        source.relabel(tmp_path / "stopped", agent)


@pytest.mark.parametrize(("unique", "width"), [("position", 14), ("board", 12)])
def test_unique_keeps_the_first_stored_row_of_each(tmp_path, unique, width):
    dataset = aw.generate(tmp_path, 600, aw.Greedy(), shard_games=100, seed=0)
    for side in dataset, dataset.split(0.5, by="game")[1]:
        rows = joined(side.batches(10**6, shuffle=False))
        firsts = np.sort(np.unique(rows["obs"][:, :width], axis=0, return_index=True)[1])
        np.testing.assert_equal(
            joined(side.batches(999, shuffle=False, unique=unique)),
            {n: a[firsts] for n, a in rows.items()},
        )
        parts = joined(b for i in range(3) for b in side.batches(999, unique=unique, part=(i, 3)))
        assert sorted(zip(parts["game"], parts["ply"], strict=True)) == list(
            zip(rows["game"][firsts], rows["ply"][firsts], strict=True)
        )


@pytest.mark.parametrize("length", [None, 20])
def test_sequences_are_padded_positions(length):
    games = annotated(8)
    fields = [*games.positions(), "board", "gain"]
    rows, padded = games.positions(fields), games.sequences(fields, length=length)
    valid = padded.pop("valid")
    assert valid.shape == (8, length or games.plies.max())
    for name, array in padded.items():
        np.testing.assert_equal(array[valid], rows[name][rows["ply"] < valid.shape[1]])
        assert not array[~valid].any()


def test_board_gain_and_mixed_rules(tmp_path):
    rule_sets = ["abapa grand_slam=forfeit", "ouri seeds_per_pit=3", "abapa grand_slam=forfeit"]
    folders = [
        aw.generate(tmp_path / str(i), 20, rules=r, seed=i).paths[0]
        for i, r in enumerate(rule_sets)
    ]
    with pytest.raises(aw.RulesError, match="mixed_rules=True"):
        aw.Dataset(folders)
    dataset, wanted = pickle.loads(pickle.dumps(aw.Dataset(folders, mixed_rules=True))), []
    assert dataset.rule_sets == list(map(aw.Rules, rule_sets[:2]))
    for game in (game for folder in folders for game in aw.Dataset(folder).games()):
        before = game.start
        for move in game.moves:
            after = before.play(move)
            gain = after.captured[before.player] - before.captured[before.player]
            wanted.append(
                [*before.pits, *before.captured, gain, dataset.rule_sets.index(game.rules)]
            )
            before = after
    fields = ["board", "gain", "rule_set"]
    assert (
        np.column_stack(
            list(joined(dataset.batches(500, shuffle=False, fields=fields)).values())
        ).tolist()
        == wanted
    )
    alone = np.column_stack(list(aw.Dataset(folders[0]).games().positions(fields).values()))
    assert alone.tolist() == wanted[: len(alone)]
    batch = next(dataset.batches(500))
    assert set(batch["rule_set"]) == {0, 1}
    hot = aw.encode(batch["obs"], None, max_seeds=50)
    assert np.array_equal(hot.reshape(500, 14, 51).argmax(axis=2), batch["obs"])


@pytest.mark.parametrize("layout", ["columns", "arrays"])
def test_random_and_searched_exports_load_together(tmp_path, layout, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HOME", str(tmp_path / "home"))
    import datasets

    sides = [
        aw.generate(tmp_path / str(i), 20, agent, seed=i).split(0.5, by="game")[1]
        for i, agent in enumerate([aw.Random(), AGENT])
    ]
    folders = [
        side.to_parquet(
            tmp_path / "out" / f"run{i}", layout=layout, labels=["policy", "value", "score"]
        )
        for i, side in enumerate(sides)
    ]
    loaded = datasets.load_dataset(
        str(tmp_path / "out"), split="train", cache_dir=tmp_path / "cache"
    ).to_pandas()
    assert (len(loaded), loaded["value"].count(), loaded["score"].count()) == (
        sides[0].rows + sides[1].rows,
        sides[1].rows,
        0,
    )
    first_share = loaded["policy"].str[0] if layout == "arrays" else loaded["policy_0"]
    assert first_share.count() == sides[1].rows
    about = json.loads(pq.read_schema(folders[1] / "part-000000.parquet").metadata[b"awale"])
    (source,) = about["sources"]
    assert (source["rules"], source["agent"]["depth"], source["seed"], about["version"]) == (
        "abapa",
        2,
        1,
        aw.__version__,
    )
    games = pd.read_parquet(sides[1].to_parquet(tmp_path / "games", "games"))
    assert games["plies"].sum() == sides[1].rows


@pytest.mark.parametrize("workers", [0, 2])
def test_a_pass_goes_on_from_a_checkpoint(tmp_path, workers):
    dataset = aw.generate(tmp_path, 20, seed=0)

    def loader():
        positions = PositionDataset(dataset, 100, fields="obs", seed=1 if workers else None)
        return positions, DataLoader(positions, batch_size=None, num_workers=workers)

    positions, first = loader()
    positions.set_epoch(3)
    batches = iter(first)
    for _ in range(5):
        next(batches)
    torch.save(positions.state_dict(5) if workers else positions.state_dict(), file := io.BytesIO())
    positions, second = loader()
    positions.load_state_dict(torch.load(io.BytesIO(file.getvalue())))
    np.testing.assert_equal(joined(second), joined(batches))
    assert len(joined(second)["obs"]) == dataset.rows
