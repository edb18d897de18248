"""Datasets in other libraries: PyTorch, and the readers of Parquet."""

import pickle
import sys

import awale as aw
import numpy as np
import pandas as pd
import pytest
from awale._dataset import parquet
from shards import assert_same_rows, in_order, joined, row_ids, shard_paths

OPTIONS = {"rules": "awale_ci", "seed": 0, "opening_plies": 2, "first_id": 2**62}


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return aw.generate(
        tmp_path_factory.mktemp("data"), 20, aw.AlphaBeta(1), shard_games=6, **OPTIONS
    )


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


def loader_of(source, size, loader_options, **batch_options):
    from awale.torch import PositionDataset
    from torch.utils.data import DataLoader

    rows = PositionDataset(source, size, **batch_options)
    return DataLoader(rows, batch_size=None, **loader_options)


FORKED = {"num_workers": 2, "multiprocessing_context": "fork"}
needs_fork = pytest.mark.skipif(sys.platform != "linux", reason="forks")


@pytest.mark.parametrize(
    "workers",
    [
        {},
        pytest.param(FORKED, marks=needs_fork),
        {"num_workers": 2, "multiprocessing_context": "spawn"},
    ],
    ids=["none", "fork", "spawn"],
)
def test_a_loader_gives_every_row_once(torch, dataset, workers):
    train, _ = dataset.split(0.2, by="position")
    batches = list(loader_of(train, 500, workers))
    assert (batches[0]["obs"].dtype, batches[0]["action"].dtype) == (torch.int8, torch.int64)
    found = joined({name: tensor.numpy() for name, tensor in batch.items()} for batch in batches)
    assert_same_rows(in_order(found), joined(train.batches(500, shuffle=False)))


@needs_fork
def test_ranks_share_the_rows_whatever_their_workers(torch, dataset):
    options = {"fields": ("game", "ply")}
    ranks = [loader_of(dataset, 200, [FORKED, {}][i], part=(i, 2), **options) for i in (0, 1)]
    assert sorted(row_ids(ranks[0]) + row_ids(ranks[1])) == sorted(row_ids(dataset.batches(999)))
    for rank in 0, 1:
        loader = loader_of(dataset, 200, FORKED, part=(rank, 2), drop_last=True, **options)
        assert [len(batch["ply"]) for batch in loader] == [200] * (dataset.rows // 4 // 200 * 2)


@needs_fork
def test_epochs(torch, dataset):
    options = {"fields": iter(["game", "ply"]), "seed": 0}
    loader = loader_of(dataset, 999, FORKED | {"persistent_workers": True}, **options)
    first = row_ids(loader)
    assert row_ids(loader) == first
    loader.dataset.set_epoch(1)
    second = row_ids(loader)
    assert second != first
    assert sorted(second) == sorted(first)
    assert row_ids(pickle.loads(pickle.dumps(loader.dataset))) == row_ids(loader.dataset)
    restored = pickle.loads(pickle.dumps(loader.dataset))
    loader = torch.utils.data.DataLoader(restored, None, **FORKED, persistent_workers=True)
    assert row_ids(loader) == second
    restored.set_epoch(0)
    assert row_ids(loader) == first
    with pytest.raises(TypeError, match="no option 'shufle': use shuffle"):
        loader_of(dataset, 999, {}, shufle=False)
    unseeded = loader_of(dataset, 999, {})
    assert row_ids(unseeded) != row_ids(unseeded)


def test_a_position_dataset_checks_its_arguments_at_once(torch, dataset):
    with pytest.raises(TypeError, match="aw.Dataset"):
        loader_of("data", 8, {})
    with pytest.raises(aw.ArgumentError, match="part"):
        loader_of(dataset, 8, {}, part=(3, 2))


def test_missing_extras_say_what_to_install(dataset, tmp_path, monkeypatch):
    monkeypatch.delitem(sys.modules, "awale.torch", raising=False)
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(ImportError, match=r"awale\[torch\]"):
        import awale.torch  # noqa: F401
    with pytest.raises(ImportError, match=r"awale\[parquet\]"):
        dataset.to_parquet(tmp_path / "table")
    assert not list(tmp_path.iterdir())


def read_with(reader, folder):
    module = pytest.importorskip(reader)
    if reader == "duckdb":
        offline = {"autoinstall_known_extensions": False}
        return module.connect(config=offline).read_parquet(str(folder)).df()
    table = module.read_parquet(folder)
    return table if reader == "pandas" else table.to_pandas()


@pytest.mark.parametrize("reader", ["pandas", "polars", "duckdb"])
def test_readers_take_the_folder_as_it_is(dataset, tmp_path, monkeypatch, reader):
    pytest.importorskip("pyarrow")
    monkeypatch.setattr(parquet, "_GROUP_ROWS", 300)
    monkeypatch.setattr(parquet, "_GROUPS_PER_FILE", 3)
    start = [aw.Position(rules="awale_ci").play(pit) for pit in range(3)]
    aw.generate(tmp_path / "random", 3, start=start, seed=0)
    window = aw.Dataset([dataset.paths[0], tmp_path / "random"])
    games, rows = window.games(), window.games().positions()

    folder = window.to_parquet(tmp_path / "les positions")
    assert len(list(folder.glob("*.parquet"))) == len(list(folder.iterdir())) > 1
    table = read_with(reader, folder)
    obs = [f"{side}_{pit}" for side in ("own", "opponent") for pit in range(6)]
    wide = {
        "obs": [*obs, "own_captured", "opponent_captured"],
        "mask": [f"legal_{pit}" for pit in range(6)],
        "policy": [f"policy_{pit}" for pit in range(6)],
    }
    rows["policy"][~rows["searched"]] = np.nan
    assert_same_rows({name: table[wide.get(name, name)].to_numpy() for name in rows}, rows)
    assert set(table["rules"]) == {"awale_ci"}
    assert table["source"].tolist() == [0] * dataset.rows + [1] * (window.rows - dataset.rows)

    table = read_with(reader, window.to_parquet(tmp_path / "games", level="games"))
    expected = games.to_pandas().astype({"reason": str})
    pd.testing.assert_frame_equal(table[expected.columns].astype({"reason": str}), expected)
    assert np.array_equal(np.concatenate(list(table["moves"])), games.moves)
    assert list(table["start"]) == [str(game.start) for game in games]


def test_an_export_is_whole_or_absent(tmp_path, monkeypatch):
    pytest.importorskip("pyarrow")
    monkeypatch.setattr(parquet, "_GROUPS_PER_FILE", 1)
    dataset = aw.generate(tmp_path / "data", 9, shard_games=3)
    with pytest.raises(aw.ArgumentError, match="not empty"):
        dataset.to_parquet(tmp_path / "data")
    with pytest.raises(aw.ArgumentError, match="did you mean 'games'"):
        dataset.to_parquet(tmp_path / "table", "game")
    shard_paths(tmp_path / "data")[2].unlink()
    with pytest.raises(aw.CorruptDataError):
        dataset.to_parquet(tmp_path / "table", "games")
    assert not (tmp_path / "table").exists()


@pytest.mark.parametrize(("level", "column"), [("positions", "own_0"), ("games", "moves")])
def test_an_empty_export_has_its_columns(tmp_path, level, column):
    pytest.importorskip("pyarrow")
    folder = aw.generate(tmp_path / "data", 0).to_parquet(tmp_path / "table", level)
    assert pd.read_parquet(folder)[column].tolist() == []
