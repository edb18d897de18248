"""Reading datasets: batches, parts, splits and the report."""

import collections
import copy
import json
import pickle
import random
import shutil

import awale as aw
import numpy as np
import pytest
from awale._dataset import batches as batching
from awale._dataset import report as reporting
from shards import assert_same_rows, in_order, joined, row_ids
from support import random_rules

OPTIONS = {"rules": "ouri", "seed": 0, "first_id": 100}


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    return aw.generate(tmp_path_factory.mktemp("data"), 410, shard_games=20, **OPTIONS)


@pytest.fixture(scope="module")
def rows():
    return aw.selfplay(410, **OPTIONS).positions()


@pytest.fixture(params=["one buffer", "many refills and windows"])
def buffers(request, monkeypatch):
    if request.param != "one buffer":
        monkeypatch.setattr(batching, "_BUFFER_ROWS", 700)
        monkeypatch.setattr(batching, "_WINDOW_BYTES", 25_000)


def keys(rows, by):
    columns = {"game": rows["game"][:, None], "position": rows["obs"], "board": rows["obs"][:, :-2]}
    return [row.tobytes() for row in columns[by]]


@pytest.mark.parametrize("size", [97, 4096, 10**15])
def test_a_pass_is_every_row_once(dataset, rows, buffers, size):
    assert_same_rows(joined(dataset.batches(size, shuffle=False)), rows)
    shuffled = list(dataset.batches(size, seed=1))
    assert all(len(batch["obs"]) == size for batch in shuffled[:-1])
    assert_same_rows(in_order(joined(shuffled)), rows)


def test_batches_under_any_rules(tmp_path):
    rng = random.Random(0)
    for case in range(21):
        options = {"rules": random_rules(rng, pits=2 + case % 7), "seed": case}
        dataset = aw.generate(tmp_path / str(case), 12, shard_games=12, **options)
        assert dataset.verify()
        if dataset.rows:
            expected = aw.selfplay(12, **options).positions()
            assert_same_rows(in_order(joined(dataset.batches(50))), expected)


def test_the_seed_decides_the_order(dataset):
    fresh = dataset.batches(500)
    order = row_ids(fresh)
    assert order == row_ids(dataset.batches(123, seed=fresh.seed))
    assert order != row_ids(dataset.batches(500, seed=fresh.seed + 1))
    assert order != row_ids(dataset.batches(500))


def test_every_batch_mixes_shards_and_plies(dataset, rows, buffers):
    for batch in dataset.batches(256, seed=0, drop_last=True):
        assert len(set(batch["game"] // 20)) >= 3
        assert np.mean(np.diff(batch["ply"]) == 1) < 0.1


def test_any_row_may_come_first(tmp_path):
    dataset = aw.generate(tmp_path, 3, rules="abapa max_plies=2", seed=0)
    firsts = [row_ids([next(dataset.batches(1, seed=seed))])[0] for seed in range(600)]
    counts = collections.Counter(firsts)
    assert len(counts) == 6
    assert all(65 < count < 135 for count in counts.values())


@pytest.mark.parametrize("parts", [2, 3, 50])
@pytest.mark.parametrize("by", [None, "game", "position"])
def test_parts_are_disjoint_complete_and_even(dataset, by, parts):
    source = dataset if by is None else dataset.split(0.3, by=by)[1]
    found = [row_ids(source.batches(64, part=(i, parts), shuffle=i != 1)) for i in range(parts)]
    assert sorted(row for part in found for row in part) == sorted(row_ids(source.batches(999)))
    assert max(map(len, found)) - min(map(len, found)) <= 1
    # One row more than the smaller parts have: only some could fill a batch.
    for size in 64, source.rows // parts + 1:
        for i in 0, parts - 1:
            sizes = [len(b["ply"]) for b in source.batches(size, part=(i, parts), drop_last=True)]
            assert sizes == [size] * (source.rows // parts // size)


def test_fields(dataset, rows):
    found = joined(dataset.batches(999, shuffle=False, fields=["margin", "obs", "value"]))
    assert list(found) == ["margin", "obs", "value"]
    assert np.array_equal(found["obs"], rows["obs"])
    assert np.isnan(found["value"]).all()
    assert list(dataset.batches(8, only_searched=True)) == []


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"size": 0}, aw.ArgumentError, "size must be at least 1"),
        ({"part": (2, 2)}, aw.ArgumentError, "i in part"),
        ({"part": (0, 0)}, aw.ArgumentError, "n in part"),
        ({"part": (0, 1, 2)}, aw.ArgumentError, "pair"),
        ({"part": 1}, TypeError, "pair"),
        ({"fields": ["ob"]}, aw.ArgumentError, "did you mean 'obs'"),
        ({"seed": -1}, aw.ArgumentError, "seed"),
    ],
)
def test_bad_options_are_refused_before_the_first_batch(dataset, options, error, words):
    with pytest.raises(error, match=words):
        dataset.batches(**{"size": 8} | options)


def test_a_replay_window(tmp_path):
    folders = [tmp_path / str(seed) for seed in range(3)]
    for seed, folder in enumerate(folders):
        aw.generate(folder, 30, seed=seed, first_id=1000 * seed, shard_games=(30, 10, 7)[seed])
    window = aw.Dataset(iter(folders))
    expected = aw.Games.concat(aw.selfplay(30, seed=s, first_id=1000 * s) for s in range(3))
    assert window.games() == expected
    assert (len(window), len(window.manifests), window.seed) == (90, 3, None)
    assert window.games().settings == expected.settings
    assert_same_rows(in_order(joined(window.batches(100))), expected.positions())
    for part in (0, 1), (0, 2), (1, 2):
        assert set(next(window.batches(200, seed=0, part=part))["game"] // 1000) == {0, 1, 2}

    aw.generate(tmp_path / "other", 1, rules="awale_ci")
    with pytest.raises(aw.RulesError, match="other.*awale_ci"):
        aw.Dataset([*folders, tmp_path / "other"])
    with pytest.raises(aw.ArgumentError, match="given twice"):
        aw.Dataset([folders[0], folders[1] / ".." / "0"])


def test_folders_may_differ_in_their_start(tmp_path):
    for pit in 0, 1:
        aw.generate(tmp_path / str(pit), 5, start=aw.Position().play(pit), seed=0)
    window = aw.Dataset([tmp_path / "0", tmp_path / "1"])
    assert_same_rows(window.games().positions(), joined(window.batches(99, shuffle=False)))


def test_paths_that_are_no_dataset(dataset, tmp_path):
    for given, words in [
        (tmp_path / "absent", "no such folder"),
        (tmp_path, "no manifest.json"),
        (dataset.paths[0] / "manifest.json", "is a file"),
        ([], "at least one"),
        ("", "must be a path"),
        ("s3://bucket/games", "not a URL"),
    ]:
        with pytest.raises(aw.ArgumentError, match=words):
            aw.Dataset(given)
    with pytest.raises(FileNotFoundError):
        aw.Dataset(tmp_path / "absent")
    with pytest.raises(TypeError, match="must be a path, not int"):
        aw.Dataset(3)


@pytest.mark.parametrize("by", ["game", "position", "board"])
def test_a_split_keeps_its_unit_on_one_side(dataset, rows, by):
    train, validation = dataset.split(0.25, by=by, seed=3)
    sides = [joined(side.batches(1000)) for side in (train, validation)]
    assert_same_rows(in_order(joined(sides)), rows)
    assert [train.rows, validation.rows] == [len(side["ply"]) for side in sides]
    trained, held = (set(keys(side, by)) for side in sides)
    assert not trained & held
    assert len(held) / (len(held) + len(trained)) == pytest.approx(0.25, abs=0.07)
    assert held != set(keys(joined(dataset.split(0.25, by=by, seed=4)[1].batches(1000)), by))


@pytest.mark.parametrize("by", ["game", "position", "board"])
def test_rows_keep_their_side_as_a_dataset_grows(dataset, tmp_path, by):
    early = aw.generate(tmp_path, 50, **OPTIONS)
    before, after = (row_ids(d.split(0.2, by=by)[1].batches(999)) for d in (early, dataset))
    assert set(before) == {(game, ply) for game, ply in after if game < 150}


def test_bad_splits(dataset):
    with pytest.raises(TypeError, match="by"):
        dataset.split(0.1)
    with pytest.raises(aw.ArgumentError, match="did you mean 'game'"):
        dataset.split(0.1, by="games")
    for fraction in 0, 1, 10, float("nan"):
        with pytest.raises(aw.ArgumentError, match="fraction"):
            dataset.split(fraction, by="game")


def naive_report(dataset):
    games, rows = dataset.games(), dataset.games().positions()
    train, validation = (joined(side.batches(9999)) for side in dataset.split(0.1, by="game"))
    trained = set(keys(train, "position"))
    distinct = len(set(keys(rows, "position")))
    return {
        "games": len(games),
        "rows": len(rows["ply"]),
        "distinct_games": len(
            {moves.tobytes() for moves in np.split(games.moves, games.offsets[1:-1])}
        ),
        "distinct_positions": distinct,
        "duplicate_positions": len(rows["ply"]) - distinct,
        "distinct_boards": len(set(keys(rows, "board"))),
        "south_wins": np.sum(games.result == 1),
        "draws": np.sum(games.result == 0),
        "north_wins": np.sum(games.result == -1),
        "won_rows": np.sum(rows["outcome"] == 1),
        "drawn_rows": np.sum(rows["outcome"] == 0),
        "lost_rows": np.sum(rows["outcome"] == -1),
        "forced_moves": np.sum(rows["mask"].sum(axis=1) == 1),
        "validation_rows": len(validation["ply"]),
        "leaked_rows": sum(key in trained for key in keys(validation, "position")),
    }


def test_the_report_is_exact_on_small_datasets(dataset, tmp_path):
    repetitive = aw.generate(tmp_path, 1200, rules="abapa pits=3 seeds_per_pit=2", seed=0)
    assert repetitive.report()["distinct_games"] < 1200
    for data in dataset, repetitive:
        report = data.report()
        assert naive_report(data).items() <= report.items()
        assert report["estimated"] == []
        assert "estimated" not in repr(report)
        assert json.loads(json.dumps(report)) == pickle.loads(pickle.dumps(report))


def test_large_counts_are_estimated_and_say_so(tmp_path, monkeypatch):
    dataset = aw.generate(tmp_path, 4000, seed=0, shard_games=900)
    exact = dataset.report()
    monkeypatch.setattr(reporting, "EXACT_UP_TO", 60_000)
    report = dataset.report(threads=1)
    assert report == dataset.report(threads=3)
    assert "distinct_games" not in report["estimated"]
    for name in "distinct_positions", "distinct_boards":
        assert name in report["estimated"]
        assert report[name] != exact[name]
        assert report[name] == pytest.approx(exact[name], rel=0.02)
    leak = pytest.approx(exact["leaked_rows"], abs=0.03 * exact["validation_rows"])
    assert report["leaked_rows"] == leak
    assert repr(report).count("(estimated)") == 4


def test_it_pickles_by_path_as_it_was_opened(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    dataset = aw.generate("data", 300, seed=0, shard_games=10)
    validation = dataset.split(0.5, by="board")[1]
    pickled = pickle.dumps(dataset)
    assert len(pickled) < 500
    aw.generate("data", 310)
    monkeypatch.chdir(tmp_path.parent)
    assert pickle.loads(pickled) == copy.deepcopy(dataset) == dataset != aw.Dataset(dataset.paths)
    assert pickle.loads(pickled).games() == aw.selfplay(300, seed=0)
    again = pickle.loads(pickle.dumps(validation))
    assert row_ids(again.batches(999, seed=0)) == row_ids(validation.batches(999, seed=0))

    shutil.rmtree(tmp_path / "data")
    aw.generate(tmp_path / "data", 300, seed=1)
    with pytest.raises(aw.CorruptDataError, match="no longer holds"):
        pickle.loads(pickled)


def test_how_it_shows(tmp_path):
    dataset = aw.generate(tmp_path / "a&b", 1200, rules="awale_ci", seed=7)
    assert repr(dataset).startswith("<Dataset: 1,200 games of awale_ci")
    assert "a&amp;b" in dataset._repr_html_()
    assert "10% for validation, by game" in repr(dataset.split(0.1, by="game")[1])
    assert f"{np.mean(dataset.games().result == 1):.1%}" in dataset.games()._repr_html_()
    assert "abapa" in aw.selfplay(0)._repr_html_()


@pytest.mark.parametrize("shuffle", [True, False])
def test_a_copy_of_a_pass_goes_on_from_the_same_batch(dataset, buffers, shuffle):
    batches = dataset.split(0.2, by="board")[0].batches(300, shuffle=shuffle, part=(1, 2))
    for _ in range(7):
        next(batches)
    copies = copy.copy(batches), copy.deepcopy(batches), pickle.loads(pickle.dumps(batches))
    rest = list(batches)
    assert len(rest) > 7
    for other in copies:
        assert other.seed == batches.seed
        np.testing.assert_equal(list(other), rest)
    assert list(copy.copy(batches)) == []


def test_a_pass_loses_no_row_to_ctrl_c(dataset, buffers, monkeypatch):
    batches, make = dataset.batches(300, seed=0), batching.field.empty_rows
    found = [next(batches) for _ in range(7)]

    def interrupted(*_):
        monkeypatch.setattr(batching.field, "empty_rows", make)
        raise KeyboardInterrupt

    monkeypatch.setattr(batching.field, "empty_rows", interrupted)
    with pytest.raises(aw.Interrupted):
        next(batches)
    np.testing.assert_equal([*found, *batches], list(dataset.batches(300, seed=0)))
